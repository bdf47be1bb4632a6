/** Writes a commit as rows of the metadata, at the cost of what it changes. */

import type { SqlDatabase } from "../../kernel/database-file.ts";
import { present } from "../../types/errors.ts";
import type { FileList, PartChanges } from "../file-list/file-list.ts";
import type { Manifest } from "../file-list/manifest.ts";
import { objectChanges, partChangesOf } from "../file-list/objects.ts";
import type { StoredRelation, StoredTable, WarehouseSnapshot } from "../model.ts";
import { filesOf } from "../model.ts";
import { insertRows, type Row, runInBatches, singles } from "./batches.ts";
import { conflict } from "./changes.ts";
import { isTemporary } from "./names.ts";
import { changedIds } from "./notes.ts";
import { expireHistory, isRetained } from "./stored-history.ts";

export interface CommitStamp {
  readonly commit: number;
  /** Milliseconds since 1970. */
  readonly time: number;
}

/** The operation of a commit that no statement asked for. */
const MAINTENANCE = "MAINTENANCE";

function definitionText(relation: StoredRelation | undefined): string | undefined {
  if (relation?.kind !== "table") return relation && JSON.stringify(relation);
  const layouts = relation.layouts?.map((layout) => ({ ...layout, files: undefined }));
  return JSON.stringify({ ...relation, files: undefined, layouts });
}

async function writeSchemas(
  database: SqlDatabase,
  previous: ReadonlySet<string>,
  next: ReadonlySet<string>,
): Promise<void> {
  const gone = [...previous].filter((schema) => !next.has(schema));
  await runInBatches(database, singles(gone), (list) => `DELETE FROM skein_schemas WHERE name IN (${list})`);
  await insertRows(database, "skein_schemas", singles([...next].filter((schema) => !previous.has(schema))));
}

/** False if it is the same. */
async function writeDefinition(
  database: SqlDatabase,
  commit: number,
  before: StoredRelation | undefined,
  after: StoredRelation | undefined,
): Promise<boolean> {
  const text = definitionText(after);
  if (text === definitionText(before)) return false;
  if (before) {
    // A table's sequences come back with it.
    const isKept = before.kind === "table" || (before.kind === "sequence" && before.sequence.ownedBy && !after);
    const action = isKept ? `UPDATE skein_relations SET removed = ${commit}` : "DELETE FROM skein_relations";
    await database.query(`${action} WHERE id = ${before.id} AND removed IS NULL`);
  }
  if (after) await insertRows(database, "skein_relations (id, definition, added)", [[after.id, present(text), commit]]);
  return true;
}

function* manifestRows(
  table: StoredTable,
  layout: number | undefined,
  manifests: readonly Manifest[],
  commit: number,
): Iterable<Row> {
  for (const manifest of manifests) {
    const { id, totals, columns, objects, descriptions } = manifest.pack(table.columns);
    const summary = JSON.stringify({ totals, columns, layout });
    yield [table.id, id, summary, objects.toString("base64"), descriptions.toString("base64"), commit];
  }
}

/** False if they are the same. `table` is the later version, unless it is dropped. */
async function writeFiles(
  database: SqlDatabase,
  commit: number,
  table: StoredTable,
  layout: number | undefined,
  { added, removed }: PartChanges,
  isRestored: boolean,
): Promise<boolean> {
  const { id } = table;
  const remove = (from: string, key: string, values: readonly string[]): Promise<void> =>
    runInBatches(
      database,
      singles(values),
      (list) =>
        `UPDATE ${from} SET removed = ${commit} WHERE table_id = ${id} AND removed IS NULL AND ${key} IN (${list})`,
    );
  const objects = objectChanges({ added, removed });
  await remove(
    "skein_files",
    "name",
    removed.loose.map(({ name }) => name),
  );
  await remove(
    "skein_manifests",
    "id",
    removed.manifests.map((manifest) => manifest.id),
  );
  const loose = added.loose.map((file) => [id, file.name, JSON.stringify({ ...file, layout }), commit]);
  await insertRows(database, "skein_files (table_id, name, description, added)", loose);
  const manifests = manifestRows(table, layout, added.manifests, commit);
  await insertRows(database, "skein_manifests (table_id, id, summary, objects, descriptions, added)", manifests);
  const dropped = objects.removed.map((name) => [id, name, commit]);
  await insertRows(database, "skein_dropped_files (table_id, name, dropped)", dropped);
  const revived = singles(isRestored ? objects.added : []);
  await runInBatches(
    database,
    revived,
    (list) => `DELETE FROM skein_dropped_files WHERE table_id = ${id} AND name IN (${list})`,
  );
  return [added, removed].some((parts) => parts.manifests.length + parts.loose.length > 0);
}

export function snapshotRow(id: number, { commit, time }: CommitStamp, operation: string, files: FileList): Row {
  return [id, commit, time, operation, files.liveRows, files.count, files.bytes];
}

/** Stores the difference, and acts on the notes of `next`. Resolves with the keys that are no longer needed. */
export async function writeCommit(
  database: SqlDatabase,
  previous: WarehouseSnapshot,
  next: WarehouseSnapshot,
  commit: number,
): Promise<string[]> {
  const stamp = { commit, time: Date.now() };
  await writeSchemas(database, previous.schemas, next.schemas);
  const snapshots: Row[] = [];
  for (const id of changedIds(previous, next)) {
    const before = previous.relations.get(id);
    const after = next.relations.get(id);
    const relation = present(after ?? before);
    if (isTemporary(relation)) continue;
    const isRedefined = await writeDefinition(database, commit, before, after);
    if (relation.kind !== "table") continue;
    const { operations = [], restores } = next.notes?.get(id) ?? {};
    if (restores !== undefined && !(await isRetained(database, id, restores))) {
      throw conflict(relation, "had its snapshots expired");
    }
    let isChanged = isRedefined;
    for (const [layout, parts] of partChangesOf(before, after)) {
      if (await writeFiles(database, commit, relation, layout, parts, restores !== undefined)) isChanged = true;
    }
    if (isChanged) snapshots.push(snapshotRow(id, stamp, operations.join(", ") || MAINTENANCE, filesOf(after)));
  }
  await insertRows(database, "skein_snapshots", snapshots);
  const expired: string[][] = [];
  for (const [id, { expiresUpTo }] of next.notes ?? []) {
    if (expiresUpTo !== undefined)
      expired.push(await expireHistory(database, id, expiresUpTo, !next.relations.has(id)));
  }
  return expired.flat();
}
