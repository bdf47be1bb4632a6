/** Finds a file's delimiter, and its header among the titles and notes that people put above it. */

import type { SkeinError } from "../../types/errors.ts";
import type { CsvOptions } from "./options.ts";
import { HIVE_DELIMITER, type Quoting } from "./reader.ts";
import { type CsvRecord, isBlank, isFilled, splitRecords } from "./records.ts";
import { VALUE_FORMATS } from "./value-formats.ts";

/** Makes the error for a line, with the options that would resolve it. */
export type LineErrorFactory = (line: number, problem: string, remedy: string) => SkeinError;

const DELIMITERS = [",", "\t", ";", "|", HIVE_DELIMITER];
/** How many lines decide the delimiter and the header. */
const SAMPLE_LINES = 200;
/** The first line by which Excel is told the delimiter. */
const SEP_LINE = /^"?sep=(.)"?$/i;
const MISSING = /^(n\/?a|#n\/a|null|none|nan|unknown|-+|\?|\.|\\N)$/i;

const isTyped = (cell: string | undefined): boolean =>
  isFilled(cell) && VALUE_FORMATS.some(({ matches }) => matches(cell));
const filledCells = ({ cells }: CsvRecord): number => cells.filter(isFilled).length;

/** The number of cells that most records have, and their share. */
function usualWidth(records: readonly CsvRecord[]): { width: number; share: number } {
  const counts = new Map<number, number>();
  for (const { cells } of records) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  const [width = 1, count = 0] =
    [...counts].sort(([a, ofA], [b, ofB]) => Number(a === 1) - Number(b === 1) || ofB - ofA || b - a)[0] ?? [];
  return { width, share: count / Math.max(records.length, 1) };
}

export const quotingOf = (delimiter: string, { quoting }: CsvOptions): Quoting =>
  quoting ?? (delimiter === HIVE_DELIMITER ? "none" : "double");

/** The delimiter that cuts most lines into the same number of cells. */
export function findDelimiter(
  path: string,
  lines: readonly string[],
  options: CsvOptions,
  errorAt: LineErrorFactory,
): string {
  const stated = options.delimiter ?? SEP_LINE.exec(lines[0] ?? "")?.[1];
  if (stated) return stated;
  const seen = lines.slice(0, SAMPLE_LINES);
  const header = options.headerLine ? lines[options.headerLine - 1] : undefined;
  const candidates = DELIMITERS.filter((delimiter) => options.names || (header?.includes(delimiter) ?? true));
  const fits = candidates.flatMap((delimiter) => {
    const records = [...splitRecords(seen, delimiter, quotingOf(delimiter, options))].filter(
      (record) => !isBlank(record),
    );
    const whole = records.filter(({ fault }) => !fault);
    const { width, share } = usualWidth(whole);
    const isBroken = records.some(({ fault }) => fault === "stray");
    return width > 1 ? [{ delimiter, width, share: isBroken ? share / 2 : share, line: whole[0]?.line ?? 1 }] : [];
  });
  const named = /\.(tsv|tab)(\.|$)/i.test(path) ? "\t" : ",";
  // Commas and semicolons are common within text. The others are not, so they win a tie.
  const rank = ({ delimiter }: { delimiter: string }): number => Number(/[^,;|]/.test(delimiter));
  const [best, second] = fits.sort((a, b) => b.share - a.share || rank(b) - rank(a) || b.width - a.width);
  if (best && best.share === second?.share && best.width === second.width && rank(best) === rank(second)) {
    throw errorAt(
      best.line,
      `both '${best.delimiter}' and '${second.delimiter}' could be the delimiter`,
      `delimiter=${best.delimiter} or delimiter=${second.delimiter}`,
    );
  }
  return best && best.share >= 0.25 ? best.delimiter : named;
}

/** Rows of text above the first numbers and dates of a column: units, or the rest of a header, or the real one. */
function refuseSecondHeader(rows: readonly CsvRecord[], errorAt: LineErrorFactory): void {
  const first = rows.findIndex(({ cells }) => cells.some(isTyped));
  const above = rows.slice(0, Math.max(first, 0));
  const data = rows.slice(first);
  const last = above.at(-1);
  const isOutOfPlace = (cell: string, column: number): boolean =>
    isFilled(cell) &&
    !MISSING.test(cell.trim()) &&
    isTyped(data[0]?.cells[column]) &&
    data.every(({ cells }) => !isFilled(cells[column]) || isTyped(cells[column]));
  const cell = last?.cells.find(isOutOfPlace);
  if (!last || cell === undefined) return;
  throw errorAt(
    last.line,
    `this row, with '${cell}' above numbers or dates, may be part of the header`,
    `header-line=${last.line} if it names the columns, data-line=${data[0]?.line} to leave it out, or data-line=${above[0]?.line} if it is data`,
  );
}

/** Like a row of merged cells over the columns, or like a header with gaps; a title has only its first cell. */
const namesGroups = (row: CsvRecord, header: CsvRecord): boolean =>
  row.cells.length === header.cells.length && row.cells.slice(1).some(isFilled);

/** The record that names the columns; undefined if none does. */
export function findHeader(
  records: readonly CsvRecord[],
  options: CsvOptions,
  errorAt: LineErrorFactory,
): CsvRecord | undefined {
  const { headerLine } = options;
  if (headerLine === 0) return undefined;
  const rows = records
    .slice(0, SAMPLE_LINES)
    .filter((record) => !isBlank(record) && !SEP_LINE.test(record.cells.join(",")));
  if (headerLine !== undefined) {
    const stated = records.find(({ line }) => line === headerLine);
    if (!stated || isBlank(stated)) throw errorAt(headerLine, "no header starts here", "another header-line");
    return stated;
  }
  // A title or a note fills at most half of the columns that the table does.
  const { width } = usualWidth(rows);
  const used = Math.max(0, ...rows.filter(({ cells }) => cells.length <= width).map(filledCells));
  const place = rows.findIndex((record) => filledCells(record) > used / 2);
  const header = rows[place];
  if (!header) return undefined;
  const value = header.cells.find(isTyped);
  if (value !== undefined) {
    throw errorAt(
      header.line,
      `this row should name the columns, but '${value}' looks like data`,
      `header-line=${header.line} if it does name them, header-line=0 if no row does, or the line that does`,
    );
  }
  const above = rows[place - 1];
  const isAllText = !rows.slice(place).some(({ cells }) => cells.some(isTyped));
  if (above?.line === header.line - 1 && (isAllText || namesGroups(above, header))) {
    throw errorAt(
      above.line,
      "this row or the next could be the header",
      `header-line=${above.line} or header-line=${header.line}`,
    );
  }
  if (options.dataLine === undefined) refuseSecondHeader(rows.slice(place + 1), errorAt);
  return header;
}

/** In lower case and without stray spaces. A column without a name is `_colN`, as in Trino, and a repeat is `name_2`. */
export function columnNames(cells: readonly string[], width: number): string[] {
  const wanted = Array.from({ length: width }, (_, index) => {
    return cells[index]?.normalize().replace(/\s+/g, " ").trim().toLowerCase() || `_col${index}`;
  });
  const reserved = new Set(wanted);
  const given = new Map<string, number>();
  return wanted.map((name) => {
    let count = (given.get(name) ?? 0) + 1;
    while (count > 1 && reserved.has(`${name}_${count}`)) count++;
    given.set(name, count);
    return count === 1 ? name : `${name}_${count}`;
  });
}
