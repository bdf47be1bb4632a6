/** LIMIT, OFFSET and FETCH. */

import { rankingCall } from "../plan/aggregates.ts";
import type { Constant, Expression } from "../plan/expression.ts";
import { newColumn } from "../plan/expression.ts";
import { and, bigint, call, caseWhen, failure, isNull, nullOf, or } from "../plan/expression-builders.ts";
import { filter, join, ONE_ROW, project } from "../plan/node-builders.ts";
import type { PlanNode, SortKey } from "../plan/nodes.ts";
import type * as syntax from "../sql/syntax/expressions.ts";
import type { Query } from "../sql/syntax/queries.ts";
import { SkeinError, withPosition } from "../types/errors.ts";
import { BIGINT, isInteger, isNumeric } from "../types/sql-type.ts";
import { applySteps, clause, type OpenClause } from "./clause.ts";
import { convert, isUntyped } from "./conversions.ts";
import { evaluateOnce, translate, translateConstant } from "./expressions.ts";
import type { OrderedPlan } from "./ordering.ts";
import type { Scope } from "./scope.ts";

/** A bigint that is not negative. In PostgreSQL's dialect it may be NULL, or known only when the query runs. */
function rowCount(node: syntax.Expression | undefined, name: string, where: OpenClause): Expression {
  if (!node) return nullOf(BIGINT);
  const { scope } = where;
  const isPostgres = scope.dialect === "postgresql";
  const given = isPostgres ? translate(node, where) : translateConstant(node, `${name} clause`, scope);
  const isPlaceholder = given.kind === "column" && (node.kind === "parameter" || !isPostgres);
  if (isPlaceholder) return bigint(1);
  const isNumber = isUntyped(given) || isNumeric(given.type) || given.type.kind === "unknown";
  const reason = `${name} must be a whole number, and not negative`;
  if (isPostgres && !isNumber) throw new SkeinError("TYPE_MISMATCH", reason, node.at);
  const count = isPostgres ? withPosition(node.at, () => convert(given, BIGINT, scope)) : given;
  if (isPostgres && count.kind !== "constant") {
    const error = failure("NUMERIC_VALUE_OUT_OF_RANGE", reason, BIGINT);
    return evaluateOnce(count, (value) => caseWhen([[call("$less", value, bigint(0)), error]], value));
  }
  if (
    count.kind === "constant" &&
    isInteger(count.type) &&
    (count.value === null ? isPostgres : Number(count.value) >= 0)
  )
    return count;
  throw new SkeinError("NUMERIC_VALUE_OUT_OF_RANGE", reason, node.at);
}

const numberOf = ({ value }: Constant): number | undefined =>
  value === null ? undefined : Math.min(Number(value), Number.MAX_SAFE_INTEGER);

/** Numbers all the rows, and compares them with bounds that are computed once. */
function limitByNumbering(
  { node, orderBy }: OrderedPlan,
  bounds: Bounds,
  steps: readonly PlanNode[],
  tiedOn: readonly SortKey[] | undefined,
): PlanNode {
  const offset = { column: newColumn("offset", BIGINT), value: call("coalesce", bounds.offset, bigint(0)) };
  const count = { column: newColumn("limit", BIGINT), value: bounds.count };
  const number = rankingCall("row_number", orderBy);
  const rank = tiedOn ? rankingCall("rank", tiedOn) : number;
  const numbered: PlanNode = { kind: "window", input: node, partitionBy: [], calls: [...new Set([number, rank])] };
  const isWithin = call("$less_or_equal", call("$subtract", rank.output, offset.column), count.column);
  return filter(join("inner", numbered, project(applySteps(ONE_ROW, steps), [offset, count])), [
    call("$greater", number.output, offset.column),
    or([isNull(count.column), and([call("$greater", count.column, bigint(0)), isWithin])]),
  ]);
}

interface Bounds {
  readonly offset: Expression;
  readonly count: Expression;
}

export function applyLimit(plan: OrderedPlan, query: Query, scope: Scope): OrderedPlan {
  const { withTies = false } = query;
  if (withTies && query.orderBy.length === 0) {
    throw new SkeinError("MISSING_ORDER_BY", "WITH TIES needs an ORDER BY", query.limit?.at);
  }
  // The plan's further keys only put ties in order.
  const tiedOn = withTies ? plan.orderBy.slice(0, query.orderBy.length) : undefined;
  const where = clause("LIMIT clause", scope);
  const bounds = { offset: rowCount(query.offset, "OFFSET", where), count: rowCount(query.limit, "LIMIT", where) };
  if (bounds.offset.kind !== "constant" || bounds.count.kind !== "constant") {
    return { ...plan, node: limitByNumbering(plan, bounds, where.steps, tiedOn) };
  }
  const offset = numberOf(bounds.offset) ?? 0;
  const count = numberOf(bounds.count);
  const { orderBy } = plan;
  const withLimit = (input: PlanNode, rows: number | undefined): OrderedPlan => ({
    ...plan,
    node: offset === 0 && rows === undefined ? input : { kind: "limit", input, orderBy, offset, count: rows },
  });
  if (!tiedOn || !count) return withLimit(plan.node, count);
  const rank = rankingCall("rank", tiedOn);
  const ranked: PlanNode = { kind: "window", input: plan.node, partitionBy: [], calls: [rank] };
  return withLimit(filter(ranked, [call("$less_or_equal", rank.output, bigint(offset + count))]), undefined);
}
