import type { Position } from "../../types/errors.ts";
import type { Cursor } from "../cursor.ts";
import type { CreateMaterializedView, RefreshMaterializedView } from "../syntax/definitions.ts";
import { notSupported, syntaxError } from "../syntax-errors.ts";
import { dataClause, ifNotExists, tableOptions } from "./create.ts";
import { identifierList, qualifiedName } from "./names.ts";
import { query } from "./queries.ts";
import { LayoutClauses } from "./table-layout.ts";

/** Each promises rows fresher than those of the last REFRESH. */
const REFUSED = ["GRACE PERIOD", "WHEN STALE", "AUTO REFRESH YES"];

export function createMaterializedView(cursor: Cursor, orReplace: boolean, at: Position): CreateMaterializedView {
  const head = { orReplace, temporary: false, ifNotExists: ifNotExists(cursor), name: qualifiedName(cursor), at };
  if (orReplace && head.ifNotExists) throw syntaxError("OR REPLACE and IF NOT EXISTS exclude each other", at);
  const columnNames = cursor.sees("(") ? identifierList(cursor) : undefined;
  const layout = new LayoutClauses();
  const options = tableOptions(cursor, layout, head);
  cursor.refuse(REFUSED, "A materialized view with");
  cursor.acceptAll("AUTO", "REFRESH", "NO");
  cursor.expect("AS");
  const [source, queryText] = cursor.withText(query);
  // Greenplum puts its clause after the query, on either side of WITH DATA.
  layout.acceptClause(cursor);
  const withData = dataClause(cursor);
  layout.acceptClause(cursor);
  if (layout.partitionBy)
    throw notSupported("PARTITION BY for a materialized view", layout.partitionBy.at, "use the property partitioning");
  const placement = { distribution: layout.distribution(), sortKey: layout.sortKey, layouts: layout.layouts };
  return {
    kind: "createMaterializedView",
    ...head,
    ...options,
    ...placement,
    columnNames,
    query: source,
    queryText,
    withData,
  };
}

export function refreshMaterializedView(cursor: Cursor, at: Position): RefreshMaterializedView {
  cursor.expect("MATERIALIZED", "VIEW");
  const isConcurrent = cursor.peek().kind !== "end" && cursor.acceptAll("CONCURRENTLY");
  const name = qualifiedName(cursor);
  cursor.refuse(["CASCADE"], "REFRESH with");
  cursor.acceptAll("RESTRICT");
  const withData = dataClause(cursor);
  if (isConcurrent && !withData) throw syntaxError("CONCURRENTLY and WITH NO DATA exclude each other", at);
  return { kind: "refreshMaterializedView", name, isConcurrent, withData, at };
}
