import { isSplittable, splitCall, writtenName } from "../../plan/aggregates.ts";
import { distributionOf, isGroupedBy } from "../../plan/distribution.ts";
import { uniqueColumns } from "../../plan/expression.ts";
import { keepColumns } from "../../plan/node-builders.ts";
import type { Aggregate, PlanNode } from "../../plan/nodes.ts";
import { inputsOf } from "../../plan/traversal.ts";
import type { Planning } from "../planning.ts";
import { estimateOf } from "../stats/estimate.ts";
import { splitDistinct } from "./distinct-aggregates.ts";
import { gather, repartition } from "./moves.ts";
import type { Preference } from "./preferred-keys.ts";
import { narrowKeys } from "./preferred-keys.ts";

/** With more groups than this for each row, a partial step builds a large hash table and saves little. */
const MAX_GROUPS_PER_ROW = 0.6;
/** With fewer, it is kept in any case: a group's rows often lie together, and then it saves much. */
const FEW_GROUPS_PER_ROW = 0.3;

/** How many groups the workers have between them, if the rows of a group are scattered. */
export const partialGroups = (rows: number, groups: number, workers: number): number =>
  workers * groups * -Math.expm1(-rows / workers / groups);

function partialStepPays(node: Aggregate, { estimator, workers }: Planning): boolean {
  if (node.merging) return false;
  const input = estimator.of(node.input);
  const groups = estimator.of(node);
  if (!input || !groups || node.keys.length === 0 || node.keys.some((key) => estimateOf(key, input).isGuess))
    return true;
  return (
    groups.rows <= input.rows * FEW_GROUPS_PER_ROW ||
    partialGroups(input.rows, groups.rows, workers) <= input.rows * MAX_GROUPS_PER_ROW
  );
}

/** The aggregate, whose input has its exchanges, with the rows or the states of each group brought to one task. */
export function distributeAggregate(node: Aggregate, planning: Planning, above: readonly Preference[]): PlanNode {
  const { input, keys, calls } = node;
  if (node.partial || isGroupedBy(distributionOf(input), keys)) return node;
  const steps = splitDistinct(node);
  if (steps) {
    const own = { columns: keys, rows: () => planning.estimator.of(node)?.rows ?? 0 };
    const lower = distributeAggregate(steps.lower, planning, [own, ...above]);
    return distributeAggregate({ ...steps.upper, input: lower }, planning, above);
  }
  const exchangeByKeys = (rows: PlanNode): PlanNode =>
    keys.length === 0 ? gather(rows) : repartition(rows, narrowKeys(rows, keys, above, planning));
  if (!calls.every(isSplittable) || !partialStepPays(node, planning)) {
    const whole = keys.length === 0 ? calls.find((use) => !isSplittable(use)) : undefined;
    const gathered = whole && `${writtenName(whole).replace("$", "")} needs all its values at once`;
    return { ...node, input: exchangeByKeys(keepColumns(input, uniqueColumns(inputsOf(node)))), gathered };
  }
  const parts = calls.map(splitCall);
  const partial: Aggregate = { ...node, calls: parts.map(({ lower }) => lower), partial: true };
  return { ...node, input: exchangeByKeys(partial), calls: parts.map(({ upper }) => upper), merging: true };
}
