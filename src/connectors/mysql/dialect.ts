import { asComparison, underlyingColumn } from "../../plan/constraint.ts";
import { type Expression, isCall } from "../../plan/expression.ts";
import { splitConditions } from "../../plan/joins.ts";
import type { Join } from "../../plan/nodes.ts";
import { formatType, isFloating, isInteger, isText, MAX_TIME_PRECISION, type SqlType } from "../../types/sql-type.ts";
import { databaseDialect, isWidening } from "../remote/database-dialect.ts";
import { decline, type RemoteDialect, type RemoteScope } from "../remote/select.ts";
import { MAX_SORT_BYTES } from "./connection.ts";
import { indexCondition, type TemporalColumn, validDateTimeSql, withPrecision } from "./temporal.ts";
import { type ColumnTraits, declaredType } from "./types.ts";

/** A character has up to four bytes, and a sort key keeps a few for the length. */
const MAX_SORT_LENGTH = MAX_SORT_BYTES / 4 - 2;

const double = (sql: string): string => `(${sql} + 0e0)`;

const quoteBytes = (text: string): string =>
  /^[ -&(-[\]-~]*$/.test(text) ? `'${text}'` : `x'${Buffer.from(text).toString("hex")}'`;

function literal(value: string | null, type: SqlType): string {
  if (value === null) return "NULL";
  if (isText(type)) return `_binary ${quoteBytes(value)}`;
  if (type.kind === "varbinary") return `x'${value}'`;
  // MySQL's IN compares computed times as text.
  if (type.kind === "time") return `time '${withPrecision(value, MAX_TIME_PRECISION)}'`;
  if (!isFloating(type)) return `${type.kind === "timestamptz" ? "timestamp" : type.kind} '${value}'`;
  const number = type.kind === "real" ? Math.fround(Number(value)) : Number(value);
  return Number.isFinite(number) && !Object.is(number, -0) ? `(${number.toExponential()})` : decline();
}

function traitsOf(value: Expression, scope: RemoteScope): ColumnTraits {
  const [inner] = isCall(value, "$cast") ? value.args : [];
  const column = underlyingColumn(inner && isWidening(inner.type, value.type) ? inner : value);
  return (column && (scope(column).traits as ColumnTraits | undefined)) ?? {};
}

/** A looser test of the column as it is stored, which can use its index. */
function lookupSql(expression: Expression, scope: RemoteScope): string | undefined {
  const [tested] = isCall(expression, "$is_null") ? expression.args : [];
  const nullable = tested && traitsOf(tested, scope).temporal;
  // Its IS NULL would take a zero date for NULL.
  if (nullable) return `${nullable.sql} <=> NULL`;
  const comparison = asComparison(expression);
  if (!comparison) return undefined;
  const { lookup, temporal } = traitsOf(comparison.value, scope);
  const values = comparison.constants.flatMap(({ value }) => (value === null ? [] : [String(value)]));
  if (temporal) return indexCondition(temporal, comparison.name, values);
  if (!lookup || values.length === 0 || !["$equal", "$in"].includes(comparison.name)) return undefined;
  // Equal bytes are equal in any collation.
  const texts = values.map(
    (value) => `CONVERT(_utf8mb4 ${quoteBytes(value)} USING ${lookup.charset}) COLLATE ${lookup.collation}`,
  );
  return `${lookup.sql} IN (${texts.join(", ")})`;
}

function prefilter(predicate: Expression, scope: RemoteScope): string | undefined {
  if (predicate.kind !== "call" || !["$and", "$or"].includes(predicate.name)) return lookupSql(predicate, scope);
  const tests = predicate.args.map((argument) => prefilter(argument, scope));
  if (tests.every((test) => test === undefined)) return undefined;
  if (predicate.name === "$and") return `(${tests.filter((test) => test !== undefined).join(" AND ")})`;
  return `(${predicate.args.map((argument, index) => tests[index] ?? EXACT.expression(argument, scope)).join(" OR ")})`;
}

/** MariaDB compares every pair of rows unless the inner side has an index on a key. */
function joins(join: Join, scope: RemoteScope): boolean {
  const { type } = join;
  if (type === "full" || type === "mark") return false;
  const inner =
    type === "inner" ? (["left", "right"] as const) : ([type.startsWith("right") ? "left" : "right"] as const);
  return splitConditions(join).keys.some(
    (key) => !key.nullSafe && inner.some((side) => traitsOf(key[side], scope).isIndexed),
  );
}

const EXACT: RemoteDialect = databaseDialect({
  hasNaN: false,
  likesByCharacter: false,
  computesOn: (type) => type.kind !== "json" && declaredType(type) !== undefined,
  // Groups of floats are told apart by their bytes, in which zero has two forms.
  sorts: (type) =>
    type.kind === "varchar"
      ? (type.length ?? Infinity) <= MAX_SORT_LENGTH
      : type.kind !== "varbinary" && !isFloating(type),
  literal,
  collateByCodePoint: (sql) => sql,
  // Integers of every size are added as bigints, and unsigned ones cannot go below zero.
  number: (sql, type) => (type.kind === "decimal" ? `CAST(${sql} AS ${formatType(type)})` : decline()),
  double,
  cast(sql, from, to) {
    if (to.kind === "double" && (from.kind === "real" || isInteger(from))) return double(sql);
    return from.kind === "date" && to.kind === "timestamp" ? `CAST(${sql} AS DATETIME)` : decline();
  },
  notDistinct: (a, b) => `(${a} <=> ${b})`,
  // NULL is the least value.
  sortKey: (sql, descending, nullsFirst) => {
    const direction = descending ? " DESC" : "";
    return `${nullsFirst === descending ? `${sql} IS NULL${direction}, ` : ""}${sql}${direction}`;
  },
  limit: (offset, count) => `LIMIT ${count ?? Number.MAX_SAFE_INTEGER}${offset > 0 ? ` OFFSET ${offset}` : ""}`,
  joins,
});

const temporalOf = (value: Expression | undefined, scope: RemoteScope): TemporalColumn | undefined =>
  value?.kind === "column" ? traitsOf(value, scope).temporal : undefined;

/** An index can give the first and last dates of a column only as they are stored. They are checked once found. */
export const MYSQL_DIALECT: RemoteDialect = {
  ...EXACT,
  prefilter,
  sortKey(key, scope) {
    const column = temporalOf(key.value, scope);
    return EXACT.sortKey(key, column ? () => column : scope);
  },
  aggregate(call, scope) {
    const isExtreme = ["min", "max"].includes(call.name) && !call.filter;
    const column = isExtreme ? temporalOf(call.args[0], scope) : undefined;
    if (!column) return EXACT.aggregate(call, scope);
    return validDateTimeSql({ ...column, sql: EXACT.aggregate(call, () => column) });
  },
};
