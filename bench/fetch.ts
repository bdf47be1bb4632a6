import { spawn } from "node:child_process";
import { pipeline } from "node:stream/promises";
import pg from "pg";
import { from, to } from "pg-copy-streams";
import { RemoteClient } from "../src/client/remote.ts";
import { newSession } from "../src/config/session.ts";
import { quoteIdentifier } from "../src/sql/quoting.ts";
import { present } from "../src/types/errors.ts";
import { measureTime, median, printTable, saveJson } from "./report.ts";
import { startNodeProcess } from "./server-process.ts";

export interface FetchOptions {
  readonly dataset: string;
  readonly rows: number;
  readonly workers: number;
  readonly runs: number;
  readonly trino?: URL;
  readonly trinoCatalog: string;
  readonly postgres?: string;
  readonly psql?: string;
  readonly json?: string;
}

/** Reads a query's rows from a server, and counts them. */
type Fetch = (url: string, sql: string) => Promise<number>;

interface FetchCase {
  readonly client: string;
  readonly fetch: Fetch;
  readonly skein: string;
  readonly peer: { readonly name: string; readonly url: string; readonly sql: string } | undefined;
}

const overHttp: Fetch = async (url, sql) => {
  const client = new RemoteClient(new URL(url), newSession({ user: "bench" }));
  let count = 0;
  for await (const { rows } of client.execute(sql)) count += rows.length;
  await client.close();
  return count;
};

async function withPostgresClient<T>(url: string, work: (client: pg.Client) => Promise<T>): Promise<T> {
  const client = new pg.Client(url);
  await client.connect();
  return work(client).finally(() => client.end());
}

const withPg: Fetch = (url, text) =>
  withPostgresClient(url, (client) => {
    let count = 0;
    const query = client.query(new pg.Query(text)).on("row", () => count++);
    return new Promise((resolve, reject) => query.on("end", () => resolve(count)).on("error", reject));
  });

async function linesIn(chunks: AsyncIterable<Buffer>): Promise<number> {
  let count = 0;
  for await (const chunk of chunks) for (let at = chunk.indexOf(10); at >= 0; at = chunk.indexOf(10, at + 1)) count++;
  return count;
}

const withCopy: Fetch = (url, sql) =>
  withPostgresClient(url, (client) => linesIn(client.query(to(`COPY (${sql}) TO STDOUT`))));

const withPsql =
  (program: string): Fetch =>
  (url, sql) =>
    linesIn(spawn(program, ["-XAt", "-c", sql, url], { stdio: ["ignore", "pipe", "inherit"] }).stdout);

/** Gives PostgreSQL the same rows, with the same types. */
function copyTable(skein: string, sql: string, postgres: string, table: string): Promise<void> {
  return withPostgresClient(skein, (source) =>
    withPostgresClient(postgres, async (target) => {
      const { fields } = await source.query(`SELECT * FROM (${sql}) LIMIT 0`);
      const columns: string[] = [];
      for (const { name, dataTypeID, dataTypeModifier } of fields) {
        const { rows } = await target.query("SELECT format_type($1, $2) AS type", [dataTypeID, dataTypeModifier]);
        columns.push(`${quoteIdentifier(name)} ${rows[0].type}`);
      }
      await target.query(`CREATE UNLOGGED TABLE ${table} (${columns.join(", ")})`);
      await pipeline(source.query(to(`COPY (${sql}) TO STDOUT`)), target.query(from(`COPY ${table} FROM STDIN`)));
      await target.query(`VACUUM ${table}`);
    }),
  );
}

/** Medians in milliseconds. The servers take turns, after a run that is not timed. */
async function run({ client, fetch, skein, peer }: FetchCase, sql: string, options: FetchOptions): Promise<number[]> {
  const sides = [{ name: "Skein", url: skein, sql }, ...(peer ? [peer] : [])].map((side) => ({ ...side, times: [0] }));
  for (let round = 0; round <= options.runs; round++) {
    for (const side of sides) {
      const { value, milliseconds } = await measureTime(() => fetch(side.url, side.sql));
      if (value !== options.rows) throw new Error(`${client} got ${value} rows from ${side.name}, not ${options.rows}`);
      side.times[round] = milliseconds;
    }
  }
  return sides.map(({ times }) => median(times.slice(1)));
}

/** Times how long clients take to fetch rows of lineitem from Skein, and from the peer whose protocol they speak. */
export async function benchFetch(files: string, options: FetchOptions): Promise<number> {
  const { dataset, rows, workers, trino, postgres, psql } = options;
  const sqlIn = (catalog: string): string => `SELECT * FROM ${catalog}.${dataset}.lineitem LIMIT ${rows}`;
  const sql = sqlIn("files");
  const table = `skein_bench_${process.pid}`;
  const server = await startNodeProcess(["server", "--workers", String(workers), "--files", files, "--pg-port", "0"]);
  const skein = present(server.postgresUrl).replace("//", "//bench@");
  const peer = postgres === undefined ? undefined : { name: "PostgreSQL", url: postgres, sql: `TABLE ${table}` };
  const cases: FetchCase[] = [
    {
      client: "skein --server",
      fetch: overHttp,
      skein: server.url,
      peer: trino && { name: "Trino", url: trino.href, sql: sqlIn(options.trinoCatalog) },
    },
    { client: "pg", fetch: withPg, skein, peer },
    { client: "pg, COPY", fetch: withCopy, skein, peer },
    ...(psql === undefined ? [] : [{ client: "psql", fetch: withPsql(psql), skein, peer }]),
  ];
  const figures = [];
  try {
    if (peer) await copyTable(skein, sql, peer.url, table);
    for (const fetchCase of cases) {
      const [skeinMs = Number.NaN, peerMs] = await run(fetchCase, sql, options);
      figures.push({
        client: fetchCase.client,
        peer: fetchCase.peer?.name,
        skeinMs,
        peerMs,
        ratio: peerMs && skeinMs / peerMs,
      });
    }
  } finally {
    await server.stop();
    if (peer) await withPostgresClient(peer.url, (client) => client.query(`DROP TABLE IF EXISTS ${table}`));
  }
  printTable(
    ["client: peer", "Skein ms", "peer ms", "Skein / peer"],
    figures.map(({ client, peer: name = "none", skeinMs, peerMs, ratio }) => [
      `${client}: ${name}`,
      skeinMs.toFixed(0),
      peerMs?.toFixed(0) ?? "",
      ratio?.toFixed(2) ?? "",
    ]),
  );
  saveJson(options.json, { figures });
  return 0;
}
