import type { StatementHost } from "../coordinator/statement-run.ts";
import { accessOf } from "../spi/access.ts";
import type { QueryHistory } from "./query-history.ts";

/** Runs the advisor's statements for the coordinator. The advisor is loaded by the first. */
export const advisorStatements =
  (history: QueryHistory): StatementHost["advise"] =>
  async (statement, run) => {
    const { runAdvisorStatement } = await import("../advisor/statements.ts");
    const { catalogs, context, settings, query } = run;
    const { columns, rows } = await runAdvisorStatement(statement, {
      ...{ catalogs, context, settings },
      rows: (plan) => run.rows(plan),
      history: () => history.entries(accessOf(context).mayViewQueryOf),
      report(activity) {
        query.activity = activity;
      },
    });
    await run.reply(columns, rows);
  };
