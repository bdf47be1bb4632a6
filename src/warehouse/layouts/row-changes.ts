/** The rows that a table has gained and lost between two versions, found by comparing its files. */

import { valueOfFile } from "../../formats/common/scan-sql.ts";
import { kernelLiteral, ROW_NUMBER } from "../../kernel/relations.ts";
import { present } from "../../types/errors.ts";
import { groupBy } from "../../types/group-by.ts";
import { deletedPositionsSql, liveRowsSql } from "../files/live-rows.ts";
import { labelOf } from "../files/locate.ts";
import { storedName } from "../files/slots.ts";
import type { WarehouseFiles } from "../files/warehouse-files.ts";
import type { DataFile, StoredColumn, StoredTable } from "../model.ts";
import { liveRowCount } from "../model.ts";

export interface RowChanges {
  readonly before: StoredTable;
  readonly after: StoredTable;
  /** The live rows of these two are new and gone. A row that has only moved is in both. */
  readonly added: readonly DataFile[];
  readonly removed: readonly DataFile[];
  /** The files that stay with fewer rows, as they were. */
  readonly thinned: readonly DataFile[];
}

export function rowChanges(before: StoredTable, after: StoredTable): RowChanges {
  const { added, removed, replaced } = after.files.changesSince(before.files);
  const earlier = replaced.map(({ name }) => present(before.files.get(name)));
  if (before.layoutVersion === after.layoutVersion) return { before, after, added, removed, thinned: earlier };
  // A RESTORE may have brought deleted rows back.
  return { before, after, added: [...added, ...replaced], removed: [...removed, ...earlier], thinned: [] };
}

export const hasLosses = ({ removed, thinned }: RowChanges): boolean => removed.length + thinned.length > 0;

export const hasChanges = (changes: RowChanges): boolean => changes.added.length > 0 || hasLosses(changes);

const laterVersions = ({ after, thinned }: RowChanges): DataFile[] =>
  thinned.map(({ name }) => present(after.files.get(name)));

export const lostRowCount = (changes: RowChanges): number =>
  liveRowCount([...changes.removed, ...changes.thinned]) - liveRowCount(laterVersions(changes));

/**
 * A query for these columns of the live rows, under their stored names. With `numberOf` it also has the `file` of each,
 * as that number, and its `position` there. There must be a file.
 */
export async function storedRowsSql(
  store: WarehouseFiles,
  table: StoredTable,
  files: readonly DataFile[],
  columns: readonly StoredColumn[],
  signal: AbortSignal,
  numberOf?: (file: DataFile) => number,
): Promise<string> {
  const lackedBy = (file: DataFile): string =>
    String(columns.filter(({ id }) => !file.columns[id]).map(({ id }) => id));
  const queries: string[] = [];
  for (const group of groupBy(files, lackedBy).values()) {
    const values = columns.map(
      ({ id, type }) => `${group[0]?.columns[id] ? storedName(id) : kernelLiteral(null, type)} AS ${storedName(id)}`,
    );
    if (numberOf)
      values.push(`${valueOfFile(group.map((file) => String(numberOf(file))))} AS file`, `${ROW_NUMBER} AS position`);
    queries.push(await liveRowsSql(store, table, group, values, signal));
  }
  return queries.join(" UNION ALL ");
}

/** A query for these columns of the lost rows, of which there must be some. */
export async function lostRowsSql(
  store: WarehouseFiles,
  changes: RowChanges,
  columns: readonly StoredColumn[],
  signal: AbortSignal,
): Promise<string> {
  const { before, removed, thinned } = changes;
  const queries = removed.length > 0 ? [await storedRowsSql(store, before, removed, columns, signal)] : [];
  if (thinned.length > 0) {
    const deletedFrom = (files: readonly DataFile[]): Promise<string> =>
      deletedPositionsSql(
        store,
        labelOf(before),
        files.map(({ deletes }) => deletes),
        signal,
      );
    const positions = `FROM (${await deletedFrom(laterVersions(changes))}) EXCEPT FROM (${await deletedFrom(thinned)})`;
    const numbers = new Map(thinned.map((file, number) => [{ ...file, deletes: undefined } as DataFile, number]));
    const rows = await storedRowsSql(store, before, [...numbers.keys()], columns, signal, (file) =>
      present(numbers.get(file)),
    );
    const names = columns.map(({ id }) => storedName(id)).join(", ");
    queries.push(`SELECT ${names} FROM (${rows}) SEMI JOIN (${positions}) USING (file, position)`);
  }
  return queries.join(" UNION ALL ");
}
