/** A second layout, read and written as if it were a table. */

import { memoize } from "../../plan/expression.ts";
import { partitionColumns } from "../../spi/partitions.ts";
import type { FileList } from "../file-list/file-list.ts";
import type { StoredColumn, StoredLayout, StoredRelation, StoredTable } from "../model.ts";

/** Those that it lists, and those that the table is partitioned by. */
export function columnsOfLayout(table: StoredTable, { columns }: StoredLayout): readonly StoredColumn[] {
  if (!columns) return table.columns;
  const ids = new Set([...columns, ...partitionColumns(table.partitioning)]);
  return table.columns.filter(({ id }) => ids.has(id));
}

/** It keeps the table's id, and so its folder. */
export function layoutTable(table: StoredTable, layout: StoredLayout): StoredTable {
  const { name: layoutName, placement, sortKey, files } = layout;
  const columns = columnsOfLayout(table, layout);
  const keys = table.keys.filter((key) => key.columns.every((id) => columns.some((column) => column.id === id)));
  const unconstrained = { checks: undefined, foreignKeys: undefined, indexes: undefined };
  return { ...table, ...unconstrained, columns, keys, placement, sortKey, files, layouts: undefined, layoutName };
}

/** The same objects for as long as the table is unchanged. */
export const layoutTables = memoize((table: StoredTable) =>
  (table.layouts ?? []).map((layout) => ({ layout, table: layoutTable(table, layout) })),
);

export const hasLayouts = (
  relation: StoredRelation | undefined,
): relation is StoredTable & Required<Pick<StoredTable, "layouts">> =>
  relation?.kind === "table" && Boolean(relation.layouts?.length);

export const findLayout = (table: StoredTable | undefined, id: number): StoredLayout | undefined =>
  table?.layouts?.find((layout) => layout.id === id);

/** Gives each of the table's layouts another list of files. */
export const mapLayoutFiles = (table: StoredTable, filesFor: (layout: StoredLayout) => FileList): StoredTable =>
  table.layouts
    ? { ...table, layouts: table.layouts.map((layout) => ({ ...layout, files: filesFor(layout) })) }
    : table;

const SEPARATOR = "$layout_";

/** For a name such as `orders$layout_by_customer`, which reads one layout by itself. */
export function splitLayoutName(name: string): { readonly table: string; readonly layout: string } | undefined {
  const at = name.lastIndexOf(SEPARATOR);
  return at > 0 ? { table: name.slice(0, at), layout: name.slice(at + SEPARATOR.length) } : undefined;
}

export const layoutCalled = (table: StoredTable, name: string): StoredTable | undefined =>
  layoutTables(table).find(({ layout }) => layout.name === name)?.table;
