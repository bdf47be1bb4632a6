/** The numbers that patterns print and read, each as kernel SQL and as JavaScript over a wall clock. */
import { asDate, floorMod, MICROS_PER_DAY, midnightOf } from "../calendar.ts";

export interface DateField {
  readonly sql: (local: string) => string;
  readonly of: (local: bigint) => number;
}

const dayNumber = (local: bigint): number => Number((local - floorMod(local, MICROS_PER_DAY)) / MICROS_PER_DAY);
const year = (local: bigint): number => asDate(local).getUTCFullYear();
const month = (local: bigint): number => asDate(local).getUTCMonth() + 1;
const hour = (local: bigint): number => asDate(local).getUTCHours();
const weekday = (local: bigint): number => asDate(local).getUTCDay() || 7;
const dayOfYear = (local: bigint): number => dayNumber(local) - dayNumber(midnightOf(year(local), 1, 1) ?? local) + 1;
/** An ISO week belongs to the year of its Thursday. */
const thursday = (local: bigint): bigint => local + BigInt(4 - weekday(local)) * MICROS_PER_DAY;
const yearOfEra = (local: bigint): number => (year(local) > 0 ? year(local) : 1 - year(local));
const yearOfEraSql = (t: string): string => `CASE WHEN year(${t}) > 0 THEN year(${t}) ELSE 1 - year(${t}) END`;

const field = (sql: DateField["sql"], of: DateField["of"]): DateField => ({ sql: (t) => `(${sql(t)})`, of });

export const FIELDS = {
  era: field(
    (t) => `1 + CAST(year(${t}) > 0 AS BIGINT)`,
    (t) => (year(t) > 0 ? 2 : 1),
  ),
  hundreds: field(
    (t) => `abs(year(${t})) // 100`,
    (t) => Math.floor(Math.abs(year(t)) / 100),
  ),
  century: field(
    (t) => `century(${t})`,
    (t) => Math.ceil(yearOfEra(t) / 100) * (year(t) > 0 ? 1 : -1),
  ),
  year: field((t) => `year(${t})`, year),
  yearOfEra: field(yearOfEraSql, yearOfEra),
  weekYear: field(
    (t) => `isoyear(${t})`,
    (t) => year(thursday(t)),
  ),
  quarter: field(
    (t) => `quarter(${t})`,
    (t) => Math.ceil(month(t) / 3),
  ),
  month: field((t) => `month(${t})`, month),
  week: field(
    (t) => `week(${t})`,
    (t) => Math.ceil(dayOfYear(thursday(t)) / 7),
  ),
  plainWeek: field(
    (t) => `(dayofyear(${t}) + 6) // 7`,
    (t) => Math.ceil(dayOfYear(t) / 7),
  ),
  weekOfMonth: field(
    (t) => `(day(${t}) + 6) // 7`,
    (t) => Math.ceil(asDate(t).getUTCDate() / 7),
  ),
  julianDay: field(
    (t) => `CAST(${t} AS DATE) - DATE '1970-01-01' + 2440588`,
    (t) => dayNumber(t) + 2_440_588,
  ),
  dayOfYear: field((t) => `dayofyear(${t})`, dayOfYear),
  day: field(
    (t) => `day(${t})`,
    (t) => asDate(t).getUTCDate(),
  ),
  weekday: field((t) => `isodow(${t})`, weekday),
  weekdayFromSunday: field(
    (t) => `dayofweek(${t}) + 1`,
    (t) => asDate(t).getUTCDay() + 1,
  ),
  halfDay: field(
    (t) => `hour(${t}) // 12 + 1`,
    (t) => (hour(t) < 12 ? 1 : 2),
  ),
  hour: field((t) => `hour(${t})`, hour),
  hourFromOne: field(
    (t) => `(hour(${t}) + 23) % 24 + 1`,
    (t) => hour(t) || 24,
  ),
  hourOfHalfDay: field(
    (t) => `hour(${t}) % 12`,
    (t) => hour(t) % 12,
  ),
  clockHour: field(
    (t) => `(hour(${t}) + 11) % 12 + 1`,
    (t) => hour(t) % 12 || 12,
  ),
  minute: field(
    (t) => `minute(${t})`,
    (t) => asDate(t).getUTCMinutes(),
  ),
  secondOfDay: field(
    (t) => `epoch_us(CAST(${t} AS TIME)) // 1000000`,
    (t) => Number(floorMod(t, MICROS_PER_DAY) / 1_000_000n),
  ),
  second: field(
    (t) => `second(${t})`,
    (t) => asDate(t).getUTCSeconds(),
  ),
  microsecond: field(
    (t) => `microsecond(${t}) % 1000000`,
    (t) => Number(floorMod(t, 1_000_000n)),
  ),
} as const;

export type FieldName = keyof typeof FIELDS;
