/** SIMILAR TO, whose patterns have the wildcards of LIKE and the operators of regular expressions. */
import { SkeinError } from "../../types/errors.ts";
import { type ScalarFunction, scalar } from "../definition.ts";
import { quoteText } from "../representation.ts";
import { scriptFunction } from "../script-function.ts";
import { attempt, constantText, invalidArgument, raise } from "./forms.ts";

const OUTSIDE_BRACKETS: Readonly<Record<string, string>> = {
  "%": ".*",
  _: ".",
  "(": "(?:",
  ".": "\\.",
  "^": "\\^",
  $: "\\$",
};

function translateEscape(character: string | undefined): string {
  if (character === undefined) throw invalidArgument("A pattern of SIMILAR TO cannot end with its escape character");
  if (/[dswtnrfDSW]/.test(character)) return `\\${character}`;
  // PostgreSQL gives these meanings that the kernel's regular expressions do not.
  if (/[a-zA-Z\d"]/.test(character)) throw invalidArgument(`'${character}' cannot be escaped in SIMILAR TO`);
  return `\\x{${character.codePointAt(0)?.toString(16)}}`;
}

function asRegexp(pattern: string, marker: string): string {
  if ([...marker].length > 1) throw invalidArgument("Escape string must be a single character");
  const characters = [...pattern];
  let result = "";
  /** Where in the result each open bracket is: that of a set, and that of a `[:class:]` in it. */
  const brackets: number[] = [];
  for (let index = 0; index < characters.length; index++) {
    const character = characters[index] ?? "";
    if (character === marker) result += translateEscape(characters[++index]);
    else if (character === "\\") result += "\\\\";
    else {
      const open = brackets.at(-1);
      if (character === "[" && (open === undefined || characters[index + 1] === ":")) brackets.push(result.length);
      // A set that starts with ] holds it.
      if (character === "]" && open !== undefined && !/^\[\^?$/.test(result.slice(open, open + 3))) brackets.pop();
      result += open === undefined ? (OUTSIDE_BRACKETS[character] ?? character) : character;
    }
  }
  return `(?s)${result}`;
}

const regexpScript = scriptFunction("similar_pattern", ["varchar", "varchar"], "varchar", asRegexp);

export const SIMILAR_TO: ScalarFunction = scalar(
  "$similar(varchar, varchar, varchar): boolean",
  "SIMILAR TO",
  (k, value, pattern, marker) => {
    const text = constantText(pattern);
    const markerText = constantText(marker);
    const regexp =
      text === undefined || markerText === undefined
        ? regexpScript(pattern, marker)
        : attempt(() => quoteText(asRegexp(text, markerText)));
    return regexp instanceof SkeinError ? raise(k, regexp) : `regexp_full_match(${value}, ${regexp})`;
  },
  { mayFail: true, javascript: "a pattern or escape that is not a constant" },
);
