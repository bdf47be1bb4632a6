/** Redshift's date and time functions, which both dialects have. */
import { timestamp, timestamptz } from "../../types/sql-type.ts";
import { type FormContext, type KnownArgument, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import {
  instantOf,
  localOf,
  onEpochDay,
  packZoned,
  precisionOf,
  sessionZone,
  toInstant,
  toLocal,
  withZone,
  type ZoneSql,
} from "./clocks.ts";
import { isUnknownZone, startSql, unixInstant } from "./instants.ts";
import { addUnits, switchOnName, UNITS, type Unit } from "./units.ts";

const ABBREVIATIONS: Readonly<Record<string, string>> = {
  microsecond: "us usec usecs microsec",
  millisecond: "ms msec msecs millisec",
  second: "s sec secs",
  minute: "m min mins",
  hour: "h hr hrs",
  day: "d",
  week: "w",
  month: "mon mons",
  quarter: "qtr qtrs",
  year: "y yr yrs",
  decade: "dec decs",
  century: "c cent cents centuries",
  millennium: "mil mils millennia",
};

const aliasesOf = (name: string): string[] => [name, `${name}s`, ...(ABBREVIATIONS[name]?.split(" ") ?? [])];

const ALL_UNITS: readonly Unit[] = [
  { name: "microsecond", measure: "microseconds", size: 1 },
  ...UNITS,
  { name: "decade", measure: "months", size: 120 },
  { name: "century", measure: "months", size: 1200 },
  { name: "millennium", measure: "months", size: 12_000 },
];

/** The number of whole units from a fixed origin to the moment. Weeks start on Sunday. */
function ordinal(k: FormContext, { name, measure, size }: Unit, moment: string): string {
  // The shift gives -1 for a negative count, which makes the one division round down.
  const floorDivide = (sql: string): string =>
    k.bind(`CAST(${sql} AS BIGINT)`, (count) => `((${count} - (${count} >> 63)) // ${size} + (${count} >> 63))`);
  if (measure === "microseconds") return floorDivide(`epoch_us(${moment})`);
  if (measure === "days") return floorDivide(`CAST(${moment} AS DATE) - DATE '1970-01-04'`);
  const firstYear = name === "century" || name === "millennium" ? 1 : 0;
  return floorDivide(`(year(${moment}) - ${firstYear}) * 12 + month(${moment}) - 1`);
}

const unitNames = (): string[] => ALL_UNITS.map(({ name }) => name);

const byUnit = (k: FormContext, name: Operand, form: (unit: Unit) => string): string =>
  switchOnName(
    k,
    name,
    "date part",
    ALL_UNITS.map((unit) => [aliasesOf(unit.name), () => form(unit)]),
  );

const isNoneOf = (names: readonly string[], given: KnownArgument | undefined): boolean =>
  !names.flatMap(aliasesOf).includes(String(given?.constant).toLowerCase());

const UNIT_FIRST = { mayFail: ([name]: readonly KnownArgument[]) => isNoneOf(unitNames(), name) };

function countBoundaries(k: FormContext, name: Operand, from: Operand, to: Operand): string {
  const moment = (value: Operand): string => (value.type.kind === "time" ? onEpochDay(value) : localOf(k, value));
  return byUnit(k, name, (unit) => {
    const clock = (value: Operand): string =>
      value.type.kind === "timestamptz" && unit.measure === "microseconds" ? instantOf(value) : moment(value);
    return `${ordinal(k, unit, clock(to))} - ${ordinal(k, unit, clock(from))}`;
  });
}

/** Units below a second get the digits that they need. */
function precisionAfterAdding(unit: unknown, precision: number): number {
  const name = String(unit).toLowerCase();
  if (unit === undefined || aliasesOf("microsecond").includes(name)) return 6;
  return aliasesOf("millisecond").includes(name) ? Math.max(precision, 3) : precision;
}

function addMonths(k: FormContext, value: Operand, count: Operand): string {
  return k.bind(
    `${value} + to_months(CAST(${count} AS INTEGER))`,
    (later) =>
      `CASE WHEN CAST(${value} AS DATE) = last_day(${value}) THEN last_day(${later}) + CAST(${value} AS TIME) ELSE ${later} END`,
  );
}

const hasOffset = (zone: KnownArgument | undefined): boolean => /[+-]\d/.test(String(zone?.constant));

/** Redshift reads an offset as hours west of Greenwich, and Trino as hours east, so neither is guessed. */
function withRegion(k: FormContext, name: Operand, body: (zone: ZoneSql) => string): string {
  const failure = k.fail("NOT_SUPPORTED", `'convert_timezone takes the name of a zone, not an offset: ' || ${name}`);
  return `(CASE WHEN regexp_matches(${name}, '[+-]\\d') THEN ${failure} ELSE ${withZone(k, name, body)} END)`;
}

/** Whole if both are the same day of their months, or the last; otherwise a month counts as 31 days. */
function countMonths(_: FormContext, end: Operand, start: Operand): string {
  const isLast = (value: Operand): string => `CAST(${value} AS DATE) = last_day(${value})`;
  const days = `CASE WHEN ${isLast(end)} AND ${isLast(start)} THEN 0 ELSE day(${end}) - day(${start}) END`;
  return `(year(${end}) - year(${start})) * 12 + month(${end}) - month(${start}) + ${days} / 31e0`;
}

export const REDSHIFT_DATE_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("months_between(timestamp, timestamp): double", "The months from the second date to the first", countMonths),
  ...(["timestamp", "timestamptz"] as const).map((kind) =>
    scalar(
      `dateadd(varchar, bigint, ${kind}): ${kind}`,
      "The value plus a number of units",
      (k, name, count, value) => byUnit(k, name, (unit) => addUnits(k, unit, count, value)),
      {
        ...UNIT_FIRST,
        returns: (types, [unit]) => ({
          kind,
          precision: precisionAfterAdding(unit, Math.max(...types.map(precisionOf))),
        }),
      },
    ),
  ),
  ...["time", "timestamp", "timestamptz"].map((kind) =>
    scalar(
      `datediff(varchar, ${kind}, ${kind}): bigint`,
      "How many of the unit's boundaries lie between the values",
      countBoundaries,
      UNIT_FIRST,
    ),
  ),
  scalar("getdate(): timestamp", "When the statement started, in whole seconds", startSql, {
    returns: () => timestamp(0),
  }),
  scalar("add_months(timestamp, bigint): timestamp", "Months later; a month's last day stays the last", addMonths),
  scalar("trunc(timestamp): date", "The timestamp's date", (_, value) => value.sql),
  scalar(
    "to_timestamp(double): timestamptz",
    "The instant this many seconds after 1970",
    (k, seconds) => packZoned(k, unixInstant(seconds, 6), sessionZone(k)),
    { returns: () => timestamptz(6) },
  ),
  scalar(
    "convert_timezone(varchar, timestamp): timestamp",
    "What the zone's clocks show when those of UTC show the timestamp",
    (k, target, value) => withRegion(k, target, (zone) => toLocal(k, value.sql, zone)),
    { mayFail: ([target]) => isUnknownZone(target) || hasOffset(target) },
  ),
  scalar(
    "convert_timezone(varchar, varchar, timestamp): timestamp",
    "What the second zone's clocks show when those of the first show the timestamp",
    (k, source, target, value) =>
      withRegion(k, source, (from) => withRegion(k, target, (to) => toLocal(k, toInstant(k, value.sql, from), to))),
    { mayFail: (args) => args.slice(0, 2).some((zone) => isUnknownZone(zone) || hasOffset(zone)) },
  ),
];
