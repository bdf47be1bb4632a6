/** What the plans of the advised design really do without moving a table's rows. Reasons claim no more than this. */

import { distributionOf } from "../../plan/distribution.ts";
import type { PlanNode, QueryPlan, Scan } from "../../plan/nodes.ts";
import { childrenOf, nodesOf, treesOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { type Design, lookupsOf } from "../design/design.ts";
import { yieldToEventLoop } from "../event-loop.ts";
import { sum } from "../figures.ts";
import type { Model } from "../scoring/model.ts";
import { tableId } from "../tables.ts";
import type { WorkloadQuery } from "../workload/workload.ts";

export interface InPlaceUse {
  readonly query: WorkloadQuery;
  readonly table: string;
  /** The shape of the second layout that is read, if one is. */
  readonly shape?: string;
  /** `colocated`: neither side moves. `joined`: the other side does, or this one is replicated. */
  readonly kind: "colocated" | "joined" | "grouped";
  /** The tables on the other side that do not move either. */
  readonly partners: readonly string[];
}

function usesIn(plan: QueryPlan, query: WorkloadQuery): InPlaceUse[] {
  const unmoved = (node: PlanNode): Scan[] => {
    if (node.kind === "scan") return [node];
    if (node.kind === "reference") return unmoved(present(plan.shared.get(node.shared)));
    return node.kind === "exchange" ? [] : childrenOf(node).flatMap(unmoved);
  };
  /** Those to which the node's rows owe their place. */
  const placing = (node: PlanNode): Scan[] =>
    unmoved(node).filter(({ table }) => table.layout?.kind === distributionOf(node).kind);
  const isHashed = (node: PlanNode): boolean => distributionOf(node).kind === "hashed";
  const use = ({ table }: Scan, kind: InPlaceUse["kind"], others: readonly Scan[] = []): InPlaceUse => ({
    query,
    table: tableId(table),
    shape: table.secondLayout?.name,
    kind,
    partners: others.map((other) => tableId(other.table)),
  });
  const usesOfSide = (side: PlanNode, other: PlanNode): InPlaceUse[] => {
    if (isHashed(side) && !isHashed(other)) return [];
    const partners = placing(other);
    return placing(side).map((scan) =>
      use(scan, isHashed(side) && partners.length > 0 ? "colocated" : "joined", partners),
    );
  };
  return treesOf(plan)
    .flatMap(nodesOf)
    .flatMap((node) => {
      if (node.kind === "join") return [...usesOfSide(node.left, node.right), ...usesOfSide(node.right, node.left)];
      const groups = node.kind === "window" || (node.kind === "aggregate" && !node.partial);
      return groups && isHashed(node.input) ? placing(node.input).map((scan) => use(scan, "grouped")) : [];
    });
}

export async function findInPlaceUses({ estimators, inputs }: Model, design: Design): Promise<InPlaceUse[]> {
  const uses: InPlaceUse[] = [];
  for (const [index, each] of estimators.entries()) {
    await yieldToEventLoop(inputs.host, `explaining statement ${index + 1} of ${estimators.length}`);
    const plan = each.placedPlan(...lookupsOf(design));
    if (plan) uses.push(...usesIn(plan, each.query));
  }
  return uses;
}

/** Of the statements that the uses are in. */
export const countRuns = (uses: readonly { readonly query: WorkloadQuery }[]): number =>
  sum([...new Set(uses.map(({ query }) => query))].map(({ weight }) => weight));
