import { analyzeQuery } from "../analyzer/analysis.ts";
import type { Settings } from "../config/session-properties.ts";
import { ownRightsOnly } from "../spi/access.ts";
import { endsFailure, hasWritesInWith } from "../sql/statement-traits.ts";
import type { AdvisorStatement } from "../sql/syntax/advice.ts";
import type { Query } from "../sql/syntax/queries.ts";
import type { Statement } from "../sql/syntax/statements.ts";
import { explain } from "./explain/statement.ts";
import { bindParameters, deallocate, describeInput, describeOutput, prepare } from "./prepared.ts";
import { callProcedure } from "./procedures.ts";
import { setSearchPath, showSearchPath } from "./search-path.ts";
import type { FindQuery } from "./services.ts";
import { resetSession, setSession, setTimeZone, use } from "./session.ts";
import { showColumns, showList } from "./show.ts";
import { showStats } from "./show-stats.ts";
import type { StatementRun } from "./statement-run.ts";
import { runWrite } from "./writes/dispatch.ts";
import { lockRows } from "./writes/locks.ts";
import { showCreate } from "./writes/show-create.ts";
import { runWithWrites } from "./writes/with-writes.ts";

/** Plans, estimates and advice tell of the rows and columns that a view leaves out. */
const LOOKS_UNDER_VIEWS: readonly Statement["kind"][] = [
  "explain",
  "showStats",
  "showDistribution",
  "adviseDistribution",
];

/** What only a few statements need. */
export interface StatementServices {
  /** The settings of a session that has changed none. */
  defaults(): Settings;
  readonly findQuery: FindQuery;
  advise(statement: AdvisorStatement, run: StatementRun): Promise<void>;
}

export type Dispatcher = (statement: Statement, run: StatementRun) => Promise<void>;

/** A view lends the user none of its owner's rights. */
function withOwnRights(run: StatementRun): StatementRun {
  const { access } = run.context;
  return access ? run.with({ context: { ...run.context, access: ownRightsOnly(access) } }) : run;
}

export function createDispatcher(services: StatementServices): Dispatcher {
  const dispatch: Dispatcher = async (statement, run) => {
    if (!endsFailure(statement)) run.transaction.requireUsable();
    return handle(statement, LOOKS_UNDER_VIEWS.includes(statement.kind) ? withOwnRights(run) : run, services, dispatch);
  };
  return dispatch;
}

async function answerQuery(query: Query, run: StatementRun): Promise<void> {
  return run.answer(await run.analyze(query, (analysis) => analyzeQuery(query, analysis)), query);
}

/** Hands each kind of statement to its handler. */
async function handle(
  statement: Statement,
  run: StatementRun,
  services: StatementServices,
  dispatch: Dispatcher,
): Promise<void> {
  switch (statement.kind) {
    case "query":
      await lockRows(statement, run);
      if (!hasWritesInWith(statement)) return answerQuery(statement, run);
      return runWithWrites(statement, run, (pinned) => {
        pinned.client.holdRows();
        return answerQuery(statement, pinned);
      });
    case "explain":
      return explain(statement, run, dispatch);
    case "showCatalogs":
    case "showSchemas":
    case "showTables":
    case "showFunctions":
    case "showSession":
      return showList(statement, run, services.defaults);
    case "showColumns":
      return showColumns(statement, run);
    case "showStats":
      return showStats(statement, run);
    case "showDistribution":
    case "adviseDistribution":
    case "recordAdvice":
    case "verifyAdvice":
      return services.advise(statement, run);
    case "setSession":
      return setSession(statement, run);
    case "resetSession":
      return resetSession(statement, run);
    case "setSearchPath":
      return setSearchPath(statement, run);
    case "showSearchPath":
      return showSearchPath(run);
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
      return dispatch(...(await bindParameters(statement, run)));
    case "describeInput":
      return describeInput(statement, run);
    case "describeOutput":
      return describeOutput(statement, run);
    case "showCreate":
      return showCreate(statement, run);
    case "callProcedure":
      return callProcedure(statement, run, services.findQuery);
    default:
      return runWrite(statement, run);
  }
}
