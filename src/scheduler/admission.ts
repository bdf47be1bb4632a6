import { Semaphore } from "async-mutex";
import { unlessAborted } from "../config/abort.ts";
import type { QueueLimits } from "../config/etc-folder.ts";
import { isStoredTable } from "../optimizer/exchanges/placement.ts";
import type { OptimizedPlan } from "../optimizer/optimizer.ts";
import { nodesOf, treesOf } from "../plan/traversal.ts";
import { SkeinError } from "../types/errors.ts";

const DEFAULT_LIMITS = { running: 6, queued: 200 };

/** A plan is short if no operator of it is expected to handle more rows than this on one worker. */
const SHORT_ROWS = 2_000_000;

/** A result of more rows may not fit the buffer, so how long its plan runs depends on the client. */
const BULK_ROWS = 10_000;

/** A running plan's place in its queue. */
export interface Slot {
  /** Lets another plan have it. */
  release(): void;
  /** Takes it back at once, even from a full queue: those that fill the queue may be waiting for what this plan holds. */
  resume(): void;
}

const NO_SLOT: Slot = { release() {}, resume() {} };

/** Runs at most `capacity` plans at a time. The others wait in the order of their arrival. */
class Queue {
  waiting = 0;
  private readonly slots: Semaphore;

  constructor(capacity: number) {
    this.slots = new Semaphore(capacity);
  }

  get isFull(): boolean {
    return this.slots.isLocked();
  }

  async acquire(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (!this.isFull) return this.acquireAtOnce();
    this.waiting++;
    const acquired = this.slots.acquire();
    try {
      await unlessAborted(acquired, signal);
    } catch (error) {
      void acquired.then(() => this.release());
      throw error;
    } finally {
      this.waiting--;
    }
  }

  acquireAtOnce(): void {
    this.slots.setValue(this.slots.getValue() - 1);
  }

  release(): void {
    this.slots.release();
  }
}

/**
 * Decides when a plan may run. Short plans have a queue of their own, so they are never stuck behind long ones or large
 * results. A short plan that reads no stored table does not wait at all, so a busy cluster can still be inspected.
 */
export class Admission {
  private readonly queues: Readonly<Record<"short" | "bulk" | "long", Queue>>;
  private readonly maxQueued: number;

  constructor({ running = DEFAULT_LIMITS.running, queued = DEFAULT_LIMITS.queued }: QueueLimits = {}) {
    this.queues = { short: new Queue(running), bulk: new Queue(running), long: new Queue(running) };
    this.maxQueued = queued;
  }

  /** A statement that `hasBegun` with an earlier plan is not refused halfway. */
  async runWhenAdmitted<T>(
    plan: OptimizedPlan,
    hasBegun: boolean,
    signal: AbortSignal,
    work: (slot: Slot) => Promise<T>,
  ): Promise<T> {
    const queue = this.queueOf(plan);
    if (!queue) return work(NO_SLOT);
    if (queue.isFull && !hasBegun && queue.waiting >= this.maxQueued) {
      throw new SkeinError(
        "QUERY_QUEUE_FULL",
        `Too many queued queries: the queue is full at ${this.maxQueued}. Try again later`,
      );
    }
    await queue.acquire(signal);
    let state: "held" | "released" | "ended" = "held";
    const release = (): void => {
      if (state !== "held") return;
      state = "released";
      queue.release();
    };
    const resume = (): void => {
      if (state !== "released") return;
      state = "held";
      queue.acquireAtOnce();
    };
    return work({ release, resume }).finally(() => {
      release();
      state = "ended";
    });
  }

  private queueOf({ plan, planning: { estimator, workers } }: OptimizedPlan): Queue | undefined {
    const nodes = treesOf(plan).flatMap(nodesOf);
    const isStored = plan.target !== undefined || nodes.some(isStoredTable);
    // The system's own tables have no statistics, and are small.
    const unknown = isStored ? Infinity : 0;
    if (nodes.some((node) => (estimator.of(node)?.rows ?? unknown) > SHORT_ROWS * workers)) return this.queues.long;
    if (!plan.target && (estimator.of(plan.root)?.rows ?? 0) > BULK_ROWS) return this.queues.bulk;
    return isStored ? this.queues.short : undefined;
  }
}
