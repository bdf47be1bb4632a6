/**
 * Reads CSV as text and converts it here. Left to itself, the kernel's reader would round `1.5` into an integer
 * column and drop the zeros of `007`.
 */

import { ERROR_END, ERROR_START } from "../kernel/errors.ts";
import type { Kernel } from "../kernel/kernel.ts";
import { kernelType, quoteText } from "../kernel/relations.ts";
import { formatType, type SqlType } from "../types/sql-type.ts";
import { linesOf } from "./lines.ts";
import { inUtc } from "./scalar-conversions.ts";
import { type Compression, type FileColumn, type FileReader, type FileShape, readFiles } from "./shape.ts";
import { printsAs, SPELLINGS, type Spelling, spells } from "./spellings.ts";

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
  /** The spelling of NULL, and any others that the options list. */
  readonly nulls: readonly [string, ...string[]];
  /** Whether `""` is NULL too, and not the empty text. */
  readonly quotesNulls: boolean;
  /** The records above the data, blank ones included. */
  readonly skip: number;
  readonly width: number;
  /** Whether every row was seen to be sound. Only then is the reader's lax mode safe, which takes mixed line ends. */
  readonly isWellFormed: boolean;
  readonly hasSpaceAfterDelimiter: boolean;
  readonly padsShortRows: boolean;
  readonly skipsBlankRows: boolean;
  readonly skipsTotalRows: boolean;
}

export interface CsvColumn extends Pick<FileColumn, "name" | "type" | "unreadable"> {
  /** Absent for text. */
  readonly spelling?: Spelling;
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

/** The cast would round. */
function fitsScale(plain: string, value: string, scale: number): string {
  const isSame = `TRY_CAST(${plain} AS DOUBLE) = CAST(CAST(${value} AS VARCHAR) AS DOUBLE)`;
  return `CASE WHEN contains(lower(${plain}), 'e') THEN ${isSame} ELSE strlen(rtrim(split_part(${plain}, '.', 2), '0')) <= ${scale} END`;
}

/** The value of `text`, or `otherwise` if it is not spelled so. */
function converted(text: string, type: SqlType, spelling: Spelling | undefined, otherwise: string): string {
  const cast = (sql: string): string =>
    `TRY_CAST(${sql} AS ${type.kind === "timestamptz" ? "TIMESTAMPTZ" : kernelType(type)})`;
  if (!spelling) return `CAST(${otherwise} AS ${kernelType(type)})`;
  const plain = spelling.plain(`trim(${text})`);
  const fits = [`regexp_matches(${text}, ${quoteText(spelling.pattern)}, 'i')`];
  let quick = spelling.quickTests?.(text, cast(text)) ?? [];
  if (type.kind === "decimal") fits.push(fitsScale(plain, cast(plain), type.scale));
  if (spelling.quickTests && kernelType(type) !== kernelType(spelling.type)) quick = [printsAs(text, cast(text))];
  const careful = `coalesce(CASE WHEN ${fits.join(" AND ")} THEN ${cast(plain)} END, ${otherwise})`;
  if (quick.length === 0) return careful;
  return `CASE ${quick.map((test) => `WHEN ${test} THEN ${cast(text)}`).join(" ")} ELSE ${careful} END`;
}

function fileColumn({ name, type, unreadable, spelling }: CsvColumn, text: string): FileColumn {
  const isFilled = `trim(${text}, ' \t') <> ''`;
  function checked(as: SqlType, spelled: Spelling | undefined): string {
    const complaint = `${ERROR_START}CORRUPT_FILE:Column '${name}' holds a value that is no ${formatType(as)}${ERROR_END}`;
    return converted(text, as, spelled, `CASE WHEN ${isFilled} THEN error(${quoteText(complaint)}) END`);
  }
  function read(target: SqlType): string {
    if (!spelling && target.kind === "varchar") return text;
    // A column that was empty as far as it was surveyed can get its type from a file of another format.
    const usual = SPELLINGS.find((candidate) => spells(candidate, target));
    const value = spelling ? checked(type, spelling) : checked(target, usual);
    if (target.kind === "timestamptz") return inUtc(value);
    return kernelType(target) === kernelType(type) ? value : `CAST(${value} AS ${kernelType(target)})`;
  }
  const misfit =
    spelling && `CASE WHEN ${isFilled} AND ${converted(text, type, spelling, "NULL")} IS NULL THEN ${text} END`;
  return { name, type, unreadable, read, misfit };
}

export function csvShape(dialect: CsvDialect, compression: Compression, columns: readonly CsvColumn[]): FileShape {
  const cells = columns.map((_, index) => `c${index}`);
  const otherNulls = dialect.nulls.slice(1).map(quoteText).join(", ");
  function textOf(index: number): string {
    const cell = otherNulls ? `CASE WHEN c${index} NOT IN (${otherNulls}) THEN c${index} END` : `c${index}`;
    return dialect.hasSpaceAfterDelimiter && index > 0 ? `nullif(regexp_replace(${cell}, '^ ', ''), '')` : cell;
  }
  const { encoding, skip } = dialect;
  const options = readerOptions(dialect, compression, cells);
  const reader: FileReader = { format: "csv", options, where: rowFilter(dialect, cells), compression, encoding, skip };
  return {
    signature: JSON.stringify([dialect, compression, columns.map(({ name }) => name)]),
    reader,
    columns: columns.map((column, index) => fileColumn(column, textOf(index))),
  };
}

/** The first value of a file for which the expression `misfit` is not NULL. */
export async function findMisfit(
  kernel: Kernel,
  reader: FileReader & { format: "csv" },
  path: string,
  misfit: string,
  signal: AbortSignal,
): Promise<{ line: number; text: string } | undefined> {
  const numbered = (from: string): string => `(SELECT row_number() OVER () AS n, * FROM ${from})`;
  const gist = (text: string): string => `regexp_replace(${text}, '[^\\pL\\pN.]', '', 'g')`;
  const [row] = await kernel.run(
    `SELECT min(n) + ${reader.skip} AS n, arg_min(${misfit}, n) AS text, ${gist("arg_min(concat(*COLUMNS('^c')), n)")} AS cells
     FROM ${numbered(readFiles(reader, [path]))} WHERE (${misfit}) IS NOT NULL AND (${reader.where ?? "TRUE"})`,
    { signal },
  );
  if (typeof row?.text !== "string") return undefined;
  // Blank lines and values with line breaks put a row further down than its number says.
  const [found] = await kernel.run(
    `SELECT min(n) AS n FROM ${numbered(linesOf({ ...reader, path }))}
     WHERE CASE WHEN n >= ${row.n} THEN starts_with(${quoteText(String(row.cells))}, nullif(${gist("line")}, '')) END`,
    { signal },
  );
  return { line: Number(found?.n ?? row.n), text: row.text };
}
