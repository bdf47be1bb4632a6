/** Work that is timed against a baseline, in alternating runs. */
import type { BenchEngine } from "./engines.ts";
import { measureTime, median, printTable, saveJson } from "./report.ts";

export interface BaselineComparison {
  readonly name: string;
  readonly milliseconds: number;
  readonly baselineMilliseconds: number;
  readonly sameRows: boolean;
}

/** The median time of each, over interleaved runs after one warm-up round. */
export async function timeInterleaved(runs: number, ...works: readonly (() => Promise<unknown>)[]): Promise<number[]> {
  const times = works.map((): number[] => []);
  for (let round = -1; round < runs; round++) {
    for (const [index, work] of works.entries()) {
      const { milliseconds } = await measureTime(work);
      if (round >= 0) times[index]?.push(milliseconds);
    }
  }
  return times.map(median);
}

export const answerOf = async (engine: BenchEngine, sql: string): Promise<string> =>
  JSON.stringify((await engine.run(sql)).rows);

/** Gives 1 if any rows differ. */
export function reportComparisons(comparisons: readonly BaselineComparison[], json: string | undefined): number {
  printTable(
    ["work", "ms", "baseline ms", "ratio", "rows"],
    comparisons.map(({ name, milliseconds, baselineMilliseconds, sameRows }) => [
      name,
      milliseconds.toFixed(1),
      baselineMilliseconds.toFixed(1),
      (milliseconds / baselineMilliseconds).toFixed(2),
      sameRows ? "same" : "DIFFER",
    ]),
  );
  saveJson(json, { comparisons });
  return comparisons.every(({ sameRows }) => sameRows) ? 0 : 1;
}
