import type { Position } from "../../types/errors.ts";
import { type Cursor, isName } from "../cursor.ts";
import type { Expression } from "../syntax/expressions.ts";
import type { Query } from "../syntax/queries.ts";
import type { Assignment, Delete, Insert, Merge, MergeClause, Update } from "../syntax/statements.ts";
import { notSupported } from "../syntax-errors.ts";
import { expression } from "./expressions.ts";
import { identifier, identifierList, optionalAlias } from "./names.ts";
import { query } from "./queries.ts";
import { joins, relationList, table } from "./relations.ts";
import { where } from "./select.ts";

export function insert(cursor: Cursor, at: Position): Insert {
  cursor.expect("INTO");
  const target = table(cursor);
  if (cursor.acceptPhrase("DEFAULT", "VALUES")) return { kind: "insert", table: target, at };
  const columns = cursor.sees("(") && isName(cursor.peek()) ? identifierList(cursor) : undefined;
  return { kind: "insert", table: target, columns, query: withDefaults(cursor, query(cursor)), at };
}

function withDefaults(cursor: Cursor, source: Query): Query {
  const { body } = source;
  if (body.kind !== "values" || cursor.bareDefaults.size === 0) return source;
  const rows = body.rows.map((row) =>
    row.kind === "row" ? { ...row, items: row.items.map((item) => orDefault(cursor, item)) } : orDefault(cursor, row),
  );
  return { ...source, body: { ...body, rows } };
}

function orDefault(cursor: Cursor, value: Expression): Expression {
  return cursor.bareDefaults.has(value) ? { kind: "default", at: value.at } : value;
}

function columnValue(cursor: Cursor): Expression {
  return orDefault(cursor, expression(cursor));
}

export function update(cursor: Cursor, at: Position): Update {
  return {
    kind: "update",
    table: table(cursor),
    alias: cursor.sees("SET") ? undefined : optionalAlias(cursor)?.name,
    assignments: assignments(cursor),
    from: cursor.accept("FROM") ? relationList(cursor) : undefined,
    where: where(cursor),
    at,
  };
}

function assignments(cursor: Cursor): Assignment[] {
  cursor.expect("SET");
  return cursor.list(() => {
    const { at } = cursor;
    if (cursor.sees("(")) throw notSupported("SET with a list of columns", at, "assign each column by itself");
    const column = identifier(cursor);
    cursor.expect("=");
    return { column, value: columnValue(cursor), at };
  });
}

export function deleteFrom(cursor: Cursor, at: Position): Delete {
  cursor.expect("FROM");
  return {
    kind: "delete",
    table: table(cursor),
    alias: optionalAlias(cursor)?.name,
    using: cursor.accept("USING") ? relationList(cursor) : undefined,
    where: where(cursor),
    at,
  };
}

export function merge(cursor: Cursor, at: Position): Merge {
  cursor.expect("INTO");
  const target = table(cursor);
  const alias = optionalAlias(cursor)?.name;
  cursor.expect("USING");
  const source = joins(cursor);
  cursor.expect("ON");
  const on = expression(cursor);
  const clauses = [mergeClause(cursor)];
  while (cursor.sees("WHEN")) clauses.push(mergeClause(cursor));
  cursor.noteExpected("WHEN");
  return { kind: "merge", table: target, alias, source, on, clauses, at };
}

function mergeClause(cursor: Cursor): MergeClause {
  const { at } = cursor;
  cursor.refuse(["WHEN NOT MATCHED BY SOURCE"]);
  cursor.expect("WHEN");
  const matched = !cursor.accept("NOT");
  cursor.expect("MATCHED");
  if (!matched) cursor.acceptAll("BY", "TARGET");
  const condition = cursor.accept("AND") ? expression(cursor) : undefined;
  cursor.expect("THEN");
  cursor.refuse(["DO NOTHING", "INSERT DEFAULT VALUES"], "MERGE with");
  if (matched) {
    if (cursor.expectOneOf("update", "delete") === "delete") return { kind: "delete", condition, at };
    return { kind: "update", condition, assignments: assignments(cursor), at };
  }
  cursor.expect("INSERT");
  const columns = cursor.sees("(") ? identifierList(cursor) : undefined;
  cursor.expect("VALUES");
  return { kind: "insert", condition, columns, values: cursor.parenthesizedList(columnValue), at };
}
