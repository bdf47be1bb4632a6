/** The cases of `stages.ts`. Each reads the warehouse tables `lineitem` and `orders`, and throws on a wrong answer. */
import { setTimeout as sleep } from "node:timers/promises";
import { fetchAll } from "../src/client/client.ts";
import { machineResources } from "../src/config/resources.ts";
import { present } from "../src/types/errors.ts";
import { fillCache } from "./clusters.ts";
import { measureTime, median } from "./report.ts";
import { residentMB } from "./stream.ts";
import { cpuSeconds, sum, type TaskFigures, throttle, type WatchedCluster } from "./watched-cluster.ts";

/** By what they measure. */
export type Figures = Record<string, number>;

const SCAN = "SELECT * FROM lineitem";
const CLIENT_PAUSE_MS = 50;
const KILLED_AT = 0.8;

const ORDER = "ORDER BY l_extendedprice, l_orderkey, l_linenumber";
const WINDOWS = {
  ntile: `ntile(100) OVER (${ORDER})`,
  "running sum": `sum(l_quantity) OVER (${ORDER})`,
  "share of the total": "l_extendedprice / sum(l_extendedprice) OVER ()",
};
const SORTS = [
  ["sort", `${SCAN} ${ORDER}`],
  ...Object.entries(WINDOWS).map(([name, window]) => [name, `SELECT l_orderkey, ${window} FROM lineitem`] as const),
] as const;

/** Several stages of about equal cost, which each repartition many rows. */
const LONG_QUERY = `
  SELECT count(*), sum(quantity), max(comment) FROM (
    SELECT l_partkey, sum(quantity) AS quantity, max(comment) AS comment FROM (
      SELECT o_custkey, l_partkey, sum(l_quantity) AS quantity, max(l_comment) AS comment
      FROM lineitem JOIN orders ON l_orderkey = o_orderkey GROUP BY 1, 2)
    GROUP BY 1, o_custkey % 16)`;

const SCAN_AND_AGGREGATE = `
  SELECT l_returnflag, sum(l_extendedprice * (1 - l_discount)), count_if(regexp_like(l_comment, '[aeiou]{2}.*ly'))
  FROM lineitem GROUP BY 1 ORDER BY 1`;

function requireSame(found: unknown, expected: unknown): void {
  if (String(found) !== String(expected)) throw new Error(`The answer was ${found}, and not ${expected}`);
}

/** Reads a row for each of lineitem's, keeps none, and gives the query's id. */
async function readAll({ client }: WatchedCluster, sql: string, afterPage?: () => Promise<void>): Promise<string> {
  let rows = 0;
  let id = "";
  for await (const page of client.execute(sql)) {
    rows += page.rows.length;
    id = page.queryId;
    if (page.rows.length > 0) await afterPage?.();
  }
  requireSame(`[${rows}]`, (await fetchAll(client, "SELECT count(*) FROM lineitem")).rows);
  return id;
}

function fillCaches({ client, workers }: WatchedCluster, sql: string): Promise<void> {
  const folders = workers.map(({ dataFolder }) => dataFolder);
  return fillCache("workers", folders, () => fetchAll(client, sql));
}

/** After one run that warms up. */
async function medianTime(runs: number, work: () => Promise<unknown>): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run <= runs; run++) times.push((await measureTime(work)).milliseconds);
  return median(times.slice(1));
}

export async function measureFirstRow({ client }: WatchedCluster, runs: number): Promise<number> {
  const times: number[] = [];
  for (let run = 0; run <= runs; run++) {
    const started = performance.now();
    for await (const { rows } of client.execute(SCAN)) {
      if (rows.length === 0) continue;
      times.push(performance.now() - started);
      break;
    }
  }
  return median(times.slice(1));
}

export async function measureSlowClient(cluster: WatchedCluster): Promise<Figures> {
  const memory: number[] = [];
  const disk: number[] = [];
  await readAll(cluster, SCAN, async () => {
    memory.push(residentMB(cluster.coordinator.process.pid));
    disk.push(cluster.diskMB());
    await sleep(CLIENT_PAUSE_MS);
  });
  const earlyPeak = (samples: number[]): number => Math.max(...samples.slice(0, Math.ceil(samples.length / 4)));
  return {
    "coordinator's peak MB, first quarter": earlyPeak(memory),
    "coordinator's peak MB": Math.max(...memory),
    "workers' peak disk MB, first quarter": earlyPeak(disk),
    "workers' peak disk MB": Math.max(...disk),
  };
}

function byStage(tasks: readonly TaskFigures[]): TaskFigures[][] {
  return [...new Set(tasks.map(({ stage }) => stage))].map((id) => tasks.filter(({ stage }) => stage === id));
}

