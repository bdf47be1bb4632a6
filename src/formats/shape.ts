/** What the readers of every file format have in common. */
import { createHash } from "node:crypto";
import { sep } from "node:path";
import { quoteName, quotePath, scanParquet } from "../kernel/relations.ts";
import type { SqlType } from "../types/sql-type.ts";

export type Compression = "none" | "gzip" | "zstd";

/** How to read a kind of file. It is JSON, so that it can travel to workers. */
export type FileReader =
  | { readonly format: "parquet" }
  | {
      readonly format: "json";
      readonly options: string;
      /** Where the kernel's reader cannot take the records apart: each column's expression over `records.json`. */
      readonly extracted?: readonly (readonly [name: string, sql: string])[];
    }
  | {
      readonly format: "csv";
      readonly options: string;
      /** Leaves out the rows that are not data. */
      readonly where?: string;
      /** Of the file. The kernel is given a plain copy of one that is not UTF-8. */
      readonly encoding: string;
      /** Of what the kernel is given. */
      readonly compression: Compression;
      readonly skip: number;
    };

export interface FileColumn {
  /** In lower case. */
  readonly name: string;
  /** `unknown` if the file holds nothing but NULL in it. */
  readonly type: SqlType;
  readonly unreadable?: string;
  /** The column as a value of `target`, its type in the table. With `isSuspect`, the kernel must not rely on footers. */
  read(target: SqlType, isSuspect?: boolean): string;
  /** If reading can meet text that is not of the type: that text, or NULL. */
  readonly misfit?: string;
}

/** Files of one shape are read by one call of a reader. */
export interface FileShape {
  /** Equal for equal shapes. */
  readonly signature: string;
  readonly reader: FileReader;
  readonly columns: readonly FileColumn[];
}

/** A row's place in its Parquet file, from 0. A column of the same name hides it. */
export const ROW_NUMBER = "file_row_number";
/** The place of a row's file in the reader's list, from 0. A column of the same name hides it. */
export const FILE_INDEX = "file_index";

/**
 * Another spelling of the path for each version of a file. The kernel keeps footers by path, and takes one for current
 * as long as the file has the same time of modification, which anyone can set.
 */
export function versionedPath(path: string, version: string): string {
  const bits = createHash("sha256").update(version).digest().readUInt32BE().toString(2);
  const cut = path.lastIndexOf(sep) + 1;
  return path.slice(0, cut) + [...bits].map((bit) => (bit === "1" ? `.${sep}` : sep)).join("") + path.slice(cut);
}

export function readFiles(reader: FileReader, paths: readonly string[]): string {
  if (reader.format === "parquet") return scanParquet(paths);
  const parameters = `[${paths.map(quotePath).join(", ")}], hive_partitioning = false, ${reader.options}`;
  if (reader.format === "csv" || !reader.extracted) return `read_${reader.format}(${parameters})`;
  const columns = reader.extracted.map(([name, sql]) => `${sql} AS ${quoteName(name)}`);
  if (!reader.extracted.some(([name]) => name.toLowerCase() === FILE_INDEX)) columns.push(FILE_INDEX);
  return `(SELECT ${columns.join(", ")} FROM read_json_objects(${parameters}) records)`;
}

/** Keeps the rows from `start` up to but not including `end`. The kernel skips the other row groups. */
export const rowsBetween = (start: number, end: number): string =>
  `${ROW_NUMBER} >= ${start} AND ${ROW_NUMBER} < ${end}`;

/** The one of `values` that belongs to a row's file. */
export const valueOfFile = (values: readonly string[]): string =>
  `list_extract([${values.join(", ")}], CAST(${FILE_INDEX} AS BIGINT) + 1)`;

/** A query that decodes every value of a relation and returns next to nothing. */
export const readEverything = (from: string, columns: readonly string[]): string =>
  `SELECT ${["count(*)", ...columns.map((column) => `max(hash(${column}))`)].join(", ")} FROM ${from}`;
