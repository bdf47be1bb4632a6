/** Rewrites the operators that would bring very many rows to one worker, or move them all, into ones that do not. */

import type { PlanNode, QueryPlan } from "../../plan/nodes.ts";
import { mapChildren, readsWorkingTable } from "../../plan/traversal.ts";
import { isOneTask } from "../exchanges/placement.ts";
import type { Planning } from "../planning.ts";
import { spreadLargeLimit } from "./large-limits.ts";
import { fetchWideColumnsLate } from "./late-fetch.ts";
import { spreadPercentiles } from "./percentiles.ts";
import { separateCalls } from "./separate-calls.ts";
import { type Spreading, withSpreading } from "./spreading.ts";
import { dropLateRowsEarly } from "./top-per-group.ts";
import { spreadWindow } from "./windows.ts";

/** An aggregate that a window has become is spread too, as `median(x) OVER ()` must be. */
function spread(node: PlanNode, spreading: Spreading): PlanNode | undefined {
  if (node.kind === "window") return spreadWindow(node, spreading, (totals) => spread(totals, spreading) ?? totals);
  if (node.kind === "limit") return spreadLargeLimit(node, spreading) ?? fetchWideColumnsLate(node, spreading);
  if (node.kind !== "aggregate" || node.partial || node.merging) return undefined;
  return spreadPercentiles(node, spreading) ?? separateCalls(node, spreading);
}

function rewrite(node: PlanNode, spreading: Spreading): PlanNode {
  const withInputs = (parent: PlanNode): PlanNode => mapChildren(parent, (child) => rewrite(child, spreading));
  if (readsWorkingTable(node)) return withInputs(node);
  // It must see its window as it was written.
  const early = node.kind === "filter" ? dropLateRowsEarly(node, spreading) : undefined;
  const rebuilt = withInputs(early ?? node);
  return spread(rebuilt, spreading) ?? rebuilt;
}

export function spreadOperators(plan: QueryPlan, planning: Planning): QueryPlan {
  if (isOneTask(plan, planning.workers)) return plan;
  return withSpreading(plan, planning, rewrite);
}
