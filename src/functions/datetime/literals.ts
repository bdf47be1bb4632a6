import { SkeinError } from "../../types/errors.ts";
import {
  DATE,
  INTERVAL_DAY,
  INTERVAL_YEAR,
  MAX_TIME_PRECISION,
  time,
  timestamp,
  timestamptz,
} from "../../types/sql-type.ts";
import { invalidLiteral, type TypedValue } from "../literals.ts";
import { dateValue, readDate, readTime, readTimestamp, timestampValue, timeValue } from "./calendar.ts";
import { findZone, instantAt, offsetAt } from "./zones.ts";

type IntervalField = "year" | "month" | "day" | "hour" | "minute" | "second";

/** The text decides the precision, and whether a timestamp has a zone. */
export function temporalLiteral(
  kind: "date" | "time" | "timestamp" | "timestamptz",
  text: string,
  timeZone: string,
): TypedValue {
  const trimmed = text.trim();
  if (kind === "date") {
    const midnight = readDate(trimmed);
    if (midnight === undefined) throw invalidLiteral(kind, text);
    return { value: dateValue(midnight), type: DATE };
  }
  if (kind === "time" && /^[\d:.]+\s*[+-]\d/.test(trimmed)) {
    throw new SkeinError("NOT_SUPPORTED", "The type time with time zone is not supported");
  }
  const reading = kind === "time" ? readTime(trimmed) : readTimestamp(trimmed);
  if (!reading) throw invalidLiteral(kind === "time" ? kind : "timestamp", text);
  const { moment, precision } = reading;
  if (precision > MAX_TIME_PRECISION) {
    throw new SkeinError(
      "NOT_SUPPORTED",
      `More than ${MAX_TIME_PRECISION} digits of a second are not supported: '${text}'`,
    );
  }
  if (kind === "time") return { value: timeValue(moment), type: time(precision) };
  if (kind === "timestamp" && reading.zone === undefined) {
    return { value: timestampValue(moment), type: timestamp(precision) };
  }
  const zone = findZone(reading.zone ?? timeZone);
  if (zone === undefined) throw invalidLiteral("timestamp", text);
  const instant = instantAt(moment, zone);
  const isSkipped = instant + offsetAt(instant, zone) !== moment;
  if (isSkipped) throw invalidLiteral("timestamp", text);
  return { value: `${timestampValue(instant)} ${zone}`, type: timestamptz(precision) };
}

interface IntervalPart {
  readonly field: IntervalField;
  /** What stands between it and the field before. */
  readonly separator: string;
  /** In months or in milliseconds. */
  readonly size: bigint;
}

const MONTH_PARTS: readonly IntervalPart[] = [
  { field: "year", separator: "", size: 12n },
  { field: "month", separator: "-", size: 1n },
];

const DAY_PARTS: readonly IntervalPart[] = [
  { field: "day", separator: "", size: 86_400_000n },
  { field: "hour", separator: " ", size: 3_600_000n },
  { field: "minute", separator: ":", size: 60_000n },
  { field: "second", separator: ":", size: 1000n },
];

/** Later fields may be left out, and digits beyond the millisecond are dropped. */
function intervalSize(text: string, parts: readonly IntervalPart[]): bigint | undefined {
  let rest = text;
  let total = 0n;
  for (const [index, { field, separator, size }] of parts.entries()) {
    const fraction = field === "second" ? "(?:\\.(\\d+))?" : "";
    const match = new RegExp(`^${index > 0 ? separator : ""}(\\d{1,18})${fraction}`).exec(rest);
    if (!match) return undefined;
    const [whole, count = "", millis = ""] = match;
    total += BigInt(count) * size + BigInt(millis.slice(0, 3).padEnd(3, "0"));
    rest = rest.slice(whole.length);
    if (rest === "") return total;
  }
  return undefined;
}

export function intervalLiteral(literal: {
  readonly text: string;
  readonly sign: 1 | -1;
  readonly from: IntervalField;
  readonly to?: IntervalField;
}): TypedValue {
  const { text, sign, from, to = from } = literal;
  const inMonths = from === "year" || from === "month";
  const parts = inMonths ? MONTH_PARTS : DAY_PARTS;
  const indexOf = (wanted: IntervalField): number => parts.findIndex(({ field }) => field === wanted);
  const size = intervalSize(text.replace(/^[+-]/, ""), parts.slice(indexOf(from), indexOf(to) + 1));
  if (size === undefined || size >= 2n ** (inMonths ? 31n : 63n)) throw invalidLiteral("interval", text);
  const value = size * BigInt(text.startsWith("-") ? -sign : sign);
  return { value: String(value), type: inMonths ? INTERVAL_YEAR : INTERVAL_DAY };
}
