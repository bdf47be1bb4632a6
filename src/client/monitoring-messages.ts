/** What the console's routes tell its page of queries and workers. Times are by the coordinator's clock. */
import type { Dialect } from "../types/dialect.ts";
import type { NodeRecord, StageRecord, TaskRecord } from "../types/query-records.ts";

/** The console's word for the state of a query, a stage or a task. */
export const STATUSES = ["queued", "planning", "running", "finished", "failed", "canceled"] as const;
export type Status = (typeof STATUSES)[number];

export const QUERIES_PER_PAGE = 50;

export interface ClusterStatus {
  /** The ids of the active workers, in the order of the partitions that they are given. */
  readonly workers: readonly string[];
  /** How many of them have missed several heartbeats. */
  readonly silentWorkers: number;
  /** It differs whenever a table may have changed, or the workers have. */
  readonly tablesVersion: string;
}

export interface QuerySummary {
  readonly id: string;
  readonly status: Status;
  /** Its beginning. */
  readonly sql: string;
  readonly user: string;
  readonly source?: string;
  readonly errorName?: string;
  readonly createdAt: number;
  readonly elapsedMs: number;
  /** Absent if the query hides its sizes. */
  readonly exchangedBytes?: number;
  readonly isOver: boolean;
  readonly mayCancel: boolean;
}

export interface QueryList {
  /** One page. Those that have not ended come first, and then the newest. */
  readonly queries: readonly QuerySummary[];
  readonly matches: number;
  /** Of all that the user may see, whatever the search. */
  readonly counts: Readonly<Partial<Record<Status, number>>>;
}

export interface StageSummary extends Omit<StageRecord, "tasks" | "profile"> {
  /** Its place among the query's stages. */
  readonly index: number;
  readonly status: Status;
  /** From the start of its first task to the end of its last. */
  readonly elapsedMs: number;
  readonly rows: number;
  readonly tasks: number;
  readonly finishedTasks: number;
  /** The rows that each partition read; or wrote, in a stage that scans, since a scan's are not counted. */
  readonly partitionRows: readonly number[];
  readonly scans: boolean;
}

export interface TaskSummary extends Omit<TaskRecord, "state"> {
  readonly status: Status;
  readonly elapsedMs: number;
}

export interface StageDetail extends Pick<StageRecord, "profile"> {
  readonly index: number;
  /** Those that failed, and then the slowest. */
  readonly tasks: readonly TaskSummary[];
}

export interface QueryDetail extends QuerySummary {
  /** `sql` is not the whole statement. */
  readonly isAbridged: boolean;
  readonly catalog?: string;
  readonly schema?: string;
  readonly searchPath?: readonly string[];
  readonly dialect: Dialect;
  readonly errorMessage?: string;
  readonly planningMs: number;
  readonly queuedMs: number;
  /** Empty if the query hides its sizes. */
  readonly stages: readonly StageSummary[];
  readonly hasMoreStages: boolean;
  readonly hasLostStages: boolean;
  /** The index of the stage that took longest. */
  readonly slowest?: number;
  /** The one that was asked for, or else the slowest. */
  readonly chosen?: StageDetail;
}

/** A node's tasks since the coordinator started. */
export interface TaskCounts {
  running: number;
  finished: number;
  failed: number;
  milliseconds: number;
}

export interface NodeSummary extends Omit<NodeRecord, "state" | "isSilent"> {
  readonly status: "active" | "silent" | "draining" | "lost";
  readonly tasks: TaskCounts;
}
