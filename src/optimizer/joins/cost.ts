/** Costs in about nanoseconds of one core. The constants are fitted to the kernel's hash joins and aggregates. */
import type { Join } from "../../plan/nodes.ts";
import type { Volume } from "../stats/estimate.ts";

const SCANNED_ROW = 1;
const SCANNED_BYTE = 0.25;
const BUILD_ROW = 20;
const BUILD_BYTE = 1;
/** A join on one key gives the scan below it a bitmap of the build side's keys, so most rows are never looked up. */
const FILTERED_ROW = 2;
const LOOKUP = 5;
const SEVERAL_KEYS = 12;
/** What each access adds in a hash table that is far larger than the processor's caches. */
const CACHE_MISS = 70;
const CACHED_ROWS = 1_000_000;
const COMPARED_PAIR = 2;
const OUTPUT_ROW = 4;
const OUTPUT_BYTE = 0.15;
/** Written to the spool, sent, and read again. */
const EXCHANGED_BYTE = 3;
const GROUPED_ROW = 6;
const GROUPED_KEY_BYTE = 0.6;
const AGGREGATED_VALUE = 2;
const GROUP = 40;

const cacheMissCost = (tableRows: number): number => (CACHE_MISS * tableRows) / (tableRows + CACHED_ROWS);

export const buildCost = ({ rows, width }: Volume): number =>
  rows * (BUILD_ROW + width * BUILD_BYTE + cacheMissCost(rows));

export const lookupCost = (rows: number, tableRows: number): number => rows * (LOOKUP + cacheMissCost(tableRows));

/** Processor time and memory, without the rows that come out. At most `matched` probe rows find a match. */
export function hashJoinCost(keys: number, probe: Volume, build: Volume, matched = probe.rows): number {
  if (keys === 0) return buildCost(build) + probe.rows * build.rows * COMPARED_PAIR;
  const looked = keys === 1 ? Math.min(probe.rows, matched) : probe.rows;
  return buildCost(build) + probe.rows * (keys === 1 ? FILTERED_ROW : SEVERAL_KEYS) + lookupCost(looked, build.rows);
}

export const outputCost = ({ rows, width }: Volume): number => rows * (OUTPUT_ROW + width * OUTPUT_BYTE);

export const scanCost = ({ rows, width }: Volume): number => rows * (SCANNED_ROW + width * SCANNED_BYTE);

export const transferCost = ({ rows, width }: Volume): number => rows * width * EXCHANGED_BYTE;

/** What a placed join's own exchanges add. A broadcast side is also built once more by every other worker. */
export function networkCost(join: Join, probe: Volume, build: Volume, workers: number): number {
  if (join.placement?.distribution === "replicated")
    return transferCost(build) * workers + buildCost(build) * (workers - 1);
  return (
    (join.left.kind === "exchange" ? transferCost(probe) : 0) +
    (join.right.kind === "exchange" ? transferCost(build) : 0)
  );
}

/** Whether it pays to drop rows before a repartition, by matching them with every worker's own copy of the build side's keys. */
export function isSemiJoinFilterCheaper(before: Volume, after: Volume, build: Volume, workers: number): boolean {
  const copies =
    (workers - 1) * (buildCost({ rows: build.rows, width: 0 }) + (build.rows * build.width * EXCHANGED_BYTE) / 2);
  const saved = (before.rows - after.rows) * (before.width * EXCHANGED_BYTE + LOOKUP);
  return saved > copies + hashJoinCost(1, before, { rows: build.rows, width: 0 }, after.rows);
}

export function groupingCost(rows: number, groups: Volume, calls: number): number {
  const perRow =
    GROUPED_ROW + groups.width * GROUPED_KEY_BYTE + calls * AGGREGATED_VALUE + 2 * cacheMissCost(groups.rows);
  return rows * perRow + groups.rows * (GROUP + groups.width * BUILD_BYTE);
}
