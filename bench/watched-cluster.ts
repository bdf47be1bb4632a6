/** A coordinator and workers of one thread, whose processes can be watched and disturbed one by one. It needs Linux. */
import { randomUUID } from "node:crypto";
import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { cellsOf, fetchAll } from "../src/client/client.ts";
import { RemoteClient } from "../src/client/remote.ts";
import { newSession } from "../src/config/session.ts";
import { cpuSecondsOf, type NodeProcess, startNodeProcess } from "./server-process.ts";

export interface TaskFigures {
  readonly stage: string;
  readonly inputRows: number;
  readonly outputRows: number;
  readonly milliseconds: number;
  readonly endedAt: number;
}

export interface WatchedCluster {
  readonly coordinator: NodeProcess;
  readonly workers: readonly NodeProcess[];
  readonly client: RemoteClient;
  /** The attempts of a query that finished. */
  tasksOf(queryId: string): Promise<TaskFigures[]>;
  /** Of all the workers' pieces and spill files. */
  diskMB(): number;
}

const THROTTLE_PERIOD_MS = 100;

export const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);

export const cpuSeconds = (...nodes: readonly NodeProcess[]): number =>
  cpuSecondsOf(nodes.map(({ process }) => process.pid));

/** Lets the node run only for this share of the time, until the signal aborts. */
export async function throttle({ process: child }: NodeProcess, share: number, signal: AbortSignal): Promise<void> {
  while (!signal.aborted && share < 1) {
    child.kill("SIGSTOP");
    await sleep(THROTTLE_PERIOD_MS * (1 - share));
    child.kill("SIGCONT");
    await sleep(THROTTLE_PERIOD_MS * share);
  }
}

/** Files come and go meanwhile. */
function bytesUnder(place: string): number {
  try {
    const stats = statSync(place);
    return stats.isDirectory() ? sum(readdirSync(place).map((name) => bytesUnder(path.join(place, name)))) : stats.size;
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "ENOENT") return 0;
    throw error;
  }
}

async function tasksOf(client: RemoteClient, queryId: string): Promise<TaskFigures[]> {
  const sql = `
    SELECT split_part(stage_id, '.', 2), input_rows, output_rows,
      date_diff('millisecond', created, "end"), to_unixtime("end") * 1000
    FROM system.runtime.tasks WHERE query_id = '${queryId}' AND state = 'FINISHED' ORDER BY created`;
  return (await fetchAll(client, sql)).rows.map(cellsOf).map(([stage, input, output, milliseconds, end]) => ({
    stage: String(stage),
    inputRows: Number(input),
    outputRows: Number(output),
    milliseconds: Number(milliseconds),
    endedAt: Number(end),
  }));
}

/** `flags` are the coordinator's. */
export async function withCluster<T>(
  count: number,
  flags: readonly string[],
  work: (cluster: WatchedCluster) => Promise<T>,
): Promise<T> {
  const disk = mkdtempSync(path.join(tmpdir(), "skein-bench-"));
  const env = { SKEIN_CLUSTER_SECRET: randomUUID() };
  const coordinator = await startNodeProcess(["server", "--workers", "0", ...flags], env);
  const client = new RemoteClient(new URL(coordinator.url), newSession({ user: "bench" }));
  const workers: NodeProcess[] = [];
  try {
    const args = ["worker", "--coordinator", coordinator.url, "--threads", "1", "--memory", "3GB"];
    while (workers.length < count) workers.push(await startNodeProcess(args, { ...env, TMPDIR: disk }));
    const joined = "SELECT 1 FROM system.runtime.nodes WHERE NOT coordinator AND state = 'active'";
    while ((await fetchAll(client, joined)).rows.length < count) await sleep(100);
    const diskMB = (): number => bytesUnder(disk) / 2 ** 20;
    return await work({ coordinator, workers, client, diskMB, tasksOf: (queryId) => tasksOf(client, queryId) });
  } finally {
    await client.close();
    await Promise.all([coordinator, ...workers].map((node) => node.stop()));
    rmSync(disk, { recursive: true, force: true });
  }
}
