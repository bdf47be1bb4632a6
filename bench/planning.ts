/** Times planning alone: from a statement's text to its distributed plan, with statistics at hand. */
import { analyzeQuery, beginAnalysis } from "../src/analyzer/analysis.ts";
import { machineResources } from "../src/config/resources.ts";
import { defaultSettings } from "../src/config/session-properties.ts";
import { placeExchanges } from "../src/optimizer/exchanges/placement.ts";
import { optimize } from "../src/optimizer/optimizer.ts";
import { loadStatistics } from "../src/optimizer/stats/load.ts";
import { openEngine } from "../src/server/engine.ts";
import type { Catalogs } from "../src/spi/catalog.ts";
import { parseStatement } from "../src/sql/parser.ts";
import { timeInterleaved } from "./comparison.ts";
import { median, printTable, saveJson } from "./report.ts";
import { readQueries } from "./suite.ts";

export interface PlanningOptions {
  readonly files: string;
  readonly workers: readonly number[];
  readonly runs: number;
  readonly json?: string;
}

async function plan(sql: string, catalogs: Catalogs, schema: string | undefined, workers: number): Promise<void> {
  const environment = { user: "bench", catalog: "files", schema, timeZone: "UTC", startTime: Date.now() };
  const context = { queryId: "bench", environment, partitions: workers, signal: new AbortController().signal };
  const settings = defaultSettings(machineResources().memoryBytes);
  const query = parseStatement(sql);
  if (query.kind !== "query") throw new Error("Only queries can be planned");
  const optimized = await optimize(analyzeQuery(query, await beginAnalysis(query, catalogs, context, settings)), {
    settings,
    workers,
    isLocal: workers === 1,
    statistics: (rewritten) => loadStatistics(rewritten, catalogs, context),
  });
  placeExchanges(optimized.plan, optimized.planning);
}

/** Every table has the same key, so any two can be joined: the hardest graph to search. */
function cliqueOf(size: number): string {
  const names = Array.from({ length: size }, (_, index) => `t${index}`);
  const conditions = names.slice(1).map((name, index) => `${name}.o_orderkey = t${index}.o_orderkey`);
  return `SELECT count(*) FROM ${names.map((name) => `tpch.sf1.orders ${name}`).join(", ")} WHERE ${conditions.join(" AND ")}`;
}

export async function benchPlanning(source: string, { files, workers, runs, json }: PlanningOptions): Promise<number> {
  const catalogs = [{ name: "files", connector: "files", properties: { "files.root": files } }];
  const engine = await openEngine({
    ...machineResources(),
    dataFolder: ".skein",
    catalogs,
    sessionDefaults: {},
    runsTasks: false,
    isServer: false,
    secret: "",
  });
  try {
    const timesOf = (sql: string, schema?: string): Promise<number[]> =>
      timeInterleaved(runs, ...workers.map((count) => () => plan(sql, engine.runtime.catalogs, schema, count)));
    const queries: number[][] = [];
    for (const { sql, dataset } of readQueries(source)) queries.push(await timesOf(sql, dataset));
    const clique = await timesOf(cliqueOf(64));
    const figures = workers.map((count, index) => {
      const times = queries.map((each) => each[index] ?? 0);
      return {
        workers: count,
        median: median(times),
        slowest: Math.max(...times),
        total: times.reduce((a, b) => a + b),
        tables64: clique[index] ?? 0,
      };
    });
    printTable(
      ["workers", "median ms", "slowest ms", "total ms", "64 tables ms"],
      figures.map(({ workers: count, ...times }) => [
        String(count),
        ...Object.values(times).map((time) => time.toFixed(1)),
      ]),
    );
    saveJson(json, { figures });
    return 0;
  } finally {
    await engine.close();
  }
}
