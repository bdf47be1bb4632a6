/** How two parts of a join graph are joined, if they can be. */
import { spend } from "../../config/planning-budget.ts";
import type { Expression } from "../../plan/expression.ts";
import { filter } from "../../plan/node-builders.ts";
import type { Join, PlanNode } from "../../plan/nodes.ts";
import { present } from "../../types/errors.ts";
import { type EqualityClass, equal } from "./equalities.ts";
import type { Edge, JoinGraph, Vertex } from "./graph.ts";
import { contains, type VertexSet } from "./vertex-set.ts";

export interface Subgraph {
  readonly set: VertexSet;
  /** Set if the subgraph is a single attached vertex, which can only be the right side of a join. */
  readonly attachment?: Vertex["attachment"];
}

export interface JoinStep extends Pick<Join, "type" | "conditions" | "mark"> {
  /** What is checked after the join. */
  readonly filters: readonly Expression[];
}

export const isCrossJoin = ({ type, conditions, filters }: JoinStep): boolean =>
  type === "inner" && conditions.length + filters.length === 0;

export function stepBetween({ classes, edges }: JoinGraph, left: Subgraph, right: Subgraph): JoinStep | undefined {
  if (left.attachment || (right.attachment && !contains(left.set, right.attachment.requires))) return undefined;
  spend(4 + edges.length + classes.length);
  const both = left.set | right.set;
  const due = edges.filter(
    ({ requires }) => contains(both, requires) && !contains(left.set, requires) && !contains(right.set, requires),
  );
  const conditionsOf = (list: readonly Edge[]): Expression[] => list.map(({ condition }) => condition);
  if (right.attachment) {
    const { type, conditions, mark } = right.attachment;
    return { type, conditions, mark, filters: conditionsOf(due) };
  }
  const memberIn = ({ members }: EqualityClass, set: VertexSet): Expression =>
    present(members.find(({ vertex }) => vertex & set)).value;
  const keys = classes
    .filter(({ vertices }) => vertices & left.set && vertices & right.set)
    .map((each) => equal(memberIn(each, left.set), memberIn(each, right.set)));
  const isGuarded = ({ guards }: Edge): boolean =>
    !guards || guards.every((guard) => contains(left.set, guard) || contains(right.set, guard));
  return {
    type: "inner",
    conditions: [...keys, ...conditionsOf(due.filter(isGuarded))],
    filters: conditionsOf(due.filter((edge) => !isGuarded(edge))),
  };
}

export const joinOf = ({ type, conditions, mark }: JoinStep, left: PlanNode, right: PlanNode): Join => ({
  kind: "join",
  type,
  left,
  right,
  conditions,
  mark,
});

export const applyStepFilters = (step: JoinStep, join: Join): PlanNode => filter(join, step.filters);
