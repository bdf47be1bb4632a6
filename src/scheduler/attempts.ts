/** Runs a task until one of its attempts succeeds, and makes again whatever of its input has been lost. */

import { rowsOf } from "../exchange/pieces.ts";
import type { Route } from "../exchange/routing.ts";
import { routePieces } from "../exchange/routing.ts";
import type { RowSink } from "../execution/task-outputs.ts";
import { present } from "../types/errors.ts";
import type { TaskRecord } from "../types/query-records.ts";
import { MAX_TASK_RECORDS } from "../types/query-records.ts";
import { NodeLost, OutputUnreachable } from "../wire/cluster-client.ts";
import type { Task } from "../wire/tasks.ts";
import type { ExecutionHost, ExecutionRequest } from "./execution.ts";
import type { Snapshots } from "./snapshots.ts";
import { isPinned } from "./snapshots.ts";
import type { Stage, StageTask } from "./stage.ts";
import { isWorthProfiling, recordProfile } from "./stage-profile.ts";
import type { PoolMember, WorkerPool } from "./worker-pool.ts";

export const MAX_ATTEMPTS = 8;

/** What the tasks of one execution have in common. */
export interface AttemptContext {
  readonly execution: string;
  readonly host: ExecutionHost;
  readonly request: ExecutionRequest;
  readonly pool: WorkerPool;
  readonly snapshots: Snapshots;
  /** Aborts when the execution has failed. */
  readonly signal: AbortSignal;
  /** Takes the rows of a task that the coordinator runs itself. */
  readonly sink: RowSink;
  /** The latest loss, which is the cause if the plan must start over. */
  lastLoss(): NodeLost;
}

/** A lost task of a stage that others have read could come out otherwise the second time, so the whole plan starts over. */
export function rerun(context: AttemptContext, stage: Stage, task: StageTask): Promise<void> {
  const feedsOthers = stage.isFinished && stage.planned.fragment.output.kind !== "client";
  if (feedsOthers && !stage.isRepeatable) return Promise.reject(context.lastLoss());
  task.rerun ??= runTask(context, stage, task, task.work.partition, context.signal).finally(() => {
    task.rerun = undefined;
  });
  return task.rerun;
}

const lostInputs = ({ sources }: Stage, { work }: StageTask): (readonly [Stage, StageTask])[] =>
  sources.flatMap(({ remote, stage }) => stage.lostFor(remote, work.partition).map((lost) => [stage, lost] as const));

/** One task goes where its input is. A snapshot that only one worker can hold is read by the first. */
function chooseWorker(
  { pool, snapshots }: AttemptContext,
  stage: Stage,
  { work }: StageTask,
  lane: number,
  signal: AbortSignal,
): Promise<PoolMember> {
  const { fragment } = stage.planned;
  if (snapshots.size > 0 && isPinned(fragment, work, snapshots)) return pool.choose(0, undefined, signal);
  if (fragment.tasks === "partitioned") return pool.choose(lane, undefined, signal);
  return pool.choose(fragment.id, stage.sources[0]?.stage.index.all.holders[0]?.id, signal);
}

export async function runTask(
  context: AttemptContext,
  stage: Stage,
  task: StageTask,
  lane: number,
  signal: AbortSignal,
): Promise<void> {
  const { host, pool } = context;
  const isOwn = stage.planned.fragment.tasks === "coordinator";
  for (;;) {
    signal.throwIfAborted();
    const worker = isOwn ? undefined : await chooseWorker(context, stage, task, lane, signal);
    const lost = lostInputs(stage, task);
    if (lost.length > 0) {
      await Promise.all(lost.map(([source, each]) => rerun(context, source, each)));
      continue;
    }
    try {
      return await runAttempt(context, stage, task, worker, worker ? AbortSignal.any([signal, worker.signal]) : signal);
    } catch (error) {
      signal.throwIfAborted();
      if (!(error instanceof NodeLost)) throw error;
      // An attempt that was stopped for a known loss tells of nothing new.
      if (!worker?.signal.aborted) {
        if (!(error instanceof OutputUnreachable)) host.nodes.drop(error.node, error.circumstance);
        pool.giveUp(error);
      }
      if (task.attempts >= MAX_ATTEMPTS) throw error;
    }
  }
}

