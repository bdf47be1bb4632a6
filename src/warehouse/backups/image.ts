/** All of a warehouse's metadata as of one commit, history included, as rows that either kind of store can take. */
import type { SqlDatabase } from "../../kernel/database-file.ts";
import { insertRows } from "../catalog/batches.ts";
import { type CommittedSnapshot, hasTable } from "../catalog/metadata-store.ts";
import { snapshotRow } from "../catalog/stored-commits.ts";
import { readManifest } from "../catalog/stored-snapshots.ts";
import { type DataFile, fileKey, type StoredObject, storedObjectsOf, type WarehouseSnapshot } from "../model.ts";

type MetadataRow = Record<string, unknown>;

/** Which warehouse this is. A copy of it is the same one. */
export interface Lineage {
  readonly id: string;
  /** In a backup: the commit of its source that it has, and its own commit that brought it. */
  readonly backup?: { readonly of: number; readonly commit: number };
}

export interface MetadataImage extends Pick<CommittedSnapshot, "snapshot" | "commits"> {
  /** Format version 1 has none. */
  readonly lineage: Lineage | undefined;
  readonly rows: Readonly<Record<keyof typeof COLUMNS, MetadataRow[]>>;
}

const COLUMNS = {
  skein_schemas: ["name"],
  skein_relations: ["id", "definition", "added", "removed"],
  skein_files: ["table_id", "name", "description", "added", "removed"],
  skein_manifests: ["table_id", "id", "summary", "objects", "descriptions", "added", "removed"],
  skein_snapshots: ["table_id", "snapshot_id", "committed_at", "operation", "total_rows", "total_files", "total_bytes"],
  skein_dropped_files: ["table_id", "name", "dropped"],
};

export async function readLineage(database: SqlDatabase): Promise<Lineage | undefined> {
  const [row] = (await hasTable(database, "skein_lineage")) ? await database.query("SELECT * FROM skein_lineage") : [];
  if (!row) return undefined;
  const backup = row.backup_of === null ? undefined : { of: Number(row.backup_of), commit: Number(row.backup_commit) };
  return { id: String(row.id), backup };
}

/** As a migration would start it. */
function firstSnapshots({ relations }: WarehouseSnapshot, commit: number): MetadataRow[] {
  return [...relations.values()].flatMap((relation): MetadataRow[] => {
    if (relation.kind !== "table") return [];
    const values = snapshotRow(relation.id, { commit, time: Date.now() }, "MIGRATION", relation.files);
    return [Object.fromEntries(COLUMNS.skein_snapshots.map((name, place) => [name, values[place]]))];
  });
}

export async function readImage(
  database: SqlDatabase,
  { snapshot, commits }: CommittedSnapshot,
  hasHistory: boolean,
): Promise<MetadataImage> {
  const read = (from: string): Promise<MetadataRow[]> =>
    database.query(`SELECT ${hasHistory ? "" : "0 AS added, "}* FROM ${from}`);
  const rows = {
    skein_schemas: await read("skein_schemas"),
    skein_relations: await read("skein_relations"),
    skein_files: await read("skein_files"),
    skein_manifests: hasHistory ? await read("skein_manifests") : [],
    skein_snapshots: hasHistory ? await read("skein_snapshots") : firstSnapshots(snapshot, commits),
    skein_dropped_files: hasHistory ? await read("skein_dropped_files WHERE expired_at IS NULL") : [],
  };
  return { snapshot, commits, rows, lineage: await readLineage(database) };
}

/** What any of its snapshots needs, by key. */
export function objectsOfImage({ rows }: MetadataImage): Map<string, StoredObject> {
  const objects = new Map<string, StoredObject>();
  function add(row: MetadataRow, files: readonly DataFile[]): void {
    for (const { name, bytes, checksum } of files.flatMap(storedObjectsOf)) {
      const key = fileKey(Number(row.table_id), name);
      objects.set(key, { name, bytes, checksum: checksum ?? objects.get(key)?.checksum });
    }
  }
  for (const row of rows.skein_files) add(row, [JSON.parse(String(row.description))]);
  for (const row of rows.skein_manifests) add(row, readManifest(row).manifest.files);
  return objects;
}

/** Files of format version 1 get the `checksums` that were computed for their keys. */
export function withChecksums(image: MetadataImage, checksums: ReadonlyMap<string, string>): MetadataImage {
  const files = image.rows.skein_files.map((row) => {
    const checksum = checksums.get(fileKey(Number(row.table_id), String(row.name)));
    return checksum
      ? { ...row, description: JSON.stringify({ ...JSON.parse(String(row.description)), checksum }) }
      : row;
  });
  return { ...image, rows: { ...image.rows, skein_files: files } };
}

const parameterOf = (value: unknown): string | number | null =>
  typeof value === "bigint" ? Number(value) : ((value ?? null) as string | number | null);

/** Replaces all that the metadata has. */
export async function writeImage(
  database: SqlDatabase,
  { rows }: MetadataImage,
  { id, backup }: Lineage,
): Promise<void> {
  for (const [table, columns] of Object.entries(COLUMNS)) {
    const values = rows[table as keyof typeof COLUMNS].map((row) => columns.map((name) => parameterOf(row[name])));
    await database.query(`DELETE FROM ${table}`);
    await insertRows(database, `${table} (${columns.join(", ")})`, values);
  }
  const lineage = [id, backup?.of ?? null, backup?.commit ?? null];
  await database.query("UPDATE skein_lineage SET id = $1, backup_of = $2, backup_commit = $3", lineage);
}
