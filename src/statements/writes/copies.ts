/** COPY between a table or query and a file. The file counts as the table that it is in its catalog. */
import { catalogNamed, type TableName } from "../../analyzer/names.ts";
import { planCopyFrom, planCopyTo } from "../../analyzer/writes/copies.ts";
import { accessDenied, accessOf, type Privilege } from "../../spi/access.ts";
import type { FileCopies } from "../../spi/file-copies.ts";
import type { CopyFrom, CopyTo } from "../../sql/syntax/statements.ts";
import { SkeinError } from "../../types/errors.ts";
import type { StatementRun } from "../statement-run.ts";
import { addRows, writeTo } from "./data-changes.ts";
import { findRelation, fullName, localName, withErrorPosition, writerOf } from "./targets.ts";
import { closeAfter, rowsIn, sendRows } from "./write-rows.ts";

function fileOf(
  { catalog, path, at }: CopyFrom | CopyTo,
  { catalogs, context }: StatementRun,
  needed: Privilege,
): { copies: FileCopies; name: TableName } {
  const { copies } = catalogNamed(catalogs, context, catalog);
  if (!copies) throw new SkeinError("NOT_SUPPORTED", `Catalog '${catalog}' holds no files`, at);
  const names = copies.tableNames(path);
  const denied = names.find(
    ({ schema, name }) => !accessOf(context).privileges(catalog, schema, name).includes(needed),
  );
  if (denied)
    throw accessDenied(`${needed === "SELECT" ? "select from" : "write"} table ${fullName({ catalog, ...denied })}`);
  return { copies, name: { catalog, ...names[0] } };
}

export async function copyFrom(statement: CopyFrom, run: StatementRun): Promise<number> {
  const { copies, name } = fileOf(statement, run, "SELECT");
  const { columns } = (await findRelation(run, statement.table.name, "table")).metadata;
  const metadata = await copies.read(
    run.context,
    statement.path,
    new Map(columns.map(({ name, type }) => [name, type])),
  );
  const copied = statement.columns ?? metadata.columns.map((column) => column.name);
  return writeTo(
    run,
    statement.table.name,
    (table) => writerOf(run, table, "loader", ["INSERT"]).insert(run.context, localName(table), copied),
    async (table, write) => {
      const rows = planCopyFrom(statement, { ...name, metadata }, write.definition.columns, await run.analysis([]));
      return addRows(run, table, write, rows);
    },
  );
}

export async function copyTo(statement: CopyTo, run: StatementRun): Promise<number> {
  const { copies, name } = fileOf(statement, run, "OWNERSHIP");
  run.transaction.admitWrite(name.catalog);
  const { file, rows } = await run.analyze(statement, (analysis) => planCopyTo(statement, analysis));
  const begun = await withErrorPosition(statement.at, () => copies.write(run.context, statement.path, file));
  return closeAfter(begun, async (write) => {
    const results = await sendRows(run, name, rows, write.destination);
    await write.commit(results);
    return rowsIn(results);
  });
}
