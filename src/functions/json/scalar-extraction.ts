/** json_extract_scalar, and the forms of it that the optimizer brings in to parse a text only once. */

import { present } from "../../types/errors.ts";
import { isText, VARCHAR } from "../../types/sql-type.ts";
import { bindOnce, once } from "../collection/lists.ts";
import type { FormContext, Operand, ScalarFunction } from "../definition.ts";
import { scalar } from "../definition.ts";
import { scriptFunction } from "../script-function.ts";
import { BY_PATH, constantPointer, constantSteps, isKernelPath, partsAt } from "./extraction.ts";
import {
  differsFromTrino,
  isSpelledAsWritten,
  mayBeLenient,
  mayBeTooDeep,
  mayMislead,
  mayReformatNumber,
  numberAfterKey,
} from "./kernel-json.ts";
import { isIndex, valueAtPath } from "./path.ts";
import { parseScript } from "./text.ts";

const scalarScript = scriptFunction("json_extract_scalar", ["varchar", "varchar"], "varchar", (text, path) => {
  const node = valueAtPath(text, path);
  return node && "text" in node && node.kind !== "null" ? node.text : null;
});

/** What one path gives where the kernel's answer will not do. */
interface Fallbacks {
  /** For a text that the kernel cannot read, or that is unusual. */
  readonly ofDocument: string;
  /** For what looks like a number that the kernel may have respelled. */
  readonly ofNumber: (found: string) => string;
}

/** The scalar at each path, put together by `combine`. The kernel's text of a string can look like any other value. */
function readScalars(
  k: FormContext,
  text: Operand,
  paths: readonly Operand[],
  isUnusual: string,
  fallbacks: (path: Operand) => Fallbacks,
  combine: (scalars: string[]) => string,
): string {
  const pointers = paths.map((path) => present(constantPointer(path)));
  return once(k, [partsAt("json_extract_string", text, pointers), isUnusual], (parts, unusual) => {
    const scalars = paths.map((path, index) => {
      const { ofDocument, ofNumber } = fallbacks(path);
      const isString = `starts_with(json_value(${text}, ${pointers[index]}), '"')`;
      const scalar = bindOnce(
        k,
        `list_extract(${parts}, ${index + 1})`,
        (found) => `CASE WHEN ascii(${found}) IN (91, 123) THEN CASE WHEN ${isString} THEN ${found} END
          WHEN ascii(${found}) BETWEEN 45 AND 57 AND NOT ${isSpelledAsWritten(found, text)}
          AND regexp_full_match(${found}, '[-+.eE\\d]+') THEN ${ofNumber(found)} ELSE ${found} END`,
      );
      return `CASE WHEN ${parts} IS NULL OR ${unusual} THEN ${ofDocument} ELSE ${scalar} END`;
    });
    return combine(scalars);
  });
}

/** A number keeps the spelling that it has in the text. */
function asWritten(text: Operand, path: Operand): Fallbacks {
  const exact = scalarScript(text, path);
  const key = constantSteps(path)?.at(-1);
  const afterKey = key === undefined || isIndex(key) ? "NULL" : numberAfterKey(text, key);
  return {
    ofDocument: exact,
    ofNumber: (found) => `coalesce(${afterKey}, CASE WHEN ${mayReformatNumber(text)} THEN ${exact} ELSE ${found} END)`,
  };
}

function extractScalar(k: FormContext, text: Operand, path: Operand): string {
  if (!isKernelPath(path)) return scalarScript(text, path);
  return readScalars(k, text, [path], mayBeLenient(text), () => asWritten(text, path), String);
}

const extractScalars = (k: FormContext, text: Operand, ...paths: Operand[]): string =>
  readScalars(
    k,
    text,
    paths,
    mayBeLenient(text),
    (path) => asWritten(text, path),
    (all) => `[${all.join(", ")}]`,
  );

/** The order of keys does not matter to one value, and the kernel respells ordinary numbers as json_parse does. */
function extractParsedScalar(k: FormContext, text: Operand, path: Operand): string {
  const isUnusual = `${mayMislead(text, present(constantSteps(path)))} OR ${mayBeTooDeep(text)}`;
  const fallbacks: Fallbacks = {
    ofDocument: k.call("json_extract_scalar", k.call("json_parse", text), path).sql,
    ofNumber: (found) =>
      `CASE WHEN ${differsFromTrino(found)} THEN ${scalarScript(parseScript(text), path)} ELSE ${found} END`,
  };
  return readScalars(k, text, [path], isUnusual, () => fallbacks, String);
}

export const SCALAR_EXTRACTIONS: readonly ScalarFunction[] = [
  ...["varchar", "json"].map((input) =>
    scalar(
      `json_extract_scalar(${input}, varchar): varchar`,
      "The string, number or boolean at a path, as text",
      extractScalar,
      {
        ...BY_PATH,
        returns: ([text]) => (isText(present(text)) ? present(text) : VARCHAR),
      },
    ),
  ),
  scalar("$json_scalars(any, varchar...): array(varchar)", "json_extract_scalar at each constant path", extractScalars),
  scalar(
    "$json_may_hold(any, varchar): boolean",
    "Whether the document has the quoted string, or an escape that could hide it",
    (_, text, quoted) => `contains(${text}, ${quoted}) OR contains(${text}, '\\')`,
  ),
  scalar("$json_parsed_scalar(varchar, varchar): varchar", "json_extract_scalar of json_parse", extractParsedScalar, {
    mayFail: true,
  }),
];
