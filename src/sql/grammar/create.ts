import type { Position } from "../../types/errors.ts";
import { type Cursor, isName } from "../cursor.ts";
import type { CreateTable, CreateTableAs, CreateView, Definition, TableProperty } from "../syntax/definitions.ts";
import { notSupported, syntaxError } from "../syntax-errors.ts";
import { UNSUPPORTED_OBJECTS, UNSUPPORTED_TABLE_OPTIONS } from "../unsupported.ts";
import { noElements, refuseUntypedColumns, tableElement } from "./columns.ts";
import { expression } from "./expressions.ts";
import { stringValue } from "./literals.ts";
import { identifier, identifierList, qualifiedName } from "./names.ts";
import { query } from "./queries.ts";
import type { LayoutClauses } from "./table-layout.ts";

type Head = Pick<CreateTable, "orReplace" | "temporary" | "at">;

export function create(cursor: Cursor, at: Position): Definition {
  if (cursor.accept("SCHEMA")) return createSchema(cursor, at);
  const orReplace = cursor.acceptPhrase("OR", "REPLACE");
  const temporary = cursor.acceptOneOf("temp", "temporary") !== undefined;
  if (cursor.accept("TABLE")) return createTable(cursor, { orReplace, temporary, at });
  cursor.refuse(UNSUPPORTED_OBJECTS, orReplace ? "CREATE OR REPLACE" : "CREATE");
  cursor.expect("VIEW");
  if (temporary) throw notSupported("CREATE TEMPORARY VIEW", at);
  return createView(cursor, orReplace, at);
}

/** IF is not reserved, so alone it is a name. */
export function ifNotExists(cursor: Cursor): boolean {
  if (!cursor.acceptAll("IF", "NOT")) return false;
  cursor.expect("EXISTS");
  return true;
}

function createSchema(cursor: Cursor, at: Position): Definition {
  const head = { ifNotExists: ifNotExists(cursor), name: qualifiedName(cursor) };
  cursor.refuse(["AUTHORIZATION"], "CREATE SCHEMA with");
  return { kind: "createSchema", ...head, properties: cursor.accept("WITH") ? properties(cursor) : [], at };
}

function properties(cursor: Cursor): TableProperty[] {
  return cursor.parenthesizedList(() => {
    const { at } = cursor;
    const name = identifier(cursor);
    cursor.expect("=");
    return { name, value: expression(cursor), at };
  });
}

function createTable(cursor: Cursor, prefix: Head): CreateTable | CreateTableAs {
  const head = { ...prefix, ifNotExists: ifNotExists(cursor), name: qualifiedName(cursor) };
  if (head.orReplace && head.ifNotExists) throw syntaxError("OR REPLACE and IF NOT EXISTS exclude each other", head.at);
  const elements = noElements();
  const { layout } = elements;
  const onlyNames = cursor.sees("(") && isName(cursor.peek()) && [",", ")"].includes(cursor.peek(2).key);
  if (cursor.sees("(") && !onlyNames) {
    cursor.parenthesizedList(() => tableElement(cursor, elements));
    const options = tableOptions(cursor, layout);
    const distribution = layout.distribution();
    refuseUntypedColumns(elements, distribution);
    const { columns, constraints } = elements;
    if (columns.length === 0) throw syntaxError("A table needs at least one column", head.name.at);
    return { kind: "createTable", ...head, ...options, distribution, sortKey: layout.sortKey, columns, constraints };
  }
  cursor.noteExpected("(");
  const columnNames = onlyNames ? identifierList(cursor) : undefined;
  const options = tableOptions(cursor, layout);
  if (onlyNames && cursor.token.kind === "end")
    throw syntaxError("The columns need types, or AS and a query", cursor.at);
  cursor.expect("AS");
  const source = query(cursor);
  // Greenplum puts its clause after the query, on either side of WITH DATA.
  layout.acceptClause(cursor);
  const withData = dataClause(cursor);
  layout.acceptClause(cursor);
  const placement = { distribution: layout.distribution(), sortKey: layout.sortKey };
  return { kind: "createTableAs", ...head, ...options, ...placement, columnNames, query: source, withData };
}

function dataClause(cursor: Cursor): boolean {
  if (!cursor.accept("WITH")) return true;
  const withData = !cursor.accept("NO");
  cursor.expect("DATA");
  return withData;
}

function tableOptions(cursor: Cursor, layout: LayoutClauses): Pick<CreateTable, "comment" | "properties"> {
  let comment: string | undefined;
  let given: TableProperty[] | undefined;
  for (;;) {
    cursor.refuse(UNSUPPORTED_TABLE_OPTIONS, "CREATE TABLE with");
    if (comment === undefined && cursor.accept("COMMENT")) comment = stringValue(cursor);
    else if (!given && cursor.accept("WITH")) given = properties(cursor);
    else if (!cursor.acceptAll("ENCODE", "AUTO") && !layout.acceptClause(cursor)) {
      return { comment, properties: given ?? [] };
    }
  }
}

function createView(cursor: Cursor, orReplace: boolean, at: Position): CreateView {
  const name = qualifiedName(cursor);
  const columnNames = cursor.sees("(") ? identifierList(cursor) : undefined;
  const comment = cursor.accept("COMMENT") ? stringValue(cursor) : undefined;
  const security = cursor.accept("SECURITY") ? cursor.expectOneOf("definer", "invoker") : undefined;
  cursor.expect("AS");
  const [source, queryText] = cursor.withText(query);
  return { kind: "createView", name, orReplace, columnNames, comment, security, query: source, queryText, at };
}
