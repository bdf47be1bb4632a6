/** Writes the rows that a table has gained to one of its layouts. */

import type { WriteResult } from "../../spi/connector.ts";
import type { CopyRows } from "../../spi/layouts.ts";
import { SLOT_COLUMN, SMALL_WRITE_ROWS } from "../../spi/writes.ts";
import { FileList } from "../file-list/file-list.ts";
import { warehouseSink } from "../files/sink.ts";
import { storedName } from "../files/slots.ts";
import type { DataFile, StoredTable } from "../model.ts";
import { liveRowCount, rowCount } from "../model.ts";
import { filesIn, type NewFiles } from "../writing/new-files.ts";
import type { RowChanges } from "./row-changes.ts";
import { storedRowsSql } from "./row-changes.ts";

/** Up to this size, a copy on the coordinator takes less time than planning one for the workers. */
const MAX_LOCAL_ROWS = 20_000;
const MAX_LOCAL_BYTES = 4 * 2 ** 20;

export const isSmallCopy = (files: readonly DataFile[]): boolean =>
  rowCount(files) <= MAX_LOCAL_ROWS && files.reduce((sum, { bytes }) => sum + bytes, 0) <= MAX_LOCAL_BYTES;

async function copyOnWorkers(
  files: NewFiles,
  layout: StoredTable,
  { after, added }: RowChanges,
  copyRows: CopyRows,
): Promise<readonly WriteResult[]> {
  const source = files.metadataOf({ ...after, keys: [], view: undefined, files: FileList.of(added) });
  // A slot means nothing in another layout.
  const columns = source.columns.filter(({ name }) => name !== SLOT_COLUMN);
  const destination = await files.destination(layout, liveRowCount(added));
  const results = await copyRows({ ...source, columns }, layout.columns, destination);
  await files.host.sessions.commitLog.requireVisible(layout.id, filesIn(results));
  return results;
}

async function copyHere(
  files: NewFiles,
  layout: StoredTable,
  { after, added }: RowChanges,
  signal: AbortSignal,
): Promise<readonly WriteResult[]> {
  const { access, context } = files.host;
  const { columns } = layout;
  const fields = columns.map(({ id }, index) => `${storedName(id)} AS f${index}`).join(", ");
  const result = await warehouseSink(access.kernel, access.store).write(
    { ...context, signal },
    {
      handle: await files.handleFor(layout, liveRowCount(added) < SMALL_WRITE_ROWS),
      rows: `SELECT ${fields} FROM (${await storedRowsSql(access.store, after, added, columns, signal)})`,
      types: columns.map(({ type }) => type),
      partition: 0,
    },
  );
  return [{ ...result, isOnlyAttempt: true }];
}

/** Gives the layout's new files. Without `copyRows`, the coordinator writes them however large they are. */
export async function copyAddedRows(
  files: NewFiles,
  layout: StoredTable,
  changes: RowChanges,
  signal: AbortSignal,
  copyRows?: CopyRows,
): Promise<DataFile[]> {
  if (changes.added.length === 0) return [];
  const results =
    copyRows && !isSmallCopy(changes.added)
      ? await copyOnWorkers(files, layout, changes, copyRows)
      : await copyHere(files, layout, changes, signal);
  files.noteResults(results);
  return filesIn(results);
}
