/**
 * Metadata and files that are kept apart could be paired wrongly, and a sweep would then take every file for garbage.
 * So the metadata has an id, and the location has a mark that is named after it.
 */
import { randomUUID } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { SqlDatabase } from "../../kernel/database-file.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { STAGING, type WarehouseFiles } from "../files/warehouse-files.ts";
import { TABLES_FOLDER } from "../model.ts";
import { WITNESS } from "./witness.ts";

/** An embedded store that lies among its files is their mark. */
export const METADATA_FILE = "metadata.duckdb";

const MARK = /^warehouse-[\w-]+\.id$/;
const MARK_TEXT = "This folder is a Skein warehouse.\n";

/** The marker files that tie the location to its metadata. A location that is not a warehouse yet has none. */
export const marksIn = async (files: WarehouseFiles): Promise<string[]> =>
  (await files.list("")).filter((name) => name === METADATA_FILE || MARK.test(name)).sort();

/** A warehouse that has lost its metadata still counts, so that opening it can say so. */
export async function requireWarehouse(files: WarehouseFiles): Promise<void> {
  const isOwn = (name: string): boolean => name === METADATA_FILE || MARK.test(name) || WITNESS.test(name);
  if ((await files.list("")).some(isOwn)) return;
  throw new SkeinError("NOT_FOUND", `${files.describe("")} is not a warehouse: it has no ${METADATA_FILE}`);
}

/** The marks, once they have proved readable: S3 grants listing and reading apart. */
export async function readMarks(files: WarehouseFiles): Promise<string[]> {
  const marks = await marksIn(files);
  const reading = new AbortController();
  const stored = marks.filter((name) => MARK.test(name)).map((key) => ({ key, bytes: MARK_TEXT.length }));
  await files.localPaths(stored, reading.signal).finally(() => reading.abort());
  return marks;
}

async function writeMark(files: WarehouseFiles, name: string): Promise<void> {
  const attempt = randomUUID();
  const path = join(await files.stage(attempt), name);
  await writeFile(path, MARK_TEXT);
  await files.publish("", [{ path, name }]).finally(() => files.remove(`${STAGING}/${attempt}`));
}

export async function createIdentity(database: SqlDatabase): Promise<void> {
  await database.query("CREATE TABLE skein_identity (id text NOT NULL)");
  await database.query("INSERT INTO skein_identity VALUES ($1)", [randomUUID()]);
}

/** Pairs an empty warehouse with an empty location, and refuses any two that were not paired. */
export async function requirePaired(database: SqlDatabase, files: WarehouseFiles): Promise<void> {
  const [identity] = await database.query("SELECT id FROM skein_identity");
  const own = `warehouse-${present(identity, "the warehouse's id").id}.id`;
  const isEmpty = async (): Promise<boolean> =>
    (await database.query("SELECT 1 FROM skein_files LIMIT 1")).length + (await files.list(TABLES_FOLDER)).length === 0;
  if ((await marksIn(files)).length === 0 && (await isEmpty())) await writeMark(files, own);
  const marks = await marksIn(files);
  if (marks.join() === own) return;
  throw new SkeinError(
    "CONFIGURATION_INVALID",
    `warehouse.location and the metadata belong to different warehouses: the location should hold ${own}, and holds ` +
      `${marks.join(" and ") || "no such file"}. Check warehouse.metadata-url. To move a warehouse, use "skein restore"`,
  );
}
