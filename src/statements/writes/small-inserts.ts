/**
 * Small inserts into one table take turns, and whoever's turn it is writes the rows of all that wait: one file, one
 * commit. Each has been analyzed with its own rights, and succeeds or fails as it would alone.
 */

import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import type { TableName } from "../../analyzer/names.ts";
import { planInsert } from "../../analyzer/writes/insert.ts";
import { planOf } from "../../analyzer/writes/rows.ts";
import { memoize, newColumn } from "../../plan/expression.ts";
import type { KnownRow } from "../../plan/known-rows.ts";
import { knownRows } from "../../plan/known-rows.ts";
import type { QueryPlan } from "../../plan/nodes.ts";
import type { TableManager } from "../../spi/table-manager.ts";
import type { ColumnDefinition } from "../../spi/writes.ts";
import type { Insert } from "../../sql/syntax/statements.ts";
import { SkeinError } from "../../types/errors.ts";
import { resolveSequenceCalls } from "../sequence-calls.ts";
import type { StatementRun } from "../statement-run.ts";
import { addRows } from "./data-changes.ts";
import { isTemporary, localName, withErrorPosition, writerOf } from "./targets.ts";
import { WriteQueue } from "./write-queue.ts";
import { isConflict, maintain } from "./write-rows.ts";

const MAX_VALUES = 200;
const MAX_INSERTS_PER_WRITE = 64;

interface SmallInsert {
  /** Of the table, when the statement was analyzed. */
  readonly columns: readonly ColumnDefinition[];
  readonly rows: readonly KnownRow[];
  /** Unset while it waits. `alone`: nothing of it was written, and it must be tried on its own. */
  outcome?: "written" | "alone" | { readonly error: unknown };
}

/** By table. If one is evicted while in use, a second runs beside it, which only costs a commit. */
const queuesOf = memoize(
  (_: TableManager) => new LRUCache<string, WriteQueue<SmallInsert>>({ max: 1000, memoMethod: () => new WriteQueue() }),
);

function hasFewValues({ query, with: clause }: Insert): boolean {
  if (clause || query?.body.kind !== "values") return false;
  const [first] = query.body.rows;
  return query.body.rows.length * (first?.kind === "row" ? first.items.length : 1) <= MAX_VALUES;
}

/** After any other failure of a commit, it may have taken effect. */
const leavesNothing = (error: unknown, { context }: StatementRun): boolean =>
  error === context.signal.reason || (error instanceof SkeinError && error.errorType === "USER_ERROR");

/** Writes `own` and others that wait, and gives their number. It sets the outcome of each, or throws before it takes any. */
async function writeWaiting(
  run: StatementRun,
  table: TableName,
  own: SmallInsert,
  waiting: Set<SmallInsert>,
): Promise<number> {
  const write = await writerOf(run, table, "loader", ["INSERT"]).insert(run.context, localName(table));
  const { columns } = write.definition;
  const fits = (insert: SmallInsert): boolean =>
    insert.columns === columns || isDeepStrictEqual(insert.columns, columns);
  const batch = fits(own) ? [...new Set([own, ...waiting])].filter(fits).slice(0, MAX_INSERTS_PER_WRITE) : [];
  for (const insert of batch) waiting.delete(insert);
  let outcome: SmallInsert["outcome"] = "alone";
  let isCommitting = false;
  try {
    if (batch.length === 0) return 0;
    const values = columns.map(({ name, type }) => newColumn(name, type));
    const plan = planOf({ kind: "values", columns: values, rows: batch.flatMap(({ rows }) => rows) }, values);
    await addRows(run, table, write, plan, async () => {
      isCommitting = true;
    });
    outcome = "written";
  } catch (error) {
    const isOwn = batch.length === 1 && !isConflict(error);
    if (isOwn || (isCommitting && !leavesNothing(error, run))) outcome = { error };
  } finally {
    for (const insert of [own, ...batch]) insert.outcome = outcome;
    await write.close();
  }
  return batch.length;
}

/** What it found out about an insert that it did not write. The plan has drawn its values from sequences already. */
export interface PlannedInsert {
  readonly columns: readonly ColumnDefinition[];
  readonly plan: QueryPlan;
}

/** Resolves with the number of rows if it has written them. */
export async function insertTogether(
  statement: Insert,
  run: StatementRun,
  table: TableName,
): Promise<number | PlannedInsert | undefined> {
  const { transactionId, environment, lockTimeoutMs } = run.context;
  const isShared = transactionId === undefined && !isTemporary(run, table) && hasFewValues(statement);
  if (!isShared || !run.catalogs.get(table.catalog)?.manager) return undefined;
  const { at } = statement.table.name;
  const manager = await withErrorPosition(at, async () => writerOf(run, table, "manager", ["INSERT"]));
  const { columns } = await withErrorPosition(at, () => manager.describe(run.context, localName(table)));
  const plan = await resolveSequenceCalls(
    run,
    await run.analyze(statement, (analysis) => planInsert(statement, columns, analysis)),
  );
  const rows = knownRows(plan, environment);
  if (!rows) return { columns, plan };

  const key = JSON.stringify([table.schema, table.name, environment.timeZone, environment.dialect, lockTimeoutMs]);
  const queue = queuesOf(manager).memo(key);
  const own: SmallInsert = { columns, rows };
  let hasWritten = false;
  await queue.submit(own, run.context.signal, () => {
    hasWritten = true;
    return writeWaiting(run, table, own, queue.waiting);
  });
  if (typeof own.outcome === "object") throw own.outcome.error;
  if (own.outcome !== "written") return { columns, plan };
  if (hasWritten) await maintain(run, table);
  return rows.length;
}
