/** The formats in which CSV files hold numbers, dates and booleans. */

import { quoteText } from "../../kernel/relations.ts";
import {
  BIGINT,
  BOOLEAN,
  DATE,
  DOUBLE,
  isInteger,
  MAX_TIME_PRECISION,
  type SqlType,
  timestamp,
  timestamptz,
} from "../../types/sql-type.ts";

export interface ValueFormat {
  readonly type: SqlType;
  /** Of the whole value, for both JavaScript and the kernel, in any letter case. */
  readonly pattern: string;
  matches(text: string): boolean;
  /** Rewrites text that fits, and has no spaces around it, into what the kernel's cast reads. */
  normalize(text: string): string;
  /**
   * Tests that are quicker than the pattern, tried in turn. If one holds, the cast gave `value` and lost nothing. Each
   * starts with `value`, since only then does the kernel cast once.
   */
  quickTests?(text: string, value: string): readonly string[];
  /** The option that chooses between this format and its alternatives, and the value that chooses this one. */
  readonly setting?: "decimal-mark" | "date-order";
  readonly convention?: "point" | "comma" | "dmy" | "mdy";
  /** Whether it is assumed unless the file suggests an alternative. */
  readonly isDefault?: boolean;
}

function defineFormat(type: SqlType, source: string, rest: Partial<ValueFormat> = {}): ValueFormat {
  const pattern = `^ *(?:${source}) *$`;
  const expression = new RegExp(pattern, "i");
  return { type, pattern, matches: (text) => expression.test(text), normalize: (text) => text, ...rest };
}

const regexpReplacer =
  (pattern: string, replacement: string) =>
  (text: string): string =>
    `regexp_replace(${text}, ${quoteText(pattern)}, ${quoteText(replacement)}, 'g')`;

/** A leading zero or plus, or more digits than the type holds, marks a code or a telephone number, which is text. */
const INTEGER = String.raw`-?(?:0|[1-9]\d{0,17}|[1-8]\d{18})`;
const WHOLE = String.raw`(?:0|[1-9]\d{0,14})`;
const EXPONENT = String.raw`(?:e[+-]?\d{1,2}|e[+-][12]\d\d)`;
const fraction = (mark: string): string => String.raw`(?:${WHOLE}|(?:0|[1-9]\d*)?${mark}\d+)${EXPONENT}?`;
const groupedDigits = (gap: string, mark: string): string =>
  String.raw`[1-9]\d{0,2}(?:${gap}\d{3}){1,4}(?:${mark}\d+)?`;
const WITH_DECIMAL_POINT = `(?:${fraction("\\.")}|${groupedDigits(",", "\\.")})`;
/** As in accounts. Without a fraction, `(1)` or `12-` is more likely a label. */
const ACCOUNTING_AMOUNT = String.raw`(?:\d+|[1-9]\d{0,2}(?:,\d{3})+)\.\d+`;
const SPACES = " \u00a0\u202f";

export const printsAs = (text: string, value: string): string => `CAST(${value} AS VARCHAR) = ${text}`;

const LEAST_OF_LENGTH = `[0, ${Array.from({ length: 18 }, (_, zeros) => `10${"0".repeat(zeros)}`).join(", ")}]`;

/** A fraction or padding makes the text longer than the value has digits. Hexadecimal may not, but starts with 0. */
const integerTests = (text: string, value: string): string[] => [
  `${value} >= ${LEAST_OF_LENGTH}[strlen(${text})] AND ${text} >= '1'`,
  printsAs(text, value),
];

/** The cast would take `007`, `+49`, `2024_01`, and a code such as `123e456`, as infinity. */
const doubleTests = (text: string, value: string): string[] =>
  [
    `${value} >= 1 AND ${value} < 1e15 AND ${text} >= '1'`,
    `${value} >= 0 AND ${value} < 1 AND prefix(${text}, '0.')`,
    `${value} > -1e15 AND ${value} < 0 AND (${text} BETWEEN '-1' AND '-:' OR prefix(${text}, '-0.'))`,
  ]
    .map((test) => `${test} AND NOT contains(${text}, '_')`)
    .concat(`${text} = '0'`, printsAs(text, value));

