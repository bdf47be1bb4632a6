import { SkeinError } from "../../types/errors.ts";
import { type ScalarFunction, scalar } from "../definition.ts";
import { scriptFunction } from "../script-function.ts";
import { parseJson } from "./document.ts";
import { canonicalJson } from "./writing.ts";

const jsonParse = scriptFunction("json_parse", ["varchar"], "varchar", (text) => {
  const json = canonicalJson(text);
  if (json === undefined) throw new SkeinError("INVALID_FUNCTION_ARGUMENT", `Cannot convert value to JSON: '${text}'`);
  return json;
});

const isScalar = scriptFunction("is_json_scalar", ["varchar"], "boolean", (text) => {
  const node = parseJson(text);
  if (!node) throw new SkeinError("INVALID_FUNCTION_ARGUMENT", `Invalid JSON value: ${text}`);
  return "text" in node;
});

const PARSES = { mayFail: true, javascript: true } as const;

export const JSON_TEXT_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("json_parse(varchar): json", "The JSON value that the text spells", (_, text) => jsonParse(text), {
    ...PARSES,
    fold: ([text]) => canonicalJson(String(text?.value)),
  }),
  scalar("json_format(json): varchar", "The text of a JSON value", (_, json) => json.sql, {
    fold: ([json]) => json?.value,
  }),
  ...["varchar", "json"].map((input) =>
    scalar(
      `is_json_scalar(${input}): boolean`,
      "Whether the JSON is neither an array nor an object",
      (_, text) => isScalar(text),
      PARSES,
    ),
  ),
];
