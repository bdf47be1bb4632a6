/**
 * Exact sums of numerics and of their squares. Each value is brought to one scale. Ordinary ones are then added as
 * decimals; the rest are added as the kernel's big integers, which travel as text.
 */

import { asDecimal } from "../../../types/coercion.ts";
import type { SqlType } from "../../../types/sql-type.ts";
import { decimal, isInteger, MAX_DECIMAL_PRECISION, VARCHAR } from "../../../types/sql-type.ts";
import { once } from "../../collection/lists.ts";
import type { AggregateContext, FormContext, Operand } from "../../definition.ts";
import { operand } from "../../definition.ts";
import { scaleOf } from "../../numeric/constants.ts";
import { scriptFunction } from "../../script-function.ts";
import type { Exact } from "./exact.ts";
import { roundTo } from "./exact.ts";
import { DIGITS_TYPE, type Parts, powerOfTen } from "./numeric-representation.ts";
import { asDouble, partsOf } from "./numeric-sql.ts";

/** The scale at which the values that are not ordinary are added. */
const FULL_SCALE = 38;

/** Ordinary terms stay below 1e28, so that ten billion of them can be added. */
const TERM_DIGITS = 28;

const zeros = (count: string): string => `repeat('0', ${count})`;
const asBig = (text: string): string => `CAST(${text} AS BIGNUM)`;

/** A sum's two states. */
export interface Sum {
  readonly ordinary: string | Operand;
  readonly rest: string | Operand;
}

export const SUM_STATES: readonly SqlType[] = [decimal(MAX_DECIMAL_PRECISION, 0), VARCHAR];

/** How to add the values, or their squares. */
export class Summation {
  private readonly exponent: 1 | 2;
  /** The scale to which ordinary values are brought, before any squaring. */
  private readonly scale: number;

  constructor(type: SqlType, exponent: 1 | 2) {
    this.exponent = exponent;
    this.scale = type.kind === "numeric" ? 8 / exponent : scaleOf(type);
  }

  /** DISTINCT must see all values in one form, so then none is ordinary. */
  partial(k: AggregateContext, value: Operand): string[] {
    if (value.type.kind !== "numeric" && !k.distinct) return this.partialOfFixed(k, value);
    const total = (term: (parts: Parts, isOrdinary: string) => string): string =>
      k.aggregate(
        "sum",
        once(k, [value.sql], (bound) => {
          const parts = partsOf(operand(bound, value.type));
          return term(parts, k.distinct ? "FALSE" : this.isOrdinary(parts));
        }),
      );
    return [
      total((parts, isOrdinary) => `CASE WHEN ${isOrdinary} THEN ${this.ordinaryTerm(parts)} END`),
      total((parts, isOrdinary) => `CASE WHEN NOT (${isOrdinary}) THEN ${asBig(this.fullTerm(parts, k.distinct))} END`),
    ];
  }

  merge(k: AggregateContext, { ordinary, rest }: Sum): string[] {
    return [k.aggregate("sum", ordinary), k.aggregate("sum", asBig(String(rest)))];
  }

  /** The whole sum's digits as text, at the full scale. */
  fullText({ ordinary, rest }: Sum): string {
    const shifted = `${ordinary} || ${zeros(String(this.exponent * (FULL_SCALE - this.scale)))}`;
    return `CAST(${asBig(`coalesce(${shifted}, '0')`)} + ${asBig(`coalesce(${rest}, '0')`)} AS VARCHAR)`;
  }

  /** The sum's digits for values of at most this scale; NULL if there are more than 38. */
  digits(k: FormContext, sum: Sum, scale: string | Operand): string {
    const text = `CASE WHEN ${sum.rest} IS NULL THEN CAST(${sum.ordinary} AS VARCHAR) ELSE ${this.fullText(sum)} END`;
    const surplus = `${this.exponent} * (CASE WHEN ${sum.rest} IS NULL THEN ${this.scale} ELSE ${FULL_SCALE} END - ${scale})`;
    return once(
      k,
      [text],
      (all) =>
        `TRY_CAST(CASE WHEN ${all} = '0' THEN '0' ELSE left(${all}, strlen(${all}) - ${surplus}) END AS ${DIGITS_TYPE})`,
    );
  }

  /** The ordinary digits of an integer or a decimal are a BIGINT, and a narrow type has no others. */
  private partialOfFixed(k: AggregateContext, value: Operand): string[] {
    const width = TERM_DIGITS / 2;
    const digits = `CAST(${this.scale === 0 ? value : `${asDouble(value)} * 1e${this.scale}`} AS BIGINT)`;
    const { precision } = asDecimal(value.type);
    const factor = isInteger(value.type) && precision <= width ? digits : `CAST(${digits} AS HUGEINT)`;
    const term = this.exponent === 1 ? digits : `${factor} * ${digits}`;
    if (precision <= width) return [k.aggregate("sum", term), "NULL"];
    const isOrdinary = `abs(${asDouble(value)}) < 1e${width - this.scale}`;
    return [
      k.aggregate("sum", `CASE WHEN ${isOrdinary} THEN ${term} END`),
      k.aggregate("sum", `CASE WHEN NOT (${isOrdinary}) THEN ${asBig(this.fullTerm(partsOf(value), false))} END`),
    ];
  }

  private isOrdinary({ digits, scale }: Parts): string {
    return `${scale} <= ${this.scale} AND abs(${digits}) < ${powerOfTen(TERM_DIGITS / this.exponent - this.scale)}`;
  }

  private ordinaryTerm({ digits, scale }: Parts): string {
    return Array(this.exponent)
      .fill(`${digits} * ${powerOfTen(`${this.scale} - ${scale}`)}`)
      .join(" * ");
  }

  private fullTerm({ digits, scale }: Parts, distinct: boolean): string {
    const padding = (times: number): string => zeros(`${times} * (${FULL_SCALE} - ${scale})`);
    if (this.exponent === 1) return `${digits} || ${padding(1)}`;
    if (distinct) return distinctSquare(`${digits} || ${padding(1)}`);
    return `CASE WHEN abs(${digits}) < ${powerOfTen(19)} THEN CAST(${digits} * ${digits} AS VARCHAR)
      ELSE ${square(`CAST(${digits} AS VARCHAR)`)} END || ${padding(2)}`;
  }
}

const square = scriptFunction("square", ["varchar"], "varchar", (digits) => String(BigInt(digits) ** 2n));

/** Twice the square plus the number itself, which unlike the square differs for any two whole numbers. */
const distinctSquare = scriptFunction("distinct_square", ["varchar"], "varchar", (text) => {
  const digits = BigInt(text);
  return String(2n * digits ** 2n + digits);
});

/** What `fullText` gives, as a number. */
export const fullSum = (digits: bigint, scale: number, exponent: 1 | 2): Exact =>
  roundTo({ digits, scale: exponent * FULL_SCALE }, exponent * scale);
