import { eastAsianWidth } from "get-east-asian-width";

/** Control characters, and those that reorder or break a line. Tabs and line feeds are left to the caller. */
const UNSAFE = /[^\P{Cc}\t\n]|[\u2028-\u202e\u2066-\u2069]/gu;
const ZERO_WIDTH = /[\p{Mn}\p{Me}\p{Cf}]/u;
const PLAIN_ASCII = /^[ -~]*$/;

/** Escapes what a terminal would interpret. The escapes are JSON's, so JSON text keeps its value. */
export const escapeControls = (text: string): string =>
  text.replace(UNSAFE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`);

/** The lines of a value as a table shows them. */
export const visibleLines = (text: string): string[] =>
  PLAIN_ASCII.test(text) ? [text] : escapeControls(text).replaceAll("\t", "\\t").split("\n");

const characterWidth = (character: string): number =>
  ZERO_WIDTH.test(character) ? 0 : eastAsianWidth(character.codePointAt(0) ?? 0);

/** The terminal columns that one line takes. */
export function widthOf(line: string): number {
  if (PLAIN_ASCII.test(line)) return line.length;
  let width = 0;
  for (const character of line) width += characterWidth(character);
  return width;
}

/** Cuts a line into pieces of at most `width` columns, after a space where there is one. */
export function wrap(line: string, width: number): string[] {
  if (widthOf(line) <= width) return [line];
  const pieces: string[] = [];
  let piece = "";
  let used = 0;
  for (const character of line) {
    const needed = characterWidth(character);
    while (used + needed > width && piece !== "") {
      const cut = piece.lastIndexOf(" ") + 1 || piece.length;
      pieces.push(piece.slice(0, cut));
      piece = piece.slice(cut);
      used = widthOf(piece);
    }
    piece += character;
    used += needed;
  }
  return [...pieces, piece];
}
