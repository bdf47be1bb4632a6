/** What the start of one CSV file shows: how to read it, and what its columns could be. */

import { SkeinError } from "../../types/errors.ts";
import { type CsvDialect, HIVE_DELIMITER, TOTAL_LABEL } from "../csv.ts";
import { SPELLINGS, type Spelling } from "../spellings.ts";
import { columnNames, type Doubt, findDelimiter, findHeader, quotingOf } from "./header.ts";
import type { CsvOptions } from "./options.ts";
import { type CsvRecord, isBlank, isFilled, splitRecords } from "./records.ts";

export interface CsvSample {
  readonly path: string;
  readonly lines: readonly string[];
  readonly isWhole: boolean;
  /** The size of the whole text; a guess if it is compressed. */
  readonly bytes: number;
  /** The last line of the file, where that can be had without reading all of it. */
  readonly lastLine?: string;
}

export interface SurveyedColumn {
  readonly name: string;
  /** Those that fit every value seen. */
  readonly spellings: readonly Spelling[];
  /** The value that last narrowed them. Absent if the column was empty. */
  readonly example?: { readonly line: number; readonly text: string };
}

export interface CsvSurvey {
  readonly path: string;
  readonly dialect: CsvDialect;
  readonly columns: readonly SurveyedColumn[];
  /** The line of the first row that could be blank or all NULL, where no option says which. */
  readonly doubtfulBlank?: number;
  /** An estimate, unless the whole file was seen. */
  readonly rows: number;
}

/** Leaving out rows of bare delimiters means reading every column, which in a larger file must be seen to be needed. */
const MAX_BYTES_ALWAYS_SIFTED = 32 * 2 ** 20;
const MAX_COLUMNS = 20_000;

const TOTAL = new RegExp(TOTAL_LABEL, "i");
const isTotal = (cells: readonly string[]): boolean => TOTAL.test(cells.find(isFilled) ?? "");

function surveyColumn(
  name: string,
  place: number,
  rows: readonly CsvRecord[],
  nulls: readonly string[],
): SurveyedColumn {
  let spellings = SPELLINGS;
  let example: SurveyedColumn["example"];
  let previous: string | undefined;
  for (const { line, cells } of rows) {
    const text = cells[place];
    if (text === previous || !isFilled(text) || nulls.includes(text)) continue;
    previous = text;
    if (spellings.every(({ fits }) => fits(text))) continue;
    spellings = spellings.filter(({ fits }) => fits(text));
    example = { line, text };
    if (spellings.length === 0) break;
  }
  return { name, spellings, example };
}

const filledWidth = ({ cells }: CsvRecord): number => cells.findLastIndex(isFilled) + 1;

/** A delimiter at the end of every row does not make a column. */
function widthOf(header: CsvRecord | undefined, rows: readonly CsvRecord[]): number {
  if (!header) return rows[0]?.cells.length ?? 0;
  const widest = rows.reduce((most, row) => Math.max(most, filledWidth(row)), filledWidth(header));
  return Math.min(widest, header.cells.length);
}

function refuseMisshapen(rows: readonly CsvRecord[], width: number, options: CsvOptions, doubt: Doubt): void {
  for (const row of rows) {
    const problem = `the table has ${width} columns, but this row has ${row.cells.length}`;
    if (filledWidth(row) > width)
      throw doubt(row.line, `${problem}. A value may lack its quotes`, "the right delimiter or header-line");
    if (row.cells.length < width && !options.padsShortRows) throw doubt(row.line, problem, "short-rows=pad");
  }
}

/** As when files have been joined end to end. It would turn every column into text. */
function refuseRepeatedHeader(header: CsvRecord, rows: readonly CsvRecord[], doubt: Doubt): void {
  const isSame = ({ cells }: CsvRecord): boolean => header.cells.every((cell, at) => cells[at]?.trim() === cell.trim());
  const repeat = filledWidth(header) > 1 && rows.find(isSame);
  if (repeat) throw doubt(repeat.line, "this row repeats the header", `header-line=${header.line} if it is data`);
}

