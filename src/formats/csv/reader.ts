/**
 * Reads CSV as text and converts it here. Left to itself, the kernel's reader would round `1.5` into an integer
 * column and drop the zeros of `007`.
 */

import { ERROR_END, ERROR_START } from "../../kernel/errors.ts";
import { kernelType, quoteText } from "../../kernel/relations.ts";
import { formatType, type SqlType } from "../../types/sql-type.ts";
import { losesDigitsSql } from "../common/long-fractions.ts";
import { inUtc } from "../common/scalar-conversions.ts";
import { readerArguments } from "../common/scan-sql.ts";
import type { Compression, CsvFileReader, FileColumn, FileSchema } from "../format.ts";
import { canRepresent, printsAs, VALUE_FORMATS, type ValueFormat } from "./value-formats.ts";

export const HIVE_DELIMITER = "\x01";
/** The first cell of a row that sums up the others. */
export const TOTAL_LABEL = "^ *(grand |sub)?(totals?|sum):? *$";

/** How a quote is written within a quoted value; or that quotes mean nothing. */
export const QUOTINGS = ["double", "backslash", "none"] as const;
export type Quoting = (typeof QUOTINGS)[number];

export interface CsvDialect {
  readonly delimiter: string;
  readonly quoting: Quoting;
  readonly encoding: string;
  /** The text for NULL, and any others that the options list. */
  readonly nulls: readonly [string, ...string[]];
  /** Whether `""` is NULL too, and not the empty text. */
  readonly quotesNulls: boolean;
  /** The records above the data, blank ones included. */
  readonly skip: number;
  readonly width: number;
  /** Whether schema inference checked every row. Only then is the reader's lax mode, for mixed line ends, safe. */
  readonly isWellFormed: boolean;
  readonly hasSpaceAfterDelimiter: boolean;
  readonly padsShortRows: boolean;
  readonly skipsBlankRows: boolean;
  readonly skipsTotalRows: boolean;
}

export interface CsvColumn extends Pick<FileColumn, "name" | "type" | "unreadable"> {
  /** Absent for text. */
  readonly valueFormat?: ValueFormat;
  /** Whether the user chose the type. Only then may a double round. */
  readonly isStated?: boolean;
}

const QUOTE_OPTIONS: Readonly<Record<Quoting, string>> = {
  double: `quote = '"', escape = '"'`,
  backslash: `quote = '"', escape = '\\'`,
  none: "quote = '', escape = ''",
};

function readerOptions(dialect: CsvDialect, compression: Compression, cells: readonly string[]): string {
  const pads = dialect.isWellFormed || dialect.padsShortRows;
  return [
    "auto_detect = false, header = false",
    `columns = {${cells.map((cell) => `${cell}: 'VARCHAR'`).join(", ")}}`,
    `delim = ${quoteText(dialect.delimiter)}, ${QUOTE_OPTIONS[dialect.quoting]}, skip = ${dialect.skip}`,
    `nullstr = ${quoteText(dialect.nulls[0])}, allow_quoted_nulls = ${dialect.quotesNulls}, compression = '${compression}'`,
    // The reader cannot pad rows in parallel if a value holds a line break.
    `strict_mode = ${!dialect.isWellFormed}, null_padding = ${pads}, parallel = ${!pads}`,
  ].join(", ");
}

function rowFilter({ skipsBlankRows, skipsTotalRows }: CsvDialect, cells: readonly string[]): string | undefined {
  const firstFilled = `coalesce(${cells.map((cell) => `CASE WHEN trim(${cell}, ' \t') <> '' THEN ${cell} END`).join(", ")})`;
  const tests = [
    ...(skipsBlankRows ? [`(${cells[0]} >= '!' OR ${firstFilled} IS NOT NULL)`] : []),
    ...(skipsTotalRows ? [`NOT regexp_matches(coalesce(${firstFilled}, ''), '${TOTAL_LABEL}', 'i')`] : []),
  ];
  return tests.join(" AND ") || undefined;
}

const skipsOnlyBareDelimiters = ({ skipsBlankRows, skipsTotalRows, nulls, skip, delimiter }: CsvDialect): boolean =>
  skipsBlankRows && !skipsTotalRows && nulls[0] === "" && skip > 0 && Buffer.byteLength(delimiter) === 1;

/** The cast would round. */
function fitsScale(plain: string, value: string, scale: number): string {
  const isSame = `TRY_CAST(${plain} AS DOUBLE) = CAST(CAST(${value} AS VARCHAR) AS DOUBLE)`;
  return `CASE WHEN contains(lower(${plain}), 'e') THEN ${isSame} ELSE strlen(rtrim(split_part(${plain}, '.', 2), '0')) <= ${scale} END`;
}

