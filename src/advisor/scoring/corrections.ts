/**
 * Corrects cardinality estimates by measuring. Statistics give no selectivity for LIKE or HAVING and miss correlated
 * columns, and one bad estimate can decide a layout. Plans are still chosen from the uncorrected estimates, as they
 * will be at run time; only the sizes of their stages are corrected.
 */
import { type ColumnEstimate, type Estimate, estimateOf, withRows } from "../../optimizer/stats/estimate.ts";
import { type EstimateSources, Estimator } from "../../optimizer/stats/estimator.ts";
import { groupsOf } from "../../optimizer/stats/groups.ts";
import { asComparison, underlyingColumn } from "../../plan/constraint.ts";
import type { Column, ColumnId, Expression } from "../../plan/expression.ts";
import { fingerprint } from "../../plan/expression-traits.ts";
import type { Aggregate, Filter, PlanNode } from "../../plan/nodes.ts";
import { nodesOf, treesOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import type { AdvisorHost } from "../host.ts";
import { countPassing } from "../keys/measurement.ts";
import type { WorkloadQuery } from "../workload/workload.ts";

type Values = Pick<ColumnEstimate, "distinct" | "source">;

export interface Corrections {
  /** By the fingerprint of a predicate: the true rows of its filter over the estimated. */
  readonly factors: ReadonlyMap<string, number>;
  /** Distinct counts of grouping columns after their filter. `source.rows` counts their combinations. */
  readonly columns: ReadonlyMap<ColumnId, Values>;
}

/** Where columns enter a fragment, and where the estimator revises them. */
const REESTIMATED_KINDS: readonly PlanNode["kind"][] = ["scan", "remote", "filter", "aggregate"];

/**
 * Uses the measured distinct counts. Only for grouping: it detaches those columns from their table, which skews joins.
 */
class ValueEstimator extends Estimator {
  private readonly counted: Corrections["columns"];

  constructor(sources: EstimateSources, counted: Corrections["columns"]) {
    super(sources);
    this.counted = counted;
  }

  override of(node: PlanNode): Estimate | undefined {
    const estimate = super.of(node);
    if (!estimate || !REESTIMATED_KINDS.includes(node.kind)) return estimate;
    const columns = [...estimate.columns].map(([id, column]) => [id, { ...column, ...this.counted.get(id) }] as const);
    return { ...estimate, columns: new Map(columns) };
  }
}

export class CorrectedEstimator extends Estimator {
  private readonly factors: Corrections["factors"];
  private readonly values: Estimator;

  constructor(sources: EstimateSources, { factors, columns }: Corrections) {
    super(sources);
    this.factors = factors;
    this.values = new ValueEstimator(sources, columns);
  }

  override of(node: PlanNode): Estimate | undefined {
    const estimate = super.of(node);
    if (!estimate || (node.kind !== "filter" && node.kind !== "aggregate") || this.isObserved(node)) return estimate;
    const inputRows = this.of(node.input)?.rows ?? Infinity;
    const rows =
      node.kind === "filter"
        ? node.predicates.reduce((product, each) => product * (this.factors.get(fingerprint(each)) ?? 1), estimate.rows)
        : Math.min(estimate.rows, this.countedGroups(node, inputRows));
    return withRows(estimate, Math.max(1, Math.min(inputRows, rows)));
  }

  private countedGroups({ input, keys }: Aggregate, rows: number): number {
    const values = this.values.of(input);
    return values
      ? groupsOf(
          keys.map((key) => estimateOf(key, values)),
          { ...values, rows },
        ).rows
      : Infinity;
  }
}

/**
 * A filter whose selectivity statistics cannot give. It has no predicates if only its grouping columns are measured.
 */
export interface UncertainFilter {
  readonly filter: Filter;
  /** The columns of its table that are grouped by. */
  readonly grouped: readonly Column[];
}

/** Statistics give a selectivity only for a stored column that is compared with constants. */
function isGuessed(predicate: Expression, { input }: Filter): boolean {
  const compared = asComparison(predicate)?.value;
  return input.kind !== "scan" || !compared || !underlyingColumn(compared);
}

/** Only filters over one table, which are cheap to run and the same in every plan of the query. */
export function findUncertainFilters({ plan, scans }: WorkloadQuery): UncertainFilter[] {
  const filters = (plan ? treesOf(plan).flatMap(nodesOf) : []).filter((node) => node.kind === "filter");
  const unfiltered = scans
    .filter(({ scan }) => !filters.some(({ input }) => input === scan))
    .map(({ scan }): Filter => ({ kind: "filter", input: scan, predicates: [] }));
  return [...filters, ...unfiltered].flatMap((filter) => {
    const use = scans.find(({ scan }) => scan === filter.input);
    const fields = use?.scan.fields.filter(({ field }) => use.grouped.includes(field)) ?? [];
    const isUncertain =
      fields.length > (filter.predicates.length > 0 ? 0 : 1) ||
      filter.predicates.some((predicate) => isGuessed(predicate, filter));
    const readsOneTable = nodesOf(filter).every((below) => below.kind === "scan" || "input" in below);
    return isUncertain && readsOneTable ? [{ filter, grouped: fields.map(({ column }) => column) }] : [];
  });
}

/** A filter that fails on the data keeps its estimate. */
export async function measureCorrections(
  host: AdvisorHost,
  filters: readonly UncertainFilter[],
  table: EstimateSources["table"],
): Promise<Corrections> {
  const estimator = new Estimator({ table, shared: new Map() });
  const factors = new Map<string, number>();
  const columns = new Map<ColumnId, Values>();
  for (const { filter, grouped } of filters) {
    const before = estimator.of(filter.input);
    const after = estimator.of(filter);
    const counts = await countPassing(host, filter, grouped).catch(() => host.context.signal.throwIfAborted());
    if (!before?.rows || !after?.rows || !counts?.rows) continue;
    const [predicate] = filter.predicates;
    if (predicate) factors.set(fingerprint(predicate), counts.passing / counts.rows / (after.rows / before.rows));
    const source = { rows: counts.combinations };
    for (const [index, { id }] of grouped.entries())
      columns.set(id, { distinct: present(counts.distinct[index]), source });
  }
  return { factors, columns };
}
