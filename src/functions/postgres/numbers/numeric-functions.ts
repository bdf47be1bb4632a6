/** The mathematical functions of numeric. */

import { SkeinError } from "../../../types/errors.ts";
import { DOUBLE } from "../../../types/sql-type.ts";
import { once } from "../../collection/lists.ts";
import type { FormContext, Operand, ScalarFunction } from "../../definition.ts";
import { scalar } from "../../definition.ts";
import { nameInSignature } from "../../signature.ts";
import { invalidArgument } from "../../text/forms.ts";
import {
  absolute,
  aligned,
  divide,
  type Exact,
  exactOf,
  multiply,
  nonZero,
  ONE,
  SIGNIFICANT_DIGITS,
  subtract,
  tooManyDigits,
  truncateTo,
} from "./exact.ts";
import { alignedDigits, mayDivideByZero, WIDE_VALUES } from "./numeric-arithmetic.ts";
import { digitCount, type Parts, powerOfTen, unpack } from "./numeric-representation.ts";
import {
  asDigits,
  asDouble,
  digitsAtScale,
  exactFunction,
  hasRoom,
  inScriptIfFew,
  packOr,
  partsOf,
  smallDigits,
} from "./numeric-sql.ts";
import { exponential, logarithm, naturalLogarithm, raiseToPower, squareRoot } from "./transcendental.ts";

export const BUCKET = "Which of this many equal buckets between two bounds holds the number";
export const NO_BUCKETS = "The count of buckets must be greater than zero";
export const EQUAL_BOUNDS = "The lower bound cannot equal the upper bound";

/** The root's digits at a scale that is at least the number's own; NULL where that takes too many. */
export function rootDigits(k: FormContext, { digits, scale }: Parts, target: string): string {
  const shift = `2 * ${target} - ${scale}`;
  const square = `CASE WHEN ${digits} > 0 AND ${hasRoom(digits, shift)} THEN ${digits} * ${powerOfTen(shift)} END`;
  // One step of Newton's method, from the exact remainder of a double's root.
  const root = once(k, [square], (whole) =>
    once(k, [asDigits(`sqrt(${asDouble(whole)})`)], (guess) =>
      once(k, [`${asDouble(`${whole} - ${guess} * ${guess}`)} / ${asDouble(guess)} / 2`], (rest) => {
        const isClear = `${guess} > 10000000 AND abs(${rest} - floor(${rest}) - 0.5) > 1e-6`;
        return `CASE WHEN ${isClear} THEN ${guess} + CAST(${rest} AS INTEGER) END`;
      }),
    ),
  );
  return `CASE WHEN ${digits} = 0 THEN 0 ELSE ${root} END`;
}

const ROOT = exactFunction("sqrt", (value) => squareRoot(value));

function rootSql(k: FormContext, value: Operand): string {
  const parts = partsOf(value);
  const weight = `CASE WHEN ${parts.digits} = 0 THEN 0 ELSE (${digitCount(parts.digits)} - 1 - ${parts.scale}) >> 2 END`;
  return once(k, [`greatest(${SIGNIFICANT_DIGITS - 1} - 2 * ${weight}, ${parts.scale})`], (scale) =>
    packOr(k, rootDigits(k, parts, scale), scale, ROOT.call(value)),
  );
}

const POWER = exactFunction("power", raiseToPower);

/** Squares and cubes are multiplied out. */
function powerSql(k: FormContext, base: Operand, exponent: Operand): string {
  const count = /^[23](\.0*)?$/.test(String(exponent.constant)) ? Number(exponent.constant) : undefined;
  if (!count) return POWER.call(base, exponent);
  const { digits, scale } = partsOf(base);
  const product = `CASE WHEN pow(abs(${asDouble(digits)}), ${count}) < 9e36 THEN ${Array(count).fill(digits).join(" * ")} END`;
  const target = `greatest(${SIGNIFICANT_DIGITS}, ${scale})`;
  const rounded = once(k, [product], (whole) =>
    digitsAtScale(k, { digits: whole, scale: `${count} * ${scale}` }, target),
  );
  return packOr(k, rounded, target, POWER.call(base, exponent));
}

const WHOLE_QUOTIENT = exactFunction("div", (a, b) => ({ ...aligned((x, y) => x / nonZero(y))(a, b), scale: 0 }));

function wholeQuotientSql(k: FormContext, a: Operand, b: Operand): string {
  const wide = (digits: string): string => `CAST(${digits} AS HUGEINT)`;
  const divided = (x: string, y: string): string => asDigits(`${x} // nullif(${y}, 0)`);
  const quotient = alignedDigits(
    a,
    b,
    (x, y) => `coalesce(${divided(smallDigits(x), smallDigits(y))}, ${divided(wide(x), wide(y))})`,
  );
  return packOr(k, quotient.digits, 0, WHOLE_QUOTIENT.call(a, b));
}

