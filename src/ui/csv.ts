import { type ClientColumn, cellsOf } from "../client/client.ts";

const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
/** A spreadsheet would run such a cell as a formula. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;
/** Without it, Excel does not read the file as UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";

/** Text is always quoted, so that a spreadsheet that splits at semicolons finds no new cell inside it. */
function field(text: string | null): string {
  if (text === null || NUMBER.test(text)) return text ?? "";
  return `"${FORMULA.test(text) ? "'" : ""}${text.replaceAll('"', '""')}"`;
}

const line = (cells: readonly (string | null)[]): string => `${cells.map(field).join(",")}\r\n`;

export const csvLines = (columns: readonly ClientColumn[], rows: readonly string[]): string[] => [
  BYTE_ORDER_MARK + line(columns.map(({ name }) => name)),
  ...rows.map((row) => line(cellsOf(row))),
];
