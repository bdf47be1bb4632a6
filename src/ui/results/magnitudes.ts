/** Reads a value's text as a point on a line, to sort by and to draw. */
import { NUMERIC_TYPE } from "../../client/columns.ts";

const DAY_MS = 86_400_000;
const INSTANT = /^([+-]?\d+)-(\d\d)-(\d\d)(?: ([\d:.]+) ?(\S*))?( BC)?$/;

/** Of `-01:02:03.5`, whose minutes and seconds may be absent. */
function clockMilliseconds(text: string): number {
  const [hours = 0, minutes = 0, seconds = 0] = text.split(":").map(Number);
  return (text.startsWith("-") ? -1000 : 1000) * (Math.abs(hours) * 3600 + minutes * 60 + seconds);
}

const zoneFormats = new Map<string, Intl.DateTimeFormat>();

function zoneOffset(timeZone: string, instant: number): number {
  const format =
    zoneFormats.get(timeZone) ?? new Intl.DateTimeFormat("en-US", { timeZone, timeZoneName: "longOffset" });
  zoneFormats.set(timeZone, format);
  return clockMilliseconds(format.format(instant).split("GMT")[1] ?? "");
}

function instantOf(text: string): number {
  const [, year, month, day, time = "", zone = "", era] = INSTANT.exec(text) ?? [];
  if (year === undefined) return Number(text.replace("infinity", "Infinity"));
  const midnight = new Date(0).setUTCFullYear(era ? 1 - Number(year) : Number(year), Number(month) - 1, Number(day));
  const local = midnight + clockMilliseconds(time);
  if (Number.isNaN(local) || /^(?:[+-]|UTC$|$)/.test(zone)) return local - clockMilliseconds(zone.replace("UTC", ""));
  return local - zoneOffset(zone, local - zoneOffset(zone, local));
}

/** Months as `-1-2`, or time as `-1 02:00:00.000`. */
function intervalOf(text: string): number {
  const [, sign, whole, months, time] = /^(-?)(\d+)(?:-(\d+)| (.+))$/.exec(text) ?? [];
  const size = time ? Number(whole) * DAY_MS + clockMilliseconds(time) : Number(whole) * 12 + Number(months);
  return sign ? -size : size;
}

/** Undefined for a type whose values have no size, such as text. */
export function magnitudeOf(type: string): ((text: string) => number) | undefined {
  if (NUMERIC_TYPE.test(type)) return Number;
  if (/^(date|timestamp)\b/.test(type)) return instantOf;
  return type.startsWith("INTERVAL") ? intervalOf : undefined;
}
