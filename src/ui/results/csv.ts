import { type ClientColumn, cellsOf } from "../../client/client.ts";

const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i;
/** A spreadsheet would run such a cell as a formula. */
const FORMULA = /^(\s*[=+\-@＝＋－＠]|[\t\r\n])/;
/** Without it, Excel does not read the file as UTF-8. */
const BYTE_ORDER_MARK = "\ufeff";

const guarded = (text: string): string => (FORMULA.test(text) ? `'${text}` : text);

/** Text is always quoted, so that a spreadsheet that splits at semicolons finds no new cell inside it. */
function field(text: string | null): string {
  if (text === null || NUMBER.test(text)) return text ?? "";
  return `"${guarded(text).replaceAll('"', '""')}"`;
}

/** Cells for the clipboard, as a spreadsheet reads them. One cell alone is copied as it is. */
export function tabSeparated(rows: readonly (readonly (string | null)[])[]): string {
  if (rows.length === 1 && rows[0]?.length === 1) return rows[0][0] ?? "";
  const cell = (text: string | null): string => {
    if (text === null || NUMBER.test(text)) return text ?? "";
    return /["\t\r\n]/.test(text) ? field(text) : guarded(text);
  };
  return rows.map((cells) => cells.map(cell).join("\t")).join("\n");
}

const line = (cells: readonly (string | null)[]): string => `${cells.map(field).join(",")}\r\n`;

export const csvLines = (columns: readonly ClientColumn[], rows: readonly string[]): string[] => [
  BYTE_ORDER_MARK + line(columns.map(({ name }) => name)),
  ...rows.map((row) => line(cellsOf(row))),
];
