/** The statements that write rows. */

import { isDeepStrictEqual } from "node:util";
import { resultPlan } from "../../analyzer/analysis.ts";
import type { TableName } from "../../analyzer/names.ts";
import type { OrderedPlan } from "../../analyzer/ordering.ts";
import { Scope } from "../../analyzer/scope.ts";
import type { Changes } from "../../analyzer/writes/change-list.ts";
import { planReturnedFrom, planReturnedRows } from "../../analyzer/writes/change-list.ts";
import { planChanges } from "../../analyzer/writes/changes.ts";
import { planInsert } from "../../analyzer/writes/insert.ts";
import { planChangedRows, planNewRows } from "../../analyzer/writes/rewrites.ts";
import { rowBounds } from "../../plan/cardinality.ts";
import type { QueryPlan } from "../../plan/nodes.ts";
import type { WriteResult } from "../../spi/connector.ts";
import type { Scratch, TableModification, TableWrite } from "../../spi/writes.ts";
import { hasWritesInWith } from "../../sql/statement-traits.ts";
import type { Truncate } from "../../sql/syntax/definitions.ts";
import type { QualifiedName } from "../../sql/syntax/names.ts";
import type { Insert, Write } from "../../sql/syntax/statements.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { deleteWholeFiles } from "../partitions/whole-deletes.ts";
import type { StatementRun } from "../statement-run.ts";
import { checkConstraints, withSubject } from "./constraints.ts";
import { privilegesFor } from "./rights.ts";
import { insertTogether } from "./small-inserts.ts";
import { findRelation, localName, withErrorPosition, writerOf } from "./targets.ts";
import { runWithWrites } from "./with-writes.ts";
import { closeAfter, maintain, retryOnConflict, rowCopier, rowsIn, sendRows } from "./write-rows.ts";

export async function addRows(
  run: StatementRun,
  table: TableName,
  write: TableWrite,
  rows: QueryPlan,
  beforeCommit?: (results: readonly WriteResult[]) => Promise<void>,
): Promise<number> {
  const results = await sendRows(run, table, rows, await write.destination(rowBounds(rows.root).max));
  await checkConstraints(run, table, write, results);
  await beforeCommit?.(results);
  await write.commit(results, { copyRows: rowCopier(run, table) });
  return rowsIn(results);
}

/** Runs a write to a table that exists. The write begins before the analysis, so that both see the same snapshot. */
export async function writeTo<W extends TableWrite>(
  run: StatementRun,
  name: QualifiedName,
  begin: (table: TableName) => Promise<W>,
  work: (table: TableName, write: W) => Promise<number>,
): Promise<number> {
  const table = await findRelation(run, name, "table");
  const count = await retryOnConflict(run, async () =>
    closeAfter(await withErrorPosition(name.at, () => begin(table)), (write) => work(table, write)),
  );
  await maintain(run, table);
  return count;
}

/** Such an INSERT goes straight to the table, in any catalog. */
export const onlyAppends = (
  statement: Write,
): statement is Insert & { readonly returning?: undefined; readonly onConflict?: undefined } =>
  statement.kind === "insert" && !statement.onConflict && !statement.returning;

async function append(statement: Insert, run: StatementRun): Promise<number> {
  const { name } = statement.table;
  const found = await findRelation(run, name, "table");
  const shared = await insertTogether(statement, run, found);
  if (typeof shared === "number") return shared;
  return writeTo(
    run,
    name,
    (table) => writerOf(run, table, "loader", ["INSERT"]).insert(run.context, localName(table), statement.columns),
    async (table, write) => {
      const { columns } = write.definition;
      const rows =
        shared && isDeepStrictEqual(shared.columns, columns)
          ? shared.plan
          : await run.analyze(statement, (analysis) => planInsert(statement, columns, analysis));
      return addRows(run, table, write, rows);
    },
  );
}

export const beginModification =
  (statement: Write | Truncate, run: StatementRun) =>
  (table: TableName): Promise<TableModification> => {
    const part = run.catalogs.get(table.catalog)?.loader?.modify ? "loader" : "manager";
    return present(writerOf(run, table, part, privilegesFor(statement)).modify?.(run.context, localName(table)));
  };

export async function removeAll(write: TableModification): Promise<void> {
  write.removeAll();
  await write.commit([]);
}

/** Takes what a write returns, before it commits. Each call of `rows` gives a new plan of them. */
type RowReceiver = (rows: () => OrderedPlan) => Promise<void>;

