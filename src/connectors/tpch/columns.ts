/** The kinds of generated column. Each knows both its SQL and its statistics, so that the two cannot drift apart. */

import {
  castTo,
  daysAfter,
  fromHundredths,
  itemAt,
  padWithZeros,
  pseudoRandomInteger,
  pseudoRandomText,
} from "../../kernel/generators.ts";
import { quoteText } from "../../kernel/relations.ts";
import type { ColumnStatistics } from "../../spi/connector.ts";
import { BIGINT, DATE, decimal, type SqlType, varchar } from "../../types/sql-type.ts";
import { MILLISECONDS_PER_DAY } from "../../types/values.ts";
import { PROSE } from "./vocabulary.ts";

/** A whole number in each row. */
export interface Amount {
  readonly sql: string;
  readonly min: number;
  readonly max: number;
  /** How many values it takes, if that is known. Otherwise it is drawn from `choices`, by default all in its range. */
  readonly distinct?: number;
  readonly choices?: number;
}

export interface GeneratedColumn {
  readonly type: SqlType;
  readonly sql: string;
  statistics(rows: number): ColumnStatistics;
}

/** Gives the next of a row's independent random numbers, from `min` to `max`. */
export type RandomSource = (min: number, max: number) => Amount;

const ROLLS_PER_ROW = 32;
/** With this one, even `tiny` has the rare rows that some of the 22 queries look for. */
const SEED = 8;
const MONEY = decimal(12, 2);
const FIRST_DAY = "1992-01-01";

/** The dice of the row that `key` identifies. Each `family` rolls differently; they are numbered from 0 to 255. */
export function randomSourceOf(family: number, key: string): RandomSource {
  let rolls = 0;
  return (min, max) => {
    const seed = `(${key}) * ${256 * ROLLS_PER_ROW} + ${SEED + family * ROLLS_PER_ROW + rolls++}`;
    return { sql: `(${pseudoRandomInteger(seed, max - min + 1)} + ${min})`, min, max };
  };
}

export const plus = (a: Amount, b: Amount): Amount => ({
  sql: `(${a.sql} + ${b.sql})`,
  min: a.min + b.min,
  max: a.max + b.max,
});

/** The number of different results to expect from `rows` draws. */
const distinctOfDraws = (choices: number, rows: number): number => Math.round(-choices * Math.expm1(-rows / choices));

const distinctOf = ({ min, max, distinct, choices = max - min + 1 }: Amount, rows: number): number =>
  distinct ?? distinctOfDraws(choices, rows);

function rangeColumn(amount: Amount, type: SqlType, sql: string, text: (bound: number) => string): GeneratedColumn {
  return {
    type,
    sql,
    statistics: (rows) => ({ min: text(amount.min), max: text(amount.max), distinctValues: distinctOf(amount, rows) }),
  };
}

export const whole = (amount: Amount, type = BIGINT): GeneratedColumn =>
  rangeColumn(amount, type, castTo(amount.sql, type), String);

export const money = (cents: Amount): GeneratedColumn =>
  rangeColumn(cents, MONEY, fromHundredths(cents.sql, MONEY), (bound) => (bound / 100).toFixed(2));

export const dayOf = (date: string): number => (Date.parse(date) - Date.parse(FIRST_DAY)) / MILLISECONDS_PER_DAY;

export const date = (day: Amount): GeneratedColumn =>
  rangeColumn(day, DATE, daysAfter(FIRST_DAY, day.sql), (bound) =>
    new Date(Date.parse(FIRST_DAY) + bound * MILLISECONDS_PER_DAY).toISOString().slice(0, 10),
  );

/** Text that is next to unique, unless it is drawn from `choices` values. */
export function text(length: number, sql: string, averageSize: number, choices?: number): GeneratedColumn {
  return {
    type: varchar(length),
    sql,
    statistics: (rows) => ({ averageSize, distinctValues: choices ? distinctOfDraws(choices, rows) : rows }),
  };
}

/** Text with few values, each with its share of the rows. */
export function category(length: number, sql: string, shares: Readonly<Record<string, number>>): GeneratedColumn {
  const mostCommon = Object.entries(shares).map(([value, fraction]) => ({ value, fraction }));
  const values = Object.keys(shares).sort();
  const averageSize = mostCommon.reduce((sum, { value, fraction }) => sum + value.length * fraction, 0);
  return {
    type: varchar(length),
    sql,
    statistics: () => ({ min: values[0], max: values.at(-1), distinctValues: values.length, averageSize, mostCommon }),
  };
}

/** `index` counts from 0, and favours no item. */
export const listColumn = (length: number, items: readonly string[], index: string): GeneratedColumn =>
  category(length, itemAt(items, index), Object.fromEntries(items.map((item) => [item, 1 / items.length])));

export const oneOf = (length: number, items: readonly string[], roll: RandomSource): GeneratedColumn =>
  listColumn(length, items, roll(0, items.length - 1).sql);

export function numberedName(length: number, prefix: string, number: Amount): GeneratedColumn {
  return {
    type: varchar(length),
    sql: `(${quoteText(`${prefix}#`)} || ${padWithZeros(number.sql, 9)})`,
    statistics: (rows) => ({ averageSize: prefix.length + 10, distinctValues: distinctOf(number, rows) }),
  };
}

/** `length` is the type's; the text has from `shortest` to `longest` characters. */
export function comment(length: number, shortest: number, longest: number, roll: RandomSource): GeneratedColumn {
  const starts = PROSE.length - longest;
  const sql = `substr(${quoteText(PROSE)}, ${roll(1, starts).sql}, ${roll(shortest, longest).sql})`;
  return text(length, sql, (shortest + longest) / 2, starts * (longest - shortest + 1));
}

export const address = (roll: RandomSource): GeneratedColumn =>
  text(40, `substr(${pseudoRandomText(roll(0, 2 ** 50).sql)}, 1, ${roll(10, 40).sql})`, 25);

export function phone(nation: Amount, roll: RandomSource): GeneratedColumn {
  const parts = [`(${nation.sql} + 10)`, roll(100, 999).sql, roll(100, 999).sql, roll(1000, 9999).sql];
  return text(15, `concat_ws('-', ${parts.join(", ")})`, 15);
}
