/** RESTORE TABLE, UNDROP TABLE, and erasing a table's past. */

import { resultPlan } from "../../analyzer/analysis.ts";
import type { TableName } from "../../analyzer/names.ts";
import { catalogNamed } from "../../analyzer/names.ts";
import { planScan } from "../../analyzer/relations.ts";
import { Scope } from "../../analyzer/scope.ts";
import { resolveVersion } from "../../analyzer/table-versions.ts";
import type { LoadedTable } from "../../analyzer/tables.ts";
import { parseDuration } from "../../config/units.ts";
import type { TableHistory } from "../../spi/history.ts";
import type { Expression } from "../../sql/syntax/expressions.ts";
import type { ExpireSnapshots, RestoreTable, UndropTable } from "../../sql/syntax/history.ts";
import { notSupported } from "../../sql/syntax-errors.ts";
import type { Position } from "../../types/errors.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { constantText } from "../session.ts";
import type { StatementRun } from "../statement-run.ts";
import { requirePrivileges } from "../writes/rights.ts";
import { findRelation, fullName, localName, withErrorPosition } from "../writes/targets.ts";
import { asCompaction, retryOnConflict, rewrite } from "../writes/write-rows.ts";
import { atomically, dependentsOf, findOptional } from "./changes.ts";
import { newTableName } from "./create-table.ts";

/** All that is done to a table's history needs its ownership. */
function historyOf(run: StatementRun, table: TableName, what: string, at: Position): TableHistory {
  requirePrivileges(run, table, ["OWNERSHIP"]);
  const { history } = catalogNamed(run.catalogs, run.context, table.catalog);
  if (!history) throw notSupported(`${what} outside the warehouse`, at);
  run.transaction.admitWrite(table.catalog, false);
  return history;
}

export async function restoreTable({ name, asOf, at }: RestoreTable, run: StatementRun): Promise<void> {
  const table = await findRelation(run, name, "table");
  const history = historyOf(run, table, "RESTORE TABLE", at);
  const version = present(await resolveVersion(asOf, Scope.root(await run.analysis(asOf)), (plan) => run.rows(plan)));
  const restore = (inner: StatementRun): Promise<void> =>
    history.restore(inner.context, localName(table), version, dependentsOf(inner, table.catalog, false));
  await withErrorPosition(asOf.at, () => atomically(run, table.catalog, restore, table));
}

export async function undropTable({ name, at }: UndropTable, run: StatementRun): Promise<void> {
  const table = await newTableName({ name, temporary: false }, run);
  const history = historyOf(run, table, "UNDROP TABLE", at);
  await withErrorPosition(name.at, () => retryOnConflict(run, () => history.undrop(run.context, localName(table))));
}

/** Checks that the statement may erase the table's past, and gives the function that does it. */
export function eraserOf(
  run: StatementRun,
  table: LoadedTable,
  what: string,
  at: Position,
): (retentionMs?: number) => Promise<void> {
  const history = historyOf(run, table, what, at);
  if (run.context.transactionId !== undefined) {
    throw notSupported(`${what} in a transaction`, at, "it cannot be rolled back");
  }
  const { metadata } = table;
  if (metadata.kind !== "table" || metadata.layout?.kind === "inline" || metadata.usualName !== undefined)
    throw notSupported(`${what} of a system table`, at);
  return async (retentionMs) => {
    const { eviction, isComplete } = await history.erase(run.context, metadata.handle, retentionMs);
    const { node, fields } = planScan(table, eviction);
    await run.rows(
      resultPlan({ node, fields, orderBy: [] }, { shared: new Map(), environment: run.context.environment }),
    );
    if (isComplete) return;
    run.client.notify(
      `Files of '${fullName(table)}' stay until the queries and transactions that began earlier have ended`,
      "WARNING",
    );
  };
}

async function retentionOf(threshold: Expression, run: StatementRun): Promise<number> {
  const milliseconds = parseDuration(await constantText(threshold, run));
  if (milliseconds !== undefined) return milliseconds;
  throw new SkeinError(
    "INVALID_ARGUMENTS",
    "retention_threshold must be a duration, such as '7d' or '0s'",
    threshold.at,
  );
}

export async function expireSnapshots(
  { name, ifExists, threshold, at }: ExpireSnapshots,
  run: StatementRun,
): Promise<void> {
  const table = await findOptional(run, name, ifExists, "table", "materialized view");
  if (!table) return;
  const erase = eraserOf(run, table, "expire_snapshots", at);
  const retentionMs = threshold && (await retentionOf(threshold, run));
  if (retentionMs === 0) {
    const history = historyOf(run, table, "expire_snapshots", at);
    await retryOnConflict(run, async () => {
      for await (const begun of history.rewriteForErasure(asCompaction(run), localName(table)))
        await rewrite(run, table, begun);
    });
  }
  await erase(retentionMs);
}
