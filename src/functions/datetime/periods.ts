/** The periods within which a format prints all moments alike. */

import type { SqlType } from "../../types/sql-type.ts";
import { MAX_TIME_PRECISION } from "../../types/sql-type.ts";
import type { FormContext, Operand } from "../definition.ts";
import { type Period, type ScalarFunction, scalar } from "../definition.ts";
import { precisionOf } from "./clocks.ts";

/** By their names in the formats of both dialects. */
const FIELDS_OF_DAYS = new Set([
  ...["era", "hundreds", "century", "year", "yearOfEra", "groupedYear", "weekYear", "isoYear", "quarter", "month"],
  ...["week", "plainWeek", "isoWeek", "weekOfMonth", "day", "dayOfYear", "isoDayOfYear", "julianDay"],
  ...["weekday", "isoWeekday", "weekdayFromSunday"],
]);
const FIELDS_OF_HOURS = new Set(["halfDay", "hour", "hourFromOne", "hourOfHalfDay", "clockHour"]);

/** For a timestamp without a zone. A field that is not listed may change at any moment. */
export function periodOf(fields: readonly string[], type: SqlType): Period | undefined {
  if (type.kind !== "timestamp") return undefined;
  const ofTime = fields.filter((field) => !FIELDS_OF_DAYS.has(field));
  const finer = ofTime.filter((field) => !FIELDS_OF_HOURS.has(field));
  if (finer.length === 0) return { unit: ofTime.length === 0 ? "day" : "hour", type };
  return finer.every((field) => field === "minute") ? { unit: "minute", type } : undefined;
}

/** Rounding can move a moment into the next period. Infinity stays as it is. */
function periodStart(k: FormContext, moment: Operand, unit: Operand): string {
  const precision = precisionOf(k.result);
  const half = precision < precisionOf(moment.type) ? 10 ** (MAX_TIME_PRECISION - precision) / 2 : 0;
  return `date_trunc(${unit}, ${half > 0 ? `${moment} + to_microseconds(${half})` : moment})`;
}

export const PERIOD_START: ScalarFunction = scalar(
  "$period_start(timestamp, varchar): timestamp",
  "The start of the day, hour or minute of a moment that is rounded to the result's precision",
  periodStart,
);
