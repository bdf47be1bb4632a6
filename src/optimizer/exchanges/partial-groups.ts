/** What the partial step of an aggregate gives, and whether it is worth having. Inputs here have their exchanges. */

import { distributionOf } from "../../plan/distribution.ts";
import type { Aggregate, PlanNode } from "../../plan/nodes.ts";
import { childrenOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import type { Planning } from "../planning.ts";
import type { ColumnEstimate, Estimate } from "../stats/estimate.ts";
import { combinationsOf, estimateOf, hottestShare } from "../stats/estimate.ts";
import type { Estimator } from "../stats/estimator.ts";

/** With more groups than this for each row, a partial step builds a large hash table and saves little. */
const MAX_GROUPS_PER_ROW = 0.6;
/** With fewer, it is kept in any case: a group's rows often lie together, and then it saves much. */
const FEW_GROUPS_PER_ROW = 0.3;

/** How often the rows of a table must be repeated by joins, for it to count as a dimension. */
const MIN_REPEATS = 2;

/** The values by which the rows are hashed, also where a projection has since dropped them. */
function hashKeysOf(node: PlanNode, estimator: Estimator): ColumnEstimate[] {
  const distribution = distributionOf(node);
  if (distribution.kind === "hashed") {
    const estimate = distribution.keys.length === 1 ? estimator.of(node) : undefined;
    return estimate ? distribution.keys.flat().map(({ value }) => estimateOf(value, estimate)) : [];
  }
  const keepsPlaces = distribution.kind === "arbitrary" && ["project", "filter", "join"].includes(node.kind);
  return keepsPlaces ? childrenOf(node).flatMap((child) => hashKeysOf(child, estimator)) : [];
}

/**
 * The key by which the rows are hashed, if it comes from the same dimension as some grouping keys. Sales that are
 * hashed by customer, and grouped by the customer's name, then have most groups on one worker.
 */
function decidingKey(node: Aggregate, input: Estimate, estimator: Estimator): ColumnEstimate | undefined {
  const sources = new Set(node.keys.map((key) => estimateOf(key, input).source));
  // A partial step below the joins has hidden the repeats, and left each of its groups once for each worker.
  const repeats = node.calls.some(({ step }) => step === "final" || step === "intermediate") ? 0 : MIN_REPEATS;
  return hashKeysOf(node.input, estimator).find(
    ({ source }) => source && sources.has(source) && input.rows >= source.rows * repeats,
  );
}

/** How many groups the workers have between them. */
export function partialGroups(node: Aggregate, estimator: Estimator, workers: number): number | undefined {
  const input = estimator.of(node.input);
  const groups = estimator.of(node)?.rows;
  if (!input || !groups) return groups;
  const scattered = workers * groups * -Math.expm1(-input.rows / workers / groups);
  const key = decidingKey(node, input, estimator);
  if (!key) return scattered;
  const keys = node.keys.map((column) => estimateOf(column, input));
  return Math.min(scattered, Math.max(groups, combinationsOf([key, ...keys], input.rows)));
}

export function partialStepPays(node: Aggregate, { estimator, workers }: Planning): boolean {
  if (node.merging) return false;
  const input = estimator.of(node.input);
  const groups = estimator.of(node);
  if (!input || !groups || node.keys.length === 0 || node.keys.some((key) => estimateOf(key, input).isGuess))
    return true;
  // The other keys often depend on it too, as the day of a purchase does on the customer, which no estimate shows.
  if (decidingKey(node, input, estimator)) return true;
  // Without it, all the rows of one group go to one task. These would at least double its share.
  if (node.keys.reduce((share, key) => share * hottestShare(estimateOf(key, input)), 1) * workers > 1) return true;
  return (
    groups.rows <= input.rows * FEW_GROUPS_PER_ROW ||
    present(partialGroups(node, estimator, workers)) <= input.rows * MAX_GROUPS_PER_ROW
  );
}
