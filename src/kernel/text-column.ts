import { isAscii } from "node:buffer";
import type { DuckDBDataChunk } from "@duckdb/node-api";
import bindings from "@duckdb/node-bindings";

/** The C API's `duckdb_string_t`: a length, and then a short text itself, or a prefix and a pointer. */
const STRING_BYTES = 16;
const INLINE_BYTES = 12;
const POINTER_OFFSET = 8;

/**
 * A chunk's first column, which is text and never NULL. The library crosses into native code for each value, which
 * would take most of a large result's time. Values that lie side by side in memory, as nearly all do, are read as one.
 */
export function textColumn({ chunk, rowCount }: DuckDBDataChunk): string[] {
  const data = bindings.vector_get_data(bindings.data_chunk_get_vector(chunk, 0), rowCount * STRING_BYTES);
  const strings = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  const lengthOf = (row: number): number => strings.readUInt32LE(row * STRING_BYTES);
  const addressOf = (row: number): number => strings.readUIntLE(row * STRING_BYTES + POINTER_OFFSET, 6);
  const texts: string[] = [];
  while (texts.length < rowCount) {
    const first = texts.length;
    const offset = first * STRING_BYTES;
    let end = first + 1;
    let size = lengthOf(first);
    if (size <= INLINE_BYTES) {
      texts.push(strings.toString("utf8", offset + 4, offset + 4 + size));
      continue;
    }
    while (end < rowCount && lengthOf(end) > INLINE_BYTES && addressOf(end) === addressOf(first) + size) {
      size += lengthOf(end++);
    }
    const run = bindings.get_data_from_pointer(
      data.buffer as ArrayBuffer,
      data.byteOffset + offset + POINTER_OFFSET,
      size,
    );
    const bytes = Buffer.from(run.buffer, run.byteOffset, size);
    const ascii = isAscii(bytes) ? bytes.toString("latin1") : undefined;
    let start = 0;
    for (let row = first; row < end; row++) {
      const stop = start + lengthOf(row);
      texts.push(ascii?.slice(start, stop) ?? bytes.toString("utf8", start, stop));
      start = stop;
    }
  }
  return texts;
}
