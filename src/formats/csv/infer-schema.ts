/** Schema inference for one CSV file: its dialect and the possible types of its columns, from its first lines. */

import { SkeinError } from "../../types/errors.ts";
import { columnNames, findDelimiter, findHeader, type LineErrorFactory, quotingOf } from "./header.ts";
import type { CsvOptions } from "./options.ts";
import { type CsvDialect, HIVE_DELIMITER, TOTAL_LABEL } from "./reader.ts";
import { type CsvRecord, isBlank, isFilled, splitRecords } from "./records.ts";
import type { CsvSample } from "./sample.ts";
import { VALUE_FORMATS, type ValueFormat } from "./value-formats.ts";

export interface InferredColumn {
  readonly name: string;
  /** Those that fit every value seen. */
  readonly valueFormats: readonly ValueFormat[];
  /** The value that last narrowed them. Absent if the column was empty. */
  readonly example?: { readonly line: number; readonly text: string };
}

export interface InferredCsv {
  readonly path: string;
  readonly dialect: CsvDialect;
  readonly columns: readonly InferredColumn[];
  /** The line of the first row that could be blank or all NULL, where no option says which. */
  readonly ambiguousBlankLine?: number;
  /** An estimate, unless the whole file was seen. */
  readonly rows: number;
}

const MAX_COLUMNS = 20_000;

const TOTAL = new RegExp(TOTAL_LABEL, "i");
const isTotal = (cells: readonly string[]): boolean => TOTAL.test(cells.find(isFilled) ?? "");

function inferColumn(
  name: string,
  place: number,
  rows: readonly CsvRecord[],
  nulls: readonly string[],
): InferredColumn {
  let valueFormats = VALUE_FORMATS;
  let example: InferredColumn["example"];
  let previous: string | undefined;
  for (const { line, cells } of rows) {
    const text = cells[place];
    if (text === previous || !isFilled(text) || nulls.includes(text)) continue;
    previous = text;
    if (valueFormats.every(({ matches }) => matches(text))) continue;
    valueFormats = valueFormats.filter(({ matches }) => matches(text));
    example = { line, text };
    if (valueFormats.length === 0) break;
  }
  return { name, valueFormats, example };
}

const filledWidth = ({ cells }: CsvRecord): number => cells.findLastIndex(isFilled) + 1;

/** A delimiter at the end of every row does not make a column. */
function widthOf(header: CsvRecord | undefined, rows: readonly CsvRecord[]): number {
  if (!header) return rows[0]?.cells.length ?? 0;
  const widest = rows.reduce((most, row) => Math.max(most, filledWidth(row)), filledWidth(header));
  return Math.min(widest, header.cells.length);
}

function refuseRaggedRows(
  rows: readonly CsvRecord[],
  width: number,
  options: CsvOptions,
  errorAt: LineErrorFactory,
): void {
  for (const row of rows) {
    const problem = `the table has ${width} columns, but this row has ${row.cells.length}`;
    if (filledWidth(row) > width)
      throw errorAt(row.line, `${problem}. A value may lack its quotes`, "the right delimiter or header-line");
    if (row.cells.length < width && !options.padsShortRows) throw errorAt(row.line, problem, "short-rows=pad");
  }
}

/** As when files have been joined end to end. It would turn every column into text. */
function refuseRepeatedHeader(header: CsvRecord, rows: readonly CsvRecord[], errorAt: LineErrorFactory): void {
  const isSame = ({ cells }: CsvRecord): boolean => header.cells.every((cell, at) => cells[at]?.trim() === cell.trim());
  const repeat = filledWidth(header) > 1 && rows.find(isSame);
  if (repeat) throw errorAt(repeat.line, "this row repeats the header", `header-line=${header.line} if it is data`);
}

export function inferSchema({ path, lines, isWhole, bytes, lastLine }: CsvSample, given: CsvOptions): InferredCsv {
  const errorAt: LineErrorFactory = (line, problem, remedy) =>
    new SkeinError(
      "CORRUPT_FILE",
      `Cannot read ${path}: line ${line}: ${problem}. Mend the file, or in ${given.path} set ${remedy}`,
    );
  const delimiter = findDelimiter(path, lines, given, errorAt);
  const isHive = delimiter === HIVE_DELIMITER;
  const options: CsvOptions = isHive ? { ...given, headerLine: given.headerLine ?? 0 } : given;
  const quoting = quotingOf(delimiter, options);

  const records = [...splitRecords(lines, delimiter, quoting)];
  if (!isWhole && records.length > 1 && records.at(-1)?.fault !== "stray") records.pop();
  const broken = records.find(({ fault }) => fault);
  if (broken)
    throw errorAt(broken.line, "a quoted value does not end at a delimiter", "quoting=backslash or quoting=none");

  const header = findHeader(records, options, errorAt);
  const dataLine = Math.max((header?.line ?? 0) + 1, options.dataLine ?? 0);
  const body = records.filter(({ line }) => line >= dataLine);
  const filled = body.filter((record) => !isBlank(record));
  const rows = options.totalRows === "skip" ? filled.filter(({ cells }) => !isTotal(cells)) : filled;
  const width = options.names?.length ?? widthOf(header, rows);
  if (width > MAX_COLUMNS)
    throw errorAt(header?.line ?? 1, `there are more than ${MAX_COLUMNS} columns`, "the right delimiter");
  refuseRaggedRows(rows, width, options, errorAt);
  if (header && options.headerLine === undefined) refuseRepeatedHeader(header, rows, errorAt);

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
  const mayHaveBlankRows = hasBlankRows || !isWhole;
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
      delimiter,
      quoting,
      nulls,
      width,
      encoding: options.encoding,
      padsShortRows: options.padsShortRows,
      // A program that quotes even plain names quotes everything, so its quotes say nothing.
      quotesNulls: header !== undefined && /^ ?"[\p{L}\p{N}_ ]*"(?!")/u.test(lines[header.line - 1] ?? ""),
      skip: records.length - body.length,
      isWellFormed: isWhole,
      hasSpaceAfterDelimiter,
      skipsBlankRows: options.blankRows ? options.blankRows === "skip" : mayHaveBlankRows && !isHive,
      skipsTotalRows: options.totalRows === "skip",
    },
    ambiguousBlankLine:
      options.blankRows || isHive
        ? undefined
        : body.find((record) => isBlank(record) && record.cells.length >= width)?.line,
    columns: columnNames(options.names ?? header?.cells ?? [], width).map((name, place) =>
      inferColumn(name, place, rows, nulls),
    ),
    rows: isWhole
      ? body.length && Math.max(rows.length, 1)
      : Math.ceil((Math.max(rows.length, 1) * bytes) / sampledBytes),
  };
}
