import type { Position } from "../../types/errors.ts";
import { type Cursor, isName } from "../cursor.ts";
import type {
  CreateTable,
  CreateTableAs,
  CreateView,
  Definition,
  TableOptions,
  TableProperty,
} from "../syntax/definitions.ts";
import { notSupported, syntaxError } from "../syntax-errors.ts";
import { UNSUPPORTED_OBJECTS, UNSUPPORTED_TABLE_OPTIONS } from "../unsupported.ts";
import { noElements, refuseUntypedColumns, tableElement } from "./columns.ts";
import { expression } from "./expressions.ts";
import { createIndex } from "./indexes.ts";
import { stringValue } from "./literals.ts";
import { createExtension } from "./maintenance.ts";
import { createMaterializedView } from "./materialized-views.ts";
import { identifier, identifierList, qualifiedName } from "./names.ts";
import { partitionOf } from "./partitions.ts";
import { settingValue } from "./postgres-commands.ts";
import { query } from "./queries.ts";
import { sequenceClauses } from "./sequences.ts";
import type { LayoutClauses } from "./table-layout.ts";

type Head = Pick<CreateTable, "orReplace" | "temporary" | "at">;

/** PostgreSQL's and Greenplum's. */
const STORAGE_OPTION =
  /^(FILLFACTOR|TOAST(_TUPLE_TARGET)?|PARALLEL_WORKERS|(LOG_)?AUTOVACUUM_\w+|VACUUM_\w+|USER_CATALOG_TABLE|OIDS|APPEND(ONLY|OPTIMIZED)|ORIENTATION|COMPRESS(TYPE|LEVEL)|BLOCKSIZE|CHECKSUM|ANALYZE_HLL_NON_PART_TABLE)$/;

export function create(cursor: Cursor, at: Position): Definition {
  if (cursor.accept("SCHEMA")) return createSchema(cursor, at);
  if (cursor.accept("INDEX")) return createIndex(cursor, false, at);
  if (cursor.acceptAll("UNIQUE", "INDEX")) return createIndex(cursor, true, at);
  if (cursor.acceptAll("EXTENSION")) return createExtension(cursor, at);
  const orReplace = cursor.acceptPhrase("OR", "REPLACE");
  if (cursor.peek().key.startsWith("TEMP") && !cursor.acceptAll("LOCAL")) cursor.acceptAll("GLOBAL");
  const temporary = cursor.acceptOneOf("temp", "temporary") !== undefined;
  const isUnlogged = !temporary && cursor.acceptAll("UNLOGGED");
  if (cursor.accept("TABLE")) return createTable(cursor, { orReplace, temporary, at }, isUnlogged);
  if (cursor.acceptAll("MATERIALIZED", "VIEW")) {
    if (temporary || isUnlogged) throw syntaxError("A materialized view cannot be TEMP or UNLOGGED", at);
    return createMaterializedView(cursor, orReplace, at);
  }
  if (!orReplace && cursor.accept("SEQUENCE")) {
    const head = { ifNotExists: ifNotExists(cursor), name: qualifiedName(cursor) };
    return { kind: "createSequence", ...head, temporary, options: sequenceClauses(cursor), at };
  }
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
  const owner = cursor.acceptAll("AUTHORIZATION") ? { owner: settingValue(cursor) } : {};
  return { kind: "createSchema", ...head, ...owner, properties: cursor.accept("WITH") ? properties(cursor) : [], at };
}

/** Storage options are only listed in `ignored`, where that is given. */
function properties(cursor: Cursor, ignored?: string[]): TableProperty[] {
  const property = (): TableProperty[] => {
    const { at } = cursor;
    const isStorageOption = ignored && STORAGE_OPTION.test(cursor.token.key);
    const name = isStorageOption ? qualifiedName(cursor).parts.join(".") : identifier(cursor);
    if (isStorageOption) {
      if (cursor.accept("=")) settingValue(cursor);
      ignored.push(`The storage option ${name}`);
      return [];
    }
    cursor.expect("=");
    return [{ name, value: expression(cursor), at }];
  };
  return cursor.parenthesizedList(property).flat();
}

