/** Loads a data set in several designs, and measures what its queries move and how long they take under each. */
import type { Advice, TableAdvice } from "../src/advisor/answer/advice.ts";
import { sum } from "../src/advisor/figures.ts";
import { formatBytes, formatDuration } from "../src/config/units.ts";
import { quoteIdentifier, quoteString } from "../src/sql/quoting.ts";
import { present } from "../src/types/errors.ts";
import { AdvisedSchema, withAdvisorServer } from "./advised-schema.ts";
import { type BenchAnswer, findDifference } from "./answers.ts";
import { PUBLISHED_KEYS } from "./published-keys.ts";
import { measureTime, median, printTable, saveJson } from "./report.ts";
import { type BenchQuery, readQueries } from "./suite.ts";

/** `keys` is the advice without second layouts, and `first` has each table hashed on its first column. */
export const DESIGNS = ["advised", "keys", "first", "random"] as const;

export interface AdvisorOptions {
  readonly files: string;
  readonly dataset?: string;
  readonly workers: number;
  readonly memory?: string;
  /** To compare with AWS's keys. */
  readonly designs: readonly (typeof DESIGNS)[number][];
  readonly runs: number;
  readonly json?: string;
}

/** The figures for each query are in the suite's order. */
interface Outcome {
  readonly design: string;
  readonly loadMilliseconds: number;
  readonly tableBytes: number;
  readonly layoutBytes: number;
  /** In the first run, whose plans have learned nothing, and in the last. */
  readonly movedFirst: number[];
  readonly movedLast: number[];
  readonly milliseconds: number[][];
  predicted?: readonly number[];
  advice?: Advice;
  adviceMilliseconds?: number;
}

const keyClause = (column: string): string => `DISTRIBUTED BY (${quoteIdentifier(column)})`;

const nameList = (names: readonly string[]): string => `(${names.map(quoteIdentifier).join(", ")})`;

const sortClause = (names: readonly string[]): string => (names.length > 0 ? ` SORTKEY ${nameList(names)}` : "");

/** What stands between CREATE TABLE t and AS. */
type Clauses = (table: string, columns: readonly string[]) => string;

const publishedKeys: Clauses = (_, columns) => {
  const key = columns.find((name) => PUBLISHED_KEYS.has(name));
  return key === undefined ? "DISTRIBUTED REPLICATED" : keyClause(key);
};

function clausesOf({ distribution, sortKey, partitioning, layouts }: TableAdvice): string {
  const fields = partitioning.advised.map(quoteString).join(", ");
  return [
    ...(fields ? [`WITH (partitioning = ARRAY[${fields}])`] : []),
    distribution + sortClause(sortKey.advised),
    ...layouts.map(
      (each) =>
        `LAYOUT ${quoteIdentifier(each.name)} ${nameList(each.columns)} ${each.distribution}${sortClause(each.sortKey)}`,
    ),
  ].join(" ");
}

class Comparison {
  readonly faults: string[] = [];
  readonly designs = new Map<AdvisedSchema, Outcome>();
  private readonly url: URL;
  private readonly source: string;
  private readonly queries: readonly BenchQuery[];
  /** The suite's, or else those of the first design. */
  private readonly answers: (BenchAnswer | undefined)[];

  constructor(url: URL, source: string, queries: readonly BenchQuery[]) {
    this.url = url;
    this.source = source;
    this.queries = queries;
    this.answers = queries.map(({ expected }) => expected);
  }

  /** Loads the design, and runs every query once, which also fills the cache. */
  async add(design: string, clauses: Clauses): Promise<[AdvisedSchema, Outcome]> {
    const schema = await AdvisedSchema.create(this.url, design, "eager");
    const tables = await schema.firstCells(`SHOW TABLES FROM ${this.source}`);
    let loadMilliseconds = 0;
    for (const table of tables) {
      const source = `${this.source}.${quoteIdentifier(table)}`;
      const clause = clauses(table, await schema.firstCells(`DESCRIBE ${source}`));
      const load = await measureTime(() =>
        schema.run(`CREATE TABLE ${quoteIdentifier(table)} ${clause} AS TABLE ${source}`),
      );
      loadMilliseconds += load.milliseconds;
    }
    const figures = { movedFirst: [], movedLast: [], milliseconds: this.queries.map(() => []) };
    const outcome: Outcome = { design, loadMilliseconds, ...(await schema.storedBytes(tables)), ...figures };
    this.designs.set(schema, outcome);
    for (const index of this.queries.keys()) outcome.movedFirst.push((await this.run(schema, index)).moved);
    console.error(
      `${design}: loaded in ${formatDuration(loadMilliseconds)}, moved ${formatBytes(sum(outcome.movedFirst))}`,
    );
    return [schema, outcome];
  }

  /** The designs take turns, so that a change in the machine's load falls on all alike. */
  async time(runs: number): Promise<void> {
    for (let run = 0; run < runs; run++) {
      for (const index of this.queries.keys()) {
        const turns = (run + index) % 2 === 0 ? [...this.designs] : [...this.designs].reverse();
        for (const [schema, outcome] of turns) {
          const { moved, milliseconds } = await this.run(schema, index);
          outcome.movedLast[index] = moved;
          outcome.milliseconds[index]?.push(milliseconds);
        }
      }
    }
  }

