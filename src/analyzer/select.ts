import { rankingCall } from "../plan/aggregates.ts";
import { type Expression, newColumn, uniqueColumns } from "../plan/expression.ts";
import { bigint, call } from "../plan/expression-builders.ts";
import { isVolatile, mayFail, sameExpression } from "../plan/expression-traits.ts";
import { distinct, extend, filter, keepColumns, materialize, ONE_ROW } from "../plan/node-builders.ts";
import type { Assignment, PlanNode, SortKey } from "../plan/nodes.ts";
import type * as syntax from "../sql/syntax/expressions.ts";
import type { Select, SortItem } from "../sql/syntax/queries.ts";
import { present, SkeinError } from "../types/errors.ts";
import { Aggregation, type GroupedRows } from "./aggregation.ts";
import { applySteps, clause, type OpenClause, withStablePartitions } from "./clause.ts";
import { isOpenParameter, isUntyped, settled } from "./conversions.ts";
import { translate, translateCondition } from "./expressions.ts";
import { atPosition, type OrderedPlan, withSortColumns } from "./ordering.ts";
import { hasDeclaredType } from "./postgres/declared-types.ts";
import { keepsOrder, mayGroup, withElementOrder } from "./postgres/input-order.ts";
import { planRelation } from "./relations.ts";
import type { Field, RelationPlan, Scope } from "./scope.ts";
import { expandItems, type Item } from "./select-items.ts";
import { keysAmongOutputs, refuseConstantKey, requireLeadingKeys, translateSortKeys } from "./sort-keys.ts";

const conjuncts = (node: syntax.Expression): readonly syntax.Expression[] =>
  node.kind === "and" ? node.terms.flatMap(conjuncts) : [node];

/** Plain conditions come first, so that the subqueries of the others see fewer rows. */
export function planWhere(
  input: PlanNode,
  condition: syntax.Expression,
  scope: Scope,
  name = "WHERE clause",
): PlanNode {
  const terms = conjuncts(condition).map((term) => {
    const where = clause(name, scope);
    return { predicate: translateCondition(term, where, false), steps: where.steps };
  });
  const firstSubquery = terms.findIndex(({ steps }) => steps.length > 0);
  const isEarly = terms.map(
    ({ predicate, steps }, index) =>
      steps.length === 0 && (firstSubquery < 0 || index < firstSubquery || !mayFail(predicate)),
  );
  const early = filter(
    input,
    terms.flatMap(({ predicate }, index) => (isEarly[index] ? [predicate] : [])),
  );
  return terms.reduce(
    (node, { predicate, steps }, index) => (isEarly[index] ? node : filter(applySteps(node, steps), [predicate])),
    early,
  );
}

