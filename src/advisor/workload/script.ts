/** Cuts a workload into statements. A quote that is left open costs its own statement, and not those after it. */

import { Lexer } from "../../sql/lexer.ts";
import { parseStatement } from "../../sql/parser.ts";
import { type ScriptStatement, splitStatements } from "../../sql/script.ts";
import type { Dialect } from "../../types/dialect.ts";
import { type Position, SkeinError } from "../../types/errors.ts";

export interface WorkloadText extends ScriptStatement {
  /** Set if it leaves a quote or comment open. */
  readonly unclosed?: SkeinError;
}

/** The rest of the script is cut anew for each, so there is a limit. */
const MAX_UNCLOSED = 100;

const LINE_BREAK = /\r\n?|\n/;
const STATEMENT_END = /;[ \t]*(--.*)?(\r\n?|\n)/;

function parses({ text }: ScriptStatement, dialect: Dialect | undefined): boolean {
  try {
    parseStatement(text, { dialect });
    return true;
  } catch {
    return false;
  }
}

/** In a statement that does not parse: the first quote that runs past a semicolon at a line's end, and that line. */
function findUnclosed(
  statement: ScriptStatement,
  dialect: Dialect | undefined,
): { opened: Position; lastLine: number } | undefined {
  const { text, at } = statement;
  if (!STATEMENT_END.test(text) || parses(statement, dialect)) return undefined;
  const lexer = new Lexer(text, dialect, at);
  for (let token = lexer.take(); token.kind !== "end"; token = lexer.take()) {
    const written = text.slice(token.start, token.end);
    const end = written.search(STATEMENT_END);
    if (end >= 0)
      return { opened: token.at, lastLine: token.at.line + written.slice(0, end).split(LINE_BREAK).length - 1 };
  }
  return undefined;
}

export function* statementsOfScript(script: string, dialect: Dialect | undefined): Generator<WorkloadText> {
  const lineStarts = [0, ...[...script.matchAll(new RegExp(LINE_BREAK, "g"))].map((end) => end.index + end[0].length)];
  let line = 1;
  for (let count = 1; ; count++) {
    const origin = { line, column: 1 };
    const { statements, rest, restAt } = splitStatements(script.slice(lineStarts[line - 1]), origin, dialect);
    for (const statement of [...statements, ...(rest === "" ? [] : [{ text: rest, at: restAt }])]) {
      const found = findUnclosed(statement, dialect);
      if (!found) {
        yield statement;
        continue;
      }
      const { opened, lastLine } = found;
      if (count > MAX_UNCLOSED)
        throw new SkeinError("SYNTAX_ERROR", `Over ${MAX_UNCLOSED} quotes are not closed, up to line ${opened.line}`);
      const reason = `A quote or comment is not closed. The statement was taken to end with line ${lastLine}`;
      yield { ...statement, unclosed: new SkeinError("SYNTAX_ERROR", reason, opened) };
      line = lastLine + 1;
      break;
    }
    if (line === origin.line) return;
  }
}
