import {
  abbreviate,
  type DatePart,
  type DatePattern,
  fraction,
  HALF_DAY,
  invalidArgument,
  MONTHS,
  namePart,
  number,
  text,
  WEEKDAYS,
} from "./parts.ts";

const SPECIFIERS: Readonly<Record<string, DatePart>> = {
  a: namePart("weekday", abbreviate(WEEKDAYS)),
  b: namePart("month", abbreviate(MONTHS)),
  c: number("month", 1),
  d: number("day", 2),
  e: number("day", 1),
  f: fraction(6, 9),
  H: number("hour", 2),
  h: number("clockHour", 2),
  I: number("clockHour", 2),
  i: number("minute", 2),
  j: number("dayOfYear", 3),
  k: number("hour", 1),
  l: number("clockHour", 1),
  M: namePart("month", MONTHS),
  m: number("month", 2),
  p: HALF_DAY,
  S: number("second", 2),
  s: number("second", 2),
  v: number("week", 2),
  W: namePart("weekday", WEEKDAYS),
  x: number("weekYear", 4),
  Y: number("year", 4),
  y: { ...number("year", 2), last: 2, earliest: 1970 },
};

const SHORTHANDS: Readonly<Record<string, string>> = { r: "%h:%i:%s %p", T: "%H:%i:%s" };

function partsOf(format: string): DatePart[] {
  return [...format.matchAll(/%(.?)|[^%]+/gsu)].flatMap(([whole, letter]) => {
    if (letter === undefined) return [text(whole)];
    if (/[DUuVwX]/.test(letter)) throw invalidArgument(`${whole} not supported in date format string`);
    const shorthand = SHORTHANDS[letter];
    return shorthand ? partsOf(shorthand) : [SPECIFIERS[letter] ?? text(letter)];
  });
}

/** The format of date_format and date_parse: `%Y-%m-%d`. */
export function mysqlPattern(format: string): DatePattern {
  if (format === "") throw invalidArgument("The date format string is empty");
  return { parts: partsOf(format), lenient: false };
}
