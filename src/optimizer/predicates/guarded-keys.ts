/**
 * A join computes a key for every row of its side, before it checks any other term. So the terms on that side that guard
 * a key which may fail must apply first: below the join if they may be pushed there, and otherwise inside the key.
 */

import { type ColumnId, type Expression, isCall, readsOnly } from "../../plan/expression.ts";
import { and, call, caseWhen, isConstant, nullOf } from "../../plan/expression-builders.ts";
import { isVolatile, mayFail, sameExpression } from "../../plan/expression-traits.ts";
import { asJoinKey, type Side } from "../../plan/joins.ts";
import { present } from "../../types/errors.ts";

export interface GuardedKeys {
  /** The terms that are left for the join to check. */
  readonly terms: readonly Expression[];
  readonly pushed: Readonly<Record<Side, readonly Expression[]>>;
}

/** Predicates are pushed several times, and each pass would add the same CASE again. */
const isGuardedBy = (value: Expression, guard: Expression): boolean =>
  isCall(value, "$case") &&
  value.args.length === 3 &&
  sameExpression(present(value.args[0]), guard) &&
  isConstant(present(value.args[2]), null);

export function guardKeys(
  terms: readonly Expression[],
  ids: Readonly<Record<Side, ReadonlySet<ColumnId>>>,
  canPush: (side: Side) => boolean,
): GuardedKeys {
  const pushed = { left: new Set<Expression>(), right: new Set<Expression>() };
  const inKeys = new Set<Expression>();

  const guardsOf = (position: number, side: Side): Expression[] =>
    terms.filter(
      (term, index) => readsOnly(term, ids[side]) && !isVolatile(term) && (index < position || !mayFail(term)),
    );

  const rewritten = terms.map((term, position) => {
    const key = asJoinKey(term, ids.left, ids.right);
    if (!key) return term;
    const guardSide = (side: Side): Expression => {
      const value = key[side];
      const guards = mayFail(value) ? guardsOf(position, side) : [];
      if (canPush(side)) {
        for (const guard of guards) pushed[side].add(guard);
        return value;
      }
      if (guards.length === 0) return value;
      // A row that fails a guard gets a NULL key. Unless NULL matches NULL, the join need not check the guard again.
      if (!key.nullSafe) for (const guard of guards) inKeys.add(guard);
      if (isGuardedBy(value, and(guards))) return value;
      return caseWhen([[and(guards), value]], nullOf(value.type));
    };
    const left = guardSide("left");
    const right = guardSide("right");
    return left === key.left && right === key.right
      ? term
      : call(key.nullSafe ? "$not_distinct" : "$equal", left, right);
  });
  return {
    terms: rewritten.filter((term) => !inKeys.has(term) && !pushed.left.has(term) && !pushed.right.has(term)),
    pushed: { left: [...pushed.left], right: [...pushed.right] },
  };
}
