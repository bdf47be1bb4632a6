/** Integers, decimals and numerics as PostgreSQL reads and writes them. */

import { SkeinError } from "../../../types/errors.ts";
import { postgresKind } from "../../../types/postgres-coercion.ts";
import { postgresTypeName } from "../../../types/postgres-types.ts";
import type { SqlType } from "../../../types/sql-type.ts";
import { isInteger, VARCHAR } from "../../../types/sql-type.ts";
import { once } from "../../collection/lists.ts";
import type { FormContext, Operand } from "../../definition.ts";
import { exactValue, scaleOf } from "../../numeric/constants.ts";
import { castTo } from "../../numeric/decimals.ts";
import { plainNumber } from "../../numeric/number-text.ts";
import { kernelType, quoteText } from "../../representation.ts";
import { memoizeLast, scriptFunction } from "../../script-function.ts";
import type { TextFormat } from "../family.ts";
import type { Exact } from "./exact.ts";
import { exactText, invalidInput, readExact, readNumeric, roundTo, trimSpace } from "./exact.ts";
import { NUMERIC_REPRESENTATION, numericText } from "./numeric-representation.ts";
import { whenPresent } from "./numeric-sql.ts";

/** The number, rounded to an integer or decimal type. */
export function toExactType(value: Exact, type: SqlType): string {
  const result = exactValue(roundTo(value, scaleOf(type)).digits, type);
  if (result !== undefined) return result;
  const message = `${exactText(value)} is out of range for type ${postgresTypeName(type)}`;
  throw new SkeinError("NUMERIC_VALUE_OUT_OF_RANGE", message);
}

function parse(text: string, type: SqlType): string {
  if (type.kind === "numeric") return exactText(readNumeric(text));
  if (isInteger(type) && !/^[+-]?\d+$/.test(trimSpace(text))) throw invalidInput(postgresTypeName(type), text);
  return toExactType(readExact(text), type);
}

/** A script function gets its target type as JSON. */
export const typeOfJson = memoizeLast((json): SqlType => JSON.parse(json));
export const typeAsJson = (type: SqlType): string => quoteText(JSON.stringify(type));

const parseInScript = scriptFunction("read_exact", ["varchar", "varchar"], "varchar", (text, type) =>
  parse(text, typeOfJson(type)),
);

function read(k: FormContext, text: Operand): string {
  const type = k.result;
  const rare = whenPresent([text], parseInScript(text, typeAsJson(type)));
  if (type.kind === "numeric") {
    const plain = `CASE WHEN regexp_full_match(${text}, '[+-]?\\d{1,18}(\\.\\d{1,20})?') THEN ${text} ELSE ${rare} END`;
    return once(k, [plain], (value) => whenPresent([value], NUMERIC_REPRESENTATION.fromValue(value)));
  }
  const syntax = isInteger(type) ? " *[+-]?\\d+ *" : " *[+-]?\\d+(\\.\\d+)? *";
  const usual = `CASE WHEN regexp_full_match(${text}, '${syntax}') THEN TRY_CAST(${text} AS ${kernelType(type)}) END`;
  const plain = isInteger(type) ? [plainNumber(k, text, type)] : [];
  return `coalesce(${[...plain, usual, castTo(rare, type)].join(", ")})`;
}

export const isExactNumber = (type: SqlType): boolean => isInteger(type) || postgresKind(type.kind) === "numeric";

export const EXACT_FORMAT: TextFormat = {
  applies: isExactNumber,
  parse,
  read,
  write: (k, value) => (value.type.kind === "numeric" ? numericText(value.sql) : k.cast(value, VARCHAR).sql),
};
