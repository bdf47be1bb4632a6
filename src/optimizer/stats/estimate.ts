import { asComparison, underlyingColumn } from "../../plan/constraint.ts";
import {
  type Column,
  type ColumnId,
  columnsIn,
  type Expression,
  isCall,
  readsNoColumn,
} from "../../plan/expression.ts";
import type { ColumnStatistics } from "../../spi/connector.ts";
import type { SqlType } from "../../types/sql-type.ts";
import { magnitudeOf, type Value } from "../../types/values.ts";

export interface ColumnEstimate {
  readonly distinct: number;
  /** The number of distinct values before filters on other columns. */
  readonly domain: number;
  readonly nullFraction: number;
  readonly low?: number;
  readonly high?: number;
  /** Bytes of a value. */
  readonly size: number;
  readonly mostCommon?: ColumnStatistics["mostCommon"];
  /** The table or grouping that it comes from. Columns of one source have no more combinations than it has rows. */
  readonly source?: { readonly rows: number };
  /** The unique keys of its source that it is part of. Each is one object, with the number of its columns. */
  readonly uniqueKeys?: readonly { readonly size: number }[];
  /** Nothing is known of its values, and `distinct` is only an upper bound. */
  readonly isGuess?: boolean;
  /** A key of grouping sets: of the `count` sets, it is NULL in all but its `members`. */
  readonly sets?: { readonly count: number; readonly members: ReadonlySet<Value> };
}

export interface Estimate {
  readonly rows: number;
  readonly columns: ReadonlyMap<ColumnId, ColumnEstimate>;
}

export interface Volume {
  readonly rows: number;
  /** Bytes of a row. */
  readonly width: number;
}

const FIXED_SIZES: Partial<Record<SqlType["kind"], number>> = {
  unknown: 1,
  boolean: 1,
  tinyint: 1,
  smallint: 2,
  integer: 4,
  real: 4,
  date: 4,
  intervalYear: 4,
  uuid: 16,
  timestamptz: 16,
  numeric: 17,
  interval: 16,
  varchar: 24,
  char: 24,
  varbinary: 32,
  json: 64,
  array: 64,
  map: 128,
};

export function typicalSize(type: SqlType): number {
  if (type.kind === "row") return type.fields.reduce((sum, field) => sum + typicalSize(field.type), 0);
  if (type.kind === "decimal") return type.precision > 18 ? 16 : 8;
  return Math.min(FIXED_SIZES[type.kind] ?? 8, "length" in type ? (type.length ?? Infinity) : Infinity);
}

export function guess(type: SqlType, rows: number): ColumnEstimate {
  const distinct = Math.max(1, type.kind === "boolean" ? Math.min(rows, 2) : rows);
  return { distinct, domain: distinct, nullFraction: 0, size: typicalSize(type), isGuess: true };
}

/** The share of the rows that have its most common value, which may be NULL. */
export const hottestShare = ({ distinct, nullFraction, mostCommon = [] }: ColumnEstimate): number =>
  Math.max(1 / Math.max(distinct, 1), nullFraction, ...mostCommon.map(({ fraction }) => fraction));

export const bytesPerRow = (estimate: Estimate, columns: readonly Column[]): number =>
  Math.max(
    1,
    columns.reduce((sum, { id, type }) => sum + (estimate.columns.get(id)?.size ?? typicalSize(type)), 0),
  );

const DAYS_PER_YEAR = 365.25;
const yearOf = (epochDays: number): number => Math.floor(1970 + epochDays / DAYS_PER_YEAR);

const FIELD_RANGES: Readonly<Record<string, number>> = {
  quarter: 4,
  month: 12,
  week: 53,
  day: 31,
  day_of_week: 7,
  hour: 24,
};

const PERIODS_PER_DAY: Readonly<Record<string, number>> = { day: 1, hour: 24, minute: 1440 };

