/** Measures the bytes that a dashboard's queries read from a month of events, before and after the advice is applied. */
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
  readonly milliseconds: number;
}

/** The second run counts, since the first also reads each file whole to verify it. */
async function measureReading(schema: AdvisedSchema, server: NodeProcess): Promise<Reading[]> {
  for (const { sql } of QUERIES) await schema.run(sql);
  const readings: Reading[] = [];
  for (const { sql } of QUERIES) {
    const before = bytesReadBy(server.process.pid);
    const { value: answer, milliseconds } = await measureTime(() => schema.run(sql));
    readings.push({ answer, milliseconds, bytes: bytesReadBy(server.process.pid) - before });
  }
  return readings;
}

/** Gives 1 if an answer changes. */
export const benchAdvisorReading = (options: ReadingOptions): Promise<number> =>
  withAdvisorServer(options, async (server) => {
    const schema = await AdvisedSchema.create(new URL(server.url), "shop", "off");
    const source = `files.${quoteIdentifier(options.dataset)}`;
    await schema.run(`CREATE TABLE events AS TABLE ${source}.events`);
    await schema.run(`CREATE TABLE users AS TABLE ${source}.users`);
    const before = await measureReading(schema, server);
    const advice = await schema.advise(QUERIES);
    console.log(advice.statements.join(";\n"));
    const applying = await measureTime(() => schema.apply(advice));
    const after = await measureReading(schema, server);

    const row = (name: string, was: number, is: number, format = formatBytes): string[] => [
      name,
      format(was),
      format(is),
      (is / was).toFixed(3),
    ];
    const total = (readings: readonly Reading[], figure: "bytes" | "milliseconds"): number =>
      sum(readings.map((each) => each[figure]));
    printTable(
      ["bytes read", "before", "after", "ratio"],
      [
        ...QUERIES.map(({ name }, index) => row(name, present(before[index]).bytes, present(after[index]).bytes)),
        row("all", total(before, "bytes"), total(after, "bytes")),
        row("predicted, uncompressed", advice.bytesReadBefore, advice.bytesReadAfter),
        row("time", total(before, "milliseconds"), total(after, "milliseconds"), formatDuration),
      ],
    );
    console.log(`Applying the advice took ${formatDuration(applying.milliseconds)}.`);
    const faults = QUERIES.flatMap(({ name }, index) => {
      const difference = findDifference(present(before[index]).answer, present(after[index]).answer, false);
      return difference ? [`${name}: ${difference}`] : [];
    });
    console.log(faults.join("\n") || "Every answer stayed the same.");
    saveJson(options.json, {
      advice,
      before: before.map(({ bytes }) => bytes),
      after: after.map(({ bytes }) => bytes),
    });
    return faults.length > 0 ? 1 : 0;
  });
