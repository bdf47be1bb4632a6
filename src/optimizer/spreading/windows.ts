/** A window without PARTITION BY, as operators that all workers share. */

import { overloadsOf } from "../../functions/table.ts";
import { aggregateCall, asAggregate, ORDER_FREE, rankingCall, writtenName } from "../../plan/aggregates.ts";
import type { Expression } from "../../plan/expression.ts";
import { bigint, call, cast } from "../../plan/expression-builders.ts";
import { isVolatile } from "../../plan/expression-traits.ts";
import { extend, join } from "../../plan/node-builders.ts";
import type { Aggregate, AggregateCall, Assignment, PlanNode, Window, WindowCall } from "../../plan/nodes.ts";
import { expressionsOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { DOUBLE } from "../../types/sql-type.ts";
import { MAX_REACH, windowInBlocks } from "./blocks.ts";
import { carriedValue } from "./carries.ts";
import { reachOf, readsAllRows, readsPeers } from "./frames.ts";
import { RangedRows } from "./ranged-rows.ts";
import { orderFingerprint, overCopy, type Spreading } from "./spreading.ts";

type AggregateRewrite = (totals: Aggregate) => PlanNode;

/** Whether the call needs nothing but an aggregate of all rows. */
function isTotal(use: WindowCall): boolean {
  const name = writtenName(use);
  if (name === "ratio_to_report") return true;
  const isAggregate = overloadsOf(use.name)[use.overload]?.kind === "aggregate";
  return isAggregate && readsAllRows(use) && (use.orderBy.length === 0 || ORDER_FREE.has(name));
}

const isNearby = (use: WindowCall): boolean => (reachOf(use) ?? Infinity) <= MAX_REACH;

function totalOf(use: WindowCall): { total: AggregateCall; value: Expression } {
  if (writtenName(use) !== "ratio_to_report") {
    const total = asAggregate(use);
    return { total, value: total.output };
  }
  const total = aggregateCall("sum", ...use.args);
  const divisor = call("nullif", total.output, cast(bigint(0), DOUBLE));
  return { total, value: call("$divide", present(use.args[0]), divisor) };
}

function withTotals(
  input: PlanNode,
  calls: readonly WindowCall[],
  spreading: Spreading,
  spreadTotals: AggregateRewrite,
): PlanNode {
  if (calls.length === 0) return input;
  const rows = spreading.share(input);
  const parts = calls.map((use) => ({ column: use.output, ...totalOf(use) }));
  const totals = overCopy<Aggregate>(
    { kind: "aggregate", input: rows.node, keys: [], calls: parts.map(({ total }) => total) },
    rows.copy(),
  );
  return extend(
    join("inner", rows.node, spreadTotals(totals)),
    parts.map(({ column, value }) => ({ column, value })),
  );
}

/** The calls have one order. */
function withOrderedCalls(input: PlanNode, calls: readonly WindowCall[], spreading: Spreading): PlanNode {
  const rows = new RangedRows(present(calls[0]).orderBy, spreading.planning.estimator.of(input));
  const nearby = calls.filter(isNearby);
  const number = rankingCall("row_number", rows.orderBy);
  const carried = [...calls.filter((use) => !isNearby(use)), ...(nearby.length > 0 ? [number] : [])];
  const results = carried.map((use): Assignment => ({ column: use.output, value: present(carriedValue(use, rows)) }));
  const ranged = rows.plan(input, results, !carried.some(readsPeers), spreading);
  return nearby.length > 0 ? windowInBlocks(ranged, number.output, nearby, spreading.planning) : ranged;
}

function obstacleTo(use: WindowCall, { isWrite }: Spreading): string | undefined {
  if (isTotal(use)) return undefined;
  const name = writtenName(use).replace("$", "");
  if (use.orderBy.length === 0) {
    if (readsPeers(use)) return `without ORDER BY, all rows are peers for ${name}`;
    // So the rows of a file get a sequence's values in their order.
    if (isWrite) return "the rows to write are numbered as they come";
  }
  const canSpread = isNearby(use) || carriedValue(use, new RangedRows(use.orderBy)) !== undefined;
  return canSpread ? undefined : `${name} may read rows at any distance, and no carry can stand for them`;
}

export function spreadWindow(
  window: Window,
  spreading: Spreading,
  spreadTotals: AggregateRewrite = (totals) => totals,
): PlanNode | undefined {
  const isGlobal = window.partitionBy.every(({ kind }) => kind === "constant");
  if (!isGlobal || window.partial || window.gathered || !spreading.isPartitioned(window.input)) return undefined;
  if (expressionsOf(window).some(isVolatile)) return undefined;
  if (!spreading.isLarge(window.input)) return { ...window, gathered: "few rows are expected" };
  const { input, calls } = window;
  const gathered = calls.map((use) => obstacleTo(use, spreading)).find((reason) => reason !== undefined);
  if (gathered) return { ...window, gathered };
  const ordered = calls.filter((use) => !isTotal(use));
  let node = withTotals(input, calls.filter(isTotal), spreading, spreadTotals);
  for (const order of new Set(ordered.map(({ orderBy }) => orderFingerprint(orderBy)))) {
    const own = ordered.filter(({ orderBy }) => orderFingerprint(orderBy) === order);
    node = withOrderedCalls(node, own, spreading);
  }
  return node;
}
