import { type Position, SkeinError } from "../types/errors.ts";
import { nearest } from "../types/suggestions.ts";
import { RESERVED_WORDS } from "./keywords.ts";
import type { Token } from "./lexer.ts";

/** Things that the grammar may expect besides keywords and symbols. */
export const A_NAME = "a name";
export const AN_EXPRESSION = "an expression";
export const AN_OPERATOR = "an operator";
export const THE_END = "the end of the statement";

const OPERATOR_WORDS = ["AND", "OR", "NOT", "LIKE", "ILIKE", "BETWEEN", "IN", "IS"];

/** Keywords that stand where an alias could, so that a misspelling of one is first taken for an alias. */
const WORDS_AFTER_AN_ITEM = `FROM WHERE GROUP ORDER HAVING LIMIT OFFSET FETCH WINDOW UNION INTERSECT EXCEPT JOIN INNER
  LEFT RIGHT FULL CROSS NATURAL USING TABLESAMPLE DISTRIBUTED BETWEEN LIKE SET`.split(/\s+/);

const MAX_LISTED = 12;
const MAX_QUOTED_LENGTH = 40;

export const syntaxError = (reason: string, at: Position): SkeinError => new SkeinError("SYNTAX_ERROR", reason, at);

export const notSupported = (what: string, at: Position, advice?: string): SkeinError =>
  new SkeinError("NOT_SUPPORTED", `${what} is not supported${advice ? `; ${advice}` : ""}`, at);

/** Users' text in a message, cut short if it is long. */
export const excerpt = (text: string): string =>
  `'${text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}...` : text}'`;

/** Says what was found and what was expected. `alias` is a word just before it that was taken for an alias. */
export function unexpectedToken(
  found: Token,
  expected: readonly string[],
  unlisted: readonly string[],
  alias: Token | undefined,
): SkeinError {
  if (found.kind === "invalid") return syntaxError(found.text, found.at);
  const reason = `Expected ${listChoices(expected)}, but found ${describeToken(found)}`;
  const misspelling = alias && misspeltKeyword(alias, found);
  return misspelling ?? syntaxError(reason + advise(found, [...expected, ...unlisted]), found.at);
}

/** An alias that the statement went on from was meant as one, unless what follows passed for its list of columns. */
function misspeltKeyword(alias: Token, found: Token): SkeinError | undefined {
  const isSuspect = alias.next === found || alias.next?.key === "(";
  const meant = isSuspect ? suggestKeyword(alias, WORDS_AFTER_AN_ITEM) : undefined;
  if (meant === undefined) return undefined;
  const reason = `${excerpt(alias.text)} is not a keyword, and as an alias it does not fit before ${describeToken(found)}`;
  return syntaxError(`${reason}. Did you mean '${meant}'?`, alias.at);
}

const isKeyword = (choice: string): boolean => /^[A-Z]/.test(choice);

function listChoices(expected: readonly string[]): string {
  const all = [...new Set(expected)].map((choice) => (/^\w/.test(choice) ? choice : `'${choice}'`));
  // The last choices come from the outermost rule, and say most about what is missing.
  const listed = all.length > MAX_LISTED ? [...all.slice(0, MAX_LISTED - 3), "...", ...all.slice(-2)] : all;
  const last = listed.pop();
  return listed.length > 0 ? `${listed.join(", ")} or ${last}` : `${last}`;
}

function describeToken({ kind, text }: Token): string {
  if (kind === "end") return THE_END;
  if (kind === "quotedName") return `the name ${excerpt(text)}`;
  // A string may hold a secret.
  if (kind === "string" || kind === "escapeString" || kind === "unicodeString" || kind === "binary") return "a string";
  return excerpt(text);
}

function advise(found: Token, expected: readonly string[]): string {
  if (RESERVED_WORDS.has(found.key)) {
    return expected.includes(A_NAME) ? ". As a name, this reserved word needs double quotes" : "";
  }
  const meant = suggestKeyword(found, [
    ...expected.filter(isKeyword),
    ...(expected.includes(AN_OPERATOR) ? OPERATOR_WORDS : []),
  ]);
  return meant ? `. Did you mean '${meant}'?` : "";
}

function suggestKeyword({ kind, key }: Token, keywords: readonly string[]): string | undefined {
  const meant = kind === "word" && key.length > 2 ? nearest(key, keywords) : undefined;
  return meant === key ? undefined : meant;
}
