/** A file's most common values, counted in a sample that is taken while the file is read anyway. */
import { quoteText } from "../../kernel/relations.ts";
import type { SqlType } from "../../types/sql-type.ts";
import type { Value } from "../../types/values.ts";
import type { ColumnSummary } from "../model.ts";
import { MAX_VALUE_LENGTH, valueOfText } from "./bounds.ts";

const SAMPLE_ROWS = 4096;

/** In a smaller file every value would seem common. */
export const MIN_SAMPLED_ROWS = 500;

/** A value is common from this share of the rows on, so a column has at most a hundred. */
export const COMMON_SHARE = 0.01;

/**
 * An aggregate that samples the rows, and maps each column's name to its common values as JSON. One expression serves
 * all columns: with one for each, the kernel would handle the whole sample once per column.
 */
export function sampleSql(columns: readonly string[], rows: number): string {
  // Hashing the row's number keeps the sample out of step with the data.
  const isSampled = `hash(file_row_number) % ${Math.ceil(rows / SAMPLE_ROWS)} = 0`;
  // Long values are cut before they are kept. The others' rows are not cast at all.
  const texts = columns.map((column) => `left(CAST(${column} AS VARCHAR), ${MAX_VALUE_LENGTH + 1})`);
  const table = `list(CASE WHEN ${isSampled} THEN [${texts.join(", ")}] END) FILTER (${isSampled})`;
  const counts = "map_entries(list_aggregate(list_transform(t, lambda r: r[i]), 'histogram'))";
  const shares = `list_transform(${counts}, lambda e: {text: e.key, share: e.value / len(t)})`;
  const common = `to_json(list_filter(${shares}, lambda e: e.share >= ${COMMON_SHARE}))`;
  const ofEach = `list_transform([${table}], lambda t: list_transform(range(1, ${columns.length + 1}), lambda i: ${common}))[1]`;
  return `map([${columns.map(quoteText).join(", ")}], ${ofEach})`;
}

/** A column's entry in that aggregate's result. */
export const commonValuesSql = (sample: string, column: string): string => `${sample}[${quoteText(column)}]`;

export function readCommonValues(json: string, type: SqlType, rows: number): ColumnSummary["common"] {
  const found: { text: string; share: number }[] = JSON.parse(json) ?? [];
  return found.flatMap(({ text, share }) => {
    const value: Value | undefined = type.kind === "boolean" ? text === "true" : valueOfText(text, type);
    return value === undefined ? [] : [[value, Math.round(share * rows)] as const];
  });
}
