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
import type { Kernel } from "../kernel/kernel.ts";
import { quoteName, quotePath, quoteText } from "../kernel/relations.ts";
import { SkeinError } from "../types/errors.ts";
import { INTEGER_RANGES, inferJsonStructure, type JsonField, type JsonValues } from "./json-structure.ts";
import type { Footer } from "./parquet.ts";
import { refuseValue } from "./scalar-conversions.ts";
import { type Compression, type FileColumn, type FileReader, readEverything, readFiles } from "./shape.ts";
import { storedColumn } from "./stored-types.ts";

/** How the values at one place in the records are read. */
interface Stored {
  readonly type: DuckDBType;
  /** The type that the reader is told: it needs an alias spelled out, and cannot read into NULL. */
  readonly sql: string;
  /** For each leaf, depth first, whether it is a double that is read as text, since an integer may not fit it. */
  readonly checkedLeaves: readonly boolean[];
  /** Gives what the reader would, from a JSON value. */
  extract(json: string, depth: number): string;
}

interface Column extends Stored, Pick<JsonField, "key" | "rival"> {
  /** In the reader's result. */
  readonly name: string;
}

function leaf(type: DuckDBType, sql = type.toString()): Stored {
  const extract = (json: string): string => `from_json_strict(${json}, '"${sql}"')`;
  return { type, sql, checkedLeaves: [type === DOUBLE && sql === "VARCHAR"], extract };
}

const ANY_JSON = leaf(DuckDBVarCharType.create("JSON"), "JSON");
/** It takes the fields that the table's other files have there. */
const EMPTY_OBJECT: Stored = { ...leaf(new DuckDBStructType([], []), "JSON"), checkedLeaves: [] };

/** Of a repeated key, the last value counts, as in JavaScript and Python. */
function lastValue(object: string, key: string): string {
  const keys = `list_reverse(list_transform(json_keys(${object}), lambda k: lower(k)))`;
  return `json_extract(${object}, '$.*')[-list_position(${keys}, lower(${quoteText(key)}))]`;
}

function storedNumber({ integerRange, hasFractions }: JsonValues): Stored {
  const range = INTEGER_RANGES[integerRange]?.name;
  if (!range) return ANY_JSON;
  if (hasFractions) return leaf(DOUBLE, range === "double" ? "DOUBLE" : "VARCHAR");
  return leaf(range === "decimal" ? DECIMAL(38, 0) : BIGINT);
}

function storedArray(element: Stored): Stored {
  return {
    type: LIST(element.type),
    sql: `${element.sql}[]`,
    checkedLeaves: element.checkedLeaves,
    extract: (json, depth) =>
      `list_transform(json_extract(nullif(${json}, 'null'), '$[*]'), lambda v${depth}: ${element.extract(`v${depth}`, depth + 1)})`,
  };
}

function storedObject(fields: readonly JsonField[]): Stored {
  if (fields.length === 0) return EMPTY_OBJECT;
  const parts = fields.map(({ key, values }) => ({ key, ...storedAs(values) }));
  return {
    type: new DuckDBStructType(
      parts.map(({ key }) => key),
      parts.map(({ type }) => type),
    ),
    sql: `STRUCT(${parts.map(({ key, sql }) => `${quoteName(key)} ${sql}`).join(", ")})`,
    checkedLeaves: parts.flatMap(({ checkedLeaves }) => checkedLeaves),
    extract(json, depth) {
      const object = `v${depth}`;
      const values = parts.map(
        ({ key, extract }) => `${quoteName(key)} := ${extract(lastValue(object, key), depth + 1)}`,
      );
      return `list_transform([${json}], lambda ${object}: CASE WHEN ${object} <> 'null' THEN struct_pack(${values.join(", ")}) END)[1]`;
    },
  };
}

function storedAs(values: JsonValues | undefined): Stored {
  switch (values?.kind) {
    case undefined:
      return leaf(SQLNULL, "VARCHAR");
    case "boolean":
      return leaf(BOOLEAN);
    case "text":
      return leaf(VARCHAR);
    case "number":
      return storedNumber(values);
    case "array":
      return storedArray(storedAs(values.elements));
    case "object":
      return storedObject([...values.fields.values()]);
    case "mixed":
      return ANY_JSON;
  }
}

