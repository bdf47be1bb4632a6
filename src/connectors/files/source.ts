/** Turns splits into relations for the kernel. */

import pMap from "p-map";
import { asUtf8 } from "../../formats/csv/decoding.ts";
import { findMisfit } from "../../formats/csv.ts";
import { fitsAllThreads, onOneThread } from "../../formats/large-pages.ts";
import { FILE_INDEX, readEverything, readFiles, rowsBetween, valueOfFile, versionedPath } from "../../formats/shape.ts";
import { kernelLiteral } from "../../kernel/relations.ts";
import type { ScanRequest, SourceRelation } from "../../spi/connector.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { formatType } from "../../types/sql-type.ts";
import { requireUnchanged } from "./changes.ts";
import type { Reader } from "./contents.ts";
import { namingFile } from "./errors.ts";
import { OPTIONS_EXTENSION } from "./layout.ts";
import { withChunks } from "./root/parquet-parts.ts";
import type { FileRange } from "./splits.ts";
import type { Handle } from "./table.ts";

type Fields = ScanRequest["fields"];
type LocalRange = FileRange & { readonly localPath: string };

export interface FileScan {
  readonly handle: Handle;
  readonly ranges: readonly FileRange[];
  readonly fields: Fields;
}

const FILES_AT_ONCE = 16;
const MAX_QUOTED_LENGTH = 80;

const isWhole = ({ start, end, rows }: FileRange): boolean => start === 0 && end === rows;

function mergeAdjacent(ranges: readonly FileRange[]): FileRange[] {
  const merged: FileRange[] = [];
  for (const range of ranges.toSorted((a, b) => (a.path === b.path ? a.start - b.start : a.path < b.path ? -1 : 1))) {
    const last = merged.at(-1);
    if (last?.path === range.path && last.end === range.start) merged[merged.length - 1] = { ...last, end: range.end };
    else merged.push(range);
  }
  return merged;
}

function locate(reader: Reader, { handle, ranges, fields }: FileScan): Promise<LocalRange[]> {
  const { store, kernel, signal } = reader;
  const columns = fields.map(({ name }) => name);
  async function localPathOf(range: FileRange): Promise<string> {
    const fileReader = present(handle.shapes[range.shape]).reader;
    if (fileReader.format === "parquet")
      return versionedPath(await withChunks(store, kernel, range, { ...range, columns }, signal), range.version);
    if (fileReader.format === "json") return store.localPath(range, signal);
    return (await asUtf8(reader, range, fileReader.encoding)).path;
  }
  return pMap(
    mergeAdjacent(ranges),
    async (range) => ({
      ...range,
      localPath: await localPathOf(range),
    }),
    { concurrency: FILES_AT_ONCE },
  );
}

/** One call of the reader: for whole files of one shape, or for part of one file. */
function relationOf(handle: Handle, ranges: readonly LocalRange[], fields: Fields): SourceRelation {
  const first = present(ranges[0]);
  const shape = present(handle.shapes[first.shape]);
  const stored = new Map(shape.columns.map(([name, sql]) => [name, sql]));
  const columns = fields.map(({ name, type }) => {
    const key = handle.partitionKeys.indexOf(name);
    if (key < 0) return stored.get(name) ?? kernelLiteral(null, type);
    const values = ranges.map(({ partition }) => kernelLiteral(partition[key] ?? null, type));
    return new Set(values).size === 1 ? present(values[0]) : valueOfFile(values);
  });
  const from = readFiles(
    shape.reader,
    ranges.map(({ localPath }) => localPath),
  );
  if (shape.reader.format === "csv") return { from, columns, where: shape.reader.where };
  return isWhole(first) ? { from, columns } : { from, columns, where: rowsBetween(first.start, first.end) };
}

export async function openRanges(reader: Reader, scan: FileScan): Promise<SourceRelation[]> {
  const { handle, fields } = scan;
  await requireUnchanged(reader.store, scan.ranges, reader.signal);
  const hidesFileIndex = handle.shapes.map(({ columns }) => columns.some(([name]) => name === FILE_INDEX));
  const calls = new Map<unknown, LocalRange[]>();
  for (const range of await locate(reader, scan)) {
    const key = isWhole(range) ? JSON.stringify([range.shape, hidesFileIndex[range.shape] && range.partition]) : range;
    const call = calls.get(key) ?? [];
    call.push(range);
    calls.set(key, call);
  }
  const relations = [...calls.values()].map((call) => relationOf(handle, call, fields));
  const chunkBytes = handle.largeChunks.flatMap(([name, bytes]) =>
    fields.some((field) => field.name === name) ? bytes : [],
  );
  return fitsAllThreads(reader.kernel, chunkBytes) ? relations : relations.map(onOneThread);
}

/** Fails with the line of a CSV file's first value that is not of its column's type, if there is one. */
async function refuseMisfits(
  { kernel, signal }: Reader,
  { handle, fields }: FileScan,
  range: LocalRange,
): Promise<void> {
  const { reader, columns } = present(handle.shapes[range.shape]);
  if (reader.format !== "csv") return;
  for (const { name, type } of fields) {
    const misfit = columns.find(([column]) => column === name)?.[2];
    const found = misfit && (await findMisfit(kernel, reader, range.localPath, misfit, signal));
    if (!found) continue;
    const text = found.text.slice(0, MAX_QUOTED_LENGTH);
    throw new SkeinError(
      "CORRUPT_FILE",
      `line ${found.line}: '${text}' does not fit column '${name}', which is ${formatType(type)}. ` +
        `In the table's ${OPTIONS_EXTENSION} file set types=${name}: varchar (or another type), or null=${text} if it stands for no value`,
    );
  }
}

/** Reads the ranges one by one, and fails with the name of the first that cannot be read. */
export async function findUnreadable(reader: Reader, scan: FileScan): Promise<void> {
  for (const range of await locate(reader, scan)) {
    const { from, columns, where = "TRUE" } = relationOf(scan.handle, [range], scan.fields);
    await namingFile(range.path, range.localPath, () =>
      reader.kernel.run(readEverything(`${from} WHERE ${where}`, columns), reader).catch(async (error) => {
        await refuseMisfits(reader, scan, range);
        throw error;
      }),
    );
  }
}
