import { categoryOf } from "../../../types/postgres-coercion.ts";
import { postgresTypeName } from "../../../types/postgres-types.ts";
import { decimal, isInteger, isNested, JSON_TYPE, MAX_DECIMAL_PRECISION, VARCHAR } from "../../../types/sql-type.ts";
import type { Sql } from "../../collection/lists.ts";
import { unlessNull, withChecks } from "../../collection/lists.ts";
import type { Conversion } from "../../conversion.ts";
import { never } from "../../conversion.ts";
import type { FormContext, Operand } from "../../definition.ts";
import { operand } from "../../definition.ts";
import { withFallback } from "../../fallback.ts";
import { canReadJsonAs } from "../../json/from-json.ts";
import { plainNumber } from "../../numeric/number-text.ts";
import { scriptFunction } from "../../script-function.ts";
import type { TextFormat } from "../family.ts";
import { canonicalJsonb, checkJson } from "./document.ts";
import { isPlainlyJson, jsonbOfText } from "./kernel-text.ts";

const checkScript = scriptFunction("pg_json", ["varchar"], "varchar", checkJson);

export const JSON_FORMATS: readonly TextFormat[] = [
  {
    applies: ({ kind }) => kind === "json",
    parse: checkJson,
    read: (_, text) => `CASE WHEN ${isPlainlyJson(text)} THEN ${text} ELSE ${checkScript(text)} END`,
    write: (_, json) => json.sql,
  },
  {
    applies: ({ kind }) => kind === "jsonb",
    parse: canonicalJsonb,
    read: (_, text) => jsonbOfText(text),
    write: (_, jsonb) => jsonb.sql,
  },
];

function scalarOf(k: FormContext, jsonb: Operand): string {
  const isBoolean = k.result.kind === "boolean";
  const fits = isBoolean ? `${jsonb} IN ('true', 'false')` : `ascii(${jsonb}) BETWEEN 45 AND 57`;
  const message = `concat('Cannot cast jsonb ', ${typeName(jsonb)}, ' to ${postgresTypeName(k.result)}')`;
  const text = operand(withChecks(k, [[`NOT ${fits}`, message]], jsonb), VARCHAR);
  if (!isInteger(k.result)) return k.cast(text, k.result, "postgresql").sql;
  const rounded = operand(`CAST(${text} AS DECIMAL(38,0))`, decimal(MAX_DECIMAL_PRECISION, 0));
  return withFallback(jsonb, plainNumber(k, jsonb, k.result), k.cast(rounded, k.result, "postgresql").sql);
}

export const typeName = (json: Sql): string =>
  `(CASE left(${json}, 1) WHEN '{' THEN 'object' WHEN '[' THEN 'array' WHEN '"' THEN 'string' WHEN 'n' THEN 'null'
    WHEN 't' THEN 'boolean' WHEN 'f' THEN 'boolean' ELSE ${unlessNull([json], "'number'")} END)`;

export const JSON_CASTS: readonly Conversion[] = [
  {
    applies: (from, to) => from.kind === "jsonb" && to.kind === "json",
    sql: (_, jsonb) => jsonb.sql,
    mayFail: never,
    fold: ({ value }) => value,
  },
  { applies: (from, to) => from.kind === "json" && to.kind === "jsonb", sql: (_, json) => jsonbOfText(json) },
  {
    applies: (from, to) => from.kind === "jsonb" && (to.kind === "boolean" || categoryOf(to.kind) === "number"),
    sql: scalarOf,
  },
  {
    // PostgreSQL has no such cast; Trino's reads JSON as an array, a map or a row.
    applies: (from, to) => from.kind === "jsonb" && isNested(to) && canReadJsonAs(to),
    sql: (k, jsonb) => k.cast(operand(jsonb.sql, JSON_TYPE), k.result).sql,
  },
];
