/**
 * Schema inference for a JSON file. It has no header, and the kernel's reader ignores undeclared keys, so every record
 * is read.
 */
import type { Kernel } from "../../kernel/kernel.ts";
import { quoteName, quotePath } from "../../kernel/relations.ts";
import { SkeinError } from "../../types/errors.ts";
import { decodeAllSql } from "../common/scan-sql.ts";
import type { Compression, FileMetadata, JsonColumnKinds } from "../format.ts";
import { quoteLongFractions, quoteOver15Digits } from "./long-numbers.ts";
import {
  ANY_JSON,
  decoderOf,
  directReader,
  fileColumn,
  type JsonColumn,
  lenientReader,
  scanJson,
  TEXT,
} from "./reader.ts";
import { inferJsonStructure } from "./structure.ts";

async function hasRepeatedKeys(
  kernel: Kernel,
  from: string,
  columns: readonly JsonColumn[],
  signal: AbortSignal,
): Promise<boolean> {
  const names = columns.map(({ name }) => quoteName(name));
  try {
    await kernel.run(decodeAllSql(from, names), { signal });
    return false;
  } catch (error) {
    if (error instanceof SkeinError && /has duplicate key/.test(String(error.cause))) return true;
    throw error;
  }
}

export async function inferSchema(
  kernel: Kernel,
  path: string,
  compression: Compression,
  kinds: JsonColumnKinds,
  signal: AbortSignal,
  format = "auto",
): Promise<FileMetadata> {
  const layout = `format = '${format}', compression = '${compression}'`;
  const objects = `read_json_objects(${quotePath(path)}, hive_partitioning = false, ${layout})`;
  const { records, otherKind, fields, hasIrregularKeys, mayRepeatKeys, hasLongFractions, mayExceed15Digits } =
    await inferJsonStructure(kernel, objects, signal);
  // Behind a byte order mark, the kernel does not see that the file is an array.
  if (otherKind === "array" && records === 1 && format === "auto")
    return inferSchema(kernel, path, compression, kinds, signal, "array");
  if (otherKind) throw new SkeinError("CORRUPT_FILE", "its records must be JSON objects, and not all are");
  const columns = [...fields.values()].map(({ key, caseVariant, values }, place): JsonColumn => {
    const names = { name: key || `_col${place}`, key, caseVariant };
    if (mayExceed15Digits && values.hasFractions && kinds.decimal.includes(key.toLowerCase()))
      return { ...names, ...TEXT, quoteNumbers: quoteOver15Digits };
    const stored = kinds.json.includes(key.toLowerCase()) ? ANY_JSON : decoderOf(values);
    return { ...names, ...stored, quoteNumbers: hasLongFractions ? quoteLongFractions : undefined };
  });
  const direct = directReader(layout, columns);
  const needsLeniency =
    hasIrregularKeys ||
    columns.some(({ quoteNumbers }) => quoteNumbers) ||
    (mayRepeatKeys && (await hasRepeatedKeys(kernel, scanJson(direct, [path]), columns, signal)));
  const reader = needsLeniency ? lenientReader(layout, columns) : direct;
  const signature = JSON.stringify([reader, columns.map(({ type, caseVariant }) => [type.toString(), caseVariant])]);
  return { schema: { signature, reader, columns: columns.map(fileColumn) }, groups: [{ rows: records, chunks: [] }] };
}
