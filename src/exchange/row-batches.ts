import { createReadStream } from "node:fs";
import type { RowEncoding } from "../plan/fragment.ts";
import { ROW_SUFFIXES } from "../plan/fragment.ts";

/** Rows of a worker's piece, which stay as its bytes so that the coordinator need not look at each. */
export interface Lines {
  /** Each line ends with its encoding's suffix. */
  readonly bytes: Buffer;
  readonly encoding: RowEncoding;
}

/** Some rows of a result, in the client's encoding, and at least one. */
export type RowBatch = readonly string[] | Lines;

/** The rows of one chunk are one batch for the client's buffer. */
const CHUNK_BYTES = 2 ** 20;
const NEWLINE = 10;

const separatorOf = ({ encoding }: Lines): string => `${ROW_SUFFIXES[encoding]}\n`;

const withoutLastSeparator = (lines: Lines): Buffer => lines.bytes.subarray(0, -separatorOf(lines).length);

export const rowsIn = (batch: RowBatch): readonly string[] =>
  "bytes" in batch ? withoutLastSeparator(batch).toString().split(separatorOf(batch)) : batch;

export const sizeOf = (batch: RowBatch): number =>
  "bytes" in batch ? batch.bytes.length : batch.reduce((sum, row) => sum + row.length, 0);

/** Rows of Trino's encoding, as the items of a JSON array. */
export const joinWithCommas = (batch: RowBatch): Buffer =>
  "bytes" in batch ? withoutLastSeparator(batch) : Buffer.from(batch.join(","));

/** A file in parts of whole lines. */
export async function* readLines(path: string): AsyncGenerator<Buffer> {
  let unfinished: Buffer[] = [];
  for await (const chunk of createReadStream(path, { highWaterMark: CHUNK_BYTES }) as AsyncIterable<Buffer>) {
    const first = chunk.indexOf(NEWLINE) + 1;
    const end = chunk.lastIndexOf(NEWLINE) + 1;
    if (end > 0) {
      // Only the row that began in an earlier chunk is copied.
      yield Buffer.concat([...unfinished, chunk.subarray(0, first)]);
      if (end > first) yield chunk.subarray(first, end);
      unfinished = [];
    }
    unfinished.push(chunk.subarray(end));
  }
}
