/** Runs a workload once, and sets the advisor's predictions beside what the later runs move. */
import type { Advice } from "../src/advisor/answer/advice.ts";
import { sum } from "../src/advisor/figures.ts";
import { applyAdvice, fetchAdvice } from "../src/cli/advise.ts";
import { type Client, cellsOf, fetchAll } from "../src/client/client.ts";
import { RemoteClient } from "../src/client/remote.ts";
import { newSession } from "../src/config/session.ts";
import { formatBytes } from "../src/config/units.ts";
import { quoteIdentifier, quoteString } from "../src/sql/quoting.ts";
import { present } from "../src/types/errors.ts";
import { type BenchAnswer, findDifference } from "./answers.ts";
import { printTable, saveJson } from "./report.ts";
import { cpuSecondsOf, startNodeProcess, withChildren } from "./server-process.ts";
import { type BenchQuery, readQueries, statementsIn } from "./suite.ts";

export interface LearningOptions {
  readonly files?: string;
  readonly setup?: string;
  readonly writes?: string;
  readonly workers: number;
  readonly apply?: boolean;
  readonly plans?: boolean;
  readonly json?: string;
}

interface Run {
  /** For each statement. */
  readonly bytes: readonly number[];
  readonly seconds: readonly number[];
}

interface Comparison {
  readonly label: string;
  readonly measured: readonly number[];
  readonly predicted: readonly number[];
}

const MAX_TOTAL_ERROR = 0.15;
const MIN_CLOSE_SHARE = 0.9;

const firstCells = async (client: Client, sql: string): Promise<string[]> =>
  (await fetchAll(client, sql)).rows.map((row) => String(cellsOf(row)[0]));

class Workload {
  private readonly client: Client;
  readonly statements: readonly BenchQuery[];
  private readonly pid: number | undefined;
  private readonly answers = new Map<BenchQuery, BenchAnswer>();

  constructor(client: Client, statements: readonly BenchQuery[], pid: number | undefined) {
    this.client = client;
    this.statements = statements;
    this.pid = pid;
  }

  /** Each answer must be the suite's, or else that of the first run. So the writes must undo one another. */
  async run(): Promise<Run> {
    const bytes: number[] = [];
    const seconds: number[] = [];
    for (const statement of this.statements) {
      const started = cpuSecondsOf(withChildren(this.pid));
      const { queryId, columns = [], rows } = await fetchAll(this.client, statement.sql);
      seconds.push(cpuSecondsOf(withChildren(this.pid)) - started);
      const answer = { types: columns.map(({ type }) => type), rows: rows.map(cellsOf) };
      const expected = statement.expected ?? this.answers.get(statement);
      const difference = expected && findDifference(expected, answer, statement.ordered);
      if (difference) throw new Error(`${statement.name} gave a wrong answer: ${difference}`);
      this.answers.set(statement, expected ?? answer);
      const lookup = `SELECT exchanged_bytes FROM system.runtime.queries WHERE query_id = ${quoteString(queryId)}`;
      bytes.push(Number(await firstCells(this.client, lookup)));
    }
    return { bytes, seconds };
  }

  async advise(): Promise<Advice> {
    const script = this.statements.map(({ sql }) => `${sql}\n;\n`).join("");
    const advice = await fetchAdvice(this.client, [`workload = ${quoteString(script)}`], new AbortController().signal);
    if (advice.queries.length === this.statements.length) return advice;
    throw new Error(`The advisor skipped or merged some of the statements: ${JSON.stringify(advice.skipped)}`);
  }
}

const isClose = (a: number, b: number): boolean => Math.max(a, b) <= 2 * Math.min(a, b);

const closeCount = ({ measured, predicted }: Comparison): number =>
  measured.filter((bytes, index) => isClose(bytes, present(predicted[index]))).length;

const ratioOf = ({ measured, predicted }: Comparison): number => sum(predicted) / sum(measured);

