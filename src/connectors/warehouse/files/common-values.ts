/** A file's most common values, counted in a sample that is taken while the file is read anyway. */
import type { SqlType } from "../../../types/sql-type.ts";
import type { Value } from "../../../types/values.ts";
import type { ColumnSummary } from "../model.ts";
import { MAX_VALUE_LENGTH, valueOfText } from "./bounds.ts";

const SAMPLE_ROWS = 4096;

/** In a smaller file every value would seem common. */
export const MIN_SAMPLED_ROWS = 500;

/** A value is common from this share of the rows on, so a column has at most a hundred. */
export const COMMON_SHARE = 0.01;

/** An aggregate that lists a sample of the rows. Hashing the row's number keeps it out of step with the data. */
export const sampleSql = (columns: readonly string[], rows: number): string =>
  `list(struct_pack(${columns.join(", ")})) FILTER (hash(file_row_number) % ${Math.ceil(rows / SAMPLE_ROWS)} = 0)`;

/** A column's common values in that sample, as JSON. */
export function commonValuesSql(sample: string, column: string): string {
  const texts = `list_transform(${sample}, lambda r: left(CAST(r.${column} AS VARCHAR), ${MAX_VALUE_LENGTH + 1}))`;
  const shares = `list_transform(map_entries(list_aggregate(${texts}, 'histogram')), lambda e: {text: e.key, share: e.value / len(${sample})})`;
  return `to_json(list_filter(${shares}, lambda e: e.share >= ${COMMON_SHARE}))`;
}

export function readCommonValues(json: string, type: SqlType, rows: number): ColumnSummary["common"] {
  const found: { text: string; share: number }[] = JSON.parse(json) ?? [];
  return found.flatMap(({ text, share }) => {
    const value: Value | undefined = type.kind === "boolean" ? text === "true" : valueOfText(text, type);
    return value === undefined ? [] : [[value, Math.round(share * rows)] as const];
  });
}
