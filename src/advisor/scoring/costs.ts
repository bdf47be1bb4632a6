/** What things cost, all as the bytes that could be exchanged in the same time. These are judgements, and not fitted. */
import { sum } from "../figures.ts";
import type { Layout } from "../layout.ts";
import type { WriteSyntax } from "../workload/statement-access.ts";
import type { ScanUse } from "../workload/usage.ts";
import type { WorkloadQuery } from "../workload/workload.ts";
import type { Traffic } from "./traffic.ts";
import type { TrafficEstimator } from "./traffic-estimator.ts";

/** Of starting a task. */
export const TASK_BYTES = 64 * 1024;
/** Of reading a byte locally. */
export const READ_COST = 0.05;
/** Of storing or rewriting a byte once, against exchanging it in every run of the workload. */
export const STORAGE_COST = 0.01;

export const trafficCost = ({ bytes, exchanges }: Traffic, nodes: number): number =>
  bytes + exchanges * nodes * TASK_BYTES;

/** The share of the nodes that a scan reaches, which is less than all for a lookup by the key. */
export function shareOfNodes({ lookups }: ScanUse, layout: Layout, nodes: number): number {
  if (layout.kind !== "hashed") return 1;
  const keys = layout.columns.reduce((product, name) => product * (lookups.get(name) ?? Infinity), 1);
  return 1 - (1 - 1 / nodes) ** keys;
}

/** A statement that only looks rows up in a replicated table is one task, which does all the work. */
export function readingCost(query: WorkloadQuery, use: ScanUse, layout: Layout, bytes: number, nodes: number): number {
  const work = READ_COST * bytes;
  if (layout.kind !== "replicated") return shareOfNodes(use, layout, nodes) * (work + nodes * TASK_BYTES);
  return nodes * work + (query.scans.length === 1 && use.lookups.size > 0 ? 1 : nodes) * TASK_BYTES;
}

/** A statement that writes a table, and the rows of all its runs. */
export interface Write extends Pick<WriteSyntax, "kind" | "updatedColumns"> {
  readonly runs: number;
  readonly rows: number;
}

export const writesTo = (estimators: readonly TrafficEstimator[], table: string): Write[] =>
  estimators.flatMap((each) => {
    const { write, weight } = each.query;
    return write?.table === table ? [{ ...write, runs: weight, rows: weight * each.writtenRows() }] : [];
  });

export const runsOf = (writes: readonly Write[]): number => sum(writes.map(({ runs }) => runs));
