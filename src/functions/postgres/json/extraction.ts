/** The operators that read a part of a document. */

import { jsonItems, jsonMembers, plainText } from "../../../types/json-text.ts";
import { arrayOf, VARCHAR } from "../../../types/sql-type.ts";
import type { Sql } from "../../collection/lists.ts";
import { bindOnce, joinTexts, transformList, unlessNull } from "../../collection/lists.ts";
import type { FormContext, Operand, ScalarFunction } from "../../definition.ts";
import { operand, scalar } from "../../definition.ts";
import { hasFraction, mayRepeatKey, numberAfterKey, repeatsKeyAt, stringFromJson } from "../../json/kernel-json.ts";
import type { SimplePath } from "../../json/simple-path.ts";
import { quoteText } from "../../representation.ts";
import { scriptFunction } from "../../script-function.ts";
import { canonicalJsonb, checkEscapes, indexInStep } from "./document.ts";
import { inOwnLayout, isPlainlyJson, mayBeMisread, protectNumbers, restoreNumber, unquoted } from "./kernel-text.ts";

/** A text that is read as jsonb need not be made canonical for one of its parts. */
export type Source = "json" | "jsonb" | "text";

/** A key, an index, or a step of `#>`, which is either. */
type Step = { readonly key: string } | { readonly index: number } | string;

function childAt(json: string, step: Step): string | undefined {
  if (json.startsWith("{")) {
    const key = typeof step === "string" ? step : "key" in step && step.key;
    return jsonMembers(json).findLast(([name]) => name === key)?.[1];
  }
  const index = typeof step === "string" ? indexInStep(step) : "index" in step ? step.index : undefined;
  return json.startsWith("[") && index !== undefined ? jsonItems(json).at(index) : undefined;
}

const partScript = scriptFunction(
  "pg_json_part",
  ["varchar", "varchar", "boolean", "boolean"],
  "varchar",
  (text, path, isText, asText) => {
    let part: string | undefined = isText ? canonicalJsonb(text) : checkEscapes(text).trim();
    for (const step of JSON.parse(path) as (Step | null)[]) {
      if (part === undefined || step === null) return null;
      part = childAt(part, step);
    }
    if (part === undefined) return null;
    return asText ? plainText(part) : part;
  },
);

export interface Path {
  /** The SQL of a JSON pointer, for the kernel. */
  readonly pointer: string;
  /** The SQL of the steps as JSON, for JavaScript. */
  readonly steps: string;
  /** If it has only keys, and they are constants. */
  readonly keys?: readonly string[];
  /** A condition under which the pointer does not mean the steps. */
  readonly isUnusual?: string;
  /** A condition under which an object on the way may have the wanted key twice. The kernel would take the first. */
  readonly mayRepeatKey: (document: Sql) => string;
}

const pointerStep = (key: Sql): string => `'/' || replace(replace(${key}, '~', '~0'), '/', '~1')`;

export const pointerOf = (keys: readonly string[]): string =>
  quoteText(keys.map((key) => `/${key.replaceAll("~", "~0").replaceAll("/", "~1")}`).join(""));

/** Keys of objects. Only the first may look like an index, and then the caller must know that it has an object. */
export function keyPath(keys: readonly string[]): Path {
  const repeats = (document: Sql, key: string, depth: number): string =>
    `CASE WHEN ${mayRepeatKey(document, [key])} THEN ${repeatsKeyAt(document, pointerOf(keys.slice(0, depth)))} END`;
  return {
    pointer: pointerOf(keys),
    keys,
    steps: quoteText(JSON.stringify(keys.map((key) => ({ key })))),
    mayRepeatKey: (document) => keys.map((key, depth) => repeats(document, key, depth)).join(" OR "),
  };
}

function pathOfKey(document: Sql, key: Operand): Path {
  const isUnusual = `NOT starts_with(ltrim(${document}), '{')`;
  if (typeof key.constant === "string") {
    return { ...keyPath([key.constant]), isUnusual: indexInStep(key.constant) === undefined ? undefined : isUnusual };
  }
  return {
    pointer: `(${pointerStep(key)})`,
    steps: `CAST(to_json([{key: ${key}}]) AS VARCHAR)`,
    isUnusual,
    mayRepeatKey: (text) => repeatsKeyAt(text, "''"),
  };
}

const pathOfIndex = (index: Operand): Path => ({
  pointer: `(CASE WHEN ${index} < 0 THEN '$[#' ELSE '$[' END || ${index} || ']')`,
  steps: `('[{"index":' || ${index} || '}]')`,
  mayRepeatKey: () => "FALSE",
});

function pathOfSteps(k: FormContext, steps: Operand): Path {
  const pointerTo = (list: Sql): string => joinTexts(transformList(k, list, pointerStep), "''");
  const isOdd = (step: string): string => String.raw`${step} IS NULL OR regexp_matches(${step}, '^[-+\s0]\s*[-+]?\d')`;
  return {
    pointer: pointerTo(steps),
    steps: `CAST(to_json(${steps}) AS VARCHAR)`,
    isUnusual: `(${steps} IS NULL OR list_bool_or(${transformList(k, steps, isOdd)}))`,
    mayRepeatKey: (document) =>
      `list_bool_or(${transformList(k, `range(len(${steps}))`, (depth) => repeatsKeyAt(document, pointerTo(`list_slice(${steps}, 1, ${depth})`)))})`,
  };
}

