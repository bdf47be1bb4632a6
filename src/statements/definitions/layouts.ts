/** ALTER TABLE ... ADD LAYOUT and DROP LAYOUT. */

import type { TableName } from "../../analyzer/names.ts";
import type { TableChange } from "../../sql/syntax/definitions.ts";
import type { StatementRun } from "../statement-run.ts";
import { ignoreErrors, localName, withErrorPosition, writerOf } from "../writes/targets.ts";
import { maintain, rowCopier } from "../writes/write-rows.ts";
import { changeCatalog } from "./changes.ts";

type LayoutChange = Extract<TableChange, { kind: "addLayout" | "dropLayout" }>;

export const isLayoutChange = (change: TableChange): change is LayoutChange =>
  change.kind === "addLayout" || change.kind === "dropLayout";

export async function changeLayouts(run: StatementRun, table: TableName, change: LayoutChange): Promise<void> {
  const { at } = change;
  const manager = await withErrorPosition(at, async () => writerOf(run, table, "manager", ["OWNERSHIP"]));
  if (change.kind === "dropLayout") {
    return ignoreErrors(["NOT_FOUND"], change.ifExists, () =>
      changeCatalog(run, table.catalog, { kind: "dropLayout", table: localName(table), name: change.name }, at),
    );
  }
  await ignoreErrors(["ALREADY_EXISTS"], change.ifNotExists, () =>
    withErrorPosition(at, () => manager.addLayout(run.context, localName(table), change.layout, rowCopier(run, table))),
  );
  await maintain(run, table);
}
