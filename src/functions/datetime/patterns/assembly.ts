/** Puts the fields that were read from a text together into a moment. */
import { SkeinError } from "../../../types/errors.ts";
import { floorMod, isOnCalendar, MICROS_PER_DAY, midnightOf, plusMonths } from "../calendar.ts";
import { instantAt, offsetAt } from "../zones.ts";
import { FIELDS, type FieldName } from "./fields.ts";
import { invalidArgument } from "./parts.ts";

export type FieldValues = Partial<Record<FieldName, number>>;

const SECOND = 1_000_000n;
const HOUR = 3600n * SECOND;

type Setter = (moment: bigint, value: number, current: number) => bigint | undefined;

const inSteps =
  (size: bigint): Setter =>
  (moment, value, current) =>
    moment + BigInt(value - current) * size;

const inMonths =
  (size: number): Setter =>
  (moment, value, current) =>
    plusMonths(moment, (value - current) * size);

const mondayOf = (moment: bigint): bigint => moment - floorMod(moment + 3n * MICROS_PER_DAY, 7n * MICROS_PER_DAY);

/** From the largest field to the smallest, which is the order in which they are set. */
const SETTERS: readonly (readonly [FieldName, Setter])[] = [
  ["year", inMonths(12)],
  ["yearOfEra", inMonths(12)],
  ["weekYear", (moment, value, current) => (value === current ? moment : midnightOf(value, 1, 4))],
  ["month", inMonths(1)],
  ["week", inSteps(7n * MICROS_PER_DAY)],
  ["julianDay", inSteps(MICROS_PER_DAY)],
  ["dayOfYear", inSteps(MICROS_PER_DAY)],
  ["day", inSteps(MICROS_PER_DAY)],
  ["weekday", inSteps(MICROS_PER_DAY)],
  ["halfDay", inSteps(12n * HOUR)],
  ["hour", inSteps(HOUR)],
  ["hourFromOne", (moment, value, current) => moment + BigInt((value % 24) - (current % 24)) * HOUR],
  ["hourOfHalfDay", inSteps(HOUR)],
  ["clockHour", (moment, value, current) => moment + BigInt((value % 12) - (current % 12)) * HOUR],
  ["secondOfDay", inSteps(SECOND)],
  ["minute", inSteps(60n * SECOND)],
  ["second", inSteps(SECOND)],
  ["microsecond", inSteps(1n)],
];

/** It is a leap year, so that `02-29` can be read. */
const YEAR_OF_DATES_WITHOUT_ONE = 2000;

function withYear({ era, ...values }: FieldValues, defaultYear: number | undefined): FieldValues {
  const { yearOfEra, ...others } = values;
  if (era === 1 && yearOfEra !== undefined) return { ...others, year: 1 - yearOfEra };
  if ((values.year ?? yearOfEra ?? values.weekYear) !== undefined) return values;
  const hasDate = (values.month ?? values.week ?? values.dayOfYear ?? values.day ?? values.weekday) !== undefined;
  return { ...values, year: defaultYear ?? (hasDate ? YEAR_OF_DATES_WITHOUT_ONE : undefined) };
}

/**
 * As in Joda-Time, the fields are set in turn, starting from 1970, so a weekday moves the date within its week.
 * A second round repairs a year that setting the week has left.
 */
export function assemble(text: string, read: FieldValues, defaultYear?: number): bigint {
  const values = withYear(read, defaultYear);
  const unreadable = Object.keys(values).find((field) => !SETTERS.some(([name]) => name === field));
  if (unreadable) throw new SkeinError("NOT_SUPPORTED", `Reading the field ${unreadable} of a date is not supported`);
  let moment = 0n;
  for (const [field, set] of values.week === undefined ? SETTERS : [...SETTERS, ...SETTERS]) {
    const value = values[field];
    if (value === undefined) continue;
    const next = set(moment, value, FIELDS[field].of(moment));
    if (next === undefined || !isOnCalendar(next) || FIELDS[field].of(next) !== value) {
      throw invalidArgument(`Cannot parse "${text}": Value ${value} for ${field} is out of range`);
    }
    moment = field === "week" || field === "weekYear" ? mondayOf(next) : next;
  }
  return moment;
}

/** The instant of a local time parsed from `text`. Fails if that time is in a DST gap. */
export function toValidInstant(text: string, local: bigint, zone: string): bigint {
  const instant = instantAt(local, zone);
  if (instant + offsetAt(instant, zone) === local) return instant;
  throw invalidArgument(`Cannot parse "${text}": Illegal instant due to time zone offset transition (${zone})`);
}
