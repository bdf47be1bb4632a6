/** What a file's name says of its format and compression. */

import type { StoredFile } from "../../storage/file-store.ts";
import type { Compression } from "../format.ts";

/** Of the file with a table's options. */
export const OPTIONS_EXTENSION = ".properties";

const EXTENSION = /\.(?:(?:snappy|gz|zstd|lz4)\.(?=parquet$))?(\w+?)(?:\.(?:gz|zst))?$/i;

/** In lower case, without that of a compression. Empty if there is none. */
export const extensionOf = (name: string): string => EXTENSION.exec(name)?.[1]?.toLowerCase() ?? "";

export const withoutExtension = (name: string): string => name.replace(EXTENSION, "");

export const compressionOf = (path: string): Compression =>
  /\.gz$/i.test(path) ? "gzip" : /\.zst$/i.test(path) ? "zstd" : "none";

/** Besides that of its compression. */
export const hasExtension = (path: string): boolean => /\.\w+$/.test(path.replace(/\.(gz|zst)$/i, ""));

/** Typical of gzip and zstd on tables. It serves only to estimate the number of rows. */
const COMPRESSION_RATIO = 4;

export const textBytes = ({ path, size }: Pick<StoredFile, "path" | "size">): number =>
  size * (compressionOf(path) === "none" ? 1 : COMPRESSION_RATIO);
