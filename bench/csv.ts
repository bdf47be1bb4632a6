import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { quoteString } from "../src/sql/quoting.ts";
import { answerOf, type BaselineComparison, reportComparisons, timeInterleaved } from "./comparison.ts";
import { type BenchEngine, openDuckdb, startSkeinCluster } from "./engines.ts";
import { measureTime } from "./report.ts";

export interface CsvBenchOptions {
  readonly dataset: string;
  readonly workers: number;
  readonly runs: number;
  readonly json?: string;
}

/** Each gives exact values, so that the answers can be compared as text. */
const SCANS: Readonly<Record<string, string>> = {
  "no columns": "count(*)",
  "five columns": "sum(l_orderkey), sum(l_partkey), max(l_extendedprice), max(l_shipdate), max(l_shipmode)",
  "all columns": `sum(l_orderkey), sum(l_partkey), sum(l_suppkey), sum(l_linenumber), count(l_quantity),
    max(l_extendedprice), max(l_discount), max(l_tax), max(l_returnflag), max(l_linestatus), max(l_shipdate),
    max(l_commitdate), max(l_receiptdate), max(l_shipinstruct), max(l_shipmode), max(l_comment)`,
};

async function compareScans(
  skein: BenchEngine,
  duckdb: BenchEngine,
  file: string,
  runs: number,
): Promise<BaselineComparison[]> {
  const first = await measureTime(() => skein.run("DESCRIBE files.default.lineitem"));
  const megabytes = (statSync(file).size / 2 ** 20).toFixed(0);
  console.log(`Finding the layout and types of ${megabytes} MB took ${first.milliseconds.toFixed(0)} ms, once.`);
  const comparisons: BaselineComparison[] = [];
  for (const [name, list] of Object.entries(SCANS)) {
    const answers = new Set<string>();
    const scan = (engine: BenchEngine, from: string) => async () =>
      answers.add(await answerOf(engine, `SELECT ${list} FROM ${from}`));
    const [milliseconds = 0, baselineMilliseconds = 0] = await timeInterleaved(
      runs,
      scan(skein, "files.default.lineitem"),
      scan(duckdb, `read_csv(${quoteString(file)})`),
    );
    comparisons.push({
      name: `${name}, against DuckDB's read_csv`,
      milliseconds,
      baselineMilliseconds,
      sameRows: answers.size === 1,
    });
  }
  return comparisons;
}

/** Times scans of TPC-H's lineitem as one CSV file. Gives 1 if any answers differ. */
export async function benchCsv(files: string, { dataset, workers, runs, json }: CsvBenchOptions): Promise<number> {
  const duckdb = await openDuckdb("parquet", path.join(files, dataset));
  const folder = mkdtempSync(path.join(tmpdir(), "skein-bench-"));
  const file = path.join(folder, "lineitem.csv");
  try {
    await duckdb.run(`COPY lineitem TO ${quoteString(file)}`);
    const skein = await startSkeinCluster(workers, ["--files", folder], {});
    return reportComparisons(await compareScans(skein, duckdb, file, runs).finally(skein.close), json);
  } finally {
    await duckdb.close();
    rmSync(folder, { recursive: true, force: true });
  }
}
