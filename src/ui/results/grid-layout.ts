import { type ClientColumn, cellsOf } from "../../client/client.ts";
import { NUMERIC_TYPE } from "../../client/columns.ts";
import { widthOf } from "../../client/terminal-text.ts";

export const ROW_HEIGHT = 26;
export const HEADER_HEIGHT = 44;

/** Of the grid's font, whose characters are all as wide. */
const CHARACTER_WIDTH = 7.9;
const PADDING = 26;
const MAX_CHARACTERS = 60;
/** Widths go by about this many cells, from all over the result. */
const SAMPLED_CELLS = 20_000;

export interface GridColumn extends ClientColumn {
  readonly index: number;
  readonly left: number;
  readonly width: number;
  readonly isNumeric: boolean;
}

export interface GridLayout {
  readonly columns: readonly GridColumn[];
  /** Of the rows' numbers. */
  readonly gutter: number;
  readonly width: number;
}

const pixelsFor = (characters: number): number =>
  Math.ceil(Math.min(MAX_CHARACTERS, characters) * CHARACTER_WIDTH) + PADDING;

export function layOutGrid(columns: readonly ClientColumn[], rows: readonly string[]): GridLayout {
  const step = Math.ceil((rows.length * columns.length) / SAMPLED_CELLS);
  const sample = rows.filter((_, index) => index % step === 0 || index === rows.length - 1).map(cellsOf);
  const gutter = pixelsFor(String(rows.length).length);
  let left = gutter;
  const placed = columns.map((column, index) => {
    const lengths = sample.map((cells) => widthOf((cells[index] ?? "NULL").slice(0, MAX_CHARACTERS)));
    // The name leaves room for the arrow of a sort.
    const width = pixelsFor(Math.max(widthOf(column.name) + 2, Math.min(24, column.type.length * 0.8), ...lengths));
    left += width;
    return { ...column, index, left: left - width, width, isNumeric: NUMERIC_TYPE.test(column.type) };
  });
  return { columns: placed, gutter, width: left };
}

/** Whether the column shows all of the text. */
export const fits = (text: string, { width }: GridColumn): boolean =>
  text.length <= MAX_CHARACTERS && pixelsFor(widthOf(text)) <= width && !/[\r\n]/.test(text);

export interface Cell {
  /** The header is row -1. */
  readonly row: number;
  readonly column: number;
}

/** The cell that a key leads to, which may lie outside the grid. */
export function cellAfter(
  { key, ctrlKey, metaKey }: KeyboardEvent,
  { row, column }: Cell,
  pageRows: number,
): Cell | undefined {
  const isFar = ctrlKey || metaKey;
  const moves: Record<string, Cell> = {
    ArrowUp: { row: row - 1, column },
    ArrowDown: { row: row + 1, column },
    ArrowLeft: { row, column: column - 1 },
    ArrowRight: { row, column: column + 1 },
    PageUp: { row: row - pageRows, column },
    PageDown: { row: row + pageRows, column },
    Home: { row: isFar ? 0 : row, column: 0 },
    End: { row: isFar ? Infinity : row, column: Infinity },
  };
  return moves[key];
}
