/** The Skein clusters that queries are timed on. */
import { execFileSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { cpSync, existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import type { Session } from "../src/config/session.ts";
import { quoteIdentifier } from "../src/sql/quoting.ts";
import { type BenchEngine, connectRemote, startSkeinCluster } from "./engines.ts";
import { PUBLISHED_KEYS } from "./published-keys.ts";
import { type NodeProcess, startNodeProcess } from "./server-process.ts";

/** Copies a data set's tables into the warehouse under `data`, on their published keys, unless they are there already. */
export async function loadWarehouse(data: string, files: string, dataset: string): Promise<void> {
  const skein = await startSkeinCluster(1, ["--files", files, "--data", data], {});
  const namesIn = async (sql: string): Promise<string[]> => (await skein.run(sql)).rows.map(([name]) => String(name));
  try {
    const schema = quoteIdentifier(dataset);
    await skein.run(`CREATE SCHEMA IF NOT EXISTS ${schema}`);
    for (const name of await namesIn(`SHOW TABLES FROM files.${schema}`)) {
      const table = `${schema}.${quoteIdentifier(name)}`;
      const key = (await namesIn(`DESCRIBE files.${table}`)).find((column) => PUBLISHED_KEYS.has(column));
      await skein.run(
        `CREATE TABLE IF NOT EXISTS ${table} AS TABLE files.${table} DISTRIBUTED ${key ? `BY (${key})` : "REPLICATED"}`,
      );
    }
  } finally {
    await skein.close();
  }
}

/** A coordinator, and workers of one thread that are each held to a core of their own. It needs Linux's `taskset`. */
export async function startPinnedCluster(
  workers: number,
  flags: string[],
  session: Partial<Session>,
): Promise<BenchEngine> {
  const env = { SKEIN_CLUSTER_SECRET: randomUUID() };
  const server = await startNodeProcess(["server", "--workers", "0", ...flags], env);
  const nodes: NodeProcess[] = [server];
  for (let core = 0; core < workers; core++) {
    const worker = await startNodeProcess(["worker", "--coordinator", server.url, "--threads", "1"], env);
    execFileSync("taskset", ["--all-tasks", "--cpu-list", "--pid", String(core), String(worker.process.pid)]);
    nodes.unshift(worker);
  }
  const remote = connectRemote(`skein-${workers}-pinned`, new URL(server.url), session);
  while ((await remote.run("SELECT 1 FROM system.runtime.nodes WHERE state = 'active'")).rows.length < nodes.length)
    await sleep(100);
  const close = async (): Promise<void> => {
    await remote.close();
    for (const node of nodes) await node.stop();
  };
  return { ...remote, isSkein: true, workerFolders: nodes.slice(0, -1).map(({ dataFolder }) => dataFolder), close };
}

export interface WarehouseEngine extends BenchEngine {
  /** Its `--data`. */
  readonly data: string;
}

/** Only one coordinator can have a warehouse open, so each cluster gets a copy. */
export async function startOnCopy(
  data: string,
  start: (flags: string[]) => Promise<BenchEngine>,
): Promise<WarehouseEngine> {
  const copy = mkdtempSync(path.join(tmpdir(), "skein-bench-"));
  cpSync(data, copy, { recursive: true });
  const engine = await start(["--data", copy]);
  const close = (): Promise<void> => engine.close().finally(() => rmSync(copy, { recursive: true }));
  return { ...engine, name: `${engine.name}-warehouse`, data: copy, close };
}

/** A cache that has not changed for this long, while its tables were read, is full. */
const SETTLED_MS = 3000;

/** Keeps the cluster busy until the caches in these folders have filled, so that copying slows nothing that is timed. */
export async function fillCache(name: string, folders: readonly string[], read: () => Promise<unknown>): Promise<void> {
  const copies = (): string[] =>
    folders
      .filter((folder) => existsSync(folder))
      .flatMap((folder) => readdirSync(folder, { recursive: true, encoding: "utf8" }))
      .filter((file) => file.includes("native_"));
  const started = performance.now();
  let changed = started;
  let known = "";
  for (let round = 0; round < 2 || performance.now() - changed < SETTLED_MS; round++) {
    await read();
    const found = copies();
    const isCopying = found.some((file) => !/native_\d+_\d+$/.test(file));
    if (round < 2 || isCopying || found.join() !== known) changed = performance.now();
    known = found.join();
  }
  console.error(`${name}: ${copies().length} files were cached within ${((changed - started) / 1000).toFixed(0)} s`);
}
