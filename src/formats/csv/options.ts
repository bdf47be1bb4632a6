/** The options of a CSV table, from `NAME.properties` beside it. docs/files.md lists them. */
import { configurationError, parseProperties, refuseUnknownKeys } from "../../config/properties.ts";
import { fileText } from "../../config/text-file.ts";
import type { StoredFile } from "../../storage/file-store.ts";
import { readBytes } from "../../storage/reads.ts";
import { SkeinError } from "../../types/errors.ts";
import {
  BIGINT,
  BOOLEAN,
  DATE,
  DOUBLE,
  decimal,
  MAX_DECIMAL_PRECISION,
  MAX_TIME_PRECISION,
  type SqlType,
  timestamp,
  VARCHAR,
} from "../../types/sql-type.ts";
import type { ReadContext } from "../format.ts";
import { findEncoding, UTF_8 } from "./encoding.ts";
import { QUOTINGS, type Quoting } from "./reader.ts";

export interface CsvOptions {
  /** The file that holds them, or would. */
  readonly path: string;
  readonly delimiter?: string;
  readonly quoting?: Quoting;
  readonly encoding: string;
  /** From 1; 0 if there is no header. */
  readonly headerLine?: number;
  readonly dataLine?: number;
  readonly names?: readonly string[];
  /** By column, or `*` for all the others. */
  readonly types: ReadonlyMap<string, SqlType>;
  readonly nulls: readonly string[];
  /** The values of `decimal-mark` and `date-order`. */
  readonly conventions: readonly string[];
  readonly padsShortRows: boolean;
  readonly blankRows?: "skip" | "keep";
  readonly totalRows?: "skip" | "keep";
}

const MAX_OPTIONS_BYTES = 2 ** 20;

const KEYS = [
  "delimiter",
  "quoting",
  "encoding",
  "header-line",
  "data-line",
  "columns",
  "types",
  "null",
  "decimal-mark",
  "date-order",
  "short-rows",
  "blank-rows",
  "total-rows",
];

const TYPES = new Map<string, SqlType>([
  ["varchar", VARCHAR],
  ["bigint", BIGINT],
  ["double", DOUBLE],
  ["boolean", BOOLEAN],
  ["date", DATE],
  ["timestamp", timestamp(MAX_TIME_PRECISION)],
]);

/** Commas within brackets, as in `decimal(12,2)`, do not part items. */
const itemsOf = (list: string): string[] => list.split(/,(?!\s*\d+\s*\))/).map((item) => item.trim());

function parseType(name: string): SqlType | undefined {
  const [, precision = 0, scale = 0] = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(name)?.map(Number) ?? [];
  return precision > 0 && precision <= MAX_DECIMAL_PRECISION && scale <= precision
    ? decimal(precision, scale)
    : TYPES.get(name);
}

function parseTypes(list: string): Map<string, SqlType> | undefined {
  const types = new Map<string, SqlType>();
  for (const item of itemsOf(list.toLowerCase())) {
    const cut = item.lastIndexOf(":");
    const type = parseType(item.slice(cut + 1).trim());
    if (cut < 1 || !type) return undefined;
    types.set(item.slice(0, cut).trim(), type);
  }
  return types;
}

export function parseOptions(path: string, text: string): CsvOptions {
  // Whoever can add a data file must not be able to read the server's environment.
  const properties = parseProperties(text, path, {});
  refuseUnknownKeys(properties, KEYS);

  function option<T>(name: string, expected: string, parse: (value: string) => T | undefined): T | undefined {
    const property = properties.find(({ key }) => key === name);
    const value = property && parse(property.value);
    if (property && value === undefined) throw configurationError(property.place, `${name} must be ${expected}`);
    return value;
  }
  const choice = <T extends string>(name: string, values: readonly T[]): T | undefined =>
    option(name, `one of ${values.join(", ")}`, (text) => values.find((value) => value === text.toLowerCase()));
  const line = (name: string, least: number): number | undefined =>
    option(name, `a line number from ${least} to 999`, (text) =>
      /^\d{1,3}$/.test(text) && Number(text) >= least ? Number(text) : undefined,
    );

  return {
    path,
    delimiter: option("delimiter", "one character, or tab", (text) =>
      text === "tab" ? "\t" : /^[^"\r\n\0]$/.exec(text)?.[0],
    ),
    quoting: choice("quoting", QUOTINGS),
    encoding:
      option("encoding", "the name of one, such as utf-8, utf-16, windows-1252 or shift_jis", findEncoding) ?? UTF_8,
    headerLine: line("header-line", 0),
    dataLine: line("data-line", 1),
    names: option("columns", "a list", itemsOf),
    types:
      option(
        "types",
        `a list such as "zip: varchar, price: decimal(12,2)", of ${[...TYPES.keys()].join(", ")} or decimal`,
        parseTypes,
      ) ?? new Map(),
    nulls: option("null", "a list", itemsOf) ?? [],
    conventions: [choice("decimal-mark", ["point", "comma"]) ?? [], choice("date-order", ["dmy", "mdy"]) ?? []].flat(),
    padsShortRows: choice("short-rows", ["pad", "refuse"]) === "pad",
    blankRows: choice("blank-rows", ["skip", "keep"]),
    totalRows: choice("total-rows", ["skip", "keep"]),
  };
}

export async function readOptions(
  { store, signal }: Pick<ReadContext, "store" | "signal">,
  path: string,
  file: StoredFile | undefined,
): Promise<CsvOptions> {
  if (!file) return parseOptions(path, "");
  if (file.size > MAX_OPTIONS_BYTES) throw new SkeinError("CONFIGURATION_INVALID", `${file.path} is over 1MB`);
  const bytes = await readBytes(store, file, 0, file.size, signal);
  return parseOptions(
    file.path,
    fileText(file.path, () => bytes),
  );
}
