import { type ClientColumn, cellsOf } from "../../client/client.ts";
import { distinctNames } from "../../client/columns.ts";
import { jsonItems } from "../../types/json-text.ts";
import { tableFormatter } from "./table.ts";

export const OUTPUT_FORMATS = ["table", "csv", "tsv", "json"] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

/** Turns one result into text, a piece at a time. */
export interface Formatter {
  add(rows: readonly string[]): string;
  end(): string;
}

/** RFC 4180. As in PostgreSQL, NULL is nothing at all and an empty string is `""`. */
function csvField(text: string | null): string {
  if (text === null) return "";
  return /[",\r\n]|^$/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

const TSV_ESCAPES: Readonly<Record<string, string>> = { "\t": "\\t", "\n": "\\n", "\r": "\\r", "\\": "\\\\" };

/** PostgreSQL's text format. */
const tsvField = (text: string | null): string =>
  text === null ? "\\N" : text.replace(/[\t\n\r\\]/g, (character) => TSV_ESCAPES[character] ?? character);

function delimitedFormatter(columns: readonly ClientColumn[], separator: string, field: typeof csvField): Formatter {
  const line = (cells: readonly (string | null)[]): string => `${cells.map(field).join(separator)}\n`;
  let header = line(columns.map(({ name }) => name));
  const add = (rows: readonly string[]): string => {
    const text = header + rows.map((row) => line(cellsOf(row))).join("");
    header = "";
    return text;
  };
  return { add, end: () => add([]) };
}

function jsonLinesFormatter(columns: readonly ClientColumn[]): Formatter {
  const keys = distinctNames(columns).map((name) => JSON.stringify(name));
  const members = (row: string): string[] => jsonItems(row).map((value, index) => `${keys[index]}:${value}`);
  return { add: (rows) => rows.map((row) => `{${members(row).join(",")}}\n`).join(""), end: () => "" };
}

/** `width` is the terminal's, if the text goes to one. */
export function createFormatter(format: OutputFormat, columns: readonly ClientColumn[], width = Infinity): Formatter {
  switch (format) {
    case "table":
      return tableFormatter(columns, width);
    case "csv":
      return delimitedFormatter(columns, ",", csvField);
    case "tsv":
      return delimitedFormatter(columns, "\t", tsvField);
    case "json":
      return jsonLinesFormatter(columns);
  }
}
