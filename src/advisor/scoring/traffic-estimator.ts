import { optimizeByCost } from "../../optimizer/optimizer.ts";
import type { EstimateSources } from "../../optimizer/stats/estimator.ts";
import type { QueryPlan } from "../../plan/nodes.ts";
import { mapTrees, transformUp } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import type { AdvisorHost } from "../host.ts";
import { asTableLayout, clauseOf, keyOf, type Layout, RANDOM } from "../layout.ts";
import { tableId } from "../tables.ts";
import type { FactsByTable } from "../workload/join-graph.ts";
import type { Cluster, WorkloadQuery } from "../workload/workload.ts";
import { type Corrections, findUncertainFilters, measureCorrections } from "./corrections.ts";
import { type Traffic, trafficOf } from "./traffic.ts";

const NO_TRAFFIC: Traffic = { bytes: 0, exchanges: 0 };

/** Estimates one query's exchange traffic with the real optimizer. Each combination of layouts is planned once. */
export class TrafficEstimator {
  readonly query: WorkloadQuery;
  readonly tables: readonly string[];
  private readonly cluster: Cluster;
  private readonly statistics: EstimateSources["table"];
  private readonly known = new Map<string, Traffic>();
  private corrections: Corrections = { factors: new Map(), columns: new Map() };

  constructor(query: WorkloadQuery, facts: FactsByTable, cluster: Cluster) {
    this.query = query;
    this.tables = [...new Set(query.scans.map(({ table }) => table))];
    this.cluster = cluster;
    const byScan = new Map(query.scans.map(({ scan, table }) => [scan.id, present(facts.get(table)).statistics]));
    this.statistics = (scan) => byScan.get(scan.id) ?? facts.get(tableId(scan.table))?.statistics;
  }

  /**
   * Measures up to `most` uncertain filters, and returns how many. Call it before `traffic`, which caches its results.
   */
  async correct(host: AdvisorHost, most: number): Promise<number> {
    const filters = findUncertainFilters(this.query).slice(0, most);
    this.corrections = await measureCorrections(host, filters, this.statistics);
    return filters.length;
  }

  /** A hash on columns that this query neither joins nor groups by counts as random. */
  effectiveLayout(table: string, layout: Layout): Layout {
    const isUseful = this.query.scans.some(
      ({ table: own, joined, grouped }) =>
        own === table && keyOf(layout).every((name) => joined.has(name) || grouped.includes(name)),
    );
    return isUseful ? layout : RANDOM;
  }

  traffic(layoutOf: (table: string) => Layout): Traffic {
    const { plan } = this.query;
    if (!plan) return NO_TRAFFIC;
    const layouts = new Map(this.tables.map((table) => [table, this.effectiveLayout(table, layoutOf(table))]));
    const id = [...layouts.values()].map((layout) => clauseOf(layout)).join();
    const traffic =
      this.known.get(id) ??
      trafficOf(optimizeByCost(withLayouts(plan, layouts), this.statistics, this.cluster), this.corrections);
    this.known.set(id, traffic);
    return traffic;
  }

  /** How many rows the statement writes. */
  writtenRows(): number {
    const { plan, write } = this.query;
    if (!write || !plan) return write?.rows ?? 0;
    const optimized = optimizeByCost(plan, this.statistics, this.cluster);
    return optimized.planning.estimator.of(optimized.plan.root)?.rows ?? 0;
  }
}

const withLayouts = (plan: QueryPlan, layouts: ReadonlyMap<string, Layout>): QueryPlan =>
  mapTrees(plan, (tree) =>
    transformUp(tree, (node) => {
      const layout = node.kind === "scan" && layouts.get(tableId(node.table));
      return layout ? { ...node, table: { ...node.table, layout: asTableLayout(layout) } } : node;
    }),
  );
