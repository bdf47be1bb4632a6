/** The plans by which writes find their rows and send them to the table, as the statements themselves would make them. */

import type { Analysis } from "../../analyzer/analysis.ts";
import { Scope } from "../../analyzer/scope.ts";
import { planChanges } from "../../analyzer/writes/changes.ts";
import { planInsert } from "../../analyzer/writes/insert.ts";
import { rowBounds } from "../../plan/cardinality.ts";
import type { QueryPlan } from "../../plan/nodes.ts";
import { SMALL_WRITE_ROWS, type TableDefinition } from "../../spi/writes.ts";
import type { CreateTableAs } from "../../sql/syntax/definitions.ts";
import type { Write } from "../../sql/syntax/statements.ts";
import type { Key } from "../layout.ts";

/** `columns` name the plan's outputs. A table that is not hashed has an empty key. */
function withTarget(rows: QueryPlan, columns: readonly string[], key: Key): QueryPlan {
  const outputs = key.map((name) => columns.indexOf(name)).filter((position) => position >= 0);
  const spread = outputs.length > 0 ? ({ kind: "hashed", outputs } as const) : ({ kind: "anywhere" } as const);
  const placement = rowBounds(rows.root).max < SMALL_WRITE_ROWS ? ({ kind: "single" } as const) : spread;
  return { ...rows, orderBy: [], target: { catalog: "", table: "", handle: null, placement } };
}

const namesOf = (columns: readonly { readonly name: string }[]): string[] => columns.map(({ name }) => name);

/** Without a clause, the warehouse hashes a new table by its first column. */
export function withNewTable(rows: QueryPlan, { distribution, columnNames }: CreateTableAs): QueryPlan {
  const columns = columnNames ?? namesOf(rows.outputs);
  const key = distribution ? (distribution.kind === "hash" ? distribution.columns : []) : columns.slice(0, 1);
  return withTarget(rows, columns, key);
}

/** The statement's first plan, if its table were hashed by this key. */
export function planWrite(statement: Write, definition: TableDefinition, key: Key, given: Analysis): QueryPlan {
  const analysis = { ...given, shared: new Map() };
  if (statement.kind === "insert" && !statement.onConflict)
    return withTarget(planInsert(statement, definition.columns, analysis), namesOf(definition.columns), key);
  const { plan, columns } = planChanges(statement, { definition, distributionKey: key }, Scope.root(analysis));
  return withTarget(plan, namesOf(columns), key);
}

/** Those that it changes in rows that exist. As in a key, one whose value provably stays does not count. */
export function changedColumns(statement: Write, definition: TableDefinition, given: Analysis): string[] {
  if (statement.kind === "insert" && !statement.onConflict) {
    // It changes none, but planning it finds its bad values.
    planWrite(statement, definition, [], given);
    return [];
  }
  const table = { definition, distributionKey: namesOf(definition.columns) };
  return [...planChanges(statement, table, Scope.root({ ...given, shared: new Map() })).moved];
}
