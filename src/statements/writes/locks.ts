/** LOCK TABLE and SELECT ... FOR UPDATE, which both lock whole tables until the transaction ends. */

import type { TableName } from "../../analyzer/names.ts";
import { accessOf } from "../../spi/access.ts";
import type { LockScope } from "../../spi/table-manager.ts";
import type { QualifiedName } from "../../sql/syntax/names.ts";
import type { AliasedRelation, Locking, NamedQuery, Query, Table } from "../../sql/syntax/queries.ts";
import type { LockTables } from "../../sql/syntax/statements.ts";
import { notSupported } from "../../sql/syntax-errors.ts";
import { syntaxNodes } from "../../sql/syntax-nodes.ts";
import { SkeinError } from "../../types/errors.ts";
import type { StatementRun } from "../statement-run.ts";
import { findRelation, localName, writerOf } from "./targets.ts";

export async function lockFound(
  run: StatementRun,
  tables: readonly TableName[],
  scope: LockScope,
  noWait = false,
): Promise<void> {
  const [manager] = tables.map((table) => {
    const mayDelete = accessOf(run.context).privileges(table.catalog, table.schema, table.name).includes("DELETE");
    return writerOf(run, table, "manager", [scope === "table" && mayDelete ? "DELETE" : "UPDATE"]);
  });
  // Outside a transaction, the lock would end with the statement.
  if (run.context.transactionId === undefined) return;
  await manager?.lock(noWait ? { ...run.context, lockTimeoutMs: 0 } : run.context, tables.map(localName), scope);
}

async function lock(
  run: StatementRun,
  names: readonly QualifiedName[],
  scope: LockScope,
  noWait: boolean,
): Promise<void> {
  const tables: TableName[] = [];
  for (const name of names) tables.push(await findRelation(run, name, "table"));
  await lockFound(run, tables, scope, noWait);
}

export async function lockTables({ names, onlyReads, noWait }: LockTables, run: StatementRun): Promise<void> {
  if (run.context.transactionId === undefined) {
    throw new SkeinError("NOT_IN_TRANSACTION", "LOCK TABLE can only be used in a transaction");
  }
  if (!onlyReads) return lock(run, names, "table", noWait);
  // The transaction's snapshot keeps them readable.
  for (const name of names) await findRelation(run, name);
}

/** The tables in the query's FROM, or in those of its items that OF names. */
function lockedNames({ body, with: clause }: Query, { of, at }: Locking): QualifiedName[] {
  if (body.kind !== "select") throw notSupported("FOR UPDATE of anything but a plain SELECT", at);
  const nodesIn = (syntax: object): readonly (Table | AliasedRelation)[] =>
    syntaxNodes(syntax) as readonly (Table | AliasedRelation)[];
  const all = body.from ? nodesIn(body.from) : [];
  const chosen = of?.flatMap((wanted) => {
    const items = all.filter((node) =>
      node.kind === "table" ? node.name.parts.at(-1) === wanted : node.kind === "aliased" && node.alias === wanted,
    );
    if (items.length > 0) return items.flatMap(nodesIn);
    throw new SkeinError("TABLE_NOT_FOUND", `FOR UPDATE names '${wanted}', which is not in FROM`, at);
  });
  const named: readonly NamedQuery[] = clause?.queries ?? [];
  return (chosen ?? all)
    .flatMap((node) => (node.kind === "table" ? [node.name] : []))
    .filter(({ parts }) => parts.length > 1 || !named.some(({ name }) => name === parts[0]));
}

export async function lockRows(query: Query, run: StatementRun): Promise<void> {
  if (query.locking) await lock(run, lockedNames(query, query.locking), "rows", query.locking.noWait);
}
