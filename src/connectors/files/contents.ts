/** Finds out what files hold: Parquet from the footer, CSV from the first lines, JSON from every record. */

import pMap from "p-map";
import { fileText } from "../../config/text-file.ts";
import { asUtf8, UTF_8 } from "../../formats/csv/decoding.ts";
import { type CsvOptions, parseOptions } from "../../formats/csv/options.ts";
import { type CsvSample, type CsvSurvey, surveyCsv } from "../../formats/csv/survey.ts";
import { surveyJson } from "../../formats/json.ts";
import { readLines } from "../../formats/lines.ts";
import { type Footer, readFooters } from "../../formats/parquet.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import type { StoredFile } from "../../storage/file-store.ts";
import { readBytes, withScopedSignal } from "../../storage/reads.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { namingFile } from "./errors.ts";
import { compressionOf, type Format, formatOf, hasExtension } from "./layout.ts";
import type { CatalogRoot } from "./root/catalog-root.ts";
import { withFooter } from "./root/parquet-parts.ts";

export interface FileAccess {
  readonly store: CatalogRoot;
  readonly kernel: Kernel;
  /** For copies that the kernel is to read. */
  readonly scratchFolder: string;
}

export interface Reader extends FileAccess {
  readonly signal: AbortSignal;
}

/** The shape of a CSV file depends on the other files of its table, so it is settled later. */
export type Contents = Footer | CsvSurvey;

const FILES_AT_ONCE = 8;
/** The first file of a table is surveyed up to this many characters, and each later one half as far. */
const FIRST_SURVEY = 2 ** 22;
const LEAST_SURVEY = 2 ** 16;
/** It may go on for ten of the longest rows. */
const SURVEY_OVERRUN = 20 * 2 ** 20;
const TAIL_BYTES = 16_384;
const MAX_OPTIONS_BYTES = 2 ** 20;
/** Typical of gzip and zstd on tables. It serves only to estimate the number of rows. */
const COMPRESSION_RATIO = 4;

export const textBytes = ({ path, size }: Pick<StoredFile, "path" | "size">): number =>
  size * (compressionOf(path) === "none" ? 1 : COMPRESSION_RATIO);

export const surveyLength = (place: number): number => Math.max(FIRST_SURVEY / 2 ** place, LEAST_SURVEY);

export async function readOptions(
  { store, signal }: Pick<Reader, "store" | "signal">,
  path: string,
  file: StoredFile | undefined,
): Promise<CsvOptions> {
  if (!file) return parseOptions(path, "");
  if (file.size > MAX_OPTIONS_BYTES) throw new SkeinError("CONFIGURATION_INVALID", `${file.path} is over 1MB`);
  const bytes = await readBytes(store, file, 0, file.size, signal);
  return parseOptions(
    file.path,
    fileText(file.path, () => bytes),
  );
}

/** Hive gives its files no extension, whatever their format. */
async function formatInside({ store, kernel, signal }: Reader, file: StoredFile): Promise<Format> {
  if (hasExtension(file.path)) return formatOf(file.path) ?? "parquet";
  const compression = compressionOf(file.path);
  let start = (await readBytes(store, file, 0, 4, signal)).toString("latin1");
  if (compression !== "none") {
    const path = await store.localPath(file, signal);
    const source = { path, compression };
    start = (await namingFile(file.path, path, () => readLines(kernel, source, 1, signal))).lines[0] ?? "";
  }
  if (start === "PAR1") return "parquet";
  if (start.startsWith("{")) return "json";
  if (!["ORC\n", "Obj\x01", "SEQ\x06", "RCF\x01"].includes(start)) return "csv";
  throw new SkeinError("NOT_SUPPORTED", `${file.path} is an ORC, Avro, RC or sequence file, which Skein cannot read`);
}

/** A large object is downloaded only so far. It is cut behind an ASCII character, so that it stays valid text. */
async function startOf({ store, signal }: Reader, file: StoredFile, length: number): Promise<StoredFile> {
  if (!store.isRemote || file.size <= 4 * length) return file;
  const last = await readBytes(store, file, 2 * length, TAIL_BYTES, signal);
  return { ...file, size: 2 * length + last.findLastIndex((byte) => byte < 0x80) + 1 };
}

async function sampleCsv(reader: Reader, file: StoredFile, length: number, encoding: string): Promise<CsvSample> {
  const { store, kernel, signal } = reader;
  const isPlain = compressionOf(file.path) === "none" && encoding === UTF_8;
  const start = isPlain ? await startOf(reader, file, length) : file;
  const source = await asUtf8(reader, start, encoding, length + SURVEY_OVERRUN);
  const { lines, isWhole } = await namingFile(file.path, source.path, () => readLines(kernel, source, length, signal));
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

async function footersOf({ store, kernel, signal }: Reader, files: readonly StoredFile[]): Promise<Footer[]> {
  if (files.length === 0) return [];
  const paths = await pMap(files, (file) => withFooter(store, file, signal), { concurrency: 4 * FILES_AT_ONCE });
  try {
    return await readFooters(kernel, paths, signal);
  } catch (error) {
    for (const [index, { path }] of files.entries()) {
      const local = present(paths[index]);
      await namingFile(path, local, () => readFooters(kernel, [local], signal));
    }
    throw error;
  }
}

/** The contents of each file, in order. `length` is how far a CSV file is surveyed. `jsonColumns` of JSON stay JSON. */
export async function readContents(
  reader: Reader,
  files: readonly (StoredFile & { readonly length: number })[],
  csvOptions: () => Promise<CsvOptions>,
  jsonColumns: readonly string[],
): Promise<Contents[]> {
  const texts = await pMap(
    files,
    (file) =>
      withScopedSignal(reader.signal, async (signal): Promise<Contents | undefined> => {
        const format = await formatInside({ ...reader, signal }, file);
        if (format === "parquet") return undefined;
        if (format === "csv") {
          const options = await csvOptions();
          return surveyCsv(await sampleCsv({ ...reader, signal }, file, file.length, options.encoding), options);
        }
        const path = await reader.store.localPath(file, signal);
        return namingFile(file.path, path, () =>
          surveyJson(reader.kernel, path, compressionOf(file.path), jsonColumns, signal),
        );
      }),
    { concurrency: FILES_AT_ONCE },
  );
  const footers = (
    await footersOf(
      reader,
      files.filter((_, index) => !texts[index]),
    )
  ).values();
  return texts.map((contents) => contents ?? present(footers.next().value));
}
