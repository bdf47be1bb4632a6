import { execFile } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { devNull, tmpdir } from "node:os";
import path from "node:path";
import { promisify } from "node:util";
import { quoteIdentifier } from "../src/sql/quoting.ts";
import { answerOf, reportComparisons, timeInterleaved } from "./comparison.ts";
import { type BenchEngine, connectRemote } from "./engines.ts";
import { type NodeProcess, startNodeProcess } from "./server-process.ts";
import { residentMB } from "./stream.ts";

export interface PostgresqlOptions {
  readonly scale: string;
  readonly runs: number;
  readonly json?: string;
}

const SAMPLE_INTERVAL_MS = 250;

/** The URL may hold a password, so it reaches the server in its environment and not in a file. */
async function startSkein(url: string): Promise<NodeProcess> {
  const etc = mkdtempSync(path.join(tmpdir(), "skein-bench-"));
  mkdirSync(path.join(etc, "catalog"));
  writeFileSync(path.join(etc, "catalog/pg.properties"), `connector.name=postgresql\nconnection-url=\${ENV:BENCH_URL}`);
  return startNodeProcess(["server", "--etc", etc], { BENCH_URL: url }).finally(() => rmSync(etc, { recursive: true }));
}

/** The most memory that a new server holds while it runs the query. */
async function peakMB(url: string, sql: string): Promise<string> {
  return withSkein(url, async (skein, { process }) => {
    const samples: number[] = [];
    const timer = setInterval(() => samples.push(residentMB(process.pid)), SAMPLE_INTERVAL_MS);
    await skein.run(sql).finally(() => clearInterval(timer));
    return Math.max(...samples, residentMB(process.pid)).toFixed(0);
  });
}

async function withSkein<T>(url: string, work: (skein: BenchEngine, server: NodeProcess) => Promise<T>): Promise<T> {
  const server = await startSkein(url);
  const skein = connectRemote("skein", new URL(server.url), {});
  try {
    return await work(skein, server);
  } finally {
    await skein.close().finally(server.stop);
  }
}

/** Reads every value of lineitem into the kernel, with no work left to the server. Gives 1 if the rows are wrong. */
export async function benchPostgresql(url: string, { scale, runs, json }: PostgresqlOptions): Promise<number> {
  const source = `tpch.${quoteIdentifier(scale)}.lineitem`;
  const table = `public.${quoteIdentifier(`skein_bench_${scale}`)}`;
  const psql = (command: string): Promise<unknown> =>
    promisify(execFile)("psql", ["--no-psqlrc", "--output", devNull, "--command", command, url]);
  const { comparison, read } = await withSkein(url, async (skein) => {
    await skein.run(`CREATE TABLE IF NOT EXISTS pg.${table} AS SELECT * FROM ${source}`);
    await skein.run("SET SESSION allow_pushdown_into_connectors = false");
    await psql(`VACUUM ${table}`);
    const maxima = (await skein.run(`DESCRIBE ${source}`)).rows.map(([name]) => `max(${name})`);
    const from = (name: string): string => `SELECT count(*), sum(l_extendedprice), ${maxima.join(", ")} FROM ${name}`;
    const [milliseconds = 0, baselineMilliseconds = 0] = await timeInterleaved(
      runs,
      () => skein.run(from(`pg.${table}`)),
      () => psql(`COPY ${table} TO STDOUT`),
    );
    const sameRows = (await answerOf(skein, from(`pg.${table}`))) === (await answerOf(skein, from(source)));
    return {
      read: from(`pg.${table}`),
      comparison: { name: "read lineitem, against psql's COPY", milliseconds, baselineMilliseconds, sameRows },
    };
  });
  // No server is given `max_by`, so with pushdown on only the filter goes there.
  const unpushed = read.replace("count(*)", "max_by(l_tax, l_tax)");
  const quarter = await peakMB(url, `${unpushed} WHERE l_linenumber = 1`);
  const all = await peakMB(url, unpushed);
  console.log(`Skein held at most ${quarter} MB to read a quarter of the rows, and ${all} MB to read them all.`);
  return reportComparisons([comparison], json);
}