/** For `CASE WHEN selector IN (...) THEN key END`, which is how a key is left out of some grouping sets. */
function maskedEstimate(value: Expression, input: Estimate): ColumnEstimate | undefined {
  const [condition, key, otherwise] = isCall(value, "$case") ? value.args : [];
  const test = condition && asComparison(condition);
  const isMask =
    otherwise?.kind === "constant" && otherwise.value === null && ["$equal", "$in"].includes(test?.name ?? "");
  if (!isMask || key?.kind !== "column" || test?.value.kind !== "column") return undefined;
  const selector = estimateOf(test.value, input);
  // The sets' numbers come from VALUES.
  if (selector.source || selector.isGuess) return undefined;
  const sets = { count: selector.domain, members: new Set(test.constants.map((constant) => constant.value)) };
  return { ...estimateOf(key, input), mostCommon: undefined, isGuess: true, sets };
}

/** What is known of an expression's values over rows like these. */
export function estimateOf(value: Expression, input: Estimate): ColumnEstimate {
  const { type } = value;
  const column = underlyingColumn(value);
  if (column) return input.columns.get(column.id) ?? guess(type, input.rows);
  const among = (distinct: number, low?: number, high?: number): ColumnEstimate => ({
    distinct,
    domain: distinct,
    nullFraction: 0,
    size: typicalSize(type),
    low,
    high,
  });
  if (value.kind === "constant") {
    const at = magnitudeOf(value.value, type);
    return { ...among(1, at, at), nullFraction: value.value === null ? 1 : 0 };
  }
  const masked = maskedEstimate(value, input);
  if (masked) return masked;
  const [first, second] = value.kind === "call" ? value.args : [];
  const name = value.kind === "call" ? value.name : "";
  if (name === "$subscript" && first && isCall(first, "$array") && readsNoColumn(first))
    return among(first.args.length);
  const argument = first && estimateOf(first, input);
  const fieldRange = FIELD_RANGES[name];
  if (fieldRange) return among(fieldRange, 1, fieldRange);
  if (name === "year" && argument?.low !== undefined && argument.high !== undefined) {
    const low = yearOf(argument.low);
    const high = yearOf(argument.high);
    return among(high - low + 1, low, high);
  }
  const perDay = name === "$period_start" && second?.kind === "constant" && PERIODS_PER_DAY[String(second.value)];
  if (perDay && argument?.low !== undefined && argument.high !== undefined) {
    const periods = Math.ceil((argument.high - argument.low) * perDay) + 1;
    return among(Math.min(periods, argument.distinct), argument.low, argument.high);
  }
  if (argument && (name === "$cast" || ((name === "$add" || name === "$subtract") && second?.kind === "constant"))) {
    const keepsRange = name === "$cast" && magnitudeOf("1", type) !== undefined;
    return { ...argument, mostCommon: undefined, ...(keepsRange ? {} : { low: undefined, high: undefined }) };
  }
  const inputs = columnsIn(value).map((read) => estimateOf(read, input));
  const combinations = inputs.reduce((product, { distinct }) => product * distinct, inputs.length > 0 ? 1 : Infinity);
  return {
    ...guess(type, Math.min(combinations, input.rows)),
    source: inputs.length === 1 ? inputs[0]?.source : undefined,
  };
}

/** The estimate after rows were dropped, or repeated, without regard to any one column. */
export function withRows(input: Estimate, rows: number): Estimate {
  const kept = Math.min(1, rows / Math.max(input.rows, 1));
  if (kept === 1) return { ...input, rows };
  const columns = new Map<ColumnId, ColumnEstimate>();
  for (const [id, column] of input.columns) {
    const survives = 1 - (1 - kept) ** Math.max(1, input.rows / column.distinct);
    columns.set(id, { ...column, distinct: Math.max(1, Math.min(rows, column.distinct * survives)) });
  }
  return { rows, columns };
}

/** How many different combinations the columns have in this many rows. */
export function combinationsOf(columns: readonly ColumnEstimate[], rows: number): number {
  const bySource = new Map<object, number>();
  for (const column of columns) {
    const source = column.source ?? column;
    const values = column.distinct + (column.nullFraction > 0 ? 1 : 0);
    bySource.set(
      source,
      Math.min((bySource.get(source) ?? 1) * values, Math.max(column.source?.rows ?? Infinity, values)),
    );
  }
  return Math.min(
    rows,
    [...bySource.values()].reduce((product, count) => product * count, 1),
  );
}
