import { isGroupedBy } from "../../plan/distribution.ts";
import type { Aggregate, PlanNode } from "../../plan/nodes.ts";
import { canSplitDistinct, setKey } from "../exchanges/distinct-aggregates.ts";
import { groupCalls, joinGroups, joinSingleRows, splitByCalls } from "./aggregate-parts.ts";
import type { Spreading } from "./spreading.ts";

/**
 * DISTINCT calls on several sets of values become an aggregate for each set, which moves only its own columns. In one
 * aggregate, each row would be repeated for each set, with room for them all.
 */
function separateDistinctSets(node: Aggregate, spreading: Spreading): PlanNode | undefined {
  const distinct = node.calls.filter((use) => use.distinct);
  if (new Set(distinct.map(setKey)).size < 2 || !canSplitDistinct(node) || !spreading.isLarge(node.input))
    return undefined;
  if (isGroupedBy(spreading.distributionOf(node.input), node.keys)) return undefined;
  const lists = groupCalls(node.calls, (use) => (use.distinct ? setKey(use) : ""));
  return joinGroups(node.keys, splitByCalls(node, lists, spreading));
}

/** A call that needs all its values on one worker would bring the other calls' columns there too. */
function separateGathered(node: Aggregate, spreading: Spreading): PlanNode | undefined {
  const { input, keys, calls } = node;
  const lists = groupCalls(calls, (use) => String(canSplitDistinct({ ...node, calls: [use] })));
  if (keys.length > 0 || lists.length < 2 || !spreading.isRereadable(input)) return undefined;
  if (!spreading.isLarge(input) || !spreading.isPartitioned(input)) return undefined;
  const parts = splitByCalls(node, lists, spreading);
  return joinSingleRows(parts.map((part) => separateDistinctSets(part, spreading) ?? part));
}

export const separateCalls = (node: Aggregate, spreading: Spreading): PlanNode | undefined =>
  separateGathered(node, spreading) ?? separateDistinctSets(node, spreading);
