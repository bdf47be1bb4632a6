import { placeExchanges } from "../../optimizer/exchanges/placement.ts";
import { optimizeByCost } from "../../optimizer/optimizer.ts";
import type { EstimateSources } from "../../optimizer/stats/estimator.ts";
import type { QueryPlan, Scan } from "../../plan/nodes.ts";
import { present } from "../../types/errors.ts";
import type { AdvisorHost } from "../host.ts";
import { keyOf, type Layout, RANDOM } from "../layout.ts";
import type { TableFacts } from "../tables.ts";
import { tableId } from "../tables.ts";
import type { FactsByTable } from "../workload/join-graph.ts";
import { usesKey } from "../workload/usage.ts";
import type { Cluster, WorkloadQuery } from "../workload/workload.ts";
import { type Corrections, findUncertainFilters, measureCorrections } from "./corrections.ts";
import type { ImaginedTable, Offer } from "./imagined-tables.ts";
import { imagineTable, layoutScansOf, withImaginedTables } from "./imagined-tables.ts";
import { type Traffic, trafficOf, updateBytes } from "./traffic.ts";

export interface PlannedTraffic extends Traffic {
  /** The scans for which the optimizer chose a second layout. */
  readonly layoutScans: readonly Scan[];
}

const NO_TRAFFIC: PlannedTraffic = { bytes: 0, exchanges: 0, layoutScans: [] };

/** Estimates one query's exchange traffic with the real optimizer. Each combination of layouts is planned once. */
export class TrafficEstimator {
  readonly query: WorkloadQuery;
  readonly tables: readonly string[];
  /** The table that it writes, if its layout decides what moves. */
  private readonly target: TableFacts | undefined;
  private readonly cluster: Cluster;
  private readonly statistics: EstimateSources["table"];
  private readonly known = new Map<string, PlannedTraffic>();
  private corrections: Corrections = { factors: new Map(), columns: new Map() };

  constructor(query: WorkloadQuery, facts: FactsByTable, cluster: Cluster) {
    this.query = query;
    this.target = query.planFor && query.write && facts.get(query.write.table);
    this.tables = [...new Set([...query.scans.map(({ table }) => table), ...(this.target ? [this.target.id] : [])])];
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

  /** A hash on columns that this query neither joins, groups by nor looks up counts as random, unless it writes. */
  effectiveLayout(table: string, layout: Layout): Layout {
    const isUseful = this.query.scans.some((use) => use.table === table && usesKey(use, keyOf(layout)));
    // A write's rows may be where its table needs them already.
    const writes = this.target !== undefined || this.query.plan?.target !== undefined;
    return isUseful || writes ? layout : RANDOM;
  }

  /** Without `offerOf`, the tables have no second layouts. */
  traffic(layoutOf: (table: string) => Layout, offerOf?: (table: string) => Offer): PlannedTraffic {
    if (!this.query.plan && !this.target) return NO_TRAFFIC;
    const tables = this.imagine(layoutOf, offerOf);
    const id = JSON.stringify([...tables.values()]);
    const traffic = this.known.get(id) ?? this.planTraffic(tables, this.target && layoutOf(this.target.id));
    this.known.set(id, traffic);
    return traffic;
  }

  /** The plan by which the statement reads, with its exchanges, before any change at run time. */
  placedPlan(layoutOf: (table: string) => Layout, offerOf: (table: string) => Offer): QueryPlan | undefined {
    if (!this.query.plan) return undefined;
    const imagined = withImaginedTables(this.query.plan, this.imagine(layoutOf, offerOf));
    const { plan, planning } = optimizeByCost(imagined, this.statistics, this.cluster);
    return placeExchanges(plan, planning);
  }

  private imagine(layoutOf: (table: string) => Layout, offerOf?: (table: string) => Offer): Map<string, ImaginedTable> {
    return new Map(
      this.tables.map((table) => [
        table,
        imagineTable(this.query, table, this.effectiveLayout(table, layoutOf(table)), offerOf?.(table)),
      ]),
    );
  }

  private planTraffic(tables: ReadonlyMap<string, ImaginedTable>, written: Layout | undefined): PlannedTraffic {
    const { query, target, cluster } = this;
    const plan = present(written ? query.planFor?.(keyOf(written)) : query.plan);
    const optimized = optimizeByCost(withImaginedTables(plan, tables), this.statistics, cluster);
    const traffic = trafficOf(optimized, this.corrections);
    const updated = query.write?.updatedColumns ?? [];
    const later = target && written ? updateBytes(traffic, target, written, updated, cluster.workers) : 0;
    return { ...traffic, bytes: traffic.bytes + later, layoutScans: layoutScansOf(optimized.plan) };
  }

  /** How many rows the statement writes. */
  writtenRows(): number {
    const { plan, write } = this.query;
    if (!write || !plan) return write?.rows ?? 0;
    const optimized = optimizeByCost(plan, this.statistics, this.cluster);
    return optimized.planning.estimator.of(optimized.plan.root)?.rows ?? 0;
  }
}
