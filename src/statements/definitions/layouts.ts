/** ALTER TABLE ... ADD LAYOUT and DROP LAYOUT. */

import { onlySpelling } from "../../analyzer/name-resolution.ts";
import type { TableName } from "../../analyzer/names.ts";
import type { TableDefinition } from "../../spi/writes.ts";
import type { TableChange } from "../../sql/syntax/definitions.ts";
import type { StatementRun } from "../statement-run.ts";
import { ignoreErrors, localName, withErrorPosition, writerOf } from "../writes/targets.ts";
import { maintain, rowCopier } from "../writes/write-rows.ts";
import { changeCatalog, describeOwned } from "./changes.ts";

type LayoutChange = Extract<TableChange, { kind: "addLayout" | "dropLayout" }>;

export const isLayoutChange = (change: TableChange): change is LayoutChange =>
  change.kind === "addLayout" || change.kind === "dropLayout";

/** As in a table's name, case counts only in PostgreSQL's dialect. */
async function storedLayoutName(run: StatementRun, table: TableName, name: string): Promise<string> {
  if (run.context.environment.dialect === "postgresql") return name;
  const names = (await describeOwned(run, table)).layouts?.map((layout) => layout.name) ?? [];
  return onlySpelling(
    name,
    names.filter((each) => each.toLowerCase() === name.toLowerCase()),
  );
}

export async function changeLayouts(run: StatementRun, table: TableName, change: LayoutChange): Promise<void> {
  const { at } = change;
  const manager = await withErrorPosition(at, async () => writerOf(run, table, "manager", ["OWNERSHIP"]));
  if (change.kind === "dropLayout") {
    const name = await storedLayoutName(run, table, change.name);
    return ignoreErrors(["NOT_FOUND"], change.ifExists, () =>
      changeCatalog(run, table.catalog, { kind: "dropLayout", table: localName(table), name }, at),
    );
  }
  await ignoreErrors(["ALREADY_EXISTS"], change.ifNotExists, () =>
    withErrorPosition(at, () => manager.addLayout(run.context, localName(table), change.layout, rowCopier(run, table))),
  );
  await maintain(run, table);
}

/** Tells of the layouts that `before` has, and that the table has lost with a column. */
export async function reportDroppedLayouts(
  run: StatementRun,
  table: TableName,
  before: TableDefinition,
): Promise<void> {
  if (!before.layouts?.length) return;
  const kept = (await describeOwned(run, table)).layouts?.map(({ name }) => name);
  for (const { name } of before.layouts) {
    if (!kept?.includes(name)) run.client.notify(`Layout '${name}' is dropped with the column`);
  }
}
