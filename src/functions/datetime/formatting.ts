/** The functions that print and read by a pattern. */

import { LRUCache } from "lru-cache";
import { present, SkeinError } from "../../types/errors.ts";
import { type SqlType, timestamp, timestamptz } from "../../types/sql-type.ts";
import type { Sql } from "../collection/lists.ts";
import type { Period } from "../definition.ts";
import {
  type FormContext,
  type KnownArgument,
  type Operand,
  operand,
  type ScalarFunction,
  scalar,
} from "../definition.ts";
import { withFallback } from "../fallback.ts";
import { scriptFunction } from "../script-function.ts";
import {
  EARLIER_OFFSET,
  instantOf,
  packZoned,
  precisionOf,
  sessionZone,
  toInstant,
  toLocal,
  zoneOf,
} from "./clocks.ts";
import { toValidInstant } from "./patterns/assembly.ts";
import { jodaPattern } from "./patterns/joda.ts";
import { mysqlPattern } from "./patterns/mysql.ts";
import { read, readSql } from "./patterns/parsing.ts";
import { type DatePart, type DatePattern, invalidArgument, isAboutZone } from "./patterns/parts.ts";
import { postgresPattern } from "./patterns/postgres.ts";
import { kernelCanPrint, print, printSql } from "./patterns/printing.ts";
import { periodOf } from "./periods.ts";

const DIALECTS = { mysql: mysqlPattern, joda: jodaPattern, postgres: postgresPattern };
type Dialect = keyof typeof DIALECTS;

const MAX_CACHED_PATTERNS = 256;
const patterns = new LRUCache<string, DatePattern>({ max: MAX_CACHED_PATTERNS });

/** The current year decides the century of a year of two digits. */
function patternOf(dialect: Dialect, format: string, currentYear = 0): DatePattern {
  const key = `${dialect} ${currentYear} ${format}`;
  let pattern = patterns.get(key);
  if (!pattern) {
    pattern = DIALECTS[dialect](format, currentYear);
    patterns.set(key, pattern);
  }
  return pattern;
}

/** For a value without a zone, PostgreSQL prints no name of one and an offset of zero. */
function partsToPrint(dialect: Dialect, format: string, hasZone: boolean): readonly DatePart[] {
  const { parts } = patternOf(dialect, format);
  if (hasZone || !parts.some(isAboutZone)) return parts;
  if (dialect === "joda") {
    throw invalidArgument("format_datetime cannot use 'Z' or 'z' for a timestamp without a time zone");
  }
  return parts.map((part) =>
    isAboutZone(part) ? { kind: "text", text: part.kind === "zone" ? "" : print([part], 0n, "UTC") } : part,
  );
}

/** Compiles a constant format while planning. An invalid one gives undefined, and fails only when a row uses it. */
function compileIfConstant<T>(format: KnownArgument | undefined, compile: (format: string) => T): T | undefined {
  try {
    return typeof format?.constant === "string" ? compile(format.constant) : undefined;
  } catch (error) {
    if (error instanceof SkeinError) return undefined;
    throw error;
  }
}

function kernelParts(
  dialect: Dialect,
  type: SqlType,
  format: KnownArgument | undefined,
): readonly DatePart[] | undefined {
  const parts = compileIfConstant(format, (text) => partsToPrint(dialect, text, type.kind === "timestamptz"));
  return parts && kernelCanPrint(parts) ? parts : undefined;
}

/** The zone is empty for a value that has none. */
const printScript = scriptFunction(
  "print_moment",
  ["varchar", "varchar", "bigint", "varchar"],
  "varchar",
  (dialect, format, moment, zone) =>
    print(partsToPrint(dialect as Dialect, format, zone !== ""), moment, zone || "UTC"),
);

/** Trino prints milliseconds at most. */
function printedType(dialect: Dialect, type: SqlType): SqlType {
  if (dialect === "postgres" || precisionOf(type) <= 3) return type;
  return (type.kind === "timestamptz" ? timestamptz : timestamp)(3);
}

function printedPeriod(dialect: Dialect, [value, format]: readonly KnownArgument[]): Period | undefined {
  const type = printedType(dialect, present(value).type);
  const fields = kernelParts(dialect, type, format)
    ?.filter(({ kind }) => kind !== "text")
    .map((part) => ("field" in part ? part.field : part.kind));
  return fields && periodOf(fields, type);
}

function formatMoment(k: FormContext, dialect: Dialect, given: Operand, format: Operand): string {
  const hasZone = given.type.kind === "timestamptz";
  const type = printedType(dialect, given.type);
  const parts = kernelParts(dialect, type, format);
  return k.bind(k.cast(given, type).sql, (sql) => {
    const value = operand(sql, type);
    if (parts) return printSql(k, parts, value);
    return printScript(
      `'${dialect}'`,
      format,
      `epoch_us(${hasZone ? instantOf(sql) : sql})`,
      hasZone ? zoneOf(value).sql : "''",
    );
  });
}

