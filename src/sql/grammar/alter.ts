import type { Position } from "../../types/errors.ts";
import { type Cursor, isName } from "../cursor.ts";
import type { Definition, TableChange } from "../syntax/definitions.ts";
import { notSupported } from "../syntax-errors.ts";
import { UNSUPPORTED_ALTERATIONS, UNSUPPORTED_OBJECTS } from "../unsupported.ts";
import { addedColumn } from "./columns.ts";
import { ifNotExists } from "./create.ts";
import { stringValue } from "./literals.ts";
import { identifier, qualifiedName } from "./names.ts";
import { alteredDistribution, distributedClause } from "./table-layout.ts";

/** The statements that change or drop what exists: ALTER, DROP, TRUNCATE and COMMENT ON. */

const ifExists = (cursor: Cursor): boolean => cursor.acceptAll("IF", "EXISTS");

/** The kind of object that `verb` acts on. */
export function objectKind<const Kind extends string>(cursor: Cursor, verb: string, ...kinds: readonly Kind[]): Kind {
  const kind = cursor.acceptOneOf(...kinds);
  if (kind) return kind;
  cursor.refuse(UNSUPPORTED_OBJECTS, verb);
  return cursor.fail();
}

export function alter(cursor: Cursor, at: Position): Definition {
  const kind = objectKind(cursor, "ALTER", "table", "view", "schema");
  const optional = kind === "table" && ifExists(cursor);
  const name = qualifiedName(cursor);
  cursor.refuse(UNSUPPORTED_ALTERATIONS, `ALTER ${kind.toUpperCase()} ...`);
  if (kind === "table") {
    const change = tableChange(cursor);
    if (cursor.sees(",")) throw notSupported("ALTER TABLE with several changes", cursor.at, "use a statement for each");
    return { kind: "alterTable", name, ifExists: optional, change, at };
  }
  cursor.expect("RENAME", "TO");
  if (kind === "view") return { kind: "renameView", name, to: qualifiedName(cursor), at };
  return { kind: "renameSchema", name, to: identifier(cursor), at };
}

function tableChange(cursor: Cursor): TableChange {
  const { at } = cursor;
  const verb = cursor.expectOneOf("add", "drop", "rename", "set", "alter");
  if (verb === "set") return setDistribution(cursor, at);
  if (verb === "alter") {
    if (["TYPE", "SET", "DROP"].includes(cursor.peek().key)) throw notSupported("ALTER TABLE ... ALTER COLUMN", at);
    return { kind: "setDistribution", distribution: alteredDistribution(cursor), reorganize: false, at };
  }
  if (verb === "rename" && cursor.accept("TO")) return { kind: "rename", to: qualifiedName(cursor), at };
  cursor.accept("COLUMN");
  if (verb === "add") return { kind: "addColumn", ifNotExists: ifNotExists(cursor), column: addedColumn(cursor), at };
  const target = { ifExists: ifExists(cursor), column: identifier(cursor), at };
  if (cursor.sees(".")) throw notSupported("Changing a field of a row column", cursor.at);
  if (verb === "drop") {
    restrictOnly(cursor, "DROP COLUMN");
    return { kind: "dropColumn", ...target };
  }
  cursor.expect("TO");
  return { kind: "renameColumn", ...target, to: identifier(cursor) };
}

function setDistribution(cursor: Cursor, at: Position): TableChange {
  const hasOptions = cursor.acceptPhrase("WITH", "(", "REORGANIZE", "=");
  const reorganize = hasOptions && cursor.expectOneOf("true", "false") === "true";
  if (hasOptions) cursor.expect(")");
  const distribution = distributedClause(cursor);
  return hasOptions || distribution ? { kind: "setDistribution", distribution, reorganize, at } : cursor.fail();
}

export function drop(cursor: Cursor, at: Position): Definition {
  const kind = objectKind(cursor, "DROP", "table", "view", "schema");
  const target = { ifExists: ifExists(cursor), name: qualifiedName(cursor), at };
  if (kind === "schema") {
    return { kind: "dropSchema", ...target, cascade: cursor.acceptOneOf("cascade", "restrict") === "cascade" };
  }
  restrictOnly(cursor, `DROP ${kind.toUpperCase()}`);
  return { kind: kind === "table" ? "dropTable" : "dropView", ...target };
}

export function truncate(cursor: Cursor, at: Position): Definition {
  cursor.accept("TABLE");
  const name = qualifiedName(cursor);
  restrictOnly(cursor, "TRUNCATE");
  return { kind: "truncate", name, at };
}

/** PostgreSQL's RESTRICT is what happens anyway; its CASCADE and its lists of names are refused. */
function restrictOnly(cursor: Cursor, statement: string): void {
  if (cursor.sees(",") && isName(cursor.peek())) {
    throw notSupported(`${statement} with several names`, cursor.at, "use a statement for each");
  }
  cursor.refuse(["CASCADE", "RESTART IDENTITY"], `${statement} ...`);
  cursor.acceptAll("RESTRICT");
}

export function comment(cursor: Cursor, at: Position): Definition {
  cursor.expect("ON");
  const target = objectKind(cursor, "COMMENT ON", "table", "view", "column");
  const name = qualifiedName(cursor);
  cursor.expect("IS");
  return { kind: "comment", target, name, comment: cursor.accept("NULL") ? undefined : stringValue(cursor), at };
}
