/**
 * Spares a repeated statement its optimization. The statement is still analyzed each time, which checks the user's rights
 * and puts the schema and the session into the plan. The optimizer sees only that plan, the settings, the zone, the cluster,
 * the tables' statistics and the observed sizes, so its result stands for as long as those are the same.
 */

import { isDeepStrictEqual } from "node:util";
import { LRUCache } from "lru-cache";
import { areEquivalent } from "../plan/equivalence.ts";
import type { QueryPlan } from "../plan/nodes.ts";
import { nodesOf, treesOf } from "../plan/traversal.ts";
import { type OptimizedPlan, type OptimizerOptions, optimize } from "./optimizer.ts";
import type { EstimateSources } from "./stats/estimator.ts";

const MAX_PLANS = 200;

interface LoadedStatistics {
  /** The plan that they were loaded for. */
  readonly rewritten: QueryPlan;
  readonly table: EstimateSources["table"];
}

interface CachedPlan extends LoadedStatistics {
  readonly analyzed: QueryPlan;
  readonly optimized: OptimizedPlan;
}

async function stillHolds(cached: CachedPlan, analyzed: QueryPlan, options: OptimizerOptions): Promise<boolean> {
  const { settings, workers, isLocal, timeZone, observedSizes, estimator } = cached.optimized.planning;
  const isSameCluster = workers === options.workers && isLocal === options.isLocal;
  const isSameSession = timeZone === options.timeZone && isDeepStrictEqual(settings, options.settings);
  if (!isSameCluster || !isSameSession || !areEquivalent(cached.analyzed, analyzed)) return false;
  if (observedSizes !== options.observedSizes || estimator.sources.recall?.isOutdated()) return false;
  const table = await options.statistics(cached.rewritten);
  return treesOf(cached.rewritten)
    .flatMap(nodesOf)
    .every((node) => node.kind !== "scan" || isDeepStrictEqual(table(node), cached.table(node)));
}

/** Not for plans that a connector takes part in, since it is asked anew each time. */
export class PlanCache {
  /** A statement that comes only once does not push out those that are repeated. */
  private readonly seen = new WeakSet<object>();
  private readonly plans = new LRUCache<object, CachedPlan>({ max: MAX_PLANS });

  /** `syntax` is the same object for each run of a statement. */
  async optimize(syntax: object, analyzed: QueryPlan, options: OptimizerOptions): Promise<OptimizedPlan> {
    const cached = this.plans.get(syntax);
    if (cached && (await stillHolds(cached, analyzed, options))) return cached.optimized;
    let loaded: LoadedStatistics | undefined;
    const statistics: OptimizerOptions["statistics"] = async (rewritten) => {
      loaded = { rewritten, table: await options.statistics(rewritten) };
      return loaded.table;
    };
    const optimized = await optimize(analyzed, { ...options, statistics });
    if (loaded && this.seen.has(syntax)) this.plans.set(syntax, { ...loaded, analyzed, optimized });
    this.seen.add(syntax);
    return optimized;
  }
}
