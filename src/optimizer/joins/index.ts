import { type ColumnId, columnsIn, idsOf } from "../../plan/expression.ts";
import { flipJoin } from "../../plan/joins.ts";
import { project } from "../../plan/node-builders.ts";
import type { Join, PlanNode, QueryPlan } from "../../plan/nodes.ts";
import { inputsOf, mapChildren, mapTrees, outputIds } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { ExchangePlacer } from "../exchanges/placement.ts";
import { offersLayouts, searchLayouts } from "../layouts/index.ts";
import type { Planning } from "../planning.ts";
import type { VertexVariants } from "./candidates.ts";
import { JoinCandidates } from "./candidates.ts";
import { withoutCrossJoins } from "./cross-join-elimination.ts";
import { cheapestTree } from "./enumeration.ts";
import { isInGraph, type JoinGraph, joinGraph } from "./graph.ts";
import { newAllowance } from "./shortlist.ts";
import { positionOf } from "./vertex-set.ts";

/** The greedy search looks at every pair in every round. More relations than this keep their written order. */
const MAX_ORDERED_RELATIONS = 80;

function vertexVariants(plan: QueryPlan, planning: Planning): VertexVariants {
  if (planning.workers === 1) return (node) => [{ placed: node, cost: 0 }];
  if (planning.settings.useLayouts && offersLayouts(plan)) {
    const { search } = searchLayouts(plan, planning);
    return (node) => search.variantsOf(node);
  }
  const placer = new ExchangePlacer(plan.shared, planning);
  return (node) => [{ placed: placer.place(node), cost: 0 }];
}

/** Orders the joins as `join_reordering_strategy` says. */
export function orderJoins(plan: QueryPlan, planning: Planning): QueryPlan {
  const { settings, estimator } = planning;
  if (settings.joinReordering === "none") return plan;
  const innerOnly = settings.joinReordering === "eliminate_cross_joins";
  const variantsOf = vertexVariants(plan, planning);
  const allowance = newAllowance();

  /** A key is taken from the largest table that has it, since that is the scan which a build side can best filter. */
  function largestFirst(graph: JoinGraph): JoinGraph {
    const rows = ({ vertex }: { vertex: bigint }): number =>
      estimator.of(present(graph.vertices[positionOf(vertex)]).node)?.rows ?? 0;
    return {
      ...graph,
      classes: graph.classes.map((each) => ({ ...each, members: each.members.toSorted((a, b) => rows(b) - rows(a)) })),
    };
  }

  function orderByCost(graph: JoinGraph, needed: ReadonlySet<ColumnId>): PlanNode | undefined {
    if (graph.vertices.length > MAX_ORDERED_RELATIONS) return undefined;
    const candidates = new JoinCandidates(largestFirst(graph), planning);
    const read = idsOf(graph.outputs.flatMap(({ column, value }) => (needed.has(column.id) ? columnsIn(value) : [])));
    const leaves = candidates.leaves(read, variantsOf);
    return leaves && cheapestTree(leaves, candidates, allowance).tree;
  }

  function withSmallerBuild(join: Join): Join {
    const left = estimator.sizeOf(join.left);
    const right = estimator.sizeOf(join.right);
    return (left !== undefined && right !== undefined && left < right && flipJoin(join)) || join;
  }

  const keepWrittenOrder = (node: PlanNode, done: Map<PlanNode, PlanNode>): PlanNode =>
    done.get(node) ?? mapChildren(node, (child) => keepWrittenOrder(child, done));

  function order(node: PlanNode, needed = outputIds(node)): PlanNode {
    if (node.kind === "project") return mapChildren(node, (input) => order(input, idsOf(inputsOf(node))));
    if (!isInGraph(node, innerOnly)) {
      const rebuilt = mapChildren(node, (child) => order(child));
      return rebuilt.kind === "join" && !innerOnly ? withSmallerBuild(rebuilt) : rebuilt;
    }
    const done = new Map<PlanNode, PlanNode>();
    const graph = joinGraph(node, innerOnly, (vertex) => present(done.set(vertex, order(vertex)).get(vertex)));
    const tree =
      (innerOnly ? undefined : orderByCost(graph, needed)) ??
      (graph.hasCrossJoin ? withoutCrossJoins(graph) : undefined);
    return tree ? project(tree, graph.outputs) : keepWrittenOrder(node, done);
  }

  return mapTrees(plan, (tree) => order(tree));
}
