/** The kernel SQL that reads JSON records of a known structure. */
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
} from "../../kernel/duckdb-types.ts";
import { quoteName, quoteText } from "../../kernel/relations.ts";
import { toFileColumn } from "../common/file-types.ts";
import { refuseValue } from "../common/scalar-conversions.ts";
import { FILE_INDEX, readerArguments } from "../common/scan-sql.ts";
import type { FileColumn, JsonFileReader } from "../format.ts";
import { INTEGER_RANGES, type JsonField, type JsonValues } from "./structure.ts";

/** How the values at one place in the records are read. */
interface JsonDecoder {
  readonly type: DuckDBType;
  /** The type that the reader is told: it needs an alias spelled out, and cannot read into NULL. */
  readonly sql: string;
  /** For each leaf, depth first, whether it is a double that is read as text, since an integer may not fit it. */
  readonly checkedLeaves: readonly boolean[];
  /** Gives what the reader would, from a JSON value. */
  extract(json: string, depth: number): string;
}

export interface JsonColumn extends JsonDecoder, Pick<JsonField, "key" | "caseVariant"> {
  /** In the reader's result. */
  readonly name: string;
  /** Rewrites a record so that the numbers of this column keep their digits. It takes the lenient reader. */
  readonly quoteNumbers?: (json: string) => string;
}

function scalarDecoder(type: DuckDBType, sql = type.toString()): JsonDecoder {
  const extract = (json: string): string => `from_json_strict(${json}, '"${sql}"')`;
  return { type, sql, checkedLeaves: [type === DOUBLE && sql === "VARCHAR"], extract };
}

export const ANY_JSON = scalarDecoder(DuckDBVarCharType.create("JSON"), "JSON");
export const TEXT = scalarDecoder(VARCHAR);
/** It takes the fields that the table's other files have there. */
const EMPTY_OBJECT: JsonDecoder = { ...scalarDecoder(new DuckDBStructType([], []), "JSON"), checkedLeaves: [] };

/** Of a repeated key, the last value counts, as in JavaScript and Python. */
function lastValue(object: string, key: string): string {
  const keys = `list_reverse(list_transform(json_keys(${object}), lambda k: lower(k)))`;
  return `json_extract(${object}, '$.*')[-list_position(${keys}, lower(${quoteText(key)}))]`;
}

function numberDecoder({ integerRange, hasFractions, hasLongFractions }: JsonValues): JsonDecoder {
  if (hasLongFractions) return TEXT;
  const range = INTEGER_RANGES[integerRange]?.name;
  if (!range) return ANY_JSON;
  if (hasFractions) return scalarDecoder(DOUBLE, range === "double" ? "DOUBLE" : "VARCHAR");
  return scalarDecoder(range === "decimal" ? DECIMAL(38, 0) : BIGINT);
}

function arrayDecoder(element: JsonDecoder): JsonDecoder {
  return {
    type: LIST(element.type),
    sql: `${element.sql}[]`,
    checkedLeaves: element.checkedLeaves,
    extract: (json, depth) =>
      `list_transform(json_extract(nullif(${json}, 'null'), '$[*]'), lambda v${depth}: ${element.extract(`v${depth}`, depth + 1)})`,
  };
}

function objectDecoder(fields: readonly JsonField[]): JsonDecoder {
  if (fields.length === 0) return EMPTY_OBJECT;
  const parts = fields.map(({ key, values }) => ({ key, ...decoderOf(values) }));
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

export function decoderOf(values: JsonValues | undefined): JsonDecoder {
  switch (values?.kind) {
    case undefined:
      return scalarDecoder(SQLNULL, "VARCHAR");
    case "boolean":
      return scalarDecoder(BOOLEAN);
    case "text":
      return TEXT;
    case "number":
      return numberDecoder(values);
    case "array":
      return arrayDecoder(decoderOf(values.elements));
    case "object":
      return objectDecoder([...values.fields.values()]);
    case "mixed":
      return ANY_JSON;
  }
}

/** An integer is kept if it is the double's exact value, or the shortest way to write that. */
function exactDoubleSql(column: string, text: string): string {
  const value = `CAST(${text} AS DOUBLE)`;
  const shortest = `CAST(TRY_CAST(CAST(${value} AS VARCHAR) AS DECIMAL(38,0)) AS VARCHAR)`;
  const isKept = `NOT regexp_full_match(${text}, '-?\\d{16,}') OR ${text} IN (printf('%.0f', ${value}), ${shortest})`;
  const refusal = refuseValue(column, text, "which does not fit double, the type of the fractions beside it");
  return `(CASE WHEN ${isKept} THEN ${value} WHEN ${text} IS NOT NULL THEN ${refusal} END)`;
}

export function fileColumn({ name, key, caseVariant, type, checkedLeaves }: JsonColumn): FileColumn {
  const column = toFileColumn(name, type, (sql, place) =>
    checkedLeaves[place] ? exactDoubleSql(name.toLowerCase(), sql) : sql,
  );
  return caseVariant ? { ...column, unreadable: `a record has both the keys '${key}' and '${caseVariant}'` } : column;
}

/** The kernel's own reader matches keys exactly, and refuses one that is repeated. */
export function directReader(layout: string, columns: readonly JsonColumn[]): JsonFileReader {
  // It needs a column even if every record is `{}`.
  const declared = columns.map(({ key, sql }) => `${quoteText(key)}: ${quoteText(sql)}`).join(", ") || "none: 'JSON'";
  return { format: "json", options: `${layout}, records = true, columns = {${declared}}` };
}

const RECORD = "records.json";

/** Several times slower. */
export function lenientReader(layout: string, columns: readonly JsonColumn[]): JsonFileReader {
  const extracted = columns.map(
    ({ name, key, extract, quoteNumbers }) =>
      [name, extract(lastValue(quoteNumbers?.(RECORD) ?? RECORD, key), 0)] as const,
  );
  return { format: "json", options: layout, extracted };
}

export function scanJson({ options, extracted }: JsonFileReader, paths: readonly string[]): string {
  const parameters = readerArguments(paths, options);
  if (!extracted) return `read_json(${parameters})`;
  const columns = extracted.map(([name, sql]) => `${sql} AS ${quoteName(name)}`);
  if (!extracted.some(([name]) => name.toLowerCase() === FILE_INDEX)) columns.push(FILE_INDEX);
  return `(SELECT ${columns.join(", ")} FROM read_json_objects(${parameters}) records)`;
}
