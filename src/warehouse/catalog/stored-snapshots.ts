/** Reads snapshots from the metadata's rows. Each row has the commit that added it, and perhaps one that removed it. */

import type { SqlDatabase } from "../../kernel/database-file.ts";
import { present } from "../../types/errors.ts";
import { FileList } from "../file-list/file-list.ts";
import { Manifest } from "../file-list/manifest.ts";
import type { DataFile, StoredRelation, WarehouseSnapshot } from "../model.ts";
import { fileListsOf, NEW_WAREHOUSE } from "../model.ts";
import { queryInBatches, singles } from "./batches.ts";

const PRESENT = "removed IS NULL";

/** `known` lists save reading the manifests that they have. `rows` is a condition on the rows of any of the tables. */
async function readRelations(
  database: SqlDatabase,
  which: string,
  rows: string | undefined,
  known: WarehouseSnapshot,
): Promise<StoredRelation[]> {
  const where = (id: string): string => `WHERE ${id} ${which} AND ${rows ?? "TRUE"}`;
  const definitions = await database.query(`SELECT definition FROM skein_relations ${where("id")}`);
  const relations = definitions.map(({ definition }): StoredRelation => JSON.parse(String(definition)));
  const parts = new Map<string, { manifests: Manifest[]; loose: DataFile[] }>();
  for (const relation of relations) {
    for (const layout of fileListsOf(relation).keys())
      parts.set(`${relation.id} ${layout}`, { manifests: [], loose: [] });
  }
  const partsOf = (table: unknown, layout: number | undefined) =>
    present(parts.get(`${table} ${layout}`), "a file's table");

  for (const row of await database.query(`SELECT table_id, description FROM skein_files ${where("table_id")}`)) {
    const { layout, ...file } = JSON.parse(String(row.description));
    partsOf(row.table_id, layout).loose.push(file);
  }
  const listed = rows ? await database.query(`SELECT table_id, id FROM skein_manifests ${where("table_id")}`) : [];
  const manifests = new Map<string, { manifest: Manifest; layout: number | undefined }>();
  for (const [layout, files] of relations.flatMap(({ id }) => [...fileListsOf(known.relations.get(id))])) {
    for (const manifest of files.manifests) manifests.set(manifest.id, { manifest, layout });
  }
  const missing = singles(listed.map(({ id }) => String(id)).filter((id) => !manifests.has(id)));
  const select = (list: string): string =>
    `SELECT id, summary, objects, descriptions FROM skein_manifests ${where("table_id")} AND id IN (${list})`;
  for await (const row of queryInBatches(database, missing, select)) manifests.set(String(row.id), readManifest(row));
  for (const row of listed) {
    const { manifest, layout } = present(manifests.get(String(row.id)));
    partsOf(row.table_id, layout).manifests.push(manifest);
  }

  return relations.map((relation) => {
    if (relation.kind !== "table") return relation;
    const knownLists = fileListsOf(known.relations.get(relation.id));
    const listOf = (layout?: number): FileList =>
      (knownLists.get(layout) ?? FileList.EMPTY).withParts(partsOf(relation.id, layout));
    const layouts = relation.layouts?.map((layout) => ({ ...layout, files: listOf(layout.id) }));
    return { ...relation, files: listOf(), ...(layouts && { layouts }) };
  });
}

/** With the id of the second layout that it belongs to, if any. */
export function readManifest({ id, summary, objects, descriptions }: Record<string, unknown>): {
  manifest: Manifest;
  layout: number | undefined;
} {
  const { totals, columns, layout } = JSON.parse(String(summary));
  const manifest = new Manifest({
    id: String(id),
    totals,
    columns,
    objects: Buffer.from(String(objects), "base64"),
    descriptions: Buffer.from(String(descriptions), "base64"),
  });
  return { manifest, layout };
}

/** The latest snapshot. The relations of `known` whose ids are `unchanged` are taken as they are, and not read. */
export async function readSnapshot(
  database: SqlDatabase,
  formatVersion: number,
  known = NEW_WAREHOUSE,
  unchanged: readonly number[] = [],
): Promise<WarehouseSnapshot> {
  const kept = unchanged.flatMap((id) => known.relations.get(id) ?? []);
  const which = `NOT IN (${[0, ...kept.map(({ id }) => id)].join(", ")})`;
  const changed = await readRelations(database, which, formatVersion > 1 ? PRESENT : undefined, known);
  const schemas = await database.query("SELECT name FROM skein_schemas");
  return {
    schemas: new Set(schemas.map(({ name }) => String(name))),
    relations: new Map([...kept, ...changed].map((relation) => [relation.id, relation])),
  };
}

/** The relation as it was just after a commit, if that is retained. */
export async function readRelationAt(
  database: SqlDatabase,
  id: number,
  commit: number,
  latest: WarehouseSnapshot,
): Promise<StoredRelation | undefined> {
  const rows = `added <= ${commit} AND (${PRESENT} OR removed > ${commit})`;
  return (await readRelations(database, `= ${id}`, rows, latest))[0];
}
