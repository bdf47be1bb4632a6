/** The operators of numeric. Each takes integers and decimals too, which saves making a numeric of them first. */

import { asDecimal } from "../../../types/coercion.ts";
import { present } from "../../../types/errors.ts";
import type { DecimalType, SqlType } from "../../../types/sql-type.ts";
import { MAX_DECIMAL_PRECISION } from "../../../types/sql-type.ts";
import { once } from "../../collection/lists.ts";
import type { FormContext, KnownArgument, Operand, ScalarFunction } from "../../definition.ts";
import { scalar } from "../../definition.ts";
import { OPERATOR_SYMBOLS } from "../../instantiation.ts";
import { knownNumber } from "../../numeric/constants.ts";
import {
  absolute,
  add,
  divide,
  exactOf,
  exactText,
  leadingGroup,
  multiply,
  remainder,
  SIGNIFICANT_DIGITS,
  subtract,
} from "./exact.ts";
import { type Parts, pack, powerOfTen } from "./numeric-representation.ts";
import type { ExactFunction } from "./numeric-sql.ts";
import {
  asDigits,
  asDouble,
  exactFunction,
  hasRoom,
  inScriptIfFew,
  packOr,
  partsOf,
  roundedQuotient,
  smallDigits,
  whenPresent,
} from "./numeric-sql.ts";

const SUM = exactFunction("add", add);
const DIFFERENCE = exactFunction("subtract", subtract);
const PRODUCT = exactFunction("multiply", multiply);
const QUOTIENT = exactFunction("divide", (a, b) => divide(a, b));
const REMAINDER = exactFunction("remainder", remainder);

export const WIDE_VALUES = "numerics whose calculation needs more than 38 digits";

/** Combines the digits at the larger scale. They are NULL where that overflows. */
export function alignedDigits(a: Operand, b: Operand, combine: (a: string, b: string) => string): Parts {
  const left = partsOf(a);
  const right = partsOf(b);
  const scale = `greatest(${left.scale}, ${right.scale})`;
  const shifted = (parts: Parts): string => `(${parts.digits} * ${powerOfTen(`${scale} - ${parts.scale}`)})`;
  const unshifted = `WHEN ${left.scale} = ${right.scale} THEN ${combine(left.digits, right.digits)}`;
  return { digits: `TRY(CASE ${unshifted} ELSE ${combine(shifted(left), shifted(right))} END)`, scale };
}

function alignedForm(slow: ExactFunction, combine: (a: string, b: string) => string): ScalarFunction["sql"] {
  return (k, a, b) => {
    const { digits, scale } = alignedDigits(a, b, combine);
    return packOr(k, digits, scale, slow.call(a, b));
  };
}

function productSql(_: FormContext, a: Operand, b: Operand): string {
  const left = partsOf(a);
  const right = partsOf(b);
  const scale = `${left.scale} + ${right.scale}`;
  const fits = `abs(${asDouble(left.digits)} * ${asDouble(right.digits)}) < 9.99e37 AND ${scale} <= 38`;
  return `CASE WHEN ${fits} THEN ${pack(`${left.digits} * ${right.digits}`, scale)} ELSE ${PRODUCT.call(a, b)} END`;
}

/** `leadingGroup` as one number: 10,000 times the weight, plus the group. */
function rankSql(k: FormContext, value: Operand, { digits, scale }: Parts): string {
  if (typeof value.constant === "string") {
    const { weight, group } = leadingGroup(exactOf(value.constant));
    return `(${weight * 10_000 + Number(group)})`;
  }
  return once(k, [`CAST(abs(${digits}) AS VARCHAR)`], (text) => {
    const place = `CAST(strlen(${text}) - 1 - ${scale} AS INTEGER)`;
    const group = `CAST(rpad(${text}, (${place} & 3) + 1, '0') AS INTEGER)`;
    return `CASE WHEN ${text} = '0' THEN 0 ELSE (${place} >> 2) * 10000 + ${group} END`;
  });
}

