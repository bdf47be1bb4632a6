/** Loads a data set, lays it out in several ways, and measures what its queries move under each. */
import type { Advice } from "../src/advisor/answer/advice.ts";
import { sum } from "../src/advisor/figures.ts";
import { fetchAdvice } from "../src/cli/advise.ts";
import { type Client, cellsOf, fetchAll } from "../src/client/client.ts";
import { RemoteClient } from "../src/client/remote.ts";
import { newSession } from "../src/config/session.ts";
import { formatBytes, formatDuration } from "../src/config/units.ts";
import { quoteIdentifier, quoteString } from "../src/sql/quoting.ts";
import { present } from "../src/types/errors.ts";
import { PUBLISHED_KEYS } from "./published-keys.ts";
import { measureTime, printTable, saveJson } from "./report.ts";
import { startNodeProcess } from "./server-process.ts";
import { readQueries } from "./suite.ts";

export interface AdvisorOptions {
  readonly files: string;
  readonly dataset?: string;
  readonly workers: number;
  readonly memory?: string;
  readonly json?: string;
}

/** A distribution clause for each table. */
type Clauses = ReadonlyMap<string, string>;

interface Outcome {
  readonly layout: string;
  readonly clauses: Readonly<Record<string, string>>;
  /** For each query. */
  readonly measured: readonly number[];
  readonly predicted?: readonly number[];
  readonly skew: number;
  readonly milliseconds: number;
}

const REPLICATED = "DISTRIBUTED REPLICATED";
/** The advice should take less time than this many runs of the workload. */
const RUNS_TO_BEAT = 3;
/** Smaller tables are uneven by chance. */
const MIN_ROWS_FOR_SKEW = 10_000;

/** Of the server's log, when the run fails. */
const LOG_LINES = 40;

const firstCells = async (client: Client, sql: string): Promise<string[]> =>
  (await fetchAll(client, sql)).rows.map((row) => String(cellsOf(row)[0]));

const keyClause = (column: string): string => `DISTRIBUTED BY (${quoteIdentifier(column)})`;

const bareName = (table: string): string => table.replace("warehouse.public.", "");

class Warehouse {
  private readonly client: Client;
  private readonly source: string;
  private readonly queries: readonly string[];
  private readonly loaded = new Map<string, string>();

  constructor(client: Client, source: string, queries: readonly string[]) {
    this.client = client;
    this.source = source;
    this.queries = queries;
  }

  async measure(layout: string, clauses: Clauses): Promise<Outcome> {
    const { client, source, loaded } = this;
    console.error(`Measuring ${layout}`);
    for (const [table, clause] of clauses) {
      if (loaded.get(table) === clause) continue;
      await fetchAll(client, `CREATE OR REPLACE TABLE ${table} AS SELECT * FROM ${source}.${table} ${clause}`);
      loaded.set(table, clause);
    }
    const measured: number[] = [];
    let milliseconds = 0;
    for (const sql of this.queries) {
      const run = await measureTime(() => fetchAll(client, sql));
      const lookup = `SELECT exchanged_bytes FROM system.runtime.queries WHERE query_id = ${quoteString(run.value.queryId)}`;
      measured.push(Number(await firstCells(client, lookup)));
      milliseconds += run.milliseconds;
    }
    console.error(`  ${formatBytes(sum(measured))} moved in ${formatDuration(milliseconds)}`);
    const skew = `SELECT coalesce(max(skew_rows), 1) FROM svv_table_info WHERE tbl_rows >= ${MIN_ROWS_FOR_SKEW}`;
    return {
      layout,
      clauses: Object.fromEntries(clauses),
      measured,
      milliseconds,
      skew: Number(await firstCells(client, skew)),
    };
  }

  /** For the layout that was measured last. */
  async advise(...options: readonly string[]): Promise<Advice> {
    const script = this.queries.map((sql) => `${sql}\n;\n`).join("");
    const advice = await fetchAdvice(
      this.client,
      [`workload = ${quoteString(script)}`, ...options],
      new AbortController().signal,
    );
    if (advice.queries.length !== this.queries.length)
      throw new Error("The advisor skipped or merged some of the queries");
    console.error(`Predicted: ${formatBytes(advice.bytesBefore)} now, ${formatBytes(advice.bytesAfter)} as advised`);
    return advice;
  }
}

const clausesOf = (advice: Advice, others: Clauses): Clauses =>
  new Map([...others, ...advice.tables.map(({ table, distribution }) => [bareName(table), distribution] as const)]);

