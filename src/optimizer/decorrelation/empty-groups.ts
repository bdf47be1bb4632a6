import { aggregateDefinition } from "../../plan/aggregates.ts";
import { copyColumn } from "../../plan/expression.ts";
import { call, constant } from "../../plan/expression-builders.ts";
import { extend } from "../../plan/node-builders.ts";
import type { Aggregate, Assignment, PlanNode } from "../../plan/nodes.ts";

/**
 * A global aggregate that has been given keys has no row for a binding without input. `outerJoin` brings such bindings
 * back with NULLs, and this puts the results for no input, such as a count's 0, in their place.
 */
export function withEmptyResults(aggregate: Aggregate, outerJoin: (groups: PlanNode) => PlanNode): PlanNode {
  const filled: Assignment[] = [];
  const calls = aggregate.calls.map((original) => {
    const { empty } = aggregateDefinition(original);
    if (empty === undefined || original.step === "partial") return original;
    const output = copyColumn(original.output);
    filled.push({ column: original.output, value: call("coalesce", output, constant(empty, output.type)) });
    return { ...original, output };
  });
  return extend(outerJoin({ ...aggregate, calls }), filled);
}
