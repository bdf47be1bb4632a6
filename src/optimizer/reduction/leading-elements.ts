/**
 * Where only the first few elements of an ordered `array_agg` are read, each group keeps just those in a heap, and is
 * neither collected whole nor sorted.
 */

import { plainName } from "../../functions/postgres/names.ts";
import { hasEqualVariants } from "../../functions/representation.ts";
import { aggregateCall, writtenName } from "../../plan/aggregates.ts";
import type { Call, Column, Expression } from "../../plan/expression.ts";
import { mapSame } from "../../plan/expression.ts";
import { bigint } from "../../plan/expression-builders.ts";
import type { AggregateCall, PlanNode, QueryPlan, SortKey } from "../../plan/nodes.ts";
import { expressionsOf, mapChildren, mapTrees, transformUp } from "../../plan/traversal.ts";
import { isNested } from "../../types/sql-type.ts";
import { sortKeyOf } from "../stages/ranges.ts";

/** A group may be given room for all of them at once. */
const MAX_ELEMENTS = 16;

const positive = (value: Expression | undefined): number =>
  value?.kind === "constant" && Number(value.value) >= 1 ? Number(value.value) : Infinity;

/** The last place of its first argument that the call reads. */
function lastPlace({ name, args: [, first, second] }: Call): number {
  switch (plainName(name)) {
    case "$subscript":
    case "$element":
    case "element_at":
      return positive(first);
    case "slice":
      return positive(first) + positive(second) - 1;
    case "$slice":
      return positive(second);
    default:
      return Infinity;
  }
}

function placesRead(value: Expression, array: Column): number {
  if (value.kind === "lambda") return placesRead(value.body, array);
  if (value.kind !== "call") return value.kind === "column" && value.id === array.id ? Infinity : 0;
  const [first] = value.args;
  const isRead = first?.kind === "column" && first.id === array.id;
  return value.args
    .slice(isRead ? 1 : 0)
    .reduce((most, argument) => Math.max(most, placesRead(argument, array)), isRead ? lastPlace(value) : 0);
}

/** The heap compares a plain value quickest. It has NULL last. */
function heapOf(orderBy: readonly SortKey[]): { name: string; key: Expression } {
  const [only, another] = orderBy;
  if (only && !another && !only.nullsFirst && !hasEqualVariants(only.value.type) && !isNested(only.value.type))
    return { name: only.descending ? "$greatest_by" : "$least_by", key: only.value };
  return { name: "$least_by", key: sortKeyOf(orderBy) };
}

function shortened(use: AggregateCall, readers: readonly Expression[]): AggregateCall {
  const [value] = use.args;
  if (writtenName(use) !== "array_agg" || use.distinct || use.orderBy.length === 0 || !value) return use;
  // The heap may keep a value as a sort key, which does not tell -0 from 0. An array of arrays is checked as a whole.
  if (hasEqualVariants(value.type) || value.type.kind === "array") return use;
  const count = readers.reduce((most, reader) => Math.max(most, placesRead(reader, use.output)), 0);
  if (count === 0 || count > MAX_ELEMENTS) return use;
  const { name, key } = heapOf(use.orderBy);
  return { ...aggregateCall(name, value, key, bigint(count)), output: use.output, filter: use.filter };
}

/** A projection passes on nothing but its own columns, so it and the filters and limits below it are all the readers. */
function shortenBelow(node: PlanNode, readers: readonly Expression[]): PlanNode {
  return mapChildren(node, (input) => {
    if (input.kind === "filter" || input.kind === "limit")
      return shortenBelow(input, [...readers, ...expressionsOf(input)]);
    if (input.kind !== "aggregate") return input;
    const calls = mapSame(input.calls, (use) => shortened(use, readers));
    return calls === input.calls ? input : { ...input, calls };
  });
}

export const collectLeadingElements = (plan: QueryPlan): QueryPlan =>
  mapTrees(plan, (tree) =>
    transformUp(tree, (node) => (node.kind === "project" ? shortenBelow(node, expressionsOf(node)) : node)),
  );
