import { DuckDBInstance } from "@duckdb/node-api";
import { translateKernelError } from "./errors.ts";

/** One connection to a SQL database. Parameters are written `$1`, `$2`, ... */
export interface SqlDatabase {
  query(sql: string, parameters?: readonly (string | number)[]): Promise<Record<string, unknown>[]>;
  close(): Promise<void>;
}

/** The file's lock keeps other processes out, but not this one. */
const openPaths = new Set<string>();

/** Opens or makes a DuckDB file, which syncs its log at each commit. Undefined if it is open elsewhere. */
export async function openDatabaseFile(path: string): Promise<SqlDatabase | undefined> {
  if (openPaths.has(path)) return undefined;
  openPaths.add(path);
  try {
    const instance = await DuckDBInstance.create(path, { threads: "1", enable_external_access: "false" });
    const connection = await instance.connect();
    return {
      async query(sql, parameters) {
        try {
          return await (await connection.run(sql, parameters && [...parameters])).getRowObjectsJS();
        } catch (error) {
          throw translateKernelError(error);
        }
      },
      async close() {
        connection.closeSync();
        instance.closeSync();
        openPaths.delete(path);
      },
    };
  } catch (error) {
    openPaths.delete(path);
    if (/Could not set lock on file|File is already open in/.test(String(error))) return undefined;
    throw translateKernelError(error);
  }
}
