/** Measures the bytes that a dashboard's queries read from a month of events, before and after the advice is applied. */
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { sum } from "../src/advisor/figures.ts";
import { formatBytes, formatDuration } from "../src/config/units.ts";
import { quoteIdentifier } from "../src/sql/quoting.ts";
import { present } from "../src/types/errors.ts";
import { AdvisedSchema, withAdvisorServer } from "./advised-schema.ts";
import { type BenchAnswer, findDifference } from "./answers.ts";
import { measureTime, printTable, saveJson } from "./report.ts";
import { bytesReadBy, type NodeProcess } from "./server-process.ts";

export interface ReadingOptions {
  readonly files: string;
  readonly dataset: string;
  readonly workers: number;
  readonly memory?: string;
  /** The events are loaded in no order of time. */
  readonly shuffled?: boolean;
  readonly json?: string;
}

const between = (from: string, to: string): string => `ts >= TIMESTAMP '2025-${from}' AND ts < TIMESTAMP '2025-${to}'`;

const QUERIES = Object.entries({
  "slow pages of an hour": `SELECT url, max(latency) FROM events WHERE ${between("03-28 14:00", "03-28 15:00")} GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10`,
  "agents of a night": `SELECT agent, count(*) FROM events WHERE ${between("04-01 22:00", "04-02 06:00")} GROUP BY 1`,
  "users of a day":
    "SELECT country, count(DISTINCT user_id) FROM events WHERE CAST(ts AS date) = DATE '2025-03-20' GROUP BY 1",
  "pages of a day":
    "SELECT url, count(*) FROM events WHERE date_trunc('day', ts) = TIMESTAMP '2025-04-03' GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10",
  "plans of a day": `SELECT plan, sum(amount) FROM events JOIN users USING (user_id) WHERE ${between("03-14", "03-15")} GROUP BY 1`,
  "sessions since yesterday":
    "SELECT kind, count(DISTINCT session_id) FROM events WHERE ts >= TIMESTAMP '2025-04-07' GROUP BY 1",
  "referrers of a weekend": `SELECT count(DISTINCT referrer) FROM events WHERE ${between("03-22", "03-24")}`,
  "sales of a week": `SELECT CAST(ts AS date), country, sum(amount) FROM events WHERE kind = 'buy' AND ${between("03-24", "03-31")} GROUP BY 1, 2`,
}).map(([name, sql]) => ({ name, sql }));

interface Reading {
  readonly answer: BenchAnswer;
  readonly bytes: number;
}

type Warehouse = ReadingOptions & { readonly data: string };

const inShop = <T>(
  warehouse: Warehouse,
  work: (schema: AdvisedSchema, server: NodeProcess) => Promise<T>,
): Promise<T> =>
  withAdvisorServer(warehouse, async (server) =>
    work(await AdvisedSchema.create(new URL(server.url), "shop", "off"), server),
  );

/**
 * The system counts all that a process reads, exchanges too. So one worker, which exchanges nothing, reads the files that
 * the cluster wrote. Its second run counts, since the first also reads each file whole to verify it.
 */
const measureReading = (warehouse: Warehouse): Promise<Reading[]> =>
  inShop({ ...warehouse, workers: 1 }, async (schema, server) => {
    for (const { sql } of QUERIES) await schema.run(sql);
    const readings: Reading[] = [];
    for (const { sql } of QUERIES) {
      const before = bytesReadBy(server.process.pid);
      const answer = await schema.run(sql);
      readings.push({ answer, bytes: bytesReadBy(server.process.pid) - before });
    }
    return readings;
  });

async function compare(warehouse: Warehouse): Promise<number> {
  await inShop(warehouse, async (schema) => {
    const source = `files.${quoteIdentifier(warehouse.dataset)}`;
    await schema.run(`CREATE TABLE users AS TABLE ${source}.users`);
    // A session's id is a hash, so its order is as good as none. Without a LIMIT, a load would ignore the order.
    const order = warehouse.shuffled ? `ORDER BY session_id LIMIT ${2 ** 31}` : "";
    await schema.run(`CREATE TABLE events AS SELECT * FROM ${source}.events ${order}`);
  });
  const before = await measureReading(warehouse);
  const advice = await inShop(warehouse, async (schema) => {
    const given = await schema.advise(QUERIES);
    const { milliseconds } = await measureTime(() => schema.apply(given));
    console.log(`Applied in ${formatDuration(milliseconds)}:\n${given.statements.join(";\n")}`);
    return given;
  });
  const after = await measureReading(warehouse);

  const [was, is] = [before.map(({ bytes }) => bytes), after.map(({ bytes }) => bytes)];
  const row = (name: string, old: number, now: number): string[] => [
    name,
    formatBytes(old),
    formatBytes(now),
    (now / old).toFixed(3),
  ];
  printTable(
    ["bytes read", "before", "after", "ratio"],
    [
      ...QUERIES.map(({ name }, index) => row(name, present(was[index]), present(is[index]))),
      row("all", sum(was), sum(is)),
      row("predicted, uncompressed", advice.bytesReadBefore, advice.bytesReadAfter),
    ],
  );
  const faults = QUERIES.flatMap(({ name }, index) => {
    const difference = findDifference(present(before[index]).answer, present(after[index]).answer, false);
    return difference ? [`${name}: ${difference}`] : [];
  });
  console.log(faults.join("\n") || "Every answer stayed the same.");
  saveJson(warehouse.json, { advice, before: was, after: is });
  return faults.length > 0 ? 1 : 0;
}

/** Gives 1 if an answer changes. */
export async function benchAdvisorReading(options: ReadingOptions): Promise<number> {
  const data = mkdtempSync(path.join(tmpdir(), "skein-bench-"));
  return compare({ ...options, data }).finally(() => rmSync(data, { recursive: true }));
}
