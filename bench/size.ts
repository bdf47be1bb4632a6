import { type BenchEngine, startSkeinCluster } from "./engines.ts";
import { measureTime, median, printTable, saveJson } from "./report.ts";
import { SIZE_CASES, SIZE_TABLES, type SizeCase } from "./size-cases.ts";

export interface SizeOptions {
  readonly workers: readonly number[];
  readonly runs: number;
  readonly only?: RegExp;
  readonly json?: string;
}

async function timeCase(skein: BenchEngine, sizeCase: SizeCase, size: number, runs: number): Promise<number> {
  for (const statement of sizeCase.setup?.(size) ?? []) await skein.run(statement);
  const sql = sizeCase.sql(size);
  const times = [] as number[];
  for (let run = -1; run < runs; run++) {
    const { value, milliseconds } = await measureTime(() => skein.run(sql));
    if (value.rows.join() !== sizeCase.answer(size).join())
      throw new Error(`Wrong answer for ${size} ${sizeCase.name}`);
    if (run >= 0) times.push(milliseconds);
  }
  return median(times);
}

/** Times each large statement at half and at full size, after one warm-up. A ratio of 2 is linear, and of 4 quadratic. */
export async function benchSize({ workers, runs, only, json }: SizeOptions): Promise<number> {
  const figures = [];
  for (const count of workers) {
    const skein = await startSkeinCluster(count, [], {});
    try {
      for (const statement of SIZE_TABLES) await skein.run(statement);
      for (const sizeCase of SIZE_CASES.filter(({ name }) => only?.test(name) ?? true)) {
        const halfMs = await timeCase(skein, sizeCase, sizeCase.fullSize / 2, runs);
        const fullMs = await timeCase(skein, sizeCase, sizeCase.fullSize, runs);
        figures.push({ name: `${sizeCase.fullSize} ${sizeCase.name}`, workers: count, halfMs, fullMs });
      }
    } finally {
      await skein.close();
    }
  }
  printTable(
    ["statement", "workers", "half, ms", "full, ms", "ratio"],
    figures.map(({ name, workers, halfMs, fullMs }) => [
      name,
      ...[workers, halfMs, fullMs].map((figure) => figure.toFixed(0)),
      (fullMs / halfMs).toFixed(2),
    ]),
  );
  saveJson(json, { statements: figures });
  return 0;
}
