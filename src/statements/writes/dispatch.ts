/** The statements that change tables, and those that make a transaction of several. */

import { accessDenied } from "../../spi/access.ts";
import { isWrite } from "../../sql/statement-traits.ts";
import type { AlterTable, Definition, Unneeded } from "../../sql/syntax/definitions.ts";
import type {
  Analyze,
  CopyFrom,
  CopyTo,
  EndTransaction,
  LockTables,
  SavepointCommand,
  StartTransaction,
  Write,
} from "../../sql/syntax/statements.ts";
import { SkeinError } from "../../types/errors.ts";
import { BIGINT } from "../../types/sql-type.ts";
import { alterTable } from "../definitions/alter-table.ts";
import { comment } from "../definitions/comments.ts";
import { createTable } from "../definitions/create-table.ts";
import { drop, truncate } from "../definitions/drops.ts";
import { expireSnapshots, restoreTable, undropTable } from "../definitions/history.ts";
import { createIndex } from "../definitions/indexes.ts";
import { createMaterializedView, refreshMaterializedView } from "../definitions/materialized-views.ts";
import { createSchema, dropSchema, renameSchema } from "../definitions/schemas.ts";
import { alterSequence, createSequence } from "../definitions/sequences.ts";
import { createView } from "../definitions/views.ts";
import type { StatementRun } from "../statement-run.ts";
import { copyFrom, copyTo } from "./copies.ts";
import { writeRows } from "./data-changes.ts";
import { lockTables } from "./locks.ts";
import { findRelation, withStoredColumnNames } from "./targets.ts";
import { maintain } from "./write-rows.ts";

type WritingStatement =
  Definition | Write | CopyFrom | CopyTo | Analyze | StartTransaction | EndTransaction | SavepointCommand | LockTables;

/** A handler that resolves with a number has counted rows. */
type Handler<S> = (statement: S, run: StatementRun) => Promise<unknown>;

type UpdateType<S> = string | ((statement: S) => string);

const alterType = ({ target, changes }: AlterTable): string =>
  `${target.endsWith("view") && changes[0]?.kind === "rename" ? "RENAME" : "ALTER"} ${target.toUpperCase()}`;

/** For each kind, the update type that clients are told, and the handler. */
const HANDLERS: { readonly [S in WritingStatement as S["kind"]]: readonly [UpdateType<S>, Handler<S>] } = {
  createSchema: ["CREATE SCHEMA", createSchema],
  dropSchema: ["DROP SCHEMA", dropSchema],
  renameSchema: ["RENAME SCHEMA", renameSchema],
  createTable: ["CREATE TABLE", createTable],
  createTableAs: ["CREATE TABLE", createTable],
  alterTable: [alterType, alterTable],
  drop: [({ target }) => `DROP ${target.toUpperCase()}`, drop],
  truncate: ["TRUNCATE TABLE", truncate],
  restoreTable: ["RESTORE TABLE", restoreTable],
  undropTable: ["UNDROP TABLE", undropTable],
  expireSnapshots: ["ALTER TABLE EXECUTE", expireSnapshots],
  createView: ["CREATE VIEW", createView],
  createMaterializedView: ["CREATE MATERIALIZED VIEW", createMaterializedView],
  refreshMaterializedView: ["REFRESH MATERIALIZED VIEW", refreshMaterializedView],
  createIndex: ["CREATE INDEX", createIndex],
  createSequence: ["CREATE SEQUENCE", createSequence],
  alterSequence: ["ALTER SEQUENCE", alterSequence],
  unneeded: [({ command }) => command, acceptWithoutEffect],
  comment: ["COMMENT", comment],
  insert: ["INSERT", writeRows],
  update: ["UPDATE", writeRows],
  delete: ["DELETE", writeRows],
  merge: ["MERGE", writeRows],
  copyFrom: ["COPY", copyFrom],
  copyTo: ["COPY", copyTo],
  analyze: ["ANALYZE", analyze],
  startTransaction: ["START TRANSACTION", startTransaction],
  commit: ["COMMIT", endTransaction],
  rollback: ["ROLLBACK", endTransaction],
  lock: ["LOCK TABLE", lockTables],
  savepoint: ["SAVEPOINT", runSavepointCommand],
  release: ["RELEASE", runSavepointCommand],
  rollbackTo: ["ROLLBACK TO SAVEPOINT", runSavepointCommand],
};

export async function runWrite(statement: WritingStatement, run: StatementRun): Promise<void> {
  const [type, handler] = HANDLERS[statement.kind];
  const updateType = typeof type === "string" ? type : (type as (statement: WritingStatement) => string)(statement);
  const returnsRows = isWrite(statement) && statement.returning !== undefined;
  if (!returnsRows) run.client.setUpdate(updateType);
  const writing = run.with({ context: { ...run.context, operation: updateType } });
  const count = await (handler as Handler<WritingStatement>)(await withStoredColumnNames(statement, run), writing);
  if (typeof count !== "number") return;
  if (returnsRows) return run.client.setReturned(updateType, count);
  // Some clients read the count from the protocol's own field, and others from the one row.
  run.client.setUpdate(updateType, count);
  await run.reply([{ name: "rows", type: BIGINT }], [[count]]);
}

async function acceptWithoutEffect({ tables, notice }: Unneeded, run: StatementRun): Promise<void> {
  for (const name of tables) await findRelation(run, name);
  run.client.notify(notice);
}

/** The warehouse's statistics are always current. Other connectors gather theirs when first asked, which this does. */
async function analyze({ table: { name } }: Analyze, run: StatementRun): Promise<number> {
  const { catalog, metadata } = await findRelation(run, name, "table", "materialized view");
  if (metadata.deniesRows) throw accessDenied(`select from table ${name.parts.join(".")}`);
  const columns = metadata.columns.map((column) => column.name);
  const source = run.catalogs.get(catalog)?.statistics;
  const statistics =
    metadata.kind === "table" && (await source?.tableStatistics(run.context, metadata.handle, columns));
  if (!statistics) throw new SkeinError("NOT_SUPPORTED", "This table has no statistics", name.at);
  return Math.round(statistics.rows);
}

async function startTransaction({ isolation, readOnly, at }: StartTransaction, run: StatementRun): Promise<void> {
  if (run.session.transactionId !== undefined) {
    throw new SkeinError("NOT_SUPPORTED", "A transaction is open already, and they cannot be nested", at);
  }
  if (isolation === "serializable") {
    const reason = "SERIALIZABLE is not supported: transactions have snapshot isolation, which is REPEATABLE READ";
    throw new SkeinError("NOT_SUPPORTED", reason, at);
  }
  run.client.changeSession({ transaction: { id: run.transaction.start(readOnly) } });
}

async function endTransaction({ kind }: EndTransaction, run: StatementRun): Promise<void> {
  const { context, transaction } = run;
  if (context.transactionId === undefined) throw new SkeinError("NOT_IN_TRANSACTION", "No transaction in progress");
  run.client.changeSession({ transaction: { id: undefined } });
  if (kind === "rollback") return transaction.rollBack();
  const afterwards = run.with({ context: { ...context, transactionId: undefined } });
  for (const table of await transaction.commit()) await maintain(afterwards, table);
}

async function runSavepointCommand({ kind, name }: SavepointCommand, run: StatementRun): Promise<void> {
  if (run.context.transactionId === undefined) throw new SkeinError("NOT_IN_TRANSACTION", "No transaction in progress");
  await run.transaction[kind](name);
}
