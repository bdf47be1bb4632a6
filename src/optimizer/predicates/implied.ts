import { asComparison } from "../../plan/constraint.ts";
import {
  type ColumnId,
  type Expression,
  isCall,
  mapArguments,
  memoize,
  readsOnly,
  substitute,
} from "../../plan/expression.ts";
import { and, conjunctsOf, disjunctsOf, isConstant, or, TRUE } from "../../plan/expression-builders.ts";
import { fingerprint, isVolatile, mayFail, sameExpression, uniqueExpressions } from "../../plan/expression-traits.ts";
import { isNullExtended } from "../../plan/joins.ts";
import type { PlanNode } from "../../plan/nodes.ts";
import { outputIds } from "../../plan/traversal.ts";
import { isFloating } from "../../types/sql-type.ts";

/** It gives the same answer however often, and on whatever rows, it is evaluated. */
export const isMovable = (predicate: Expression): boolean => !mayFail(predicate) && !isVolatile(predicate);

const isConnective = (term: Expression): boolean => isCall(term, "$and") || isCall(term, "$or");

/** An OR of such ranges seldom drops many rows, and makes a scan decode their column before cheaper filters have run. */
function isRangeOfAmounts(term: Expression): boolean {
  const comparison = asComparison(term);
  return (
    comparison !== undefined &&
    /less|greater/.test(comparison.name) &&
    (comparison.value.type.kind === "decimal" || isFloating(comparison.value.type))
  );
}

/** What an OR demands of some columns alone: `(a AND x) OR (b AND y)` implies `a OR b`. */
export function impliedOn(predicate: Expression, ids: ReadonlySet<ColumnId>, skipsRanges = false): Expression[] {
  const weaken = (term: Expression): Expression => {
    if (skipsRanges && isRangeOfAmounts(term)) return TRUE;
    if (readsOnly(term, ids) && isMovable(term) && !(skipsRanges && isConnective(term))) return term;
    const alternatives = disjunctsOf(term);
    if (alternatives.length > 1) return or(uniqueExpressions(alternatives.map(weaken)));
    const parts = conjunctsOf(term);
    return and(parts.length > 1 ? parts.map(weaken) : []);
  };
  const implied = weaken(predicate);
  return isConstant(implied, true) ? [] : [implied];
}

/** The one value that a predicate compares with constants. Equal values pass or fail such a predicate together. */
function comparedValue(predicate: Expression): Expression | undefined {
  const [first, ...others] = disjunctsOf(predicate)
    .flatMap(conjunctsOf)
    .map((term) => asComparison(term)?.value);
  return first && isMovable(predicate) && others.every((value) => value && sameExpression(value, first))
    ? first
    : undefined;
}

/** Restates comparisons of each `from` with constants as comparisons of its `to`, which equals it. */
export function inferComparisons(
  predicates: readonly Expression[],
  pairs: readonly { from: Expression; to: Expression }[],
): Expression[] {
  return predicates.flatMap((predicate) => {
    const value = comparedValue(predicate);
    if (!value) return [];
    return pairs.flatMap(({ from, to }) => {
      const replace = (part: Expression): Expression => (sameExpression(part, from) ? to : mapArguments(part, replace));
      return fingerprint(from) === fingerprint(value) && isMovable(to) ? [replace(predicate)] : [];
    });
  });
}

/** Comparisons with constants that every row of the tree satisfies. */
export const knownComparisons: (node: PlanNode) => readonly Expression[] = memoize((node: PlanNode) => {
  const stillVisible = (predicates: readonly Expression[]): Expression[] =>
    predicates.filter((predicate) => readsOnly(predicate, outputIds(node)));
  switch (node.kind) {
    case "filter":
      return [...knownComparisons(node.input), ...node.predicates.filter(comparedValue)];
    case "project": {
      const renames = new Map(
        node.assignments.flatMap(({ column, value }) => (value.kind === "column" ? [[value.id, column] as const] : [])),
      );
      return stillVisible(knownComparisons(node.input).map((predicate) => substitute(predicate, renames)));
    }
    case "join":
      return stillVisible(
        (["left", "right"] as const).flatMap((side) =>
          isNullExtended(node.type, side) ? [] : knownComparisons(node[side]),
        ),
      );
    case "aggregate":
    case "window":
    case "limit":
      return stillVisible(knownComparisons(node.input));
    default:
      return [];
  }
});
