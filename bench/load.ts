import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { quoteIdentifier, quoteString } from "../src/sql/quoting.ts";
import { type Contender, duckdbContender, skeinContender } from "./contenders.ts";
import { median, printTable, saveJson, timed } from "./report.ts";

export interface LoadOptions {
  readonly dataset: string;
  readonly workers: number;
  readonly runs: number;
  readonly inserts: number;
  readonly json?: string;
}

interface Comparison {
  readonly name: string;
  readonly milliseconds: number;
  readonly baselineMilliseconds: number;
  readonly sameRows: boolean;
}

/** Scans of a small table take milliseconds, so many are timed for each load. */
const SCANS_PER_RUN = 20;

/** The median time of each, taken in turns after one untimed round. */
async function inTurns(runs: number, ...works: readonly (() => Promise<unknown>)[]): Promise<number[]> {
  const times = works.map((): number[] => []);
  for (let round = -1; round < runs; round++) {
    for (const [index, work] of works.entries()) {
      const { milliseconds } = await timed(work);
      if (round >= 0) times[index]?.push(milliseconds);
    }
  }
  return times.map(median);
}

const answerOf = async (engine: Contender, sql: string): Promise<string> =>
  JSON.stringify((await engine.run(sql)).rows);

async function compareLoad(skein: Contender, duckdb: Contender, { dataset, runs }: LoadOptions): Promise<Comparison> {
  const folder = mkdtempSync(path.join(tmpdir(), "skein-bench-"));
  const source = `files.${quoteIdentifier(dataset)}.lineitem`;
  const [milliseconds = 0, baselineMilliseconds = 0] = await inTurns(
    runs,
    () => skein.run(`CREATE OR REPLACE TABLE lineitem AS SELECT * FROM ${source} DISTRIBUTED BY (l_orderkey)`),
    () => duckdb.run(`COPY lineitem TO ${quoteString(path.join(folder, "lineitem.parquet"))}`),
  ).finally(() => rmSync(folder, { recursive: true, force: true }));
  const check = "SELECT count(*), sum(l_partkey), sum(length(l_comment)), max(l_shipdate) FROM lineitem";
  const sameRows = (await answerOf(skein, check)) === (await answerOf(duckdb, check));
  return { name: "CREATE TABLE AS, against DuckDB's COPY", milliseconds, baselineMilliseconds, sameRows };
}

async function compareScans(skein: Contender, { inserts, runs }: LoadOptions): Promise<Comparison> {
  const rows = Array.from({ length: inserts }, (_, id) => `(${id}, ${id % 97}.25, 'note ${id}')`);
  for (const table of ["dripped", "loaded"]) {
    await skein.run(`CREATE TABLE ${table} (id bigint, amount decimal(12,2), note varchar)`);
  }
  await skein.run(`INSERT INTO loaded VALUES ${rows.join(", ")}`);
  const dripping = await timed(async () => {
    for (const row of rows) await skein.run(`INSERT INTO dripped VALUES ${row}`);
  });
  console.log(
    `A single-row insert took ${(dripping.milliseconds / inserts).toFixed(1)} ms on average, compaction included.`,
  );
  const scan = (table: string): Promise<string> =>
    answerOf(skein, `SELECT sum(id), sum(amount), max(note) FROM ${table}`);
  const [milliseconds = 0, baselineMilliseconds = 0] = await inTurns(
    runs * SCANS_PER_RUN,
    () => scan("dripped"),
    () => scan("loaded"),
  );
  const sameRows = (await scan("dripped")) === (await scan("loaded"));
  return { name: `scan after ${inserts} inserts, against after one`, milliseconds, baselineMilliseconds, sameRows };
}

/** Times a bulk load of TPC-H's lineitem, and a scan after many small inserts. Gives 1 if any rows differ. */
export async function benchLoad(files: string, options: LoadOptions): Promise<number> {
  const duckdb = await duckdbContender("parquet", path.join(files, options.dataset));
  const skein = await skeinContender(options.workers, ["--files", files], {});
  try {
    const comparisons = [await compareLoad(skein, duckdb, options), await compareScans(skein, options)];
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
    saveJson(options.json, { comparisons });
    return comparisons.every(({ sameRows }) => sameRows) ? 0 : 1;
  } finally {
    await Promise.all([skein.close(), duckdb.close()]);
  }
}
