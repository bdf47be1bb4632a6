import { Lexer, type Token } from "../../sql/lexer.ts";
import { foldName } from "../../sql/quoting.ts";
import type { Dialect } from "../../types/dialect.ts";

/** A dotted name, which may be a table's, and the name after it, which may be its alias. */
export interface Mention {
  readonly parts: readonly string[];
  readonly alias: string | undefined;
}

export interface CursorContext {
  /** The names before the one that is being typed: `a.b.` */
  readonly qualifier: readonly string[];
  /** Those of the whole statement. */
  readonly mentions: readonly Mention[];
}

function nameOf(token: Token | undefined): string | undefined {
  if (token?.kind === "quotedName") return token.text;
  return token?.kind === "word" && !token.isReserved ? foldName(token.text) : undefined;
}

function tokensAround(text: string, offset: number, dialect: Dialect): Token[] {
  const lexer = new Lexer(text, dialect);
  let tokens: Token[] = [];
  for (let token = lexer.take(); token.kind !== "end"; token = lexer.take()) {
    if (token.key !== ";") tokens.push(token);
    else if (token.start < offset) tokens = [];
    else break;
  }
  return tokens;
}

/** The dotted name that ends with the token at `index`. */
function partsEndingAt(tokens: readonly Token[], index: number): string[] {
  const name = nameOf(tokens[index]);
  if (name === undefined) return [];
  return tokens[index - 1]?.key === "." ? [...partsEndingAt(tokens, index - 2), name] : [name];
}

/** Reads the statement in which a name starts at `offset`. It is unfinished, so it cannot be parsed. */
export function contextAt(text: string, offset: number, dialect: Dialect): CursorContext {
  const tokens = tokensAround(text, offset, dialect);
  const before = tokens.findLastIndex(({ end }) => end <= offset);
  const mentions = tokens.flatMap((token, index) => {
    const next = tokens[index + 1];
    if (nameOf(token) === undefined || next?.key === "." || token.start === offset) return [];
    return { parts: partsEndingAt(tokens, index), alias: nameOf(next?.key === "AS" ? tokens[index + 2] : next) };
  });
  return { qualifier: tokens[before]?.key === "." ? partsEndingAt(tokens, before - 1) : [], mentions };
}
