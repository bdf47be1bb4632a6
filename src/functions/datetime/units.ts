/** Trino's date_add, date_diff and date_trunc. */
import { formatType, type SqlType } from "../../types/sql-type.ts";
import { type FormContext, type KnownArgument, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { plusMonths } from "./calendar.ts";
import {
  instantOf,
  localOf,
  onEpochDay,
  packZoned,
  precisionOf,
  roundToPrecision,
  toLocal,
  withLocal,
  zoneOf,
} from "./clocks.ts";
import { constantAt, momentOf } from "./constants.ts";

/** A unit is either a fixed length of time, or a number of days or of months on the calendar. */
export interface Unit {
  readonly name: string;
  readonly measure: "microseconds" | "days" | "months";
  readonly size: number;
}

export const UNITS: readonly Unit[] = [
  { name: "millisecond", measure: "microseconds", size: 1000 },
  { name: "second", measure: "microseconds", size: 1_000_000 },
  { name: "minute", measure: "microseconds", size: 60_000_000 },
  { name: "hour", measure: "microseconds", size: 3_600_000_000 },
  { name: "day", measure: "days", size: 1 },
  { name: "week", measure: "days", size: 7 },
  { name: "month", measure: "months", size: 1 },
  { name: "quarter", measure: "months", size: 3 },
  { name: "year", measure: "months", size: 12 },
];

/**
 * The SQL of the choice that `name` selects, ignoring case. A constant name is resolved while planning. `what`
 * completes the error "... is not a valid".
 */
export function switchOnName(
  k: FormContext,
  name: Operand,
  what: string,
  choices: readonly (readonly [names: readonly string[], form: () => string])[],
): string {
  const failure = (): string => k.fail("INVALID_FUNCTION_ARGUMENT", `'''' || ${name} || ''' is not a valid ${what}'`);
  if (typeof name.constant === "string") {
    const wanted = name.constant.toLowerCase();
    return (choices.find(([names]) => names.includes(wanted))?.[1] ?? failure)();
  }
  const branches = choices.map(([names, form]) => `WHEN lower(${name}) IN ('${names.join("', '")}') THEN ${form()}`);
  return `CASE ${branches.join(" ")} WHEN ${name} IS NOT NULL THEN ${failure()} END`;
}

function unitsOf({ kind }: SqlType): readonly Unit[] {
  if (kind !== "date" && kind !== "time") return UNITS;
  return UNITS.filter(({ measure }) => (measure === "microseconds") === (kind === "time"));
}

const constantUnit = (name: KnownArgument | undefined, type: SqlType | undefined): Unit | undefined =>
  type && unitsOf(type).find((unit) => unit.name === String(name?.constant).toLowerCase());

function byUnit(k: FormContext, name: Operand, type: SqlType, form: (unit: Unit) => string): string {
  const what = `${formatType(type).replace(/\(.*/, "").toUpperCase()} field`;
  return switchOnName(
    k,
    name,
    what,
    unitsOf(type).map((unit) => [[unit.name], () => form(unit)]),
  );
}

const unlessConstantUnit = (args: readonly KnownArgument[]): boolean => !constantUnit(args[0], args.at(-1)?.type);

export function addUnits(k: FormContext, { measure, size }: Unit, count: Operand, value: Operand): string {
  const { kind } = value.type;
  const amount = size === 1 ? count.sql : `${count} * ${size}`;
  if (measure !== "microseconds") {
    const whole = `CAST(${amount} AS INTEGER)`;
    const local = `(${localOf(k, value)} + ${kind === "date" && measure === "days" ? whole : `to_${measure}(${whole})`})`;
    return withLocal(k, value, local);
  }
  const later = (moment: string): string =>
    roundToPrecision(k, `(${moment} + to_microseconds(${amount}))`, precisionOf(k.result), 6 - Math.log10(size));
  if (kind === "timestamptz") return packZoned(k, later(instantOf(value)), zoneOf(value));
  return later(kind === "time" ? onEpochDay(value) : value.sql);
}

const foldAddition: ScalarFunction["fold"] = ([name, count, value], result) => {
  const unit = constantUnit(name && { type: name.type, constant: name.value }, result);
  const moment = value && momentOf(value);
  if (!unit || !count || moment === undefined) return undefined;
  const amount = BigInt(count.value) * BigInt(unit.size);
  if (unit.measure === "months") return constantAt(plusMonths(moment, Number(amount)), result);
  return constantAt(moment + amount * (unit.measure === "days" ? 86_400_000_000n : 1n), result);
};

/** Whole months, where the last day of a short month counts as any later day. */
export function monthsBetween(k: FormContext, from: string, to: string): string {
  const forward = (early: string, late: string): string =>
    k.bind(
      `(year(${late}) - year(${early})) * 12 + month(${late}) - month(${early})`,
      (months) => `(${months} - CAST(${early} + to_months(CAST(${months} AS INTEGER)) > ${late} AS BIGINT))`,
    );
  return k.bind(from, (start) =>
    k.bind(to, (end) => `(CASE WHEN ${start} <= ${end} THEN ${forward(start, end)} ELSE -${forward(end, start)} END)`),
  );
}

/** Timestamps count in whole milliseconds, and the calendar is that of the first one's zone. */
function difference(k: FormContext, { measure, size }: Unit, from: Operand, to: Operand): string {
  const { kind } = from.type;
  const momentFor = (value: Operand): string => {
    const moment = kind === "timestamptz" ? instantOf(value) : value.sql;
    const whole = kind !== "time" && precisionOf(value.type) > 3 ? `date_trunc('millisecond', ${moment})` : moment;
    return kind === "timestamptz" && measure !== "microseconds" ? toLocal(k, whole, zoneOf(from)) : whole;
  };
  const start = momentFor(from);
  const end = momentFor(to);
  if (measure === "months") return `${monthsBetween(k, start, end)} // ${size}`;
  if (kind === "date") return size === 1 ? `${end} - ${start}` : `(${end} - ${start}) // ${size}`;
  return `(epoch_us(${end}) - epoch_us(${start})) // ${measure === "days" ? size * 86_400_000_000 : size}`;
}

function truncateToUnit(k: FormContext, { name, measure }: Unit, value: Operand): string {
  const floor = (moment: string): string => `date_trunc('${name}', ${moment})`;
  if (value.type.kind === "time") return floor(onEpochDay(value));
  if (value.type.kind !== "timestamptz" || measure !== "microseconds")
    return withLocal(k, value, floor(localOf(k, value)));
  const surplus = k.bind(localOf(k, value), (local) => `epoch_us(${local}) - epoch_us(${floor(local)})`);
  return packZoned(k, `${instantOf(value)} - to_microseconds(${surplus})`, zoneOf(value));
}

export const UNIT_FUNCTIONS: readonly ScalarFunction[] = ["date", "time", "timestamp", "timestamptz"].flatMap(
  (kind) => [
    scalar(
      `date_add(varchar, bigint, ${kind}): ${kind}`,
      "The value plus a number of units",
      (k, name, count, value) => byUnit(k, name, value.type, (unit) => addUnits(k, unit, count, value)),
      { mayFail: unlessConstantUnit, fold: foldAddition },
    ),
    scalar(
      `date_diff(varchar, ${kind}, ${kind}): bigint`,
      "The whole units from the first value to the second",
      (k, name, from, to) => byUnit(k, name, from.type, (unit) => difference(k, unit, from, to)),
      { mayFail: unlessConstantUnit },
    ),
    scalar(
      `date_trunc(varchar, ${kind}): ${kind}`,
      "The start of the unit that holds the value",
      (k, name, value) => byUnit(k, name, value.type, (unit) => truncateToUnit(k, unit, value)),
      { mayFail: unlessConstantUnit },
    ),
  ],
);
