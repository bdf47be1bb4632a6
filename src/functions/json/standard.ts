/** JSON_VALUE, JSON_QUERY and JSON_EXISTS, with their default answers for an empty result and for an error. */
import { present, SkeinError } from "../../types/errors.ts";
import { BOOLEAN, formatType, isNested, type SqlType, VARCHAR } from "../../types/sql-type.ts";
import type { Value } from "../../types/values.ts";
import { held } from "../collection/lists.ts";
import { canCast } from "../core/casts.ts";
import { type FormContext, type Operand, operand, type ScalarFunction, scalar } from "../definition.ts";
import { hosted } from "../hosted.ts";
import { isIntegerText, type JsonNode, reading } from "./document.ts";
import { scalarFromJson } from "./from-json.ts";
import { stringFromJson } from "./kernel-json.ts";
import { evaluatePath } from "./standard-evaluation.ts";
import { parseStandardPath, type StandardPath } from "./standard-path.ts";
import { isJsonScalar } from "./to-json.ts";
import { withoutRepeats, writeJson } from "./writing.ts";

let latest: { text: string; path: StandardPath } | undefined;

/** Nothing, if the text is not JSON or the path meets an error. */
function find(json: string, path: string): readonly JsonNode[] {
  if (latest?.text !== path) latest = { text: path, path: parseStandardPath(path) };
  const root = reading(json, (reader) => reader.value());
  return (root && evaluatePath(latest.path, root)) ?? [];
}

function findOne(json: string, path: string): JsonNode | undefined {
  const found = find(json, path);
  return found.length === 1 ? found[0] : undefined;
}

const exists = hosted("json_exists", ["varchar", "varchar"], "boolean", (json, path) => find(json, path).length > 0);

const query = hosted("json_query", ["varchar", "varchar"], "varchar", (json, path) => {
  const node = findOne(json, path);
  return node ? writeJson(node, { arrange: withoutRepeats }) : null;
});

const exceedsBigint = (text: string): boolean =>
  isIntegerText(text) && BigInt.asIntN(64, BigInt(text)) !== BigInt(text);

const scalarJson = hosted("json_value", ["varchar", "varchar"], "varchar", (json, path) => {
  const node = findOne(json, path);
  return node && "text" in node && !(node.kind === "number" && exceedsBigint(node.text)) ? writeJson(node) : null;
});

function value(k: FormContext, text: Operand, path: Operand): string {
  const { result } = k;
  const cast = (json: string): string =>
    isJsonScalar(result)
      ? scalarFromJson(k, json, result, "NULL")
      : `CASE WHEN starts_with(${json}, '"') THEN ${k.cast(operand(stringFromJson(json), VARCHAR), result)} END`;
  return held(k, scalarJson(text, path), (json) => `TRY(${cast(json)})`);
}

function returnable(type: SqlType): SqlType {
  if (!isNested(type) && type.kind !== "json" && canCast(VARCHAR, type)) return type;
  throw new SkeinError("TYPE_MISMATCH", `Invalid return type of function JSON_VALUE: ${formatType(type)}`);
}

/** Checks the path while the statement is analyzed. */
const returning = (result: (types: readonly SqlType[]) => SqlType) => ({
  javascript: true as const,
  returns(types: readonly SqlType[], [, path]: readonly (Value | undefined)[]): SqlType {
    if (typeof path !== "string")
      throw new SkeinError("EXPRESSION_NOT_CONSTANT", "A JSON path must be a string literal");
    parseStandardPath(path);
    return result(types);
  },
});

export const STANDARD_JSON_FUNCTIONS: readonly ScalarFunction[] = [
  scalar(
    "json_exists(varchar, varchar): boolean",
    "Whether a path such as 'lax $.a[*]' finds anything",
    (_, text, path) => exists(text, path),
    returning(() => BOOLEAN),
  ),
  scalar(
    "json_query(varchar, varchar): varchar",
    "The one value that the path finds, as JSON text",
    (_, text, path) => query(text, path),
    returning(() => VARCHAR),
  ),
  scalar(
    "json_value(varchar, varchar): varchar",
    "The one scalar that the path finds",
    value,
    returning(() => VARCHAR),
  ),
  scalar("$json_value(varchar, varchar, any): any", "JSON_VALUE RETURNING the type of a NULL", value, {
    ...returning(([, , type]) => returnable(present(type))),
    calledOnNull: true,
  }),
];