export function quotientSql(k: FormContext, a: Operand, b: Operand): string {
  if (k.fewRows) return QUOTIENT.call(a, b);
  const left = partsOf(a);
  const right = partsOf(b);
  return once(k, [left.digits, right.digits], (dividend, divisor) => {
    const ranks = `${rankSql(k, a, { ...left, digits: dividend })} - ${rankSql(k, b, { ...right, digits: divisor })}`;
    const wanted = `${SIGNIFICANT_DIGITS} - 4 * CAST(floor((${ranks} - 1) / 1e4) AS INTEGER)`;
    return once(k, [`greatest(${wanted}, ${left.scale}, ${right.scale})`], (scale) => {
      const shift = `${scale} + ${right.scale} - ${left.scale}`;
      const fits = `${divisor} <> 0 AND ${scale} + ${right.scale} < 38 AND ${hasRoom(dividend, shift)}`;
      const digits = roundedQuotient(k, `${dividend} * ${powerOfTen(shift)}`, divisor);
      return `CASE WHEN ${fits} THEN ${pack(digits, scale)} ELSE ${QUOTIENT.call(a, b)} END`;
    });
  });
}

export const mayDivideByZero = ([, divisor]: readonly KnownArgument[]): boolean => !knownNumber(divisor);

/** A fixed scale up to this leaves a result ample digits before its point. */
const MAX_SAFE_SCALE = 12;

/** Whether the result of two decimals could outgrow a decimal, long before it would a numeric. */
type Outgrows = (a: DecimalType, b: DecimalType) => boolean;

function sumOutgrows(a: DecimalType, b: DecimalType): boolean {
  const scale = Math.max(a.scale, b.scale);
  const whole = Math.max(a.precision - a.scale, b.precision - b.scale) + 1;
  return a.scale !== b.scale && scale > MAX_SAFE_SCALE && whole + scale > MAX_DECIMAL_PRECISION;
}

const productOutgrows: Outgrows = (a, b) =>
  a.scale + b.scale > MAX_SAFE_SCALE && a.precision + b.precision > MAX_DECIMAL_PRECISION;

/** The operator for numerics, and for those decimals that Trino's operator does not suit. */
function overloads(
  name: string,
  sql: ScalarFunction["sql"],
  slow: ExactFunction,
  outgrows?: Outgrows,
): ScalarFunction[] {
  const description = OPERATOR_SYMBOLS[name] ?? "The remainder of a division";
  const divides = name === "$divide" || sql === remainderSql;
  const options = { fold: slow.fold, mayFail: divides && mayDivideByZero, javascript: WIDE_VALUES };
  const ofNumerics = scalar(`${name}(numeric, numeric): numeric`, description, inScriptIfFew(slow, sql), options);
  if (!outgrows) return [ofNumerics];
  const accepts = ([a, b]: readonly SqlType[]): boolean => outgrows(asDecimal(present(a)), asDecimal(present(b)));
  return [{ ...ofNumerics, signature: `${name}(decimal, decimal): numeric`, accepts }, ofNumerics];
}

const remainderSql = alignedForm(
  REMAINDER,
  (a, b) => `coalesce(${asDigits(`${smallDigits(a)} % nullif(${smallDigits(b)}, 0)`)}, ${a} % nullif(${b}, 0))`,
);

/** A function that changes only the digits. */
function signFunction(
  name: string,
  description: string,
  sql: string,
  change: (digits: bigint) => bigint,
): ScalarFunction {
  const form = (_: FormContext, value: Operand): string => {
    const { digits, scale } = partsOf(value);
    return whenPresent([value], pack(`${sql}(${digits})`, scale));
  };
  return scalar(`${name}(numeric): numeric`, description, form, {
    fold([constant]) {
      const { digits, scale } = exactOf(present(constant).value);
      return exactText({ digits: change(digits), scale });
    },
  });
}

export const NUMERIC_ARITHMETIC: readonly ScalarFunction[] = [
  ...overloads(
    "$add",
    alignedForm(SUM, (a, b) => `${a} + ${b}`),
    SUM,
    sumOutgrows,
  ),
  ...overloads(
    "$subtract",
    alignedForm(DIFFERENCE, (a, b) => `${a} - ${b}`),
    DIFFERENCE,
    sumOutgrows,
  ),
  ...overloads("$multiply", productSql, PRODUCT, productOutgrows),
  ...overloads("$divide", quotientSql, QUOTIENT, () => true),
  ...overloads("$modulus", remainderSql, REMAINDER),
  ...overloads("mod", remainderSql, REMAINDER),
  signFunction("$negate", "-", "-", (digits) => -digits),
  signFunction("abs", "The absolute value", "abs", absolute),
  signFunction("$@", "@", "abs", absolute),
];
