/** A table as its files were at one moment. A statement's columns, statistics and splits all come from one of these. */
import { createHash } from "node:crypto";
import { type Footer, readFooters } from "../../kernel/files/parquet.ts";
import type { FileReader, FileShape } from "../../kernel/files/shape.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { ColumnMetadata, ColumnStatistics } from "../../spi/connector.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { mergeColumns, settledType } from "./columns.ts";
import { namingFile } from "./errors.ts";
import { filesOfTable } from "./layout.ts";
import { partitionType, partitionValues } from "./partitions.ts";
import type { Entry, FileStore, StoredFile } from "./store.ts";

export interface TableFile extends StoredFile, Footer {
  readonly rows: number;
  readonly partition: ReadonlyMap<string, string | null>;
}

/** All that a worker needs, besides its splits. */
export type Handle = {
  readonly path: string;
  readonly version: string;
  readonly partitionKeys: readonly string[];
  readonly shapes: readonly {
    readonly reader: FileReader;
    /** The kernel SQL for each column that files of this shape have, by name. */
    readonly columns: readonly (readonly [name: string, sql: string])[];
  }[];
};

export interface Table {
  readonly handle: Handle;
  readonly columns: readonly ColumnMetadata[];
  readonly files: readonly TableFile[];
  /** In the order of the handle's. */
  readonly shapes: readonly FileShape[];
  /** Filled in as columns are asked for. */
  readonly statistics: Map<string, ColumnStatistics>;
}

/** The tables least recently used are forgotten once there are more than this many, or they describe more chunks. */
const MAX_TABLES = 1000;
const MAX_CHUNKS = 2_000_000;

const chunkCount = ({ files }: Table): number =>
  files.reduce((sum, { groups, shape }) => sum + Math.max(1, groups.length) * shape.columns.length, 0);

function assemble(path: string, version: string, files: readonly TableFile[]): Table {
  const examples = new Map<FileShape, string>();
  for (const file of files) if (!examples.has(file.shape)) examples.set(file.shape, file.path);
  const partitionKeys = [...new Set(files.flatMap(({ partition }) => [...partition.keys()]))];
  const stored = mergeColumns(examples).filter(({ name }) => !partitionKeys.includes(name));
  const partitioned = partitionKeys.map((name) => ({
    name,
    type: settledType(partitionType(files.map(({ partition }) => partition.get(name)))),
  }));
  const readable = new Map(stored.filter(({ unreadable }) => !unreadable).map(({ name, type }) => [name, type]));
  const shapes = [...examples.keys()];
  const described = shapes.map(({ reader, columns }) => ({
    reader,
    columns: columns.map(({ name, read }) => {
      const type = readable.get(name);
      return [name, type ? read(type) : "NULL"] as const;
    }),
  }));
  return {
    handle: { path, version, partitionKeys, shapes: described },
    columns: [...stored, ...partitioned],
    files,
    shapes,
    statistics: new Map(),
  };
}

/** The tables of one catalog. A file is read again only when it has changed. */
export class Tables {
  /** By version, least recently used first. */
  private readonly recent = new Map<string, Table>();
  /** Those that running statements were planned with, which must outlast `recent`. */
  private readonly inUse = new WeakMap<AbortSignal, Map<string, Table>>();
  private readonly store: FileStore;
  private readonly kernel: Kernel;

  constructor(store: FileStore, kernel: Kernel) {
    this.store = store;
    this.kernel = kernel;
  }

  /** Undefined for a folder that holds no data. */
  async current(entry: Entry, signal: AbortSignal): Promise<Table | undefined> {
    const files = await filesOfTable(this.store, entry);
    if (files.length === 0) return undefined;
    const version = createHash("sha256")
      .update(JSON.stringify([entry.path, files]))
      .digest("base64url");
    const table = this.recent.get(version) ?? (await this.load(entry.path, version, files, signal));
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
    path: string,
    version: string,
    stored: readonly StoredFile[],
    signal: AbortSignal,
  ): Promise<Table> {
    const earlier = [...this.recent.values()].findLast(({ handle }) => handle.path === path);
    const known = new Map(earlier?.files.map((file) => [file.path, file]));
    const changed = stored.filter((file) => known.get(file.path)?.version !== file.version);
    const footers = await this.footers(changed, signal);
    for (const [index, file] of changed.entries()) {
      const footer = present(footers[index]);
      const rows = footer.groups.reduce((sum, group) => sum + group.rows, 0);
      known.set(file.path, { ...file, ...footer, rows, partition: partitionValues(path, file.path) });
    }
    const table = assemble(path, version, sharingShapes(stored.map((file) => present(known.get(file.path)))));
    if (earlier) this.recent.delete(earlier.handle.version);
    this.makeRoom(chunkCount(table));
    return table;
  }

  private async footers(files: readonly StoredFile[], signal: AbortSignal): Promise<Footer[]> {
    if (files.length === 0) return [];
    const paths = await Promise.all(files.map(({ path }) => this.store.localPath(path)));
    try {
      return await readFooters(this.kernel, paths, signal);
    } catch (error) {
      for (const [index, { path }] of files.entries()) {
        const local = present(paths[index]);
        await namingFile(path, local, () => readFooters(this.kernel, [local], signal));
      }
      throw error;
    }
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

/** Gives files of equal shapes the same object. */
function sharingShapes(files: readonly TableFile[]): TableFile[] {
  const shapes = new Map(files.map(({ shape }) => [shape.signature, shape]));
  return files.map((file) => ({ ...file, shape: present(shapes.get(file.shape.signature)) }));
}