function printComparison(comparison: Comparison, names: readonly string[]): void {
  const { label, measured, predicted } = comparison;
  const totals = `${formatBytes(sum(measured))} moved, ${formatBytes(sum(predicted))} predicted`;
  const close = `${closeCount(comparison)} of ${measured.length} statements within 2x`;
  console.log(`For ${label}: ${totals}, ratio ${ratioOf(comparison).toFixed(2)}; ${close}`);
  for (const [index, bytes] of measured.entries()) {
    const guess = present(predicted[index]);
    if (!isClose(bytes, guess))
      console.log(`  ${names[index]}: ${formatBytes(bytes)} moved, ${formatBytes(guess)} predicted`);
  }
}

/** Plans must not get slower for what was learned, nor keep changing. */
async function comparePlans(client: Client, workload: Workload, second: Run): Promise<Record<string, Run>> {
  await fetchAll(client, "SET SESSION use_observed_sizes = false");
  const estimated = await workload.run();
  await fetchAll(client, "RESET SESSION use_observed_sizes");
  const third = await workload.run();
  const changed = third.bytes.filter((bytes, index) => Math.abs(bytes - present(second.bytes[index])) > bytes / 20);
  printTable(
    ["plans", "moved", "CPU seconds"],
    Object.entries({ "second run": second, "from estimates": estimated, "third run": third }).map(([label, run]) => [
      label,
      formatBytes(sum(run.bytes)),
      sum(run.seconds).toFixed(1),
    ]),
  );
  console.log(`Statements whose bytes changed by over 5% from the second run to the third: ${changed.length}`);
  return { second, estimated, third };
}

async function compare(client: Client, workload: Workload, options: LearningOptions): Promise<number> {
  const first = await workload.run();
  const advice = await workload.advise();
  const predicted = advice.queries.map(({ bytesBefore }) => bytesBefore);
  const second = await workload.run();
  const learnedFrom = { label: "the first run", measured: first.bytes, predicted };
  const next = { label: "the next run", measured: second.bytes, predicted };
  const comparisons = [learnedFrom, next];
  const names = workload.statements.map(({ name }) => name);
  for (const comparison of comparisons) printComparison(comparison, names);
  const plans = options.plans ? await comparePlans(client, workload, second) : undefined;
  if (options.apply) {
    await applyAdvice(client, advice, new AbortController().signal);
    const promised = advice.queries.map(({ bytesAfter }) => bytesAfter);
    const advised = { label: "a run as advised", measured: (await workload.run()).bytes, predicted: promised };
    comparisons.push(advised);
    printComparison(advised, names);
  }
  saveJson(options.json, { comparisons, plans, statements: advice.statements });
  return Math.abs(ratioOf(next) - 1) <= MAX_TOTAL_ERROR && closeCount(next) >= MIN_CLOSE_SHARE * predicted.length
    ? 0
    : 1;
}

async function loadTables(client: Client, source: string): Promise<void> {
  for (const table of (await firstCells(client, `SHOW TABLES FROM ${source}`)).map(quoteIdentifier))
    await fetchAll(client, `CREATE TABLE ${table} AS SELECT * FROM ${source}.${table}`);
}

/** Gives 1 unless the next run's total is predicted within 15%, and 90% of its statements within a factor of 2. */
export async function benchLearning(suite: string, options: LearningOptions): Promise<number> {
  const { files, setup, writes, workers } = options;
  const added = (writes ? statementsIn(writes) : []).map((sql, index) => ({
    name: `write ${index + 1}`,
    sql,
    ordered: false,
  }));
  const statements: BenchQuery[] = [...readQueries(suite), ...added];
  const server = await startNodeProcess(["server", "--workers", String(workers), ...(files ? ["--files", files] : [])]);
  const client = new RemoteClient(new URL(server.url), newSession({ user: "bench" }));
  try {
    const dataset = statements[0]?.dataset;
    if (dataset !== undefined) await loadTables(client, `files.${quoteIdentifier(dataset)}`);
    for (const sql of setup ? statementsIn(setup) : []) await fetchAll(client, sql);
    return await compare(client, new Workload(client, statements, server.process.pid), options);
  } finally {
    await client.close();
    await server.stop();
  }
}
