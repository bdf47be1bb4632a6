/** What a connector implements to do part of a query's work where the data is. */
import type { Expression } from "../plan/expression.ts";
import type { PlanNode } from "../plan/nodes.ts";
import type { Json } from "../types/json.ts";
import type { StatementContext } from "./connector.ts";

/** A table that has the rows of an operator. */
export interface Pushed {
  readonly handle: Json;
  /** The field that holds each of the operator's outputs, in their order. */
  readonly fields: readonly string[];
  /** Of a filter: the predicates that Skein must still apply. */
  readonly remaining?: readonly Expression[];
  /** What EXPLAIN shows of it. */
  readonly description: string;
}

export interface Pushdown {
  /** The source is a query engine itself: a query that reads nothing else goes to it whole, whatever the estimates. */
  readonly takesWholeQueries?: boolean;
  /**
   * Offers one operator, all of whose inputs are scans of this connector's tables; those with a layout are never
   * offered. Undefined declines. Skein does not check the rows again, so they must be exactly those that it would give.
   * The optimizer may discard the result and read the old handles.
   */
  push(context: StatementContext, operator: PlanNode): Promise<Pushed | undefined>;
}