export function surveyCsv({ path, lines, isWhole, bytes, lastLine }: CsvSample, given: CsvOptions): CsvSurvey {
  const doubt: Doubt = (line, problem, remedy) =>
    new SkeinError(
      "CORRUPT_FILE",
      `Cannot read ${path}: line ${line}: ${problem}. Mend the file, or in ${given.path} set ${remedy}`,
    );
  const delimiter = findDelimiter(path, lines, given, doubt);
  const isHive = delimiter === HIVE_DELIMITER;
  const options: CsvOptions = isHive ? { ...given, headerLine: given.headerLine ?? 0 } : given;
  const quoting = quotingOf(delimiter, options);

  const records = [...splitRecords(lines, delimiter, quoting)];
  if (!isWhole && records.length > 1 && records.at(-1)?.fault !== "stray") records.pop();
  const broken = records.find(({ fault }) => fault);
  if (broken)
    throw doubt(broken.line, "a quoted value does not end at a delimiter", "quoting=backslash or quoting=none");

  const header = findHeader(records, options, doubt);
  const dataLine = Math.max((header?.line ?? 0) + 1, options.dataLine ?? 0);
  const body = records.filter(({ line }) => line >= dataLine);
  const filled = body.filter((record) => !isBlank(record));
  const rows = options.totalRows === "skip" ? filled.filter(({ cells }) => !isTotal(cells)) : filled;
  const width = options.names?.length ?? widthOf(header, rows);
  if (width > MAX_COLUMNS)
    throw doubt(header?.line ?? 1, `there are more than ${MAX_COLUMNS} columns`, "the right delimiter");
  refuseMisshapen(rows, width, options, doubt);
  if (header && options.headerLine === undefined) refuseRepeatedHeader(header, rows, doubt);

  const lastCells = (isWhole ? rows.at(-1)?.cells : lastLine?.replaceAll('"', "").split(delimiter)) ?? ["?"];
  const isOnlyTotal = width > 1 && isTotal(lastCells) && !rows.slice(0, -1).some(({ cells }) => isTotal(cells));
  if (isOnlyTotal && rows.length > 1 && !options.totalRows) {
    const line = isWhole ? `line ${rows.at(-1)?.line}` : "its last line";
    throw new SkeinError(
      "CORRUPT_FILE",
      `Cannot read ${path}: ${line} looks like the total of the others. In ${options.path} set total-rows=skip or total-rows=keep`,
    );
  }

  const hasBlankRows =
    body.some((record) => isBlank(record) && (width === 1 || record.cells.join(delimiter) !== "")) ||
    !lastCells.some(isFilled);
  const mayHaveBlankRows = hasBlankRows || (!isWhole && bytes <= MAX_BYTES_ALWAYS_SIFTED);
  const sampledBytes = lines.reduce((sum, line) => sum + line.length + 1, 0);
  const spaced = header?.cells.slice(1, width) ?? [];
  const hasSpaceAfterDelimiter = spaced.length > 0 && spaced.every((cell) => cell.startsWith(" "));
  const nulls: CsvDialect["nulls"] = [
    isHive ? "\\N" : "",
    ...options.nulls.flatMap((text) => (hasSpaceAfterDelimiter ? [text, ` ${text}`] : text)),
  ];
  return {
    path,
    dialect: {
      ...{ delimiter, quoting, nulls, width, encoding: options.encoding, padsShortRows: options.padsShortRows },
      // A program that quotes even plain names quotes everything, so its quotes say nothing.
      quotesNulls: header !== undefined && /^ ?"[\p{L}\p{N}_ ]*"(?!")/u.test(lines[header.line - 1] ?? ""),
      skip: records.length - body.length,
      isWellFormed: isWhole,
      hasSpaceAfterDelimiter,
      skipsBlankRows: options.blankRows ? options.blankRows === "skip" : mayHaveBlankRows && !isHive,
      skipsTotalRows: options.totalRows === "skip",
    },
    doubtfulBlank:
      options.blankRows || isHive
        ? undefined
        : body.find((record) => isBlank(record) && record.cells.length >= width)?.line,
    columns: columnNames(options.names ?? header?.cells ?? [], width).map((name, place) =>
      surveyColumn(name, place, rows, nulls),
    ),
    rows: isWhole
      ? body.length && Math.max(rows.length, 1)
      : Math.ceil((Math.max(rows.length, 1) * bytes) / sampledBytes),
  };
}
