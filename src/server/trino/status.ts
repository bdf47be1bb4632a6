/** A query's progress and failure, in the shapes that Trino's clients read. */

import type { Progress, ProtocolFailure } from "../../client/protocol.ts";
import type { Query } from "../../coordinator/query.ts";
import type { SkeinError } from "../../types/errors.ts";
import type { Json } from "../../types/json.ts";
import type { QueryState, TaskRecord } from "../../types/query-records.ts";

/** A task that reads no table counts as one split, so that later stages show in the progress too. */
const splitsIn = (tasks: readonly TaskRecord[], state: TaskRecord["state"]): number =>
  tasks.reduce((sum, task) => sum + (task.state === state ? Math.max(1, task.splits) : 0), 0);

export function progressOf({ state, tasks, activity }: Query): Progress {
  const completedSplits = splitsIn(tasks, "FINISHED");
  const nodes = new Set(tasks.map(({ nodeId }) => nodeId)).size;
  return { state, activity, nodes, completedSplits, totalSplits: completedSplits + splitsIn(tasks, "RUNNING") };
}

export function protocolStats(query: Query, state: QueryState): Json {
  const progress = progressOf(query);
  const { totalSplits, completedSplits } = progress;
  const now = Date.now();
  const share = totalSplits === 0 ? undefined : (100 * completedSplits) / totalSplits;
  return {
    ...progress,
    state,
    queued: state === "QUEUED",
    scheduled: state !== "QUEUED" && state !== "PLANNING",
    progressPercentage: state === "FINISHED" ? 100 : share,
    queuedSplits: 0,
    runningSplits: totalSplits - completedSplits,
    planningTimeMillis: Math.round(query.planningMs),
    wallTimeMillis: query.tasks.reduce((sum, task) => sum + (task.endedAt ?? now) - task.createdAt, 0),
    elapsedTimeMillis: (query.endedAt ?? now) - query.createdAt,
    // Clients expect these, and Skein does not measure them.
    cpuTimeMillis: 0,
    queuedTimeMillis: 0,
    processedRows: 0,
    processedBytes: 0,
    physicalInputBytes: 0,
    peakMemoryBytes: 0,
    spilledBytes: 0,
  };
}

export function protocolFailure({ message, errorCode, errorName, errorType, position }: SkeinError): ProtocolFailure {
  const errorLocation = position && { lineNumber: position.line, columnNumber: position.column };
  const failureInfo = { type: "SkeinError", message, suppressed: [], stack: [], errorLocation };
  return { message, errorCode, errorName, errorType, errorLocation, failureInfo };
}

/** The answer to `GET /v1/query/ID`. */
export function queryInfo(query: Query, self: string): Json {
  const { session, error } = query;
  const failure = error && protocolFailure(error);
  return {
    queryId: query.id,
    self,
    state: query.state,
    query: query.sql,
    session: { user: session.user, source: session.source, catalog: session.catalog, schema: session.schema },
    updateType: query.updateType,
    queryStats: {
      createTime: new Date(query.createdAt).toISOString(),
      endTime: query.endedAt === undefined ? undefined : new Date(query.endedAt).toISOString(),
      totalTasks: query.tasks.length,
      exchangedBytes: query.hidesSizes ? undefined : query.exchangedBytes,
    },
    errorType: failure?.errorType,
    errorCode: failure && { code: failure.errorCode, name: failure.errorName, type: failure.errorType },
    failureInfo: failure?.failureInfo,
  };
}
