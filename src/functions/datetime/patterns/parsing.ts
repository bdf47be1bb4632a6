/** Parses text by a date pattern: in the kernel for simple patterns and well-formed text, else in JavaScript. */

import { SkeinError } from "../../../types/errors.ts";
import type { Sql } from "../../collection/lists.ts";
import { quoteText } from "../../representation.ts";
import { hasShape } from "../shapes.ts";
import { findZone } from "../zones.ts";
import { assemble, type FieldValues } from "./assembly.ts";
import {
  abbreviate,
  type DatePart,
  type DatePattern,
  invalidArgument,
  MONTHS,
  type NamePart,
  type NumberPart,
  WEEKDAYS,
} from "./parts.ts";
import { isFullYear, TWO_DIGIT_CODES } from "./printing.ts";

interface ParsedDateTime {
  readonly local: bigint;
  readonly zone?: string;
}

/** What one part takes from the start of the remaining text. */
interface PartMatch {
  readonly length: number;
  readonly values?: FieldValues;
  readonly zone?: string;
}

/** The abbreviations that Joda-Time reads, by the letter before `ST` or `DT`. */
const AMERICAN_ZONES: Readonly<Record<string, string>> = {
  E: "America/New_York",
  C: "America/Chicago",
  M: "America/Denver",
  P: "America/Los_Angeles",
};

function takeNumber(part: NumberPart, rest: string, lenient: boolean): PartMatch | undefined {
  const { field, digits, last, earliest, suffixes } = part;
  if (last !== undefined && earliest === undefined) {
    throw new SkeinError("NOT_SUPPORTED", "Reading a year from one or three digits is not supported");
  }
  const [whole, sign = "", written = ""] =
    (field === "year" || field === "weekYear" ? /^([+-]?)(\d+)/ : /^()(\d+)/).exec(rest) ?? [];
  if (whole === undefined) return undefined;
  const taken = written.slice(0, digits);
  const isShortYear = earliest !== undefined && sign === "" && (taken.length === 2 || (lenient && taken.length === 1));
  if (earliest !== undefined && digits === 2 && !isShortYear) return undefined;
  const value = isShortYear ? earliest + ((Number(taken) + 100 - (earliest % 100)) % 100) : Number(sign + taken) + 0;
  return { length: sign.length + taken.length + (suffixes ? 2 : 0), values: { [field]: value } };
}

/** Joda-Time takes a long name for a short one and the reverse. */
function takeName({ field, names }: NamePart, rest: string, lenient: boolean): PartMatch | undefined {
  const full = lenient ? undefined : { month: MONTHS, weekday: WEEKDAYS }[field as string];
  const candidates = full ? [...full, ...abbreviate(full)] : names.map((name) => name.trim());
  const [name] = candidates
    .filter((candidate) => rest.slice(0, candidate.length).toLowerCase() === candidate.toLowerCase())
    .sort((a, b) => b.length - a.length);
  return name === undefined
    ? undefined
    : { length: name.length, values: { [field]: (candidates.indexOf(name) % names.length) + 1 } };
}

function takeZone(shape: RegExp, rest: string): PartMatch | undefined {
  const [name = ""] = shape.exec(rest) ?? [];
  const zone = /^.[SD]T$/.test(name) ? AMERICAN_ZONES[name.charAt(0)] : findZone(name);
  return zone === undefined ? undefined : { length: name.length, zone };
}

/** For PostgreSQL a separator skips one that is there, and any other character skips whatever is there but a digit. */
function takeText(text: string, rest: string, lenient: boolean): PartMatch | undefined {
  if (!lenient)
    return rest.slice(0, text.length).toLowerCase() === text.toLowerCase() ? { length: text.length } : undefined;
  let length = 0;
  for (const character of text) {
    if ((/[\p{L}\d]/u.test(character) ? /./ : /[^\p{L}\d]/u).test(rest.charAt(length))) length++;
  }
  return { length };
}

