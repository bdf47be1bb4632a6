/**
 * Where the kernel's JSON functions differ from Trino's. Patterns detect the rare texts that may be affected, and only
 * those go to JavaScript. A false match inside a string only costs time.
 */
import { bindOnce, type Sql } from "../collection/lists.ts";
import type { FormContext } from "../definition.ts";
import { scriptFunction } from "../script-function.ts";
import { parseJson } from "./document.ts";
import { escapeSurrogates, writeJson } from "./writing.ts";

const BEFORE_VALUE = String.raw`(?:^|[:,\[])\s*`;
const SURROGATE_PAIR = String.raw`[\x{10000}-\x{10FFFF}]`;

const regexpTest =
  (pattern: string) =>
  (text: Sql): string =>
    `regexp_matches(${text}, '${pattern}')`;

/** The kernel accepts a trailing comma, NaN and Infinity. */
export const mayBeLenient = regexpTest(String.raw`,\s*[\]}]|${BEFORE_VALUE}-?(?i:nan|inf(?:inity)?)\s*(?:[,\]}]|$)`);

/** The kernel reformats `1.50`, `1e2`, `-0`, and numbers that are very small or long. */
export const mayReformatNumber = regexpTest(
  String.raw`${BEFORE_VALUE}(?:-0\b|-?(?:\d+\.\d+0\b|[\d.]+[eE]|0\.0000|[\d.]{17}))`,
);

const differsFromTrino = regexpTest(String.raw`${SURROGATE_PAIR}|${BEFORE_VALUE}-?(?:\d{8,}\.|0\.000|[\d.]+[eE])`);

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
  `(CASE WHEN ${regexpTest(SURROGATE_PAIR)(text)} THEN ${escapeScript(`to_json(${text})::VARCHAR`)} ELSE to_json(${text})::VARCHAR END)`;

export const stringFromJson = (json: Sql): string => `json_extract_string(${json}, '$')`;
