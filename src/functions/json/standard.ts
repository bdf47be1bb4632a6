/** JSON_VALUE, JSON_QUERY and JSON_EXISTS. The answers ON EMPTY and ON ERROR are arguments. */
import { present, SkeinError } from "../../types/errors.ts";
import { BOOLEAN, formatType, isNested, type SqlType, VARCHAR } from "../../types/sql-type.ts";
import type { Value } from "../../types/values.ts";
import { bindOnce, type Sql, unlessNull } from "../collection/lists.ts";
import { canCast } from "../core/casts.ts";
import { type FormContext, type Operand, operand, type ScalarFunction, scalar } from "../definition.ts";
import { memoizeLast, scriptFunction } from "../script-function.ts";
import { isIntegerText, type JsonNode, tryReadJson } from "./document.ts";
import { scalarFromJson } from "./from-json.ts";
import { stringFromJson } from "./kernel-json.ts";
import { evaluatePath, type PathResult } from "./standard-evaluation.ts";
import { parseStandardPath } from "./standard-path.ts";
import { isJsonScalar } from "./to-json.ts";
import { withoutRepeats, writeJson } from "./writing.ts";

const pathOf = memoizeLast(parseStandardPath);

/** What a script function gives in place of JSON text. */
const EMPTY = "";
const ERROR = "error";

function find(json: string, path: string): PathResult {
  const root = tryReadJson(json, (reader) => reader.value());
  return root && evaluatePath(pathOf(path), root);
}

/** The JSON text of the value that `pick` chooses from the path's results. */
function findOne(json: string, path: string, pick: (found: readonly JsonNode[]) => JsonNode | undefined): string {
  const found = find(json, path);
  if (found?.length === 0) return EMPTY;
  const node = found && pick(found);
  return node ? writeJson(node, { arrange: withoutRepeats }) : ERROR;
}

const existsScript = scriptFunction("json_exists", ["varchar", "varchar"], "boolean", (json, path) => {
  const found = find(json, path);
  return found ? found.length > 0 : null;
});

const exists = (_: FormContext, text: Operand, path: Operand, onError: Sql = "FALSE"): string =>
  unlessNull([text], `coalesce(${existsScript(text, path)}, ${onError})`);

const queryScript = scriptFunction("json_query", ["varchar", "varchar", "varchar"], "varchar", (json, path, style) =>
  findOne(json, path, (items) => {
    const only = items.length === 1 ? items[0] : undefined;
    const wraps = style === "unconditional" || (style === "conditional" && (!only || "text" in only));
    return wraps ? { kind: "array", items } : only;
  }),
);

function query(k: FormContext, text: Operand, path: Operand, style?: Operand, ...answers: Sql[]): string {
  const [onEmpty = "NULL", onError = "NULL"] = answers;
  return bindOnce(k, queryScript(text, path, style ?? "'plain'"), (json) => {
    const unquoted =
      style?.constant === "unquoted" ? `WHEN starts_with(${json}, '"') THEN ${stringFromJson(json)}` : "";
    return `CASE WHEN ${json} = '${EMPTY}' THEN ${onEmpty} WHEN ${json} = '${ERROR}' THEN ${onError} ${unquoted} ELSE ${json} END`;
  });
}

const exceedsBigint = (text: string): boolean =>
  isIntegerText(text) && BigInt.asIntN(64, BigInt(text)) !== BigInt(text);

const valueScript = scriptFunction("json_value", ["varchar", "varchar"], "varchar", (json, path) =>
  findOne(json, path, ([node, another]) =>
    node && !another && "text" in node && !(node.kind === "number" && exceedsBigint(node.text)) ? node : undefined,
  ),
);

function value(k: FormContext, text: Operand, path: Operand, ...answers: Sql[]): string {
  const [onEmpty = "NULL", onError = "NULL"] = answers;
  const { result } = k;
  const cast = (json: string): string =>
    isJsonScalar(result)
      ? scalarFromJson(k, json, result, "NULL")
      : `CASE WHEN starts_with(${json}, '"') THEN ${k.cast(operand(stringFromJson(json), VARCHAR), result)} END`;
  return bindOnce(
    k,
    valueScript(text, path),
    (json) =>
      `CASE WHEN ${json} = '${EMPTY}' THEN ${onEmpty} WHEN ${json} <> 'null' THEN coalesce(TRY(${cast(json)}), ${onError}) END`,
  );
}

function checkReturnType(type: SqlType): SqlType {
  if (!isNested(type) && type.kind !== "json" && canCast(VARCHAR, type)) return type;
  throw new SkeinError("TYPE_MISMATCH", `Invalid return type of function JSON_VALUE: ${formatType(type)}`);
}

/** Checks the path while the statement is analyzed. */
const pathFunctionOptions = (result: (types: readonly SqlType[]) => SqlType) => ({
  javascript: true as const,
  lazy: true,
  calledOnNull: true,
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
    exists,
    pathFunctionOptions(() => BOOLEAN),
  ),
  scalar(
    "json_query(varchar, varchar): varchar",
    "The one value that the path finds, as JSON text",
    query,
    pathFunctionOptions(() => VARCHAR),
  ),
  scalar(
    "json_value(varchar, varchar): varchar",
    "The one scalar that the path finds",
    value,
    pathFunctionOptions(() => VARCHAR),
  ),
  scalar(
    "$json_exists(varchar, varchar, boolean): boolean",
    "JSON_EXISTS with its clause",
    exists,
    pathFunctionOptions(() => BOOLEAN),
  ),
  scalar(
    "$json_query(varchar, varchar, varchar, varchar, varchar): varchar",
    "JSON_QUERY with its clauses",
    query,
    pathFunctionOptions(() => VARCHAR),
  ),
  scalar(
    "$json_value(varchar, varchar, T, T): T",
    "JSON_VALUE with its clauses",
    value,
    pathFunctionOptions(([, , type]) => checkReturnType(present(type))),
  ),
];
