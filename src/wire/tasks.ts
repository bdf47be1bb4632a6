/** What a coordinator asks of a worker, and what it gets back. Nodes of one cluster run the same release. */
import type { Caching } from "../config/session-properties.ts";
import type { ColumnId } from "../plan/expression.ts";
import type { ColumnOutcome, Fragment, OperatorActuals, RowEncoding } from "../plan/fragment.ts";
import type { Remote } from "../plan/nodes.ts";
import type { ErrorName } from "../types/errors.ts";
import type { Json } from "../types/json.ts";
import type { Environment } from "../types/values.ts";

/** A Parquet file in a node's spool. */
export interface Piece {
  /** Unique within its execution. */
  readonly name: string;
  /** The partition whose rows it holds. */
  readonly partition: number;
  readonly rows: number;
  readonly bytes: number;
  /** A tiny piece travels with the messages, in base64, which spares each reader a request. */
  readonly content?: string;
}

export interface PlacedPiece extends Piece {
  readonly node: { readonly id: string; readonly uri?: string };
  /** Set if only `rows` of the file are read, from this one on. */
  readonly firstRow?: number;
}

/** What a task reads of one stage. */
export interface TaskInput extends Pick<Remote, "stage" | "delivery"> {
  /** What the pieces' columns are, in order. */
  readonly columns: readonly ColumnId[];
  readonly pieces: readonly PlacedPiece[];
}

export interface Task {
  readonly queryId: string;
  /** One run of one plan. Its pieces are kept, and removed, together. */
  readonly execution: string;
  readonly fragment: Fragment;
  readonly partition: number;
  readonly partitions: number;
  readonly environment: Environment;
  /** By the id of the scan. */
  readonly splits: Readonly<Record<number, readonly Json[]>>;
  readonly inputs: readonly TaskInput[];
  readonly profiles: boolean;
  /** For the task that answers the client. */
  readonly encoding?: RowEncoding;
  readonly memoryBytes: number;
  readonly caching: Caching;
}

export interface TaskResult {
  readonly rows: number;
  readonly pieces: readonly Piece[];
  /** For each piece, its columns. */
  readonly columns: readonly (readonly ColumnOutcome[])[];
  /** What a table's sink gave. */
  readonly written?: Json;
  readonly operators?: OperatorActuals;
}

export interface TaskFailure {
  readonly errorName: ErrorName;
  readonly reason: string;
  /** The node that could not be reached for a piece. */
  readonly lostNode?: string;
  /** The fault lies with the worker itself, and another could run the task. */
  readonly isUnfit?: boolean;
}

export type TaskReply = { readonly result: TaskResult } | { readonly failure: TaskFailure };

/** A node as its coordinator drives it, in the same process or over HTTP. */
export interface TaskService {
  run(task: Task, signal: AbortSignal): Promise<TaskResult>;
  /** Stops the execution's tasks and removes its pieces. */
  release(execution: string): Promise<void>;
}
