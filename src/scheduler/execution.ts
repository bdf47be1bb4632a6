import { randomBytes } from "node:crypto";
import { setMaxListeners } from "node:events";
import { reportFailure } from "../config/background-failures.ts";
import { bytesOf } from "../exchange/pieces.ts";
import type { RowSink, TaskRunner } from "../execution/task-runner.ts";
import type { OptimizedPlan } from "../optimizer/optimizer.ts";
import { type PlannedStage, StagePlanner } from "../optimizer/stages/stage-planner.ts";
import type { Fragment, RowEncoding } from "../plan/fragment.ts";
import type { Catalogs } from "../spi/catalog.ts";
import type { StatementContext } from "../spi/connector.ts";
import { present, SkeinError } from "../types/errors.ts";
import { type ExecutionRecords, MAX_STAGE_RECORDS, type TaskRecord } from "../types/query-records.ts";
import { NodeLost } from "../wire/cluster-client.ts";
import type { PlacedPiece, TaskResult } from "../wire/tasks.ts";
import type { Membership, WorkerNode } from "./membership.ts";
import { beginSnapshots, isPinned, type Snapshots } from "./snapshots.ts";
import { assignSplits } from "./splits.ts";
import { divideWork, exchangedBytes, type FinishedStage, outcomeOf, type TaskWork } from "./stage.ts";
import { stageRecord } from "./stage-record.ts";

export interface ExecutionHost {
  readonly catalogs: Catalogs;
  readonly nodes: Membership;
  /** The coordinator's own. */
  readonly runner: TaskRunner;
}

export interface ExecutionRequest {
  readonly plan: OptimizedPlan;
  readonly records: ExecutionRecords;
  readonly context: StatementContext;
  /** Where the rows go, unless the plan writes them to a table. */
  readonly sink?: RowSink;
  readonly encoding?: RowEncoding;
  readonly profiles?: boolean;
}

/** More would only compete for the same cores and memory. */
const MAX_RUNNING_STAGES = 4;

const ENDED = new SkeinError("USER_CANCELED", "The task's rows are no longer needed");

/** One run of one plan, on the workers that it was given. It starts each stage when its inputs are complete. */
export class Execution {
  private readonly id = randomBytes(12).toString("hex");
  private readonly finished = new Map<number, FinishedStage>();
  private readonly used = new Set<WorkerNode>();
  private readonly controller = new AbortController();
  /** The last task has fetched all of its input before its first row, so from then on it needs no worker. */
  private isAnswering = false;
  private readonly reportUnreleased = reportFailure("removing a query's files", { execution: this.id });
  private readonly reading = new AbortController();
  private snapshots: Snapshots = new Map();
  private readonly host: ExecutionHost;
  private readonly request: ExecutionRequest;
  private readonly workers: readonly WorkerNode[];

  constructor(host: ExecutionHost, request: ExecutionRequest, workers: readonly WorkerNode[]) {
    this.host = host;
    this.request = request;
    this.workers = workers;
    setMaxListeners(0, this.controller.signal);
  }

  /** The stages in the order of their ids; the last has the plan's output. When it fails, no task is still running. */
  async run(hasConflicted: boolean): Promise<FinishedStage[]> {
    const stops = [this.request.context.signal, ...this.workers.map(({ lost }) => lost)];
    const stop = ({ target }: Event): void => {
      if (target === stops[0] || !this.isAnswering) this.controller.abort((target as AbortSignal).reason);
    };
    this.request.context.signal.throwIfAborted();
    for (const signal of stops) signal.addEventListener("abort", stop);
    for (const { executions } of this.workers) executions.add(this.id);
    try {
      const { plan, context } = this.request;
      this.controller.signal.addEventListener("abort", () => this.reading.abort(this.controller.signal.reason));
      const attempt = { hasConflicted, signal: this.reading.signal };
      this.snapshots = await beginSnapshots(plan.plan, this.host.catalogs, context, attempt);
      await this.schedule();
      void this.release();
      return [...this.finished.values()].sort((a, b) => a.fragment.id - b.fragment.id);
    } catch (error) {
      this.controller.abort(error);
      await this.release();
      const { reason } = this.controller.signal;
      // Another attempt would repeat the rows that were sent.
      throw this.isAnswering && reason instanceof NodeLost ? new SkeinError(reason.errorName, reason.reason) : reason;
    } finally {
      this.reading.abort(ENDED);
      for (const signal of stops) signal.removeEventListener("abort", stop);
    }
  }

  private async schedule(): Promise<void> {
    const planner = new StagePlanner(this.request.plan);
    const waiting: PlannedStage[] = [];
    const running = new Set<Promise<void>>();
    for (let isCut = false; !isCut || waiting.length + running.size > 0; ) {
      this.controller.signal.throwIfAborted();
      if (!isCut && waiting.length === 0) waiting.push(...planner.next());
      isCut ||= waiting.some(({ fragment: { output } }) => output.kind === "client" || output.kind === "write");
      for (const planned of waiting.splice(0, MAX_RUNNING_STAGES - running.size)) {
        const work: Promise<void> = this.runStage(planned).then((stage) => {
          this.finished.set(stage.fragment.id, stage);
          if (!isCut) planner.recordOutcome(stage.fragment.id, outcomeOf(stage, this.request.context.partitions));
          running.delete(work);
        });
        work.catch((error) => this.controller.abort(error));
        running.add(work);
      }
      if (running.size === 0) throw new Error("No stage of the plan can start");
      await Promise.race(running);
    }
  }

