/** Cuts a stage's work into tasks. */

import { distributionOf } from "../plan/distribution.ts";
import { needsAllMatches } from "../plan/joins.ts";
import type { Join, PlanNode, Scan } from "../plan/nodes.ts";
import type { Split } from "../spi/connector.ts";
import { present } from "../types/errors.ts";
import type { Json } from "../types/json.ts";
import type { ScanSplits } from "./splits.ts";

export interface TaskWork {
  /** Its partition, or its range of a sorted result. */
  readonly partition: number;
  /** By the id of the scan. */
  readonly splits: Readonly<Record<number, readonly Json[]>>;
}

/**
 * How many rows a partition's next task should read, given how many tasks it has had, how many rows are left, and whether
 * its own worker was quick with the last one.
 */
export type TaskSizes = (tasks: number, rowsLeft: number, wasQuick?: boolean) => number;

/** A partition's tasks. Whoever takes one says whether the last was quick. */
export type PartitionTasks = Iterable<TaskWork, unknown, boolean>;

/** A worker at a quarter of its speed takes little longer over this share than the others over all of theirs. */
const SHARE_OF_REST = 0.3;
const FIRST_RESULT_ROWS = 2048;
const RESULT_GROWTH = 32;

/** Ever smaller, so that the workers end together. After a quick one, the rest is too little work to share. */
export const shrinkingSizes =
  (least: number): TaskSizes =>
  (_, rowsLeft, wasQuick) =>
    wasQuick ? Infinity : Math.max(least, rowsLeft * SHARE_OF_REST);

/** As few as can be, and all alike. */
export const evenSizes =
  (most: number): TaskSizes =>
  (_, rowsLeft) =>
    rowsLeft > most ? rowsLeft / Math.ceil(rowsLeft / most) : most;

/** The first ones are small, so that the client gets its first rows at once. */
export const growingSizes =
  (most: number): TaskSizes =>
  (tasks, rowsLeft) =>
    Math.min(evenSizes(most)(tasks, rowsLeft), FIRST_RESULT_ROWS * RESULT_GROWTH ** tasks);

const hasWholeBuildSide = ({ type, right }: Join): boolean =>
  !needsAllMatches(type, "right") && distributionOf(right).kind === "replicated";

/** The scan whose rows may be read in any parts, each by a task of its own, with the same rows coming out. */
export function divisibleScan(node: PlanNode): Scan | undefined {
  switch (node.kind) {
    case "scan":
      return node;
    case "filter":
    case "project":
    case "unnest":
      return divisibleScan(node.input);
    case "aggregate":
    case "window":
    case "limit":
      return node.partial ? divisibleScan(node.input) : undefined;
    case "join":
      return hasWholeBuildSide(node) ? divisibleScan(node.left) : undefined;
    default:
      return undefined;
  }
}

export const workOf = (scans: readonly ScanSplits[], partition: number): TaskWork => ({
  partition,
  splits: Object.fromEntries(scans.map(({ scan, of }) => [scan.id, of(partition).map(({ data }) => data)])),
});

const rowsIn = ({ rows = 0 }: Split): number => rows;

/**
 * A partition's work as several tasks, which each read some splits of one scan. They are made as they are asked for,
 * since a result that is cancelled needs few of them.
 */
export function* divideScan(
  whole: TaskWork,
  { scan, of, divide }: ScanSplits,
  sizes: TaskSizes,
  cutsSplits: boolean,
): Generator<TaskWork, void, boolean> {
  const waiting = of(whole.partition).toReversed();
  let rowsLeft = waiting.reduce((sum, split) => sum + rowsIn(split), 0);
  let wasQuick = false;
  for (let tasks = 0; waiting.length > 0; tasks++) {
    const size = sizes(tasks, rowsLeft, wasQuick);
    // A rest that is much smaller is not worth a task.
    const wanted = rowsLeft < 1.5 * size ? Infinity : size;
    const taken: Json[] = [];
    for (let rows = 0; rows < 0.75 * wanted && waiting.length > 0; ) {
      const next = present(waiting.pop());
      const [head, rest] = (cutsSplits && rowsIn(next) > 1.5 * (wanted - rows) && divide(next, wanted - rows)) || [
        next,
      ];
      if (rest) waiting.push(rest);
      taken.push(head.data);
      rows += rowsIn(head);
      rowsLeft -= rowsIn(head);
    }
    wasQuick = yield { ...whole, splits: { ...whole.splits, [scan.id]: taken } };
  }
}

/** A stage's tasks that have not started, in a queue for each lane. A lane stands for the worker that a partition goes to. */
export class TaskQueue {
  private readonly queues: Map<number, Iterator<TaskWork, unknown, boolean>>;

  constructor(queues: Iterable<readonly [lane: number, PartitionTasks]>) {
    this.queues = new Map([...queues].map(([lane, work]) => [lane, work[Symbol.iterator]()]));
  }

  /** The lane's own next task, whose files its worker has cached; else another's. */
  take(lane: number, wasQuick = false): TaskWork | undefined {
    const own = this.takeFrom(lane, wasQuick);
    if (own) return own;
    for (const other of this.queues.keys()) {
      const work = this.takeFrom(other, false);
      if (work) return work;
    }
    return undefined;
  }

  private takeFrom(lane: number, wasQuick: boolean): TaskWork | undefined {
    const next = this.queues.get(lane)?.next(wasQuick);
    if (next && !next.done) return next.value;
    this.queues.delete(lane);
    return undefined;
  }
}
