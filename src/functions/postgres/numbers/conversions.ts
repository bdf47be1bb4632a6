/** Casts between numbers, where PostgreSQL's differ from Trino's. */

import { canCoerce } from "../../../types/coercion.ts";
import { unlessFailing } from "../../../types/errors.ts";
import { categoryOf, postgresKind } from "../../../types/postgres-coercion.ts";
import { postgresTypeName } from "../../../types/postgres-types.ts";
import type { SqlType } from "../../../types/sql-type.ts";
import { decimal, isFloating, isInteger, MAX_DECIMAL_PRECISION, VARCHAR } from "../../../types/sql-type.ts";
import { once } from "../../collection/lists.ts";
import type { Conversion } from "../../conversion.ts";
import type { ConstantArgument, FormContext, Operand, ScalarFunction } from "../../definition.ts";
import { operand, scalar } from "../../definition.ts";
import { withFallback } from "../../fallback.ts";
import { bitsOf, decimalText, floatOf, floatValue, scaleOf } from "../../numeric/constants.ts";
import { castTo, SHORT_PRECISION, withFastPath } from "../../numeric/decimals.ts";
import { kernelLiteral, kernelType } from "../../representation.ts";
import { scriptFunction } from "../../script-function.ts";
import { exactOf } from "./exact.ts";
import { EXACT_FORMAT, toExactType, typeAsJson, typeOfJson } from "./exact-text.ts";
import { roundToEven } from "./float-functions.ts";
import { readFloat } from "./float-text.ts";
import { numericText, pack, readKernelText } from "./numeric-representation.ts";
import {
  asDouble,
  digitsAtScale,
  EXACT_IN_DOUBLE,
  exactPower,
  isShort,
  MAX_EXACT_POWER,
  partsOf,
  roundInDoubles,
  whenPresent,
} from "./numeric-sql.ts";

const isFixed = (type: SqlType): boolean => isInteger(type) || type.kind === "decimal";

const narrowInScript = scriptFunction("narrow_numeric", ["varchar", "varchar"], "varchar", (text, type) =>
  toExactType(readKernelText(text), typeOfJson(type)),
);

const outOfRange = (k: FormContext, value: Operand): string =>
  k.fail("NUMERIC_VALUE_OUT_OF_RANGE", `${value}, ' is out of range for type ${postgresTypeName(k.result)}'`);

const castOrFail = (k: FormContext, value: Operand, rounded = value.sql): string =>
  withFallback(value, `TRY_CAST(${rounded} AS ${kernelType(k.result)})`, outOfRange(k, value));

function numericToFixed(k: FormContext, value: Operand): string {
  const scale = scaleOf(k.result);
  const parts = partsOf(value);
  const digits = digitsAtScale(k, parts, scale);
  const unit = kernelLiteral(decimalText(1n, scale), decimal(Math.max(scale, 1), scale));
  const rare = narrowInScript(`CAST(${value} AS VARCHAR)`, typeAsJson(k.result));
  const usual = `TRY_CAST(${scale === 0 ? digits : `${digits} * ${unit}`} AS ${kernelType(k.result)})`;
  if (!isInteger(k.result)) return withFallback(value, usual, castTo(rare, k.result));
  const short = `TRY_CAST(${roundInDoubles("round", parts.digits, parts.scale)} AS ${kernelType(k.result)})`;
  return withFallback(
    value,
    `CASE WHEN ${isShort(parts.digits)} THEN ${short} ELSE ${usual} END`,
    castTo(rare, k.result),
  );
}

/** One division of exact floats rounds as reading the text does. */
function numericToFloat(k: FormContext, value: Operand): string {
  const { digits, scale } = partsOf(value);
  const [limit, maxScale] = k.result.kind === "real" ? ["16777216", 10] : [EXACT_IN_DOUBLE, MAX_EXACT_POWER];
  const quick = `${castTo(asDouble(digits), k.result)} / ${castTo(exactPower(scale), k.result)}`;
  const careful = castTo(`${digits} || 'e-' || ${scale}`, k.result);
  return withFastPath([`abs(${asDouble(digits)}) < ${limit}`, `${scale} <= ${maxScale}`], quick, careful);
}

/** The digits that a float keeps on its way to numeric. */
export const trustedDigits = ({ kind }: SqlType): number => (kind === "real" ? 6 : 15);

/**
 * Most floats were read from a number with few places. `body` gets its digits at that many places, where they give the
 * float back and are all trusted. Otherwise this is NULL.
 */
function ifFewPlaces(k: FormContext, value: Operand, body: (digits: string, places: number) => string): string {
  const places = value.type.kind === "real" ? 2 : 4;
  return once(k, [`TRY_CAST(${asDouble(value)} * 1e${places} AS BIGINT)`], (digits) => {
    const isExact = `${castTo(`${digits} / 1e${places}`, value.type)} = ${value}`;
    return `CASE WHEN abs(${value}) < 1e${trustedDigits(value.type) - places} AND ${isExact} THEN ${body(digits, places)} END`;
  });
}

