import { aggregateCall, functionUse } from "../../plan/aggregates.ts";
import type { Column, Expression } from "../../plan/expression.ts";
import { copyColumn, newColumn, readsOnly } from "../../plan/expression.ts";
import { bigint, call } from "../../plan/expression-builders.ts";
import { fingerprint } from "../../plan/expression-traits.ts";
import { extend, join } from "../../plan/node-builders.ts";
import type {
  Aggregate,
  AggregateCall,
  Assignment,
  Frame,
  FunctionUse,
  PlanNode,
  SortKey,
  Window,
  WindowCall,
} from "../../plan/nodes.ts";
import { outputIds } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { BIGINT } from "../../types/sql-type.ts";
import type { Estimate } from "../stats/estimate.ts";
import { overCopy, type Spreading } from "./spreading.ts";

/** The ranges that a carry comes from. */
export type Span = "before" | "after" | "all";

const FIRST = { kind: "unboundedPreceding" } as const;
const LAST = { kind: "unboundedFollowing" } as const;

function frameOver(span: Span): Frame {
  const offset = bigint(1);
  return {
    unit: "rows",
    start: span === "after" ? { kind: "following", offset } : FIRST,
    end: span === "before" ? { kind: "preceding", offset } : LAST,
  };
}

/** Adds the call unless an equal one is there, and gives its column. */
function addCall<C extends WindowCall>(calls: Map<string, C>, use: C): Column {
  const { name, args, filter, frame } = use;
  const key = JSON.stringify([name, args.map(fingerprint), filter && fingerprint(filter), frame]);
  if (!calls.has(key)) calls.set(key, use);
  return present(calls.get(key)).output;
}

/**
 * Rows that are cut into ranges of one order. Each range computes its window alone, and is summed up in one row. Those
 * few rows give each range its carry: what it needs to know of the others.
 */
export class RangedRows {
  readonly orderBy: readonly SortKey[];
  readonly estimate: Estimate | undefined;
  private readonly locals = new Map<string, WindowCall>();
  private readonly summaries = new Map<string, AggregateCall>();
  private readonly carries = new Map<string, WindowCall>();
  private readonly range = newColumn("range", BIGINT);
  private readonly summarized = newColumn("range", BIGINT);

  constructor(orderBy: readonly SortKey[], estimate?: Estimate) {
    this.estimate = estimate;
    this.orderBy = orderBy;
  }

  /** The call's value within the row's own range. */
  local(use: FunctionUse, frame?: Frame): Column {
    return addCall(this.locals, { ...use, output: copyColumn(use.output), orderBy: this.orderBy, frame });
  }

  /** The function `merge` over the summaries of the ranges in a span. */
  carry(summary: AggregateCall, merge: string, span: Span): Column {
    const use = functionUse(merge, [addCall(this.summaries, summary)]);
    const orderBy = [{ value: this.summarized, descending: false, nullsFirst: false }];
    return addCall(this.carries, { ...use, orderBy, frame: frameOver(span) });
  }

  /** The sum of a count over the ranges in a span. */
  count(span: Span, summary = aggregateCall("count")): Expression {
    return call("coalesce", this.carry(summary, "sum", span), bigint(0));
  }

  /** The input with more columns, which are computed from the locals and carries. */
  plan(input: PlanNode, results: readonly Assignment[], spreadsTies: boolean, spreading: Spreading): PlanNode {
    const { orderBy, range, summarized } = this;
    const ranges: PlanNode = { kind: "ranges", input, orderBy, column: range, spreadsTies };
    const withLocals = (node: PlanNode): PlanNode => ({
      kind: "window",
      input: node,
      partitionBy: [range],
      calls: [...this.locals.values()],
    });
    if (this.carries.size === 0) return extend(withLocals(ranges), results);
    const calls = [...this.summaries.values()];
    // The ranges are kept anyway, but the window's rows would be written once more.
    const readsLocals = !calls.every(({ args }) => args.every((value) => readsOnly(value, outputIds(ranges))));
    const rows = spreading.share(readsLocals ? withLocals(ranges) : ranges);
    const copy = rows.copy();
    const keyed = { ...copy, node: extend(copy.node, [{ column: summarized, value: copy.copyOf(range) }]) };
    const summaries = overCopy<Aggregate>({ kind: "aggregate", input: rows.node, keys: [summarized], calls }, keyed);
    const carries: Window = {
      kind: "window",
      input: summaries,
      partitionBy: [],
      calls: [...this.carries.values()],
      gathered: "it has one row for each range",
    };
    const local = readsLocals ? rows.node : withLocals(rows.node);
    return extend(join("inner", local, carries, [call("$equal", range, summarized)]), results);
  }
}
