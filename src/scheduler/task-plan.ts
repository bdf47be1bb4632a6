/** Decides which tasks a stage has. */

import type { Settings } from "../config/session-properties.ts";
import { rowsOf } from "../exchange/pieces.ts";
import type { PlannedStage } from "../optimizer/stages/stage-planner.ts";
import { operatorsOf } from "../plan/fragment.ts";
import type { PlanNode, Scan } from "../plan/nodes.ts";
import type { ScanSplits } from "./splits.ts";
import type { Stage } from "./stage.ts";
import type { PartitionTasks, TaskWork } from "./task-work.ts";
import { divideScan, divisibleScan, evenSizes, growingSizes, shrinkingSizes, TaskQueue, workOf } from "./task-work.ts";

export interface TaskPlan {
  readonly queue: TaskQueue;
  /** The workers that take part, each by the number of its partition. */
  readonly lanes: readonly number[];
}

/** A worker writes this much of a result before any of it goes to the client. */
const RESULT_PIECE_BYTES = 16 * 2 ** 20;
/** A smaller result is there at once anyway. */
const MIN_STREAMED_ROWS = 20_000;
const UNKNOWN_ROW_BYTES = 100;
/** Each task builds the hash tables of its joins anew, which must cost little beside its scan. */
const SCANNED_PER_BUILD_ROW = 20;
/** Each task also sends its partial groups anew, which must be few beside the rows that it has grouped. */
const GROUPED_PER_GROUP = 20;

/** Starting a task takes about a tenth of this. */
const QUICK_TASK_MS = 100;

const numbersBelow = (count: number): number[] => Array.from({ length: count }, (_, number) => number);

/** The rows that every task of the stage reads. */
function sharedRows({ sources }: Stage, scans: readonly ScanSplits[]): number {
  const tables = scans.flatMap(({ isEverywhere, of }) => (isEverywhere ? of(0).map(({ rows = 0 }) => ({ rows })) : []));
  return rowsOf([...tables, ...sources.flatMap(({ remote, stage }) => (remote.delivery === "broadcast" ? stage : []))]);
}

/** How many rows a task must scan for its partial aggregates to pay. */
function rowsToFillGroups({ fragment, estimator }: PlannedStage, scan: Scan): number {
  const rowsIn = (node: PlanNode): number => estimator.of(node)?.rows ?? NaN;
  const needed = operatorsOf(fragment).map((node) =>
    node.kind === "aggregate" && node.partial ? (rowsIn(node) / rowsIn(node.input)) * rowsIn(scan) || 0 : 0,
  );
  return Math.max(...needed) * GROUPED_PER_GROUP;
}

function cutterOf(
  stage: Stage,
  scans: readonly ScanSplits[],
  settings: Settings,
  threads: number,
  partitions: number,
): ((whole: TaskWork, isFirst: boolean) => PartitionTasks) | undefined {
  const { fragment, estimator } = stage.planned;
  // More tasks would write more and smaller files, or sample more.
  const scan =
    fragment.output.kind === "write" || fragment.output.kind === "sample" ? undefined : divisibleScan(fragment.root);
  const isSingle = fragment.tasks === "single";
  const driving = scans.find((splits) => splits.scan === scan && (isSingle || !splits.isEverywhere));
  if (!driving) return undefined;
  const others = scans.filter((splits) => splits !== driving);
  const floor = Math.max(
    sharedRows(stage, others) * SCANNED_PER_BUILD_ROW,
    rowsToFillGroups(stage.planned, driving.scan),
  );
  const least = settings.minTaskRows * threads;
  const resultRows = fragment.output.kind === "client" ? (estimator.of(fragment.root)?.rows ?? Infinity) : 0;
  if (resultRows / partitions < Math.min(MIN_STREAMED_ROWS, least)) {
    const sizes = shrinkingSizes(Math.max(least, floor));
    return isSingle ? undefined : (whole) => divideScan(whole, driving, sizes, false);
  }
  const scannedPerRow = (estimator.of(driving.scan)?.rows ?? 0) / resultRows || 1;
  const most = Math.min((RESULT_PIECE_BYTES / (fragment.rowBytes || UNKNOWN_ROW_BYTES)) * scannedPerRow, least);
  return (whole, isFirst) => {
    const sizes = (isFirst ? growingSizes : evenSizes)(Math.max(most, 1));
    return divideScan(whole, driving, (tasks, rowsLeft) => Math.max(sizes(tasks, rowsLeft), floor), true);
  };
}

/** One worker's result can start early too, if its rows may come in any order and straight from tables. */
const isPlainResult = ({ planned: { fragment }, sources }: Stage): boolean =>
  fragment.tasks === "single" &&
  fragment.output.kind === "client" &&
  fragment.output.orderBy.length + fragment.shared.length + sources.length === 0;

/** A partition with nothing of its own to read would give no rows, and gets no task. */
export function planTasks(
  stage: Stage,
  scans: readonly ScanSplits[],
  settings: Settings,
  threads: number,
  partitions: number,
): TaskPlan {
  const { fragment } = stage.planned;
  if (fragment.tasks !== "partitioned") {
    const cut = isPlainResult(stage) ? cutterOf(stage, scans, settings, threads, 1) : undefined;
    const whole = workOf(scans, 0);
    return { queue: new TaskQueue([[0, cut?.(whole, true) ?? [whole]]]), lanes: [0] };
  }
  const hasOwnRows = (partition: number): boolean =>
    scans.some(({ isEverywhere, of }) => !isEverywhere && of(partition).length > 0) ||
    stage.sources.some(
      ({ remote, stage: source }) =>
        remote.delivery === "slices" || (remote.delivery === "own" && source.partitionRows[partition]),
    );
  const ranges = stage.sources[0]?.stage.rangeCount;
  if (ranges !== undefined) {
    const work = numbersBelow(ranges)
      .filter(hasOwnRows)
      .map((range) => workOf(scans, range));
    return { queue: new TaskQueue([[0, work]]), lanes: numbersBelow(partitions) };
  }
  const cut = cutterOf(stage, scans, settings, threads, partitions);
  const filled = numbersBelow(partitions).filter(hasOwnRows);
  const queue = new TaskQueue(
    filled.map((partition, index) => {
      const whole = workOf(scans, partition);
      return [partition, cut?.(whole, index === 0) ?? [whole]];
    }),
  );
  // Those with work of their own go first, so that it is not taken from them.
  return { queue, lanes: cut ? [...new Set([...filled, ...numbersBelow(partitions)])] : filled };
}

/** Each lane takes its next task when it has finished its last, until none is left. */
export async function runLanes(
  { queue, lanes }: TaskPlan,
  run: (work: TaskWork, lane: number) => Promise<void>,
): Promise<void> {
  const runLane = async (lane: number): Promise<void> => {
    for (let work = queue.take(lane); work; ) {
      const started = performance.now();
      await run(work, lane);
      work = queue.take(lane, performance.now() - started < QUICK_TASK_MS);
    }
  };
  await Promise.all(lanes.map(runLane));
}
