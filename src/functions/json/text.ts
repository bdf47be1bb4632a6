import { SkeinError } from "../../types/errors.ts";
import { type ScalarFunction, scalar } from "../definition.ts";
import { hosted } from "../hosted.ts";
import { canonicalJson } from "./document.ts";

const jsonParse = hosted("json_parse", ["varchar"], "varchar", (text) => {
  const json = canonicalJson(text);
  if (json === undefined) throw new SkeinError("INVALID_FUNCTION_ARGUMENT", `Cannot convert value to JSON: '${text}'`);
  return json;
});

export const JSON_TEXT_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("json_parse(varchar): json", "The JSON value that the text spells", (_, text) => jsonParse(text), {
    mayFail: true,
    javascript: true,
    fold: ([text]) => canonicalJson(String(text?.value)),
  }),
  scalar("json_format(json): varchar", "The text of a JSON value", (_, json) => json.sql, {
    fold: ([json]) => json?.value,
  }),
];
