/** Plan operators over remote tables, as SQL. */
import type { Column, Expression } from "../../plan/expression.ts";
import { mayFail } from "../../plan/expression-traits.ts";
import type { Filter, Join, Limit, PlanNode, Scan } from "../../plan/nodes.ts";
import { childrenOf, outputsOf } from "../../plan/traversal.ts";
import type { Pushed } from "../../spi/pushdown.ts";
import { present } from "../../types/errors.ts";
import {
  columnAlias,
  decline,
  type RemoteDialect,
  type RemoteField,
  type RemoteScope,
  type RemoteSelect,
  scopeOf,
  selectOf,
  selectSql,
  unlessDeclined,
} from "./select.ts";

/** Well below what any of the servers refuses: Trino's limit is 1,000,000 characters. */
const MAX_QUERY_LENGTH = 250_000;
/** MySQL nests at most 63 SELECTs, and joins at most 61 tables. */
const MAX_SELECTS = 60;

/** Conditions for a WHERE clause. The prefilters come first, so that a row that they rule out meets no other test. */
export function whereSql(dialect: RemoteDialect, predicates: readonly Expression[], scope: RemoteScope): string[] {
  const exact = predicates.map((predicate) => dialect.expression(predicate, scope));
  return [...predicates.flatMap((predicate) => dialect.prefilter?.(predicate, scope) ?? []), ...exact];
}

/** Each output of the node as SQL, in order. */
export const valuesOf = (node: PlanNode, scope: RemoteScope): string[] =>
  outputsOf(node).map((column) => scope(column).sql);

function toPushed(
  node: PlanNode,
  select: Omit<RemoteSelect, "fields">,
  values: readonly RemoteField[],
  description: string,
): Pushed {
  const used = new Set<string>();
  const fields = outputsOf(node).map(({ name }) => {
    let unique = name;
    for (let count = 2; used.has(unique); count++) unique = `${name}_${count}`;
    used.add(unique);
    return unique;
  });
  const handle: RemoteSelect = {
    ...select,
    fields: Object.fromEntries(fields.map((name, at) => [name, present(values[at])])),
  };
  if (description.length > MAX_QUERY_LENGTH) decline();
  return { handle, fields, description };
}

/** Adds conditions to the input's SELECT, or drops columns from it, without a subquery. */
function pushIntoSelect(node: PlanNode, input: PlanNode, columns: readonly Column[], where: readonly string[]): Pushed {
  const select = { ...selectOf(input), where: [...selectOf(input).where, ...where] };
  const fields = columns.map(scopeOf(input));
  const values = fields.map(({ sql }) => sql);
  return toPushed(node, select, fields, selectSql(select, values));
}

/** The query stays whole whichever of its columns are read later, so an aggregate that nobody reads keeps its rows. */
function pushAsSubquery(node: PlanNode, query: string, dialect: RemoteDialect): Pushed {
  const outputs = outputsOf(node);
  if (!outputs.every(({ type }) => dialect.sends(type))) decline();
  if (!dialect.operator && query.split("SELECT ").length > MAX_SELECTS) decline();
  const fields = outputs.map((_, position) => ({ sql: `t.${columnAlias(position)}` }));
  const tables = [...new Set(childrenOf(node).flatMap((input) => selectOf(input).tables))];
  return toPushed(node, { from: `(${query}) t`, where: [], tables }, fields, query);
}

function pushFilter(node: Filter, dialect: RemoteDialect): Pushed {
  const scope = scopeOf(node.input);
  const taken: Expression[] = [];
  const remaining: Expression[] = [];
  for (const predicate of node.predicates) {
    const losesGuard = remaining.length > 0 && mayFail(predicate);
    const sql = losesGuard ? undefined : unlessDeclined(() => dialect.expression(predicate, scope));
    if (sql === undefined) remaining.push(predicate);
    else taken.push(predicate);
  }
  if (taken.length === 0) decline();
  return { ...pushIntoSelect(node, node.input, outputsOf(node), whereSql(dialect, taken, scope)), remaining };
}

function limitSql(node: Limit, dialect: RemoteDialect): string {
  const scope = scopeOf(node.input);
  // A server would take a constant for a column's position.
  const keys = node.orderBy.filter(({ value }) => value.kind !== "constant").map((key) => dialect.sortKey(key, scope));
  const order = keys.length > 0 ? `ORDER BY ${keys.join(", ")} ` : "";
  return selectSql(selectOf(node.input), valuesOf(node, scope), order + dialect.limit(node.offset, node.count));
}

function joinSql(node: Join, dialect: RemoteDialect): string {
  if (!dialect.joins(node, scopeOf(node.left, node.right))) decline();
  const fields = new Map<number, RemoteField>();
  const side = (input: PlanNode, alias: string): string => {
    for (const [position, { column }] of (input as Scan).fields.entries()) {
      fields.set(column.id, { sql: `${alias}.${columnAlias(position)}` });
    }
    return `(${selectSql(selectOf(input), valuesOf(input, scopeOf(input)))}) ${alias}`;
  };
  const left = side(node.left, "l");
  const right = side(node.right, "r");
  const scope: RemoteScope = ({ id }) => present(fields.get(id));
  const conditions = node.conditions.map((condition) => dialect.expression(condition, scope));
  const { type, mark } = node;
  if (type === "inner" || type === "left" || type === "right" || type === "full") {
    const from = `${left} ${type.toUpperCase()} JOIN ${right} ON ${conditions.join(" AND ") || "TRUE"}`;
    return selectSql({ from, where: [] }, valuesOf(node, scope));
  }
  const [from, other] = type.startsWith("right_") ? [right, left] : [left, right];
  const exists = `EXISTS (${selectSql({ from: other, where: conditions }, [])})`;
  if (mark) fields.set(mark.id, { sql: exists });
  const where = mark ? [] : [type.endsWith("anti") ? `NOT ${exists}` : exists];
  return selectSql({ from, where }, valuesOf(node, scope));
}

function push(node: PlanNode, dialect: RemoteDialect): Pushed {
  switch (node.kind) {
    case "filter":
      return pushFilter(node, dialect);
    case "project": {
      const values = node.assignments.map(({ value }) => value);
      if (values.every((value) => value.kind === "column")) return pushIntoSelect(node, node.input, values, []);
      const scope = scopeOf(node.input);
      const sql = values.map((value) =>
        value.kind === "column" ? scope(value).sql : dialect.expression(value, scope),
      );
      return pushAsSubquery(node, selectSql(selectOf(node.input), sql), dialect);
    }
    case "aggregate": {
      if (node.calls.some(({ step }) => step !== "single") || outputsOf(node).length === 0) decline();
      const scope = scopeOf(node.input);
      const keys = node.keys.map((key) => dialect.groupKey(key, scope));
      const values = [...keys, ...node.calls.map((call) => dialect.aggregate(call, scope))];
      const grouping = keys.length > 0 ? `GROUP BY ${keys.map((_, index) => index + 1).join(", ")}` : "";
      return pushAsSubquery(node, selectSql(selectOf(node.input), values, grouping), dialect);
    }
    case "limit":
      return pushAsSubquery(node, limitSql(node, dialect), dialect);
    case "join":
      return pushAsSubquery(node, joinSql(node, dialect), dialect);
    default:
      return pushAsSubquery(node, dialect.operator?.(node) ?? decline(), dialect);
  }
}

export const pushOperator = (node: PlanNode, dialect: RemoteDialect): Pushed | undefined =>
  unlessDeclined(() => push(node, dialect));
