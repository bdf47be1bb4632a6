import { asSkeinError } from "../types/errors.ts";
import { escapeControls, widthOf } from "./terminal-text.ts";

/** Text that holds statements: a file, an argument, or what was typed. */
export interface ScriptSource {
  readonly text: string;
  readonly file?: string;
}

/** Of a long line, this many characters are shown on each side of the error. */
const CONTEXT = 50;

const toDisplayText = (characters: readonly string[]): string =>
  escapeControls(characters.join("").replace(/[\t\r]/g, " "));

function pointAt(line: string, column: number): string {
  const characters = [...line];
  const start = Math.max(0, column - 1 - CONTEXT);
  const before = (start > 0 ? "..." : "") + toDisplayText(characters.slice(start, column - 1));
  const after = toDisplayText(characters.slice(column - 1, column + CONTEXT));
  const more = characters.length > column + CONTEXT ? "..." : "";
  return `  ${(before + after + more).trimEnd()}\n  ${" ".repeat(widthOf(before))}^\n`;
}

/** The message, and a caret under the place if the error has one. */
export function describeError(error: unknown, source?: ScriptSource): string {
  const { message, position } = asSkeinError(error);
  const headline = `${escapeControls(`Error: ${source?.file === undefined ? "" : `${source.file}: `}${message}`)}\n`;
  const line = position && source?.text.split("\n", position.line)[position.line - 1];
  return position && line !== undefined ? headline + pointAt(line, position.column) : headline;
}
