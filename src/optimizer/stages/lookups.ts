import { nodesOf, treesOf } from "../../plan/traversal.ts";
import type { OptimizedPlan } from "../optimizer.ts";

const FEW_ROWS = 500;

/** Whether only a few rows are expected to leave the plan's scans, which can be read again should there be more. */
export function isLookup({ plan, planning: { estimator, isRereadable } }: OptimizedPlan): boolean {
  return treesOf(plan).every((tree) =>
    nodesOf(tree).every((node) => {
      if (node.kind === "scan" && !isRereadable?.(node)) return false;
      const isInput = node.kind === "scan" && node !== tree;
      return isInput || (estimator.of(node)?.rows ?? Infinity) <= FEW_ROWS;
    }),
  );
}
