/**
 * Gives each scan the layout that it is to read. The joins were ordered with the same alternatives in view, but the scans
 * keep the table until now, so that the phases between can still merge them and add fields to them.
 */

import type { PlanNode, QueryPlan } from "../../plan/nodes.ts";
import { nodesOf, treesOf } from "../../plan/traversal.ts";
import { addOutputExchange } from "../exchanges/placement.ts";
import type { Planning } from "../planning.ts";
import { hasLayouts } from "./scans.ts";
import type { Variant } from "./search.ts";
import { LayoutSearch } from "./search.ts";

/** How many times the rest of a plan is searched again, for another distribution of a shared subplan. */
const MAX_TRIALS = 8;

export const offersLayouts = (plan: QueryPlan): boolean => treesOf(plan).flatMap(nodesOf).some(hasLayouts);

interface SharedSearch {
  readonly search: LayoutSearch;
  /** The variant that each shared subplan has been given. */
  readonly chosen: ReadonlyMap<number, Variant>;
}

/** A search in which each shared subplan has its cheapest layouts, unless `fixed` says which of its variants it has. */
export function searchLayouts(
  plan: QueryPlan,
  planning: Planning,
  fixed: ReadonlyMap<number, number> = new Map(),
): SharedSearch {
  const shared = new Map<number, PlanNode>();
  const chosen = new Map<number, Variant>();
  const search = new LayoutSearch(shared, planning);
  for (const [id, tree] of plan.shared) {
    const variant = search.variantsOf(tree)[fixed.get(id) ?? 0] ?? search.cheapest(tree);
    chosen.set(id, variant);
    shared.set(id, variant.tree);
  }
  return { search, chosen };
}

interface Choice {
  readonly plan: QueryPlan;
  readonly cost: number;
  readonly search: LayoutSearch;
  readonly fixed: ReadonlyMap<number, number>;
}

function choose(plan: QueryPlan, planning: Planning, fixed: Choice["fixed"]): Choice {
  const { search, chosen } = searchLayouts(plan, planning, fixed);
  const roots = search.variantsOf(plan.root).map(({ tree, placed }) => ({
    tree,
    cost: search.costOf(planning.workers > 1 ? addOutputExchange(placed, plan, planning) : placed),
  }));
  const root = roots.reduce((best, each) => (each.cost < best.cost ? each : best));
  const shared = new Map([...chosen].map(([id, { tree }]) => [id, tree]));
  const cost = [...chosen.values()].reduce((sum, variant) => sum + variant.cost, root.cost);
  return { plan: { ...plan, shared, root: root.tree }, cost, search, fixed };
}

export function chooseLayouts(plan: QueryPlan, planning: Planning): QueryPlan {
  if (!offersLayouts(plan)) return plan;
  let best = choose(plan, planning, new Map());
  const trials = [...plan.shared].flatMap(([id, tree]) =>
    [...best.search.variantsOf(tree).keys()].slice(1).map((position) => [id, position] as const),
  );
  for (const trial of trials.slice(0, MAX_TRIALS)) {
    const other = choose(plan, planning, new Map([...best.fixed, trial]));
    if (other.cost < best.cost) best = other;
  }
  return best.plan;
}
