/** Turns splits into relations for the kernel. */
import { FILE_INDEX, readEverything, readFiles, rowsBetween, valueOfFile } from "../../kernel/files/shape.ts";
import type { Kernel } from "../../kernel/kernel.ts";
import { kernelLiteral } from "../../kernel/relations.ts";
import type { ScanRequest, SourceRelation } from "../../spi/connector.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { namingFile } from "./errors.ts";
import type { FileRange } from "./splits.ts";
import type { FileStore } from "./store.ts";
import type { Handle } from "./table.ts";

type Fields = ScanRequest["fields"];
type LocalRange = FileRange & { readonly localPath: string };

export interface FileScan {
  readonly handle: Handle;
  readonly ranges: readonly FileRange[];
  readonly fields: Fields;
}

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

/** Row numbers mean nothing in a file that was written again, so that is an error. */
function locate(store: FileStore, handle: Handle, ranges: readonly FileRange[]): Promise<LocalRange[]> {
  return Promise.all(
    mergeAdjacent(ranges).map(async (range) => {
      const [{ size }, localPath] = await Promise.all([store.stat(range.path), store.localPath(range.path)]);
      if (size !== range.size && handle.shapes[range.shape]?.reader.format === "parquet") {
        throw new SkeinError("STORAGE_ERROR", `${range.path} changed while the query ran. Run it again`);
      }
      return { ...range, localPath };
    }),
  );
}

/** One call of the reader: for whole files of one shape, or for part of one file. */
function relationOf(handle: Handle, ranges: readonly LocalRange[], fields: Fields): SourceRelation {
  const first = present(ranges[0]);
  const shape = present(handle.shapes[first.shape]);
  const stored = new Map(shape.columns);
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
  return isWhole(first) ? { from, columns } : { from, columns, where: rowsBetween(first.start, first.end) };
}

export async function openRanges(store: FileStore, { handle, ranges, fields }: FileScan): Promise<SourceRelation[]> {
  const hidesFileIndex = handle.shapes.map(({ columns }) => columns.some(([name]) => name === FILE_INDEX));
  const calls = new Map<unknown, LocalRange[]>();
  for (const range of await locate(store, handle, ranges)) {
    const key = isWhole(range) ? JSON.stringify([range.shape, hidesFileIndex[range.shape] && range.partition]) : range;
    const call = calls.get(key) ?? [];
    call.push(range);
    calls.set(key, call);
  }
  return [...calls.values()].map((call) => relationOf(handle, call, fields));
}

/** Reads the ranges one by one, and fails with the name of the first that cannot be read. */
export async function findUnreadable(
  store: FileStore,
  kernel: Kernel,
  { handle, ranges, fields }: FileScan,
  signal: AbortSignal,
): Promise<void> {
  for (const range of await locate(store, handle, ranges)) {
    const { from, columns, where = "TRUE" } = relationOf(handle, [range], fields);
    const sql = readEverything(`${from} WHERE ${where}`, columns);
    await namingFile(range.path, range.localPath, () => kernel.run(sql, { signal }));
  }
}
