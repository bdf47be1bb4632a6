/** Which folders and files are schemas and tables. */
import type { Compression } from "../../kernel/files/shape.ts";
import { SkeinError } from "../../types/errors.ts";
import type { Entry, FileStore, StoredFile } from "./stores/store.ts";

export type Format = "parquet" | "csv" | "json";

/** A table, with the file that holds its options or would. */
export interface TableEntry extends Entry {
  readonly optionsPath: string;
  readonly hasOptions: boolean;
}

export const OPTIONS_EXTENSION = ".properties";

export const DEFAULT_SCHEMA = "default";

const FORMATS = new Map<string, Format>([
  ["parquet", "parquet"],
  ["parq", "parquet"],
  ["pq", "parquet"],
  ["csv", "csv"],
  ["tsv", "csv"],
  ["tab", "csv"],
  ["txt", "csv"],
  ["json", "json"],
  ["jsonl", "json"],
  ["ndjson", "json"],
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

export const compressionOf = (path: string): Compression =>
  /\.gz$/i.test(path) ? "gzip" : /\.zst$/i.test(path) ? "zstd" : "none";

/** Besides that of its compression. */
export const hasExtension = (path: string): boolean => /\.\w+$/.test(path.replace(/\.(gz|zst)$/i, ""));

export const isVisible = ({ name }: Pick<Entry, "name">): boolean => !IGNORED.test(name);

export const tableName = ({ name, isFolder }: Entry): string =>
  (isFolder ? name : name.replace(EXTENSION, "")).toLowerCase();

export async function schemaNames(store: FileStore, signal: AbortSignal): Promise<string[]> {
  const folders = (await store.list("", signal)).filter((entry) => entry.isFolder && isVisible(entry));
  return [...new Set([DEFAULT_SCHEMA, ...folders.map(tableName)])];
}

async function tableEntries(store: FileStore, schema: string, signal: AbortSignal): Promise<TableEntry[] | undefined> {
  const top = (await store.list("", signal)).filter(isVisible);
  const folders = top.filter((entry) => entry.isFolder && tableName(entry) === schema);
  if (folders.length === 0 && schema !== DEFAULT_SCHEMA) return undefined;
  const entries = (await Promise.all(folders.map(({ path }) => store.list(path, signal)))).flat().filter(isVisible);
  const loose = schema === DEFAULT_SCHEMA ? top.filter(({ isFolder }) => !isFolder) : [];
  const all = [...loose, ...entries];
  const paths = new Map(all.filter(({ isFolder }) => !isFolder).map(({ path }) => [path.toLowerCase(), path]));
  return all
    .filter(({ name, isFolder }) => isFolder || formatOf(name))
    .map((entry) => {
      const wanted = (entry.isFolder ? entry.path : entry.path.replace(EXTENSION, "")) + OPTIONS_EXTENSION;
      const found = paths.get(wanted.toLowerCase());
      return { ...entry, optionsPath: found ?? wanted, hasOptions: found !== undefined };
    });
}

/** Files that would share a name keep their extensions. */
export async function tableNames(store: FileStore, schema: string, signal: AbortSignal): Promise<string[] | undefined> {
  const entries = await tableEntries(store, schema, signal);
  if (!entries) return undefined;
  const uses = new Map<string, number>();
  for (const name of entries.map(tableName)) uses.set(name, (uses.get(name) ?? 0) + 1);
  const names = entries.map((entry) =>
    uses.get(tableName(entry)) === 1 ? tableName(entry) : entry.name.toLowerCase(),
  );
  return [...new Set(names)];
}

/** A file's whole name, such as `"sales.csv"`, names it too. */
export async function findTable(
  store: FileStore,
  schema: string,
  table: string,
  signal: AbortSignal,
): Promise<TableEntry | undefined> {
  const entries = (await tableEntries(store, schema, signal)) ?? [];
  const exact = entries.filter(({ name }) => name.toLowerCase() === table);
  const [first, second] = exact.length > 0 ? exact : entries.filter((entry) => tableName(entry) === table);
  if (!first || !second) return first;
  const remedy = exact.length > 0 ? "Rename one of them" : `Write the whole name in quotes: "${first.name}"`;
  throw new SkeinError("AMBIGUOUS_NAME", `Table '${table}' could be ${first.path} or ${second.path}. ${remedy}`);
}

/** Hive leaves an empty file, with no extension, for a bucket without rows. */
export async function filesOfTable(store: FileStore, table: Entry, signal: AbortSignal): Promise<StoredFile[]> {
  function isData(name: string): boolean {
    const format = TABLE_FORMATS.get(name);
    if (format) throw new SkeinError("NOT_SUPPORTED", `${table.path} is a ${format} table, which Skein cannot read`);
    return !IGNORED.test(name) && !name.endsWith(OPTIONS_EXTENSION);
  }
  return (await store.files(table, isData, signal)).filter(({ path, size }) => size > 0 || formatOf(path));
}

export async function optionsFile(
  store: FileStore,
  table: TableEntry,
  signal: AbortSignal,
): Promise<StoredFile | undefined> {
  const entry = { ...table, path: table.optionsPath, isFolder: false };
  return table.hasOptions ? (await store.files(entry, () => true, signal))[0] : undefined;
}
