import type { FieldName } from "./fields.ts";
import {
  abbreviate,
  type DatePart,
  type DatePattern,
  fraction,
  HALF_DAY,
  invalidArgument,
  isNumeric,
  MONTHS,
  namePart,
  number,
  text,
  WEEKDAYS,
} from "./parts.ts";

const NUMBERS: Readonly<Record<string, readonly [FieldName, digits: number]>> = {
  C: ["hundreds", 1],
  w: ["week", 2],
  e: ["weekday", 1],
  D: ["dayOfYear", 3],
  M: ["month", 2],
  d: ["day", 2],
  K: ["hourOfHalfDay", 2],
  h: ["clockHour", 2],
  H: ["hour", 2],
  k: ["hourFromOne", 2],
  m: ["minute", 2],
  s: ["second", 2],
};

const YEARS: Readonly<Record<string, FieldName>> = { y: "year", Y: "yearOfEra", x: "weekYear" };

/** Two digits mean a year up to this long ago, or else one to come. */
const YEARS_BACK = 80;

function yearPart(field: FieldName, count: number, beforeNumber: boolean, currentYear: number): DatePart {
  const digits = beforeNumber ? count : 9;
  if (count !== 2) return number(field, count, digits);
  return { ...number(field === "yearOfEra" ? "year" : field, 2, digits), last: 2, earliest: currentYear - YEARS_BACK };
}

function letterPart(letter: string, count: number): DatePart | undefined {
  const namesForWidth = (names: readonly string[]): readonly string[] => (count >= 4 ? names : abbreviate(names));
  if (letter === "M" && count >= 3) return namePart("month", namesForWidth(MONTHS));
  switch (letter) {
    case "G":
      return namePart("era", ["BC", "AD"]);
    case "E":
      return namePart("weekday", namesForWidth(WEEKDAYS));
    case "a":
      return HALF_DAY;
    case "S":
      return fraction(count);
    case "z":
      return { kind: "zone", style: count >= 4 ? "long" : "short" };
    case "Z":
      return count >= 3
        ? { kind: "zone", style: "id" }
        : { kind: "offset", separator: count === 2 ? ":" : "", minutesIfZero: true };
    default: {
      const numeric = NUMBERS[letter];
      return numeric && number(numeric[0], count, Math.max(count, numeric[1]));
    }
  }
}

/** The format of format_datetime and parse_datetime: `yyyy-MM-dd`. */
export function jodaPattern(format: string, currentYear: number): DatePattern {
  if (format === "") throw invalidArgument("Invalid pattern specification");
  const parts: DatePart[] = [];
  // From the end, since how much a year reads depends on what follows it.
  for (const [token, letter] of [...format.matchAll(/([A-Za-z])\1*|(?:'[^']*'?|[^A-Za-z'])+/g)].reverse()) {
    const year = letter === undefined ? undefined : YEARS[letter];
    if (letter === undefined) parts.push(text(token.replace(/''?/g, (quotes) => quotes.slice(1))));
    else if (year) parts.push(yearPart(year, token.length, isNumeric(parts.at(-1)), currentYear));
    else {
      const part = letterPart(letter, token.length);
      if (!part) throw invalidArgument(`Illegal pattern component: ${token}`);
      parts.push(part);
    }
  }
  return { parts: parts.reverse(), lenient: false };
}
