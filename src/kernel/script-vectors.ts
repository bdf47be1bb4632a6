/** The arguments and results of script functions, moved between the kernel and JavaScript a vector at a time. */

import bindings, { type Vector } from "@duckdb/node-bindings";
import type { ScriptType, ScriptValue } from "../functions/script-function.ts";
import { asBytes, asText, maskBytes, readStrings, validityOf, writeStrings } from "./text-column.ts";

export type ScriptVector = readonly (ScriptValue | null)[];

type Texts = readonly (string | null)[];

function wordsOf(vector: Vector, count: number): DataView {
  const { buffer, byteOffset, byteLength } = bindings.vector_get_data(vector, count * 8);
  return new DataView(buffer, byteOffset, byteLength);
}

/** Each list is an offset among the items of all, and a length. An item that no list holds may be garbage. */
function readLists(vector: Vector, count: number, isValid: (row: number) => boolean): ScriptVector {
  const entries = wordsOf(vector, 2 * count);
  const ranges = Array.from({ length: count }, (_, row) => {
    const start = entries.getUint32(row * 16, true);
    return isValid(row) ? ([start, start + entries.getUint32(row * 16 + 8, true)] as const) : undefined;
  });
  const size = ranges.reduce((most, range) => Math.max(most, range?.[1] ?? 0), 0);
  const isHeld = new Uint8Array(size);
  for (const range of ranges) if (range) isHeld.fill(1, ...range);
  const child = bindings.list_vector_get_child(vector);
  const isPresent = validityOf(child, size);
  const items = size === 0 ? [] : readStrings(child, size, asText, (item) => isHeld[item] === 1 && isPresent(item));
  return ranges.map((range) => (range ? items.slice(...range) : null));
}

export function readVector(vector: Vector, type: ScriptType, count: number): ScriptVector {
  if (count === 0) return [];
  const isValid = validityOf(vector, count);
  const each = (read: (row: number) => ScriptValue): ScriptVector => {
    const values: (ScriptValue | null)[] = [];
    for (let row = 0; row < count; row++) values.push(isValid(row) ? read(row) : null);
    return values;
  };
  switch (type) {
    case "varchar":
      return readStrings(vector, count, asText, isValid);
    case "varbinary":
      return readStrings(vector, count, asBytes, isValid);
    case "boolean": {
      const bytes = bindings.vector_get_data(vector, count);
      return each((row) => bytes[row] !== 0);
    }
    case "bigint": {
      const words = wordsOf(vector, count);
      return each((row) => words.getBigInt64(row * 8, true));
    }
    case "double": {
      const words = wordsOf(vector, count);
      return each((row) => words.getFloat64(row * 8, true));
    }
    case "array(varchar)":
      return readLists(vector, count, isValid);
  }
}

function writeValidity(vector: Vector, values: ScriptVector): void {
  if (!values.includes(null)) return;
  const mask = new Uint8Array(maskBytes(values.length)).fill(0xff);
  values.forEach((value, row) => {
    if (value === null) mask[row >> 3] = (mask[row >> 3] ?? 0) & ~(1 << (row & 7));
  });
  bindings.vector_ensure_validity_writable(vector);
  bindings.copy_data_to_vector_validity(vector, 0, mask.buffer, 0, mask.length);
}

function writeData(vector: Vector, data: Uint8Array | Uint32Array | Float64Array | BigInt64Array): void {
  bindings.copy_data_to_vector(vector, 0, data.buffer as ArrayBuffer, 0, data.byteLength);
}

function writeIntegers(vector: Vector, values: readonly (bigint | null)[]): void {
  const data = new BigInt64Array(values.length);
  for (let row = 0; row < values.length; row++) data[row] = values[row] ?? 0n;
  writeData(vector, data);
}

function writeLists(vector: Vector, lists: readonly (Texts | null)[]): void {
  const entries = new Uint32Array(4 * lists.length);
  const items: (string | null)[] = [];
  lists.forEach((list, row) => {
    entries[4 * row] = items.length;
    entries[4 * row + 2] = list?.length ?? 0;
    for (const item of list ?? []) items.push(item);
  });
  bindings.list_vector_reserve(vector, items.length);
  bindings.list_vector_set_size(vector, items.length);
  writeVector(bindings.list_vector_get_child(vector), "varchar", items);
  writeData(vector, entries);
}

export function writeVector(vector: Vector, type: ScriptType, values: ScriptVector): void {
  if (type === "varchar" || type === "varbinary") writeStrings(vector, values as Texts);
  else if (type === "array(varchar)") writeLists(vector, values as readonly (Texts | null)[]);
  else if (type === "bigint") writeIntegers(vector, values as readonly (bigint | null)[]);
  else if (type === "double") writeData(vector, new Float64Array(values as readonly number[]));
  else writeData(vector, new Uint8Array(values as readonly number[]));
  writeValidity(vector, values);
}
