import { existsSync } from "node:fs";
import { join } from "node:path";
import { openDatabaseFile } from "../../../kernel/database-file.ts";
import type { FileStore } from "../../../storage/file-store.ts";
import { makeFolder, syncFolder } from "../../../storage/folder-store.ts";
import { SkeinError } from "../../../types/errors.ts";
import { TABLES_FOLDER } from "../model.ts";
import { initialize, isInitialized, type OpenMetadataStore, sqlMetadataStore } from "./metadata-store.ts";

/** The metadata store as a file in the warehouse's folder, which one process holds at a time. */
export function embeddedStore(folder: string, files: FileStore): OpenMetadataStore {
  const path = join(folder, "metadata.duckdb");

  /** A new store would list none of the files, and they would be collected as garbage. */
  async function refuseOrphanedTables(): Promise<void> {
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
        await initialize(database);
        await syncFolder(folder);
      }
      const store = await sqlMetadataStore(database);
      // DuckDB makes its log file anew after each checkpoint.
      return { ...store, write: (previous, next) => store.write(previous, next).then(() => syncFolder(folder)) };
    } catch (error) {
      await database.close();
      throw error;
    }
  };
}