/** Removes the rows that are deleted or updated, and gives the plan of those to write, if there may be any. */
async function removeChangedRows(
  table: TableName,
  write: TableModification,
  changes: Changes,
  scratch: Scratch,
  setAside: readonly WriteResult[],
): Promise<QueryPlan | undefined> {
  const { kinds, mayRepeat } = changes;
  const removed = kinds.has("update") || kinds.has("delete") ? await scratch.remove(setAside, mayRepeat) : undefined;
  if (removed === "repeated") {
    throw new SkeinError("MERGE_TARGET_ROW_MULTIPLE_MATCHES", "One target table row matched more than one source row");
  }
  const listed = scratch.read(setAside);
  if (removed && kinds.has("update")) return planChangedRows(table, write, removed, listed, changes);
  return kinds.has("insert") ? planNewRows(table, write.definition.columns, listed) : undefined;
}

async function applyChanges(
  run: StatementRun,
  table: TableName,
  write: TableModification,
  changes: Changes,
  receive?: RowReceiver,
): Promise<number> {
  const scratch = await write.scratch(changes.columns, rowBounds(changes.plan.root).max);
  const setAside = await sendRows(run, table, changes.plan, scratch.destination).catch((error) => {
    throw withSubject(error, table, write.definition);
  });
  const count = rowsIn(setAside);
  const listed = scratch.read(setAside);
  const returnRows = async (): Promise<void> => receive?.(() => planReturnedRows(table, listed, changes));
  if (count === 0) {
    await returnRows();
    return 0;
  }
  const rows = await removeChangedRows(table, write, changes, scratch, setAside);
  const results = rows ? await sendRows(run, table, rows, await write.destination(count)) : [];
  await checkConstraints(run, table, write, results, changes.assigned);
  await returnRows();
  const { kinds, assigned, moved } = changes;
  const updated = kinds.has("insert") || kinds.has("delete") ? undefined : [...assigned, ...moved];
  await write.commit(results, { copyRows: rowCopier(run, table), updated });
  return count;
}

export function changeRows(statement: Write, run: StatementRun, receive?: RowReceiver): Promise<number> {
  const removesAll = statement.kind === "delete" && !statement.where && !statement.using && !receive;
  return writeTo(run, statement.table.name, beginModification(statement, run), async (table, write) => {
    const count = removesAll ? write.rowCount : undefined;
    if (count !== undefined) {
      await removeAll(write);
      return count;
    }
    const changes = await run.analyze(statement, (analysis) => planChanges(statement, write, Scope.root(analysis)));
    const deleted = statement.kind === "delete" && !receive ? await deleteWholeFiles(run, write, changes) : undefined;
    return deleted ?? applyChanges(run, table, write, changes, receive);
  });
}

/** The write that applications send most. One row has no order to keep, so it is not set aside first. */
function insertsOneRow(statement: Write): statement is Insert {
  if (statement.kind !== "insert" || statement.onConflict || statement.with) return false;
  const { query } = statement;
  return !query || (query.body.kind === "values" && query.body.rows.length === 1 && !query.limit && !query.offset);
}

function insertAndAnswer(statement: Insert, run: StatementRun): Promise<number> {
  return writeTo(run, statement.table.name, beginModification(statement, run), async (table, write) => {
    const rows = await run.analyze(statement, (analysis) => planInsert(statement, write.definition.columns, analysis));
    return addRows(run, table, write, rows, async (results) => {
      const written = present(write.rowsToCheck?.(results).written);
      run.client.holdRows();
      await run.answer(
        await run.analyze(statement, (analysis) =>
          resultPlan(planReturnedFrom(statement, table, written, Scope.root(analysis)), analysis),
        ),
      );
    });
  });
}

async function writeAndAnswer(statement: Write, run: StatementRun): Promise<number> {
  if (onlyAppends(statement)) return append(statement, run);
  if (!statement.returning) return changeRows(statement, run);
  if (insertsOneRow(statement)) {
    const { catalog } = await findRelation(run, statement.table.name, "table");
    if (run.catalogs.get(catalog)?.manager) return insertAndAnswer(statement, run);
  }
  return changeRows(statement, run, (rows) => {
    run.client.holdRows();
    return run.answer(resultPlan(rows(), { shared: new Map(), environment: run.context.environment }));
  });
}

/** INSERT, UPDATE, DELETE and MERGE. */
export function writeRows(statement: Write, run: StatementRun): Promise<number> {
  if (!hasWritesInWith(statement)) return writeAndAnswer(statement, run);
  return runWithWrites(statement, run, (pinned) => writeAndAnswer(statement, pinned));
}
