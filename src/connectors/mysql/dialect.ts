import { asComparison, underlyingColumn } from "../../plan/constraint.ts";
import { type Expression, isCall } from "../../plan/expression.ts";
import { splitConditions } from "../../plan/joins.ts";
import type { Join } from "../../plan/nodes.ts";
import { present } from "../../types/errors.ts";
import { formatType, isFloating, isInteger, isText, type SqlType } from "../../types/sql-type.ts";
import { databaseDialect } from "../remote/database-dialect.ts";
import { type Dialect, decline, type Scope } from "../remote/select.ts";
import { MAX_SORT_BYTES } from "./connection.ts";
import { declaredType, type Traits } from "./types.ts";

/** A character has up to four bytes, and a sort key keeps a few for the length. */
const MAX_SORT_LENGTH = MAX_SORT_BYTES / 4 - 2;

const double = (sql: string): string => `(${sql} + 0e0)`;

const quotedBytes = (text: string): string =>
  /^[ -&(-[\]-~]*$/.test(text) ? `'${text}'` : `x'${Buffer.from(text).toString("hex")}'`;

function literal(value: string | null, type: SqlType): string {
  if (value === null) return "NULL";
  if (isText(type)) return `_binary ${quotedBytes(value)}`;
  if (type.kind === "varbinary") return `x'${value}'`;
  if (!isFloating(type)) return `${type.kind === "timestamptz" ? "timestamp" : type.kind} '${value}'`;
  const number = type.kind === "real" ? Math.fround(Number(value)) : Number(value);
  return Number.isFinite(number) && !Object.is(number, -0) ? `(${number.toExponential()})` : decline();
}

function traitsOf(value: Expression, scope: Scope): Traits {
  const column = underlyingColumn(
    isCall(value, "$cast") && value.type.kind === "char" ? present(value.args[0]) : value,
  );
  return (column && (scope(column).traits as Traits | undefined)) ?? {};
}

/** Equal bytes are equal in any collation. So the column's own test, which can use its index, goes with the exact one. */
function predicate(expression: Expression, scope: Scope): string {
  const exact = MYSQL_DIALECT.expression(expression, scope);
  const comparison = asComparison(expression);
  const lookup = comparison && ["$equal", "$in"].includes(comparison.name) && traitsOf(comparison.value, scope).lookup;
  if (!lookup) return exact;
  const values = comparison.constants.map(({ value }) =>
    value === null
      ? "NULL"
      : `CONVERT(_utf8mb4 ${quotedBytes(String(value))} USING ${lookup.charset}) COLLATE ${lookup.collation}`,
  );
  return `(${lookup.sql} IN (${values.join(", ")}) AND ${exact})`;
}

/** MariaDB compares every pair of rows unless the inner side has an index on a key. */
function joins(join: Join, scope: Scope): boolean {
  const { type } = join;
  if (type === "full" || type === "mark") return false;
  const inner =
    type === "inner" ? (["left", "right"] as const) : ([type.startsWith("right") ? "left" : "right"] as const);
  return splitConditions(join).keys.some(
    (key) => !key.nullSafe && inner.some((side) => traitsOf(key[side], scope).isIndexed),
  );
}

export const MYSQL_DIALECT: Dialect = databaseDialect({
  hasNaN: false,
  likesByCharacter: false,
  computesOn: (type) => type.kind !== "json" && declaredType(type) !== undefined,
  // Groups of floats are told apart by their bytes, in which zero has two forms.
  sorts: (type) =>
    type.kind === "varchar"
      ? (type.length ?? Infinity) <= MAX_SORT_LENGTH
      : type.kind !== "varbinary" && !isFloating(type),
  literal,
  orderedText: (sql) => sql,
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
  predicate,
  joins,
});
