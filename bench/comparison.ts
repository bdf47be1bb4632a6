/** Work that is timed in turns against a baseline. */
import type { Contender } from "./contenders.ts";
import { median, printTable, saveJson, timed } from "./report.ts";

export interface Comparison {
  readonly name: string;
  readonly milliseconds: number;
  readonly baselineMilliseconds: number;
  readonly sameRows: boolean;
}

/** The median time of each, taken in turns after one untimed round. */
export async function inTurns(runs: number, ...works: readonly (() => Promise<unknown>)[]): Promise<number[]> {
  const times = works.map((): number[] => []);
  for (let round = -1; round < runs; round++) {
    for (const [index, work] of works.entries()) {
      const { milliseconds } = await timed(work);
      if (round >= 0) times[index]?.push(milliseconds);
    }
  }
  return times.map(median);
}

export const answerOf = async (engine: Contender, sql: string): Promise<string> =>
  JSON.stringify((await engine.run(sql)).rows);

/** Gives 1 if any rows differ. */
export function reportComparisons(comparisons: readonly Comparison[], json: string | undefined): number {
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
