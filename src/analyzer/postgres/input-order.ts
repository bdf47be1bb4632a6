/**
 * PostgreSQL passes a subquery's rows on in their order, and queries count on it: `SELECT array_agg(x) FROM (... ORDER BY x)`.
 * Here rows have no order between operators, so what depends on one is given the subquery's sort keys.
 */

import { newColumn } from "../../plan/expression.ts";
import type { Frame, PlanNode, SortKey } from "../../plan/nodes.ts";
import type * as syntax from "../../sql/syntax/expressions.ts";
import type { Select } from "../../sql/syntax/queries.ts";
import { syntaxNodes } from "../../sql/syntax-nodes.ts";
import { BIGINT } from "../../types/sql-type.ts";
import { functionKind } from "../calls.ts";
import type { Scope } from "../scope.ts";

const ORDER_DEPENDENT = new Set([
  ...["array_agg", "string_agg", "listagg", "json_agg", "jsonb_agg", "json_object_agg", "jsonb_object_agg"],
  ...["row_number", "lag", "lead", "ntile"],
]);

/** The sort keys of a call that has none of its own. */
export const inheritedOrder = ({ name, distinct }: syntax.Call, order: readonly SortKey[] = []): readonly SortKey[] =>
  ORDER_DEPENDENT.has(name) && !distinct ? order : [];

const ALL_ROWS: Frame = { unit: "rows", start: { kind: "unboundedPreceding" }, end: { kind: "unboundedFollowing" } };

const READS_FRAME_IN_ORDER = new Set(["first_value", "last_value", "nth_value"]);

/** A window without ORDER BY, as it sees rows that come in this order. Undefined where the order must not show. */
export function inheritedWindow(
  node: syntax.Call,
  { frame }: syntax.Window,
  scope: Scope,
  order: readonly SortKey[] = [],
): { orderBy: readonly SortKey[]; frame?: Frame } | undefined {
  if (order.length === 0) return undefined;
  const isAggregate = functionKind(node.name, scope) === "aggregate";
  const readsFrame = isAggregate || READS_FRAME_IN_ORDER.has(node.name);
  if (!readsFrame) return ORDER_DEPENDENT.has(node.name) ? { orderBy: order } : undefined;
  // All rows are peers, which the order would change for any other frame.
  if (frame)
    return frame.unit === "rows" && !["group", "ties"].includes(frame.exclusion ?? "") ? { orderBy: order } : undefined;
  return !isAggregate || ORDER_DEPENDENT.has(node.name) ? { orderBy: order, frame: ALL_ROWS } : undefined;
}

/** Known before the select list is translated. An aggregate in a subquery counts too, since it may be this query's. */
export function mayGroup({ groupBy, having, items }: Select, scope: Scope): boolean {
  const isAggregate = (node: syntax.Expression): boolean =>
    node.kind === "call" && !node.window && functionKind(node.name, scope) === "aggregate";
  return Boolean(groupBy ?? having) || (syntaxNodes(items) as readonly syntax.Expression[]).some(isAggregate);
}

/** The subquery's keys say nothing of the order of the rows that a set-returning function adds. */
export const keepsOrder = (steps: readonly PlanNode[]): boolean => steps.every(({ kind }) => kind !== "unnest");

/** PostgreSQL expands a select list's set-returning functions after the sort. Their elements' places give that order. */
export function withElementOrder(input: PlanNode, steps: readonly PlanNode[]): { node: PlanNode; order: SortKey[] } {
  if (keepsOrder(steps) || input.kind !== "unnest" || input.input.kind === "unnest") return { node: input, order: [] };
  const ordinality = newColumn("place", BIGINT);
  return { node: { ...input, ordinality }, order: [{ value: ordinality, descending: false, nullsFirst: false }] };
}
