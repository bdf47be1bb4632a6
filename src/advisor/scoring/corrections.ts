/**
 * The optimizer can only guess how many rows pass a LIKE or a HAVING, and one bad guess can decide a layout. Such
 * filters are run once. Plans are still chosen by the guess, as they will be; their stages get the corrected sizes.
 */
import { type Estimate, withRows } from "../../optimizer/stats/estimate.ts";
import { type EstimateSources, Estimator } from "../../optimizer/stats/estimator.ts";
import { asComparison, underlyingColumn } from "../../plan/constraint.ts";
import type { Expression } from "../../plan/expression.ts";
import { fingerprint } from "../../plan/expression-traits.ts";
import type { Filter, PlanNode, QueryPlan } from "../../plan/nodes.ts";
import { nodesOf, treesOf } from "../../plan/traversal.ts";
import type { AdvisorHost } from "../host.ts";
import { countPassing } from "../keys/measurement.ts";

/** By the fingerprint of a predicate: the true rows of its filter over the estimated. */
export type Corrections = ReadonlyMap<string, number>;

export class CorrectedEstimator extends Estimator {
  private readonly corrections: Corrections;

  constructor(sources: EstimateSources, corrections: Corrections) {
    super(sources);
    this.corrections = corrections;
  }

  override of(node: PlanNode): Estimate | undefined {
    const estimate = super.of(node);
    if (!estimate || node.kind !== "filter") return estimate;
    const factor = node.predicates.reduce(
      (product, each) => product * (this.corrections.get(fingerprint(each)) ?? 1),
      1,
    );
    const most = this.of(node.input)?.rows ?? Infinity;
    return factor === 1 ? estimate : withRows(estimate, Math.max(1, Math.min(most, estimate.rows * factor)));
  }
}

/** Statistics answer only for a stored column that is compared with constants. */
function guessedPredicate({ input, predicates }: Filter): Expression | undefined {
  return predicates.find((predicate) => {
    const compared = asComparison(predicate)?.value;
    return input.kind !== "scan" || !compared || !underlyingColumn(compared);
  });
}

/** Those over one table, which are cheap to run and the same in every plan of the query. */
export const guessedFilters = (plan: QueryPlan): Filter[] =>
  treesOf(plan)
    .flatMap(nodesOf)
    .filter((node) => node.kind === "filter")
    .filter(
      (node) => guessedPredicate(node) && nodesOf(node).every((below) => below.kind === "scan" || "input" in below),
    );

/** A filter that fails on the data keeps its guess. */
export async function measureCorrections(
  host: AdvisorHost,
  filters: readonly Filter[],
  table: EstimateSources["table"],
): Promise<Corrections> {
  const estimator = new Estimator({ table, shared: new Map() });
  const corrections = new Map<string, number>();
  for (const filter of filters) {
    const [predicate, before, after] = [guessedPredicate(filter), estimator.of(filter.input), estimator.of(filter)];
    const counts = await countPassing(host, filter).catch(() => host.context.signal.throwIfAborted());
    if (!predicate || !before?.rows || !after?.rows || !counts?.rows) continue;
    corrections.set(fingerprint(predicate), counts.passing / counts.rows / (after.rows / before.rows));
  }
  return corrections;
}
