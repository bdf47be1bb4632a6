import type { ExpectedFile } from "../../storage/checksums.ts";
import { SkeinError, StorageUnreachable } from "../../types/errors.ts";
import { displayName } from "../catalog/names.ts";
import type { StoredObject } from "../model.ts";
import { fileKey, type StoredTable } from "../model.ts";
import type { WarehouseFiles } from "./warehouse-files.ts";

export interface TableLabel {
  readonly tableId: number;
  /** For errors. */
  readonly tableName: string;
}

export const labelOf = (table: StoredTable): TableLabel => ({
  tableId: table.id,
  tableName: displayName(table) + (table.layoutName === undefined ? "" : `, layout '${table.layoutName}'`),
});

/** Where the kernel can read a table's files, once they have been verified, until `signal` aborts. */
export async function locateFiles(
  store: WarehouseFiles,
  { tableId, tableName }: TableLabel,
  files: readonly (StoredObject & Pick<ExpectedFile, "parts">)[],
  signal: AbortSignal,
): Promise<readonly string[]> {
  const stored = files.map(({ name, bytes, checksum, parts }) => ({
    key: fileKey(tableId, name),
    bytes,
    checksum,
    parts,
  }));
  try {
    return await store.localPaths(stored, signal);
  } catch (error) {
    if (signal.aborted || !(error instanceof SkeinError) || error instanceof StorageUnreachable) throw error;
    throw new SkeinError(error.errorName, `Table ${tableName}: ${error.reason}`, undefined, { cause: error });
  }
}

/** Runs `work` on one verified file, whose local copy is held no longer than that. */
export async function withFile<T>(
  store: WarehouseFiles,
  table: StoredTable,
  file: StoredObject,
  work: (path: string) => Promise<T>,
  signal?: AbortSignal,
): Promise<T> {
  const reading = new AbortController();
  const stop = (): void => reading.abort();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", stop);
  try {
    const [path = ""] = await locateFiles(store, labelOf(table), [file], reading.signal);
    return await work(path);
  } finally {
    signal?.removeEventListener("abort", stop);
    stop();
  }
}
