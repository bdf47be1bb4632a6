import { SkeinError } from "../../../types/errors.ts";
import type { FieldName } from "./fields.ts";
import {
  abbreviate,
  type DatePart,
  type DatePattern,
  fraction,
  isNumeric,
  MONTHS,
  type NumberPart,
  namePart,
  number,
  text,
  WEEKDAYS,
} from "./parts.ts";

const lastDigits = (field: FieldName, count: number): NumberPart => ({ ...number(field, count, count), last: count });

const NUMBERS: Readonly<Record<string, NumberPart>> = {
  HH: number("clockHour", 2),
  HH12: number("clockHour", 2),
  HH24: number("hour", 2),
  MI: number("minute", 2),
  SS: number("second", 2),
  SSSS: number("secondOfDay", 1, 5),
  SSSSS: number("secondOfDay", 1, 5),
  YYYY: number("yearOfEra", 4),
  YYY: lastDigits("yearOfEra", 3),
  YY: { ...lastDigits("yearOfEra", 2), earliest: 1970 },
  Y: lastDigits("yearOfEra", 1),
  IYYY: number("weekYear", 4),
  IYY: lastDigits("weekYear", 3),
  IY: { ...lastDigits("weekYear", 2), earliest: 1970 },
  I: lastDigits("weekYear", 1),
  CC: number("century", 2),
  Q: number("quarter", 1, 1),
  MM: number("month", 2),
  WW: number("plainWeek", 2),
  IW: number("week", 2),
  W: number("weekOfMonth", 1, 1),
  DDD: number("dayOfYear", 3),
  DD: number("day", 2),
  D: number("weekdayFromSunday", 1, 1),
  ID: number("weekday", 1, 1),
  J: number("julianDay", 1, 7),
};

const NAMES: Readonly<Record<string, readonly [FieldName, readonly string[]]>> = {
  MONTH: ["month", MONTHS],
  MON: ["month", abbreviate(MONTHS)],
  RM: ["month", "I II III IV V VI VII VIII IX X XI XII".split(" ")],
  DAY: ["weekday", WEEKDAYS],
  DY: ["weekday", abbreviate(WEEKDAYS)],
  AM: ["halfDay", ["AM", "PM"]],
  PM: ["halfDay", ["AM", "PM"]],
  "A.M.": ["halfDay", ["A.M.", "P.M."]],
  "P.M.": ["halfDay", ["A.M.", "P.M."]],
  AD: ["era", ["BC", "AD"]],
  BC: ["era", ["BC", "AD"]],
  "A.D.": ["era", ["B.C.", "A.D."]],
  "B.C.": ["era", ["B.C.", "A.D."]],
};

const OTHERS: Readonly<Record<string, DatePart>> = {
  MS: fraction(3),
  US: fraction(6),
  ...Object.fromEntries([1, 2, 3, 4, 5, 6].map((width) => [`FF${width}`, fraction(width)])),
  OF: { kind: "offset", separator: ":", minutesIfZero: false },
  "TZH:TZM": { kind: "offset", separator: ":", minutesIfZero: true },
  TZHTZM: { kind: "offset", separator: "", minutesIfZero: true },
  TZ: { kind: "zone", style: "short" },
  FX: text(""),
};

const REFUSED = ["Y,YYY", "IDDD", "TZH", "TZM"];

/** A keyword is in capitals or in small letters; a name may also have just its first letter large. */
function tokenPattern(): RegExp {
  const keywords = [...Object.keys({ ...NUMBERS, ...NAMES, ...OTHERS }), ...REFUSED]
    .flatMap((keyword) => [keyword, keyword.toLowerCase()])
    .concat("Month", "Mon", "Day", "Dy")
    .sort((a, b) => b.length - a.length);
  const keyword = keywords.join("|").replaceAll(".", "\\.");
  return new RegExp(`(FM|fm|TM|tm)?(${keyword})(TH|th)?|"((?:\\\\.|[^"])*)"?|\\\\(")|.`, "gsu");
}

function inCaseOf(keyword: string, name: string): string {
  if (keyword === keyword.toUpperCase()) return name.toUpperCase();
  return keyword === keyword.toLowerCase() ? name.toLowerCase() : name;
}

function keywordPart(keyword: string, prefix: string | undefined, suffix: string | undefined): DatePart {
  const key = keyword.toUpperCase();
  const numeric = NUMBERS[key];
  const listed = NAMES[key];
  const other = OTHERS[key];
  if (numeric) {
    const suffixes = suffix === undefined ? undefined : ["st", "nd", "rd", "th"].map((end) => inCaseOf(suffix, end));
    return { ...numeric, width: prefix?.toUpperCase() === "FM" ? 1 : numeric.width, suffixes };
  }
  if (listed) {
    const [field, names] = listed;
    const width = prefix ? 0 : Math.max(...names.map((name) => name.length));
    return namePart(
      field,
      names.map((name) => inCaseOf(keyword, name).padEnd(width)),
    );
  }
  if (!other) throw new SkeinError("NOT_SUPPORTED", `The pattern ${keyword} is not supported`);
  return other;
}

/** Trino's Teradata functions know only these; they differ from PostgreSQL's in the years that they assume. */
const TERADATA_FORMAT = /^(yyyy|yy|mm|dd|hh24|hh|mi|ss|[-/,.;: ])+$/;

/** The format of to_char, to_date and to_timestamp: `YYYY-MM-DD`. */
export function postgresPattern(format: string): DatePattern {
  const isTeradata = TERADATA_FORMAT.test(format);
  const written = [...format.matchAll(tokenPattern())].map(([token, prefix, keyword, suffix, quoted, quote]) =>
    keyword ? keywordPart(keyword, prefix, suffix) : text(quoted?.replace(/\\(.)/gsu, "$1") ?? quote ?? token),
  );
  const parts = written.map((part, index): DatePart => {
    if (part.kind !== "number") return part;
    // A number that no other follows takes all the digits that there are.
    const digits = isNumeric(written[index + 1]) ? part.digits : 9;
    return { ...part, digits, earliest: isTeradata && part.earliest ? 2000 : part.earliest };
  });
  return { parts, lenient: true, defaultYear: isTeradata ? undefined : 0 };
}