const isExchanged = ({ remote: { delivery }, stage }: Stage["sources"][number]): boolean =>
  delivery === "broadcast" || delivery === "merged" || (delivery !== "gather" && stage.isRepartition);

function recordAttempt(
  { request: { records }, host }: AttemptContext,
  stage: Stage,
  { work }: StageTask,
  worker: PoolMember | undefined,
  routes: readonly Route[],
): TaskRecord {
  const record: TaskRecord = {
    stage: stage.planned.fragment.id,
    partition: work.partition,
    nodeId: worker?.node.id ?? host.nodes.id,
    splits: Object.values(work.splits).reduce((sum, list) => sum + list.length, 0),
    inputRows: rowsOf(routes),
    createdAt: Date.now(),
    state: "RUNNING",
    outputRows: 0,
    outputBytes: 0,
  };
  if (records.tasks.length < MAX_TASK_RECORDS) {
    records.tasks.push(record);
    stage.record?.tasks.push(record);
  }
  for (const [index, { rows, bytes }] of routes.entries()) {
    const exchanged = isExchanged(present(stage.sources[index])) ? bytes : 0;
    records.exchangedBytes += exchanged;
    stage.receivedBytes += exchanged;
    const input = stage.record?.inputs[index];
    if (!input) continue;
    input.rows += rows;
    input.bytes += bytes;
  }
  return record;
}

async function runAttempt(
  context: AttemptContext,
  stage: Stage,
  stageTask: StageTask,
  worker: PoolMember | undefined,
  signal: AbortSignal,
): Promise<void> {
  const { execution, host, request, sink } = context;
  const { fragment } = stage.planned;
  const { queryId, environment, partitions } = request.context;
  const { maxMemoryPerNode: memoryBytes, caching, compression } = request.plan.planning.settings;
  const { work, index } = stageTask;
  signal.throwIfAborted();
  const routes = stage.sources.map(({ remote, stage: source }) => routePieces(remote, source, work.partition));
  const inputs = stage.sources.map(({ remote, stage: source }, position) => ({
    stage: remote.stage,
    delivery: remote.delivery,
    columns: source.planned.fragment.columns.map(({ id }) => id),
    requests: present(routes[position]).requests,
  }));
  const name = `${fragment.id}-${index}-${stageTask.attempts++}`;
  const { encoding } = request;
  const isRemote = worker !== undefined && worker.node.id !== host.nodes.id;
  const task: Task = {
    ...work,
    queryId,
    execution,
    name,
    fragment,
    partitions,
    environment,
    inputs,
    inlineBytes: stage.inlineAllowance(partitions),
    // A result's piece has one reader, and is made again from the stored ones if it is lost.
    stores: isRemote && host.storeKeeper !== undefined && fragment.output.kind !== "client",
    profiles: request.profiles || stage.isCounted || isWorthProfiling(stage, request),
    memoryBytes,
    caching,
    compression,
    encoding,
  };
  const record = recordAttempt(context, stage, stageTask, worker, routes);
  try {
    const result = await (worker ? worker.node.tasks.run(task, signal) : host.runner.run(task, signal, sink));
    // A worker that was given up meanwhile is about to remove this output, and a stage that has ended takes no more.
    if (worker) signal.throwIfAborted();
    Object.assign(record, { state: "FINISHED", outputRows: result.rows, outputBytes: result.bytes });
    if (result.operators) recordProfile(stage, result.operators);
    const { id, uri } = isRemote ? worker.node : host.nodes;
    stage.accept(stageTask, name, { id, uri }, result);
  } catch (error) {
    record.state = signal.aborted && !worker?.signal.aborted ? "CANCELED" : "FAILED";
    throw error;
  } finally {
    record.endedAt = Date.now();
  }
}
