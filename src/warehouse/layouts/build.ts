/** Builds a layout from one snapshot, and then catches up with the writes that have committed meanwhile. */

import type { CopyRows, LayoutDefinition } from "../../spi/layouts.ts";
import type { TableName } from "../../spi/writes.ts";
import type { Change } from "../catalog/changes.ts";
import { conflict, currentVersionOf, withRelations } from "../catalog/changes.ts";
import { Undecided } from "../catalog/undecided.ts";
import { FileList } from "../file-list/file-list.ts";
import { fileColumn } from "../files/slots.ts";
import type { StoredLayout, StoredTable, WarehouseSnapshot } from "../model.ts";
import { requireWholeTable } from "../partitions/partition-tables.ts";
import { fileChangesOf } from "../writing/deletions.ts";
import { NewFiles, type WriteHost } from "../writing/new-files.ts";
import type { WriteLocks } from "../writing/write-locks.ts";
import { copyAddedRows, isSmallCopy } from "./copies.ts";
import { newLayout, withLayout } from "./definitions.ts";
import { columnsOfLayout, layoutTable } from "./layout-tables.ts";
import { findLayoutDeletions } from "./removals.ts";
import type { RowChanges } from "./row-changes.ts";
import { hasChanges, lostRowCount, rowChanges } from "./row-changes.ts";

/** If it is still far behind after this many rounds, the table's writers wait for the next. */
const MAX_UNLOCKED_ROUNDS = 4;

/** The last of the changes are copied while other commits wait. */
const MAX_FINAL_LOST_ROWS = 20_000;

const isNearlyDone = (changes: RowChanges): boolean =>
  isSmallCopy(changes.added) && lostRowCount(changes) <= MAX_FINAL_LOST_ROWS;

class LayoutBuild {
  private readonly files: NewFiles;
  private layout: StoredLayout;
  /** The version of the table whose rows the layout has. */
  private copied: StoredTable;

  constructor(files: NewFiles, table: StoredTable, layout: StoredLayout) {
    this.files = files;
    this.layout = layout;
    this.copied = { ...table, files: FileList.EMPTY };
  }

  /** Fails if the layout no longer suits the table. */
  changesUpTo(snapshot: WarehouseSnapshot): RowChanges {
    const { copied, layout } = this;
    const now = currentVersionOf(snapshot, copied);
    const shapeOf = (table: StoredTable): string =>
      JSON.stringify([table.lineage, table.partitionOf, columnsOfLayout(table, layout).map(fileColumn)]);
    if (shapeOf(now) !== shapeOf(copied)) throw conflict(copied, "was altered");
    withLayout(now, layout);
    return rowChanges(copied, now);
  }

  async catchUp(changes: RowChanges, signal: AbortSignal, copyRows?: CopyRows): Promise<void> {
    const { files, layout } = this;
    const deletions = await findLayoutDeletions(files, layout, changes, signal);
    const added = await copyAddedRows(files, layoutTable(changes.after, layout), changes, signal, copyRows);
    this.layout = { ...layout, files: layout.files.with({ added, ...fileChangesOf(deletions) }) };
    this.copied = changes.after;
  }

  readonly change: Change = (snapshot) => {
    const changes = this.changesUpTo(snapshot);
    if (!hasChanges(changes)) return withRelations(snapshot, [withLayout(changes.after, this.layout)]);
    throw new Undecided(changes.after, "was changed", (signal) => this.catchUp(changes, signal));
  };
}

export async function buildLayout(
  host: WriteHost,
  locks: WriteLocks,
  name: TableName,
  definition: LayoutDefinition,
  copyRows: CopyRows,
): Promise<void> {
  const { sessions, context } = host;
  const table = requireWholeTable(await sessions.latestSnapshot(context), name);
  const files = new NewFiles(host, table.id);
  const build = new LayoutBuild(files, table, newLayout(table, definition));
  let releaseLock: (() => void) | undefined;
  try {
    const lock = async (): Promise<void> => {
      releaseLock ??= await locks.forStatement(context, name, true);
    };
    const changesSoFar = async (): Promise<RowChanges> => build.changesUpTo(await sessions.latestSnapshot(context));
    for (let round = 0; ; round++) {
      if (round === MAX_UNLOCKED_ROUNDS) await lock();
      await build.catchUp(await changesSoFar(), context.signal, copyRows);
      if (!releaseLock && !isNearlyDone(await changesSoFar())) continue;
      try {
        return await sessions.apply(context, build.change, files.claim);
      } catch (error) {
        if (!(error instanceof Undecided)) throw error;
        // Other coordinators have kept ahead of it.
        await lock();
      }
    }
  } catch (error) {
    await files.discard();
    throw error;
  } finally {
    releaseLock?.();
  }
}
