/**
 * The filter that skips blank rows makes the kernel read every column, which can double a scan's time. A look at the
 * start of each line is several times cheaper, and shows that most files need no filter.
 */
import { createReadStream } from "node:fs";
import { LRUCache } from "lru-cache";
import type { StoredFile } from "../../storage/file-store.ts";
import type { CsvFileReader } from "../format.ts";

/** Below this the filter costs little. Above the other, a query with a LIMIT would wait too long for the look. */
const MIN_BYTES = 8 * 2 ** 20;
const MAX_BYTES = 2 * 2 ** 30;

const CHUNK_BYTES = 4 * 2 ** 20;
const NEWLINE = 0x0a;
const QUOTE = 0x22;

const known = new LRUCache<string, boolean>({ max: 10_000 });

async function everyLineStartsFilled(path: string, delimiter: number, signal: AbortSignal): Promise<boolean> {
  const isFilled = (byte: number): boolean => byte > QUOTE && byte !== delimiter;
  const startsFilled = (first = 0, second = 0): boolean => isFilled(first === QUOTE ? second : first);
  // The start of a line that the last chunk cut short.
  let cut: Buffer | undefined;
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES, signal }) as AsyncIterable<Buffer>) {
    if (cut && !startsFilled(...Buffer.concat([cut, chunk.subarray(0, 2)]))) return false;
    cut = undefined;
    let end = chunk.indexOf(NEWLINE);
    // Its lines end in carriage returns.
    if (end < 0 && chunk.length === CHUNK_BYTES) return false;
    for (; end >= 0; end = chunk.indexOf(NEWLINE, end + 1)) {
      if (end + 2 >= chunk.length && !cut) cut = chunk.subarray(end + 1);
      else if (!startsFilled(chunk[end + 1], chunk[end + 2])) return false;
    }
  }
  return !cut?.length || startsFilled(...cut);
}

/** Whether the reader's filter is certain to pass every row of a fetched file. */
export async function needsNoFilter(
  { blankRowDelimiter, compression }: CsvFileReader,
  file: StoredFile & { readonly localPath: string },
  signal: AbortSignal,
): Promise<boolean> {
  if (!blankRowDelimiter || compression !== "none" || file.size < MIN_BYTES || file.size > MAX_BYTES) return false;
  const key = JSON.stringify([file.localPath, file.size, file.version, blankRowDelimiter]);
  const isFilled =
    known.get(key) ?? (await everyLineStartsFilled(file.localPath, blankRowDelimiter.charCodeAt(0), signal));
  known.set(key, isFilled);
  return isFilled;
}
