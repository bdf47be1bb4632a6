/** A whole physical design, and what the workload costs under it. */

import { present } from "../../types/errors.ts";
import { sum } from "../figures.ts";
import { type Copy, type Layout, NO_ORDER, type Order, shapeOf } from "../layout.ts";
import { readingCost, shareOfNodes, trafficCost } from "../scoring/costs.ts";
import type { Offer } from "../scoring/imagined-tables.ts";
import { layoutsOf, type Model } from "../scoring/model.ts";
import type { Choice } from "../scoring/search.ts";
import type { TrafficEstimator } from "../scoring/traffic-estimator.ts";
import type { TableFacts } from "../tables.ts";
import { tableId } from "../tables.ts";
import { TARGET_ENGINES } from "../target-engines.ts";
import { scannedBytes } from "../workload/join-graph.ts";
import type { ScanUse } from "../workload/usage.ts";
import type { Clustering } from "./clustering.ts";
import { shareRead } from "./skipping.ts";

export interface TableDesign {
  readonly table: TableFacts;
  readonly layout: Layout;
  readonly order: Order;
  /** How its rows happen to lie, whatever its order promises. */
  readonly clustering: Clustering;
  readonly copies: readonly Copy[];
}

/** By table, for all that the workload reads. */
export type Design = ReadonlyMap<string, TableDesign>;

export const withTable = (design: Design, changed: TableDesign): Design =>
  new Map(design).set(changed.table.id, changed);

/** These distributions, and all else as it is. What a table has in another engine is unknown, and taken as nothing. */
export function designOf(model: Model, choice: Choice, clusterings: ReadonlyMap<string, Clustering>): Design {
  const { facts, dialect } = model.inputs;
  const isKnown = dialect === TARGET_ENGINES.skein;
  const layoutOf = layoutsOf(model, choice);
  return new Map(
    [...facts].map(([id, table]) => [
      id,
      {
        table,
        layout: layoutOf(id),
        order: isKnown ? table.order : NO_ORDER,
        clustering: clusterings.get(id) ?? new Map(),
        copies: isKnown ? table.copies : [],
      },
    ]),
  );
}

/** The design as the arguments of a `TrafficEstimator`. */
export function lookupsOf(design: Design): [(table: string) => Layout, (table: string) => Offer] {
  const offerOf = (table: string): Offer => {
    const { order, copies } = present(design.get(table));
    return { sortKey: order.sortKey, copies };
  };
  return [(table) => present(design.get(table)).layout, offerOf];
}

/** A scan that the optimizer gives to a second layout. */
export interface CopyRead {
  readonly table: string;
  readonly copy: Copy;
  readonly columns: readonly string[];
}

/** For one run of a statement, but for `cost`, which counts all its runs. */
export interface Outcome {
  readonly moved: number;
  readonly read: number;
  readonly cost: number;
  readonly copyReads: readonly CopyRead[];
}

/** The share of the rows in files and row groups that a scan of the table, or of its copy, cannot skip. */
export function shareScanned(use: ScanUse, { table, order, clustering }: TableDesign, copy?: Copy): number {
  if (!copy) return shareRead(use.constraint, table, order, clustering);
  const isAsLoaded = copy.sortKey.length === 0 && order.sortKey.length === 0;
  return shareRead(use.constraint, table, { ...order, sortKey: copy.sortKey }, isAsLoaded ? clustering : new Map());
}

export function outcomeOf(estimator: TrafficEstimator, design: Design, { facts, nodes }: Model["inputs"]): Outcome {
  const { query } = estimator;
  const traffic = estimator.traffic(...lookupsOf(design));
  const copyReads = traffic.layoutScans.map((scan) => {
    const table = tableId(scan.table);
    const columns = [
      ...scan.fields.map(({ field }) => field),
      ...(query.scans.find((use) => use.scan.id === scan.id)?.fields ?? []),
    ];
    const isRead = (copy: Copy): boolean =>
      shapeOf(copy) === scan.table.secondLayout?.name && scan.fields.every(({ field }) => copy.columns.includes(field));
    const copy = present(design.get(table)?.copies.find(isRead));
    return { id: scan.id, table, copy, columns: copy.columns.filter((name) => columns.includes(name)) };
  });
  const scans = query.scans.map((use) => {
    const table = present(design.get(use.table));
    const copy = copyReads.find(({ id }) => id === use.scan.id)?.copy;
    const { layout } = copy ?? table;
    const bytes = scannedBytes(use, facts) * shareScanned(use, table, copy);
    return { read: bytes * shareOfNodes(use, layout, nodes), cost: readingCost(query, use, layout, bytes, nodes) };
  });
  return {
    moved: traffic.bytes,
    read: sum(scans.map(({ read }) => read)),
    cost: query.weight * (trafficCost(traffic, nodes) + sum(scans.map(({ cost }) => cost))),
    copyReads,
  };
}

/** Of one run of the workload, or of the statements given. */
export function totalsOf(
  { inputs, estimators: all }: Model,
  design: Design,
  estimators = all,
): Pick<Outcome, "moved" | "read"> {
  const outcomes = estimators.map((each) => ({ ...outcomeOf(each, design, inputs), weight: each.query.weight }));
  return {
    moved: sum(outcomes.map(({ moved, weight }) => weight * moved)),
    read: sum(outcomes.map(({ read, weight }) => weight * read)),
  };
}
