/** The changes that writes commit, each with its check for conflicts with concurrent commits. */

import type { LockScope } from "../../spi/table-manager.ts";
import { present } from "../../types/errors.ts";
import { type Change, conflict, currentVersionOf, requireSameRows, withRelations } from "../catalog/changes.ts";
import { findLayout, mapLayoutFiles } from "../layouts/layout-tables.ts";
import type { StoredLayout } from "../model.ts";
import { type DataFile, deletedCount, type StoredTable, type WarehouseSnapshot } from "../model.ts";
import { requireSamePartitions } from "../partitions/conflicts.ts";
import { partitionIdOf } from "../partitions/levels.ts";

export function requireSameLayout(now: StoredTable, seen: StoredTable): void {
  if (now.layoutVersion !== seen.layoutVersion) throw conflict(seen, "was altered or locked");
}

/** Whether the file is still in the table, and has lost no rows. */
function isIntact(file: DataFile, { files }: Pick<StoredTable, "files">): boolean {
  const now = files.get(file.name);
  return now !== undefined && deletedCount(now) === deletedCount(file);
}

/** The table in a later snapshot with some files swapped, if those were written for the layout that it still has. */
function withFilesSwapped(
  snapshot: WarehouseSnapshot,
  seen: StoredTable,
  added: readonly DataFile[],
  removed: readonly DataFile[],
): StoredTable {
  const table = currentVersionOf(snapshot, seen);
  requireSameLayout(table, seen);
  requireSamePartitions(table, seen, added.map(partitionIdOf));
  if (!removed.every((file) => isIntact(file, table))) throw conflict(seen, "was changed");
  return { ...table, files: table.files.with({ added, removed }) };
}

export function swapFiles(seen: StoredTable, added: readonly DataFile[], removed: readonly DataFile[]): Change {
  return (snapshot) => withRelations(snapshot, [withFilesSwapped(snapshot, seen, added, removed)]);
}

/** The same for the files of one of the table's second layouts. */
export function swapLayoutFiles(
  seen: StoredTable,
  { id }: StoredLayout,
  added: readonly DataFile[],
  removed: readonly DataFile[],
): Change {
  return (snapshot) => {
    const table = currentVersionOf(snapshot, seen);
    requireSameLayout(table, seen);
    const layout = findLayout(table, id);
    if (!layout || !removed.every((file) => isIntact(file, layout))) throw conflict(seen, "was changed");
    const files = layout.files.with({ added, removed });
    return withRelations(snapshot, [mapLayoutFiles(table, (each) => (each === layout ? files : each.files))]);
  };
}

export const hasUniqueIndex = ({ indexes = [] }: StoredTable): boolean => indexes.some(({ isUnique }) => isUnique);

/** Gives the table the columns and placement of `altered`, and keeps the names and comments that it has by then. */
export function changeLayout(
  seen: StoredTable,
  altered: StoredTable,
  added: readonly DataFile[],
  removed: readonly DataFile[],
): Change {
  return (snapshot) => {
    requireSameRows(snapshot, seen);
    const now = withFilesSwapped(snapshot, seen, added, removed);
    const { schema, name, comment, view, refresh, files, layoutVersion } = now;
    const shapeOf = ({ columns, foreignKeys, partitioning, layouts = [] }: StoredTable): string =>
      JSON.stringify([columns, foreignKeys, partitioning, layouts.map(({ id }) => id)]);
    if (shapeOf(now) !== shapeOf(seen)) throw conflict(seen, "was altered");
    const table = { ...altered, schema, name, comment, view, refresh, files, layoutVersion: layoutVersion + 1 };
    return withRelations(snapshot, [mapLayoutFiles(table, ({ id }) => present(findLayout(now, id)).files)]);
  };
}

/**
 * Another transaction's writes take no lock, so the holder of one checks that none got past it. A lock on the whole table
 * also outdates the writes that are under way, which have not seen what its holder does.
 */
export function keepLocked(seen: StoredTable, scope: LockScope): Change {
  return (snapshot) => {
    const now = currentVersionOf(snapshot, seen);
    const { removed, replaced } = now.files.changesSince(seen.files);
    if (removed.length > 0 || !replaced.every((file) => isIntact(file, seen))) throw conflict(seen, "was changed");
    if (scope === "rows") return snapshot;
    requireSameRows(snapshot, seen);
    return withRelations(snapshot, [{ ...now, layoutVersion: now.layoutVersion + 1 }]);
  };
}
