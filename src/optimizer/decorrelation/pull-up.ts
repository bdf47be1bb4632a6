import {
  type Column,
  type ColumnId,
  columnsIn,
  type Expression,
  readsAny,
  uniqueColumns,
} from "../../plan/expression.ts";
import { operator } from "../../plan/expression-builders.ts";
import { isVolatile, mayFail } from "../../plan/expression-traits.ts";
import { asEquality } from "../../plan/joins.ts";
import { filter, materialize, passThrough, project } from "../../plan/node-builders.ts";
import type { Aggregate, PlanNode } from "../../plan/nodes.ts";
import { expressionsOf, freeColumnsOf, outputIds } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { BOOLEAN } from "../../types/sql-type.ts";
import { limitPerGroup } from "./limit-per-group.ts";

type Outer = ReadonlySet<ColumnId>;

/** The same rows as a filter by `predicates` over `node`, which reads no outer column. */
export interface PulledPredicates<N extends PlanNode = PlanNode> {
  readonly node: N;
  readonly predicates: readonly Expression[];
}

const isCorrelated = (node: PlanNode, outer: Outer): boolean => freeColumnsOf(node).some(({ id }) => outer.has(id));

const readsOuter = (node: PlanNode, outer: Outer): boolean =>
  expressionsOf(node).some((value) => readsAny(value, outer));

/** Lifts every use of the outer columns to the top of the tree, if they are all in predicates that can be lifted. */
export function pullCorrelation(node: PlanNode, outer: Outer): PulledPredicates | undefined {
  if (!isCorrelated(node, outer)) return { node, predicates: [] };
  switch (node.kind) {
    case "filter": {
      const input = pullCorrelation(node.input, outer);
      return input && withPredicates(input, node.predicates, outer);
    }
    case "project": {
      const input = readsOuter(node, outer) ? undefined : pullCorrelation(node.input, outer);
      if (!input) return undefined;
      const read = uniqueColumns(input.predicates.flatMap(columnsIn));
      const extra = read.filter(({ id }) => outputIds(input.node).has(id) && !outputIds(node).has(id));
      return { ...input, node: project(input.node, [...node.assignments, ...extra.map(passThrough)]) };
    }
    case "join": {
      const left = pullCorrelation(node.left, outer);
      const right = pullCorrelation(node.right, outer);
      if (!left || !right) return undefined;
      const joined = { ...node, left: left.node, right: right.node };
      if (node.type === "inner") {
        const predicates = [...left.predicates, ...right.predicates];
        return withPredicates({ node: { ...joined, conditions: [] }, predicates }, node.conditions, outer);
      }
      const onlyLeft =
        node.type !== "right" && node.type !== "full" && right.predicates.length === 0 && !readsOuter(node, outer);
      return onlyLeft ? { node: joined, predicates: left.predicates } : undefined;
    }
    case "aggregate":
      return node.keys.length > 0 ? pullThroughAggregate(node, outer) : undefined;
    case "window": {
      const input = pullEqualities(node, outer);
      return (
        input && { ...input, node: { ...node, input: input.node, partitionBy: [...node.partitionBy, ...input.keys] } }
      );
    }
    case "limit": {
      const input = pullEqualities(node, outer);
      return input && { ...input, node: limitPerGroup({ ...node, input: input.node }, input.keys) };
    }
    default:
      return undefined;
  }
}

/** A predicate that may fail is pulled up too, since a correlated one may be its guard. */
function withPredicates(input: PulledPredicates, predicates: readonly Expression[], outer: Outer): PulledPredicates {
  const mustPullUp = (predicate: Expression): boolean =>
    readsAny(predicate, outer) || mayFail(predicate) || isVolatile(predicate);
  return {
    node: filter(
      input.node,
      predicates.filter((predicate) => !mustPullUp(predicate)),
    ),
    predicates: [...input.predicates, ...predicates.filter(mustPullUp)],
  };
}

export function pullThroughAggregate(node: Aggregate, outer: Outer): PulledPredicates<Aggregate> | undefined {
  const input = pullEqualities(node, outer);
  return (
    input && { ...input, node: { ...node, input: input.node, keys: uniqueColumns([...node.keys, ...input.keys]) } }
  );
}

/**
 * An aggregate, window or limit over one binding can run on all bindings at once, grouped by the correlated equalities.
 */
function pullEqualities(
  node: PlanNode & { input: PlanNode },
  outer: Outer,
): (PulledPredicates & { keys: readonly Column[] }) | undefined {
  const input = readsOuter(node, outer) ? undefined : pullCorrelation(node.input, outer);
  if (!input) return undefined;
  const inner = outputIds(input.node);
  const onlyOuter = input.predicates.filter((predicate) => !readsAny(predicate, inner) && !isVolatile(predicate));
  const pairs: { own: Expression; other: Expression; name: string }[] = [];
  for (const predicate of input.predicates) {
    if (onlyOuter.includes(predicate)) continue;
    const equality = asEquality(predicate);
    if (!equality) return undefined;
    const [own, other] = readsAny(equality.left, inner)
      ? [equality.left, equality.right]
      : [equality.right, equality.left];
    if (readsAny(own, outer) || readsAny(other, inner)) return undefined;
    pairs.push({ own, other, name: equality.nullSafe ? "$not_distinct" : "$equal" });
  }
  if (pairs.length === 0) return undefined;
  const { node: keyed, columns: keys } = materialize(
    input.node,
    pairs.map(({ own }) => own),
  );
  const equalities = pairs.map(({ other, name }, index) => operator(name, [other, present(keys[index])], BOOLEAN));
  return { node: keyed, keys, predicates: [...equalities, ...onlyOuter] };
}
