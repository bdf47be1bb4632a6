/** Expressions and operators in words, for EXPLAIN. */

import { COMPARISON_SYMBOLS } from "../functions/comparison-symbols.ts";
import { plainName } from "../functions/postgres/names.ts";
import { formatType, isNumeric, isText } from "../types/sql-type.ts";
import type { Constant, Expression } from "./expression.ts";
import { isPassThrough } from "./node-builders.ts";
import type { Join, PlanNode, Remote, SortKey, TableReference, WindowCall } from "./nodes.ts";

const INFIX: Readonly<Record<string, string>> = {
  ...COMPARISON_SYMBOLS,
  $not_distinct: "IS NOT DISTINCT FROM",
  $and: "AND",
  $or: "OR",
  $add: "+",
  $subtract: "-",
  $multiply: "*",
  $short_product: "*",
  $divide: "/",
  $like: "LIKE",
};

const DELIVERIES: Readonly<Record<Remote["delivery"], string>> = {
  own: "own part of",
  gather: "gather from",
  broadcast: "broadcast from",
  merged: "all parts, merged, of",
  slices: "own part and a share of the hot parts of",
  copies: "own part and the hot parts of",
};

/** Generated SQL can have lists of thousands. */
const MAX_ITEMS = 20;

export function printList<T>(items: readonly T[], print: (item: T) => string, separator = ", "): string {
  const shown = items.slice(0, MAX_ITEMS).map(print);
  return [...shown, ...(items.length > MAX_ITEMS ? [`... ${items.length - MAX_ITEMS} more`] : [])].join(separator);
}

function printConstant({ value, type }: Constant): string {
  if (typeof value !== "string") return String(value).toUpperCase();
  if (isNumeric(type)) return value;
  const quoted = `'${value.replaceAll("'", "''").replace(/\p{Cc}/gu, (control) => JSON.stringify(control).slice(1, -1))}'`;
  return isText(type) ? quoted : `${formatType(type)} ${quoted}`;
}

export function printExpression(expression: Expression): string {
  if (expression.kind === "column") return expression.name;
  if (expression.kind === "constant") return printConstant(expression);
  if (expression.kind === "lambda")
    return `(${printList(expression.parameters, printExpression)}) -> ${printExpression(expression.body)}`;
  const { args, type } = expression;
  const name = plainName(expression.name);
  const operand = (argument: Expression): string =>
    argument.kind === "call" && plainName(argument.name) in INFIX
      ? `(${printExpression(argument)})`
      : printExpression(argument);
  const [first, ...rest] = args;
  if (name in INFIX) return printList(args, operand, ` ${INFIX[name]} `);
  if (first && name === "$cast") return `CAST(${printExpression(first)} AS ${formatType(type)})`;
  if (first && name === "$in") return `${operand(first)} IN (${printList(rest, printExpression)})`;
  if (name === "$constant_list") return `ARRAY[${printList(rest, printExpression)} constants]`;
  if (first && name === "$is_null") return `${operand(first)} IS NULL`;
  if (first && name === "$not") return `NOT (${printExpression(first)})`;
  return `${name.replace("$", "")}(${printList(args, printExpression)})`;
}

export const printSortKeys = (keys: readonly SortKey[]): string =>
  printList(
    keys,
    ({ value, descending, nullsFirst }) =>
      `${printExpression(value)}${descending ? " DESC" : ""}${nullsFirst ? " NULLS FIRST" : ""}`,
  );

const printConditions = (conditions: readonly Expression[]): string =>
  printList(
    conditions,
    (term) =>
      term.kind === "call" && term.name === "$or" && conditions.length > 1
        ? `(${printExpression(term)})`
        : printExpression(term),
    " AND ",
  );

function printCall({ name, args, filter, orderBy, distinct }: WindowCall & { distinct?: boolean }): string {
  const order = orderBy.length > 0 ? ` ORDER BY ${printSortKeys(orderBy)}` : "";
  return `${name}(${`${distinct ? "DISTINCT " : ""}${printList(args, printExpression)}${order}`.trim()})${filter ? ` FILTER (${printExpression(filter)})` : ""}`;
}

export const joinTypeOf = ({ type, conditions }: Join): string =>
  type === "inner" && conditions.length === 0 ? "cross" : type;

export const operatorName = (node: PlanNode): string =>
  node.kind === "limit" && node.orderBy.length > 0
    ? "TopN"
    : `${node.kind.charAt(0).toUpperCase()}${node.kind.slice(1)}`;

export const printTable = ({ catalog, schema, name, secondLayout }: TableReference): string =>
  `${catalog}.${schema}.${name}${secondLayout ? ` layout ${secondLayout.name}` : ""}`;

/** What the operator does, without its name or its inputs. */
export function operatorDetail(node: PlanNode): string {
  const by = (keys: readonly Expression[], word = "by"): string[] =>
    keys.length > 0 ? [`${word} ${printList(keys, printExpression)}`] : [];
  const step = "partial" in node && node.partial ? ["partial"] : "merging" in node && node.merging ? ["final"] : [];
  switch (node.kind) {
    case "scan": {
      const { description } = node.table;
      const taken = description === undefined ? "" : ` as ${description.replace(/\p{Cc}/gu, " ")}`;
      return `${printTable(node.table)} (${printList(node.fields, ({ field }) => field)})${taken}`;
    }
    case "values":
      return `(${printList(node.columns, printExpression)})`;
    case "filter":
      return printConditions(node.predicates);
    case "project":
      return printList(node.assignments, (each) =>
        isPassThrough(each) ? each.column.name : `${each.column.name} = ${printExpression(each.value)}`,
      );
    case "join":
      return [joinTypeOf(node), ...(node.conditions.length > 0 ? [`on ${printConditions(node.conditions)}`] : [])].join(
        " ",
      );
    case "aggregate":
      return [...step, printList(node.calls, printCall) || "distinct", ...by(node.keys)].join(" ");
    case "window":
      return [...step, printList(node.calls, printCall), ...by(node.partitionBy)].join(" ");
    case "ranges":
      return node.orderBy.length > 0 ? `of ${printSortKeys(node.orderBy)}` : "at random";
    case "limit": {
      const order = node.orderBy.length > 0 ? [`by ${printSortKeys(node.orderBy)}`] : [];
      return [...step, node.count ?? "all", ...(node.offset > 0 ? [`after ${node.offset}`] : []), ...order].join(" ");
    }
    case "recursion":
      return `${node.distinct ? "distinct " : ""}(${printList(node.columns, printExpression)})`;
    case "union":
    case "workingTable":
      return `(${printList(node.columns, printExpression)})`;
    case "unnest":
      return printList(node.elements, ({ value }) => printExpression(value));
    case "reference":
      return `(${printList(node.fields, ({ column }) => column.name)})`;
    case "exchange":
      if (node.order) return `repartition by ranges of ${printSortKeys(node.order)}`;
      return [node.type, ...by(node.keys, "on")].join(" ");
    case "remote":
      return `${DELIVERIES[node.delivery]} stage ${node.stage}`;
  }
}
