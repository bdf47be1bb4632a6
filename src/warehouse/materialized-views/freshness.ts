/** What a materialized view remembers of its sources, and whether they have changed since. */

import type { ViewMetadata } from "../../spi/connector.ts";
import type { MaterializedViewState, RefreshKind } from "../../spi/materialized-views.ts";
import { SkeinError } from "../../types/errors.ts";
import { type Change, withRelations } from "../catalog/changes.ts";
import { displayName } from "../catalog/names.ts";
import { findRelation, liveRowCount, type StoredTable, type WarehouseSnapshot } from "../model.ts";

/** A table as a refresh read it. */
export interface SourceState {
  readonly id: number;
  readonly removals: number;
  readonly rows: number;
  readonly columns: readonly number[];
  /** Of those columns. */
  readonly names: readonly string[];
  /** The refresh's own transaction had changed it, so no snapshot may have just these rows. */
  readonly isUncommitted?: boolean;
}

export interface StoredRefresh {
  readonly time: number;
  readonly kind: RefreshKind;
  readonly fingerprint?: string;
  /** For each scan of the query; null for what the warehouse cannot watch. */
  readonly tables: readonly (SourceState | null)[];
  /** The ids of the views that it read through. */
  readonly views: readonly number[];
  /** What the names in its text stood for. Unless it is bound, another table may take such a name. */
  readonly dependencies: readonly number[];
}

export const stateOf = (
  { id, removals = 0, files, columns }: StoredTable,
  { notes }: WarehouseSnapshot,
): SourceState => ({
  isUncommitted: notes?.has(id) || undefined,
  id,
  removals,
  rows: files.liveRows,
  columns: columns.map((column) => column.id),
  names: columns.map(({ name }) => name),
});

export const dependencyIds = ({ dependencies = [] }: ViewMetadata, snapshot: WarehouseSnapshot): number[] =>
  dependencies.flatMap((name) => (name.catalog === "warehouse" ? (findRelation(snapshot, name)?.id ?? []) : []));

/** The change, with the `removals` and `removedRows` of each table that it touches kept up. */
export const countingRemovals =
  (change: Change, operation: string | undefined): Change =>
  (previous) => {
    const next = change(previous);
    const counted: StoredTable[] = [];
    for (const [id, table] of next.relations) {
      const old = previous.relations.get(id);
      if (table === old || table.kind !== "table" || old?.kind !== "table") continue;
      const { added, removed, replaced } = table.files.changesSince(old.files);
      const removals = removed.length + replaced.length > 0 ? (old.removals ?? 0) + 1 : old.removals;
      // ALTER TABLE writes again the rows that it keeps.
      const newRows = operation === "ALTER TABLE" ? 0 : liveRowCount(added);
      const lost = Math.max(0, old.files.liveRows + newRows - table.files.liveRows);
      const removedRows = (old.removedRows ?? 0) + lost || undefined;
      if (removals !== table.removals || removedRows !== table.removedRows)
        counted.push({ ...table, removals, removedRows });
    }
    return counted.length > 0 ? withRelations(next, counted) : next;
  };

/** A view that is not bound finds its columns by name, so a rename changes what it reads. */
function isUnchanged(then: SourceState, snapshot: WarehouseSnapshot, { isBound }: ViewMetadata): boolean {
  const table = snapshot.relations.get(then.id);
  if (table?.kind !== "table") return false;
  const now = stateOf(table, snapshot);
  const hasColumn = (id: number, index: number): boolean =>
    now.columns.includes(id) && (isBound === true || now.names[now.columns.indexOf(id)] === then.names[index]);
  return now.removals === then.removals && now.rows === then.rows && then.columns.every(hasColumn);
}

export function materializedState(
  { view, refresh }: StoredTable,
  snapshot: WarehouseSnapshot,
): MaterializedViewState | undefined {
  if (!view || !refresh) return view && { view, freshness: "STALE" };
  const { tables, views } = refresh;
  const isFresh =
    tables.every((table) => !table || isUnchanged(table, snapshot, view)) &&
    views.every((id) => snapshot.relations.has(id)) &&
    dependencyIds(view, snapshot).join() === refresh.dependencies.join();
  if (!isFresh) return { view, refreshed: refresh, freshness: "STALE" };
  return { view, refreshed: refresh, freshness: tables.includes(null) ? "UNKNOWN" : "FRESH" };
}

export function requirePopulated(table: StoredTable): StoredTable {
  if (!table.view || table.refresh) return table;
  const reason = `Materialized view ${displayName(table)} has not been populated. Use REFRESH MATERIALIZED VIEW`;
  throw new SkeinError("GENERIC_USER_ERROR", reason);
}