  private async run(schema: AdvisedSchema, index: number): Promise<{ moved: number; milliseconds: number }> {
    const { name, sql, ordered } = present(this.queries[index]);
    const { value, milliseconds } = await measureTime(() => schema.run(sql));
    this.answers[index] ??= value;
    const difference = findDifference(this.answers[index], value, ordered);
    if (difference) this.faults.push(`${name} on ${schema.name}: ${difference}`);
    return { moved: await schema.exchangedBytes(value.queryId), milliseconds };
  }
}

function printOutcomes(outcomes: readonly Outcome[]): void {
  const base = present(outcomes[0]);
  const column = (figure: (outcome: Outcome) => number, format: (value: number) => string) => (outcome: Outcome) =>
    figure(base) > 0 ? `${format(figure(outcome))} (${(figure(outcome) / figure(base)).toFixed(2)})` : "";
  const isClose = (a: number, b: number): boolean => Math.max(a, b) <= 2 * Math.min(a, b);
  const rows: Record<string, (outcome: Outcome) => string> = {
    "moved, first run": column(({ movedFirst }) => sum(movedFirst), formatBytes),
    "moved, last run": column(({ movedLast }) => sum(movedLast), formatBytes),
    predicted: ({ predicted }) => (predicted ? formatBytes(sum(predicted)) : ""),
    "queries within 2x": ({ predicted, movedFirst }) =>
      predicted
        ? `${predicted.filter((bytes, index) => isClose(bytes, present(movedFirst[index]))).length}/${predicted.length}`
        : "",
    "queries' time": column(({ milliseconds }) => sum(milliseconds.map(median)), formatDuration),
    "load time": column(({ loadMilliseconds }) => loadMilliseconds, formatDuration),
    stored: column(({ tableBytes, layoutBytes }) => tableBytes + layoutBytes, formatBytes),
    "in second layouts": ({ layoutBytes }) => formatBytes(layoutBytes),
    "their estimate": ({ advice }) => (advice ? formatBytes(advice.storageBytes) : ""),
    "their budget": ({ advice }) => (advice ? formatBytes(advice.storageBudget) : ""),
    "time to advise": ({ adviceMilliseconds }) => (adviceMilliseconds ? formatDuration(adviceMilliseconds) : ""),
  };
  printTable(
    ["", ...outcomes.map(({ design }) => design)],
    Object.entries(rows).map(([title, cell]) => [title, ...outcomes.map(cell)]),
  );
}

async function compare(comparison: Comparison, queries: readonly BenchQuery[], options: AdvisorOptions): Promise<void> {
  const [aws, awsOutcome] = await comparison.add("aws", publishedKeys);
  for (const design of options.designs) {
    if (design === "first") await comparison.add(design, (_, [first]) => keyClause(present(first)));
    else if (design === "random") await comparison.add(design, () => "DISTRIBUTED RANDOMLY");
    else {
      const budget = design === "keys" ? ["storage_budget = '0B'"] : [];
      const { value: advice, milliseconds } = await measureTime(() => aws.advise(queries, ...budget));
      const [, outcome] = await comparison.add(design, (name, columns) => {
        const advised = advice.tables.find(({ table }) => table === `warehouse.aws.${quoteIdentifier(name)}`);
        return advised ? clausesOf(advised) : publishedKeys(name, columns);
      });
      awsOutcome.predicted = advice.queries.map(({ bytesBefore }) => bytesBefore);
      outcome.predicted = advice.queries.map(({ bytesAfter }) => bytesAfter);
      outcome.advice = advice;
      outcome.adviceMilliseconds = milliseconds;
    }
  }
  await comparison.time(options.runs);
}

/** Gives 1 for a wrong answer, and for advice that passes its budget or moves no less than AWS's keys. */
export async function benchAdvisor(suite: string, options: AdvisorOptions): Promise<number> {
  const queries = readQueries(suite);
  const { dataset = queries[0]?.dataset } = options;
  if (dataset === undefined) throw new Error("The queries name no data set, so --dataset is needed");
  return withAdvisorServer(options, async (server) => {
    const comparison = new Comparison(new URL(server.url), `files.${quoteIdentifier(dataset)}`, queries);
    await compare(comparison, queries, options);
    const outcomes = [...comparison.designs.values()];
    printOutcomes(outcomes);
    saveJson(options.json, { queries: queries.map(({ name }) => name), outcomes });
    const faults = [...comparison.faults];
    for (const { design, advice, layoutBytes, movedFirst } of outcomes) {
      if (advice && layoutBytes > advice.storageBudget) faults.push(`${design} passes its storage budget`);
      if (advice && sum(movedFirst) >= sum(present(outcomes[0]).movedFirst)) faults.push(`${design} moves no less`);
    }
    console.log(faults.join("\n") || "Every answer was right.");
    return faults.length > 0 ? 1 : 0;
  });
}
