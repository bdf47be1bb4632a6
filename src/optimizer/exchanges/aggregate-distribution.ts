import { isSplittable, splitCall, writtenName } from "../../plan/aggregates.ts";
import { distributionOf, isGroupedBy } from "../../plan/distribution.ts";
import { uniqueColumns } from "../../plan/expression.ts";
import { keepColumns } from "../../plan/node-builders.ts";
import type { Aggregate, PlanNode } from "../../plan/nodes.ts";
import { inputsOf } from "../../plan/traversal.ts";
import type { Planning } from "../planning.ts";
import { splitDistinct } from "./distinct-aggregates.ts";
import { gather, repartition } from "./moves.ts";
import { partialStepPays } from "./partial-groups.ts";
import type { Preference } from "./preferred-keys.ts";
import { narrowKeys } from "./preferred-keys.ts";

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