const commonDivisor = (a: bigint, b: bigint): bigint => (b === 0n ? absolute(a) : commonDivisor(b, a % b));

/** The next has 39 digits. */
const MAX_FACTORIAL = 33n;

function factorial({ digits: count }: Exact): Exact {
  if (count < 0n) throw new SkeinError("NUMERIC_VALUE_OUT_OF_RANGE", "The factorial of a negative number is undefined");
  if (count > MAX_FACTORIAL) throw tooManyDigits(`The factorial of ${count}`);
  return count === 0n ? ONE : multiply({ digits: count, scale: 0 }, factorial({ digits: count - 1n, scale: 0 }));
}

const BUCKET_OF = exactFunction("width_bucket", (value, low, high, count) => {
  const width = subtract(high, low);
  if (count.digits <= 0n) throw invalidArgument(NO_BUCKETS);
  if (width.digits === 0n) throw invalidArgument(EQUAL_BOUNDS);
  const distance = multiply(subtract(value, low), count);
  if (distance.digits * width.digits < 0n) return { digits: 0n, scale: 0 };
  const passed = truncateTo(divide(distance, width), 0).digits;
  return { digits: BigInt(Math.min(Number(passed), Number(count.digits)) + 1), scale: 0 };
});

/** Doubles settle it, unless the number is near the edge of a bucket. */
function bucketSql(k: FormContext, value: Operand, low: Operand, high: Operand, count: Operand): string {
  const ofDouble = (number: Operand): string => k.cast(number, DOUBLE).sql;
  const slow = `CAST(${unpack(BUCKET_OF.call(value, low, high, count)).digits} AS INTEGER)`;
  return once(k, [ofDouble(value), ofDouble(low), ofDouble(high)], (x, from, to) =>
    once(k, [`${count} * (${x} - ${from}) / (${to} - ${from})`], (place) => {
      const error = `1e-14 * ${count} * (abs(${x}) + abs(${from}) + abs(${to})) / abs(${to} - ${from}) * (1 + abs(${place}))`;
      const isClear = `${count} > 0 AND isfinite(${place}) AND abs(${place} - round(${place})) > ${error}`;
      return `CASE WHEN ${isClear} THEN least(greatest(floor(${place}), -1), ${count}) + 1 ELSE ${slow} END`;
    }),
  );
}

function inScript(
  signature: string,
  description: string,
  compute: (...args: Exact[]) => Exact,
  aliases?: string[],
): ScalarFunction {
  const { call, fold } = exactFunction(nameInSignature(signature), compute);
  return scalar(`${signature}: numeric`, description, (_, ...args) => call(...args), {
    fold,
    aliases,
    mayFail: true,
    javascript: true,
  });
}

export const NUMERIC_MATHEMATICS: readonly ScalarFunction[] = [
  scalar("sqrt(numeric): numeric", "The square root", inScriptIfFew(ROOT, rootSql), {
    fold: ROOT.fold,
    mayFail: true,
    javascript: WIDE_VALUES,
  }),
  scalar(
    "power(numeric, numeric): numeric",
    "The first number to the power of the second",
    inScriptIfFew(POWER, powerSql),
    {
      aliases: ["pow", "$^"],
      fold: POWER.fold,
      mayFail: true,
      javascript: "exponents other than a constant 2 or 3",
    },
  ),
  scalar("div(numeric, numeric): numeric", "The quotient, rounded toward zero", wholeQuotientSql, {
    fold: WHOLE_QUOTIENT.fold,
    mayFail: mayDivideByZero,
    javascript: WIDE_VALUES,
  }),
  scalar("width_bucket(numeric, numeric, numeric, integer): integer", BUCKET, bucketSql, {
    mayFail: true,
    javascript: "numbers on the edge of a bucket",
  }),
  inScript("exp(numeric)", "Euler's number to this power", exponential),
  inScript("ln(numeric)", "The natural logarithm", naturalLogarithm),
  inScript("log10(numeric)", "The logarithm to base 10", (value) => logarithm(exactOf("10"), value), ["log"]),
  inScript("log(numeric, numeric)", "The logarithm to the base given first", logarithm),
  inScript("gcd(numeric, numeric)", "The greatest common divisor", aligned(commonDivisor)),
  inScript(
    "lcm(numeric, numeric)",
    "The least common multiple",
    aligned((a, b) => absolute(a * b) / (commonDivisor(a, b) || 1n)),
  ),
  inScript("factorial(bigint)", "The product of the whole numbers up to this one", factorial),
];
