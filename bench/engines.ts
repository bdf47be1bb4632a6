import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { cellsOf, fetchAll } from "../src/client/client.ts";
import { RemoteClient } from "../src/client/remote.ts";
import { newSession, type Session } from "../src/config/session.ts";
import { quoteString } from "../src/sql/quoting.ts";
import { type BenchAnswer, textOf } from "./answers.ts";
import { startNodeProcess } from "./server-process.ts";

/** An engine that is timed. Every one hands all its rows to this process as text. */
export interface BenchEngine {
  readonly name: string;
  readonly isSkein: boolean;
  /** The `--data` of workers that were started apart from their coordinator. */
  readonly workerFolders?: readonly string[];
  run(sql: string): Promise<BenchAnswer>;
  close(): Promise<void>;
}

/** A server that speaks Trino's protocol. */
export function connectRemote(name: string, url: URL, session: Partial<Session>): BenchEngine {
  const client = new RemoteClient(url, newSession({ user: "bench", ...session }));
  return {
    name,
    isSkein: false,
    async run(sql) {
      const { columns, rows } = await fetchAll(client, sql);
      return { types: columns.map(({ type }) => type), rows: rows.map(cellsOf) };
    },
    close: () => client.close(),
  };
}

export async function startSkeinCluster(
  workers: number,
  flags: string[],
  session: Partial<Session>,
): Promise<BenchEngine> {
  const server = await startNodeProcess(["server", "--workers", String(workers), ...flags]);
  const remote = connectRemote(`skein-${workers}`, new URL(server.url), session);
  return { ...remote, isSkein: true, close: () => remote.close().finally(server.stop) };
}

/** Each table of a schema's folder, with the pattern of its Parquet files. */
function parquetTables(folder: string): [string, string][] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry): [string, string][] => {
    const file = path.join(folder, entry.name);
    if (/^[._]/.test(entry.name)) return [];
    if (entry.name.endsWith(".parquet") && !entry.isDirectory()) return [[path.parse(file).name, file]];
    return entry.isFile() ? [] : [[entry.name, path.join(file, "**/*.parquet")]];
  });
}

/** DuckDB alone with its default settings: on views of the Parquet files, or on a copy in its own format. */
export async function openDuckdb(storage: "parquet" | "native", schemaFolder?: string): Promise<BenchEngine> {
  const scratch = mkdtempSync(path.join(tmpdir(), "skein-bench-"));
  const instance = await DuckDBInstance.create(path.join(scratch, "bench.duckdb"), {
    autoinstall_known_extensions: "false",
  });
  const connection = await instance.connect();
  const close = async (): Promise<void> => {
    connection.closeSync();
    instance.closeSync();
    rmSync(scratch, { recursive: true, force: true });
  };
  try {
    await connection.run("SET parquet_metadata_cache = true; SET TimeZone = 'UTC'");
    const kind = storage === "parquet" ? "VIEW" : "TABLE";
    for (const [table, files] of schemaFolder === undefined ? [] : parquetTables(schemaFolder)) {
      await connection.run(
        `CREATE ${kind} "${table.replaceAll('"', '""')}" AS FROM read_parquet(${quoteString(files)})`,
      );
    }
    await connection.run("CHECKPOINT");
  } catch (error) {
    await close();
    throw error;
  }
  return {
    name: storage === "parquet" ? "duckdb" : "duckdb-native",
    isSkein: false,
    async run(sql) {
      const reader = await connection.runAndReadAll(sql);
      return { types: reader.columnTypes().map(String), rows: reader.getRowsJson().map((row) => row.map(textOf)) };
    },
    close,
  };
}
