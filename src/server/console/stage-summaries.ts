/** A query may have 50,000 tasks, so its page gets their sums, and the slowest of one stage. */
import type { StageDetail, StageSummary, Status, TaskSummary } from "../../client/monitoring-messages.ts";
import type { StageRecord, TaskRecord } from "../../types/query-records.ts";

const MAX_LISTED_TASKS = 50;

const TASK_STATUSES = { RUNNING: "running", FINISHED: "finished", FAILED: "failed", CANCELED: "canceled" } as const;

/** A task that failed was run again, and one that was canceled was not needed, if the query went on. */
function stageStatus(tasks: readonly TaskRecord[], queryStatus: Status): Status {
  const has = (wanted: TaskRecord["state"]): boolean => tasks.some(({ state }) => state === wanted);
  if (has("RUNNING")) return "running";
  if (queryStatus === "failed" && has("FAILED")) return "failed";
  return (queryStatus === "failed" || queryStatus === "canceled") && has("CANCELED") ? "canceled" : "finished";
}

export function summarizeStage(stage: StageRecord, index: number, queryStatus: Status, now: number): StageSummary {
  const { run, id, operators, estimatedRows, inputs, tasks } = stage;
  const finished = tasks.filter(({ state }) => state === "FINISHED");
  const scans = tasks.some(({ splits }) => splits > 0);
  const partitionRows = new Map<number, number>();
  for (const { partition, inputRows, outputRows } of finished.toSorted((a, b) => a.partition - b.partition))
    partitionRows.set(partition, (partitionRows.get(partition) ?? 0) + (scans ? outputRows : inputRows));
  const startedAt = tasks[0]?.createdAt ?? now;
  return {
    index,
    run,
    id,
    operators,
    estimatedRows,
    inputs,
    status: stageStatus(tasks, queryStatus),
    elapsedMs: tasks.reduce((most, { endedAt = now }) => Math.max(most, endedAt - startedAt), 0),
    rows: finished.reduce((sum, { outputRows }) => sum + outputRows, 0),
    tasks: tasks.length,
    finishedTasks: finished.length,
    partitionRows: [...partitionRows.values()],
    scans,
  };
}

export function stageDetail({ tasks, profile }: StageRecord, index: number, now: number): StageDetail {
  const summaries = tasks.map(
    ({ state, ...task }): TaskSummary => ({
      ...task,
      status: TASK_STATUSES[state],
      elapsedMs: (task.endedAt ?? now) - task.createdAt,
    }),
  );
  const failedFirst = ({ status }: TaskSummary): number => (status === "failed" ? 0 : 1);
  summaries.sort((a, b) => failedFirst(a) - failedFirst(b) || b.elapsedMs - a.elapsedMs);
  return { index, profile, tasks: summaries.slice(0, MAX_LISTED_TASKS) };
}
