/** The steps that every write shares: sending rows to a table, retrying on a conflict, and compaction. */

import type { TableName } from "../../analyzer/names.ts";
import { planCopy } from "../../analyzer/writes/rewrites.ts";
import { reportFailure } from "../../config/background-failures.ts";
import type { QueryPlan } from "../../plan/nodes.ts";
import type { StatementContext, WriteResult } from "../../spi/connector.ts";
import { COMPACTION } from "../../spi/history.ts";
import type { CopyRows } from "../../spi/layouts.ts";
import type { CompactionEffort } from "../../spi/table-manager.ts";
import type { Destination, RowsEstimate, TableRewrite, TableWrite } from "../../spi/writes.ts";
import { SkeinError } from "../../types/errors.ts";
import type { StatementRun } from "../statement-run.ts";
import { fullName, localName } from "./targets.ts";

/** A retry waits for the table's lock, so more than a few attempts are rare. */
const MAX_ATTEMPTS = 20;

export const isConflict = (error: unknown): boolean =>
  error instanceof SkeinError && error.errorName === "TRANSACTION_CONFLICT";

export const rowsIn = (results: readonly WriteResult[]): number => results.reduce((sum, { rows }) => sum + rows, 0);

async function estimateRows(run: StatementRun, rows: QueryPlan): Promise<RowsEstimate | undefined> {
  const { plan, planning } = await run.optimize(rows);
  const estimate = planning.estimator.of(plan.root);
  return (
    estimate && { rows: estimate.rows, columns: plan.outputs.map(({ column }) => estimate.columns.get(column.id)) }
  );
}

export async function sendRows(
  run: StatementRun,
  table: TableName,
  rows: QueryPlan,
  destination: Destination,
): Promise<readonly WriteResult[]> {
  const estimate = destination.fit && (await estimateRows(run, rows));
  const fitted = (estimate && destination.fit?.(rows, estimate)) || { rows, destination };
  const { handle, placement } = fitted.destination;
  return run.write({ ...fitted.rows, target: { catalog: table.catalog, table: fullName(table), handle, placement } });
}

/** What a write copies its new rows to the table's second layouts with. */
export const rowCopier =
  (run: StatementRun, table: TableName): CopyRows =>
  async (source, columns, destination) =>
    sendRows(run, table, planCopy(table, source, columns, await run.analysis([])), destination);

export async function closeAfter<W extends Pick<TableWrite, "close">, T>(
  write: W,
  work: (write: W) => Promise<T>,
): Promise<T> {
  try {
    return await work(write);
  } finally {
    await write.close();
  }
}

/** Outside a transaction, a statement that conflicts with another is retried on a new snapshot. */
export async function retryOnConflict<T>(run: StatementRun, attempt: () => Promise<T>): Promise<T> {
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt();
    } catch (error) {
      if (!isConflict(error) || attempts === MAX_ATTEMPTS || run.context.transactionId !== undefined) throw error;
    }
  }
}

/** Writes the replaced rows again as they are, in the layout that the table will have. */
export function rewrite(run: StatementRun, table: TableName, begun: TableRewrite): Promise<void> {
  return closeAfter(begun, async (write) => {
    const { replaced, definition } = write;
    if (!replaced) return write.commit([]);
    await write.commit(
      await rowCopier(run, table)(replaced.table, definition.columns, await write.destination(replaced.rows)),
    );
  });
}

/** For a commit that changes no rows. */
export const asCompaction = ({ context }: StatementRun): StatementContext => ({ ...context, operation: COMPACTION });

/** Takes one step of compaction, for the table and for each of its layouts. False if there was nothing to do. */
export async function compact(run: StatementRun, table: TableName, effort: CompactionEffort): Promise<boolean> {
  const steps = run.catalogs.get(table.catalog)?.manager?.compact(asCompaction(run), localName(table), effort);
  let hasWorked = false;
  let conflict: unknown;
  for await (const begun of steps ?? []) {
    hasWorked = true;
    // One that gives way must not keep the others waiting.
    await rewrite(run, table, begun).catch((error) => {
      if (!isConflict(error)) throw error;
      conflict = error;
    });
  }
  if (conflict) throw conflict;
  return hasWorked;
}

/**
 * What follows a write to a table: the change of layout that it has grown into, and later its compaction. The statement
 * has committed by then and must not be reported as failed. If this fails, the table is as it was and the next write tries.
 */
export async function maintain(run: StatementRun, table: TableName): Promise<void> {
  if (run.context.transactionId !== undefined) return run.transaction.noteWritten(table);
  const manager = run.catalogs.get(table.catalog)?.manager;
  if (!manager) return;
  try {
    const due = await manager.maintain(asCompaction(run), localName(table));
    if (due) await rewrite(run, table, due);
  } catch (error) {
    // Its transaction may have dropped the table since it wrote to it.
    const isGone = error instanceof SkeinError && error.errorName === "TABLE_NOT_FOUND";
    // Giving way to another write, or to the client's cancel, is no failure.
    if (!isGone && !isConflict(error) && !run.context.signal.aborted)
      await reportFailure("compaction", { table: fullName(table) })(error);
  }
  run.transaction.compactLater(table);
}
