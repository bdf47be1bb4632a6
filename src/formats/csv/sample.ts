/** Reads the first lines of a CSV file, for schema inference. */

import type { StoredFile } from "../../storage/file-store.ts";
import { readBytes } from "../../storage/reads.ts";
import { withFileErrors } from "../common/errors.ts";
import { compressionOf, textBytes } from "../common/file-names.ts";
import { readLines } from "../common/lines.ts";
import type { ReadContext } from "../format.ts";
import { transcodeToUtf8, UTF_8 } from "./encoding.ts";

export interface CsvSample {
  readonly path: string;
  readonly lines: readonly string[];
  readonly isWhole: boolean;
  /** The size of the whole text; a guess if it is compressed. */
  readonly bytes: number;
  /** The last line of the file, where that can be had without reading all of it. */
  readonly lastLine?: string;
}

/** The first file of a table is sampled up to this many characters, and each later one half as far. */
const FIRST_SAMPLE_LENGTH = 2 ** 22;
const MIN_SAMPLE_LENGTH = 2 ** 16;
/** A sample may run over its length by ten of the longest rows. */
const SAMPLE_OVERRUN = 20 * 2 ** 20;
const TAIL_BYTES = 16_384;

export const sampleLength = (place: number): number => Math.max(FIRST_SAMPLE_LENGTH / 2 ** place, MIN_SAMPLE_LENGTH);

/** A large object is downloaded only so far. It is cut behind an ASCII character, so that it stays valid text. */
async function truncateForSample(
  { store, signal }: ReadContext,
  file: StoredFile,
  length: number,
): Promise<StoredFile> {
  if (!store.isRemote || file.size <= 4 * length) return file;
  const last = await readBytes(store, file, 2 * length, TAIL_BYTES, signal);
  return { ...file, size: 2 * length + last.findLastIndex((byte) => byte < 0x80) + 1 };
}

export async function sampleCsv(
  context: ReadContext,
  file: StoredFile,
  length: number,
  encoding: string,
): Promise<CsvSample> {
  const { store, kernel, signal } = context;
  const isPlain = compressionOf(file.path) === "none" && encoding === UTF_8;
  const start = isPlain ? await truncateForSample(context, file, length) : file;
  const source = await transcodeToUtf8(context, start, encoding, length + SAMPLE_OVERRUN);
  const { lines, isWhole } = await withFileErrors(file.path, source.path, () =>
    readLines(kernel, source, length, signal),
  );
  const sample = { path: file.path, lines, isWhole: isWhole && start === file, bytes: textBytes(file) };
  if (sample.isWhole || compressionOf(file.path) !== "none" || encoding.startsWith("utf-16")) return sample;
  const tail = await readBytes(store, file, -TAIL_BYTES, TAIL_BYTES, signal);
  return {
    ...sample,
    lastLine: tail
      .toString()
      .split(/[\r\n]+/)
      .findLast(Boolean),
  };
}
