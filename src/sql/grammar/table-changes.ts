/** The actions of ALTER TABLE. */

import type { Position } from "../../types/errors.ts";
import type { Cursor } from "../cursor.ts";
import { isName } from "../cursor.ts";
import type { Identity, SequenceClauses } from "../syntax/constraints.ts";
import type { ColumnChange, TableChange, TableProperty } from "../syntax/definitions.ts";
import { notSupported } from "../syntax-errors.ts";
import { UNSUPPORTED_ALTERATIONS } from "../unsupported.ts";
import { acceptCollation, addedColumn, tableConstraint } from "./columns.ts";
import { keptExpression, startsConstraint } from "./constraints.ts";
import { ifNotExists } from "./create.ts";
import { expression } from "./expressions.ts";
import { skipParentheses } from "./indexes.ts";
import { afterLayoutColumns, identifier, identifierList, qualifiedName } from "./names.ts";
import { partitionAction, startsPartitionAction } from "./partition-changes.ts";
import { settingValue } from "./postgres-commands.ts";
import { generatedWhen, identityClause, sequenceClause } from "./sequences.ts";
import { alteredDistribution, distributedClause, layoutClause } from "./table-layout.ts";
import { sqlType } from "./types.ts";

/** Words may follow these in parentheses. */
const TYPES_WITH_NAMES = ["ARRAY", "MAP", "ROW", "VARCHAR", "NVARCHAR"];

export const ifExists = (cursor: Cursor): boolean => cursor.acceptAll("IF", "EXISTS");

export const isCascade = (cursor: Cursor): boolean => cursor.acceptOneOf("cascade", "restrict") === "cascade";

/** Reads an action that makes no difference here, if one comes next, and gives its name. */
function ignoredAction(cursor: Cursor): string | undefined {
  const take = (phrase: string): boolean => cursor.acceptAll(...phrase.split(" "));
  const withValue = [
    "OWNER TO",
    "SET TABLESPACE",
    "CLUSTER ON",
    "SET ACCESS METHOD",
    "REPLICA IDENTITY USING INDEX",
    "REPLICA IDENTITY",
  ].find(take);
  if (withValue) settingValue(cursor);
  if (cursor.peek().key !== "(" || !(cursor.sees("SET") || cursor.sees("RESET"))) {
    return withValue ?? ["SET LOGGED", "SET UNLOGGED", "SET WITHOUT CLUSTER", "SET WITHOUT OIDS"].find(take);
  }
  const [, text] = cursor.withText(() => cursor.advance() && skipParentheses(cursor));
  // These options of a view protect data.
  const [refused] = /security_\w+|check_option/i.exec(text) ?? [];
  if (refused) throw notSupported(`Changing ${refused}`, cursor.at);
  return "A storage option";
}

/** `ADD layout integer` adds a column, and so does `ADD layout map(varchar, varchar)`. */
function addsLayout(cursor: Cursor): boolean {
  if (cursor.token.key !== "LAYOUT") return false;
  const name = cursor.peek();
  const next = cursor.after(name);
  if (name.key === "IF" && next.key === "NOT") return true;
  if (next.key === "(" && isName(cursor.after(next)) && !TYPES_WITH_NAMES.includes(name.key)) return true;
  return ["DISTRIBUTED", "SORTKEY"].includes(afterLayoutColumns(cursor).key);
}

/** `DROP layout` alone drops a column. */
function dropsLayout(cursor: Cursor): boolean {
  if (cursor.token.key !== "LAYOUT") return false;
  return isName(cursor.peek()) && !["CASCADE", "RESTRICT"].includes(cursor.peek().key);
}

