/** What the advisor's benchmarks share: a server, and a session in a schema of its warehouse. */
import type { Advice } from "../src/advisor/answer/advice.ts";
import { sum } from "../src/advisor/figures.ts";
import { applyAdvice, fetchAdvice } from "../src/cli/advise.ts";
import { type Client, cellsOf, fetchAll } from "../src/client/client.ts";
import { RemoteClient } from "../src/client/remote.ts";
import { newSession } from "../src/config/session.ts";
import type { Caching } from "../src/config/session-properties.ts";
import { quoteIdentifier, quoteString } from "../src/sql/quoting.ts";
import type { BenchAnswer } from "./answers.ts";
import { type NodeProcess, startNodeProcess } from "./server-process.ts";

/** Of the server's log, when the run fails. */
const LOG_LINES = 40;

export async function withAdvisorServer<T>(
  { files, workers, memory, data }: { files: string; workers: number; memory?: string; data?: string },
  work: (server: NodeProcess) => Promise<T>,
): Promise<T> {
  const flags = ["--workers", String(workers), "--files", files, ...(memory ? ["--memory", memory] : [])];
  const server = await startNodeProcess(["server", ...flags, ...(data ? ["--data", data] : [])]);
  try {
    return await work(server);
  } catch (error) {
    console.error(server.log().split("\n").slice(-LOG_LINES).join("\n"));
    throw error;
  } finally {
    await server.stop();
  }
}

export class AdvisedSchema {
  readonly name: string;
  private readonly client: Client;

  private constructor(name: string, client: Client) {
    this.name = name;
    this.client = client;
  }

  static async create(url: URL, name: string, caching: Caching): Promise<AdvisedSchema> {
    const session = newSession({ user: "bench", schema: name, properties: { warehouse_caching: caching } });
    const schema = new AdvisedSchema(name, new RemoteClient(url, session));
    await schema.run(`CREATE SCHEMA IF NOT EXISTS ${quoteIdentifier(name)}`);
    return schema;
  }

  async run(sql: string): Promise<BenchAnswer & { queryId: string }> {
    const { queryId, columns, rows } = await fetchAll(this.client, sql);
    return { queryId, types: columns.map(({ type }) => type), rows: rows.map(cellsOf) };
  }

  async firstCells(sql: string): Promise<string[]> {
    return (await this.run(sql)).rows.map(([cell]) => String(cell));
  }

  async exchangedBytes(queryId: string): Promise<number> {
    const sql = `SELECT exchanged_bytes FROM system.runtime.queries WHERE query_id = ${quoteString(queryId)}`;
    return Number(await this.firstCells(sql));
  }

  async storedBytes(tables: readonly string[]): Promise<{ tableBytes: number; layoutBytes: number }> {
    const total = async (suffix: string, column: string): Promise<number> => {
      const parts = tables.map((table) => `SELECT ${column} FROM ${quoteIdentifier(table + suffix)}`);
      return sum((await this.firstCells(parts.join(" UNION ALL "))).map(Number));
    };
    return { tableBytes: await total("$files", "file_size_in_bytes"), layoutBytes: await total("$layouts", "bytes") };
  }

  async advise(queries: readonly { readonly sql: string }[], ...options: readonly string[]): Promise<Advice> {
    const workload = `workload = ${quoteString(queries.map(({ sql }) => `${sql}\n;\n`).join(""))}`;
    const advice = await fetchAdvice(this.client, [workload, ...options], new AbortController().signal);
    if (advice.queries.length !== queries.length) throw new Error("The advisor skipped or merged some of the queries");
    return advice;
  }

  apply(advice: Advice): Promise<void> {
    return applyAdvice(this.client, advice, new AbortController().signal);
  }
}