const NUMBER_FORMATS = [
  defineFormat(BIGINT, INTEGER, { quickTests: integerTests }),
  defineFormat(DOUBLE, `-?(?:${fraction("\\.")}|inf|infinity)|nan`, {
    setting: "decimal-mark",
    convention: "point",
    isDefault: true,
    quickTests: doubleTests,
  }),
  defineFormat(DOUBLE, `[-\u2212]?${WITH_DECIMAL_POINT}|\\(${ACCOUNTING_AMOUNT}\\)|${ACCOUNTING_AMOUNT}-`, {
    setting: "decimal-mark",
    convention: "point",
    normalize: (text) => regexpReplacer("^(.*)-$", "-\\1")(`translate(${text}, '\u2212(),', '--')`),
  }),
  defineFormat(
    DOUBLE,
    `[-\u2212]?(?:${fraction(",")}|${groupedDigits("\\.", ",")}|${groupedDigits(`[${SPACES}]`, ",")})`,
    {
      setting: "decimal-mark",
      convention: "comma",
      normalize: (text) => `translate(${text}, '\u2212,.${SPACES}', '-.')`,
    },
  ),
];

const DAY = String.raw`(?:0?[1-9]|[12]\d|3[01])`;
const MONTH = "(?:0?[1-9]|1[0-2])";
const YEAR = String.raw`\d{4}`;
const TIME = String.raw`[ T](?:[01]?\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:\.\d{1,9})?)?`;
const YEAR_FIRST = `${YEAR}(?:-${MONTH}-|/${MONTH}/)${DAY}`;
const YEAR_LAST = String.raw`^(\d+)\D(\d+)\D(\d+)`;

const DATE_FORMATS: readonly (readonly [string, Partial<ValueFormat>])[] = [
  [YEAR_FIRST, {}],
  [
    `${DAY}[-/.]${MONTH}[-/.]${YEAR}`,
    { setting: "date-order", convention: "dmy", normalize: regexpReplacer(YEAR_LAST, String.raw`\3-\2-\1`) },
  ],
  [
    `${MONTH}[-/]${DAY}[-/]${YEAR}`,
    { setting: "date-order", convention: "mdy", normalize: regexpReplacer(YEAR_LAST, String.raw`\3-\1-\2`) },
  ],
  [
    `${DAY}[- ](?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[- ]${YEAR}`,
    {
      normalize: (text) =>
        `(CAST(CAST(try_strptime(regexp_extract(replace(${text}, '-', ' '), '^\\d+ \\w+ \\d+'), '%d %b %Y') AS DATE) AS VARCHAR) || regexp_replace(${text}, '^\\d+.\\w+.\\d+', ''))`,
    },
  ],
];

const TIMESTAMP = timestamp(MAX_TIME_PRECISION);

/** The cast would take a year of any length, `infinity` and `epoch`. */
const temporalTests =
  (hasShape: (text: string) => string) =>
  (text: string, value: string): string[] => [
    `${value} >= '1000-01-01' AND ${value} < '9999-12-31' AND ${value} <> '1970-01-01' AND ${hasShape(text)}`,
  ];
const dateTests = temporalTests((text) => `strlen(${text}) = 10`);
const timestampTests = temporalTests((text) => `${text} LIKE '____-__-_____:__:__' AND NOT suffix(${text}, 'Z')`);

/** Of those that fit a column, the first is taken. */
export const VALUE_FORMATS: readonly ValueFormat[] = [
  defineFormat(BOOLEAN, "true|false"),
  ...NUMBER_FORMATS,
  ...DATE_FORMATS.map(([dateFormat, rest]) =>
    defineFormat(DATE, dateFormat, dateFormat === YEAR_FIRST ? { quickTests: dateTests } : rest),
  ),
  ...DATE_FORMATS.map(([dateFormat, rest]) =>
    defineFormat(
      TIMESTAMP,
      `${dateFormat}(?:${TIME})?`,
      dateFormat === YEAR_FIRST ? { quickTests: timestampTests } : rest,
    ),
  ),
  defineFormat(timestamptz(MAX_TIME_PRECISION), String.raw`${YEAR_FIRST}${TIME}(?:Z| UTC|[+-]\d\d(?::?\d\d)?)`),
];

/** Whether a value of the type can be written in this format. */
export function canRepresent({ type: { kind } }: ValueFormat, type: SqlType): boolean {
  return kind === (isInteger(type) ? "bigint" : type.kind === "decimal" || type.kind === "real" ? "double" : type.kind);
}
