/** JSON_ARRAY and JSON_OBJECT. Their first argument says whether NULL is kept, and their values are JSON text. */
import { present, SkeinError } from "../../types/errors.ts";
import { isNumeric, VARCHAR } from "../../types/sql-type.ts";
import { type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { scriptFunction } from "../script-function.ts";
import { tryReadJson } from "./document.ts";
import { toJson } from "./to-json.ts";
import { withoutRepeats, writeJson } from "./writing.ts";

const invalid = (message: string): SkeinError => new SkeinError("INVALID_FUNCTION_ARGUMENT", message);

const compactScript = scriptFunction("json_text", ["varchar"], "varchar", (text) => {
  const node = tryReadJson(text, (reader) => reader.value());
  if (!node) throw invalid(`Cannot convert value to JSON: '${text}'`);
  return writeJson(node, { arrange: withoutRepeats });
});

/** Trino writes the members in the order of a Java HashMap. */
function inHashOrder(keys: readonly string[]): string[] {
  let buckets = 16;
  while (keys.length > buckets * 0.75) buckets *= 2;
  const bucketOf = (key: string): number => {
    const hash = key.split("").reduce((sum, unit) => (Math.imul(sum, 31) + unit.charCodeAt(0)) | 0, 0);
    return (hash ^ (hash >>> 16)) & (buckets - 1);
  };
  return keys.toSorted((a, b) => bucketOf(a) - bucketOf(b));
}

const objectScript = scriptFunction("json_object", ["array(varchar)"], "varchar", (parts) => {
  const members = new Map<string, string>();
  for (let index = 0; index < parts.length; index += 2) {
    const key = parts[index];
    const value = parts[index + 1];
    if (typeof key !== "string") throw invalid("A key of JSON_OBJECT cannot be NULL");
    if (typeof value !== "string") continue;
    if (members.has(key)) throw invalid(`JSON_OBJECT has the key '${key}' twice`);
    members.set(key, value);
  }
  const writeMember = (key: string): string =>
    `${writeJson({ kind: "string", text: key })}:${present(members.get(key))}`;
  return `{${inHashOrder([...members.keys()])
    .map(writeMember)
    .join(",")}}`;
});

const applyNullClause = (keepsNull: Operand, json: Operand): string =>
  keepsNull.constant ? `coalesce(${json}, 'null')` : json.sql;

export const JSON_CONSTRUCTORS: readonly ScalarFunction[] = [
  scalar("$json_item(any): varchar", "A number or boolean as JSON, and anything else as a string", (k, value) => {
    const isPlain = isNumeric(value.type) || value.type.kind === "boolean";
    return `${toJson(k, isPlain ? value : k.cast(value, VARCHAR))}`;
  }),
  scalar("$json_text(varchar): varchar", "FORMAT JSON", (_, text) => compactScript(text), {
    mayFail: true,
    javascript: true,
  }),
  ...["boolean", "boolean, varchar..."].flatMap((parameters) => [
    scalar(
      `$json_array(${parameters}): varchar`,
      "JSON_ARRAY",
      (_, keepsNull, ...items) =>
        `'[' || concat_ws(',', ${["NULL", ...items.map((item) => applyNullClause(keepsNull, item))].join(", ")}) || ']'`,
      { calledOnNull: true },
    ),
    scalar(
      `$json_object(${parameters}): varchar`,
      "JSON_OBJECT, of each key followed by its value",
      (_, keepsNull, ...parts) =>
        objectScript(
          `[${parts.map((part, index) => (index % 2 === 0 ? part : applyNullClause(keepsNull, part))).join(", ")}]`,
        ),
      { calledOnNull: true, mayFail: true, javascript: true },
    ),
  ]),
];
