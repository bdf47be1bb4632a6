/** Two of PostgreSQL's text formats: a line of COPY, and an array. */
import { SkeinError } from "./errors.ts";

/** Null is SQL's NULL. */
export type TextCell = string | null;

const NULL_MARK = "\\N";

/** The letters that stand for control characters after a backslash. */
export const CONTROL_LETTERS: Readonly<Record<string, string>> = {
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
};

/** What a line of COPY must escape, the backslash first. */
export const LINE_ESCAPES: Readonly<Record<string, string>> = { "\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r" };

/** A run of octal or hexadecimal escapes is bytes of UTF-8. */
const ESCAPE = /((?:\\[0-7]{1,3}|\\x[\da-fA-F]{1,2})+)|\\(.)/gs;

export function unescapeBytes(escapes: string): Buffer {
  const numbers = escapes.split("\\").slice(1);
  return Buffer.from(numbers.map((byte) => Number(byte.startsWith("x") ? `0${byte}` : `0o${byte}`)));
}

export const escapeCell = (text: string): string => text.replace(/[\\\t\n\r]/g, (found) => LINE_ESCAPES[found] ?? "");

export function unescapeCell(text: string): string {
  if (!text.includes("\\")) return text;
  return text.replace(ESCAPE, (_, bytes: string | undefined, other: string) =>
    bytes ? unescapeBytes(bytes).toString() : (CONTROL_LETTERS[other] ?? other),
  );
}

export const lineOf = (cells: readonly TextCell[]): string =>
  cells.map((cell) => (cell === null ? NULL_MARK : escapeCell(cell))).join("\t");

export const cellsInLine = (line: string): TextCell[] =>
  line.split("\t").map((cell) => (cell === NULL_MARK ? null : unescapeCell(cell)));

export const arrayText = (cells: readonly TextCell[]): string =>
  `{${cells.map((cell) => (cell === null ? "NULL" : `"${cell.replace(/["\\]/g, "\\$&")}"`))}}`;

/** The elements of `{1,"a b",NULL}`. */
export function arrayCells(text: string): TextCell[] {
  const invalid = (): SkeinError =>
    new SkeinError("INVALID_CAST_ARGUMENT", `'${text.slice(0, 100)}' is not an array of one dimension, such as {1,2}`);
  const braced = text.trim();
  if (!braced.startsWith("{") || !braced.endsWith("}")) throw invalid();
  const body = braced.slice(1).trimStart();
  if (body === "}") return [];
  const cells: TextCell[] = [];
  let length = 0;
  for (const [whole, quoted, bare = ""] of body.matchAll(ELEMENT)) {
    length += whole.length;
    const isNull = bare.trimEnd().toUpperCase() === "NULL";
    cells.push(isNull ? null : (quoted ?? bare.trimEnd()).replace(/\\(.)/gs, "$1"));
  }
  if (length < body.length) throw invalid();
  return cells;
}

const ELEMENT = /\s*(?:"([^"\\]*(?:\\.[^"\\]*)*)"\s*|((?=\S)(?![,}])[^"{},\\]*(?:\\.[^"{},\\]*)*))(?:,|\}$)/gsy;
