/** The cost of a join, in about nanoseconds of one core. The constants are fitted to the kernel's hash join. */
import { splitConditions } from "../../plan/joins.ts";
import type { Join } from "../../plan/nodes.ts";
import type { Volume } from "../stats/estimate.ts";

const BUILD_ROW = 25;
const BUILD_BYTE = 1;
const PROBE_ROW = 4;
/** A join on one key looks rows up by their value, and lets the scan drop those without a match. Others hash each row. */
const SEVERAL_KEYS = 12;
/** What a probe adds for a hash table that is far larger than the processor's caches. */
const CACHE_MISS = 20;
const CACHED_ROWS = 200_000;
const COMPARED_PAIR = 2;
const OUTPUT_ROW = 4;
const OUTPUT_BYTE = 0.15;
/** Written to the spool, sent, and read again. */
const EXCHANGED_BYTE = 3;

/** Processor time and memory, without the rows that come out. */
export function matchingCost(keys: number, probe: Volume, build: Volume): number {
  const building = build.rows * (BUILD_ROW + build.width * BUILD_BYTE);
  if (keys === 0) return building + probe.rows * build.rows * COMPARED_PAIR;
  return (
    building +
    probe.rows * (PROBE_ROW + (keys > 1 ? SEVERAL_KEYS : 0) + (CACHE_MISS * build.rows) / (build.rows + CACHED_ROWS))
  );
}

export const outputCost = ({ rows, width }: Volume): number => rows * (OUTPUT_ROW + width * OUTPUT_BYTE);

/** What a placed join's own exchanges add. A broadcast side is also built once more by every other worker. */
export function networkCost(join: Join, probe: Volume, build: Volume, workers: number): number {
  const moving = ({ rows, width }: Volume): number => rows * width * EXCHANGED_BYTE;
  if (join.placement?.distribution === "replicated") {
    const copy = matchingCost(splitConditions(join).keys.length, { rows: 0, width: 0 }, build);
    return moving(build) * workers + copy * (workers - 1);
  }
  return (join.left.kind === "exchange" ? moving(probe) : 0) + (join.right.kind === "exchange" ? moving(build) : 0);
}

/** Whether it pays to drop rows before a repartition, by matching them with every worker's own copy of the build side's keys. */
export function filteringPays(before: Volume, after: Volume, build: Volume, workers: number): boolean {
  const keys = { rows: build.rows * workers, width: build.width / EXCHANGED_BYTE };
  const saved = (before.rows - after.rows) * (before.width * EXCHANGED_BYTE + PROBE_ROW);
  return saved > matchingCost(1, before, keys);
}

const GROUPED_ROW = 6;
const GROUPED_KEY_BYTE = 0.6;
const AGGREGATED_VALUE = 2;
const GROUP = 40;

export function groupingCost(rows: number, groups: Volume, calls: number): number {
  const missing = (3 * CACHE_MISS * groups.rows) / (groups.rows + CACHED_ROWS);
  return (
    rows * (GROUPED_ROW + groups.width * GROUPED_KEY_BYTE + calls * AGGREGATED_VALUE + missing) +
    groups.rows * (GROUP + groups.width * BUILD_BYTE)
  );
}