  private async runStage(planned: PlannedStage): Promise<FinishedStage> {
    const { fragment, enoughRows = Infinity } = planned;
    const { context } = this.request;
    const started = performance.now();
    const work = divideWork(
      fragment,
      await assignSplits(fragment, this.host.catalogs, context, this.request.plan.planning.settings, this.snapshots),
      this.finished,
      context.partitions,
    );
    const { stages } = this.request.records;
    if (stages.length < MAX_STAGE_RECORDS) stages.push(stageRecord(this.id, planned, work, this.finished));
    const satisfied = new AbortController();
    const signal = AbortSignal.any([this.controller.signal, satisfied.signal]);
    setMaxListeners(0, signal);
    const results: TaskResult[] = [];
    const pieces: PlacedPiece[][] = work.map(() => []);
    let rows = 0;
    const runOne = async (each: TaskWork, position: number): Promise<void> => {
      const usual = this.workerFor(fragment, each);
      const worker = usual && isPinned(fragment, each, this.snapshots) ? this.workers[0] : usual;
      const result = await this.runTask(fragment, each, worker, signal);
      const node =
        worker && worker.id !== this.host.nodes.id
          ? { id: worker.id, uri: worker.uri }
          : { id: this.host.nodes.id, uri: this.host.nodes.uri };
      results.push(result);
      pieces[position] = result.pieces.map((piece) => ({ ...piece, node }));
      rows += result.rows;
      if (rows >= enoughRows) satisfied.abort(ENDED);
    };
    await Promise.all(
      work.map((each, position) =>
        runOne(each, position).catch((error) => (satisfied.signal.aborted ? undefined : Promise.reject(error))),
      ),
    );
    return { ...planned, results, pieces: pieces.flat(), milliseconds: performance.now() - started };
  }

  /** A partition always goes to the same worker, which then has its pieces at hand. One task goes where its input is. */
  private workerFor({ tasks, id }: Fragment, { partition, inputs }: TaskWork): WorkerNode | undefined {
    if (tasks === "coordinator") return undefined;
    if (tasks === "partitioned") return present(this.workers[partition % this.workers.length]);
    const holder = inputs[0]?.pieces[0]?.node.id;
    return this.workers.find((worker) => worker.id === holder) ?? present(this.workers[id % this.workers.length]);
  }

  private async runTask(
    fragment: Fragment,
    work: TaskWork,
    worker: WorkerNode | undefined,
    signal: AbortSignal,
  ): Promise<TaskResult> {
    const { records, context, sink, encoding, profiles = false } = this.request;
    const { queryId, environment, partitions } = context;
    const { maxMemoryPerNode: memoryBytes, caching } = this.request.plan.planning.settings;
    const task = {
      ...work,
      queryId,
      execution: this.id,
      fragment,
      partitions,
      environment,
      profiles,
      memoryBytes,
      caching,
      encoding,
    };
    const splits = Object.values(work.splits).reduce((sum, list) => sum + list.length, 0);
    const inputRows = work.inputs.flatMap(({ pieces }) => pieces).reduce((sum, { rows }) => sum + rows, 0);
    const record: TaskRecord = {
      stage: fragment.id,
      partition: work.partition,
      nodeId: worker?.id ?? this.host.nodes.id,
      splits,
      inputRows,
      createdAt: Date.now(),
      state: "RUNNING",
      outputRows: 0,
      outputBytes: 0,
    };
    signal.throwIfAborted();
    records.tasks.push(record);
    records.stages.find(({ run, id }) => run === this.id && id === fragment.id)?.tasks.push(record);
    records.exchangedBytes += exchangedBytes(work, this.finished);
    if (worker) this.used.add(worker);
    const sendToClient: RowSink = (rows) => {
      // The kernel may have had rows ready when a worker was lost, and the next attempt will send them.
      signal.throwIfAborted();
      // A worker that is draining need not wait for a slow client.
      if (!this.isAnswering) void this.releaseWorkers();
      this.isAnswering = true;
      this.reading.abort(ENDED);
      return present(sink)(rows);
    };
    try {
      const result = await (worker ? worker.tasks.run(task, signal) : this.host.runner.run(task, signal, sendToClient));
      Object.assign(record, { state: "FINISHED", outputRows: result.rows, outputBytes: bytesOf(result.pieces) });
      return result;
    } catch (error) {
      record.state = signal.aborted ? "CANCELED" : "FAILED";
      throw error;
    } finally {
      record.endedAt = Date.now();
    }
  }

  private async release(): Promise<void> {
    await Promise.all([this.host.runner.release(this.id).catch(this.reportUnreleased), this.releaseWorkers()]);
  }

  /** A worker that misses this learns from its next heartbeat that the execution is over. */
  private async releaseWorkers(): Promise<void> {
    const reachable = [...this.used].filter(({ lost, tasks }) => !lost.aborted && tasks !== this.host.runner);
    this.used.clear();
    await Promise.all(reachable.map(({ tasks }) => tasks.release(this.id).catch(this.reportUnreleased)));
    for (const { executions } of this.workers) executions.delete(this.id);
  }
}
