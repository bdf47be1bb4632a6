import { isGroupedBy } from "../../plan/distribution.ts";
import type { Aggregate, PlanNode } from "../../plan/nodes.ts";
import { canSplitDistinct, setKey } from "../exchanges/distinct-aggregates.ts";
import { groupCalls, joinGroups, splitByCalls } from "./aggregate-parts.ts";
import type { Spreading } from "./spreading.ts";

/**
 * DISTINCT calls on several sets of values become an aggregate for each set, which moves only its own columns. In one
 * aggregate, each row would be repeated for each set, with room for them all.
 */
export function separateDistinctSets(node: Aggregate, spreading: Spreading): PlanNode | undefined {
  const distinct = node.calls.filter((use) => use.distinct);
  if (new Set(distinct.map(setKey)).size < 2 || !canSplitDistinct(node) || !spreading.isLarge(node.input))
    return undefined;
  if (isGroupedBy(spreading.distributionOf(node.input), node.keys)) return undefined;
  const lists = groupCalls(node.calls, (use) => (use.distinct ? setKey(use) : ""));
  return joinGroups(node.keys, splitByCalls(node, lists, spreading));
}
