import { isVolatile } from "../plan/expression-traits.ts";
import { copyTree, project } from "../plan/node-builders.ts";
import type { PlanNode, QueryPlan } from "../plan/nodes.ts";
import { expressionsOf, nodesOf, transformUp, treesOf } from "../plan/traversal.ts";

/** Copies of a larger tree would grow the plan exponentially when they nest. */
const MAX_COPIED_NODES = 12;

/**
 * Reading a table again costs less than keeping its rows, and lets each reader push its own filters down. Anything that
 * joins, groups or chooses rows is computed once.
 */
function isCheapToRepeat(tree: PlanNode): boolean {
  const nodes = nodesOf(tree);
  const isPlain = (node: PlanNode): boolean =>
    ["scan", "values", "filter", "project", "union", "reference"].includes(node.kind) &&
    !expressionsOf(node).some(isVolatile);
  return nodes.length <= MAX_COPIED_NODES && nodes.every(isPlain);
}

/** Puts a shared subplan in the place of its references, if it has only one or is cheap to repeat. */
export function inlineShared(plan: QueryPlan): QueryPlan {
  const uses = new Map<number, number>();
  for (const node of treesOf(plan).flatMap(nodesOf)) {
    if (node.kind === "reference") uses.set(node.shared, (uses.get(node.shared) ?? 0) + 1);
  }
  const inlined = new Map<number, PlanNode>();
  const shared = new Map<number, PlanNode>();
  const expand = (tree: PlanNode): PlanNode =>
    transformUp(tree, (node) => {
      const body = node.kind === "reference" && inlined.get(node.shared);
      if (!body) return node;
      const copy = uses.get(node.shared) === 1 ? undefined : copyTree(body);
      return project(
        copy?.node ?? body,
        node.fields.map(({ column, source }) => ({ column, value: copy?.renamed(source) ?? source })),
      );
    });
  for (const [id, original] of plan.shared) {
    const tree = expand(original);
    (uses.get(id) === 1 || isCheapToRepeat(tree) ? inlined : shared).set(id, tree);
  }
  return { ...plan, shared, root: expand(plan.root) };
}
