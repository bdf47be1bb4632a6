import { MAX_TIME_PRECISION, type SqlType } from "../../types/sql-type.ts";
import type { Value } from "../../types/values.ts";
import type { ConstantArgument } from "../definition.ts";
import {
  dateValue,
  isOnCalendar,
  readDate,
  readTime,
  readTimestamp,
  roundMoment,
  timestampValue,
  timeValue,
} from "./calendar.ts";
import { precisionOf } from "./clocks.ts";

/** The moment of a constant without a zone, or of text that is plainly one of kind `kind`. */
export function momentOf({ value, type }: ConstantArgument, kind = type.kind): bigint | undefined {
  const text = String(value);
  if (kind === "date") return readDate(text);
  const reading = kind === "time" ? readTime(text) : readTimestamp(text);
  return reading && reading.zone === undefined && reading.precision <= MAX_TIME_PRECISION ? reading.moment : undefined;
}

/** The moment as a constant of a type without a zone. */
export function constantAt(moment: bigint | undefined, type: SqlType): Value | undefined {
  if (moment === undefined || !isOnCalendar(moment)) return undefined;
  switch (type.kind) {
    case "date":
      return dateValue(moment);
    case "time":
      return timeValue(roundMoment(moment, precisionOf(type)));
    case "timestamp":
      return timestampValue(roundMoment(moment, precisionOf(type)));
    default:
      return undefined;
  }
}
