/**
 * The optimizer's phases, in order. They give a plan whose joins are ordered but which has no exchanges yet:
 * `exchanges/placement.ts` adds those, and does so again whenever a stage has shown its true size.
 */

import { BudgetExceeded, createPacer, withinBudget } from "../config/planning-budget.ts";
import type { QueryPlan } from "../plan/nodes.ts";
import { mapTrees } from "../plan/traversal.ts";
import { VALIDATES_PLANS, validatePlan } from "../plan/validation.ts";
import type { PushedPlan } from "./connector-pushdown.ts";
import { decorrelate } from "./decorrelation/index.ts";
import { markFewRows } from "./few-rows.ts";
import { markFiniteDates } from "./finite-dates.ts";
import { cascadeGroupingSets } from "./grouping-sets/cascade.ts";
import { inlineCostlyToKeep, inlineShared } from "./inline-shared.ts";
import { orderJoins } from "./joins/index.ts";
import { buildOnInvariants } from "./joins/recursive-joins.ts";
import { dropDependentKeys } from "./keys/groupings.ts";
import { addGuarantees, applyKeys } from "./keys/index.ts";
import { chooseLayouts } from "./layouts/index.ts";
import { Recall } from "./learning/recall.ts";
import { narrowDecimals } from "./narrow-decimals.ts";
import { splitNumerics } from "./numerics/split-numerics.ts";
import type { Planning } from "./planning.ts";
import { pushPredicates } from "./predicates/pushdown.ts";
import { prefilterJson } from "./prefilter-json.ts";
import { pruneColumns } from "./prune-columns.ts";
import { moveDistinctMatches } from "./reduction/distinct-matches.ts";
import { aggregateEarly } from "./reduction/eager-aggregation.ts";
import { computeKeysLate } from "./reduction/late-keys.ts";
import { collectLeadingElements } from "./reduction/leading-elements.ts";
import { splitPivots } from "./reduction/pivots.ts";
import { cutOffRanks } from "./reduction/rank-cutoffs.ts";
import { reduceBeforeGrouping } from "./reduction/semi-join-reduction.ts";
import { shareCommonAggregates } from "./reuse/common-aggregates.ts";
import { fuseAggregates } from "./reuse/fused-aggregates.ts";
import { shareRestrictedScans } from "./reuse/restricted-scans.ts";
import { SIMPLIFICATIONS } from "./rules/index.ts";
import { applyRules } from "./rules/rule.ts";
import { shareJsonParsing } from "./share-json-parsing.ts";
import { splitDeepExpressions } from "./split-deep-expressions.ts";
import { spreadOperators } from "./spreading/index.ts";
import { type EstimateSources, Estimator } from "./stats/estimator.ts";
import { unwrapTimeComparisons } from "./time-ranges/index.ts";
import { computeVolatileBelowWindows } from "./volatile-windows.ts";

const simplify = (plan: QueryPlan): QueryPlan =>
  mapTrees(plan, (tree) => applyRules(tree, SIMPLIFICATIONS, VALIDATES_PLANS));

type Phase = (plan: QueryPlan, planning: Planning) => QueryPlan;

/** In a nested list, the later phases run only if the first one changed the plan. */
type Phases = readonly (Phase | readonly [Phase, ...Phase[]])[];

/** These need no statistics. Predicates are pushed twice, as the first pass reveals keys that carry them further. */
const REWRITES: Phases = [
  simplify,
  inlineShared,
  pruneColumns,
  decorrelate,
  inlineShared,
  simplify,
  [splitNumerics, pruneColumns, simplify],
  pushPredicates,
  unwrapTimeComparisons,
  pushPredicates,
  pruneColumns,
  simplify,
];

const COST_BASED: Phases = [
  [addGuarantees, pruneColumns],
  [applyKeys, simplify, pushPredicates, applyKeys, pruneColumns, simplify, pruneColumns],
  [inlineCostlyToKeep, simplify, pushPredicates, pruneColumns],
  [fuseAggregates, pushPredicates, pruneColumns, simplify],
  [cascadeGroupingSets, inlineShared, pruneColumns, simplify],
  orderJoins,
  shareCommonAggregates,
  [reduceBeforeGrouping, pruneColumns, orderJoins],
  [shareRestrictedScans, pushPredicates, pruneColumns],
  splitPivots,
  [aggregateEarly, pruneColumns, orderJoins],
  pruneColumns,
  simplify,
  // No phase after this one may add a field to a scan.
  chooseLayouts,
];

// After the connectors have taken what they can, as they know none of these forms.
const AFTER_PUSHDOWN: Phases = [
  [dropDependentKeys, pruneColumns],
  [cutOffRanks, pruneColumns, simplify],
  [computeKeysLate, pruneColumns],
  collectLeadingElements,
];

const FOR_SEVERAL_WORKERS: Phases = [
  moveDistinctMatches,
  computeVolatileBelowWindows,
  [spreadOperators, pruneColumns, simplify],
];

