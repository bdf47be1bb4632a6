/**
 * The optimizer's phases, in order. They give a plan whose joins are ordered but which has no exchanges yet:
 * `exchanges/placement.ts` adds those, and does so again whenever a stage has shown its true size.
 */
import type { QueryPlan } from "../plan/nodes.ts";
import { mapTrees } from "../plan/traversal.ts";
import { validatePlan } from "../plan/validation.ts";
import type { PushedPlan } from "./connector-pushdown.ts";
import { decorrelate } from "./decorrelation/index.ts";
import { inlineShared } from "./inline-shared.ts";
import { orderJoins } from "./joins/index.ts";
import type { Planning } from "./planning.ts";
import { pushPredicates } from "./predicates/pushdown.ts";
import { pruneColumns } from "./prune-columns.ts";
import { SIMPLIFICATIONS } from "./rules/index.ts";
import { applyRules } from "./rules/rule.ts";
import { type EstimateSources, Estimator } from "./stats/estimator.ts";

/** Tests check every rewrite, so that a fault names the rule that made it. */
const VALIDATES = process.env.SKEIN_VALIDATE_PLANS === "1";

const simplify = (plan: QueryPlan): QueryPlan => mapTrees(plan, (tree) => applyRules(tree, SIMPLIFICATIONS, VALIDATES));

/** These need no statistics. Predicates are pushed twice, as the first pass reveals keys that carry them further. */
const REWRITES = [
  simplify,
  inlineShared,
  pruneColumns,
  decorrelate,
  inlineShared,
  simplify,
  pushPredicates,
  pushPredicates,
  pruneColumns,
  simplify,
];

const COST_BASED = [orderJoins, pruneColumns, simplify];

function through(
  plan: QueryPlan,
  phases: readonly ((plan: QueryPlan, planning: Planning) => QueryPlan)[],
  planning: (plan: QueryPlan) => Planning,
): QueryPlan {
  return phases.reduce((current, phase) => {
    const next = phase(current, planning(current));
    if (VALIDATES) validatePlan(next, phase.name);
    return next;
  }, plan);
}

export interface OptimizerOptions extends Omit<Planning, "estimator">, Pick<EstimateSources, "distortion"> {
  /** Gets statistics for the tables and columns that the plan still reads. */
  statistics(plan: QueryPlan): Promise<EstimateSources["table"]>;
  /** Lets connectors take over what they can of the finished plan. */
  pushdown?(plan: QueryPlan, planning: Planning): Promise<PushedPlan>;
}

export interface OptimizedPlan {
  readonly plan: QueryPlan;
  readonly planning: Planning;
}

type Cluster = Omit<OptimizerOptions, "statistics" | "pushdown">;

const knowing =
  (table: EstimateSources["table"], { distortion, ...cluster }: Cluster) =>
  ({ shared }: QueryPlan): Planning => ({ ...cluster, estimator: new Estimator({ table, shared, distortion }) });

/** The phases that depend on neither statistics nor the tables' layouts. */
export const rewritePlan = (analyzed: QueryPlan, cluster: Cluster): QueryPlan =>
  through(
    analyzed,
    REWRITES,
    knowing(() => undefined, cluster),
  );

/** The phases that do. The advisor runs them on one rewritten plan for many layouts. */
export function optimizeByCost(rewritten: QueryPlan, table: EstimateSources["table"], cluster: Cluster): OptimizedPlan {
  const planning = knowing(table, cluster);
  const plan = through(rewritten, COST_BASED, planning);
  return { plan, planning: planning(plan) };
}

export async function optimize(
  analyzed: QueryPlan,
  { statistics, pushdown, ...cluster }: OptimizerOptions,
): Promise<OptimizedPlan> {
  const rewritten = rewritePlan(analyzed, cluster);
  const optimized = optimizeByCost(rewritten, await statistics(rewritten), cluster);
  const pushed = await pushdown?.(optimized.plan, optimized.planning);
  return pushed ? { plan: pushed.plan, planning: knowing(pushed.table, cluster)(pushed.plan) } : optimized;
}
