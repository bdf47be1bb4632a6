import { agree, describeOutcome, type Outcome } from "./answers.ts";
import { type Configuration, PLAIN } from "./configurations.ts";
import type { Engines } from "./engines.ts";
import { type Table, tableStatements } from "./generator/tables.ts";
import { render, type Sql } from "./sql-tree.ts";

export interface Trial {
  readonly tables: readonly Table[];
  readonly query: Sql;
  readonly configuration: Configuration;
}

/** Who says what is right: the oracle or, for a query that it cannot run, Skein on one worker. */
export type Judge = "oracle" | "one worker";

export interface Failure extends Trial {
  readonly judge: Judge;
  readonly expected: Outcome;
  readonly actual: Outcome;
}

export const askJudge = (
  engines: Engines,
  judge: Judge,
  { tables, query }: Omit<Trial, "configuration">,
): Promise<Outcome> =>
  judge === "oracle" ? engines.askOracle(tables, render(query)) : engines.askSkein(tables, render(query), PLAIN);

/** No generated query should fail, so an error is a failure even if the judge gives it too. */
export async function check(
  engines: Engines,
  trial: Trial,
  judge: Judge,
  expected: Outcome,
): Promise<Failure | undefined> {
  const actual = await engines.askSkein(trial.tables, render(trial.query), trial.configuration);
  return agree(expected, actual) ? undefined : { ...trial, judge, expected, actual };
}

/** A script for `skein -f` that shows the failure. */
export function scriptOf({ tables, query, configuration, judge, expected, actual }: Failure): string {
  const { workers, properties, distortion } = configuration;
  const statements = [
    ...tables.flatMap(tableStatements),
    ...Object.entries(properties).map(([name, value]) => `SET SESSION ${name} = '${value}'`),
    render(query),
  ];
  return [
    `-- skein --workers ${workers} --data "$(mktemp -d)" -f FILE`,
    ...(distortion === undefined ? [] : ["-- It fails only with distorted estimates: run the fuzzer to see it."]),
    ...statements.map((statement) => `${statement};`),
    `-- expected (${judge}): ${describeOutcome(expected)}`,
    `-- actual: ${describeOutcome(actual)}`,
  ].join("\n");
}
