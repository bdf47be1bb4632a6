/** Kernel SQL for making rows out of their numbers. All arithmetic is on whole numbers that are not negative. */
import { kernelLiteral, kernelType, quoteText } from "../functions/representation.ts";
import { DATE, type DecimalType, decimal, INTEGER, type SqlType } from "../types/sql-type.ts";

/** A relation whose one column, `name`, counts from `start` up to but not including `end`. */
export const rangeRelation = (name: string, start: number, end: number): string =>
  `(SELECT range AS ${name} FROM range(${start}, ${end}))`;

/** A number from 0 up to but not including `count` that looks random, and depends on nothing but `seed`. */
export const pseudoRandomInteger = (seed: string, count: number): string =>
  `CAST(hash(CAST(${seed} AS BIGINT)) % ${count} AS BIGINT)`;

/** Forty hexadecimal digits that depend on nothing but `seed`. */
export const pseudoRandomText = (seed: string): string => `sha1(CAST(${seed} AS VARCHAR))`;

export const quotient = (dividend: string, divisor: number): string => `((${dividend}) // ${divisor})`;

/** `index` counts from 0. */
export const itemAt = (items: readonly (string | number)[], index: string): string =>
  `list_extract([${items.map((item) => (typeof item === "string" ? quoteText(item) : item)).join(", ")}], ${index} + 1)`;

export const castTo = (sql: string, type: SqlType): string => `CAST(${sql} AS ${kernelType(type)})`;

export const fromHundredths = (count: string, type: DecimalType): string =>
  castTo(`${castTo(count, decimal(type.precision, 0))} * 0.01`, type);

export const daysAfter = (date: string, days: string): string =>
  `(${kernelLiteral(date, DATE)} + ${castTo(days, INTEGER)})`;

export const padWithZeros = (number: string, digits: number): string => `printf('%0${digits}d', ${number})`;
