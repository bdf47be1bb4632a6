/** Numbers as planning sees them: exact ones as unscaled integers, the others as JavaScript numbers. */
import { asDecimal } from "../../types/coercion.ts";
import { isInteger, type SqlType, type TypeKind } from "../../types/sql-type.ts";
import type { ConstantArgument, KnownArgument } from "../definition.ts";

const INTEGER_BITS: Partial<Record<TypeKind, number>> = { tinyint: 8, smallint: 16, integer: 32 };

export const tenTo = (exponent: number): bigint => 10n ** BigInt(exponent);
export const scaleOf = (type: SqlType): number => asDecimal(type).scale;
export const bitsOf = (type: SqlType): number => INTEGER_BITS[type.kind] ?? 64;

/** The smallest and largest unscaled value of an integer or decimal type. */
export function rangeOf(type: SqlType): readonly [bigint, bigint] {
  const limit = isInteger(type) ? 1n << BigInt(bitsOf(type) - 1) : tenTo(asDecimal(type).precision);
  return [isInteger(type) ? -limit : 1n - limit, limit - 1n];
}

/** The digits of an exact number's text, without its point. */
export const unscaledOf = (text: string | boolean): bigint => BigInt(String(text).replace(".", ""));

export const scaleIn = (text: string): number => text.split(".")[1]?.length ?? 0;

/** Rounds half away from zero. */
export function divideRounded(dividend: bigint, divisor: bigint): bigint {
  const half = divisor / 2n;
  return (dividend < 0n === divisor < 0n ? dividend + half : dividend - half) / divisor;
}

export const rescale = (unscaled: bigint, from: number, to: number): bigint =>
  to >= from ? unscaled * tenTo(to - from) : divideRounded(unscaled, tenTo(from - to));

export function decimalText(unscaled: bigint, scale: number): string {
  const digits = String(unscaled < 0n ? -unscaled : unscaled).padStart(scale + 1, "0");
  const text = scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`;
  return unscaled < 0n ? `-${text}` : text;
}

/** The constant of an integer or decimal type, if it fits. */
export function exactValue(unscaled: bigint, type: SqlType): string | undefined {
  const [low, high] = rangeOf(type);
  return unscaled >= low && unscaled <= high ? decimalText(unscaled, scaleOf(type)) : undefined;
}

const narrowFloat = (value: number, type: SqlType): number => (type.kind === "real" ? Math.fround(value) : value);

export const floatOf = ({ value, type }: ConstantArgument): number => narrowFloat(Number(value), type);

export function floatValue(value: number, type: SqlType): string {
  const result = narrowFloat(value, type);
  return Object.is(result, -0) ? "-0" : String(result);
}

/** The argument's value, if it is a constant other than NULL. */
export const knownNumber = (argument: KnownArgument | undefined): number | undefined =>
  typeof argument?.constant === "string" ? Number(argument.constant) : undefined;
