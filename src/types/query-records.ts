/** What is recorded of a query as it runs. The scheduler writes it, and system tables and the console show it. */
import type { Dialect } from "./dialect.ts";
import type { SkeinError } from "./errors.ts";
import type { SqlType } from "./sql-type.ts";

export type QueryState = "QUEUED" | "PLANNING" | "RUNNING" | "FINISHED" | "FAILED";

export interface ResultColumn {
  readonly name: string;
  readonly type: SqlType;
  /** PostgreSQL's clients are told no length or precision for it. */
  readonly isComputed?: boolean;
}

/** One attempt of one task, as `system.runtime.tasks` shows it. */
export interface TaskRecord {
  readonly stage: number;
  readonly partition: number;
  readonly nodeId: string;
  /** The table splits that it reads. */
  readonly splits: number;
  /** The rows of other stages that it reads. */
  readonly inputRows: number;
  readonly createdAt: number;
  state: "RUNNING" | "FINISHED" | "FAILED" | "CANCELED";
  endedAt?: number;
  outputRows: number;
  outputBytes: number;
}

/** What one stage's tasks read of another's output. A broadcast counts once for each receiver. */
export interface StageInput {
  readonly stage: number;
  readonly kind: "gather" | "broadcast" | "repartition" | "in place";
  readonly keys?: string;
  rows: number;
  bytes: number;
}

export const MAX_STAGE_RECORDS = 200;
/** A result has a task for every few megabytes, and may have terabytes. */
export const MAX_TASK_RECORDS = 50_000;

/** One operator's figures, summed over the threads of its stage's profiled tasks. */
export interface OperatorTime {
  readonly label: string;
  rows: number;
  milliseconds: number;
}

export interface StageRecord {
  /** A statement may run several plans, or one plan again, and each run numbers its stages from 0. */
  readonly run: string;
  readonly id: number;
  /** From the output down. */
  readonly operators: readonly string[];
  readonly estimatedRows?: number;
  readonly inputs: readonly StageInput[];
  readonly tasks: TaskRecord[];
  /** Absent until a task that was profiled has finished. */
  profile?: { tasks: number; readonly operators: readonly OperatorTime[] };
}

export interface ExecutionRecords {
  readonly tasks: TaskRecord[];
  /** The first `MAX_STAGE_RECORDS` that have started. */
  readonly stages: StageRecord[];
  exchangedBytes: number;
  /** A person ran it in the console, and may well look at its stages. */
  readonly isWatched?: boolean;
}

/** The source of the statements that a user runs in the console. */
export const EDITOR_SOURCE = "skein-console";
/** The source of the statements that the console runs to fill its own views. */
export const LOOKUP_SOURCE = "skein-console-lookup";

/** A query that is running or has ended, perhaps before the coordinator last started. */
export interface QueryRecord extends Readonly<ExecutionRecords> {
  readonly id: string;
  readonly state: QueryState;
  readonly sql: string;
  /** Parts of the text were left out when it was saved. */
  readonly isAbridged?: boolean;
  readonly dialect: Dialect;
  readonly session: {
    readonly user: string;
    readonly source?: string;
    readonly catalog?: string;
    readonly schema?: string;
    readonly backendPid?: number;
  };
  /** Where PostgreSQL's dialect looked for its tables. */
  readonly searchPath?: readonly string[];
  readonly createdAt: number;
  readonly startedAt?: number;
  readonly endedAt?: number;
  readonly queuedMs: number;
  readonly planningMs: number;
  readonly hidesSizes: boolean;
  /** Its stages were too large to save. */
  readonly hasLostStages?: boolean;
  readonly isLookup?: boolean;
  readonly error?: SkeinError;
}

/** Something that a statement tells its client besides its result. */
export interface Notice {
  readonly severity: "NOTICE" | "WARNING";
  readonly message: string;
}

/** A node, as `system.runtime.nodes` shows it. */
export interface NodeRecord {
  readonly id: string;
  readonly uri: string | undefined;
  readonly isCoordinator: boolean;
  /** Trino's words. An `inactive` worker was lost. */
  readonly state: "active" | "shutting_down" | "inactive";
  readonly lostAt?: number;
  /** Why it was lost. */
  readonly cause?: string;
  /** It has missed several heartbeats, and may soon be lost. */
  readonly isSilent?: boolean;
  /** Absent for a coordinator that runs no worker's tasks. */
  readonly resources?: { readonly threads: number; readonly memoryBytes: number };
}
