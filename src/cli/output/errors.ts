import { asSkeinError } from "../../types/errors.ts";
import { harmless, widthOf } from "./terminal-text.ts";

/** Text that holds statements: a file, an argument, or what was typed. */
export interface Source {
  readonly text: string;
  readonly file?: string;
}

/** Of a long line, this many characters are shown on each side of the error. */
const CONTEXT = 50;

const shown = (characters: readonly string[]): string => harmless(characters.join("").replace(/[\t\r]/g, " "));

function pointAt(line: string, column: number): string {
  const characters = [...line];
  const start = Math.max(0, column - 1 - CONTEXT);
  const before = (start > 0 ? "..." : "") + shown(characters.slice(start, column - 1));
  const after = shown(characters.slice(column - 1, column + CONTEXT));
  const more = characters.length > column + CONTEXT ? "..." : "";
  return `  ${(before + after + more).trimEnd()}\n  ${" ".repeat(widthOf(before))}^\n`;
}

/** The message, and a caret under the place if the error has one. */
export function describeError(error: unknown, source?: Source): string {
  const { message, position } = asSkeinError(error);
  const headline = `${harmless(`Error: ${source?.file === undefined ? "" : `${source.file}: `}${message}`)}\n`;
  const line = position && source?.text.split("\n", position.line)[position.line - 1];
  return position && line !== undefined ? headline + pointAt(line, position.column) : headline;
}