function packWithoutZeros(digits: string, places: number): string {
  const branches = Array.from(
    { length: places },
    (_, zeros) =>
      `WHEN ${digits} % ${10 ** (zeros + 1)} <> 0 THEN ${pack(`${digits} // ${10 ** zeros}`, places - zeros)}`,
  );
  return `CASE ${branches.join(" ")} ELSE ${pack(`${digits} // ${10 ** places}`, 0)} END`;
}

function floatToExact(k: FormContext, value: Operand): string {
  const text = `printf('%.${trustedDigits(value.type)}g', ${asDouble(value)})`;
  const careful = once(k, [text], (bound) => EXACT_FORMAT.read(k, operand(bound, VARCHAR)));
  if (k.result.kind !== "decimal") return withFallback(value, ifFewPlaces(k, value, packWithoutZeros), careful);
  const target = kernelType(k.result);
  const scaled = `abs(${asDouble(value)} * 1e${k.result.scale})`;
  const isClear = `${scaled} < 1e${trustedDigits(value.type) - 2} AND abs(${scaled} - floor(${scaled}) - 0.5) > 0.02`;
  const short = ifFewPlaces(
    k,
    value,
    (digits, places) => `TRY_CAST(CAST(${digits} AS DECIMAL(15,0)) * ${decimalText(1n, places)} AS ${target})`,
  );
  return `coalesce(CASE WHEN ${isClear} THEN TRY_CAST(${asDouble(value)} AS ${target}) ELSE ${short} END, ${careful})`;
}

function doubleToReal(k: FormContext, value: Operand): string {
  return once(
    k,
    [`TRY_CAST(${value} AS FLOAT)`],
    (real) =>
      `CASE WHEN ${real} <> 0 OR ${value} = 0 THEN ${real} WHEN ${value} IS NOT NULL THEN ${outOfRange(k, value)} END`,
  );
}

const foldFloat = (constant: ConstantArgument, to: SqlType): string | undefined =>
  floatValue(isFloating(constant.type) ? floatOf(constant) : Number(constant.value), to);

export const NUMBER_CONVERSIONS: readonly Conversion[] = [
  {
    applies: (from, to) => isFixed(from) && to.kind === "numeric",
    sql(_, value) {
      const { digits, scale } = partsOf(value);
      return whenPresent([value], pack(digits, scale));
    },
    fold: ({ value }) => value,
  },
  {
    applies: (from, to) => from.kind === "numeric" && isFixed(to),
    sql: numericToFixed,
    fold: ({ value }, to) => unlessFailing(() => toExactType(exactOf(value), to)),
  },
  { applies: (from, to) => from.kind === "numeric" && isFloating(to), sql: numericToFloat, fold: foldFloat },
  // Only Trino's dialect has this cast.
  { applies: (from, to) => from.kind === "numeric" && to.kind === "json", sql: (_, value) => numericText(value.sql) },
  // Trino's cast of a short decimal rounds twice where the float does not hold its digits.
  {
    applies: (from, to) =>
      from.kind === "decimal" &&
      isFloating(to) &&
      from.precision <= SHORT_PRECISION &&
      from.precision > (to.kind === "real" ? 7 : 15),
    sql: numericToFloat,
    fold: foldFloat,
  },
  { applies: (from, to) => isFloating(from) && postgresKind(to.kind) === "numeric", sql: floatToExact },
  {
    applies: (from, to) => isFloating(from) && isInteger(to),
    // The kernel's cast rounds half to even, but tests the range before it rounds.
    sql: (k, value) =>
      `CASE WHEN abs(${value}) < ${2 ** (bitsOf(k.result) - 2)} THEN ${castTo(value, k.result)} ELSE ${castOrFail(k, value, roundToEven(asDouble(value)))} END`,
  },
  {
    applies: (from, to) => from.kind === "double" && to.kind === "real",
    sql: doubleToReal,
    fold: ({ value }, to) => unlessFailing(() => readFloat(String(value), to)),
  },
  // The kernel's own error would not be one of range.
  {
    applies: (from, to) =>
      isFixed(from) &&
      isFixed(to) &&
      !(isInteger(from) && isInteger(to)) &&
      !canCoerce(from, to) &&
      !(to.kind === "decimal" && to.precision === MAX_DECIMAL_PRECISION),
    sql: (k, value) => castOrFail(k, value),
    fold: ({ value }, to) => unlessFailing(() => toExactType(exactOf(value), to)),
  },
];

const NAMED_CASTS = { int2: "smallint", int4: "integer", int8: "bigint", float4: "real", float8: "double" };

/** A type's own name, called as a function, casts to it. */
export const CAST_FUNCTIONS: readonly ScalarFunction[] = Object.entries(NAMED_CASTS).map(([name, kind]) =>
  scalar(`${name}(any): ${kind}`, `The value as ${kind}`, (k, value) => k.cast(value, k.result, "postgresql").sql, {
    accepts: (types) =>
      types.every((type) => type.kind === "jsonb" || ["number", "string", "boolean"].includes(categoryOf(type.kind))),
    mayFail: true,
  }),
);
