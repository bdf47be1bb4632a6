import { analyzeQuery } from "../analyzer/analysis.ts";
import type { StatementRun } from "../coordinator/statement-run.ts";
import type { Statement } from "../sql/syntax/statements.ts";
import { explain } from "./explain/statement.ts";
import { bound, deallocate, describeInput, describeOutput, prepare } from "./prepared.ts";
import { callProcedure } from "./procedures.ts";
import { resetSession, setSession, setTimeZone, use } from "./session.ts";
import { showColumns, showList } from "./show.ts";
import { showStats } from "./show-stats.ts";
import { runWrite } from "./writes/dispatch.ts";
import { showCreate } from "./writes/show-create.ts";

/** Plans, estimates and advice tell of the rows and columns that a view leaves out. */
const LOOKS_UNDER_VIEWS: readonly Statement["kind"][] = [
  "explain",
  "showStats",
  "showDistribution",
  "adviseDistribution",
];

/** Hands each kind of statement to its handler. */
export async function runStatement(statement: Statement, run: StatementRun): Promise<void> {
  if (statement.kind !== "commit" && statement.kind !== "rollback") run.host.transactions.requireUsable(run.session);
  if (LOOKS_UNDER_VIEWS.includes(statement.kind)) run.useOwnRights();
  switch (statement.kind) {
    case "query":
      return run.answer(await run.analyze(statement, (analysis) => analyzeQuery(statement, analysis)));
    case "explain":
      return explain(statement, run, runStatement);
    case "showCatalogs":
    case "showSchemas":
    case "showTables":
    case "showFunctions":
    case "showSession":
      return showList(statement, run);
    case "showColumns":
      return showColumns(statement, run);
    case "showStats":
      return showStats(statement, run);
    case "showDistribution":
    case "adviseDistribution":
      return run.host.advise(statement, run);
    case "setSession":
      return setSession(statement, run);
    case "resetSession":
      return resetSession(statement, run);
    case "setTimeZone":
      return setTimeZone(statement, run);
    case "use":
      return use(statement, run);
    case "prepare":
      return prepare(statement, run);
    case "deallocate":
      return deallocate(statement, run);
    case "execute":
    case "executeImmediate":
      return runStatement(await bound(statement, run), run);
    case "describeInput":
      return describeInput(statement, run);
    case "describeOutput":
      return describeOutput(statement, run);
    case "showCreate":
      return showCreate(statement, run);
    case "callProcedure":
      return callProcedure(statement, run);
    default:
      return runWrite(statement, run);
  }
}