export async function measureSorts(cluster: WatchedCluster): Promise<Figures> {
  const { coordinator, workers } = cluster;
  const figures: Figures = {};
  for (const [name, sql] of SORTS) {
    const own = cpuSeconds(coordinator);
    const all = cpuSeconds(coordinator, ...workers);
    const id = await readAll(cluster, sql);
    const allSeconds = cpuSeconds(coordinator, ...workers) - all;
    figures[`${name}: CPU seconds`] = allSeconds;
    figures[`${name}: coordinator's % of those`] = (100 * (cpuSeconds(coordinator) - own)) / allSeconds;
    // Of the last stage that handles all the rows. A worker without a task counts as one without rows.
    const stages = byStage(await cluster.tasksOf(id)).map((tasks) =>
      tasks.map(({ inputRows, outputRows }) => Math.max(inputRows, outputRows)),
    );
    const rows = stages.reduce((most, each) => (sum(each) >= 0.9 * sum(most) ? each : most));
    figures[`${name}: largest task / mean`] = Math.max(...rows) / (sum(rows) / Math.max(rows.length, workers.length));
  }
  return figures;
}

/** Work is counted in rows, each worth the time that a row of its stage took in an undisturbed run. */
export async function measureKill(cluster: WatchedCluster): Promise<Figures> {
  const { client, workers } = cluster;
  await fetchAll(client, "SET SESSION join_distribution_type = 'repartitioned'");
  await fillCaches(cluster, LONG_QUERY);
  const idle = cpuSeconds(...workers);
  const calm = await measureTime(() => fetchAll(client, LONG_QUERY));
  const busy = cpuSeconds(...workers);
  let killedAt: number | undefined;
  const watch = setInterval(() => {
    if (killedAt !== undefined || cpuSeconds(...workers) - busy < KILLED_AT * (busy - idle)) return;
    workers[0]?.process.kill("SIGKILL");
    killedAt = Date.now();
  }, 10);
  const struck = await measureTime(() => fetchAll(client, LONG_QUERY)).finally(() => clearInterval(watch));
  if (killedAt === undefined) throw new Error("The query ended before the worker was to be killed");
  requireSame(struck.value.rows, calm.value.rows);
  const stages = byStage(await cluster.tasksOf(calm.value.queryId));
  const rowsOf = (tasks: readonly TaskFigures[]): number => sum(tasks.map(({ outputRows }) => outputRows));
  const workOf = (tasks: readonly TaskFigures[], spared: number): number =>
    sum(
      stages.map((usual) => {
        const share = rowsOf(tasks.filter(({ stage }) => stage === usual[0]?.stage)) / rowsOf(usual);
        return Math.max(0, share - spared) * sum(usual.map(({ milliseconds }) => milliseconds));
      }),
    );
  const tasks = await cluster.tasksOf(struck.value.queryId);
  const finished = workOf(
    tasks.filter(({ endedAt }) => endedAt <= present(killedAt)),
    0,
  );
  return {
    "% of the work finished at the kill": (100 * finished) / workOf(stages.flat(), 0),
    "% of that done again": (100 * workOf(tasks, 1)) / finished,
    "ms undisturbed": calm.milliseconds,
    "time / undisturbed": struck.milliseconds / calm.milliseconds,
  };
}

/** Every worker is held to its share of the cores, or the others would gain what the slow one leaves. */
export async function measureStraggler(cluster: WatchedCluster, runs: number): Promise<Figures> {
  const { client, workers } = cluster;
  const share = Math.min(1, (0.8 * machineResources().threads) / workers.length);
  const expected = await fetchAll(client, SCAN_AND_AGGREGATE);
  await fillCaches(cluster, SCAN_AND_AGGREGATE);
  let last = expected;
  async function timeAt(speed: number): Promise<number> {
    const ended = new AbortController();
    const throttles = workers.map((worker, index) =>
      throttle(worker, index === 0 ? share * speed : share, ended.signal),
    );
    try {
      return await medianTime(runs, async () => {
        last = await fetchAll(client, SCAN_AND_AGGREGATE);
        requireSame(last.rows, expected.rows);
      });
    } finally {
      ended.abort();
      await Promise.all(throttles);
    }
  }
  const even = await timeAt(1);
  const before = { slow: cpuSeconds(present(workers[0])), all: cpuSeconds(...workers) };
  const uneven = await timeAt(0.25);
  return {
    "ms at even speeds": even,
    "time / even": uneven / even,
    "slow worker's % of the CPU time":
      (100 * (cpuSeconds(present(workers[0])) - before.slow)) / (cpuSeconds(...workers) - before.all),
    tasks: (await cluster.tasksOf(last.queryId)).length,
  };
}
