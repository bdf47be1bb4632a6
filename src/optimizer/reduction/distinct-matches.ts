/**
 * A semi, anti or mark join asks only whether a row has a match. So where the side that it searches has to move, and
 * repeats few rows many times, only the distinct ones go.
 */

import { hasEqualVariants } from "../../functions/representation.ts";
import { isVolatile } from "../../plan/expression-traits.ts";
import type { Side } from "../../plan/joins.ts";
import { distinct } from "../../plan/node-builders.ts";
import type { Join, JoinType, PlanNode, QueryPlan } from "../../plan/nodes.ts";
import { outputsOf, readsWorkingTable, rewriteTrees, transformUp } from "../../plan/traversal.ts";
import { isHashable } from "../../types/sql-type.ts";
import { ExchangePlacer } from "../exchanges/placement.ts";
import type { Planning } from "../planning.ts";

/** Fewer rows move in less time than a further stage takes. */
const MIN_ROWS = 100_000;
/** Of the rows, if every worker has every distinct one. */
const MAX_KEPT_SHARE = 0.25;

const SEARCHED_SIDES: Partial<Record<JoinType, Side>> = {
  semi: "right",
  anti: "right",
  mark: "right",
  right_semi: "left",
  right_anti: "left",
};

export function moveDistinctMatches(plan: QueryPlan, planning: Planning): QueryPlan {
  const { estimator, settings, workers } = planning;
  if (workers === 1 || settings.joinReordering !== "automatic") return plan;
  const placer = new ExchangePlacer(plan.shared, planning);

  function reduce(join: Join, side: Side): PlanNode {
    const rows = estimator.of(join[side])?.rows ?? 0;
    const columns = outputsOf(join[side]);
    const isExact = columns.every(({ type }) => isHashable(type) && !hasEqualVariants(type));
    if (rows < MIN_ROWS || columns.length === 0 || !isExact || join.conditions.some(isVolatile)) return join;
    const reduced = distinct(join[side], columns);
    if ((estimator.of(reduced)?.rows ?? rows) * workers > rows * MAX_KEPT_SHARE || readsWorkingTable(join)) return join;
    const placed = placer.place(join) as Join;
    return placed[SEARCHED_SIDES[placed.type] ?? side].kind === "exchange" ? { ...join, [side]: reduced } : join;
  }

  return rewriteTrees(plan, (tree) =>
    transformUp(tree, (node) => {
      const side = node.kind === "join" && SEARCHED_SIDES[node.type];
      return side ? reduce(node, side) : node;
    }),
  );
}
