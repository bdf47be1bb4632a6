/** Decimal arithmetic in the kernel, which keeps up to 18 digits in 64 bits and is much slower beyond that. */
import { asDecimal } from "../../types/coercion.ts";
import { SkeinError } from "../../types/errors.ts";
import { type DecimalType, decimal, MAX_DECIMAL_PRECISION, type SqlType } from "../../types/sql-type.ts";
import type { Operand } from "../definition.ts";
import { ensureCast, kernelLiteral } from "../representation.ts";
import { scriptFunction } from "../script-function.ts";
import { decimalText, divideRounded, exactValue, rescale, scaleIn, scaleOf, tenTo, unscaledOf } from "./constants.ts";

export const SHORT_PRECISION = 18;

export const castTo = (value: string | Operand, type: SqlType): string => ensureCast(String(value), type);

export const cappedDecimal = (precision: number, scale: number): DecimalType =>
  decimal(Math.min(precision, MAX_DECIMAL_PRECISION), scale);

/** Whether the value has at most this many digits before its point; undefined where its type says that it does. */
export function withinDigits(value: Operand, digits: number): string | undefined {
  const { precision, scale } = asDecimal(value.type);
  if (precision - scale <= digits) return undefined;
  const largest = digits + scale > 0 ? tenTo(digits + scale) - 1n : 0n;
  const bound = (unscaled: bigint): string => kernelLiteral(decimalText(unscaled, scale), value.type);
  return `${value} BETWEEN ${bound(-largest)} AND ${bound(largest)}`;
}

/** `usual` where all the conditions hold, else `otherwise`. An undefined condition is known to hold. */
export function withFastPath(conditions: readonly (string | undefined)[], usual: string, otherwise: string): string {
  const open = conditions.filter((condition) => condition !== undefined);
  return open.length === 0 ? usual : `CASE WHEN ${open.join(" AND ")} THEN ${usual} ELSE ${otherwise} END`;
}

/** The kernel fails on a product of short decimals that is not short itself. */
export function multiplyDecimals(a: Operand, b: Operand): string {
  const left = asDecimal(a.type);
  const right = asDecimal(b.type);
  const widens =
    left.precision + right.precision > SHORT_PRECISION && Math.max(left.precision, right.precision) <= SHORT_PRECISION;
  if (!widens) return `${a} * ${b}`;
  const [wider, other] = left.precision >= right.precision ? [a, b] : [b, a];
  return `${castTo(wider, decimal(SHORT_PRECISION + 1, scaleOf(wider.type)))} * ${other}`;
}

/** The value's digits as an integer. On the way it has as many more digits as its scale, which must fit in 38. */
function unscaledSql(value: Operand, integerType: "BIGINT" | "HUGEINT"): string {
  const { precision, scale } = asDecimal(value.type);
  if (typeof value.constant === "string") return `CAST('${unscaledOf(value.constant)}' AS ${integerType})`;
  if (scale === 0) return `CAST(${value} AS ${integerType})`;
  const widened = castTo(value, cappedDecimal(precision + scale, scale));
  return `CAST(${widened} * ${kernelLiteral(String(tenTo(scale)), cappedDecimal(scale + 1, 0))} AS ${integerType})`;
}

/** The decimal whose digits are this integer. */
function scaledSql(unscaled: string, { precision, scale }: DecimalType): string {
  const whole = castTo(unscaled, decimal(precision, 0));
  return scale === 0 ? whole : `${whole} * ${kernelLiteral(decimalText(1n, scale), decimal(scale, scale))}`;
}

function divisorOf(text: string): bigint {
  const divisor = unscaledOf(text);
  if (divisor === 0n) throw new SkeinError("DIVISION_BY_ZERO", "Division by zero");
  return divisor;
}

/** The unscaled quotient at the larger of the two scales. */
export function quotientOf(a: string, b: string): bigint {
  const shift = Math.max(scaleIn(a), scaleIn(b)) - scaleIn(a) + scaleIn(b);
  return divideRounded(unscaledOf(a) * tenTo(shift), divisorOf(b));
}

/** The unscaled remainder at the larger of the two scales. */
export function remainderOf(a: string, b: string): bigint {
  const scale = Math.max(scaleIn(a), scaleIn(b));
  return rescale(unscaledOf(a), scaleIn(a), scale) % rescale(divisorOf(b), scaleIn(b), scale);
}

/** An operation on values whose intermediate results need more than the kernel's 38 digits. */
function wideOperation(name: string, compute: (a: string, b: string) => bigint) {
  const call = scriptFunction(name, ["varchar", "varchar"], "varchar", (a, b) => {
    const value = exactValue(compute(a, b), decimal(MAX_DECIMAL_PRECISION, Math.max(scaleIn(a), scaleIn(b))));
    if (value === undefined) throw new SkeinError("NUMERIC_VALUE_OUT_OF_RANGE", "Decimal overflow");
    return value;
  });
  return (a: Operand, b: Operand, result: SqlType): string =>
    castTo(call(`CAST(${a} AS VARCHAR)`, `CAST(${b} AS VARCHAR)`), result);
}

const wideQuotient = wideOperation("decimal_quotient", quotientOf);
const wideRemainder = wideOperation("decimal_remainder", remainderOf);

/** Divides the digits as integers, because the kernel's own decimal division rounds half to even. */
export function divideDecimals(a: Operand, b: Operand, result: DecimalType): string {
  const left = asDecimal(a.type);
  const right = asDecimal(b.type);
  const shift = result.scale - left.scale + right.scale;
  // One digit is left for adding half of the divisor.
  const room = MAX_DECIMAL_PRECISION - 1;
  const leftDigits = room - left.scale - Math.max(left.scale, shift);
  const rightDigits = room - 2 * right.scale;
  if (Math.min(leftDigits, rightDigits) <= 0) return wideQuotient(a, b, result);
  const integer = Math.max(left.precision + shift, right.precision) <= SHORT_PRECISION ? "BIGINT" : "HUGEINT";
  const dividend = `${unscaledSql(a, integer)} * CAST('${tenTo(shift)}' AS ${integer})`;
  const divisor = unscaledSql(b, integer);
  const quotient = `(${dividend} + sign(${a}) * (abs(${divisor}) >> 1)) // ${divisor}`;
  return withFastPath(
    [withinDigits(a, leftDigits), withinDigits(b, rightDigits)],
    castTo(scaledSql(quotient, result), result),
    wideQuotient(a, b, result),
  );
}

/** Where no decimal type holds both operands, the kernel would compute in floating point. */
export function decimalRemainder(a: Operand, b: Operand, result: DecimalType): string {
  const digits = MAX_DECIMAL_PRECISION - result.scale;
  const conditions = [withinDigits(a, digits), withinDigits(b, digits)];
  if (conditions.every((condition) => condition === undefined)) return `${a} % ${b}`;
  const common = decimal(MAX_DECIMAL_PRECISION, result.scale);
  return withFastPath(conditions, `${castTo(a, common)} % ${castTo(b, common)}`, wideRemainder(a, b, result));
}
