/** The operators on dates, times and timestamps. */

import { present } from "../../../types/errors.ts";
import type { SqlType } from "../../../types/sql-type.ts";
import type { Environment, Value } from "../../../types/values.ts";
import { MICROS_PER_DAY, plusMonths } from "../../datetime/calendar.ts";
import { instantOf } from "../../datetime/clocks.ts";
import { fixedOffset } from "../../datetime/zones.ts";
import type { ConstantArgument, FormContext, Operand, ScalarFunction, SqlFunction } from "../../definition.ts";
import { scalar } from "../../definition.ts";
import { sameAsTrino } from "../family.ts";
import { DAY_MICROS, instantSql, localSql, packInstant, requireFinite, steadyClock } from "./clocks.ts";
import type { Interval } from "./constants.ts";
import { decodeInterval, decodeMoment, encodeInterval, encodeMoment, isInRange, zoneIn } from "./constants.ts";
import { intervalOfMicros, isShortSpan, packInterval, partsOf, shortMicros } from "./interval-parts.ts";
import { localAt, resolveLocal } from "./zones.ts";

type Sign = "+" | "-";

/** Months, then days, move the zone's clock; the rest is a length of time. Undefined beyond the calendar. */
export function addInterval(start: bigint, { months, days, micros }: Interval, zone: string): bigint | undefined {
  const move = (
    from: bigint | undefined,
    count: bigint,
    step: (local: bigint) => bigint | undefined,
  ): bigint | undefined => {
    if (from === undefined || count === 0n) return from;
    const local = step(localAt(from, zone));
    return local !== undefined && isInRange(local) ? resolveLocal(local, zone) : undefined;
  };
  const afterMonths = move(start, months, (local) => plusMonths(local, Number(months)));
  const afterDays = move(afterMonths, days, (local) => local + days * MICROS_PER_DAY);
  return afterDays !== undefined && isInRange(afterDays + micros) ? afterDays + micros : undefined;
}

function shiftSql(k: FormContext, value: Operand, sign: Sign, amount: Operand): string {
  const { months, days, micros } = partsOf(amount);
  const step = (moment: string, unit: string, count: string): string =>
    count === "0" ? moment : `(${moment} ${sign} to_${unit}(${count}))`;
  if (value.type.kind === "time") return step(value.sql, "microseconds", `${micros} % ${DAY_MICROS}`);
  if (value.type.kind !== "timestamptz") {
    const start = value.type.kind === "date" ? `CAST(${value} AS TIMESTAMP)` : value.sql;
    const stepwise = step(step(step(start, "months", months), "days", days), "microseconds", micros);
    if (amount.type.kind !== "interval" || amount.constant !== undefined) return stepwise;
    const atOnce = step(start, "microseconds", shortMicros(days, micros));
    return `(CASE WHEN ${months} = 0 AND ${isShortSpan(days, micros)} THEN ${atOnce} ELSE ${stepwise} END)`;
  }
  const isSteady = fixedOffset(zoneIn(k.environment)) !== undefined;
  // A clock that is not moved must not be read back either, since it shows some times twice.
  const onClock = (instant: string, unit: string, count: string): string => {
    const moved = (from: string): string => instantSql(k, step(localSql(k, from), unit, count));
    if (count === "0") return instant;
    if (isSteady || amount.constant !== undefined) return moved(instant);
    return k.bind(instant, (from) => `(CASE WHEN ${count} = 0 THEN ${from} ELSE ${moved(from)} END)`);
  };
  return packInstant(
    k,
    step(onClock(onClock(instantOf(value), "months", months), "days", days), "microseconds", micros),
  );
}

function foldShift(
  value: ConstantArgument,
  sign: Sign,
  amount: ConstantArgument,
  result: SqlType,
  environment?: Environment,
): Value | undefined {
  const start = decodeMoment(value);
  const zone = result.kind === "timestamptz" ? environment && zoneIn(environment) : "UTC";
  if (start === undefined || zone === undefined || result.kind === "time") return undefined;
  const { months, days, micros } = decodeInterval(amount.value);
  const step = sign === "+" ? { months, days, micros } : { months: -months, days: -days, micros: -micros };
  return encodeMoment(addInterval(start, step, zone), result, environment);
}

function shiftOperators(kind: string, result: string): ScalarFunction[] {
  const operator = (signature: string, sign: Sign, place: 0 | 1): ScalarFunction =>
    scalar(
      `${signature}: ${result}`,
      sign,
      (k, ...args) => shiftSql(k, present(args[place]), sign, present(args[1 - place])),
      {
        fold: (args, type, environment) =>
          foldShift(present(args[place]), sign, present(args[1 - place]), type, environment),
      },
    );
  return [
    operator(`$add(${kind}, interval)`, "+", 0),
    operator(`$add(interval, ${kind})`, "+", 1),
    operator(`$subtract(${kind}, interval)`, "-", 0),
  ];
}

function foldDistance([end, start]: readonly ConstantArgument[]): bigint | undefined {
  const to = decodeMoment(present(end));
  const from = decodeMoment(present(start));
  return to === undefined || from === undefined ? undefined : to - from;
}

const microsBetween = (end: Operand, start: Operand): string =>
  `epoch_us(${steadyClock(end)}) - epoch_us(${steadyClock(start)})`;

export const MOMENT_OPERATORS: readonly SqlFunction[] = [
  ...sameAsTrino("$add(date, bigint): date", "$add(bigint, date): date", "$subtract(date, bigint): date"),
  ...shiftOperators("date", "timestamp"),
  ...["time", "timestamp", "timestamptz"].flatMap((kind) => shiftOperators(kind, kind)),
  scalar("$add(date, time): timestamp", "+", (_, date, time) => `${date} + to_microseconds(epoch_us(${time}))`),
  scalar("$add(time, date): timestamp", "+", (_, time, date) => `${date} + to_microseconds(epoch_us(${time}))`),
  scalar(
    "$subtract(date, date): integer",
    "-",
    (k, end, start) => requireFinite(k, [end, start], `${end} - ${start}`),
    {
      fold: (args) => {
        const micros = foldDistance(args);
        return micros === undefined ? undefined : String(micros / MICROS_PER_DAY);
      },
    },
  ),
  scalar("$subtract(time, time): interval", "-", (_, end, start) =>
    packInterval({ micros: microsBetween(end, start) }, end, start),
  ),
  ...["timestamp", "timestamptz"].map((kind) =>
    scalar(
      `$subtract(${kind}, ${kind}): interval`,
      "-",
      (k, end, start) => intervalOfMicros(k, requireFinite(k, [end, start], microsBetween(end, start))),
      {
        fold: (args) => {
          const micros = foldDistance(args);
          return micros === undefined
            ? undefined
            : encodeInterval({ months: 0n, days: micros / MICROS_PER_DAY, micros: micros % MICROS_PER_DAY });
        },
      },
    ),
  ),
];
