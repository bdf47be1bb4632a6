import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { reportFailure } from "../config/background-failures.ts";
import type { RowBatch } from "../exchange/row-batches.ts";
import type { StoreKeeper } from "../exchange/store-keeper.ts";
import type { RowSink } from "../execution/task-outputs.ts";
import type { TaskRunner } from "../execution/task-runner.ts";
import type { OptimizedPlan } from "../optimizer/optimizer.ts";
import { type PlannedStage, StagePlanner } from "../optimizer/stages/stage-planner.ts";
import type { RowEncoding } from "../plan/fragment.ts";
import type { Catalogs } from "../spi/catalog.ts";
import type { StatementContext } from "../spi/connector.ts";
import { present, SkeinError } from "../types/errors.ts";
import { type ExecutionRecords, MAX_STAGE_RECORDS } from "../types/query-records.ts";
import { NodeLost } from "../wire/cluster-client.ts";
import { type AttemptContext, rerun, runTask } from "./attempts.ts";
import type { Membership, WorkerNode } from "./membership.ts";
import { isWorthCounting, recordSizes } from "./observations.ts";
import { isRepeatable } from "./repeatability.ts";
import { ResultStream } from "./result-stream.ts";
import { beginSnapshots, type Snapshots } from "./snapshots.ts";
import { assignSplits } from "./splits.ts";
import { type FinishedStage, Stage } from "./stage.ts";
import { LARGE_STAGE_ROWS, rowsReadBy } from "./stage-profile.ts";
import { stageRecord } from "./stage-record.ts";
import type { TaskPlan } from "./task-plan.ts";
import { planTasks, runLanes } from "./task-plan.ts";
import type { TaskWork } from "./task-work.ts";
import { WorkerPool } from "./worker-pool.ts";

export interface ExecutionHost {
  readonly catalogs: Catalogs;
  readonly nodes: Membership;
  /** The coordinator's own. */
  readonly runner: TaskRunner;
  /** Set under `exchange.base-directories`. */
  readonly storeKeeper?: StoreKeeper;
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

/** One run of one plan. It starts each stage when its inputs are complete. */
export class Execution {
  private readonly id: string;
  private readonly stages = new Map<number, Stage>();
  private readonly controller = new AbortController();
  /** Aborts when the sources have been read for the last time. */
  private readonly reading = new AbortController();
  private readonly host: ExecutionHost;
  private readonly request: ExecutionRequest;
  private readonly pool: WorkerPool;
  private snapshots: Snapshots = new Map();
  private lastLoss: NodeLost | undefined;
  private hasSentRows = false;

  constructor(host: ExecutionHost, request: ExecutionRequest, workers: readonly WorkerNode[]) {
    this.id = host.storeKeeper?.begin() ?? randomUUID();
    this.host = host;
    this.request = request;
    this.pool = new WorkerPool(this.id, host.nodes, workers, (loss) => this.noteLoss(loss));
    setMaxListeners(0, this.controller.signal);
  }

  /** The stages in the order of their ids; the last has the plan's output. When it fails, no task is still running. */
  async run(hasConflicted: boolean): Promise<FinishedStage[]> {
    const { plan, context } = this.request;
    const stop = (): void => this.controller.abort(context.signal.reason);
    context.signal.addEventListener("abort", stop);
    try {
      context.signal.throwIfAborted();
      this.controller.signal.addEventListener("abort", () => this.reading.abort(this.controller.signal.reason));
      this.snapshots = await beginSnapshots(plan.plan, this.host.catalogs, context, {
        hasConflicted,
        signal: this.reading.signal,
      });
      await this.schedule();
      // After a loss, some rows have been counted twice.
      if (!this.lastLoss) for (const stage of this.stages.values()) recordSizes(stage);
      // A lost output may still be in the making, for a task that a LIMIT has stopped.
      this.controller.abort(ENDED);
      void this.release();
      return [...this.stages.values()].map((stage) => stage.summary()).sort((a, b) => a.fragment.id - b.fragment.id);
    } catch (error) {
      this.controller.abort(error);
      await this.release();
      const { reason } = this.controller.signal;
      // Another attempt would repeat the rows that were sent.
      throw this.hasSentRows && isRetried(reason) ? new SkeinError("REMOTE_TASK_ERROR", reason.reason) : reason;
    } finally {
      this.reading.abort(ENDED);
      context.signal.removeEventListener("abort", stop);
    }
  }

  /** A source's snapshot may have gone with the worker, so such a plan starts over. */
  private noteLoss(loss: NodeLost): void {
    this.lastLoss = loss;
    for (const stage of this.stages.values()) stage.lose(loss.node);
    if (this.snapshots.size > 0 && !this.hasSentRows) this.controller.abort(loss);
  }

