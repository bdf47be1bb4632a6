/** What statements need of the coordinator. Each part is bound to the one statement that is running. */

import type { TableName } from "../analyzer/names.ts";
import type { SessionChanges } from "../config/session.ts";
import type { OptimizedPlan, OptimizerOptions } from "../optimizer/optimizer.ts";
import type { PlannedStage } from "../optimizer/stages/stage-planner.ts";
import type { OperatorActuals } from "../plan/fragment.ts";
import type { StatementContext } from "../spi/connector.ts";
import type { SkeinError } from "../types/errors.ts";
import type { Json } from "../types/json.ts";
import type { Notice, ResultColumn } from "../types/query-records.ts";

/** What the client is told. */
export interface Reply {
  setColumns(columns: readonly ResultColumn[]): void;
  /** Rows that are known already, as values of Trino's protocol. */
  addRows(rows: readonly (readonly Json[])[]): void;
  /** For a statement that changes something: `INSERT`, `SET SESSION`. */
  setUpdate(type: string, count?: number): void;
  /** Drops the rows so far, and keeps those that follow from the client until the statement has succeeded. */
  holdRows(): void;
  /** For a write with RETURNING, which clients take for a query. */
  setReturned(type: string, count: number): void;
  changeSession(changes: SessionChanges): void;
  /** A notice that the statement has sent already, as in an attempt that is retried, is not repeated. */
  notify(message: string, severity?: Notice["severity"]): void;
  /** What a statement that has long phases of its own is doing, in words. */
  setActivity(activity: string | undefined): void;
}

export const DISCARDED_REPLY: Reply = {
  setColumns() {},
  addRows() {},
  setUpdate() {},
  holdRows() {},
  setReturned() {},
  changeSession() {},
  notify() {},
  setActivity() {},
};

export interface StageOutput extends PlannedStage {
  /** One for each task. */
  readonly results: readonly { readonly rows: number; readonly written?: Json; readonly operators?: OperatorActuals }[];
  /** Of its pieces. */
  readonly bytes: number;
  readonly milliseconds: number;
}

export interface PlanRequest {
  readonly plan: OptimizedPlan;
  readonly context: StatementContext;
  /** Where the rows go, unless the plan writes them to a table. A function gets them in Trino's encoding. */
  readonly destination?: "client" | ((rows: readonly string[]) => void);
  readonly isProfiled?: boolean;
}

export interface Executor {
  cluster(): Pick<OptimizerOptions, "isLocal" | "distortion" | "observedSizes">;
  /** Queues the plan and runs it. The last stage has its output. */
  execute(request: PlanRequest): Promise<readonly StageOutput[]>;
  /** Whether every task that the statement has started so far is known to have succeeded. */
  hasOnlyFinishedTasks(): boolean;
  /** Of the whole statement so far. */
  totals(): { readonly elapsedMs: number; readonly planningMs: number; readonly exchangedBytes: number };
}

/** The session's transaction, if it has one. */
export interface TransactionControl {
  /** Gives the new transaction's id. */
  start(readOnly: boolean): string;
  /** Throws if the transaction has failed or expired. */
  requireUsable(): void;
  /** Throws if the transaction could not commit a write to this catalog. A read-only one may change TEMP rows. */
  admitWrite(catalog: string, isTemporary?: boolean): void;
  noteWritten(table: TableName): void;
  /** For a table whose write has committed. */
  compactLater(table: TableName): void;
  /** Gives the tables that it wrote to. */
  commit(): Promise<TableName[]>;
  rollBack(): Promise<void>;
  savepoint(name: string): Promise<void>;
  /** Forgets the latest savepoint of that name, and those after it. */
  release(name: string): void;
  /** The savepoint itself stays, and a transaction that had failed is usable again. */
  rollbackTo(name: string): Promise<void>;
}

/** Any query that the coordinator knows of. */
export interface KnownQuery {
  readonly session: { readonly user: string };
  readonly endedAt: number | undefined;
  cancel(reason: SkeinError): void;
}

export type FindQuery = (queryId: string) => KnownQuery | undefined;
