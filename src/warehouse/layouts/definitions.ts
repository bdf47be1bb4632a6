/** The rules on a table's second layouts. */

import type { LayoutDefinition } from "../../spi/layouts.ts";
import { SkeinError, withPosition } from "../../types/errors.ts";
import type { SqlType } from "../../types/sql-type.ts";
import { formatType, isHashable, isOrderable } from "../../types/sql-type.ts";
import { didYouMean } from "../../types/suggestions.ts";
import { keyColumnIds, newRelationId } from "../catalog/definitions.ts";
import { displayName } from "../catalog/names.ts";
import { FileList } from "../file-list/file-list.ts";
import type { StoredColumn, StoredLayout, StoredTable, TablePlacement } from "../model.ts";
import { columnNames } from "../model.ts";
import { columnsOfLayout } from "./layout-tables.ts";

/** Every write pays for each, and so does the choice of a plan. */
const MAX_LAYOUTS = 16;

export function newLayout(table: StoredTable, definition: LayoutDefinition): StoredLayout {
  const { name, distribution, at } = definition;
  const visible = table.columns.filter(({ hidden }) => !hidden);
  const columns =
    definition.columns && withPosition(at, () => keyColumnIds(visible, definition.columns ?? [], "layout", () => true));
  const keyIds = (names: readonly string[], role: string, accepts: (type: SqlType) => boolean): number[] => {
    const ids = withPosition(at, () => keyColumnIds(visible, names, role, accepts));
    const outside = ids.findIndex((id) => columns && !columns.includes(id));
    if (outside < 0) return ids;
    const reason = `Column '${names[outside]}' is in the ${role} of layout '${name}', so it must be among its columns`;
    throw new SkeinError("INVALID_TABLE_PROPERTY", reason, at);
  };
  const placement: TablePlacement =
    distribution.kind === "hash"
      ? { kind: "hash", columns: keyIds(distribution.columns, "distribution key", isHashable) }
      : { kind: distribution.kind };
  const sortKey = keyIds(definition.sortKey, "sort key", isOrderable);
  return { id: newRelationId(), name, columns, placement, sortKey, files: FileList.EMPTY };
}

export function withLayout(table: StoredTable, layout: StoredLayout): StoredTable {
  const { layouts = [] } = table;
  if (layouts.some(({ name }) => name === layout.name))
    throw new SkeinError("ALREADY_EXISTS", `Layout '${layout.name}' of table ${displayName(table)} already exists`);
  if (layouts.length >= MAX_LAYOUTS)
    throw new SkeinError("NOT_SUPPORTED", `A table can have at most ${MAX_LAYOUTS} layouts besides its own`);
  return { ...table, layouts: [...layouts, layout] };
}

export function withoutLayout(table: StoredTable, name: string): StoredTable {
  const { layouts = [] } = table;
  const names = layouts.map((layout) => layout.name);
  if (names.includes(name)) return { ...table, layouts: layouts.filter((layout) => layout.name !== name) };
  throw new SkeinError(
    "NOT_FOUND",
    `Layout '${name}' of table ${displayName(table)} does not exist${didYouMean(name, names)}`,
  );
}

const isHashedOn = ({ placement }: StoredLayout, column: number): boolean =>
  placement.kind === "hash" && placement.columns.includes(column);

/** A layout goes with a column of its distribution key, and with its last column. */
export function layoutsWithoutColumn({ layouts }: StoredTable, column: number): StoredLayout[] | undefined {
  const without = (ids: readonly number[]): number[] => ids.filter((id) => id !== column);
  return layouts
    ?.filter((layout) => !isHashedOn(layout, column))
    .map((layout) => ({
      ...layout,
      columns: layout.columns && without(layout.columns),
      sortKey: without(layout.sortKey),
    }))
    .filter(({ columns }) => columns?.length !== 0);
}

export function requireLayoutsTake({ layouts = [] }: StoredTable, { id, name }: StoredColumn, type: SqlType): void {
  const unfit = layouts.find(
    (layout) => (isHashedOn(layout, id) && !isHashable(type)) || (layout.sortKey.includes(id) && !isOrderable(type)),
  );
  if (!unfit) return;
  const reason = `Column '${name}' cannot be of type ${formatType(type)} while it is a key of layout '${unfit.name}'`;
  throw new SkeinError("NOT_SUPPORTED", reason);
}

/** For a change of declared partitions, which leaves the other partitions' files as they are. */
export function requireLayoutsHoldPartitionColumns(before: StoredTable, after: StoredTable): StoredTable {
  for (const layout of after.layouts ?? []) {
    const held = new Set(columnsOfLayout(before, layout).map(({ id }) => id));
    const lacked = columnsOfLayout(after, layout).find(({ id }) => !held.has(id));
    if (!lacked) continue;
    const reason = `Layout '${layout.name}' lacks column '${lacked.name}', which the new partition is divided by. Drop the layout first`;
    throw new SkeinError("NOT_SUPPORTED", reason);
  }
  return after;
}

export function layoutDefinition(
  table: StoredTable,
  { name, columns, placement, sortKey }: StoredLayout,
): LayoutDefinition {
  return {
    name,
    columns: columns && columnNames(table, columns),
    distribution:
      placement.kind === "hash" ? { kind: "hash", columns: columnNames(table, placement.columns) } : placement,
    sortKey: columnNames(table, sortKey),
  };
}
