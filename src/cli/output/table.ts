import { type ClientColumn, cellsOf } from "../../client/client.ts";
import { NUMERIC_TYPE } from "../../client/columns.ts";
import { visibleLines, widthOf, wrap } from "../../client/terminal-text.ts";
import { pluralize } from "../../config/units.ts";
import type { Formatter } from "./formats.ts";

/** The lines of one value. */
type Cell = readonly string[];
type Row = readonly Cell[];

/** Rows are measured this many at a time, so that a result of any size streams. Columns only ever widen. */
const BATCH_ROWS = 1000;
/** Wrapped any narrower, text is harder to read than a row shown as a record. */
const MIN_WRAPPED_WIDTH = 24;
const SEPARATOR = " | ";

const sum = (numbers: readonly number[]): number => numbers.reduce((total, number) => total + number, 0);
const cellWidth = (cell: Cell = []): number => cell.reduce((widest, line) => Math.max(widest, widthOf(line)), 0);

/** Narrows the widest text columns until all fit, or gives undefined if they cannot. */
function fitWidths(natural: readonly number[], numeric: readonly boolean[], total: number): number[] | undefined {
  const room = total - 1 - SEPARATOR.length * (natural.length - 1);
  if (sum(natural) <= room) return [...natural];
  for (let cap = room; cap >= MIN_WRAPPED_WIDTH; cap--) {
    const widths = natural.map((width, index) => (numeric[index] ? width : Math.min(width, cap)));
    if (sum(widths) <= room) return widths;
  }
  return undefined;
}

function drawRow(row: Row, widths: readonly number[], alignRight: readonly boolean[]): string {
  const cells = widths.map((width, index) => row[index]?.flatMap((line) => wrap(line, width)) ?? []);
  const height = cells.reduce((tallest, cell) => Math.max(tallest, cell.length), 1);
  let text = "";
  for (let line = 0; line < height; line++) {
    const pieces = widths.map((width, index) => {
      const piece = cells[index]?.[line] ?? "";
      const padding = (): string => " ".repeat(Math.max(0, width - widthOf(piece)));
      if (alignRight[index]) return padding() + piece;
      return index === widths.length - 1 ? piece : piece + padding();
    });
    text += `${` ${pieces.join(SEPARATOR)}`.trimEnd()}\n`;
  }
  return text;
}

/** One row as a list of names and values. */
function drawRecord(header: Row, row: Row, number: number, total: number): string {
  const names = Math.min(Math.max(...header.map(cellWidth)), Math.floor(total / 2));
  const widths = [names, total - names - SEPARATOR.length - 1];
  const fields = header.map((name, index) => drawRow([name, row[index] ?? []], widths, []));
  return `${`-[ row ${number} ]`.padEnd(total, "-")}\n${fields.join("")}`;
}

/** An aligned table of at most `width` columns. Nothing is cut off: values wrap, or rows become records. */
export function tableFormatter(columns: readonly ClientColumn[], width: number): Formatter {
  const header = columns.map(({ name }) => visibleLines(name));
  const numeric = columns.map(({ type }) => NUMERIC_TYPE.test(type));
  let natural = header.map(cellWidth);
  let drawnWidths = "";
  let waiting: Row[] = [];
  let count = 0;

  function flush(): string {
    const rows = waiting;
    const first = count - rows.length + 1;
    waiting = [];
    natural = natural.map((least, index) => rows.reduce((most, row) => Math.max(most, cellWidth(row[index])), least));
    const widths = fitWidths(natural, numeric, width);
    if (!widths) return rows.map((row, index) => drawRecord(header, row, first + index, width)).join("");
    const body = rows.map((row) => drawRow(row, widths, numeric)).join("");
    if (widths.join() === drawnWidths) return body;
    const gap = drawnWidths === "" ? "" : "\n";
    drawnWidths = widths.join();
    const rule = widths.map((columnWidth) => "-".repeat(columnWidth + 2)).join("+");
    return `${gap}${drawRow(header, widths, numeric)}${rule.slice(0, width)}\n${body}`;
  }

  return {
    add(rows) {
      for (const row of rows) waiting.push(cellsOf(row).map((text) => visibleLines(text ?? "NULL")));
      count += rows.length;
      return waiting.length < BATCH_ROWS ? "" : flush();
    },
    end: () => `${flush()}(${pluralize(count, "row", String)})\n`,
  };
}
