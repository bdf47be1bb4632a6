/** Finds statements in the editor's text. Their positions count from its start. */
import type { Text } from "@codemirror/state";
import { type ScriptStatement, splitStatements } from "../../sql/script.ts";
import type { Dialect } from "../../types/dialect.ts";
import type { Position } from "../../types/errors.ts";

export interface Range {
  readonly from: number;
  readonly to: number;
}

/** A position counts characters, and an offset UTF-16 units. */
function positionAt(doc: Text, offset: number): Position {
  const { number, from } = doc.lineAt(offset);
  return { line: number, column: [...doc.sliceString(from, offset)].length + 1 };
}

export function offsetAt(doc: Text, { line, column }: Position): number {
  const { from, text } = doc.line(Math.min(line, doc.lines));
  return from + [...text].slice(0, column - 1).join("").length;
}

const WORD = /^(?:[\p{L}\p{N}_.]+|"[^"]*"|'[^']*'|\S)/u;

/** The word that starts there. At the end of a line, its last character. */
export function wordAt(doc: Text, from: number): Range {
  const [word] = WORD.exec(doc.sliceString(from, doc.lineAt(from).to)) ?? [];
  return word === undefined ? { from: Math.max(0, from - 1), to: from } : { from, to: from + word.length };
}

export function statementsIn(doc: Text, { from, to }: Range, dialect: Dialect): ScriptStatement[] {
  const { statements, rest, restAt } = splitStatements(doc.sliceString(from, to), positionAt(doc, from), dialect);
  return rest === "" ? [...statements] : [...statements, { text: rest.trimEnd(), at: restAt }];
}

/** The statement that the cursor is in, or beside on its line. */
export function statementAt(doc: Text, offset: number, dialect: Dialect): ScriptStatement | undefined {
  const { line, column } = positionAt(doc, offset);
  const onLine = statementsIn(doc, { from: 0, to: doc.length }, dialect).filter(
    ({ text, at }) => at.line <= line && line < at.line + text.split("\n").length,
  );
  return onLine.findLast(({ at }) => at.line < line || at.column <= column) ?? onLine[0];
}

const QUERY_START = /^[(\s]*(?:SELECT|WITH|VALUES|TABLE|SHOW|DESC|DESCRIBE|EXPLAIN)\b/i;
const WRITING_WORD = /\b(?:INTO|UPDATE|DELETE|ANALY[SZ]E|NEXTVAL|SETVAL)\b/i;

/** It goes by the words alone, so a query that only mentions a write does not count. */
export const isQuery = (text: string): boolean => QUERY_START.test(text) && !WRITING_WORD.test(text);
