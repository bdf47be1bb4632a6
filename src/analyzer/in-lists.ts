import { computeOnce, mapResumably } from "../config/planning-budget.ts";
import { MAX_PLAIN_VALUES, valuesAsLists } from "../plan/constant-lists.ts";
import { type Expression, isCall, newColumn, readsNoColumn } from "../plan/expression.ts";
import { callWith, cast, or } from "../plan/expression-builders.ts";
import { isVolatile, mayFail } from "../plan/expression-traits.ts";
import type { InList } from "../sql/syntax/expressions.ts";
import type { Clause } from "./clause.ts";
import { coerceStringLiteral, compare, sharedType } from "./comparisons.ts";
import { type NullMeaning, translate } from "./expressions.ts";
import { isInRows, materializeVolatile } from "./subqueries.ts";

/**
 * A very long list of constants is joined as a subquery's rows are, where a subquery may stand. A join would compute a
 * value that may fail also for the rows that a CASE keeps from it.
 */
export function translateInList(node: InList, clause: Clause, nullMeans: NullMeaning): Expression {
  const { scope, steps } = clause;
  const value = translate(node.value, clause);
  const items = mapResumably(
    node.items,
    (item) => coerceStringLiteral(translate(item, clause), value, scope),
    readsNoColumn,
  );
  const isLong = steps !== undefined && items.length > MAX_PLAIN_VALUES && !mayFail(value);
  const isJoined = isLong && computeOnce(() => items.every(readsNoColumn));
  if (!isJoined && (items.length === 1 || (isCall(value, "$row") && !isVolatile(value)))) {
    return or(items.map((item) => compare("=", value, item, scope)));
  }
  const type = computeOnce(() => sharedType([value, ...items], "IN value and list items"));
  if (!isJoined) return callWith("$in", [value, ...items]);
  const columns = [newColumn("item", type)];
  const rows = { node: valuesAsLists(columns, [mapResumably(items, (item) => cast(item, type))]), columns };
  const open = { ...clause, steps };
  return isInRows(materializeVolatile(value, open), rows, open, nullMeans);
}
