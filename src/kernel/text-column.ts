/**
 * Reads and writes the kernel's vectors of strings. The library crosses into native code for each value, which would
 * take most of the time of a large result or of a script function.
 */

import { isAscii } from "node:buffer";
import type { DuckDBDataChunk } from "@duckdb/node-api";
import bindings, { type Vector } from "@duckdb/node-bindings";

/** The C API's `duckdb_string_t`: a length, and then a short text itself, or a prefix and a pointer. In 32-bit words. */
const STRING_WORDS = 4;
const STRING_BYTES = 16;
const INLINE_OFFSET = 4;
const INLINE_BYTES = 12;
const POINTER_OFFSET = 8;

/** Values are read or written together up to this size, which is far below the longest JavaScript string. */
const MAX_RUN_BYTES = 2 ** 24;

/** Given a block of memory, gives a function that cuts values out of it. */
type Decoder<T> = (block: Buffer) => (start: number, end: number) => T;

export const asText: Decoder<string> = (block) => {
  if (!isAscii(block)) return (start, end) => block.toString("utf8", start, end);
  const whole = block.toString("latin1");
  return (start, end) => whole.slice(start, end);
};

/** The bytes are the kernel's own, and last only as long as the vector. */
export const asBytes: Decoder<Uint8Array> =
  ({ buffer, byteOffset }) =>
  (start, end) =>
    new Uint8Array(buffer, byteOffset + start, end - start);

const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);

function stringsOf(vector: Vector, count: number): { bytes: Buffer; words: Uint32Array } {
  const bytes = asBuffer(bindings.vector_get_data(vector, count * STRING_BYTES));
  return { bytes, words: new Uint32Array(bytes.buffer, bytes.byteOffset, count * STRING_WORDS) };
}

const addressAt = (words: Uint32Array, row: number): number =>
  (words[row * STRING_WORDS + 2] ?? 0) + (words[row * STRING_WORDS + 3] ?? 0) * 2 ** 32;

/** Values that lie side by side in memory, as nearly all computed ones do, are fetched as one block. */
export function readStrings<T>(
  vector: Vector,
  count: number,
  decoder: Decoder<T>,
  isValid: (row: number) => boolean,
): (T | null)[] {
  const { bytes, words } = stringsOf(vector, count);
  const lengths = new Uint32Array(count);
  for (let row = 0; row < count; row++) if (isValid(row)) lengths[row] = words[row * STRING_WORDS] ?? 0;
  const lengthOf = (row: number): number => lengths[row] ?? 0;
  const values = new Array<T | null>(count).fill(null);
  for (let first = 0, end = 1; first < count; first = end++) {
    let size = lengthOf(first);
    if (size <= INLINE_BYTES) continue;
    const address = addressAt(words, first);
    if (first > 0 && size === lengthOf(first - 1) && address === addressAt(words, first - 1)) {
      values[first] = values[first - 1] ?? null;
      continue;
    }
    for (; end < count && size < MAX_RUN_BYTES; end++) {
      if (lengthOf(end) <= INLINE_BYTES) continue;
      if (addressAt(words, end) !== address + size) break;
      size += lengthOf(end);
    }
    const pointer = bytes.byteOffset + first * STRING_BYTES + POINTER_OFFSET;
    const cut = decoder(asBuffer(bindings.get_data_from_pointer(bytes.buffer as ArrayBuffer, pointer, size)));
    for (let row = first, start = 0; row < end; row++) {
      if (lengthOf(row) <= INLINE_BYTES) continue;
      values[row] = cut(start, start + lengthOf(row));
      start += lengthOf(row);
    }
  }
  // Without the pointers between them, short values that are all ASCII can be decoded as one too.
  const short: number[] = [];
  for (let row = 0; row < count; row++) if (values[row] === null && isValid(row)) short.push(row);
  if (short.length === 0) return values;
  const inlined = new Uint32Array(words.length);
  for (const row of short) {
    for (let word = row * STRING_WORDS + 1; word < (row + 1) * STRING_WORDS; word++) inlined[word] = words[word] ?? 0;
  }
  const cut = decoder(Buffer.from(inlined.buffer));
  for (const row of short) {
    const start = row * STRING_BYTES + INLINE_OFFSET;
    values[row] = cut(start, start + lengthOf(row));
  }
  return values;
}

/** A validity mask has a bit for each row, in words of 64. */
export const maskBytes = (count: number): number => Math.ceil(count / 64) * 8;

export function validityOf(vector: Vector, count: number): (row: number) => boolean {
  const mask: Uint8Array | null = bindings.vector_get_validity(vector, maskBytes(count));
  return mask ? (row) => (((mask[row >> 3] ?? 0) >> (row & 7)) & 1) === 1 : () => true;
}

/** The rows of a chunk whose columns are all text. */
export function textRows({ chunk, rowCount, columnCount }: DuckDBDataChunk): (string | null)[][] {
  const columns = Array.from({ length: columnCount }, (_, index) => {
    const vector = bindings.data_chunk_get_vector(chunk, index);
    return readStrings(vector, rowCount, asText, validityOf(vector, rowCount));
  });
  return Array.from({ length: rowCount }, (_, row) => columns.map((column) => column[row] ?? null));
}

/** A chunk's first column, which is text and never NULL. */
export const textColumn = ({ chunk, rowCount }: DuckDBDataChunk): string[] =>
  readStrings(bindings.data_chunk_get_vector(chunk, 0), rowCount, asText, () => true) as string[];

type StringValue = string | Uint8Array | null;

/** The values one after another, unless they are too large or a text's length is not its number of bytes. */
function concatenate(values: readonly StringValue[]): Buffer | undefined {
  const size = values.reduce((sum: number, value) => sum + (value?.length ?? 0), 0);
  if (size > MAX_RUN_BYTES) return undefined;
  if (values.some((value) => value instanceof Uint8Array)) {
    return Buffer.concat(values.filter((value) => value instanceof Uint8Array));
  }
  const block = Buffer.from(values.join(""));
  return block.length === size ? block : undefined;
}

/** Gives the vector one string that holds all of the values, and points each row at its part. Skips NULLs. */
export function writeStrings(vector: Vector, values: readonly StringValue[]): void {
  const block = concatenate(values);
  if (block === undefined) {
    values.forEach((value, row) => {
      if (typeof value === "string") bindings.vector_assign_string_element(vector, row, value);
      else if (value !== null) bindings.vector_assign_string_element_len(vector, row, value);
    });
    return;
  }
  if (values.length === 0) return;
  bindings.vector_assign_string_element_len(vector, 0, block);
  const address = addressAt(stringsOf(vector, 1).words, 0);
  const words = new Uint32Array(values.length * STRING_WORDS);
  const bytes = new Uint8Array(words.buffer);
  let start = 0;
  values.forEach((value, row) => {
    const length = value?.length ?? 0;
    const copied = length <= INLINE_BYTES ? length : POINTER_OFFSET - INLINE_OFFSET;
    words[row * STRING_WORDS] = length;
    for (let at = 0; at < copied; at++) bytes[row * STRING_BYTES + INLINE_OFFSET + at] = block[start + at] ?? 0;
    if (length > INLINE_BYTES) {
      words[row * STRING_WORDS + 2] = (address + start) >>> 0;
      words[row * STRING_WORDS + 3] = Math.floor((address + start) / 2 ** 32);
    }
    start += length;
  });
  bindings.copy_data_to_vector(vector, 0, words.buffer, 0, words.byteLength);
}
