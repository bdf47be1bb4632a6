/** A table as its files were at one moment. A statement's columns, statistics and splits all come from one of these. */
import { createHash } from "node:crypto";
import type { CsvOptions } from "../../formats/csv/options.ts";
import { csvShapes, type Types } from "../../formats/csv/shapes.ts";
import { LARGE_CHUNK_BYTES } from "../../formats/large-pages.ts";
import type { Footer } from "../../formats/parquet.ts";
import type { FileReader, FileShape } from "../../formats/shape.ts";
import type { ColumnMetadata, ColumnStatistics } from "../../spi/connector.ts";
import type { StoredFile } from "../../storage/file-store.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { requireUnchanged } from "./changes.ts";
import { mergeColumns, settledType } from "./columns.ts";
import { type Contents, type FileAccess, type Reader, readContents, readOptions, surveyLength } from "./contents.ts";
import { filesOfTable, optionsFile, type TableEntry } from "./layout.ts";
import { partitionType, partitionValues } from "./partitions.ts";

export interface TableFile extends StoredFile, Footer {
  /** For CSV, an estimate, which is 0 only if there are none. */
  readonly rows: number;
  readonly partition: ReadonlyMap<string, string | null>;
}

/** All that a worker needs, besides its splits. */
export type Handle = {
  readonly path: string;
  readonly version: string;
  readonly partitionKeys: readonly string[];
  /** The size of each column's largest Parquet chunk, where that is large. */
  readonly largeChunks: readonly (readonly [name: string, bytes: number])[];
  readonly shapes: readonly {
    readonly reader: FileReader;
    /** The kernel SQL for each column that files of this shape have, by name. */
    readonly columns: readonly (readonly [name: string, sql: string, misfit: string | null])[];
  }[];
};

export interface Table {
  readonly handle: Handle;
  readonly columns: readonly ColumnMetadata[];
  readonly files: readonly TableFile[];
  /** In the order of the handle's. */
  readonly shapes: readonly FileShape[];
  /** What was learned of each file, by what it depends on. The next version of the table starts from it. */
  readonly contents: ReadonlyMap<string, Contents>;
  /** Filled in as columns are asked for. */
  readonly statistics: Map<string, ColumnStatistics>;
}

/** The tables least recently used are forgotten once there are more than this many, or they describe more chunks. */
const MAX_TABLES = 1000;
const MAX_CHUNKS = 2_000_000;

const chunkCount = ({ files }: Table): number =>
  files.reduce((sum, { groups, shape }) => sum + Math.max(1, groups.length) * shape.columns.length, 0);

function largeChunksOf(files: readonly TableFile[]): Handle["largeChunks"] {
  const largest = new Map<string, number>();
  for (const { shape, groups } of files) {
    for (const [place, { name }] of shape.columns.entries()) {
      for (const { chunks } of groups) {
        const bytes = chunks[place]?.bytes ?? 0;
        if (bytes > (largest.get(name) ?? LARGE_CHUNK_BYTES)) largest.set(name, bytes);
      }
    }
  }
  return [...largest];
}

function assemble(path: string, version: string, files: readonly TableFile[], contents: Table["contents"]): Table {
  const partitionKeys = [...new Set(files.flatMap(({ partition }) => [...partition.keys()]))];
  const stored = mergeColumns(files).filter(({ name }) => !partitionKeys.includes(name));
  const partitioned = partitionKeys.map((name) => ({
    name,
    type: settledType(partitionType(files.map(({ partition }) => partition.get(name)))),
  }));
  if (stored.length + partitioned.length === 0)
    throw new SkeinError("CORRUPT_FILE", `Cannot read ${path}: it is empty, so it has no columns`);
  const readable = new Map(stored.filter(({ unreadable }) => !unreadable).map(({ name, type }) => [name, type]));
  const shapes = [...new Set(files.map(({ shape }) => shape))];
  const suspects = new Set(files.flatMap((file) => file.suspectColumns ?? []));
  const described = shapes.map(({ reader, columns }) => ({
    reader,
    columns: columns.map(({ name, read, misfit }) => {
      const type = readable.get(name);
      return [name, type ? read(type, suspects.has(name)) : "NULL", misfit ?? null] as const;
    }),
  }));
  return {
    handle: { path, version, partitionKeys, largeChunks: largeChunksOf(files), shapes: described },
    columns: [...stored, ...partitioned],
    files,
    shapes,
    contents,
    statistics: new Map(),
  };
}