function printOutcomes(outcomes: readonly Outcome[], replicatedBytes: (clauses: Clauses) => number): void {
  const isClose = (a: number, b: number): boolean => Math.max(a, b) <= 2 * Math.min(a, b);
  printTable(
    ["layout", "moved", "predicted", "ratio", "queries within 2x", "replicated", "worst skew", "time"],
    outcomes.map(({ layout, clauses, measured, predicted, skew, milliseconds }) => [
      layout,
      formatBytes(sum(measured)),
      predicted ? formatBytes(sum(predicted)) : "",
      predicted ? (sum(predicted) / sum(measured)).toFixed(2) : "",
      predicted
        ? `${predicted.filter((bytes, index) => isClose(bytes, present(measured[index]))).length}/${predicted.length}`
        : "",
      formatBytes(replicatedBytes(new Map(Object.entries(clauses)))),
      skew.toFixed(2),
      formatDuration(milliseconds),
    ]),
  );
}

async function compare(client: Client, source: string, queries: readonly string[], json?: string): Promise<number> {
  const columns = new Map<string, string[]>();
  for (const table of (await firstCells(client, `SHOW TABLES FROM ${source}`)).map(quoteIdentifier))
    columns.set(table, await firstCells(client, `DESCRIBE ${source}.${table}`));
  const each = (clause: (names: string[]) => string): Clauses =>
    new Map([...columns].map(([table, names]) => [table, clause(names)]));
  const firstColumns = each(([first]) => keyClause(present(first)));
  const published = each((names) => {
    const key = names.find((name) => PUBLISHED_KEYS.has(name));
    return key === undefined ? REPLICATED : keyClause(key);
  });

  const warehouse = new Warehouse(client, source, queries);
  const first = await warehouse.measure("first columns", firstColumns);
  const { value: advice, milliseconds } = await measureTime(() => warehouse.advise());
  const replicatedBytes = (clauses: Clauses): number =>
    sum(advice.tables.map(({ table, bytes }) => (clauses.get(bareName(table)) === REPLICATED ? bytes + 1 : 0)));
  const advised = await warehouse.measure("advised", clausesOf(advice, firstColumns));
  const aws = await warehouse.measure("AWS's keys", published);
  const random = await warehouse.measure(
    "random",
    each(() => "DISTRIBUTED RANDOMLY"),
  );
  const frugal = await warehouse.advise(`replication_budget = '${replicatedBytes(published)}B'`);
  const likeAws = await warehouse.measure("advised, with AWS's replication", clausesOf(frugal, firstColumns));

  const withPredictions = (
    outcome: Outcome,
    { queries: forecasts }: Advice,
    when: "bytesBefore" | "bytesAfter",
  ): Outcome => ({
    ...outcome,
    predicted: forecasts.map((forecast) => forecast[when]),
  });
  const outcomes = [
    withPredictions(first, advice, "bytesBefore"),
    withPredictions(random, frugal, "bytesBefore"),
    aws,
    withPredictions(likeAws, frugal, "bytesAfter"),
    withPredictions(advised, advice, "bytesAfter"),
  ];
  printOutcomes(outcomes, replicatedBytes);
  const runs = milliseconds / advised.milliseconds;
  console.log(
    `The advice took ${formatDuration(milliseconds)}: ${runs.toFixed(2)} runs of the queries on the advised layout.`,
  );
  console.log(`The goal is fewer bytes than AWS's keys, in the time of fewer than ${RUNS_TO_BEAT} runs.`);
  saveJson(json, { outcomes, adviceMilliseconds: milliseconds });
  return sum(advised.measured) < sum(aws.measured) ? 0 : 1;
}

/** Gives 1 unless the advised layout moves fewer bytes than AWS's. */
export async function benchAdvisor(suite: string, options: AdvisorOptions): Promise<number> {
  const queries = readQueries(suite);
  const { files, workers, memory, dataset = queries[0]?.dataset } = options;
  if (dataset === undefined) throw new Error("The queries name no data set, so --dataset is needed");
  const flags = ["--workers", String(workers), "--files", files, ...(memory ? ["--memory", memory] : [])];
  const server = await startNodeProcess(["server", ...flags]);
  const client = new RemoteClient(new URL(server.url), newSession({ user: "bench" }));
  try {
    return await compare(
      client,
      `files.${quoteIdentifier(dataset)}`,
      queries.map(({ sql }) => sql),
      options.json,
    );
  } catch (error) {
    console.error(server.log().split("\n").slice(-LOG_LINES).join("\n"));
    throw error;
  } finally {
    await client.close();
    await server.stop();
  }
}
