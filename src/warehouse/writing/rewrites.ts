/** Writes that move rows to other files, and change none. */

import type { TableName } from "../../spi/writes.ts";
import { findLayout, layoutTable } from "../layouts/layout-tables.ts";
import type { StoredTable, WarehouseSnapshot } from "../model.ts";
import { requireRoot } from "../partitions/parts.ts";
import { swapFiles, swapLayoutFiles } from "./conflicts.ts";
import type { WriteHost } from "./new-files.ts";
import type { WritePlan } from "./write.ts";

/**
 * A plan for the files of each of the table's second layouts, and last one for its own. Each is made on the snapshot
 * that is the latest when it is taken. The name of a partition stands for its root.
 */
export async function* rewritePlans(
  { sessions, context }: WriteHost,
  name: TableName,
): AsyncIterable<{ readonly plan: WritePlan; readonly snapshot: WarehouseSnapshot }> {
  const planOf = (table: StoredTable, change: WritePlan["change"]): WritePlan => ({
    before: table,
    after: table,
    changedColumns: [],
    change,
  });
  for (const { id } of requireRoot(await sessions.latestSnapshot(context), name).layouts ?? []) {
    const snapshot = await sessions.latestSnapshot(context);
    const root = requireRoot(snapshot, name);
    const layout = findLayout(root, id);
    if (!layout) continue;
    yield {
      snapshot,
      plan: planOf(layoutTable(root, layout), (added, removed) => swapLayoutFiles(root, layout, added, removed)),
    };
  }
  const snapshot = await sessions.latestSnapshot(context);
  const root = requireRoot(snapshot, name);
  yield { snapshot, plan: planOf(root, (added, removed) => swapFiles(root, added, removed)) };
}
