import { type Expression, isCall, readsAny, readsOnly } from "../../plan/expression.ts";
import { constant, nullOf } from "../../plan/expression-builders.ts";
import { isVolatile, rejectsNulls, uniqueExpressions } from "../../plan/expression-traits.ts";
import { asJoinKey, isNullExtended, keepsUnmatched, type Side, splitConditions } from "../../plan/joins.ts";
import { extend, filter } from "../../plan/node-builders.ts";
import type { Join, PlanNode } from "../../plan/nodes.ts";
import { outputIds, outputsOf } from "../../plan/traversal.ts";
import { BOOLEAN } from "../../types/sql-type.ts";
import { guardKeys } from "./guarded-keys.ts";
import { impliedOn, inferComparisons, isMovable, knownComparisons } from "./implied.ts";
import { narrowJoinType } from "./outer-joins.ts";

export type Push = (node: PlanNode, predicates: readonly Expression[]) => PlanNode;

const SIDES = ["left", "right"] as const;

export function pushThroughJoin(original: Join, predicates: readonly Expression[], push: Push): PlanNode {
  const filtering = asFilteringJoin(original, predicates);
  if (filtering)
    return push(
      filtering.node,
      predicates.filter((predicate) => predicate !== filtering.absorbed),
    );
  const dropsNulls = (side: Side): boolean =>
    predicates.some((predicate) => rejectsNulls(predicate, outputIds(original[side])));
  const join = { ...original, type: narrowJoinType(original.type, dropsNulls("left"), dropsNulls("right")) };
  const ids = { left: outputIds(join.left), right: outputIds(join.right) };
  const pushed: Record<Side, Expression[]> = { left: [], right: [] };

  /** Pushes the predicate, or what it implies, to the sides that `accept` it. True if nothing of it is left to check. */
  const pushToSides = (predicate: Expression, accepts: (side: Side) => boolean): boolean => {
    const sides = SIDES.filter(accepts);
    const owner = isMovable(predicate) ? sides.find((side) => readsOnly(predicate, ids[side])) : undefined;
    if (owner) pushed[owner].push(predicate);
    else
      for (const side of sides)
        if (readsAny(predicate, ids[side])) pushed[side].push(...impliedOn(predicate, ids[side], true));
    return owner !== undefined;
  };
  const matchesOnly = (side: Side): boolean => !keepsUnmatched(join.type, side);
  const isVisible = (side: Side): boolean =>
    !isNullExtended(join.type, side) && (side === "left" || !["semi", "anti", "mark"].includes(join.type));
  /** Returns the terms that are left to check. */
  const pushTerms = (terms: readonly Expression[], accepts: (side: Side) => boolean): readonly Expression[] => {
    const guarded = guardKeys(
      terms.filter((term) => !pushToSides(term, accepts)),
      ids,
      accepts,
    );
    for (const side of SIDES) pushed[side].push(...guarded.pushed[side]);
    return guarded.terms;
  };
  const own = pushTerms(join.conditions, matchesOnly);
  const above = pushTerms(predicates, isVisible);
  // Without a key the join would be a cross product, so a key moves into it even if it may fail.
  const movesIntoJoin = (predicate: Expression): boolean =>
    join.type === "inner" &&
    (isMovable(predicate) || (!isVolatile(predicate) && asJoinKey(predicate, ids.left, ids.right) !== undefined));
  const conditions = uniqueExpressions([...own, ...above.filter(movesIntoJoin)]);
  const stays = (condition: Expression): boolean => join.type !== "inner" || movesIntoJoin(condition);

  const { keys } = splitConditions({ ...join, conditions });
  const inferAcrossKeys = (from: Side, to: Side): Expression[] =>
    matchesOnly(to)
      ? inferComparisons(
          [...pushed[from], ...knownComparisons(join[from])],
          keys.map((key) => ({ from: key[from], to: key[to] })),
        )
      : [];
  const node: Join = {
    ...join,
    left: push(join.left, [...pushed.left, ...inferAcrossKeys("right", "left")]),
    right: push(join.right, [...pushed.right, ...inferAcrossKeys("left", "right")]),
    conditions: conditions.filter(stays),
  };
  return filter(node, [
    ...conditions.filter((condition) => !stays(condition)),
    ...above.filter((predicate) => !movesIntoJoin(predicate)),
  ]);
}

/** A filter on a mark, or on a left join having found nothing, turns the join into a semi or anti join. */
function asFilteringJoin(
  join: Join,
  predicates: readonly Expression[],
): { node: PlanNode; absorbed: Expression } | undefined {
  const { mark } = join;
  for (const absorbed of predicates) {
    const [operand] = isCall(absorbed, "$not") || isCall(absorbed, "$is_null") ? absorbed.args : [absorbed];
    if (operand?.kind !== "column") continue;
    if (!isCall(absorbed, "$is_null") && operand.id === mark?.id) {
      const matches = operand === absorbed;
      const node: Join = { ...join, type: matches ? "semi" : "anti", mark: undefined };
      return { node: extend(node, [{ column: mark, value: constant(matches, BOOLEAN) }]), absorbed };
    }
    const showsNoMatch =
      isCall(absorbed, "$is_null") &&
      join.type === "left" &&
      outputIds(join.right).has(operand.id) &&
      join.conditions.some((condition) => rejectsNulls(condition, new Set([operand.id])));
    if (showsNoMatch) {
      return {
        node: extend(
          { ...join, type: "anti" },
          outputsOf(join.right).map((column) => ({ column, value: nullOf(column.type) })),
        ),
        absorbed,
      };
    }
  }
  return undefined;
}