/** Whether the kernel may not find the part that PostgreSQL finds at the path. A json value has been checked already. */
export function needsScript(document: Sql, source: Source, paths: readonly Path[]): string {
  const unusual = paths.flatMap(({ isUnusual }) => isUnusual ?? []).join(" OR ") || "FALSE";
  const repeats = paths.map((path) => path.mayRepeatKey(document)).join(" OR ");
  if (source === "jsonb") return unusual;
  const hasBadEscape = `CASE WHEN contains(${document}, '\\') THEN contains(${document}, '\\u0000') OR NOT json_valid(${document}) END`;
  const isMisread = source === "text" ? `NOT ${isPlainlyJson(document)}` : hasBadEscape;
  return `CASE WHEN ${isMisread} THEN TRUE ELSE ${unusual} OR ${repeats} END`;
}

/** Of JSON that the kernel has written, and that is no string. */
const isIntegerOrWord = (part: string): string =>
  `(${part} IN ('true', 'false', 'null') OR ascii(${part}) < 58 AND NOT ${hasFraction(part)})`;

/** The part at a path, as JSON or as text. The kernel gives strings and integers as they are; the rest takes more work. */
function extractPart(k: FormContext, document: Sql, source: Source, path: Path, asText: boolean): string {
  const script = partScript(document, path.steps, `${source === "text"}`, `${asText}`);
  const exact = `json_extract(${protectNumbers(document)}, ${path.pointer})`;
  const container =
    source === "text" ? "NULL" : inOwnLayout(document, source === "jsonb", (layOut) => layOut(exact), "NULL");
  const lastKey = path.keys?.at(-1);
  const number = `coalesce(${lastKey === undefined ? "" : `${numberAfterKey(document, lastKey)}, `}${restoreNumber(exact)})`;
  const finish = (part: string): string => {
    const string = asText
      ? stringFromJson(part)
      : `CASE WHEN NOT contains(${source === "json" ? document : part}, '\\') THEN ${part} END`;
    const isMisread = source === "json" ? `WHEN ${mayBeMisread(document)} THEN NULL` : "";
    const inKernel = `CASE WHEN starts_with(${part}, '"') THEN ${string}
      WHEN ${part} <> '0' AND ${isIntegerOrWord(part)} THEN ${part} ${isMisread} WHEN ${part} = '0' THEN '0'
      WHEN starts_with(${part}, '{') OR starts_with(${part}, '[') THEN ${container} ELSE ${number} END`;
    return `CASE WHEN ${asText ? `${part} <> 'null'` : `${part} IS NOT NULL`} THEN coalesce(${inKernel}, ${script}) END`;
  };
  const found = bindOnce(k, `CAST(json_extract(${document}, ${path.pointer}) AS VARCHAR)`, finish);
  return `CASE WHEN ${needsScript(document, source, [path])} THEN ${script} ELSE ${found} END`;
}

/** The value at a path that is followed strictly, or NULL. */
export function jsonbAt(k: FormContext, jsonb: Operand, { whole, steps }: SimplePath): string {
  const path = { pointer: whole, steps: quoteText(JSON.stringify(steps)), mayRepeatKey: () => "FALSE" };
  return extractPart(k, jsonb, "jsonb", path, false);
}

const sourceOf = ({ type }: Operand): Source => (type.kind === "json" || type.kind === "jsonb" ? type.kind : "text");

const extract = (k: FormContext, document: Operand, path: Path): string =>
  extractPart(k, document, sourceOf(document), path, k.result.kind === "varchar");

const byKey = (k: FormContext, document: Operand, key: Operand): string =>
  unlessNull([key], extract(k, document, pathOfKey(document, key)));

/** To jsonb, a scalar is an array of itself. */
function byIndex(k: FormContext, document: Operand, index: Operand): string {
  const item = extract(k, document, pathOfIndex(index));
  if (document.type.kind === "json") return item;
  const itself = k.result.kind === "varchar" ? unquoted(document) : document;
  return `CASE WHEN starts_with(${document}, '[') THEN ${item} WHEN ${index} IN (0, -1) AND NOT starts_with(${document}, '{') THEN ${itself} END`;
}

const bySteps = (k: FormContext, document: Operand, steps: Operand): string =>
  extract(k, document, pathOfSteps(k, steps));

const byArguments = (k: FormContext, document: Operand, ...steps: Operand[]): string =>
  bySteps(k, document, operand(`[${steps.join(", ")}]`, arrayOf(VARCHAR)));

const byKeys = (k: FormContext, document: Operand, ...keys: Operand[]): string =>
  extract(k, document, keyPath(keys.map(({ constant }) => String(constant))));

const OPTIONS = { javascript: "objects and arrays inside json, and unusual escapes or numbers" };

export const JSON_EXTRACTION: readonly ScalarFunction[] = [
  ...["json", "jsonb"].flatMap((type) => [
    scalar(`$->(${type}, varchar): ${type}`, "An object's value", byKey, OPTIONS),
    scalar(`$->(${type}, integer): ${type}`, "An array's item, counted from 0", byIndex, OPTIONS),
    scalar(`$->>(${type}, varchar): varchar`, "An object's value, as text", byKey, OPTIONS),
    scalar(`$->>(${type}, integer): varchar`, "An array's item, as text", byIndex, OPTIONS),
    scalar(`$#>(${type}, array(varchar)): ${type}`, "The value at a path", bySteps, OPTIONS),
    scalar(`$#>>(${type}, array(varchar)): varchar`, "The value at a path, as text", bySteps, OPTIONS),
    scalar(`${type}_extract_path(${type}, varchar...): ${type}`, "The value at a path", byArguments, OPTIONS),
    scalar(
      `${type}_extract_path_text(${type}, varchar...): varchar`,
      "The value at a path, as text",
      byArguments,
      OPTIONS,
    ),
  ]),
  scalar("$json_keys_path(any, varchar...): any", "The value under constant keys, none of them a number", byKeys, {
    ...OPTIONS,
    mayFail: ([document]) => document?.type.kind === "varchar",
  }),
];
