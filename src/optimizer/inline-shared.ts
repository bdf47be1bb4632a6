import { isVolatile } from "../plan/expression-traits.ts";
import { copyTree, project } from "../plan/node-builders.ts";
import type { PlanNode, QueryPlan } from "../plan/nodes.ts";
import { childrenOf, expressionsOf, nodesOf, transformUp, treesOf } from "../plan/traversal.ts";
import type { Planning } from "./planning.ts";
import type { Estimator } from "./stats/estimator.ts";

/** Copies of a larger tree would grow the plan exponentially when they nest. */
const MAX_COPIED_NODES = 12;

/**
 * Reading a table again costs less than keeping its rows, and lets each reader push its own filters down. Anything that
 * joins, groups or chooses rows is computed once.
 */
const PLAIN_KINDS = ["scan", "values", "filter", "project", "union", "reference"];

const MIN_COSTLY_ROWS = 100_000;

const isSmallAndRepeatable = (nodes: readonly PlanNode[], kinds: readonly string[]): boolean =>
  nodes.length <= MAX_COPIED_NODES &&
  nodes.every((node) => kinds.includes(node.kind) && !expressionsOf(node).some(isVolatile));

/** A join that gives more rows than it reads costs more to keep than to repeat, with each reader's own filters. */
function isCostlyToKeep(tree: PlanNode, estimator: Estimator): boolean {
  const nodes = nodesOf(tree);
  if (!isSmallAndRepeatable(nodes, [...PLAIN_KINDS, "join"])) return false;
  const leaves = nodes.filter((node) => childrenOf(node).length === 0);
  const read = leaves.reduce((sum, leaf) => sum + (estimator.of(leaf)?.rows ?? Infinity), 0);
  return (estimator.of(tree)?.rows ?? 0) > Math.max(read, MIN_COSTLY_ROWS);
}

/** Puts a shared subplan in the place of its references, if it has only one or is cheap to repeat. */
export const inlineShared = (plan: QueryPlan): QueryPlan =>
  inlineWhere(plan, (tree) => isSmallAndRepeatable(nodesOf(tree), PLAIN_KINDS));

export function inlineCostlyToKeep(plan: QueryPlan, { estimator }: Planning): QueryPlan {
  const isChosen = (tree: PlanNode): boolean => isCostlyToKeep(tree, estimator);
  return [...plan.shared.values()].some(isChosen) ? inlineWhere(plan, isChosen) : plan;
}

function inlineWhere(plan: QueryPlan, isChosen: (tree: PlanNode) => boolean): QueryPlan {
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
        node.fields.map(({ column, source }) => ({ column, value: copy?.copyOf(source) ?? source })),
      );
    });
  for (const [id, original] of plan.shared) {
    const tree = expand(original);
    (uses.get(id) === 1 || isChosen(tree) ? inlined : shared).set(id, tree);
  }
  return { ...plan, shared, root: expand(plan.root) };
}
