/**
 * Where the kernel's JSON functions differ from Trino's. Patterns detect the rare texts that may be affected, and only
 * those go to JavaScript. A false match inside a string only costs time.
 */

import { bindOnce, type Sql, transformList } from "../collection/lists.ts";
import type { FormContext } from "../definition.ts";
import { quoteText } from "../representation.ts";
import { scriptFunction } from "../script-function.ts";
import { MAX_DEPTH, parseJson } from "./document.ts";
import { escapeSurrogates, writeJson } from "./writing.ts";

const BEFORE_VALUE = String.raw`(?:^|[:,\[])\s*`;
const SURROGATE_PAIR = String.raw`[\x{10000}-\x{10FFFF}]`;

const regexpTest =
  (pattern: string) =>
  (text: Sql): string =>
    `regexp_matches(${text}, '${pattern}')`;

export const hasSurrogatePair = regexpTest(SURROGATE_PAIR);

export const AFTER_VALUE = String.raw`\s*(?:[,\]}]|$)`;

const hasTrailingComma = regexpTest(String.raw`,\s*[\]}]`);

/** Tries the pattern only on a text with one of the parts, which are far quicker to look for. */
export const ifContains = (text: Sql, parts: readonly string[], pattern: string): string =>
  `CASE WHEN ${parts.map((part) => `contains(${text}, '${part}')`).join(" OR ")} THEN ${regexpTest(pattern)(text)} END`;

/** Whether any of the tests holds. Of an OR, the kernel would compute every term. */
export const anyInTurn = (...tests: string[]): string =>
  `(CASE ${tests.map((test) => `WHEN ${test} THEN TRUE`).join(" ")} ELSE FALSE END)`;

/**
 * The kernel accepts a trailing comma, NaN and Infinity. It skips ahead to the first character of a pattern that has
 * only one, so two such patterns take half the time of one with both.
 */
export const mayBeLenient = (text: Sql): string =>
  anyInTurn(hasTrailingComma(text), ifContains(text, ["n", "N"], `(?i)n(?:an|f|finity)${AFTER_VALUE}`));

/** The kernel has no limit on nesting. A short text cannot pass Trino's, nor can one with few brackets. */
export const mayBeTooDeep = (text: Sql): string =>
  `(CASE WHEN strlen(${text}) > ${2 * MAX_DEPTH} THEN strlen(${text}) - strlen(replace(replace(${text}, '[', ''), '{', '')) > ${MAX_DEPTH} ELSE FALSE END)`;

/** Whether the text may have one of the keys twice, of which the kernel would take the first. */
export const mayRepeatKey = (text: Sql, keys: readonly string[]): string =>
  `(${[`contains(${text}, '\\')`, ...keys.map((key) => isSpelledTwice(text, key))].join(" OR ")})`;

export const mayMislead = (text: Sql, keys: readonly string[]): string =>
  anyInTurn(mayBeLenient(text), mayRepeatKey(text, keys));

/** Whether the object at the path, if there is one, has any key twice. */
export const repeatsKeyAt = (text: Sql, path: string): string =>
  `list_unique(json_keys(${text}, ${path})) < len(json_keys(${text}, ${path}))`;

/** Whether any object has a key twice, in JSON whose keys are sorted. */
export function repeatsAnyKey(k: FormContext, sorted: Sql): string {
  const repeats = (keys: string): string =>
    `list_contains(${transformList(k, keys, (key, place) => `${key} = list_extract(${keys}, ${place} + 1)`)}, TRUE)`;
  // The path leaves out the root.
  const objects = `json_keys('[' || ${sorted} || ']', '$.**')`;
  return `(CASE WHEN contains(${sorted}, '{') THEN list_contains(${transformList(k, objects, repeats)}, TRUE) ELSE FALSE END)`;
}

/** LIKE is quick only without `_` and without an escape, so any text may stand where the key has one. */
function isSpelledTwice(json: Sql, key: string): string {
  const written = JSON.stringify(key).replaceAll("_", "%");
  return `(${json} LIKE ${quoteText(`%${written}%${written}%`)})`;
}

/** A number as it is written after the key, if that key is spelled only once in the document and has no exponent. */
export function numberAfterKey(json: Sql, key: string): string {
  const number = String.raw`regexp_extract(split_part(${json}, ${quoteText(JSON.stringify(key))}, 2), '^\s*:\s*(-?[\d.]+)[\s,}]', 1)`;
  return `CASE WHEN NOT ${mayRepeatKey(json, [key])} THEN invoke(lambda digits: nullif(digits, ''), ${number}) END`;
}

/** Whether a number has a point or an exponent. */
export const hasFraction = (number: Sql): string =>
  `(contains(${number}, '.') OR contains(${number}, 'e') OR contains(${number}, 'E'))`;

/** Whether a number that the kernel has written must have been spelled so. It writes `-0` as `0`. */
export const isSpelledAsWritten = (number: Sql, document: Sql): string =>
  `(NOT ${hasFraction(number)} AND (${number} <> '0' OR NOT contains(${document}, '-0')))`;

/** The kernel reformats `1.50`, `1e2`, `-0`, and numbers that are very small or long. */
export const mayReformatNumber = regexpTest(
  String.raw`${BEFORE_VALUE}(?:-0\b|-?(?:\d+\.\d+0\b|[\d.]+[eE]|0\.0000|[\d.]{17}))`,
);

export const differsFromTrino = regexpTest(
  String.raw`${SURROGATE_PAIR}|${BEFORE_VALUE}-?(?:\d{8,}\.|0\.000|[\d.]+[eE])`,
);

const rewriteScript = scriptFunction("json_rewrite", ["varchar"], "varchar", (text) => {
  const node = parseJson(text);
  return node ? writeJson(node) : null;
});

/** JSON that the kernel has read and written, as Trino would have written it. */
export const toTrinoJson = (k: FormContext, json: Sql): string =>
  bindOnce(
    k,
    `CAST(${json} AS VARCHAR)`,
    (text) => `CASE WHEN ${differsFromTrino(text)} THEN ${rewriteScript(text)} ELSE ${text} END`,
  );

const escapeScript = scriptFunction("json_escape", ["varchar"], "varchar", escapeSurrogates);

export const stringToJson = (text: Sql): string =>
  `(CASE WHEN strlen(${text}) - length(${text}) > 2 AND ${hasSurrogatePair(text)} THEN ${escapeScript(`to_json(${text})::VARCHAR`)} ELSE to_json(${text})::VARCHAR END)`;

export const stringFromJson = (json: Sql): string => `json_extract_string(${json}, '$')`;