/** An integer is kept if it is the double's exact value, or the shortest way to write that. */
function checkedDouble(column: string, text: string): string {
  const value = `CAST(${text} AS DOUBLE)`;
  const shortest = `CAST(TRY_CAST(CAST(${value} AS VARCHAR) AS DECIMAL(38,0)) AS VARCHAR)`;
  const isKept = `NOT regexp_full_match(${text}, '-?\\d{16,}') OR ${text} IN (printf('%.0f', ${value}), ${shortest})`;
  const refusal = refuseValue(column, text, "which does not fit double, the type of the fractions beside it");
  return `(CASE WHEN ${isKept} THEN ${value} WHEN ${text} IS NOT NULL THEN ${refusal} END)`;
}

function fileColumn({ name, key, rival, type, checkedLeaves }: Column): FileColumn {
  const column = storedColumn(name, type, (sql, place) =>
    checkedLeaves[place] ? checkedDouble(name.toLowerCase(), sql) : sql,
  );
  return rival ? { ...column, unreadable: `a record has both the keys '${key}' and '${rival}'` } : column;
}

/** The kernel's own reader matches keys exactly, and refuses one that is repeated. */
function directReader(layout: string, columns: readonly Column[]): FileReader {
  // It needs a column even if every record is `{}`.
  const declared = columns.map(({ key, sql }) => `${quoteText(key)}: ${quoteText(sql)}`).join(", ") || "none: 'JSON'";
  return { format: "json", options: `${layout}, records = true, columns = {${declared}}` };
}

/** Several times slower. */
function lenientReader(layout: string, columns: readonly Column[]): FileReader {
  const extracted = columns.map(
    ({ name, key, extract }) => [name, extract(lastValue("records.json", key), 0)] as const,
  );
  return { format: "json", options: layout, extracted };
}

async function hasRepeatedKeys(
  kernel: Kernel,
  from: string,
  columns: readonly Column[],
  signal: AbortSignal,
): Promise<boolean> {
  const names = columns.map(({ name }) => quoteName(name));
  try {
    await kernel.run(readEverything(from, names), { signal });
    return false;
  } catch (error) {
    if (error instanceof SkeinError && /has duplicate key/.test(String(error.cause))) return true;
    throw error;
  }
}

export async function surveyJson(
  kernel: Kernel,
  path: string,
  compression: Compression,
  jsonColumns: readonly string[],
  signal: AbortSignal,
  format = "auto",
): Promise<Footer> {
  const layout = `format = '${format}', compression = '${compression}'`;
  const objects = `read_json_objects(${quotePath(path)}, hive_partitioning = false, ${layout})`;
  const { records, otherKind, fields, hasIrregularKeys, mayRepeatKeys } = await inferJsonStructure(
    kernel,
    objects,
    signal,
  );
  // Behind a byte order mark, the kernel does not see that the file is an array.
  if (otherKind === "array" && records === 1 && format === "auto")
    return surveyJson(kernel, path, compression, jsonColumns, signal, "array");
  if (otherKind) throw new SkeinError("CORRUPT_FILE", "its records must be JSON objects, and not all are");
  const columns = [...fields.values()].map(({ key, rival, values }, place) => {
    const stored = jsonColumns.includes(key.toLowerCase()) ? ANY_JSON : storedAs(values);
    return { name: key || `_col${place}`, key, rival, ...stored };
  });
  const direct = directReader(layout, columns);
  const needsLeniency =
    hasIrregularKeys || (mayRepeatKeys && (await hasRepeatedKeys(kernel, readFiles(direct, [path]), columns, signal)));
  const reader = needsLeniency ? lenientReader(layout, columns) : direct;
  const signature = JSON.stringify([reader, columns.map(({ type, rival }) => [type.toString(), rival])]);
  return { shape: { signature, reader, columns: columns.map(fileColumn) }, groups: [{ rows: records, chunks: [] }] };
}
