/**
 * Exact percentiles and modes of all rows, from a count of each distinct value. A running sum of the counts gives each
 * value its places in the order, and a percentile needs only the values at one or two places.
 */

import { isPostgresName } from "../../functions/postgres/names.ts";
import { aggregateCall, functionUse, writtenName } from "../../plan/aggregates.ts";
import type { Column, Expression } from "../../plan/expression.ts";
import { copyColumn, isCall } from "../../plan/expression.ts";
import {
  and,
  bigint,
  call,
  callWith,
  caseWhen,
  cast,
  isConstant,
  isNull,
  not,
  nullOf,
  or,
} from "../../plan/expression-builders.ts";
import { fingerprint, isCastInAnyDialect } from "../../plan/expression-traits.ts";
import { filter, materialize, project } from "../../plan/node-builders.ts";
import type { Aggregate, AggregateCall, Assignment, PlanNode, Window, WindowCall } from "../../plan/nodes.ts";
import { present } from "../../types/errors.ts";
import { DOUBLE } from "../../types/sql-type.ts";
import { estimateOf } from "../stats/estimate.ts";
import { groupCalls, joinSingleRows, splitByCalls } from "./aggregate-parts.ts";
import { numberIn } from "./frames.ts";
import { separateCalls } from "./separate-calls.ts";
import { operatorFor, type Spreading } from "./spreading.ts";
import { spreadWindow } from "./windows.ts";

/** With more distinct values for each row, counting them saves less than it costs. */
const MAX_VALUES_PER_ROW = 0.5;

const ONE = cast(bigint(1), DOUBLE);

const isMode = (use: AggregateCall): boolean => ["mode", "$mode_descending"].includes(writtenName(use));

/** Undefined unless they are constants that cannot make the call fail. */
function fractionsOf(use: AggregateCall): readonly Expression[] | undefined {
  const wanted = use.args[1];
  if (!wanted || !["$percentile_cont", "$percentile_disc"].includes(writtenName(use))) return undefined;
  const list = isCastInAnyDialect(wanted) && wanted.type.kind === "array" ? present(wanted.args[0]) : wanted;
  const fractions = isCall(list, "$array") ? list.args : [list];
  const isValid = (each: Expression): boolean => Math.abs((numberIn(each) ?? Infinity) - 0.5) <= 0.5;
  return fractions.length > 0 && fractions.every(isValid) ? fractions.map((each) => cast(each, DOUBLE)) : undefined;
}

const isCountable = (use: AggregateCall): boolean =>
  !use.distinct && (isMode(use) || writtenName(use) === "median" || fractionsOf(use) !== undefined);

/** Calls with the same key share their counts. */
function countingKey(use: AggregateCall): string {
  if (!isCountable(use)) return "";
  const values = [present(use.args[0]), ...(use.filter ? [use.filter] : [])];
  return [isMode(use) ? use.name : "percentile", ...values.map(fingerprint)].join();
}

/** The values that the aggregate's calls read, without NULLs. */
function valuesOf({ input, calls }: Aggregate): { rows: PlanNode; value: Column } {
  const { args, filter: condition } = present(calls[0]);
  const { node, columns } = materialize(filter(input, condition ? [condition] : []), args.slice(0, 1));
  const value = present(columns[0]);
  return { rows: filter(node, [not(isNull(value))]), value };
}

function countValues(input: PlanNode, value: Column): { node: PlanNode; count: Expression } {
  const count = aggregateCall("count");
  return { node: { kind: "aggregate", input, keys: [value], calls: [count] }, count: count.output };
}

function modeOf(node: Aggregate): PlanNode {
  const { rows, value } = valuesOf(node);
  const counts = countValues(rows, value);
  const orderBy = [
    { value: counts.count, descending: true, nullsFirst: false },
    { value, descending: writtenName(present(node.calls[0])) !== "mode", nullsFirst: false },
  ];
  const input: PlanNode = { kind: "limit", input: counts.node, orderBy, offset: 0, count: 1 };
  return { ...node, input, calls: node.calls.map(({ output }) => ({ ...aggregateCall("arbitrary", value), output })) };
}

/** Values with their places in the order, which count from 1. */
interface Ranking {
  readonly node: PlanNode;
  readonly value: Column;
  /** A value has this many places, up to `last`. */
  readonly count: Expression;
  readonly last: Column;
  readonly total: Column;
}

function rankValues(node: Aggregate, spreading: Spreading): Ranking {
  const { rows, value } = valuesOf(node);
  const estimate = spreading.planning.estimator.of(rows);
  const values = estimate && estimateOf(value, estimate);
  const areMostlyUnique = values && !values.isGuess && values.distinct > estimate.rows * MAX_VALUES_PER_ROW;
  const { node: input, count } = areMostlyUnique ? { node: rows, count: bigint(1) } : countValues(rows, value);
  const last: WindowCall = {
    ...(areMostlyUnique ? functionUse("row_number", []) : functionUse("sum", [count])),
    orderBy: [{ value, descending: false, nullsFirst: false }],
  };
  const total: WindowCall = { ...functionUse("sum", [count]), orderBy: [] };
  const window: Window = { kind: "window", input, partitionBy: [], calls: [last, total] };
  return { node: spreadWindow(window, spreading) ?? window, value, count, last: last.output, total: total.output };
}

