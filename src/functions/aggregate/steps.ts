import { present } from "../../types/errors.ts";
import type { SqlType } from "../../types/sql-type.ts";
import { withChecks } from "../collection/lists.ts";
import { type AggregateContext, type AggregateSteps, type Operand, operand } from "../definition.ts";
import { knownNumber } from "../numeric/constants.ts";
import { quoteText } from "../representation.ts";

export type AggregateForm = (context: AggregateContext, ...args: Operand[]) => string;

export const firstType = (types: readonly SqlType[]): SqlType => present(types[0]);

/** The kernel's aggregate of this name, over the same arguments. */
export const kernelAggregate =
  (name: string): AggregateForm =>
  (k, ...args) =>
    k.aggregate(name, ...args);

/** The steps of an aggregate whose state is its result so far. */
export function resultAsState(
  state: (argumentTypes: readonly SqlType[]) => SqlType,
  partial: AggregateForm,
  merge: AggregateForm = partial,
): AggregateSteps {
  return {
    states: (types) => [state(types)],
    partial: (k, ...args) => [partial(k, ...args)],
    merge: (k, value) => [merge(k, value)],
    finish: (_, value) => value.sql,
  };
}

export const totalCount = (k: AggregateContext, count: Operand): string => `coalesce(${k.aggregate("sum", count)}, 0)`;

/** All the items of a group's lists; NULL if it has none. */
export const concatLists = (k: AggregateContext, list: string | Operand): string =>
  `flatten(${k.aggregateWhere(`${list} IS NOT NULL`, "list", list)})`;

/** An argument that is the same in every row, such as a limit, as one value for the group. */
export const parameter = (k: AggregateContext, value: Operand): string =>
  value.constant === undefined ? k.aggregate("max", value) : value.sql;

/** The argument, with a check that fails the query if it is outside these bounds. */
export function requireRange(
  k: AggregateContext,
  value: Operand,
  low: number,
  high: number,
  complaint: string,
): Operand {
  const known = knownNumber(value);
  if (known !== undefined && known >= low && known <= high) return value;
  const outside = `${value} < ${low}${high === Infinity ? "" : ` OR ${value} > ${high}`}`;
  return operand(`(${withChecks(k, [[outside, quoteText(complaint)]], value)})`, value.type);
}
