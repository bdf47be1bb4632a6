import { type ColumnId, type Expression, readsOnly } from "../../plan/expression.ts";
import { and, call, caseWhen, nullOf } from "../../plan/expression-builders.ts";
import { isVolatile, mayFail } from "../../plan/expression-traits.ts";
import { asJoinKey } from "../../plan/joins.ts";

/**
 * A key is computed for every row of its side, also for those that the join's other terms on that side rule out and that
 * stay only as unmatched rows. So those terms move into a key that may fail: a NULL key matches as little as they let match.
 */
export function withGuardedKeys(
  conditions: readonly Expression[],
  side: ReadonlySet<ColumnId>,
  other: ReadonlySet<ColumnId>,
): Expression[] {
  const absorbed = new Set<Expression>();
  const guarded = conditions.map((condition, position) => {
    const key = asJoinKey(condition, side, other);
    if (!key || key.nullSafe || !mayFail(key.left)) return condition;
    const guards = conditions.filter(
      (term, index) => readsOnly(term, side) && !isVolatile(term) && (index < position || !mayFail(term)),
    );
    if (guards.length === 0) return condition;
    for (const guard of guards) absorbed.add(guard);
    return call("$equal", caseWhen([[and(guards), key.left]], nullOf(key.left.type)), key.right);
  });
  return guarded.filter((condition) => !absorbed.has(condition));
}