/** Gives each call's value from an aggregate of the ranked values. */
class PercentilePicker {
  readonly calls: AggregateCall[] = [];
  private readonly ranking: Ranking;
  /** The number of values, below the aggregate and above it. */
  private readonly totalBelow: Expression;
  private readonly totalAbove: Expression;

  constructor(ranking: Ranking) {
    this.ranking = ranking;
    this.totalBelow = cast(ranking.total, DOUBLE);
    this.totalAbove = cast(this.add(aggregateCall("max", ranking.total)), DOUBLE);
  }

  pick(use: AggregateCall): Expression {
    const fractions = fractionsOf(use);
    if (!fractions) return this.median(use);
    const isContinuous = writtenName(use) === "$percentile_cont";
    const values = fractions.map((each) => (isContinuous ? this.continuous(use, each) : this.discrete(use, each)));
    if (use.args[1]?.type.kind !== "array") return present(values[0]);
    return caseWhen([[isNull(this.totalAbove), nullOf(use.output.type)]], callWith("$array", values));
  }

  /** That of the one or two values in the middle. */
  private median(use: AggregateCall): Expression {
    const middle = call("$divide", call("$add", this.totalBelow, ONE), cast(bigint(2), DOUBLE));
    const filter = or(["floor", "ceil"].map((name) => this.holds(call(name, middle))));
    return this.add({ ...use, output: copyColumn(use.output), args: [this.ranking.value], filter });
  }

  private discrete(use: AggregateCall, fraction: Expression): Expression {
    const total = this.totalBelow;
    const reached = call("$multiply", total, fraction);
    const place = isPostgresName(use.name)
      ? call("ceil", reached)
      : call("$subtract", total, call("floor", call("$subtract", total, reached)));
    return this.valueAt(use, call("greatest", place, ONE));
  }

  private continuous(use: AggregateCall, fraction: Expression): Expression {
    const offsetIn = (total: Expression): Expression => call("$multiply", call("$subtract", total, ONE), fraction);
    const low = this.valueAt(use, call("$add", call("floor", offsetIn(this.totalBelow)), ONE));
    const high = this.valueAt(use, call("$add", call("ceil", offsetIn(this.totalBelow)), ONE));
    const share = call("$subtract", offsetIn(this.totalAbove), call("floor", offsetIn(this.totalAbove)));
    const apply = (name: string, a: Expression, b: Expression): Expression => call(operatorFor(name, low.type), a, b);
    const isOnLow = call("$equal", share, cast(bigint(0), DOUBLE));
    if (isPostgresName(use.name))
      return caseWhen([[isOnLow, low]], apply("$add", low, apply("$multiply", apply("$subtract", high, low), share)));
    // The kernel's own function rounds one of these products less, so its last bit may differ.
    const mean = apply(
      "$add",
      apply("$multiply", low, apply("$subtract", ONE, share)),
      apply("$multiply", high, share),
    );
    return caseWhen([[or([isOnLow, call("$equal", low, high)]), low]], mean);
  }

  /** The place counts in the call's own direction. */
  private valueAt(use: AggregateCall, place: Expression): Expression {
    const isDescending = isConstant(present(use.args[2]), true);
    const ascending = isDescending ? call("$subtract", call("$add", this.totalBelow, ONE), place) : place;
    return this.add({ ...aggregateCall("arbitrary", this.ranking.value), filter: this.holds(ascending) });
  }

  private holds(place: Expression): Expression {
    const { last, count } = this.ranking;
    return and([call("$less", call("$subtract", last, count), place), call("$less_or_equal", place, last)]);
  }

  private add(use: AggregateCall): Column {
    this.calls.push(use);
    return use.output;
  }
}

function percentilesOf(node: Aggregate, spreading: Spreading): PlanNode {
  const ranking = rankValues(node, spreading);
  const picker = new PercentilePicker(ranking);
  const results = node.calls.map((use): Assignment => ({ column: use.output, value: picker.pick(use) }));
  const { calls } = picker;
  const input = filter(ranking.node, [or(calls.flatMap((use) => use.filter ?? []))]);
  return project({ kind: "aggregate", input, keys: [], calls }, results);
}

export function spreadPercentiles(node: Aggregate, spreading: Spreading): PlanNode | undefined {
  if (node.keys.length > 0 || !node.calls.some(isCountable)) return undefined;
  if (!spreading.isLarge(node.input) || !spreading.isPartitioned(node.input)) return undefined;
  const parts = splitByCalls(node, groupCalls(node.calls, countingKey), spreading).map((part) => {
    const first = present(part.calls[0]);
    if (!isCountable(first)) return separateCalls(part, spreading) ?? part;
    return isMode(first) ? modeOf(part) : percentilesOf(part, spreading);
  });
  return joinSingleRows(parts);
}
