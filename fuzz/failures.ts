import type { Dialect } from "../src/types/dialect.ts";
import { agree, describeOutcome, type QueryOutcome } from "./answers.ts";
import { PLAIN, type RunConfiguration } from "./configurations.ts";
import type { Engines } from "./engines.ts";
import { type FuzzTable, tableStatements } from "./generator/tables.ts";
import { POSTGRES_ZONE } from "./oracle.ts";
import { render, type SqlTree } from "./sql-tree.ts";

export interface Trial {
  readonly tables: readonly FuzzTable[];
  readonly query: SqlTree;
  readonly configuration: RunConfiguration;
}

/** The source of the expected answer: the oracle or, for a query that it cannot run, Skein on one worker. */
export type Judge = "oracle" | "one worker";

export interface FuzzFailure extends Trial {
  readonly judge: Judge;
  readonly expected: QueryOutcome;
  readonly actual: QueryOutcome;
}

export const askJudge = (
  engines: Engines,
  judge: Judge,
  { tables, query }: Omit<Trial, "configuration">,
): Promise<QueryOutcome> =>
  judge === "oracle" ? engines.askOracle(tables, render(query)) : engines.askSkein(tables, render(query), PLAIN);

/** No generated query should fail, so an error is a failure even if the judge gives it too. */
export async function check(
  engines: Engines,
  trial: Trial,
  judge: Judge,
  expected: QueryOutcome,
): Promise<FuzzFailure | undefined> {
  const actual = await engines.askSkein(trial.tables, render(trial.query), trial.configuration);
  return agree(expected, actual) ? undefined : { ...trial, judge, expected, actual };
}

/** A script for `skein -f` that shows the failure. */
export function scriptOf(
  { tables, query, configuration, judge, expected, actual }: FuzzFailure,
  dialect: Dialect = "trino",
): string {
  const { workers, isRemote, properties, distortion } = configuration;
  const statements = [
    ...(dialect === "postgresql" ? ["SET SESSION sql_dialect = 'postgresql'", `SET TIME ZONE '${POSTGRES_ZONE}'`] : []),
    ...tables.flatMap(tableStatements),
    ...Object.entries(properties).map(([name, value]) => `SET SESSION ${name} = '${value}'`),
    render(query),
  ];
  return [
    `-- skein --workers ${workers} --data "$(mktemp -d)" -f FILE`,
    ...(isRemote ? ["-- It fails only with the worker apart: use skein server --workers 0 and skein worker."] : []),
    ...(distortion === undefined ? [] : ["-- It fails only with distorted estimates: run the fuzzer to see it."]),
    ...statements.map((statement) => `${statement};`),
    `-- expected (${judge}): ${describeOutcome(expected)}`,
    `-- actual: ${describeOutcome(actual)}`,
  ].join("\n");
}
