/**
 * A very common key leaves one partition of a repartitioned join with far more rows than the others. Its probe rows are
 * then shared out among all the tasks, and each of those gets a copy of its build rows.
 */
import { needsAllMatches, withRevision } from "../../plan/joins.ts";
import type { Join, PlanNode, Remote } from "../../plan/nodes.ts";
import type { Planning } from "../planning.ts";

const HOT_RATIO = 1.35;
/** A task with fewer rows than this ends before the others could fetch their share. */
const MIN_HOT_ROWS = 10_000;

const isOwnPart = (node: PlanNode): node is Remote => node.kind === "remote" && node.delivery === "own";

export function spreadHotPartitions(join: Join, { partitionRows, workers }: Planning): Join {
  const { left, right } = join;
  if (!isOwnPart(left) || !isOwnPart(right) || needsAllMatches(join.type, "right")) return join;
  const probe = partitionRows?.(left.stage);
  const build = partitionRows?.(right.stage);
  if (!probe || !build) return join;
  const mean = probe.reduce((sum, rows) => sum + rows, 0) / workers;
  const isHot = (rows: number, partition: number): boolean =>
    rows >= Math.max(MIN_HOT_ROWS, mean * HOT_RATIO) && (build[partition] ?? 0) < rows - mean;
  const hot = probe.flatMap((rows, partition) => (isHot(rows, partition) ? [partition] : []));
  if (hot.length === 0) return join;
  return {
    ...withRevision(join, "hot keys spread"),
    left: { ...left, delivery: "slices", hot },
    right: { ...right, delivery: "copies", hot },
  };
}
