/** Which folders and files are schemas and tables. */
import { SkeinError } from "../../types/errors.ts";
import type { Entry, FileStore, StoredFile } from "./store.ts";

export type Format = "parquet" | "csv" | "json";

const DEFAULT_SCHEMA = "default";

const FORMATS = new Map<string, Format>([
  ["parquet", "parquet"],
  ["parq", "parquet"],
  ["pq", "parquet"],
]);

const EXTENSION = /\.(?:(?:snappy|gz|zstd|lz4)\.(?=parquet$))?(\w+?)(?:\.(?:gz|zst))?$/i;

/** What writers, editors and desktops leave beside the data. A partition's key may start with `_`. */
const IGNORED = /^(\.|_[^=]*$|~\$)|^(readme(\.md|\.txt)?|thumbs\.db|desktop\.ini)$|_\$folder\$$/i;

/** Their logs say which files count, so reading them all would bring back deleted rows. */
const TABLE_FORMATS = new Map([
  ["_delta_log", "Delta Lake"],
  [".hoodie", "Hudi"],
]);

export const formatOf = (name: string): Format | undefined =>
  FORMATS.get(EXTENSION.exec(name)?.[1]?.toLowerCase() ?? "");

const isVisible = ({ name }: Entry): boolean => !IGNORED.test(name);

const tableName = ({ name, isFolder }: Entry): string => (isFolder ? name : name.replace(EXTENSION, "")).toLowerCase();

export async function schemaNames(store: FileStore): Promise<string[]> {
  const folders = (await store.list("")).filter((entry) => entry.isFolder && isVisible(entry));
  return [...new Set([DEFAULT_SCHEMA, ...folders.map(tableName)])];
}

async function tableEntries(store: FileStore, schema: string): Promise<Entry[] | undefined> {
  const top = (await store.list("")).filter(isVisible);
  const folders = top.filter((entry) => entry.isFolder && tableName(entry) === schema);
  if (folders.length === 0 && schema !== DEFAULT_SCHEMA) return undefined;
  const entries = (await Promise.all(folders.map(({ path }) => store.list(path)))).flat().filter(isVisible);
  const loose = schema === DEFAULT_SCHEMA ? top.filter(({ isFolder }) => !isFolder) : [];
  return [...loose, ...entries].filter(({ name, isFolder }) => isFolder || formatOf(name));
}

/** Files that would share a name keep their extensions. */
export async function tableNames(store: FileStore, schema: string): Promise<string[] | undefined> {
  const entries = await tableEntries(store, schema);
  if (!entries) return undefined;
  const uses = new Map<string, number>();
  for (const name of entries.map(tableName)) uses.set(name, (uses.get(name) ?? 0) + 1);
  const names = entries.map((entry) =>
    uses.get(tableName(entry)) === 1 ? tableName(entry) : entry.name.toLowerCase(),
  );
  return [...new Set(names)];
}

/** A file's whole name, such as `"sales.csv"`, names it too. */
export async function findTable(store: FileStore, schema: string, table: string): Promise<Entry | undefined> {
  const entries = (await tableEntries(store, schema)) ?? [];
  const exact = entries.filter(({ name }) => name.toLowerCase() === table);
  const [first, second] = exact.length > 0 ? exact : entries.filter((entry) => tableName(entry) === table);
  if (!first || !second) return first;
  const remedy = exact.length > 0 ? "Rename one of them" : `Write the whole name in quotes: "${first.name}"`;
  throw new SkeinError("AMBIGUOUS_NAME", `Table '${table}' could be ${first.path} or ${second.path}. ${remedy}`);
}

async function pathsBelow(store: FileStore, folder: string): Promise<string[]> {
  const entries = await store.list(folder);
  const log = entries.find(({ name }) => TABLE_FORMATS.has(name));
  if (log)
    throw new SkeinError(
      "NOT_SUPPORTED",
      `${folder} is a ${TABLE_FORMATS.get(log.name)} table, which Skein cannot read`,
    );
  const below = entries.filter(isVisible).map(({ path, isFolder }) => (isFolder ? pathsBelow(store, path) : [path]));
  return (await Promise.all(below)).flat();
}

/** Hive leaves an empty file, with no extension, for a bucket without rows. */
export async function filesOfTable(store: FileStore, table: Entry): Promise<StoredFile[]> {
  const paths = table.isFolder ? await pathsBelow(store, table.path) : [table.path];
  const files = await Promise.all(paths.map((path) => store.stat(path)));
  return files.filter(({ path, size }) => size > 0 || formatOf(path));
}
