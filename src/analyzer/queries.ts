import { type Column, type ColumnId, copyColumn, type Expression, isCall, newColumn } from "../plan/expression.ts";
import { bigint, call, cast } from "../plan/expression-builders.ts";
import { extend, ONE_ROW, unionOf } from "../plan/node-builders.ts";
import type { Assignment, PlanNode } from "../plan/nodes.ts";
import type { Query, QueryBody, Values } from "../sql/syntax/queries.ts";
import { locatedAt, present, SkeinError } from "../types/errors.ts";
import { applySteps, clause } from "./clause.ts";
import { sharedType } from "./comparisons.ts";
import { translate } from "./expressions.ts";
import { defineQueries } from "./named-queries.ts";
import { applyLimit, type OrderedPlan, translateOrderBy, withSortColumns } from "./ordering.ts";
import type { RelationPlan, Scope } from "./scope.ts";
import { planSelect } from "./select.ts";
import { planSetOperation } from "./set-operations.ts";

export function planQuery(query: Query, outer: Scope): OrderedPlan {
  const scope = query.with ? defineQueries(query.with, outer) : outer;
  if (query.body.kind === "select") return applyLimit(planSelect(query.body, query.orderBy, scope), query, scope);
  const body = planBody(query.body, scope);
  if (query.orderBy.length === 0) return applyLimit(body, query, scope);
  const sorting = { ...clause("ORDER BY clause", scope.inner(body.fields)), windows: [] };
  const keys = translateOrderBy(query.orderBy, sorting);
  return applyLimit({ ...body, ...withSortColumns(applySteps(body.node, sorting.steps), keys) }, query, scope);
}

/** A query that others read from. Each output gets a column of its own, as grouping sets can tell two equal ones apart. */
export function planSource(query: Query, outer: Scope): RelationPlan {
  const { node, fields } = planQuery(query, outer);
  const seen = new Set<ColumnId>();
  const copies: Assignment[] = [];
  const separate = fields.map((field) => {
    if (!seen.has(field.column.id) && seen.add(field.column.id)) return field;
    const column = copyColumn(field.column);
    copies.push({ column, value: field.column });
    return { ...field, column };
  });
  return { node: extend(node, copies), fields: separate };
}

export function planBody(body: QueryBody, scope: Scope): OrderedPlan {
  switch (body.kind) {
    case "query":
      return planQuery(body, scope);
    case "select":
      return planSelect(body, [], scope);
    case "values":
      return { ...planValues(body, scope), orderBy: [] };
    case "setOperation":
      return {
        ...planSetOperation(
          body,
          body.inputs.map((input) => planBody(input, scope)),
        ),
        orderBy: [],
      };
  }
}

export function fieldsOf(value: Expression): readonly Expression[] {
  if (isCall(value, "$row")) return value.args;
  return value.type.kind === "row"
    ? value.type.fields.map((_, index) => call("$field", value, bigint(index)))
    : [value];
}

function planValues({ rows: items, at }: Values, scope: Scope): RelationPlan {
  const rows = items.map((item) => {
    const where = { name: "VALUES clause", scope, steps: [] };
    const values =
      item.kind === "row" ? item.items.map((field) => translate(field, where)) : fieldsOf(translate(item, where));
    return { values, steps: where.steps, at: item.at };
  });
  const first = present(rows[0]).values;
  const odd = rows.find(({ values }) => values.length !== first.length);
  if (odd)
    throw new SkeinError(
      "TYPE_MISMATCH",
      `This row has ${odd.values.length} values, but the first has ${first.length}`,
      odd.at,
    );
  const columns = first.map((_, index) => {
    const values = rows.map((row) => present(row.values[index]));
    return newColumn(
      "value",
      locatedAt(at, () => sharedType(values, `The values of column ${index + 1}`)),
    );
  });
  const typed = rows.map(({ values, steps }) => ({
    values: values.map((value, index) => cast(value, present(columns[index]).type)),
    steps,
  }));
  const fields = columns.map((column) => ({ column, name: undefined, qualifier: [] }));
  return { node: valuesNode(columns, typed), fields };
}

/** Rows of values that have the columns' types, each with the steps of its subqueries. */
export function valuesNode(
  columns: readonly Column[],
  rows: readonly { readonly values: readonly Expression[]; readonly steps: readonly PlanNode[] }[],
): PlanNode {
  if (rows.every(({ steps }) => steps.length === 0)) {
    return { kind: "values", columns, rows: rows.map(({ values }) => values) };
  }
  return unionOf(
    columns,
    rows.map(({ values, steps }) => ({ node: applySteps(ONE_ROW, steps), values })),
  );
}
