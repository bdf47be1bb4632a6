/**
 * Runs a query's last stage on the workers, and forwards each piece that they encode exactly once. A piece is whole on
 * the coordinator before its first row is sent, so a worker that is lost repeats nothing.
 */

import { rm } from "node:fs/promises";
import { Semaphore } from "async-mutex";
import { unlessAborted } from "../config/abort.ts";
import { reportFailure } from "../config/background-failures.ts";
import type { TaskOutput } from "../exchange/outputs.ts";
import { requestFor } from "../exchange/outputs.ts";
import { readLines } from "../exchange/row-batches.ts";
import { present } from "../types/errors.ts";
import { NodeLost, OutputUnreachable } from "../wire/cluster-client.ts";
import { type AttemptContext, MAX_ATTEMPTS, rerun, runTask } from "./attempts.ts";
import type { Stage, StageTask } from "./stage.ts";
import { hasRecoverableInputs } from "./stage.ts";
import type { TaskPlan } from "./task-plan.ts";
import { runLanes } from "./task-plan.ts";

/** How many pieces each worker may have started or finished that the client has not had yet. */
const PIECES_AHEAD = 2;
/** A worker that shuts down does not wait longer than this for a slow client, if others can take its place. */
const DRAIN_GRACE_MS = 2000;

/** A piece that the coordinator has: in memory, or in a file. */
type SecuredPiece = Buffer | { readonly path: string; readonly output: string };

export class ResultStream {
  private readonly context: AttemptContext;
  private readonly stage: Stage;
  private isForwarding = false;

  constructor(context: AttemptContext, stage: Stage) {
    this.context = context;
    this.stage = stage;
  }

  async run(tasks: TaskPlan): Promise<void> {
    const { stage, context } = this;
    if (context.snapshots.size === 0 && hasRecoverableInputs(stage)) return this.stream(tasks);
    // After a loss the plan might have to start over, so no row leaves until all are safe.
    const pieces = new Map<StageTask, SecuredPiece | undefined>();
    await runLanes(tasks, async (work, lane) => {
      const task = stage.addTask(work);
      await runTask(context, stage, task, lane, context.signal);
      pieces.set(task, await this.secure(task));
    });
    void context.pool.release(context.host.runner);
    for (const task of stage.tasks) await this.forward(task, pieces.get(task));
  }

  private async stream({ queue, lanes }: TaskPlan): Promise<void> {
    const { stage, context } = this;
    const { signal } = context;
    const { output } = stage.planned.fragment;
    const isOrdered = output.kind === "client" && output.orderBy.length > 0;
    const ahead = new Semaphore(PIECES_AHEAD * lanes.length);
    const failed = new AbortController();
    const stop = AbortSignal.any([signal, failed.signal]);
    let forwarding: Promise<void> = Promise.resolve();
    let beforeLast = forwarding;
    const forwardAfter = (finished: Promise<void>, task: StageTask): void => {
      // The next piece is fetched while the client reads this one.
      const secured = Promise.all([beforeLast, finished]).then(() => this.secure(task));
      beforeLast = forwarding;
      forwarding = Promise.all([secured, forwarding]).then(async ([piece]) => {
        await this.forward(task, piece);
        ahead.release();
      });
      forwarding.catch((error) => failed.abort(error));
    };
    const runLane = async (lane: number): Promise<void> => {
      for (;;) {
        await ahead.acquire();
        const work = queue.take(lane);
        if (!work) return ahead.release();
        const task = stage.addTask(work);
        const finished = runTask(context, stage, task, lane, stop);
        if (isOrdered) forwardAfter(finished, task);
        await finished;
        if (!isOrdered) forwardAfter(finished, task);
      }
    };
    const stopWatching = this.releaseLeavingWorkers();
    try {
      await unlessAborted(Promise.all(lanes.map(runLane)), stop);
      await unlessAborted(forwarding, stop);
    } finally {
      stopWatching();
    }
  }

  /** Returns what ends that. */
  private releaseLeavingWorkers(): () => void {
    const { pool, host } = this.context;
    const timer = setInterval(() => {
      if (!this.isForwarding) return;
      const leaving = pool.members.filter(({ node }) => node.leaving.aborted);
      if (leaving.length === pool.members.length && host.nodes.workerCount === 0) return;
      for (const { node } of leaving) pool.giveUp(new NodeLost(node.id, "it is shutting down"));
    }, DRAIN_GRACE_MS);
    return () => clearInterval(timer);
  }

  /** Brings a finished task's piece to the coordinator, and runs the task again if that cannot be done. */
  private async secure(task: StageTask): Promise<SecuredPiece | undefined> {
    const { stage, context } = this;
    const { pool, signal } = context;
    for (let attempts = 1; ; attempts++) {
      if (stage.lost.has(task)) await rerun(context, stage, task);
      signal.throwIfAborted();
      const { output } = task;
      if (!output) return undefined;
      try {
        const piece = output.inline
          ? Buffer.from(present(output.inline[0]).content, "base64")
          : await this.download(output);
        task.output = undefined;
        stage.lost.delete(task);
        return piece;
      } catch (error) {
        if (!(error instanceof OutputUnreachable) || attempts === MAX_ATTEMPTS) throw error;
        pool.giveUp(error);
      }
    }
  }

  private async download(output: TaskOutput): Promise<SecuredPiece> {
    const { execution, host, pool } = this.context;
    const [piece] = await host.runner.fetch(execution, requestFor([output]));
    const holder = pool.find(output.node.id);
    if (holder && holder.node.tasks !== host.runner) {
      holder.node.tasks
        .discard(execution, output.name)
        .catch(reportFailure("removing a result's piece", { execution }));
    }
    return { path: present(piece).path, output: output.name };
  }

  private async forward(task: StageTask, piece: SecuredPiece | undefined): Promise<void> {
    const { execution, host, request, sink, signal } = this.context;
    // A result may have any length, and only EXPLAIN ANALYZE asks about its tasks afterwards.
    if (!request.profiles) this.stage.tasks.delete(task);
    if (piece === undefined) return;
    const isInline = Buffer.isBuffer(piece);
    this.isForwarding = true;
    const { encoding = "trino" } = request;
    for await (const bytes of isInline ? [piece] : readLines(piece.path))
      await unlessAborted(sink({ bytes, encoding }), signal);
    this.isForwarding = false;
    if (isInline) return;
    await rm(piece.path);
    await host.runner.discard(execution, piece.output);
  }
}