function createTable(cursor: Cursor, prefix: Head, isUnlogged: boolean): CreateTable | CreateTableAs {
  const head = { ...prefix, ifNotExists: ifNotExists(cursor), name: qualifiedName(cursor) };
  if (head.orReplace && head.ifNotExists) throw syntaxError("OR REPLACE and IF NOT EXISTS exclude each other", head.at);
  const elements = noElements();
  const { layout } = elements;
  if (isUnlogged) layout.ignored.push("UNLOGGED");
  if (cursor.acceptAll("PARTITION", "OF")) {
    const declared = { ...partitionOf(cursor), ...tableOptions(cursor, layout, head) };
    if (layout.distribution() || layout.sortKey || layout.layouts)
      throw notSupported("A partition with a layout of its own", head.at);
    return { kind: "createTable", ...head, ...declared, partitionBy: layout.partitionBy };
  }
  const onlyNames = cursor.sees("(") && isName(cursor.peek()) && [",", ")"].includes(cursor.peek(2).key);
  if (cursor.sees("(") && !onlyNames) {
    cursor.parenthesizedList(() => tableElement(cursor, elements));
    const options = tableOptions(cursor, layout, head);
    const distribution = layout.distribution();
    refuseUntypedColumns(elements, distribution);
    const { columns, constraints, likes } = elements;
    const listed = likes.length > 0 ? { columns, constraints, likes } : { columns, constraints };
    if (columns.length + likes.length === 0) throw syntaxError("A table needs at least one column", head.name.at);
    return {
      kind: "createTable",
      ...head,
      ...options,
      distribution,
      sortKey: layout.sortKey,
      partitionBy: layout.partitionBy,
      layouts: layout.layouts,
      ...listed,
    };
  }
  cursor.noteExpected("(");
  const columnNames = onlyNames ? identifierList(cursor) : undefined;
  const options = tableOptions(cursor, layout, head);
  if (onlyNames && cursor.token.kind === "end")
    throw syntaxError("The columns need types, or AS and a query", cursor.at);
  cursor.expect("AS");
  const source = query(cursor);
  // Greenplum puts its clause after the query, on either side of WITH DATA.
  layout.acceptClauses(cursor);
  const withData = dataClause(cursor);
  layout.acceptClauses(cursor);
  const placement = {
    distribution: layout.distribution(),
    sortKey: layout.sortKey,
    partitionBy: layout.partitionBy,
    layouts: layout.layouts,
  };
  return { kind: "createTableAs", ...head, ...options, ...placement, columnNames, query: source, withData };
}

export function dataClause(cursor: Cursor): boolean {
  if (!cursor.accept("WITH")) return true;
  const withData = !cursor.accept("NO");
  cursor.expect("DATA");
  return withData;
}

/** Where and how other engines store a table. */
function acceptStorageClause(cursor: Cursor, ignored: string[]): boolean {
  const { key } = cursor.token;
  if (cursor.acceptAll("TABLESPACE")) identifier(cursor);
  else if (cursor.acceptAll("USING")) cursor.expectOneOf("heap", "ao_row", "ao_column", "columnar");
  else if (cursor.acceptAll("BACKUP")) cursor.expectOneOf("yes", "no");
  else return cursor.acceptAll("ENCODE", "AUTO") || cursor.acceptAll("WITHOUT", "OIDS");
  ignored.push(key);
  return true;
}

function onCommit(cursor: Cursor, { temporary, at }: Head): true | undefined {
  if (!temporary) throw syntaxError("ON COMMIT is only for a TEMP table", at);
  cursor.refuse(["DELETE ROWS"], "ON COMMIT");
  if (cursor.accept("DROP")) return true;
  cursor.expect("PRESERVE", "ROWS");
  return undefined;
}

export function tableOptions(
  cursor: Cursor,
  layout: LayoutClauses,
  head: Head,
): Omit<TableOptions, "distribution" | "sortKey"> {
  const { ignored } = layout;
  let comment: string | undefined;
  let given: TableProperty[] | undefined;
  let dropsOnCommit: true | undefined;
  for (;;) {
    cursor.refuse(UNSUPPORTED_TABLE_OPTIONS, "CREATE TABLE with");
    if (comment === undefined && cursor.accept("COMMENT")) comment = stringValue(cursor);
    else if (!given && cursor.accept("WITH")) given = properties(cursor, ignored);
    else if (cursor.acceptAll("ON", "COMMIT")) dropsOnCommit = onCommit(cursor, head);
    else if (!acceptStorageClause(cursor, ignored) && !layout.acceptClause(cursor)) {
      return { comment, properties: given ?? [], dropsOnCommit, ignored: ignored.length > 0 ? ignored : undefined };
    }
  }
}

/** PostgreSQL's `WITH (security_invoker)`. Its other options protect data in ways that Skein does not. */
function viewOption(cursor: Cursor): CreateView["security"] {
  cursor.refuse(["SECURITY_BARRIER", "CHECK_OPTION"], "CREATE VIEW with");
  cursor.expect("SECURITY_INVOKER");
  return cursor.accept("=") && /^(f|false|off|no|0)$/i.test(settingValue(cursor)) ? "definer" : "invoker";
}

function createView(cursor: Cursor, orReplace: boolean, at: Position): CreateView {
  const name = qualifiedName(cursor);
  const columnNames = cursor.sees("(") ? identifierList(cursor) : undefined;
  const comment = cursor.accept("COMMENT") ? stringValue(cursor) : undefined;
  let security = cursor.accept("SECURITY") ? cursor.expectOneOf("definer", "invoker") : undefined;
  if (cursor.acceptAll("WITH")) security = cursor.parenthesizedList(viewOption).at(-1);
  cursor.expect("AS");
  const [source, queryText] = cursor.withText(query);
  cursor.refuse(["WITH LOCAL CHECK OPTION", "WITH CASCADED CHECK OPTION"]);
  const isLateBound = cursor.acceptAll("WITH", "NO", "SCHEMA", "BINDING") || undefined;
  return {
    kind: "createView",
    name,
    orReplace,
    columnNames,
    comment,
    security,
    query: source,
    queryText,
    isLateBound,
    at,
  };
}
