import { asEquality } from "../../plan/joins.ts";
import type { PlanNode } from "../../plan/nodes.ts";
import { present } from "../../types/errors.ts";
import type { JoinGraph } from "./graph.ts";
import { applyStepFilters, joinOf, stepBetween } from "./steps.ts";
import { singleton } from "./vertex-set.ts";

/** Needs no statistics: the next vertex is the first, as written, that has a key to those joined so far. */
export function withoutCrossJoins(graph: JoinGraph): PlanNode {
  const [first, ...waiting] = graph.vertices.map((vertex, position) => ({ ...vertex, set: singleton(position) }));
  let { node, set } = present(first);
  while (waiting.length > 0) {
    const steps = waiting.map((next) => stepBetween(graph, { set }, next));
    const position = Math.max(
      0,
      steps.findIndex((step) => step?.conditions.some(asEquality)),
    );
    const step = present(steps[position]);
    const next = present(waiting.splice(position, 1)[0]);
    node = applyStepFilters(step, joinOf(step, node, next.node));
    set |= next.set;
  }
  return node;
}
