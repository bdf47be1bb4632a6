/** Casts between numbers and text. The kernel's own accept more spellings than Trino's, and print differently. */

import { asDecimal } from "../../types/coercion.ts";
import {
  type DecimalType,
  decimal,
  formatType,
  isFloating,
  isInteger,
  MAX_DECIMAL_PRECISION,
  type SqlType,
} from "../../types/sql-type.ts";
import type { Sql } from "../collection/lists.ts";
import { bindOnce } from "../collection/lists.ts";
import { isShorterThan, uncutText } from "../conversion.ts";
import type { FormContext, Operand } from "../definition.ts";
import { kernelType, quoteText } from "../representation.ts";
import { scriptFunction } from "../script-function.ts";
import { exactValue, rescale, scaleIn, scaleOf, unscaledOf } from "./constants.ts";

export const INTEGER_SYNTAX = "[+-]?[0-9]+";
export const DECIMAL_SYNTAX = "[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?";
const FLOAT_SYNTAX = `[\\x00- ]*([+-]?(NaN|Infinity)|${DECIMAL_SYNTAX}[dDfF]?)[\\x00- ]*`;

/** Raises the error of a failed cast, unless the value is NULL. */
export function cannotCast(k: FormContext, value: Operand): string {
  const message = `concat('Cannot cast ''', ${value}, ${quoteText(`' to ${formatType(k.result)}`)})`;
  return `CASE WHEN ${value} IS NOT NULL THEN ${k.fail("INVALID_CAST_ARGUMENT", message)} END`;
}

/** With a larger exponent, any nonzero number overflows every decimal or rounds to 0. */
const LARGEST_SHIFT = 1000;

/** Text in plain or scientific notation as a constant of an exact type, if it is one. */
export function parseExact(text: string, type: SqlType): string | undefined {
  if (!new RegExp(`^${DECIMAL_SYNTAX}$`).test(text)) return undefined;
  const [mantissa = "", exponent = "0"] = text.split(/e/i);
  const shift = Math.max(-LARGEST_SHIFT, Math.min(LARGEST_SHIFT, Number(exponent)));
  return exactValue(rescale(unscaledOf(mantissa), scaleIn(mantissa) - shift, scaleOf(type)), type);
}

const plainNotation = scriptFunction(
  "plain_notation",
  ["varchar", "bigint"],
  "varchar",
  (text, scale) => parseExact(text, decimal(MAX_DECIMAL_PRECISION, Number(scale))) ?? null,
);

/** NULL if the number does not fit. The kernel refuses or misreads some numbers with an exponent. */
export function parseDecimal(text: string | Operand, type: DecimalType): string {
  const plain = `CASE WHEN contains(lower(${text}), 'e') THEN ${plainNotation(text, `${type.scale}`)} ELSE ${text} END`;
  return `TRY_CAST(${plain} AS ${kernelType(type)})`;
}

function parseOrNull(text: Operand, type: SqlType): string {
  const when = (syntax: string): string => `WHEN regexp_full_match(${text}, '${syntax}') THEN`;
  const tryCast = (sql: string | Operand): string => `TRY_CAST(${sql} AS ${kernelType(type)})`;
  if (type.kind === "decimal") {
    return `CASE ${when("-?[0-9]+([.][0-9]+)?")} ${tryCast(text)} ${when(DECIMAL_SYNTAX)} ${parseDecimal(text, type)} END`;
  }
  if (isInteger(type)) return `CASE ${when(INTEGER_SYNTAX)} ${tryCast(text)} END`;
  const bare = `regexp_replace(${text}, '[\\x00- dDF]|f\\b', '', 'g')`;
  return `CASE ${when(DECIMAL_SYNTAX)} ${tryCast(text)} ${when(FLOAT_SYNTAX)} ${tryCast(bare)} END`;
}

/**
 * An integer or a float that the kernel reads as both dialects do, and otherwise NULL. It needs no regular expression,
 * which would take longer than the cast. The kernel also reads `1_000`, `+-1` and `inf`, and gives 0 for `1e-999`.
 */
