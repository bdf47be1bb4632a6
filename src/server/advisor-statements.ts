import { accessOf } from "../spi/access.ts";
import type { StatementServices } from "../statements/dispatch.ts";
import type { HistoryFile } from "./history-file.ts";
import type { QueryHistory } from "./query-history.ts";

/** Runs the advisor's statements for the coordinator. The advisor is loaded by the first. */
export const advisorStatements =
  (history: QueryHistory, promises: HistoryFile): StatementServices["advise"] =>
  async (statement, run) => {
    const { runAdvisorStatement } = await import("../advisor/statements.ts");
    const { catalogs, context, settings } = run;
    const { observedSizes, timeZone, isRereadable } = run.optimizerOptions();
    await observedSizes?.load();
    const { columns, rows } = await runAdvisorStatement(statement, {
      catalogs,
      context,
      settings,
      planning: { observedSizes, timeZone, isRereadable },
      rows: (plan) => run.rows(plan),
      history: () => history.entries(accessOf(context).mayViewQueryOf),
      promises,
      report: (activity) => run.client.setActivity(activity),
    });
    await run.reply(columns, rows);
  };
