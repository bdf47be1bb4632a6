/** A window function over all rows, from its value within a range and a carry from the other ranges. */

import { postgresName } from "../../functions/postgres/names.ts";
import { aggregateCall, asAggregate, functionUse, writtenName } from "../../plan/aggregates.ts";
import type { Expression } from "../../plan/expression.ts";
import { bigint, call, caseWhen, cast, isNull, or } from "../../plan/expression-builders.ts";
import type { WindowCall } from "../../plan/nodes.ts";
import { present } from "../../types/errors.ts";
import { DOUBLE, decimal, isFloating, isInteger, isJson, isNested, isNumeric } from "../../types/sql-type.ts";
import { type Estimate, estimateOf } from "../stats/estimate.ts";
import { numberIn, openSideOf, readsAllRows } from "./frames.ts";
import type { RangedRows } from "./ranged-rows.ts";
import { operatorFor } from "./spreading.ts";

type Carried = (use: WindowCall, rows: RangedRows) => Expression | undefined;

const add = (a: Expression, b: Expression): Expression => call("$add", a, b);
const subtract = (a: Expression, b: Expression): Expression => call("$subtract", a, b);
const divide = (a: Expression, b: Expression): Expression => call("$divide", a, b);
const ratio = (a: Expression, b: Expression): Expression => divide(cast(a, DOUBLE), cast(b, DOUBLE));
const atLeastOne = (value: Expression): Expression => call("greatest", value, bigint(1));

/** A function that counts rows from the first, such as `rank`. */
const position = (name: string, rows: RangedRows): Expression =>
  add(rows.local(functionUse(name, [])), rows.count("before"));

const denseRank: Carried = (use, rows) => {
  const local = rows.local(use);
  return add(local, rows.count("before", aggregateCall("max", local)));
};

/** The first tiles take one row more than the others. */
const ntile: Carried = ({ args: [tiles] }, rows) => {
  if (!tiles || (numberIn(tiles) ?? 0) < 1) return undefined;
  const earlier = subtract(position("row_number", rows), bigint(1));
  const size = divide(rows.count("all"), tiles);
  const larger = subtract(rows.count("all"), call("$multiply", size, tiles));
  const isInLarger = call("$less", earlier, call("$multiply", larger, add(size, bigint(1))));
  const inLarger = divide(earlier, add(size, bigint(1)));
  return add(caseWhen([[isInLarger, inLarger]], divide(subtract(earlier, larger), atLeastOne(size))), bigint(1));
};

/** The frame ends either at the very first or last row, or within the row's own range. */
const valueAtEnd =
  (side: "before" | "after"): Carried =>
  (use, rows) => {
    const open = readsAllRows(use) ? side : openSideOf(use);
    const holdsOwnRow = !(use.frame && ("offset" in use.frame.start || "offset" in use.frame.end));
    if (!open || !holdsOwnRow || use.ignoreNulls) return undefined;
    const local = rows.local(use, use.frame);
    return open === side ? rows.carry(aggregateCall("arbitrary", local), use.name, "all") : local;
  };

/** An aggregate's value within the range, and its value over the ranges that its frame holds whole. */
function partsOf(use: WindowCall, rows: RangedRows, merge: string): [Expression, Expression] {
  return [rows.local(use, use.frame), rows.carry(asAggregate(use), merge, present(openSideOf(use)))];
}

const withFunction = (use: WindowCall, name: string, value: Expression): WindowCall => ({
  ...use,
  ...functionUse(name, [value]),
});

function count(use: WindowCall, rows: RangedRows): Expression {
  const [local, carry] = partsOf(use, rows, "sum");
  return add(local, call("coalesce", carry, bigint(0)));
}

/** Far enough below a bigint's limit that a poor estimate of the rows does no harm. */
const SMALL_SUM = 2 ** 50;

function hasSmallSum(value: Expression, estimate: Estimate | undefined): boolean {
  if (!estimate) return false;
  const { low = -Infinity, high = Infinity } = estimateOf(value, estimate);
  return Math.max(-low, high) * estimate.rows < SMALL_SUM;
}

function sum(use: WindowCall, rows: RangedRows): Expression {
  const { type } = use.output;
  // Reals are added up as doubles, and rounded once.
  if (type.kind === "real") return sum(withFunction(use, "sum", cast(present(use.args[0]), DOUBLE)), rows);
  // A range's own sum may overflow although no row's does. PostgreSQL's cast fails with the error that the sum would.
  if (type.kind === "bigint" && use.args[0]?.type.kind === "bigint" && !hasSmallSum(use.args[0], rows.estimate))
    return cast(sum(withFunction(use, "sum", cast(use.args[0], decimal(19, 0))), rows), type, "postgresql");
  const [local, carry] = partsOf(use, rows, operatorFor("sum", type));
  return call("coalesce", cast(call(operatorFor("$add", type), local, carry), type), local, carry);
}

const average: Carried = (use, rows) => {
  const value = present(use.args[0]);
  const { type } = use.output;
  if (!isNumeric(type) && type.kind !== "numeric") return undefined;
  // PostgreSQL's sum of whole numbers cannot overflow.
  const adder = isInteger(value.type) ? postgresName("sum") : operatorFor("sum", value.type);
  const total = sum(withFunction(use, adder, isFloating(value.type) ? cast(value, DOUBLE) : value), rows);
  const values = call("nullif", count(withFunction(use, "count", value), rows), bigint(0));
  if (isFloating(type)) return ratio(total, values);
  if (type.kind === "decimal") return divide(total, cast(values, decimal(18, 0)));
  return call(postgresName("$divide"), cast(total, type, "postgresql"), cast(values, type, "postgresql"));
};

/** NaN is the extreme only if nothing else is there, except for PostgreSQL's `max`. */
const extreme =
  (beats: "$less" | "$greater"): Carried =>
  (use, rows) => {
    const { type } = use.output;
    if (isNested(type) || isJson(type)) return undefined;
    const [local, carry] = partsOf(use, rows, use.name);
    const nanWins = use.name === postgresName("max");
    const byNan = isFloating(type) ? [call("is_nan", nanWins ? carry : local)] : [];
    const takesCarry = or([isNull(local), call(beats, carry, local), ...byNan]);
    return caseWhen([[takesCarry, call("coalesce", carry, local)]], local);
  };

const POSITIONS: Readonly<Record<string, Carried>> = {
  row_number: (_, rows) => position("row_number", rows),
  rank: (_, rows) => position("rank", rows),
  dense_rank: denseRank,
  percent_rank: (_, rows) =>
    ratio(subtract(position("rank", rows), bigint(1)), atLeastOne(subtract(rows.count("all"), bigint(1)))),
  cume_dist: (_, rows) => ratio(position("count", rows), rows.count("all")),
  ntile,
  first_value: valueAtEnd("before"),
  last_value: valueAtEnd("after"),
};

const RUNNING_AGGREGATES: Readonly<Record<string, Carried>> = {
  count,
  count_if: count,
  sum,
  avg: average,
  min: extreme("$less"),
  max: extreme("$greater"),
  bool_and: extreme("$less"),
  every: extreme("$less"),
  bool_or: extreme("$greater"),
};

/** Undefined if no carry gives the call's value. */
export function carriedValue(use: WindowCall, rows: RangedRows): Expression | undefined {
  const name = writtenName(use);
  const carried = POSITIONS[name] ?? (openSideOf(use) && RUNNING_AGGREGATES[name]);
  const value = carried?.(use, rows);
  return value && cast(value, use.output.type);
}
