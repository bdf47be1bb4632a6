/**
 * Dates and times as the server computes on them. It stores values that are none, such as 0000-00-00 and 30:00:00, and
 * its operators disagree about them. And to search an index, it rounds a constant to the column's precision.
 */
import { SkeinError } from "../../types/errors.ts";
import type { SqlType } from "../../types/sql-type.ts";

export type TemporalColumn = {
  readonly name: string;
  /** As it is stored, unchecked. */
  readonly sql: string;
  readonly kind: "date" | "time" | "timestamp" | "timestamptz";
  readonly precision: number;
};

/** What every version's TIMESTAMP can hold. */
const FIRST_INSTANT = "1970-01-01 00:00:01";
const LAST_INSTANT = "2038-01-19 03:14:07";

const REFUSAL = /'(no (?:date|time) in )([^']*)'/;

export function temporalColumn(name: string, sql: string, type: SqlType): TemporalColumn | undefined {
  const { kind } = type;
  if (kind === "date") return { name, sql, kind, precision: 0 };
  const hasTime = kind === "time" || kind === "timestamp" || kind === "timestamptz";
  return hasTime ? { name, sql, kind, precision: type.precision } : undefined;
}

/** The value at full precision, so that no constant is finer. One that Skein cannot hold fails the query. */
export function validDateTimeSql({ name, sql, kind }: TemporalColumn): string {
  const isTime = kind === "time";
  const isValid = isTime
    ? `hour(${sql}) < 24 AND CAST(${sql} AS TIME(6)) >= time '00:00:00'`
    : `dayofmonth(${sql}) BETWEEN 1 AND dayofmonth(last_day(${sql}))`;
  // A query cannot raise an error, but it can overflow, and that message quotes the expression.
  const label = `no ${isTime ? "time" : "date"} in ${name.replace(/[^\p{L}\p{N}_ ]/gu, "_")}`;
  const refusal = `~0 + length(concat('${label}', ${sql}))`;
  const value = `CASE WHEN ${isValid} THEN ${sql} WHEN ${refusal} THEN NULL END`;
  return `CAST(${value} AS ${kind === "date" ? "DATE" : isTime ? "TIME(6)" : "DATETIME(6)"})`;
}

/** The server's error, or what it means if `checkedSql` caused it. */
export function explainRefusal(catalog: string, error: unknown): unknown {
  const [, label, column] = (error instanceof SkeinError ? null : REFUSAL.exec((error as Error).message)) ?? [];
  if (label === undefined) return error;
  const value = label.includes("date") ? "a zero, partly zero or impossible date" : "a time outside one day";
  return new SkeinError("INVALID_CAST_ARGUMENT", `Column '${column}' of catalog '${catalog}' holds ${value}`);
}

/** The text of a time or a timestamp, with exactly so many digits of a second, and without a zone. */
export function withPrecision(value: string, precision: number): string {
  const [, whole = value, fraction = ""] = /^(.*?\d\d:\d\d:\d\d)(?:\.(\d+))?/.exec(value) ?? [];
  return precision === 0 ? whole : `${whole}.${fraction.padEnd(precision, "0").slice(0, precision)}`;
}

/** The text of a constant, cut down to what the column can hold. */
function truncate({ kind, precision }: TemporalColumn, value: string): string {
  if (kind === "date") return value.slice(0, "0000-00-00".length);
  const truncated = withPrecision(value, precision);
  return kind === "timestamptz" && truncated < FIRST_INSTANT ? FIRST_INSTANT : truncated;
}

/** A test that can use the column's index, and that passes at least the rows that the comparison does. */
export function indexCondition(
  column: TemporalColumn,
  comparison: string,
  constants: readonly string[],
): string | undefined {
  const { sql, kind } = column;
  const values = constants.map((value) => truncate(column, value));
  const literal = (value: string): string => `${kind === "timestamptz" ? "timestamp" : kind} '${value}'`;
  // Servers differ in how late a TIMESTAMP can be, and in what they make of a later constant.
  const mayBeTooLate = kind === "timestamptz" && values.some((value) => value > LAST_INSTANT);
  const [first] = values;
  if (first === undefined || comparison === "$not_equal") return undefined;
  if (comparison.startsWith("$greater")) return `${sql} >= ${literal(mayBeTooLate ? LAST_INSTANT : first)}`;
  if (mayBeTooLate) return undefined;
  return comparison.startsWith("$less")
    ? `${sql} <= ${literal(first)}`
    : `${sql} IN (${values.map(literal).join(", ")})`;
}
