import { existsSync } from "node:fs";
import { join } from "node:path";
import { openDatabaseFile, type SqlDatabase } from "../../../kernel/database-file.ts";
import type { FileStore } from "../../../storage/file-store.ts";
import { makeFolder, syncFolder } from "../../../storage/folder-store.ts";
import { SkeinError } from "../../../types/errors.ts";
import { TABLES_FOLDER } from "../model.ts";
import { createIdentity, METADATA_FILE, marksIn, requirePaired } from "./identity.ts";
import {
  createTables,
  inTransaction,
  isInitialized,
  type MetadataStore,
  type OpenMetadataStore,
  readSnapshot,
  requireKnownFormat,
  type Stored,
  writeDifference,
} from "./metadata-store.ts";

async function storeIn(database: SqlDatabase, folder: string): Promise<MetadataStore> {
  let latest: Stored = { snapshot: await readSnapshot(database) };
  return {
    read: async () => latest,
    async commit(_, change) {
      const snapshot = change(latest);
      await inTransaction(database, () => writeDifference(database, latest.snapshot, snapshot));
      // DuckDB makes its log file anew after each checkpoint.
      await syncFolder(folder);
      latest = { snapshot };
      return latest;
    },
    close: () => database.close(),
  };
}

/** The metadata store as a file that one process holds at a time. `folder` is the files' own, unless it `isApart`. */
export function embeddedStore(folder: string, files: FileStore, isApart: boolean): OpenMetadataStore {
  const path = join(folder, METADATA_FILE);

  /** A new store would list none of the files, and they would be collected as garbage. */
  async function refuseOrphanedTables(): Promise<void> {
    if ((await marksIn(files)).some((mark) => mark !== METADATA_FILE)) {
      throw new SkeinError(
        "STORAGE_ERROR",
        `The warehouse's metadata is not in ${path}. Restore it, or set warehouse.metadata-url`,
      );
    }
    if ((await files.list(TABLES_FOLDER)).length === 0) return;
    throw new SkeinError("STORAGE_ERROR", `The warehouse has table files, but ${path} is missing or empty. Restore it`);
  }

  return async (create) => {
    if (!existsSync(path)) {
      await refuseOrphanedTables();
      if (!create) return undefined;
      await makeFolder(folder);
    }
    const database = await openDatabaseFile(path);
    if (!database) {
      throw new SkeinError(
        "STORAGE_ERROR",
        `Another Skein process is using the warehouse in ${folder}. To share it, run one "skein server" on it and ` +
          "connect with --server URL; or choose another folder with --data",
      );
    }
    try {
      if (!(await isInitialized(database))) {
        await refuseOrphanedTables();
        await inTransaction(database, async () => {
          await createTables(database);
          if (isApart) await createIdentity(database);
        });
        await syncFolder(folder);
      }
      await requireKnownFormat(database);
      if (isApart) await requirePaired(database, files);
      return await storeIn(database, folder);
    } catch (error) {
      await database.close();
      throw error;
    }
  };
}
