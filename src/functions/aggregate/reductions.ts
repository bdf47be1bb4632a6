import { reduceList } from "../collection/lists.ts";
import { type AggregateContext, type AggregateFunction, aggregate, type Operand } from "../definition.ts";
import { CHECKSUM } from "./checksum.ts";
import { firstType, kernelAggregate, parameter, resultAsState } from "./steps.ts";

const foldAggregate = (
  signature: string,
  description: string,
  kernelName: string,
  aliases?: string[],
): AggregateFunction =>
  aggregate(signature, description, { aliases, steps: resultAsState(firstType, kernelAggregate(kernelName)) });

/** All of a group's values meet in one place, so the lambda that combines states is not needed. */
function reduce(k: AggregateContext, value: Operand, initial: Operand, step: Operand): string {
  const values = k.aggregateWhere(`${value} IS NOT NULL`, "list", value);
  return reduceList(k, values, parameter(k, initial), (state, item) => step.apply(state, item));
}

export const REDUCING_AGGREGATES: readonly AggregateFunction[] = [
  foldAggregate("arbitrary(T): T", "Any one value that is not NULL", "any_value", ["any_value"]),
  foldAggregate("bool_and(boolean): boolean", "Whether every value is true", "bool_and", ["every"]),
  foldAggregate("bool_or(boolean): boolean", "Whether any value is true", "bool_or"),
  foldAggregate("bitwise_and_agg(bigint): bigint", "The bits that are set in every value", "bit_and", ["bit_and"]),
  foldAggregate("bitwise_or_agg(bigint): bigint", "The bits that are set in any value", "bit_or", ["bit_or"]),
  aggregate("checksum(any): varbinary", "A checksum of the values, whatever their order", { steps: CHECKSUM }),
  aggregate(
    "reduce_agg(T, S, function(S, T, S), function(S, S, S)): S",
    "The values folded into one by a lambda, from an initial state",
    { sql: reduce },
  ),
];