export function planSelect(select: Select, sortItems: readonly SortItem[], outer: Scope): OrderedPlan {
  const from: RelationPlan = select.from ? planRelation(select.from, outer) : { node: ONE_ROW, fields: [] };
  const scope = outer.inner(from.fields);
  const source = select.where ? planWhere(from.node, select.where, scope) : from.node;
  const items = expandItems(select, scope);

  const aggregation = new Aggregation(scope, from.order);
  if (select.groupBy) aggregation.groupBy(select.groupBy, (key) => translateKey(key, items, aggregation.before));
  const after = (name: string): OpenClause => ({
    ...clause(name, scope),
    subqueries: new Map(aggregation.before.subqueries),
    aggregation,
  });
  const { sets } = aggregation.before;
  const inputOrder = from.order && !mayGroup(select, scope) ? from.order : undefined;
  const selecting = { ...after("SELECT clause"), sets, windows: select.windows, inputOrder };
  const having = after("HAVING clause");
  const outputs = items.map((item): Assignment => {
    const value = item.translate(selecting);
    return { column: value.kind === "column" ? value : newColumn(item.name ?? "expr", value.type), value };
  });
  const fields = items.map(({ name, written, ignoresCase, node, ...item }, index): Field => {
    const { column, value } = present(outputs[index]);
    const isDeclared = node ? hasDeclaredType(node, value.type, scope) : item.isDeclared;
    return {
      name,
      written,
      ignoresCase,
      isDeclared,
      qualifier: [],
      column,
      literal: isUntyped(value) || isOpenParameter(value, scope) ? value : undefined,
    };
  });
  const alias = (name: string): Expression | undefined => aliasedValue(name, select, items, having);
  const predicate = select.having && translateCondition(select.having, { ...having, alias }, false);
  const sorting = { ...after("ORDER BY clause"), sets, scope: scope.inner(fields), windows: select.windows };
  const selected = { fields, outputs };
  const sortKeys = select.distinct
    ? keysAmongOutputs(sortItems, selected, { ...selecting, scope: sorting.scope }, scope)
    : translateSortKeys(sortItems, selected, sorting, scope);
  const distinctOn = translateSortKeys(
    (select.distinctOn ?? []).map((expression) => ({ expression, descending: false, at: expression.at })),
    selected,
    sorting,
    scope,
  );
  if (scope.dialect === "postgresql") requireLeadingKeys(distinctOn, sortKeys, outputs, select.at);
  if (scope.dialect === "postgresql" && distinctOn.length > 0 && !keepsOrder(selecting.steps)) {
    throw new SkeinError("NOT_SUPPORTED", "DISTINCT ON beside a set-returning function is not supported", select.at);
  }
  const aliases = fields.filter(
    ({ name }) => !from.fields.some((field) => name !== undefined && scope.spells(name, field.name, field)),
  );
  const qualifying = { ...after("QUALIFY clause"), scope: scope.inner(aliases), windows: select.windows };
  const qualifies = select.qualify && translateCondition(select.qualify, qualifying, false);

  const {
    regroup,
    regroupStep,
    node: grouped,
  } = aggregation.isNeeded || predicate ? aggregation.plan(source) : withoutGrouping(source);
  const applyClauseSteps = (node: PlanNode, { steps }: OpenClause): PlanNode =>
    applySteps(
      node,
      steps.map((step) => regroupStep(step, select.at)),
    );
  const kept = predicate
    ? filter(applyClauseSteps(grouped, having), [regroup(predicate, present(select.having).at)])
    : grouped;
  const values = outputs.map(({ column, value }, index) => ({
    column,
    value: regroup(settled(value), present(items[index]).at),
  }));
  const isComputed = (_: Assignment, index: number): boolean => outputs[index]?.value.kind !== "column";
  const isSorted = sortKeys.length > 0 && !select.distinct;
  const expanded = withElementOrder(applyClauseSteps(kept, selecting), isSorted ? selecting.steps : []);
  const { node: projected, columns } = materialize(
    extend(expanded.node, values.filter(isComputed)),
    values.map((output, index) => (isComputed(output, index) ? output.column : output.value)),
  );
  const keys = sortKeys.map((key, index) => ({ ...key, value: regroup(key.value, present(sortItems[index]).at) }));
  const qualified = qualifies
    ? filter(applyClauseSteps(projected, qualifying), [regroup(qualifies, present(select.qualify).at)])
    : projected;
  const rows = select.distinct ? distinct(qualified, uniqueColumns(columns)) : applyClauseSteps(qualified, sorting);
  const inherits =
    keys.length === 0 && !select.distinct && !aggregation.isNeeded && !predicate && keepsOrder(selecting.steps);
  const { node: sortable, orderBy } = withSortColumns(
    rows,
    inherits ? (from.order ?? []) : [...keys, ...expanded.order],
  );
  const groups = distinctOn.map(({ value }) => regroup(value, select.at));
  const node = groups.length > 0 ? firstOfEach(sortable, groups, orderBy) : sortable;
  const sortColumns = orderBy.flatMap(({ value }) => (value.kind === "column" ? [value] : []));
  return {
    node: keepColumns(node, uniqueColumns([...columns, ...sortColumns])),
    fields: fields.map((field, index) => ({ ...field, column: present(columns[index]) })),
    orderBy,
  };
}

export function firstOfEach(
  input: PlanNode,
  partitionBy: readonly Expression[],
  orderBy: readonly SortKey[],
): PlanNode {
  const number = rankingCall("row_number", orderBy);
  const numbered = withStablePartitions({ kind: "window", input, partitionBy, calls: [number] });
  return filter(numbered, [call("$equal", number.output, bigint(1))]);
}

const withoutGrouping = (node: PlanNode): GroupedRows => ({
  node,
  regroup: (expression) => expression,
  regroupStep: (step) => step,
});

/** As in PostgreSQL, a name that no input column has may be that of an output. */
function translateKey(key: syntax.Expression, items: readonly Item[], before: OpenClause): Expression {
  const { scope } = before;
  const isPostgres = scope.dialect === "postgresql";
  if (isPostgres) refuseConstantKey(key, "GROUP BY");
  const isInput =
    key.kind !== "name" || key.parts.length > 1 || (isPostgres ? scope.find(key.parts, key.at) : scope.canResolve(key));
  const named = isInput ? [] : items.filter(({ name }) => name === key.parts[0]);
  const [item = atPosition(key, items, "GROUP BY"), ...others] = named;
  const value = item ? item.translate(before) : translate(key, before);
  if (!isPostgres || others.every((other) => sameExpression(other.translate(before), value))) return value;
  throw new SkeinError("AMBIGUOUS_NAME", `GROUP BY '${item?.name}' is ambiguous`, key.at);
}

/** As in Redshift, HAVING may name an output. It is computed there a second time, so it must come out the same. */
function aliasedValue(
  name: string,
  select: Select,
  items: readonly Item[],
  having: OpenClause,
): Expression | undefined {
  const [item, other] = items.filter((output) => output.name === name);
  if (other) throw new SkeinError("AMBIGUOUS_NAME", `Column '${name}' is ambiguous`);
  const value = item?.translate(having);
  // A constant key is NULL outside its grouping sets.
  const mayBeKey = value?.kind === "constant" && select.groupBy?.elements.some(({ kind }) => kind !== "simple");
  if (!value || !(mayBeKey || isVolatile(value))) return value;
  throw new SkeinError("NOT_SUPPORTED", `HAVING cannot read the alias '${name}'. Filter in an outer query`);
}
