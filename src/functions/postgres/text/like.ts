/** LIKE and ILIKE, whose escape is the backslash unless ESCAPE names another. */

import { VARCHAR } from "../../../types/sql-type.ts";
import type { FormContext, Operand, ScalarFunction } from "../../definition.ts";
import { operand, scalar } from "../../definition.ts";
import { scriptFunction } from "../../script-function.ts";
import { characterCount, invalidArgument, raise } from "../../text/forms.ts";

export const LIKE_TESTS = {
  "$~~": { keyword: "LIKE", negated: false },
  "$!~~": { keyword: "LIKE", negated: true },
  "$~~*": { keyword: "ILIKE", negated: false },
  "$!~~*": { keyword: "ILIKE", negated: true },
} as const;

/** The pattern with a backslash in place of its own escape. An empty marker turns escapes off. */
export function withBackslashEscapes(pattern: string, marker: string): string {
  if (characterCount(marker) > 1) throw invalidArgument("An escape must be one character, or empty");
  let result = "";
  let isEscaped = false;
  for (const character of pattern) {
    if (isEscaped) result += character;
    else result += character === marker ? "\\" : character.replace("\\", "\\\\");
    isEscaped = !isEscaped && character === marker;
  }
  return result;
}

const escapeScript = scriptFunction("like_escape", ["varchar", "varchar"], "varchar", withBackslashEscapes);

function likeEscape(_: FormContext, pattern: Operand, marker: Operand): string {
  if (marker.constant === "\\") return pattern.sql;
  const isUnused = `${marker} = '' OR (length(${marker}) = 1 AND NOT contains(${pattern}, ${marker}))`;
  return `CASE WHEN ${isUnused} THEN replace(${pattern}, '\\', '\\\\') ELSE ${escapeScript(pattern, marker)} END`;
}

const latin1Script = scriptFunction("latin1", ["varbinary"], "varchar", (bytes) =>
  Buffer.from(bytes).toString("latin1"),
);

/** What a pattern is matched against: a char with its padding, and bytes as one character each. */
export function matchedText(k: FormContext, value: Operand): Operand {
  if (value.type.kind === "varbinary") return operand(latin1Script(value), VARCHAR);
  return value.type.kind === "char" ? k.cast(value, VARCHAR) : value;
}

/** PostgreSQL notices an escape that ends the pattern only if the text reaches it. */
function matchLike(k: FormContext, keyword: string, text: Operand, pattern: string): string {
  return k.bind(pattern, (bound) => {
    const endsInEscape = `ends_with(${bound}, '\\') AND ends_with(replace(${bound}, '\\\\', ''), '\\')`;
    const failure = raise(k, invalidArgument("A pattern of LIKE cannot end with its escape character"));
    const reachesIt = `${text} ${keyword} (substr(${bound}, 1, length(${bound}) - 1) || '_%') ESCAPE '\\'`;
    return `CASE WHEN ${endsInEscape} THEN CASE WHEN ${reachesIt} THEN ${failure} WHEN ${text} IS NOT NULL THEN FALSE END
      ELSE ${text} ${keyword} ${bound} ESCAPE '\\' END`;
  });
}

/** Only its last `%` can match a char's padding. */
function ignoresPadding({ constant: pattern }: Operand, marker: Operand | undefined): boolean {
  const escapeMark = marker ? marker.constant : "\\";
  if (typeof pattern !== "string" || typeof escapeMark !== "string") return false;
  return pattern.endsWith("%") && ![" ", "_", escapeMark].some((character) => pattern.includes(character));
}

function likeOperators([name, { keyword, negated }]: [
  string,
  { keyword: string; negated: boolean },
]): ScalarFunction[] {
  const sql: ScalarFunction["sql"] = (k, value, written, marker) => {
    const pattern = matchedText(k, written);
    const escaped = marker ? likeEscape(k, pattern, matchedText(k, marker)) : pattern.sql;
    const text = value.type.kind === "char" && ignoresPadding(written, marker) ? value : matchedText(k, value);
    return `${negated ? "NOT " : ""}(${matchLike(k, keyword, text, escaped)})`;
  };
  const description = `${negated ? "NOT " : ""}${keyword}`;
  const kinds = [
    ["varchar", "varchar"],
    ["char", "varchar"],
    ...(keyword === "LIKE" ? [["varbinary", "varbinary"]] : []),
  ];
  return kinds.flatMap(([value, pattern]) => {
    const options = { mayFail: true, javascript: value === "varbinary" || undefined };
    return [
      scalar(`${name}(${value}, ${pattern}): boolean`, description, sql, options),
      scalar(`${name}(${value}, ${pattern}, ${pattern}): boolean`, `${description} with ESCAPE`, sql, options),
    ];
  });
}

export const POSTGRES_LIKE_FUNCTIONS: readonly ScalarFunction[] = [
  ...Object.entries(LIKE_TESTS).flatMap(likeOperators),
  scalar("like_escape(varchar, varchar): varchar", "A pattern of LIKE with a backslash for its escape", likeEscape, {
    mayFail: true,
    javascript: "a pattern that uses the escape",
  }),
];
