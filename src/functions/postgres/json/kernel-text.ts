/** The kernel's JSON functions rewrite what they read. These pieces of SQL get the exact text out of them. */

import type { Sql } from "../../collection/lists.ts";
import { bindOnce } from "../../collection/lists.ts";
import type { FormContext, Operand } from "../../definition.ts";
import { AFTER_VALUE, anyInTurn, ifContains, mayBeLenient, stringFromJson } from "../../json/kernel-json.ts";
import { scriptFunction } from "../../script-function.ts";
import { canonicalJsonb, readJsonb, writeJsonb } from "./document.ts";

/**
 * Texts that the kernel may read otherwise than PostgreSQL: with a trailing comma, NaN, Infinity, a negative zero, a huge
 * exponent or U+0000. A false match inside a string only costs time.
 */
export const mayBeMisread = (text: Sql): string =>
  anyInTurn(
    mayBeLenient(text),
    `contains(${text}, '\\u0000')`,
    ifContains(text, ["-0"], String.raw`-0(?:\.0+)?${AFTER_VALUE}`),
    ifContains(text, ["e", "E"], String.raw`(?i)e[+-]?\d{3,}${AFTER_VALUE}`),
  );

export const isPlainlyJson = (text: Sql): string => `(json_valid(${text}) AND NOT ${mayBeMisread(text)})`;

/** The kernel leaves a number as it is written only if no double can hold it. So 0.50 passes through as 10.50e98765. */
const OVERFLOW = "e98765";

/** `change` of the JSON where it passes the test, which is far quicker than a change that finds nothing to do. */
const changeIf = (json: Sql, test: (json: string) => string, change: (json: string) => string): string =>
  `invoke(lambda piece: CASE WHEN ${test("piece")} THEN ${change("piece")} ELSE piece END, CAST(${json} AS VARCHAR))`;

export const protectNumbers = (json: Sql): string =>
  changeIf(
    json,
    (text) => `contains(${text}, '.')`,
    (text) => String.raw`regexp_replace(${text}, '((?:^|[:,\[])\s*-?)(\d+\.\d+)\b', '\11\2${OVERFLOW}', 'g')`,
  );

const restoreNumbers = (json: Sql): string =>
  changeIf(
    json,
    (text) => `contains(${text}, '${OVERFLOW}')`,
    (text) => String.raw`regexp_replace(${text}, '1(\d+\.\d+)${OVERFLOW}', '\1', 'g')`,
  );

/** NULL unless the value is a number that was protected. */
export const restoreNumber = (json: Sql): string =>
  `nullif(replace(regexp_replace(regexp_extract(${json}, '^-?1.*${OVERFLOW}$'), '1', ''), '${OVERFLOW}', ''), '')`;

/** Indenting takes the square of a document's depth. */
const MAX_INDENTED_BYTES = 16_384;

/** With a space after each comma and colon, as jsonb has. A string holds no line break of its own. */
const withSpaces = (json: Sql): string =>
  changeIf(
    json,
    (text) => `ascii(${text}) IN (91, 123)`,
    (text) => String.raw`regexp_replace(replace(json_pretty(${text}), e',\n', e', \n'), '\n *', '', 'g')`,
  );

/** Whether the kernel may not give back the parts of a jsonb value as they are: it writes `\u001f` in capitals. */
const mayBeRewritten = (jsonb: Sql): string => `(contains(${jsonb}, '\\u00') OR contains(${jsonb}, '${OVERFLOW}'))`;

/**
 * `build` gets a function that makes a protected part, as the kernel writes it, exact again. That is possible for jsonb, and for
 * json that is compact or spaced as jsonb is, which shows in that the kernel can give back the whole.
 */
export function inOwnLayout(
  json: Sql,
  isJsonb: boolean,
  build: (layOut: (part: string) => string) => string,
  otherwise: string,
): string {
  const compact = (part: string): string => restoreNumbers(part);
  const spaced = (part: string): string => restoreNumbers(withSpaces(part));
  const ifWhole = (layOut: typeof compact): string =>
    `WHEN TRY(${layOut(`json(${protectNumbers(json)})`)}) = ${json} THEN ${build(layOut)}`;
  const inKernel = isJsonb ? `ELSE ${build(spaced)}` : `${ifWhole(compact)} ${ifWhole(spaced)} ELSE ${otherwise}`;
  return `CASE WHEN strlen(${json}) > ${MAX_INDENTED_BYTES} OR ${mayBeRewritten(json)} THEN ${otherwise} ${inKernel} END`;
}

/** The items or values of a document. Without the cast, a constant NULL would be no list to the kernel. */
export const childrenAt = (json: Sql, wildcard: "$[*]" | "$.*"): string =>
  `CAST(json_extract(${json}, '${wildcard}') AS VARCHAR[])`;

const quoteScript = scriptFunction("pg_json_string", ["varchar"], "varchar", (text) => JSON.stringify(text));

/** The kernel's JSON of a value, which differs only in that it writes `\u001f` in capitals. */
export const kernelJsonOr = (k: FormContext, value: Sql, exact: string): string =>
  bindOnce(
    k,
    `CAST(to_json(${value}) AS VARCHAR)`,
    (json) => `CASE WHEN contains(${json}, '\\u00') THEN ${exact} ELSE ${json} END`,
  );

export const jsonString = (k: FormContext, text: Sql): string =>
  k.bind(`${text}`, (bound) => kernelJsonOr(k, bound, quoteScript(bound)));

/** A string's contents, NULL for null, and any other value as it is written. */
export const unquoted = (json: Sql): string =>
  `(CASE WHEN starts_with(${json}, '"') THEN ${stringFromJson(json)} ELSE nullif(${json}, 'null') END)`;

/** A json value may have white space around it. Looking for that is far quicker than trimming. */
export function trimmed({ sql, type }: Operand): string {
  if (type.kind === "jsonb") return sql;
  return `invoke(lambda padded: CASE WHEN ascii(padded) > 32 AND ${["' '", "chr(9)", "chr(10)", "chr(13)"].map((space) => `NOT suffix(padded, ${space})`).join(" AND ")}
    THEN padded ELSE trim(padded, e' \\t\\r\\n') END, ${sql})`;
}

export const jsonbScript = scriptFunction("pg_jsonb", ["varchar"], "varchar", canonicalJsonb);

const validJsonbScript = scriptFunction("pg_valid_jsonb", ["varchar"], "varchar", (json) =>
  writeJsonb(readJsonb(json)),
);

/** The kernel checks a text on all of its threads, which leaves JavaScript only the order of the keys. */
export const jsonbOfText = (text: Sql): string =>
  `CASE WHEN ${isPlainlyJson(text)} THEN ${validJsonbScript(text)} ELSE ${jsonbScript(text)} END`;
