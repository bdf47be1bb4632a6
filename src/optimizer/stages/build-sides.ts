import { flipJoin, revised, splitConditions } from "../../plan/joins.ts";
import type { Join, PlanNode, QueryPlan } from "../../plan/nodes.ts";
import { childrenOf, mapTrees, transformUp } from "../../plan/traversal.ts";
import { matchingCost } from "../joins/cost.ts";
import type { Planning } from "../planning.ts";

/** Sides are swapped only for a clear gain, as the planned order also suits the joins around it. */
const MIN_GAIN = 1.5;

const readsStage = (node: PlanNode): boolean => node.kind === "remote" || childrenOf(node).some(readsStage);

/** Swaps the sides of joins whose build side has turned out the larger. */
export function withTrueBuildSides(plan: QueryPlan, { settings, estimator }: Planning): QueryPlan {
  if (settings.joinReordering !== "automatic" || settings.joinDistribution === "replicated") return plan;
  const swapped = (join: Join): Join | undefined => {
    const [left, right] = [estimator.volumeOf(join.left), estimator.volumeOf(join.right)];
    const keys = splitConditions(join).keys.length;
    const pays = left && right && matchingCost(keys, right, left) * MIN_GAIN < matchingCost(keys, left, right);
    return pays && readsStage(join) ? flipJoin(revised(join, "sides swapped")) : undefined;
  };
  return mapTrees(plan, (tree) => transformUp(tree, (node) => (node.kind === "join" && swapped(node)) || node));
}