function printer(name: string, dialect: Dialect, description: string): ScalarFunction[] {
  return ["timestamp", "timestamptz"].map((kind) =>
    scalar(
      `${name}(${kind}, varchar): varchar`,
      description,
      (k, value, format) => formatMoment(k, dialect, value, format),
      {
        mayFail: ([value, format]) => !kernelParts(dialect, present(value).type, format),
        period: (args) => printedPeriod(dialect, args),
        javascript:
          dialect === "mysql"
            ? "a format that is not constant"
            : "a format that is not constant, or prints a zone's name",
      },
    ),
  );
}

const currentYear = (k: FormContext): number => new Date(k.environment.startTime).getUTCFullYear();

const localScript = scriptFunction(
  "read_local",
  ["varchar", "varchar", "varchar"],
  "bigint",
  (dialect, format, text) => {
    return read(patternOf(dialect as Dialect, format), text).local;
  },
);

function parseLocal(dialect: Dialect, text: Operand, format: Operand): string {
  const general = `make_timestamp(${localScript(`'${dialect}'`, format, text)})`;
  const plain = compileIfConstant(format, (constant) => readSql(patternOf(dialect, constant), text));
  return plain ? withFallback(text, plain, general) : general;
}

/** How a script function hands over a value with a zone: the microseconds of its instant, a space, and the zone. */
export function unpackZonedText(k: FormContext, text: Sql): string {
  return k.bind(String(text), (bound) =>
    packZoned(k, `make_timestamp(CAST(split_part(${bound}, ' ', 1) AS BIGINT))`, {
      sql: `split_part(${bound}, ' ', 2)`,
    }),
  );
}

const zonedScript = scriptFunction(
  "read_zoned",
  ["varchar", "varchar", "varchar", "bigint"],
  "varchar",
  (format, text, fallback, year) => {
    const { local, zone = fallback } = read(patternOf("joda", format, Number(year)), text);
    return `${toValidInstant(text, local, zone)} ${zone}`;
  },
);

/** The local time in the session's zone. NULL if `local` is NULL (not parsed) or in a DST gap. */
export function inSessionZone(k: FormContext, local: string): string {
  const zone = sessionZone(k);
  return k.bind(local, (clock) =>
    k.bind(
      toInstant(k, clock, zone, EARLIER_OFFSET),
      (instant) => `CASE WHEN ${toLocal(k, instant, zone)} = ${clock} THEN ${packZoned(k, instant, zone)} END`,
    ),
  );
}

function parseDatetime(k: FormContext, text: Operand, format: Operand): string {
  const general = unpackZonedText(
    k,
    zonedScript(format, text, sessionZone(k).sql, `CAST(${currentYear(k)} AS BIGINT)`),
  );
  const plain = compileIfConstant(format, (constant) => readSql(patternOf("joda", constant), text));
  return plain ? withFallback(text, inSessionZone(k, plain), general) : general;
}

/** PostgreSQL's `to_timestamp` gives an instant, so a zone in the text is honoured, and the result is in the session's. */
const instantScript = scriptFunction(
  "read_instant",
  ["varchar", "varchar", "varchar"],
  "bigint",
  (format, text, fallback) => {
    const { local, zone = fallback } = read(patternOf("postgres", format), text);
    return toValidInstant(text, local, zone);
  },
);

function toTimestamp(k: FormContext, text: Operand, format: Operand): string {
  const local = parseLocal("postgres", text, format);
  const zone = sessionZone(k);
  const shifted = toLocal(k, `make_timestamp(${instantScript(format, text, zone.sql)})`, zone);
  const hasZone = compileIfConstant(format, (constant) => patternOf("postgres", constant).parts.some(isAboutZone));
  return hasZone === false
    ? local
    : `CASE WHEN regexp_matches(${format}, 'OF|of|TZ|tz') THEN ${shifted} ELSE ${local} END`;
}

function toTimestampType(format: KnownArgument["constant"]): SqlType {
  const hasMicros = typeof format !== "string" || /US|FF[4-6]/i.test(format);
  return timestamp(hasMicros ? 6 : 3);
}

const READS = {
  mayFail: true,
  javascript: "all but a constant format of year, month, day and time of day",
};

export const FORMATTING_FUNCTIONS: readonly ScalarFunction[] = [
  ...printer("date_format", "mysql", "The value as text, in a MySQL format such as %Y-%m-%d"),
  ...printer("format_datetime", "joda", "The value as text, in a Joda-Time format such as yyyy-MM-dd"),
  ...printer("to_char", "postgres", "The value as text, in a PostgreSQL format such as YYYY-MM-DD"),
  scalar(
    "date_parse(varchar, varchar): timestamp",
    "Reads text in a MySQL format",
    (_, text, format) => parseLocal("mysql", text, format),
    READS,
  ),
  scalar("parse_datetime(varchar, varchar): timestamptz", "Reads text in a Joda-Time format", parseDatetime, READS),
  scalar(
    "to_date(varchar, varchar): date",
    "Reads text in a PostgreSQL format",
    (_, text, format) => parseLocal("postgres", text, format),
    READS,
  ),
  scalar("to_timestamp(varchar, varchar): timestamp", "Reads text in a PostgreSQL format", toTimestamp, {
    ...READS,
    returns: (_, [, format]) => toTimestampType(format),
  }),
];