/** Tests that a double keeps the digits of `text`, or that the text is short enough to be a double's own. */
function keepsDigitsQuickly(text: string, value: string): string {
  const zeros = `CASE WHEN abs(${value}) >= 1 THEN 0 WHEN abs(${value}) >= 0.1 THEN 1 ELSE 2 END`;
  const isShort = `strlen(${text}) <= 18 + CAST(${value} < 0 AS INTEGER) + ${zeros}`;
  return `(strlen(${text}) <= 16 OR contains(${text}, 'e') OR (abs(${value}) < 8e9 AND ${isShort}))`;
}

/** The value of `text`, or `otherwise` if it is not in that format. */
function conversionSql(
  text: string,
  { type, valueFormat, isStated }: Omit<CsvColumn, "name">,
  otherwise: string,
): string {
  const cast = (sql: string): string =>
    `TRY_CAST(${sql} AS ${type.kind === "timestamptz" ? "TIMESTAMPTZ" : kernelType(type)})`;
  if (!valueFormat) return `CAST(${otherwise} AS ${kernelType(type)})`;
  const plain = valueFormat.normalize(`trim(${text})`);
  const fits = [`regexp_matches(${text}, ${quoteText(valueFormat.pattern)}, 'i')`];
  let quick = valueFormat.quickTests?.(text, cast(text)) ?? [];
  if (type.kind === "decimal") fits.push(fitsScale(plain, cast(plain), type.scale));
  if (valueFormat.quickTests && kernelType(type) !== kernelType(valueFormat.type)) quick = [printsAs(text, cast(text))];
  if (type.kind === "double" && !isStated) {
    fits.push(`NOT ${losesDigitsSql(plain)}`);
    quick = quick.map((test) => `${test} AND ${keepsDigitsQuickly(text, cast(text))}`);
  }
  const careful = `coalesce(CASE WHEN ${fits.join(" AND ")} THEN ${cast(plain)} END, ${otherwise})`;
  if (quick.length === 0) return careful;
  return `CASE ${quick.map((test) => `WHEN ${test} THEN ${cast(text)}`).join(" ")} ELSE ${careful} END`;
}

function fileColumn(column: CsvColumn, text: string): FileColumn {
  const { name, type, unreadable, valueFormat, isStated } = column;
  const isFilled = `trim(${text}, ' \t') <> ''`;
  function strictConversionSql(as: SqlType, candidate: ValueFormat | undefined): string {
    const complaint = `${ERROR_START}CORRUPT_FILE:Column '${name}' holds a value that is no ${formatType(as)}${ERROR_END}`;
    return conversionSql(
      text,
      { type: as, valueFormat: candidate, isStated },
      `CASE WHEN ${isFilled} THEN error(${quoteText(complaint)}) END`,
    );
  }
  function read(target: SqlType): string {
    if (!valueFormat && target.kind === "varchar") return text;
    // A column that was empty in the sample can get its type from a file of another format.
    const usual = VALUE_FORMATS.find((candidate) => canRepresent(candidate, target));
    const value = valueFormat ? strictConversionSql(type, valueFormat) : strictConversionSql(target, usual);
    if (target.kind === "timestamptz") return inUtc(value);
    return kernelType(target) === kernelType(type) ? value : `CAST(${value} AS ${kernelType(target)})`;
  }
  const invalidText =
    valueFormat && `CASE WHEN ${isFilled} AND ${conversionSql(text, column, "NULL")} IS NULL THEN ${text} END`;
  return { name, type, unreadable, read, invalidText };
}

export function csvFileSchema(
  dialect: CsvDialect,
  compression: Compression,
  columns: readonly CsvColumn[],
): FileSchema {
  const cells = columns.map((_, index) => `c${index}`);
  const otherNulls = dialect.nulls.slice(1).map(quoteText).join(", ");
  function textOf(index: number): string {
    const cell = otherNulls ? `CASE WHEN c${index} NOT IN (${otherNulls}) THEN c${index} END` : `c${index}`;
    return dialect.hasSpaceAfterDelimiter && index > 0 ? `nullif(regexp_replace(${cell}, '^ ', ''), '')` : cell;
  }
  const { encoding, skip } = dialect;
  const options = readerOptions(dialect, compression, cells);
  const reader: CsvFileReader = {
    format: "csv",
    options,
    where: rowFilter(dialect, cells),
    blankRowDelimiter: skipsOnlyBareDelimiters(dialect) ? dialect.delimiter : undefined,
    compression,
    encoding,
    skip,
  };
  return {
    signature: JSON.stringify([dialect, compression, columns.map(({ name }) => name)]),
    reader,
    columns: columns.map((column, index) => fileColumn(column, textOf(index))),
  };
}

export const scanCsv = ({ options }: CsvFileReader, paths: readonly string[]): string =>
  `read_csv(${readerArguments(paths, options)})`;
