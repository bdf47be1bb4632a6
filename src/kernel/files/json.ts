/**
 * The columns of a JSON file. It has no header, and the kernel's reader passes over a key that it was not told of, so
 * they come from every record.
 */
import {
  BIGINT,
  BOOLEAN,
  DECIMAL,
  DOUBLE,
  DuckDBStructType,
  type DuckDBType,
  DuckDBVarCharType,
  LIST,
  SQLNULL,
  VARCHAR,
} from "@duckdb/node-api";
import { SkeinError } from "../../types/errors.ts";
import type { Kernel } from "../kernel.ts";
import { quoteName, quotePath, quoteText } from "../relations.ts";
import type { Footer } from "./parquet.ts";
import type { Compression } from "./shape.ts";
import { storedColumn } from "./stored-types.ts";

/** As `json_group_structure` gives it. `JSON` stands for values of several kinds. */
type Structure = string | readonly Structure[] | { readonly [key: string]: Structure };

/** The type of a value, and the one that the reader is told: it needs an alias spelled out, and cannot read into NULL. */
interface Stored {
  readonly type: DuckDBType;
  readonly sql: string;
}

const MAX_COLUMNS = 20_000;
/** An object with more keys than this, or nested deeper, stays JSON: such keys are data, not fields. */
const MAX_FIELDS = 200;
const MAX_DEPTH = 32;
/** An integer that may not fit a bigint. */
const HUGE_INTEGER = String.raw`[:,\[]\s*-?(9\d{18}|\d{20,})\s*[,}\]]`;

const ANY_JSON: Stored = { type: DuckDBVarCharType.create("JSON"), sql: "JSON" };
const plain = (type: DuckDBType): Stored => ({ type, sql: type.toString() });

/** The kernel takes names that differ only in case for one, and has no empty name. */
function awkwardKey(keys: readonly string[]): string | undefined {
  const seen = new Set([""]);
  return keys.find((key) => seen.size === seen.add(key.toLowerCase()).size);
}

function storedAs(structure: Structure, integer: DuckDBType, depth: number): Stored {
  if (structure === "NULL") return { type: SQLNULL, sql: "VARCHAR" };
  if (structure === "BOOLEAN") return plain(BOOLEAN);
  if (structure === "VARCHAR") return plain(VARCHAR);
  if (structure === "DOUBLE") return plain(DOUBLE);
  if (typeof structure === "string") return structure.endsWith("INT") ? plain(integer) : ANY_JSON;
  const keys = Object.keys(structure);
  if (depth > MAX_DEPTH || keys.length > MAX_FIELDS || awkwardKey(keys) !== undefined) return ANY_JSON;
  const parts = Object.entries(structure).map(([key, part]) => ({ key, ...storedAs(part, integer, depth + 1) }));
  const [element] = parts;
  if (!element) return ANY_JSON;
  if (Array.isArray(structure)) return { type: LIST(element.type), sql: `${element.sql}[]` };
  return {
    type: new DuckDBStructType(
      keys,
      parts.map(({ type }) => type),
    ),
    sql: `STRUCT(${parts.map(({ key, sql }) => `${quoteName(key)} ${sql}`).join(", ")})`,
  };
}

const refusal = (reason: string): SkeinError => new SkeinError("CORRUPT_FILE", reason);

export async function surveyJson(
  kernel: Kernel,
  path: string,
  compression: Compression,
  signal: AbortSignal,
  format = "auto",
): Promise<Footer> {
  const layout = `format = '${format}', compression = '${compression}'`;
  const [row] = await kernel.run(
    `SELECT json_group_structure(json) AS structure, count(*) AS records, bool_or(prefix(json, 'null')) AS nulls,
       bool_or(regexp_matches(json, '${HUGE_INTEGER}')) AS huge
     FROM read_json_objects(${quotePath(path)}, hive_partitioning = false, ${layout})`,
    { signal },
  );
  const rows = Number(row?.records);
  const structure: Structure = rows === 0 ? {} : JSON.parse(String(row?.structure));
  // Behind a byte order mark, the kernel does not see that the file is an array.
  if (Array.isArray(structure) && rows === 1 && format === "auto")
    return surveyJson(kernel, path, compression, signal, "array");
  if (typeof structure === "string" || Array.isArray(structure) || row?.nulls)
    throw refusal("its records must be JSON objects, and not all are");
  const keys = Object.keys(structure);
  const awkward = awkwardKey(keys);
  if (awkward !== undefined)
    throw refusal(awkward ? `the key '${awkward}' is also written in another letter case` : "a key is empty");
  if (keys.length > MAX_COLUMNS) throw refusal(`its records have more than ${MAX_COLUMNS} different keys`);
  const columns = Object.entries(structure).map(([key, part]) => ({
    key,
    ...storedAs(part, row?.huge ? DECIMAL(38, 0) : BIGINT, 0),
  }));
  // The reader needs a column even if every record is `{}`.
  const declared = columns.map(({ key, sql }) => `${quoteText(key)}: ${quoteText(sql)}`).join(", ") || "none: 'JSON'";
  const options = `${layout}, records = true, columns = {${declared}}`;
  return {
    shape: {
      signature: JSON.stringify([options, structure]),
      reader: { format: "json", options },
      columns: columns.map(({ key, type }) => storedColumn(key, type)),
    },
    groups: [{ rows, chunks: [] }],
  };
}
