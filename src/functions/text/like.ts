import { SkeinError } from "../../types/errors.ts";
import { type FormContext, type KnownArgument, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { quoteText } from "../representation.ts";
import { scriptFunction } from "../script-function.ts";
import { attempt, constantText, invalidArgument, raise } from "./forms.ts";

/** The pattern with a backslash as its escape. The kernel allows only an ASCII one, and checks nothing that follows. */
function withBackslashes(pattern: string, marker: string): string {
  if (marker.length !== 1) throw invalidArgument("Escape string must be a single character");
  let result = "";
  for (let index = 0; index < pattern.length; index++) {
    const escaped = pattern[index] === marker;
    const character = pattern.charAt(escaped ? ++index : index);
    const isWildcard = character === "%" || character === "_";
    if (escaped && !isWildcard && character !== marker) {
      throw invalidArgument("Escape character must be followed by '%', '_' or the escape character itself");
    }
    result += (escaped && isWildcard) || character === "\\" ? `\\${character}` : character;
  }
  return result;
}

const patternScript = scriptFunction("like_pattern", ["varchar", "varchar"], "varchar", withBackslashes);

function constantPattern(pattern?: KnownArgument, marker?: KnownArgument): string | SkeinError | undefined {
  const text = constantText(pattern);
  const markerText = constantText(marker);
  return text === undefined || markerText === undefined ? undefined : attempt(() => withBackslashes(text, markerText));
}

function likeOperators(keyword: "LIKE" | "ILIKE"): ScalarFunction[] {
  const name = `$${keyword.toLowerCase()}`;
  const withEscape = (k: FormContext, value: Operand, pattern: Operand, marker: Operand): string => {
    const known = constantPattern(pattern, marker);
    if (known instanceof SkeinError) return `CAST(${raise(k, known)} AS BOOLEAN)`;
    if (known === undefined) return `${value} ${keyword} ${patternScript(pattern, marker)} ESCAPE '\\'`;
    return `${value} ${keyword} ${quoteText(known)}${known.includes("\\") ? " ESCAPE '\\'" : ""}`;
  };
  return [
    // A char gets its padding back from the coercion to varchar.
    scalar(`${name}(varchar, varchar): boolean`, keyword, (_, value, pattern) => `${value} ${keyword} ${pattern}`),
    scalar(`${name}(varchar, varchar, varchar): boolean`, `${keyword} with ESCAPE`, withEscape, {
      mayFail: ([, pattern, marker]) => typeof constantPattern(pattern, marker) !== "string",
      javascript: "a pattern or escape that is not a constant",
    }),
  ];
}

export const LIKE_OPERATORS: readonly ScalarFunction[] = [...likeOperators("LIKE"), ...likeOperators("ILIKE")];
