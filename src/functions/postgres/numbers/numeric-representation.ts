import type { DecimalType } from "../../../types/sql-type.ts";
import { decimal } from "../../../types/sql-type.ts";
import { scaleIn, unscaledOf } from "../../numeric/constants.ts";
import type { StructRepresentation } from "../struct-representation.ts";
import type { Exact } from "./exact.ts";
import { exactOf, exactText } from "./exact.ts";

export const DIGITS_TYPE = "DECIMAL(38,0)";
export const NUMERIC_TYPE = `STRUCT(digits ${DIGITS_TYPE}, scale TINYINT)`;

/** A number as SQL: its digits as a DECIMAL(38,0), and how many of them follow its point, from 0 to 38. */
export interface Parts {
  readonly digits: string;
  readonly scale: string;
}

/** The caller sees to it that neither part is NULL. */
export const pack = (digits: string, scale: string | number): string =>
  `struct_pack(digits := CAST(${digits} AS ${DIGITS_TYPE}), scale := CAST(${scale} AS TINYINT))`;

export const unpack = (sql: string): Parts => ({
  digits: `struct_extract(${sql}, 'digits')`,
  scale: `struct_extract(${sql}, 'scale')`,
});

const POWERS = `CAST('[${Array.from({ length: 38 }, (_, exponent) => `1e${exponent}`).join()}]' AS ${DIGITS_TYPE}[])`;

/** Ten to a power from 0 to 37, and NULL for a larger one. Looking it up is far quicker than computing it. */
export const powerOfTen = (exponent: string | number): string =>
  typeof exponent === "number"
    ? `CAST('1e${exponent}' AS ${DIGITS_TYPE})`
    : `list_extract(${POWERS}, CAST(${exponent} AS BIGINT) + 1)`;

export const digitCount = (digits: string): string => `strlen(CAST(abs(${digits}) AS VARCHAR))`;

export function numericText(sql: string): string {
  const { digits, scale } = unpack(sql);
  const name = "digit_text";
  const pointed = `CASE WHEN ${scale} = 0 THEN ${name} WHEN strlen(${name}) > ${scale}
    THEN left(${name}, -${scale}) || '.' || right(${name}, ${scale}) ELSE '0.' || lpad(${name}, ${scale}, '0') END`;
  const general = `invoke(lambda ${name}: CASE WHEN ${digits} < 0 THEN '-' ELSE '' END || ${pointed}, CAST(abs(${digits}) AS VARCHAR))`;
  // Most numerics with a fraction are money.
  return `coalesce(CASE WHEN ${scale} = 2 THEN CAST(TRY_CAST(${digits} AS DECIMAL(15,0)) * 0.01 AS VARCHAR) END, ${general})`;
}

/** Reads the kernel's text of a numeric's struct, or of a decimal or an integer. */
export function readKernelText(text: string): Exact {
  const [, digits, scale] = /(-?\d+), .*?(\d+)\}$/.exec(text) ?? [];
  return digits === undefined ? exactOf(text) : { digits: BigInt(digits), scale: Number(scale) };
}

export const numericValue = (kernelText: string): string => exactText(readKernelText(kernelText));

/** What stands for a numeric where a column must have one scale: in Parquet, and on Trino's protocol. */
export const NUMERIC_AS_DECIMAL: DecimalType = decimal(38, 18);

/** Compares with a constant by cross-multiplying, which is far cheaper than the key. NULL where the digits might overflow. */
export function compareWithConstant(sql: string, symbol: string, constant: string): string {
  const { digits, scale } = unpack(sql);
  const places = scaleIn(constant);
  const left = places === 0 ? digits : `${digits} * ${powerOfTen(Math.min(places, 37))}`;
  const fits = `${scale} <= ${37 - String(unscaledOf(constant)).length} AND abs(${digits}) < ${powerOfTen(Math.max(37 - places, 0))}`;
  return `CASE WHEN ${fits} THEN ${left} ${symbol} CAST('${unscaledOf(constant)}' AS ${DIGITS_TYPE}) * ${powerOfTen(scale)} END`;
}

/**
 * The digits are a decimal, since Parquet has no integer as wide. The kernel adds and multiplies those quickly, but takes
 * fifty times as long to divide them, so the key moves the digits to the left and notes where the point is.
 */
export const NUMERIC_REPRESENTATION: StructRepresentation = {
  type: NUMERIC_TYPE,
  literal: (value) => pack(`'${BigInt(value.replace(".", ""))}'`, value.split(".")[1]?.length ?? 0),
  fromValue: (sql) => pack(`replace(${sql}, '.', '')`, `strlen(split_part(${sql}, '.', 2))`),
  key(sql) {
    const { digits, scale } = unpack("number");
    const exponent = `CAST(sign(${digits}) * (width - ${scale} + 39) AS TINYINT)`;
    const key = `struct_pack(exponent := ${exponent}, mantissa := ${digits} * ${powerOfTen("38 - width")})`;
    const body = `invoke(lambda width: CASE WHEN width > 0 THEN ${key} END, ${digitCount(digits)})`;
    return `invoke(lambda number: ${body}, ${sql})`;
  },
};
