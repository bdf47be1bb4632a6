import type { Estimator } from "../../optimizer/stats/estimator.ts";
import type { PlanNode, QueryPlan } from "../../plan/nodes.ts";
import { joinTypeOf, operatorDetail, operatorName } from "../../plan/printing.ts";
import { childrenOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";

export interface ExplainedNode {
  readonly op: string;
  readonly detail: string;
  readonly estimatedRows: number | null;
  /** Set if `estimatedRows` were counted in an earlier run. */
  readonly observed?: true;
  readonly table?: string;
  readonly layout?: string;
  readonly kind?: string;
  readonly joinType?: string;
  readonly distribution?: string;
  readonly reason?: string;
  readonly children: readonly ExplainedNode[];
}

function ownFields(node: PlanNode): Partial<ExplainedNode> {
  if (node.kind === "scan") {
    const { catalog, schema, name, secondLayout } = node.table;
    return { table: `${catalog}.${schema}.${name}`, ...(secondLayout && { layout: secondLayout.name }) };
  }
  if (node.kind === "join") return { joinType: joinTypeOf(node), ...node.placement };
  if ("gathered" in node && node.gathered) return { reason: node.gathered };
  return node.kind === "exchange" ? { kind: node.type } : {};
}

/** The plan as one tree. A shared subplan runs once, and stands once: below the first reference to it. */
export function explainTree(plan: QueryPlan, estimator: Estimator): ExplainedNode {
  const shown = new Set<number>();
  const explainNode = (node: PlanNode): ExplainedNode => {
    const isFirst = node.kind === "reference" && !shown.has(node.shared) && shown.add(node.shared);
    const children = isFirst ? [present(plan.shared.get(node.shared))] : childrenOf(node);
    const rows = estimator.of(node)?.rows;
    const estimatedRows = rows === undefined ? null : Math.round(rows);
    return {
      op: operatorName(node),
      detail: operatorDetail(node),
      ...ownFields(node),
      estimatedRows,
      observed: estimator.isObserved(node) || undefined,
      children: children.map(explainNode),
    };
  };
  return explainNode(plan.root);
}
