import { withChecks } from "../collection/lists.ts";
import { type AggregateContext, type Operand, type WindowFunction, windowFunction } from "../definition.ts";
import { kernelAggregate, requireRange } from "./steps.ts";

function validOffset(k: AggregateContext, offset: Operand): string {
  const valid = requireRange(k, offset, 0, Infinity, "Offset must be at least 0");
  return valid === offset ? offset.sql : withChecks(k, [[`${offset} IS NULL`, "'Offset must not be null'"]], valid);
}

function offsetFunctions(name: "lead" | "lag", side: string): WindowFunction[] {
  const sql = (k: AggregateContext, value: Operand, offset?: Operand, ...fallback: Operand[]): string =>
    k.aggregate(name, value, ...(offset ? [validOffset(k, offset)] : []), ...fallback);
  return [
    windowFunction(`${name}(T): T`, `The value one row ${side}`, sql),
    windowFunction(`${name}(T, bigint): T`, `The value this many rows ${side}`, sql),
    windowFunction(
      `${name}(T, bigint, T): T`,
      `The value this many rows ${side}, or a default if there is no such row`,
      sql,
    ),
  ];
}

const likeKernel = (name: string, types: string, description: string): WindowFunction =>
  windowFunction(`${name}${types}`, description, kernelAggregate(name));

export const WINDOW_FUNCTIONS: readonly WindowFunction[] = [
  likeKernel("row_number", "(): bigint", "The row's number in its partition, from 1"),
  likeKernel("rank", "(): bigint", "The row's rank, with gaps after ties"),
  likeKernel("dense_rank", "(): bigint", "The row's rank, without gaps"),
  likeKernel("percent_rank", "(): double", "The row's rank, scaled to lie from 0 to 1"),
  likeKernel("cume_dist", "(): double", "The share of rows that come before this one or tie with it"),
  windowFunction(
    "ratio_to_report(double): double",
    "The value's share of its partition's sum; NULL if that is 0",
    (k, value) => `${value} / nullif(${k.aggregate("sum", value)}, 0)`,
  ),
  windowFunction("ntile(bigint): bigint", "Which of this many equal parts of the partition holds the row", (k, parts) =>
    k.aggregate("ntile", requireRange(k, parts, 1, Infinity, "Buckets must be at least 1")),
  ),
  likeKernel("first_value", "(T): T", "The first value in the frame"),
  likeKernel("last_value", "(T): T", "The last value in the frame"),
  windowFunction("nth_value(T, bigint): T", "The value at this place in the frame, from 1", (k, value, place) =>
    k.aggregate("nth_value", value, requireRange(k, place, 1, Infinity, "Offset must be at least 1")),
  ),
  ...offsetFunctions("lead", "later"),
  ...offsetFunctions("lag", "earlier"),
];
