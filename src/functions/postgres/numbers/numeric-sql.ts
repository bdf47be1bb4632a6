/** What the kernel forms of numeric are made of. */

import { asDecimal } from "../../../types/coercion.ts";
import { unlessFailing } from "../../../types/errors.ts";
import { once } from "../../collection/lists.ts";
import type { FormContext, Operand, ScalarFunction } from "../../definition.ts";
import { scaleOf } from "../../numeric/constants.ts";
import { withFastPath } from "../../numeric/decimals.ts";
import { scriptFunction } from "../../script-function.ts";
import type { Exact } from "./exact.ts";
import { exactOf, exactText, fitNumeric } from "./exact.ts";
import type { Parts } from "./numeric-representation.ts";
import { DIGITS_TYPE, NUMERIC_TYPE, pack, powerOfTen, readKernelText, unpack } from "./numeric-representation.ts";

/** Whole numbers below this are exact as doubles. */
export const EXACT_IN_DOUBLE = "9e15";

export const asDouble = (sql: string | Operand): string => `CAST(${sql} AS DOUBLE)`;
export const asDigits = (sql: string | Operand): string => `CAST(${sql} AS ${DIGITS_TYPE})`;

/** The digits as a BIGINT, or NULL if they are over 18. The direct cast takes fifteen times as long. */
export const smallDigits = (digits: string): string => `CAST(TRY_CAST(${digits} AS DECIMAL(18,0)) AS BIGINT)`;

/** Doubles hold the powers of ten up to this one exactly. */
export const MAX_EXACT_POWER = 22;

const EXACT_POWERS = `CAST('[${Array.from({ length: MAX_EXACT_POWER + 1 }, (_, exponent) => `1e${exponent}`).join()}]' AS DOUBLE[])`;

/** For an exponent that is not negative. Past the last exact power, it is that. */
export const exactPower = (exponent: string): string =>
  /^\d+$/.test(exponent)
    ? `1e${Math.min(Number(exponent), MAX_EXACT_POWER)}`
    : `list_extract(${EXACT_POWERS}, least(${exponent}, ${MAX_EXACT_POWER}) + 1)`;

function decimalDigits(value: Operand): string {
  const { precision, scale } = asDecimal(value.type);
  if (scale === 0) return asDigits(value);
  const quick = asDigits(`CAST(${asDouble(value)} * 1e${scale} AS BIGINT)`);
  const careful = asDigits(`replace(CAST(${value} AS VARCHAR), '.', '')`);
  return withFastPath([precision > 15 ? `abs(${asDouble(value)}) < 1e${15 - scale}` : undefined], quick, careful);
}

/** The parts of a numeric, a decimal or an integer. */
export function partsOf(value: Operand): Parts {
  if (typeof value.constant === "string") {
    const { digits, scale } = exactOf(value.constant);
    return { digits: asDigits(`'${digits}'`), scale: String(scale) };
  }
  if (value.type.kind === "numeric") return unpack(value.sql);
  return { digits: decimalDigits(value), scale: String(scaleOf(value.type)) };
}

/** `sql`, unless one of the values is NULL. */
export function whenPresent(values: readonly (Operand | string)[], sql: string): string {
  const unknown = values.filter((value) => typeof value === "string" || typeof value.constant !== "string");
  if (unknown.length === 0) return sql;
  return `CASE WHEN ${unknown.map((value) => `${value} IS NOT NULL`).join(" AND ")} THEN ${sql} END`;
}

/**
 * `dividend / divisor`, rounded half away from zero, for a dividend below 1e37 and a divisor other than 0. The kernel
 * divides wide numbers bit by bit, so this divides doubles and corrects that by the exact remainder, unless a tie is near.
 */
