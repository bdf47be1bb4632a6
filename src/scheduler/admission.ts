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

/** A running plan's place in its lane. */
export interface Slot {
  /** Lets another plan have it. */
  release(): void;
  /** Takes it back at once, even from a full lane: those that fill the lane may be waiting for what this plan holds. */
  resume(): void;
}

const NO_SLOT: Slot = { release() {}, resume() {} };

/** Plans that run at most `capacity` at a time, and the others in the order of their arrival. */
class Lane {
  readonly waiting: (() => void)[] = [];
  private free: number;

  constructor(capacity: number) {
    this.free = capacity;
  }

  get isFull(): boolean {
    return this.free <= 0;
  }

  enter(signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (!this.isFull) {
      this.free--;
      return Promise.resolve();
    }
    return new Promise((resolve, reject) => {
      const withdraw = (): void => {
        this.waiting.splice(this.waiting.indexOf(admit), 1);
        reject(signal.reason);
      };
      const admit = (): void => {
        signal.removeEventListener("abort", withdraw);
        resolve();
      };
      signal.addEventListener("abort", withdraw, { once: true });
      this.waiting.push(admit);
    });
  }

  enterAtOnce(): void {
    this.free--;
  }

  leave(): void {
    const next = this.free < 0 ? undefined : this.waiting.shift();
    if (next) next();
    else this.free++;
  }
}

/**
 * Decides when a plan may run. Short plans have a lane of their own, so they are never stuck behind long ones or large
 * results. A short one that reads no stored table does not wait at all: a busy cluster can still be looked at, and its queries killed.
 */
export class Admission {
  private readonly lanes: Readonly<Record<"short" | "bulk" | "long", Lane>>;
  private readonly maxQueued: number;

  constructor({ running = DEFAULT_LIMITS.running, queued = DEFAULT_LIMITS.queued }: QueueLimits = {}) {
    this.lanes = { short: new Lane(running), bulk: new Lane(running), long: new Lane(running) };
    this.maxQueued = queued;
  }

  /** A statement that `hasBegun` with an earlier plan is not refused halfway. */
  async within<T>(
    plan: OptimizedPlan,
    hasBegun: boolean,
    signal: AbortSignal,
    work: (slot: Slot) => Promise<T>,
  ): Promise<T> {
    const lane = this.laneOf(plan);
    if (!lane) return work(NO_SLOT);
    if (lane.isFull && !hasBegun && lane.waiting.length >= this.maxQueued) {
      throw new SkeinError(
        "QUERY_QUEUE_FULL",
        `Too many queued queries: the queue is full at ${this.maxQueued}. Try again later`,
      );
    }
    await lane.enter(signal);
    let state: "held" | "released" | "ended" = "held";
    const release = (): void => {
      if (state !== "held") return;
      state = "released";
      lane.leave();
    };
    const resume = (): void => {
      if (state !== "released") return;
      state = "held";
      lane.enterAtOnce();
    };
    return work({ release, resume }).finally(() => {
      release();
      state = "ended";
    });
  }

  private laneOf({ plan, planning: { estimator, workers } }: OptimizedPlan): Lane | undefined {
    const nodes = treesOf(plan).flatMap(nodesOf);
    const isStored = plan.target !== undefined || nodes.some(isStoredTable);
    // The system's own tables have no statistics, and are small.
    const unknown = isStored ? Infinity : 0;
    if (nodes.some((node) => (estimator.of(node)?.rows ?? unknown) > SHORT_ROWS * workers)) return this.lanes.long;
    if (!plan.target && (estimator.of(plan.root)?.rows ?? 0) > BULK_ROWS) return this.lanes.bulk;
    return isStored ? this.lanes.short : undefined;
  }
}
