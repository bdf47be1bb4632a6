import pMap from "p-map";
import { reportFailure } from "../config/background-failures.ts";
import { SkeinError, StorageUnreachable } from "../types/errors.ts";
import { requireWarehouse } from "./catalog/identity.ts";
import { CommitsLost } from "./catalog/witness.ts";
import { withFile } from "./files/locate.ts";
import { layoutTables } from "./layouts/layout-tables.ts";
import type { Warehouse } from "./location.ts";
import { fileKey, type StoredTable, storedObjectsOf, type WarehouseSnapshot } from "./model.ts";

const FILES_AT_A_TIME = 4;

export interface CheckReport {
  readonly tables: number;
  readonly files: number;
  /** Files of format version 1, of which only the size could be checked. */
  readonly withoutChecksum: number;
  /** A sentence for each file that is missing or damaged. */
  readonly damage: readonly string[];
  /** The places of files that the metadata does not name. */
  readonly strays: readonly string[];
  readonly quarantined: number;
}

const tablesIn = ({ relations }: WarehouseSnapshot): StoredTable[] =>
  [...relations.values()].filter((relation) => relation.kind === "table");

async function listKeys({ commitLog }: Warehouse): Promise<string[]> {
  const { tables } = await commitLog.garbage.list();
  return [...tables].flatMap(([id, names]) => names.map((name) => fileKey(id, name)));
}

/** Any other failure is only logged, since it may pass: the warehouse may be in use, or out of reach. */
export async function requireNoLostCommits({ files, commitLog }: Warehouse): Promise<void> {
  try {
    await requireWarehouse(files);
    (await commitLog.pin()).release();
  } catch (error) {
    if (error instanceof CommitsLost) throw error;
    const isNew = error instanceof SkeinError && error.errorName === "NOT_FOUND";
    if (!isNew) await reportFailure("opening the warehouse")(error);
  }
}

/** Reads every file of the latest snapshot. Damage to the metadata makes it fail, as it does any opening. */
export async function checkWarehouse(warehouse: Warehouse): Promise<CheckReport> {
  const { files: store, commitLog } = warehouse;
  await requireWarehouse(store);
  const { snapshot, release } = await commitLog.pin();
  try {
    const tables = tablesIn(snapshot);
    const named = await commitLog.namedKeys();
    const strays = (await listKeys(warehouse)).filter((key) => !named.has(key));
    const quarantined = await commitLog.quarantine.list();
    const files = tables
      .flatMap((table) => [table, ...layoutTables(table).map((layout) => layout.table)])
      .flatMap((table) => [...table.files].flatMap(storedObjectsOf).map((file) => ({ table, file })));
    const damage = await pMap(
      files,
      async ({ table, file }) => {
        try {
          return await withFile(store, table, file, async () => []);
        } catch (error) {
          if (!(error instanceof SkeinError) || error instanceof StorageUnreachable) throw error;
          const isKept = quarantined.has(fileKey(table.id, file.name));
          return [`${error.reason}${isKept ? '. It is in quarantine, and "skein check --repair" brings it back' : ""}`];
        }
      },
      { concurrency: FILES_AT_A_TIME },
    );
    return {
      tables: tables.length,
      files: files.length,
      withoutChecksum: files.filter(({ file }) => file.checksum === undefined).length,
      damage: damage.flat(),
      strays: strays.map((key) => store.describe(key)),
      quarantined: quarantined.size,
    };
  } finally {
    release();
  }
}

/** Brings back from quarantine the files that the metadata names, and waits for the upkeep that opening starts. */
export async function repairWarehouse(warehouse: Warehouse): Promise<void> {
  const { files: store, commitLog } = warehouse;
  await requireWarehouse(store);
  (await commitLog.pin()).release();
  await commitLog.waitForMaintenance();
  const named = await commitLog.namedKeys();
  const stored = new Set(await listKeys(warehouse));
  for (const [key, kept] of await commitLog.quarantine.list()) {
    if (named.has(key) && !stored.has(key)) await store.move(kept, key);
  }
}