/** The tables of one catalog. A file is read again only when it has changed. */
export class Tables {
  /** By version, least recently used first. */
  private readonly recent = new Map<string, Table>();
  /** Those that running statements were planned with, which must outlast `recent`. */
  private readonly inUse = new WeakMap<AbortSignal, Map<string, Table>>();
  private readonly access: FileAccess;

  constructor(access: FileAccess) {
    this.access = access;
  }

  /** Undefined for a folder that holds no data. `expected` has types for the CSV columns that the options give none. */
  async current(entry: TableEntry, signal: AbortSignal, expected: Types = new Map()): Promise<Table | undefined> {
    const files = await filesOfTable(this.access.store, entry, signal);
    if (files.length === 0) return undefined;
    const options = await optionsFile(this.access.store, entry, signal);
    const version = createHash("sha256")
      .update(JSON.stringify([entry.path, files, options, [...expected]]))
      .digest("base64url");
    const table = this.recent.get(version) ?? (await this.load(entry, version, files, options, expected, signal));
    this.recent.delete(version);
    this.recent.set(version, table);
    this.inUse.set(signal, (this.inUse.get(signal) ?? new Map()).set(version, table));
    return table;
  }

  of({ path, version }: Handle, signal: AbortSignal): Table {
    const table = this.inUse.get(signal)?.get(version) ?? this.recent.get(version);
    if (!table) throw new SkeinError("STORAGE_ERROR", `${path} changed while the query was planned. Run it again`);
    return table;
  }

  private async load(
    { path, optionsPath }: TableEntry,
    version: string,
    stored: readonly StoredFile[],
    options: StoredFile | undefined,
    expected: Types,
    signal: AbortSignal,
  ): Promise<Table> {
    const reader: Reader = { ...this.access, signal };
    let parsed: Promise<CsvOptions> | undefined;
    const csvOptions = (): Promise<CsvOptions> => (parsed ??= readOptions(reader, optionsPath, options));
    const earlier = [...this.recent.values()].findLast(({ handle }) => handle.path === path);
    const jsonColumns = [...expected].flatMap(([name, type]) => (type.kind === "json" ? name : []));
    const keyed = stored.map((file, place) => {
      const length = surveyLength(place);
      return { ...file, length, key: JSON.stringify([file, length, options, jsonColumns]) };
    });
    const changed = keyed.filter(({ key }) => !earlier?.contents.has(key));
    const verify = (): Promise<void> =>
      requireUnchanged(reader.store, [...changed, ...(options ? [options] : [])], signal);
    const read = (await readContents(reader, changed, csvOptions, jsonColumns).finally(verify)).values();
    const contents = new Map(keyed.map(({ key }) => [key, earlier?.contents.get(key) ?? present(read.next().value)]));
    const footers = await asFooters([...contents.values()], csvOptions, expected);
    const files = stored.map((file, place) => {
      const footer = present(footers[place]);
      const rows = footer.groups.reduce((sum, group) => sum + group.rows, 0);
      return { ...file, ...footer, rows, partition: partitionValues(path, file.path) };
    });
    const table = assemble(path, version, sharingShapes(files), contents);
    if (earlier) this.recent.delete(earlier.handle.version);
    this.makeRoom(chunkCount(table));
    return table;
  }

  private makeRoom(needed: number): void {
    let chunks = [...this.recent.values()].reduce((sum, table) => sum + chunkCount(table), needed);
    for (const [version, table] of this.recent) {
      if (chunks <= MAX_CHUNKS && this.recent.size < MAX_TABLES) return;
      this.recent.delete(version);
      chunks -= chunkCount(table);
    }
  }
}

/** A CSV file counts as one row group of which only the size is known. */
async function asFooters(
  contents: readonly Contents[],
  csvOptions: () => Promise<CsvOptions>,
  expected: Types,
): Promise<Footer[]> {
  const surveys = contents.filter((found) => "dialect" in found);
  const shapes = (surveys.length > 0 ? csvShapes(surveys, await csvOptions(), expected) : []).values();
  return contents.map((found) =>
    "dialect" in found ? { shape: present(shapes.next().value), groups: [{ rows: found.rows, chunks: [] }] } : found,
  );
}

/** Gives files of equal shapes the same object. */
function sharingShapes(files: readonly TableFile[]): TableFile[] {
  const shapes = new Map(files.map(({ shape }) => [shape.signature, shape]));
  return files.map((file) => ({ ...file, shape: present(shapes.get(file.shape.signature)) }));
}