  private async schedule(): Promise<void> {
    const { id: execution, host, request, pool, snapshots } = this;
    const { signal } = this.controller;
    const sink: RowSink = (rows) => this.send(rows);
    const context = { execution, host, request, pool, snapshots, signal, sink, lastLoss: () => present(this.lastLoss) };
    const planner = new StagePlanner(request.plan);
    const waiting: PlannedStage[] = [];
    const running = new Set<Promise<void>>();
    for (let isCut = false; !isCut || waiting.length + running.size > 0; ) {
      signal.throwIfAborted();
      if (!isCut && waiting.length === 0) waiting.push(...planner.next());
      isCut ||= waiting.some(({ fragment: { output } }) => output.kind === "client" || output.kind === "write");
      for (const planned of waiting.splice(0, MAX_RUNNING_STAGES - running.size)) {
        const work: Promise<void> = this.runStage(planned, context, (stage) => {
          if (!isCut) planner.recordOutcome(planned.fragment.id, stage.outcome());
          running.delete(work);
        });
        work.catch((error) => this.controller.abort(error));
        running.add(work);
      }
      if (running.size === 0) throw new Error("No stage of the plan can start");
      await Promise.race(running);
    }
  }

  private async runStage(
    planned: PlannedStage,
    context: AttemptContext,
    onFinished: (stage: Stage) => void,
  ): Promise<void> {
    const { fragment } = planned;
    const { catalogs } = this.host;
    const { plan, records, context: statement } = this.request;
    const { settings } = plan.planning;
    const started = performance.now();
    const isOwn = fragment.tasks === "coordinator";
    const stage = new Stage(planned, this.stages, statement.partitions, !isOwn && isRepeatable(fragment, catalogs));
    this.stages.set(fragment.id, stage);
    const scans = await assignSplits(fragment, catalogs, statement, settings, this.snapshots);
    const tasks = planTasks(stage, scans, settings, this.pool.members[0]?.node.threads ?? 1, statement.partitions);
    const rowsRead = rowsReadBy(stage, scans, statement.partitions);
    stage.isLarge = rowsRead >= LARGE_STAGE_ROWS;
    stage.isCounted = this.request.profiles || isWorthCounting(planned, rowsRead);
    if (records.stages.length < MAX_STAGE_RECORDS) {
      stage.record = stageRecord(this.id, stage);
      records.stages.push(stage.record);
    }
    if (fragment.output.kind === "client" && !isOwn) await new ResultStream(context, stage).run(tasks);
    else await this.runTasks(stage, tasks, context);
    // No reader has seen these outputs yet, so any attempt will do.
    while (!stage.isRepeatable && stage.lost.size > 0)
      await Promise.all([...stage.lost].map((task) => rerun(context, stage, task)));
    stage.isFinished = true;
    stage.milliseconds = performance.now() - started;
    onFinished(stage);
  }

  /** Under a LIMIT, the other tasks are stopped as soon as there are enough rows. */
  private async runTasks(stage: Stage, tasks: TaskPlan, context: AttemptContext): Promise<void> {
    const { enoughRows } = stage.planned;
    if (enoughRows === undefined)
      return runLanes(tasks, (work, lane) => runTask(context, stage, stage.addTask(work), lane, context.signal));
    const satisfied = new AbortController();
    const signal = AbortSignal.any([context.signal, satisfied.signal]);
    setMaxListeners(0, signal);
    const run = async (work: TaskWork, lane: number): Promise<void> => {
      await runTask(context, stage, stage.addTask(work), lane, signal);
      if (stage.rows >= enoughRows) satisfied.abort(ENDED);
      signal.throwIfAborted();
    };
    await runLanes(tasks, run).catch((error) => {
      if (!satisfied.signal.aborted) throw error;
      // Second attempts might give too few rows, now that the others have been stopped.
      if (stage.lost.size > 0) throw context.lastLoss();
    });
  }

  private send(rows: RowBatch): Promise<void> {
    // The kernel may have had rows ready when the plan was to start over, and the next attempt will send them.
    this.controller.signal.throwIfAborted();
    this.hasSentRows = true;
    this.reading.abort(ENDED);
    return present(this.request.sink)(rows);
  }

  private async release(): Promise<void> {
    const { runner, storeKeeper } = this.host;
    const report = reportFailure("removing a query's files", { execution: this.id });
    await Promise.all([runner.release(this.id).catch(report), this.pool.release(runner)]);
    const hasStored = ({ tasks }: Stage): boolean => [...tasks].some(({ result }) => result?.isStored);
    storeKeeper?.end(this.id, [...this.stages.values()].some(hasStored));
  }
}

/** Whether the plan is worth another attempt after this failure. */
export const isRetried = (error: unknown): error is SkeinError =>
  error instanceof NodeLost || (error instanceof SkeinError && error.errorName === "TRANSACTION_CONFLICT");
