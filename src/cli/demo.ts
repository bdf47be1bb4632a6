import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { type Client, cellsOf, fetchAll } from "../client/client.ts";
import { machineResources } from "../config/resources.ts";
import { newSession } from "../config/session.ts";
import { formatBytes, formatDuration } from "../config/units.ts";
import { EmbeddedClient } from "../server/embedded-client.ts";
import { quoteString } from "../sql/quoting.ts";
import { applyAdvice, fetchAdvice } from "./advise.ts";
import { ENDING_SIGNALS, withInterrupts } from "./interrupts.ts";
import { adviceText } from "./output/advice.ts";
import { createFormatter } from "./output/formats.ts";
import { standardOutput, terminalWidth } from "./output/sink.ts";
import { plainPrinter } from "./script.ts";

const WORKERS = 3;

const JOIN = `SELECT n_name AS nation, count(*) AS items, sum(l_extendedprice * (1 - l_discount)) AS revenue
FROM lineitem
JOIN supplier ON l_suppkey = s_suppkey
JOIN nation ON s_nationkey = n_nationkey
GROUP BY n_name
ORDER BY revenue DESC
LIMIT 5`;

const COMPARISON_COLUMNS = [
  { name: "join_distribution_type", type: "varchar" },
  { name: "exchanged_bytes", type: "bigint" },
  { name: "size", type: "varchar" },
  { name: "time", type: "varchar" },
];

const SKEWED_TABLE = `CREATE TABLE warehouse.public.t1 AS
SELECT if(n % 1000 = 0, n, 1) AS c1, n AS c2 FROM generate_series(1, 131331) AS s (n)
DISTRIBUTED BY (c1)`;

const ROWS_PER_WORKER = "SELECT gp_segment_id, count(*) AS row_count FROM t1 GROUP BY 1 ORDER BY 1";

const COMPARISON = `
Repartitioning hashes every row of lineitem to a worker. Replicating leaves lineitem in place, and
sends each worker the small tables. By default, Skein chooses for each join.
`;

const NEXT_STEPS = `
Next:
  skein                      a shell; the current folder is the catalog 'files'
  skein server --workers 3   a cluster for any Trino client, with a console at http://127.0.0.1:8080
  skein advise               distribution keys for your own tables
`;

const say = (text: string): Promise<boolean> => standardOutput.write(`${text}\n`);

/** Runs the join one way, and gives a row of the comparison. */
async function measure(client: Client, distribution: string, signal: AbortSignal): Promise<string> {
  await fetchAll(client, `SET SESSION join_distribution_type = ${quoteString(distribution)}`, { signal });
  const started = performance.now();
  const { queryId } = await fetchAll(client, JOIN, { signal });
  const time = formatDuration(performance.now() - started);
  const lookup = `SELECT exchanged_bytes FROM system.runtime.queries WHERE query_id = ${quoteString(queryId)}`;
  const bytes = Number((await fetchAll(client, lookup, { signal })).rows.flatMap(cellsOf)[0]);
  return JSON.stringify([distribution, bytes, formatBytes(bytes), time]);
}

async function runTour(client: Client, signal: AbortSignal): Promise<void> {
  const show = (sql: string): Promise<void> => plainPrinter("table")(client.execute(sql, { signal }));
  await say(`\n1. The cluster: a coordinator and ${WORKERS} worker processes, which talk over HTTP\n`);
  await show("SELECT node_id, http_uri, coordinator, state FROM system.runtime.nodes ORDER BY coordinator DESC, 1");
  await say(`\n2. A join of TPC-H tables, which the workers generate split by split\n\n${JOIN};\n`);
  await show(JOIN);
  await say("\n3. Its plan, from EXPLAIN\n");
  await say((await fetchAll(client, `EXPLAIN ${JOIN}`, { signal })).rows.flatMap(cellsOf).join("\n").trimEnd());
  await say("\n4. The bytes that moved between stages, from system.runtime.queries\n");
  const table = createFormatter("table", COMPARISON_COLUMNS, terminalWidth());
  const rows = [await measure(client, "repartitioned", signal), await measure(client, "replicated", signal)];
  await standardOutput.write(table.add(rows) + table.end() + COMPARISON);
  await say(`\n5. A table with a bad distribution key, and what \`skein advise\` makes of it\n\n${SKEWED_TABLE};\n`);
  for (const sql of [SKEWED_TABLE, "USE warehouse.public", "RESET SESSION join_distribution_type"])
    await fetchAll(client, sql, { signal });
  const advice = await fetchAdvice(client, [], signal);
  await standardOutput.write(adviceText(advice, terminalWidth()));
  await applyAdvice(client, advice, signal);
  await say(`\n6. The cure: the rows on each worker, now that the advice is applied\n\n${ROWS_PER_WORKER};\n`);
  await show(ROWS_PER_WORKER);
  await standardOutput.write(NEXT_STEPS);
}

export async function runDemo(): Promise<number> {
  const interrupted = await withInterrupts(ENDING_SIGNALS, async (signal) => {
    const dataFolder = await mkdtemp(path.join(tmpdir(), "skein-demo-"));
    let client: Client | undefined;
    try {
      await say("Starting a Skein cluster on this machine.");
      const options = { ...machineResources(), dataFolder, catalogs: [], sessionDefaults: {}, workers: WORKERS };
      client = await EmbeddedClient.open(options, newSession({ catalog: "tpch", schema: "tiny" }));
      await runTour(client, signal);
    } catch (error) {
      if (!signal.aborted) throw error;
    } finally {
      await client?.close();
      await rm(dataFolder, { recursive: true, force: true });
    }
  });
  return interrupted ?? 0;
}
