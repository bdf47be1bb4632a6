import { analyzeQuery } from "../../analyzer/analysis.ts";
import { formatBytes, formatDuration } from "../../config/units.ts";
import type { ResultColumn } from "../../coordinator/query.ts";
import type { StatementRun } from "../../coordinator/statement-run.ts";
import { placeExchanges } from "../../optimizer/exchanges/placement.ts";
import type { FinishedStage } from "../../scheduler/stage.ts";
import type { CreateTableAs } from "../../sql/syntax/definitions.ts";
import type { Query } from "../../sql/syntax/queries.ts";
import type { Explain, Statement, Write } from "../../sql/syntax/statements.ts";
import { SkeinError } from "../../types/errors.ts";
import { BOOLEAN, VARCHAR } from "../../types/sql-type.ts";
import { bound } from "../prepared.ts";
import { firstPlanOf } from "../writes/explained.ts";
import { analyzedText } from "./analyzed.ts";
import { explainedTree } from "./json.ts";
import { planText } from "./text.ts";

type RunStatement = (statement: Statement, run: StatementRun) => Promise<void>;

export const explainedColumns = ({ analyze, type }: Explain): ResultColumn[] => [
  type === "validate" && !analyze ? { name: "Valid", type: BOOLEAN } : { name: "Query Plan", type: VARCHAR },
];

export const hasPlan = (statement: Statement): statement is Query | Write | CreateTableAs =>
  ["query", "insert", "update", "delete", "merge", "createTableAs"].includes(statement.kind);

async function analyzed(statement: Statement, run: StatementRun, runStatement: RunStatement): Promise<string> {
  const { query } = run;
  const profiles: FinishedStage[][] = [];
  run.profiles = profiles;
  await runStatement(statement, run);
  [run.profiles, query.updateType, query.updateCount] = [undefined, undefined, undefined];
  const time = formatDuration(Date.now() - query.createdAt);
  return [
    `${time} in all, ${formatDuration(query.planningMs)} of it planning; ${formatBytes(query.exchangedBytes)} exchanged`,
    ...profiles.map(analyzedText),
  ].join("\n\n");
}

export async function explain(command: Explain, run: StatementRun, runStatement: RunStatement): Promise<void> {
  const { statement: given, analyze, format, type } = command;
  const columns = explainedColumns(command);
  const statement = given.kind === "execute" || given.kind === "executeImmediate" ? await bound(given, run) : given;
  if (!hasPlan(statement))
    throw new SkeinError("NOT_SUPPORTED", "EXPLAIN takes a query, or a statement that writes rows", statement.at);
  if (analyze) return run.reply(columns, [[await analyzed(statement, run, runStatement)]]);
  const analyzedPlan =
    statement.kind === "query"
      ? await run.analyze(statement, (analysis) => analyzeQuery(statement, analysis))
      : await firstPlanOf(statement, run);
  if (type === "validate") return run.reply(columns, [[true]]);
  const { plan: logical, planning } = await run.optimized(analyzedPlan);
  const plan = type === "logical" ? logical : placeExchanges(logical, planning);
  const text =
    format === "json"
      ? JSON.stringify({ root: explainedTree(plan, planning.estimator) })
      : planText(plan, planning, type !== "logical");
  return run.reply(columns, [[text]]);
}