export function tableChange(cursor: Cursor): TableChange {
  const { at } = cursor;
  cursor.refuse(UNSUPPORTED_ALTERATIONS, "ALTER TABLE ...");
  if (startsPartitionAction(cursor)) return { kind: "changePartitions", action: partitionAction(cursor), at };
  const what = ignoredAction(cursor);
  if (what) return { kind: "ignored", what, at };
  switch (cursor.expectOneOf("add", "drop", "rename", "set", "alter", "validate")) {
    case "add":
      if (startsConstraint(cursor)) return { kind: "addConstraint", constraint: tableConstraint(cursor), at };
      if (addsLayout(cursor) && cursor.accept("LAYOUT"))
        return { kind: "addLayout", ifNotExists: ifNotExists(cursor), layout: layoutClause(cursor), at };
      cursor.accept("COLUMN");
      return { kind: "addColumn", ifNotExists: ifNotExists(cursor), ...addedColumn(cursor), at };
    case "drop":
      if (dropsLayout(cursor) && cursor.accept("LAYOUT"))
        return { kind: "dropLayout", ifExists: ifExists(cursor), name: identifier(cursor), at };
      if (!cursor.accept("CONSTRAINT"))
        return { kind: "dropColumn", ...namedColumn(cursor), cascade: isCascade(cursor), at };
      return {
        kind: "dropConstraint",
        ifExists: ifExists(cursor),
        name: identifier(cursor),
        cascade: isCascade(cursor),
        at,
      };
    case "rename":
      if (cursor.accept("TO")) return { kind: "rename", to: qualifiedName(cursor), at };
      if (cursor.accept("CONSTRAINT"))
        return { kind: "renameConstraint", name: identifier(cursor), to: newName(cursor), at };
      return { kind: "renameColumn", ...namedColumn(cursor), to: newName(cursor), at };
    case "set":
      if (cursor.accept("PROPERTIES")) return { kind: "setProperties", properties: cursor.list(changedProperty), at };
      return cursor.accept("SCHEMA")
        ? { kind: "setSchema", schema: identifier(cursor), at }
        : setDistribution(cursor, at);
    case "alter":
      if (cursor.acceptAll("SORTKEY", "NONE")) return { kind: "setSortKey", columns: [], at };
      if (cursor.acceptAll("COMPOUND", "SORTKEY") || (cursor.peek().key === "(" && cursor.accept("SORTKEY")))
        return { kind: "setSortKey", columns: identifierList(cursor), at };
      if (!cursor.sees("DISTKEY") && !cursor.sees("DISTSTYLE")) return alterColumn(cursor, at);
      return { kind: "setDistribution", distribution: alteredDistribution(cursor), reorganize: false, at };
    case "validate":
      cursor.expect("CONSTRAINT");
      return { kind: "validateConstraint", name: identifier(cursor), at };
  }
}

function changedProperty(cursor: Cursor): TableProperty {
  const { at } = cursor;
  const name = identifier(cursor);
  cursor.expect("=");
  return { name, value: cursor.accept("DEFAULT") ? { kind: "default", at } : expression(cursor), at };
}

function namedColumn(cursor: Cursor): { ifExists: boolean; column: string } {
  cursor.accept("COLUMN");
  const target = { ifExists: ifExists(cursor), column: identifier(cursor) };
  if (cursor.sees(".")) throw notSupported("Changing a field of a row column", cursor.at);
  return target;
}

function newName(cursor: Cursor): string {
  cursor.expect("TO");
  return identifier(cursor);
}

function alterColumn(cursor: Cursor, at: Position): TableChange {
  const { column } = namedColumn(cursor);
  const setting = ["STATISTICS", "STORAGE", "COMPRESSION"].find((word) => cursor.acceptAll("SET", word));
  const valued = setting ? `SET ${setting}` : cursor.acceptAll("ENCODE") && "ENCODE";
  if (valued) settingValue(cursor);
  const what = valued || ignoredAction(cursor);
  return what ? { kind: "ignored", what, at } : { kind: "alterColumn", column, change: columnChange(cursor), at };
}

function columnChange(cursor: Cursor): ColumnChange {
  if (cursor.accept("TYPE") || cursor.acceptAll("SET", "DATA", "TYPE")) {
    const type = sqlType(cursor);
    acceptCollation(cursor);
    return { kind: "setType", type, using: cursor.accept("USING") ? expression(cursor) : undefined };
  }
  if (cursor.acceptAll("SET", "DEFAULT")) return { kind: "setDefault", default: keptExpression(cursor) };
  if (cursor.acceptAll("SET", "NOT", "NULL")) return { kind: "setNotNull", notNull: true };
  if (cursor.accept("ADD"))
    return { kind: "addIdentity", identity: identityClause(cursor) ?? cursor.fail("GENERATED") };
  if (!cursor.accept("DROP")) return identityChange(cursor);
  if (cursor.acceptPhrase("NOT", "NULL")) return { kind: "setNotNull", notNull: false };
  if (cursor.expectOneOf("default", "identity") === "default") return { kind: "setDefault" };
  return { kind: "dropIdentity", ifExists: ifExists(cursor) };
}

function identityChange(cursor: Cursor): ColumnChange {
  let when: Identity["when"] | undefined;
  let options: SequenceClauses = {};
  do {
    if (!cursor.sees("RESTART")) cursor.expect("SET");
    if (cursor.accept("GENERATED")) when = generatedWhen(cursor);
    else options = { ...options, ...(sequenceClause(cursor) ?? cursor.fail()) };
  } while (cursor.sees("SET") || cursor.sees("RESTART"));
  return { kind: "setIdentity", when, options };
}

function setDistribution(cursor: Cursor, at: Position): TableChange {
  const hasOptions = cursor.acceptPhrase("WITH", "(", "REORGANIZE", "=");
  const reorganize = hasOptions && cursor.expectOneOf("true", "false") === "true";
  if (hasOptions) cursor.expect(")");
  const distribution = distributedClause(cursor);
  return hasOptions || distribution ? { kind: "setDistribution", distribution, reorganize, at } : cursor.fail();
}
