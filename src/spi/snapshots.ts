/** How a connector makes all the scans of a plan read one state of data that others may be changing. */
import type { ScanRequest, StatementContext } from "./connector.ts";

export interface SnapshotRequest {
  /** All of the plan's scans of the catalog. */
  readonly scans: readonly Pick<ScanRequest, "handle" | "fields">[];
  /** A task of an earlier attempt failed with TRANSACTION_CONFLICT, so the plan is being retried. */
  readonly hasConflicted: boolean;
  /** Aborts when this attempt has read all that it will. */
  readonly signal: AbortSignal;
}

/** Given back to the connector with each request for splits. */
export interface Snapshot {
  /** All splits go to one worker, whose tasks can then share a connection. */
  readonly needsOneWorker: boolean;
}

export interface SnapshotSource {
  /** Called before each attempt at a plan. */
  begin(context: StatementContext, request: SnapshotRequest): Promise<Snapshot>;
}