function take(part: DatePart, rest: string, lenient: boolean): PartMatch | undefined {
  switch (part.kind) {
    case "text":
      return takeText(part.text, rest, lenient);
    case "number":
      return takeNumber(part, rest, lenient);
    case "name":
      return takeName(part, rest, lenient);
    case "fraction": {
      const digits = /^\d+/.exec(rest)?.[0].slice(0, part.digits);
      const microsecond = Number(digits?.slice(0, lenient ? 6 : 3).padEnd(6, "0"));
      return digits === undefined ? undefined : { length: digits.length, values: { microsecond } };
    }
    case "offset":
      return takeZone(/^(Z|[+-]\d\d(:?\d\d)?)/i, rest);
    case "zone":
      return takeZone(part.style === "id" ? /^[A-Za-z][\w/+-]*/ : /^([ECMP][SD]T|UTC?|GMT)/, rest);
  }
}

/** PostgreSQL reads these fields without using them; a weekday counts only beside an ISO week. */
function withoutIgnored({ quarter, weekdayFromSunday, weekday, ...values }: FieldValues): FieldValues {
  return values.week === undefined ? values : { ...values, weekday };
}

export function read({ parts, lenient, defaultYear }: DatePattern, text: string): ParsedDateTime {
  const invalidFormat = (rest: string): SkeinError =>
    invalidArgument(`Invalid format: "${text}" is ${rest === "" ? "too short" : `malformed at "${rest}"`}`);
  const values: FieldValues = {};
  let zone: string | undefined;
  let rest = text;
  for (const part of parts) {
    if (lenient && part.kind !== "text") rest = rest.trimStart();
    if (lenient && rest === "" && text.trim() !== "") break;
    const taken = take(part, rest, lenient);
    if (!taken) throw invalidFormat(rest);
    Object.assign(values, taken.values);
    zone = taken.zone ?? zone;
    rest = rest.slice(taken.length);
  }
  if (rest !== "" && !lenient) throw invalidFormat(rest);
  return { local: assemble(text, lenient ? withoutIgnored(values) : values, defaultYear), zone };
}

/** The part's code for the kernel's strptime, and the shape of text on which that agrees with `read`. */
function strptimeForm(part: DatePart, lenient: boolean): readonly [code: string, shape: string] | undefined {
  if (part.kind === "text")
    return /^[-/:., T_]*$/.test(part.text) ? [part.text, part.text.replaceAll(".", "\\.")] : undefined;
  if (part.kind === "fraction") return ["%f", `\\d{1,${Math.min(part.digits, 6)}}`];
  if (part.kind === "name") {
    const isMonth = part.field === "month" && part.names[0]?.toLowerCase() === "jan";
    return isMonth ? ["%b", `(?:${abbreviate(MONTHS).join("|")})`] : undefined;
  }
  if (part.kind !== "number" || part.suffixes || (lenient && part.last)) return undefined;
  if (isFullYear(part)) return ["%Y", "[1-9]\\d{3}"];
  const code = part.field === "clockHour" ? undefined : TWO_DIGIT_CODES[part.field];
  return code === undefined || (part.digits !== 2 && !lenient) ? undefined : [code, "\\d\\d?"];
}

/** Each field at its full width. */
const FULL_SHAPES: Readonly<Record<string, string>> = {
  "%Y": "[1-9]000",
  "%b": "[A-Z]??",
  ...Object.fromEntries(Object.values(TWO_DIGIT_CODES).map((code) => [code, "00"])),
};

/** SQL for the wall clock that the text shows, which is NULL where `read` must decide; undefined if it always must. */
export function readSql({ parts, lenient }: DatePattern, text: Sql): string | undefined {
  const forms = parts.flatMap((part) => {
    const form = strptimeForm(part, lenient);
    return form ? [form] : [];
  });
  const codes = forms.map(([code]) => code);
  const fields = codes.filter((code) => code.startsWith("%")).map((code) => code.replace("%b", "%m"));
  const isWholeDate = ["%Y", "%m", "%d"].every((code) => fields.includes(code));
  if (forms.length < parts.length || !isWholeDate || new Set(fields).size < fields.length) return undefined;
  const shape = quoteText(forms.map(([, part]) => part).join(""));
  const moment = `try_strptime(${text}, ${quoteText(codes.join(""))})`;
  const precise = !lenient && fields.includes("%f") ? `date_trunc('millisecond', ${moment})` : moment;
  const usual = fields.includes("%f")
    ? ""
    : `WHEN ${hasShape(text, codes.map((code) => FULL_SHAPES[code] ?? code).join(""))} THEN ${precise}`;
  return `CASE ${usual} WHEN regexp_full_match(${text}, ${shape}) THEN ${precise} END`;
}
