/** The rows that a query gains when its tables only gain rows. */
import { memoize } from "../../plan/expression.ts";
import { noRows } from "../../plan/node-builders.ts";
import type { JoinType, PlanNode, QueryPlan, Scan } from "../../plan/nodes.ts";
import { childrenOf, mapChildren, outputsOf } from "../../plan/traversal.ts";
import type { TableMetadata } from "../../spi/connector.ts";
import { present } from "../../types/errors.ts";

/** The sides whose new rows only add to a join's result. A new match on any other would take a row back. */
const GROWING_SIDES: Readonly<Record<JoinType, readonly ("left" | "right")[]>> = {
  inner: ["left", "right"],
  left: ["left"],
  semi: ["left"],
  anti: ["left"],
  mark: ["left"],
  right: ["right"],
  right_semi: ["right"],
  right_anti: ["right"],
  full: [],
};

/**
 * The tree over just the `added` rows of some scans, with the shared subplans that it then needs. Undefined if rows that
 * it gave before may no longer be right.
 */
export function planAddedRows(
  root: PlanNode,
  original: QueryPlan["shared"],
  added: ReadonlyMap<Scan, TableMetadata>,
): Pick<QueryPlan, "root" | "shared"> | undefined {
  const sharedTree = (id: number): PlanNode => present(original.get(id));
  const grows: (node: PlanNode) => boolean = memoize((node: PlanNode) => {
    if (node.kind === "scan") return added.has(node);
    return node.kind === "reference" ? grows(sharedTree(node.shared)) : childrenOf(node).some(grows);
  });

  const onlyGrows: (node: PlanNode) => boolean = memoize((node: PlanNode) => {
    if (!grows(node) || node.kind === "scan") return true;
    if (node.kind === "reference") return onlyGrows(sharedTree(node.shared));
    if (node.kind === "join") {
      if (grows(node.left) && grows(node.right)) return false;
      return GROWING_SIDES[node.type].some((side) => grows(node[side]) && onlyGrows(node[side]));
    }
    return ["filter", "project", "unnest", "union"].includes(node.kind) && childrenOf(node).every(onlyGrows);
  });

  function rewrite(node: PlanNode): PlanNode {
    if (!grows(node)) return node;
    if (node.kind === "union")
      return mapChildren(node, (branch) => (grows(branch) ? rewrite(branch) : noRows(outputsOf(branch))));
    if (node.kind !== "scan") return mapChildren(node, rewrite);
    const { handle, layout } = present(added.get(node));
    // A second layout has the old rows too.
    const { layouts: _, ...scan } = node;
    return { ...scan, table: { ...node.table, name: `${node.table.name}$added`, handle, layout } };
  }

  if (!onlyGrows(root)) return undefined;
  return { root: rewrite(root), shared: new Map([...original].map(([id, tree]) => [id, rewrite(tree)])) };
}