export function roundedQuotient(k: FormContext, dividend: string, divisor: string): string {
  return once(k, [dividend, divisor], (a, b) => {
    const wide = (sql: string): string => `CAST(${sql} AS HUGEINT)`;
    const careful = asDigits(`(${wide(a)} + sign(${a}) * (${wide(`abs(${b})`)} >> 1)) // ${wide(b)}`);
    return once(k, [asDigits(`${asDouble(a)} / ${asDouble(b)}`)], (guess) =>
      once(k, [`${asDouble(`${a} - ${guess} * ${b}`)} / ${asDouble(b)}`], (rest) => {
        const isClear = `abs(${rest}) < 1e8 AND abs(${rest} - floor(${rest}) - 0.5) > 1e-6`;
        return `CASE WHEN ${isClear} THEN ${guess} + CAST(${rest} AS INTEGER) ELSE ${careful} END`;
      }),
    );
  });
}

/** Whether the digits stay below 1e37 when they move this far to the left. */
export const hasRoom = (digits: string, shift: string | number): string =>
  `abs(${asDouble(digits)}) * pow(10, ${shift}) < 9e36`;

type Rounder = "round" | "trunc" | "floor" | "ceil";

export const isShort = (digits: string): string => `abs(${asDouble(digits)}) < 1e15`;

/** Short digits without the last `count` of them, as a BIGINT. */
export const roundInDoubles = (name: Rounder, digits: string, count: string): string =>
  `CAST(${name}(${asDouble(digits)} / ${exactPower(count)}) AS BIGINT)`;

/**
 * The digits without the last `count` of them, rounded by the kernel's function of that name, where doubles are exact;
 * else `general`.
 */
export const dropDigits = (name: Rounder, digits: string, count: string, general: string): string =>
  `CASE WHEN ${isShort(digits)} THEN ${asDigits(roundInDoubles(name, digits, count))} ELSE ${general} END`;

/** The digits at another scale, rounded; NULL where they come near 38. */
export function digitsAtScale(k: FormContext, { digits, scale }: Parts, target: string | number): string {
  const up = `${target} - ${scale}`;
  const down = roundedQuotient(k, digits, powerOfTen(`${scale} - ${target}`));
  const shortened = dropDigits(
    "round",
    digits,
    `${scale} - ${target}`,
    `CASE WHEN ${hasRoom(digits, 0)} THEN ${down} END`,
  );
  return `CASE WHEN ${up} = 0 THEN ${digits} WHEN ${up} > 0 THEN TRY(${digits} * ${powerOfTen(up)}) ELSE ${shortened} END`;
}

export const structText = ({ digits, scale }: Exact): string => `{digits: ${digits}, scale: ${scale}}`;

/** A function of exact numbers, as a fold and as a script function. */
export interface ExactFunction {
  readonly fold: NonNullable<ScalarFunction["fold"]>;
  readonly call: (...args: (Operand | string)[]) => string;
}

export function exactFunction(name: string, compute: (...args: Exact[]) => Exact | null): ExactFunction {
  const call = scriptFunction(`numeric_${name}`, ["varchar"], "varchar", (texts) => {
    const result = compute(...texts.split(";").map(readKernelText));
    return result && structText(fitNumeric(result));
  });
  return {
    fold: (args) =>
      unlessFailing(() => {
        const result = compute(...args.map(({ value }) => exactOf(value)));
        return result && exactText(fitNumeric(result));
      }),
    call: (...args) => whenPresent(args, `CAST(${call(`concat_ws(';', ${args.join(", ")})`)} AS ${NUMERIC_TYPE})`),
  };
}

/** The numeric of these parts, or `otherwise` where the digits are NULL. */
export const packOr = (k: FormContext, digits: string, scale: string | number, otherwise: string): string =>
  once(k, [digits], (known) => `CASE WHEN ${known} IS NOT NULL THEN ${pack(known, scale)} ELSE ${otherwise} END`);

export const inScriptIfFew =
  (slow: ExactFunction, form: ScalarFunction["sql"]): ScalarFunction["sql"] =>
  (k, ...args) =>
    k.fewRows ? slow.call(...args) : form(k, ...args);