export function plainNumber(k: FormContext, text: Sql, type: SqlType): string {
  const isPlain = (number: string): string =>
    isInteger(type)
      ? `CAST(${number} AS VARCHAR) = ${text}`
      : `isfinite(${number}) AND ${number} <> 0 AND NOT contains(${text}, '_') AND NOT contains(${text}, '+')`;
  return bindOnce(
    k,
    `TRY_CAST(${text} AS ${kernelType(type)})`,
    (number) => `CASE WHEN ${isPlain(number)} THEN ${number} END`,
  );
}

export function parseNumber(k: FormContext, text: Operand): string {
  const plain = k.result.kind === "decimal" ? [] : [plainNumber(k, text, k.result)];
  return `coalesce(${[...plain, parseOrNull(text, k.result), cannotCast(k, text)].join(", ")})`;
}

export const parseBoolean = (k: FormContext, text: Operand): string =>
  `CASE WHEN lower(${text}) IN ('true', 't', '1') THEN TRUE WHEN lower(${text}) IN ('false', 'f', '0') THEN FALSE
    ELSE ${cannotCast(k, text)} END`;

/** The shortest digits that identify a positive double, as `1.25E2`. The kernel prints `125.0` or `1.25e+20`. */
function scientificDouble(k: FormContext, magnitude: string): string {
  const text = k.variable();
  const digits = k.variable();
  const allDigits = `replace(split_part(${text}, 'e', 1), '.', '')`;
  const exponent = `CASE WHEN contains(${text}, 'e') THEN CAST(split_part(${text}, 'e', 2) AS INTEGER)
    ELSE instr(${text}, '.') - strlen(${text}) + strlen(ltrim(${allDigits}, '0')) - 1 END`;
  const mantissa = `left(${digits}, 1) || '.' || coalesce(nullif(substr(${digits}, 2), ''), '0')`;
  const whole = `invoke(lambda ${digits}: ${mantissa}, trim(${allDigits}, '0')) || 'E' || (${exponent})`;
  // Digits on both sides of the point have no zeros to trim, which is slow.
  const usual = `left(${text}, 1) || '.' || substr(replace(${text}, '.', ''), 2) || 'E' || (instr(${text}, '.') - 2)`;
  const either = `CASE WHEN ${magnitude} > 1 AND ${magnitude} <> trunc(${magnitude}) THEN ${usual} ELSE ${whole} END`;
  return `invoke(lambda ${text}: ${either}, CAST(${magnitude} AS VARCHAR))`;
}

/** Trino prints at most seven digits of a real. */
const scientificReal = (magnitude: string): string =>
  `regexp_replace(printf('%.6e', CAST(${magnitude} AS DOUBLE)), '(\\.\\d\\d*?)0*e(?:\\+|(-))0?', '\\1E\\2')`;

function floatText(k: FormContext, value: Operand): string {
  const digits = value.type.kind === "real" ? scientificReal(`abs(${value})`) : scientificDouble(k, `abs(${value})`);
  return `CASE WHEN isnan(${value}) THEN 'NaN' ELSE (CASE WHEN signbit(${value}) THEN '-' ELSE '' END)
    || (CASE WHEN ${value} = 0 THEN '0E0' WHEN isinf(${value}) THEN 'Infinity' ELSE ${digits} END) END`;
}

function unboundedText(k: FormContext, value: Operand): string {
  const { type } = value;
  if (isFloating(type)) return floatText(k, value);
  // The kernel leaves out the zero before the point where the type has no digit for it.
  const lacksZero = type.kind === "decimal" && type.precision === type.scale;
  return lacksZero ? `replace(CAST(${value} AS VARCHAR), '.', '0.')` : `CAST(${value} AS VARCHAR)`;
}

function longestText(type: SqlType): number {
  if (type.kind === "boolean") return "false".length;
  if (isFloating(type)) return "-1.2345678901234567E-308".length;
  return asDecimal(type).precision + (isInteger(type) ? "-" : "-0.").length;
}

export const textMayNotFit = (from: SqlType, to: SqlType): boolean => isShorterThan(to, longestText(from));

export const printValue = (k: FormContext, value: Operand): string =>
  uncutText(k, unboundedText(k, value), longestText(value.type));
