/**
 * Derives what a write does to a table's second layouts from what it does to the table's files. Layouts never make a
 * write conflict: if one was added or changed since the write looked, its part is worked out again at the commit.
 */

import { pMapAndDrain } from "../../config/drain.ts";
import type { CopyRows } from "../../spi/layouts.ts";
import { SMALL_WRITE_ROWS } from "../../spi/writes.ts";
import { present } from "../../types/errors.ts";
import type { Change } from "../catalog/changes.ts";
import { withRelations } from "../catalog/changes.ts";
import { replay, Undecided } from "../catalog/undecided.ts";
import { FileList } from "../file-list/file-list.ts";
import type { DataFile, StoredLayout, WarehouseSnapshot } from "../model.ts";
import type { Deletion } from "../writing/deletions.ts";
import { fileChangesOf } from "../writing/deletions.ts";
import type { NewFiles } from "../writing/new-files.ts";
import { copyAddedRows, isSmallCopy } from "./copies.ts";
import { columnsOfLayout, findLayout, hasLayouts, layoutTable, mapLayoutFiles } from "./layout-tables.ts";
import { findLayoutDeletions } from "./removals.ts";
import type { RowChanges } from "./row-changes.ts";
import { hasChanges, lostRowCount, rowChanges } from "./row-changes.ts";

interface LayoutUpdate {
  readonly added: readonly DataFile[];
  readonly deletions: readonly Deletion[];
}

/** They mostly wait for the disk. */
const SMALL_UPDATES_AT_ONCE = 4;

const appliesTo = ({ files }: StoredLayout, update: LayoutUpdate | undefined): boolean =>
  update?.deletions.every(({ file }) => {
    const now = files.get(file.name);
    return now !== undefined && JSON.stringify(now.deletes) === JSON.stringify(file.deletes);
  }) ?? false;

export class LayoutUpdates {
  private readonly files: NewFiles;
  private readonly change: Change;
  private readonly changedColumns: readonly number[] | undefined;
  /** By the layout's id. */
  private readonly updates = new Map<number, LayoutUpdate>();

  /** With `changedColumns`, the change keeps every row, and its values in all other columns. */
  constructor(files: NewFiles, change: Change, changedColumns: readonly number[] | undefined) {
    this.files = files;
    this.change = change;
    this.changedColumns = changedColumns;
  }

  /** Writes what the layouts need, while the statement still has the workers. */
  async prepare(seen: WarehouseSnapshot, copyRows: CopyRows | undefined): Promise<void> {
    const { changes, affected } = this.outcomeOf(seen, await replay([this.change], seen));
    if (changes) await this.derive(changes, affected, this.files.host.context.signal, copyRows);
  }

  /** The change, with that of the layouts. */
  apply(snapshot: WarehouseSnapshot): WarehouseSnapshot {
    const next = this.change(snapshot);
    const { changes, affected } = this.outcomeOf(snapshot, next);
    if (!changes) return next;
    const outdated = affected.filter((layout) => !appliesTo(layout, this.updates.get(layout.id)));
    if (outdated.length > 0) {
      throw new Undecided(changes.after, "had a layout changed", async (signal) => {
        await this.derive(changes, outdated, signal);
        this.files.account();
      });
    }
    const updated = new Map(
      affected.map(({ id, files }) => {
        const { added, deletions } = present(this.updates.get(id));
        return [id, files.with({ added, ...fileChangesOf(deletions) })];
      }),
    );
    return withRelations(next, [mapLayoutFiles(changes.after, ({ id, files }) => updated.get(id) ?? files)]);
  }

  /** The table's changes, and the layouts that must follow them, each with the files that it had before. */
  private outcomeOf(
    previous: WarehouseSnapshot,
    next: WarehouseSnapshot,
  ): { changes?: RowChanges; affected: StoredLayout[] } {
    const { tableId } = this.files.claim;
    const after = next.relations.get(tableId);
    if (!hasLayouts(after)) return { affected: [] };
    const old = previous.relations.get(tableId);
    // A table that is created or replaced starts from no rows, like its layouts.
    const isSame = old?.kind === "table" && old.lineage === after.lineage;
    const before = isSame ? old : { ...after, files: FileList.EMPTY };
    const isAffected = (layout: StoredLayout): boolean =>
      columnsOfLayout(after, layout).some(({ id }) => this.changedColumns?.includes(id) ?? true);
    const affected = after.layouts
      .filter(isAffected)
      .map((layout) => ({ ...layout, files: present(findLayout(before, layout.id)).files }));
    const changes = rowChanges(before, after);
    return affected.length > 0 && hasChanges(changes) ? { changes, affected } : { affected: [] };
  }

  private async derive(
    changes: RowChanges,
    layouts: readonly StoredLayout[],
    signal: AbortSignal,
    copyRows?: CopyRows,
  ): Promise<void> {
    const { files, updates } = this;
    const deriveOne = async (layout: StoredLayout): Promise<void> => {
      const added =
        updates.get(layout.id)?.added ??
        (await copyAddedRows(files, layoutTable(changes.after, layout), changes, signal, copyRows));
      updates.set(layout.id, { added, deletions: await findLayoutDeletions(files, layout, changes, signal) });
    };
    const isSmall = isSmallCopy(changes.added) && lostRowCount(changes) < SMALL_WRITE_ROWS;
    await pMapAndDrain(layouts, deriveOne, { concurrency: isSmall ? SMALL_UPDATES_AT_ONCE : 1 });
  }
}