// Last, since no connector knows the operator that narrowing brings in.
const FOR_THE_KERNEL: Phases = [
  buildOnInvariants,
  narrowDecimals,
  markFiniteDates,
  prefilterJson,
  [shareJsonParsing, pruneColumns],
  markFewRows,
  splitDeepExpressions,
];

/** Yields after each phase, so that the caller can let other work in. */
type PhaseRun = Generator<void, QueryPlan>;

function* runPhases(plan: QueryPlan, phases: Phases, planning: (plan: QueryPlan) => Planning): PhaseRun {
  let current = plan;
  for (const entry of phases) {
    const [phase, ...later] = typeof entry === "function" ? [entry] : entry;
    const next = withinBudget(() => phase(current, planning(current)));
    yield;
    if (next === current) continue;
    if (VALIDATES_PLANS) validatePlan(next, phase.name);
    current = yield* runPhases(next, later, planning);
  }
  return current;
}

/** The plan is right without these phases, so one that is over its budget is left out. */
function* runOptionalPhases(plan: QueryPlan, phases: Phases, planning: (plan: QueryPlan) => Planning): PhaseRun {
  let current = plan;
  for (const entry of phases) {
    try {
      current = yield* runPhases(current, [entry], planning);
    } catch (error) {
      if (!(error instanceof BudgetExceeded)) throw error;
      yield;
    }
  }
  return current;
}

function runToEnd(run: PhaseRun): QueryPlan {
  for (;;) {
    const { done, value } = run.next();
    if (done) return value;
  }
}

async function runWithPauses(run: PhaseRun, signal: AbortSignal | undefined): Promise<QueryPlan> {
  const pace = createPacer(signal);
  for (;;) {
    const { done, value } = run.next();
    if (done) return value;
    await pace();
  }
}

export interface OptimizerOptions extends Omit<Planning, "estimator">, Pick<EstimateSources, "distortion"> {
  /** Gets statistics for the tables and columns that the plan still reads. */
  statistics(plan: QueryPlan): Promise<EstimateSources["table"]>;
  /** Lets connectors take over what they can of the finished plan. */
  pushdown?(plan: QueryPlan, planning: Planning): Promise<PushedPlan>;
  readonly signal?: AbortSignal;
}

export interface OptimizedPlan {
  readonly plan: QueryPlan;
  readonly planning: Planning;
}

type Cluster = Omit<OptimizerOptions, "statistics" | "pushdown" | "signal">;

const withStatistics =
  (table: EstimateSources["table"], { distortion, ...cluster }: Cluster, recall?: Recall) =>
  ({ shared }: QueryPlan): Planning => ({
    ...cluster,
    estimator: new Estimator({ table, shared, distortion, recall }),
  });

const runRewrites = (analyzed: QueryPlan, cluster: Cluster): PhaseRun =>
  runPhases(
    analyzed,
    REWRITES,
    withStatistics(() => undefined, cluster),
  );

/** The phases that depend on neither statistics nor the tables' layouts. */
export const rewritePlan = (analyzed: QueryPlan, cluster: Cluster): QueryPlan =>
  runToEnd(runRewrites(analyzed, cluster));

/** The phases that do. The advisor runs them on one rewritten plan for many layouts. */
export function optimizeByCost(rewritten: QueryPlan, table: EstimateSources["table"], cluster: Cluster): OptimizedPlan {
  const planning = withStatistics(table, cluster, Recall.of(rewritten, table, cluster));
  // Of the kernel's forms, only the shared parsing changes what a stage sends, and the signatures of its sizes.
  const phases: Phases = [...COST_BASED, ...AFTER_PUSHDOWN, ...FOR_SEVERAL_WORKERS, [shareJsonParsing, pruneColumns]];
  const plan = runToEnd(runOptionalPhases(rewritten, phases, planning));
  return { plan, planning: planning(plan) };
}

export async function optimize(
  analyzed: QueryPlan,
  { statistics, pushdown, signal, ...cluster }: OptimizerOptions,
): Promise<OptimizedPlan> {
  const rewritten = await runWithPauses(runRewrites(analyzed, cluster), signal);
  const table = await statistics(rewritten);
  const recall = Recall.of(rewritten, table, cluster);
  if (recall) await recall.sizes.load();
  const byCost = withStatistics(table, cluster, recall);
  const ordered = await runWithPauses(runOptionalPhases(rewritten, COST_BASED, byCost), signal);
  const pushed = await pushdown?.(ordered, byCost(ordered));
  const planning = withStatistics(pushed?.table ?? table, cluster, recall);
  const last = [...AFTER_PUSHDOWN, ...FOR_SEVERAL_WORKERS, ...FOR_THE_KERNEL];
  const plan = await runWithPauses(runOptionalPhases(pushed?.plan ?? ordered, last, planning), signal);
  recall?.endPlanning();
  return { plan, planning: planning(plan) };
}
