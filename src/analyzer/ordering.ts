import { rankingCall } from "../plan/aggregates.ts";
import type { Expression } from "../plan/expression.ts";
import { bigint, call } from "../plan/expression-builders.ts";
import { filter, materialize } from "../plan/node-builders.ts";
import type { PlanNode, SortKey } from "../plan/nodes.ts";
import type * as syntax from "../sql/syntax/expressions.ts";
import type { Query, SortItem } from "../sql/syntax/queries.ts";
import { present, SkeinError } from "../types/errors.ts";
import { formatType, isInteger, isOrderable } from "../types/sql-type.ts";
import type { Clause } from "./clause.ts";
import { translate, translateConstant } from "./expressions.ts";
import type { RelationPlan, Scope } from "./scope.ts";

/** Its sort keys are columns of its node. */
export interface OrderedPlan extends RelationPlan {
  readonly orderBy: readonly SortKey[];
}

export function sortKey({ descending, nulls, at }: SortItem, value: Expression): SortKey {
  if (!isOrderable(value.type))
    throw new SkeinError("TYPE_MISMATCH", `Values of type ${formatType(value.type)} have no order`, at);
  return { value, descending, nullsFirst: nulls === "first" };
}

/** The item that a number in GROUP BY or ORDER BY stands for. */
export function atPosition<T>(node: syntax.Expression, items: readonly T[], clauseName: string): T | undefined {
  if (node.kind !== "integer") return undefined;
  const item = items[Number(node.text) - 1];
  if (item !== undefined) return item;
  throw new SkeinError(
    "INVALID_COLUMN_REFERENCE",
    `${clauseName} position ${node.text} is not in the select list`,
    node.at,
  );
}

/** The fields of the clause's own scope are the query's outputs. */
export function translateOrderBy(items: readonly SortItem[], clause: Clause): SortKey[] {
  return items.map((item) =>
    sortKey(
      item,
      atPosition(item.expression, clause.scope.fields, "ORDER BY")?.column ?? translate(item.expression, clause),
    ),
  );
}

/** Computes each key once, so that a limit and the final order agree even on `random()`. */
export function withSortColumns(input: PlanNode, keys: readonly SortKey[]): { node: PlanNode; orderBy: SortKey[] } {
  const { node, columns } = materialize(
    input,
    keys.map(({ value }) => value),
  );
  return { node, orderBy: keys.map((key, index) => ({ ...key, value: present(columns[index]) })) };
}

function rowCount(node: syntax.Expression | undefined, name: string, scope: Scope): number | undefined {
  if (!node) return undefined;
  const count = translateConstant(node, `${name} clause`, scope);
  if (count.kind === "column") return 1;
  if (count.kind === "constant" && isInteger(count.type) && count.value !== null && Number(count.value) >= 0) {
    return Math.min(Number(count.value), Number.MAX_SAFE_INTEGER);
  }
  throw new SkeinError("NUMERIC_VALUE_OUT_OF_RANGE", `${name} must be a whole number, and not negative`, node.at);
}

export function applyLimit(plan: OrderedPlan, query: Query, scope: Scope): OrderedPlan {
  const offset = rowCount(query.offset, "OFFSET", scope) ?? 0;
  const count = rowCount(query.limit, "LIMIT", scope);
  const { orderBy } = plan;
  const withLimit = (input: PlanNode, rows: number | undefined): OrderedPlan => ({
    ...plan,
    node: offset === 0 && rows === undefined ? input : { kind: "limit", input, orderBy, offset, count: rows },
  });
  if (!query.withTies || count === undefined) return withLimit(plan.node, count);
  if (query.orderBy.length === 0)
    throw new SkeinError("MISSING_ORDER_BY", "WITH TIES needs an ORDER BY", query.limit?.at);
  const rank = rankingCall("rank", orderBy);
  const ranked: PlanNode = { kind: "window", input: plan.node, partitionBy: [], calls: [rank] };
  return withLimit(filter(ranked, [call("$less_or_equal", rank.output, bigint(offset + count))]), undefined);
}
