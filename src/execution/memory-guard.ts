/**
 * Holds a task to its limit for the memory that cannot spill, such as the values of an exact percentile. The kernel
 * counts that memory only for the whole node, so a task is suspected by how much the total has grown while it ran.
 * Of several suspects none is failed: they run again one at a time, which shows the one that is over its limit.
 */
import { setTimeout as sleep } from "node:timers/promises";
import { Mutex } from "async-mutex";
import { reportFailure } from "../config/background-failures.ts";
import { formatBytes } from "../config/units.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { SkeinError } from "../types/errors.ts";

const POLL_INTERVAL_MS = 20;

/** The buffers of scans are counted with that memory. */
const SCAN_BYTES_PER_THREAD = 8 * 2 ** 20;

/** Past this share of the node, other tasks are in danger, whatever the limits add up to. */
const CROWDED_SHARE = 0.5;

const PREEMPTED = new Error("The task is to run again, without the other suspects");

export interface GuardedTask {
  readonly limit: number;
  /** It has a recursion, or an aggregate whose state grows with its rows. No other task is stopped. */
  readonly accumulates: boolean;
  /** False once it has sent rows to a client. */
  canRetry(): boolean;
}

type Work<T> = (signal: AbortSignal) => Promise<T>;

interface Attempt extends GuardedTask {
  readonly controller: AbortController;
  readonly isRetry: boolean;
  /** The least that the node has held since it began. */
  baseline: number;
}

export class MemoryGuard {
  private readonly kernel: Kernel;
  private readonly attempts = new Set<Attempt>();
  private readonly retries = new Mutex();
  private isPolling = false;
  private used = 0;

  constructor(kernel: Kernel) {
    this.kernel = kernel;
  }

  async run<T>(task: GuardedTask, signal: AbortSignal, work: Work<T>): Promise<T> {
    try {
      return await this.attempt(task, false, signal, work);
    } catch (error) {
      if (error !== PREEMPTED) throw error;
      return this.retries.runExclusive(() => this.attempt(task, true, signal, work));
    }
  }

  private async attempt<T>(task: GuardedTask, isRetry: boolean, signal: AbortSignal, work: Work<T>): Promise<T> {
    const attempt = { ...task, controller: new AbortController(), isRetry, baseline: this.used };
    this.attempts.add(attempt);
    if (task.accumulates && !this.isPolling) this.poll().catch(reportFailure("memory check"));
    try {
      return await work(task.accumulates ? AbortSignal.any([signal, attempt.controller.signal]) : signal);
    } finally {
      this.attempts.delete(attempt);
    }
  }

  private async poll(): Promise<void> {
    this.isPolling = true;
    try {
      for (;;) {
        await sleep(POLL_INTERVAL_MS, undefined, { ref: false });
        if (![...this.attempts].some(({ accumulates }) => accumulates)) return;
        this.used = await this.kernel.unspillableBytes();
        this.enforceLimits([...this.attempts]);
      }
    } finally {
      this.isPolling = false;
      this.used = 0;
    }
  }

  private enforceLimits(attempts: readonly Attempt[]): void {
    for (const attempt of attempts) attempt.baseline = Math.min(attempt.baseline, this.used);
    // What a stopped task is about to free must not be held against another.
    if (attempts.some(({ controller }) => controller.signal.aborted)) return;
    const allowance = ({ limit }: Attempt): number => limit + SCAN_BYTES_PER_THREAD * this.kernel.threads;
    const growth = ({ baseline }: Attempt): number => this.used - baseline;
    const allowed = attempts.reduce((sum, attempt) => sum + Math.min(growth(attempt), allowance(attempt)), 0);
    if (this.used <= Math.min(allowed, CROWDED_SHARE * this.kernel.memoryBytes)) return;
    const suspects = attempts.filter((attempt) => attempt.accumulates && growth(attempt) > allowance(attempt));
    for (const { controller, limit, isRetry, canRetry } of suspects) {
      if (suspects.length === 1) controller.abort(exceededLimit(limit));
      else if (!isRetry && canRetry()) controller.abort(PREEMPTED);
    }
  }
}

const exceededLimit = (limit: number): SkeinError =>
  new SkeinError(
    "EXCEEDED_LOCAL_MEMORY_LIMIT",
    `Query exceeded per-node memory limit of ${formatBytes(limit)}: an aggregate or a recursion holds values that cannot spill to disk. ` +
      "Give it fewer rows, or raise query_max_memory_per_node",
  );
