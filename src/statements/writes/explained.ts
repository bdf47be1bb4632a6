import { analyzeQuery } from "../../analyzer/analysis.ts";
import type { TableName } from "../../analyzer/names.ts";
import { Scope } from "../../analyzer/scope.ts";
import { returnedColumns } from "../../analyzer/writes/change-list.ts";
import { planChanges } from "../../analyzer/writes/changes.ts";
import { analyzeCreateTableAs } from "../../analyzer/writes/definitions.ts";
import { planInsert } from "../../analyzer/writes/insert.ts";
import { rowBounds } from "../../plan/cardinality.ts";
import type { QueryPlan, WriteTarget } from "../../plan/nodes.ts";
import type { TableWrite } from "../../spi/writes.ts";
import type { CreateTableAs } from "../../sql/syntax/definitions.ts";
import type { Query } from "../../sql/syntax/queries.ts";
import type { Write } from "../../sql/syntax/statements.ts";
import { present } from "../../types/errors.ts";
import type { ResultColumn } from "../../types/query-records.ts";
import { newTableName } from "../definitions/create-table.ts";
import { takeOwnProperties } from "../definitions/own-properties.ts";
import type { StatementRun } from "../statement-run.ts";
import { beginModification, onlyAppends } from "./data-changes.ts";
import { findRelation, fullName, localName, withErrorPosition, withStoredColumnNames, writerOf } from "./targets.ts";
import { withPlannedWrites } from "./with-writes.ts";
import { closeAfter } from "./write-rows.ts";

const withTarget = (table: TableName, rows: QueryPlan, placement: WriteTarget["placement"]): QueryPlan => ({
  ...rows,
  target: { catalog: table.catalog, table: fullName(table), handle: null, placement },
});

const withInsertTarget = (table: TableName, write: TableWrite, rows: QueryPlan): QueryPlan =>
  withTarget(table, rows, write.placement(rowBounds(rows.root).max));

/** A statement's first plan, for EXPLAIN. That of UPDATE, DELETE and MERGE finds the changes; the rest depends on them. */
export async function firstPlanOf(
  given: Query | Write | CreateTableAs,
  outer: StatementRun,
): Promise<QueryPlan & { readonly returned?: readonly ResultColumn[] }> {
  const statement = await withStoredColumnNames(given, outer);
  const run = statement.kind === "createTableAs" ? outer : await withPlannedWrites(statement, outer);
  if (statement.kind === "query") return run.analyze(statement, (analysis) => analyzeQuery(statement, analysis));
  const { context } = run;
  if (statement.kind === "createTableAs") {
    const table = await newTableName(statement, run);
    const { own, others } = takeOwnProperties(
      statement.properties,
      run.catalogs.get(table.catalog)?.loader?.tableProperties,
    );
    const { definition, rows } = await run.analyze(statement, (analysis) =>
      analyzeCreateTableAs({ ...statement, properties: others, withData: true }, analysis),
    );
    // Nothing is committed, so a table of that name is no obstacle in a catalog that could replace it.
    const replace = statement.orReplace || run.catalogs.get(table.catalog)?.manager !== undefined;
    const begun = await withErrorPosition(statement.name.at, () =>
      writerOf(run, table, "loader", ["OWNERSHIP"]).create(
        context,
        localName(table),
        { ...definition, properties: own },
        replace,
      ),
    );
    return closeAfter(begun, async (write) => withInsertTarget(table, write, present(rows)));
  }
  const table = await findRelation(run, statement.table.name, "table");
  if (onlyAppends(statement)) {
    return closeAfter(
      await writerOf(run, table, "loader", ["INSERT"]).insert(context, localName(table)),
      async (write) =>
        withInsertTarget(
          table,
          write,
          await run.analyze(statement, (analysis) => planInsert(statement, write.definition.columns, analysis)),
        ),
    );
  }
  return closeAfter(await beginModification(statement, run)(table), async (write) => {
    const changes = await run.analyze(statement, (analysis) => planChanges(statement, write, Scope.root(analysis)));
    const { destination } = await write.scratch(changes.columns, rowBounds(changes.plan.root).max);
    return { ...withTarget(table, changes.plan, destination.placement), returned: returnedColumns(changes) };
  });
}
