/** Dates, times and intervals from text and as text. The kernel reads the usual forms, and JavaScript the rest. */

import type { SqlType } from "../../../types/sql-type.ts";
import { INTERVAL, MAX_TIME_PRECISION } from "../../../types/sql-type.ts";
import type { Environment } from "../../../types/values.ts";
import { bindOnce } from "../../collection/lists.ts";
import { instantOf, sessionZone } from "../../datetime/clocks.ts";
import { hasShape, isUsualTimestamp } from "../../datetime/shapes.ts";
import { fixedOffset } from "../../datetime/zones.ts";
import type { FormContext, Operand } from "../../definition.ts";
import { operand } from "../../definition.ts";
import { withFallback } from "../../fallback.ts";
import { scriptFunction } from "../../script-function.ts";
import type { TextFormat } from "../family.ts";
import { instantSql, packInstant, timeFromMicros, wallClock } from "./clocks.ts";
import { encodeMoment, INFINITY, transactionStart, zoneIn } from "./constants.ts";
import { parseInterval } from "./interval-input.ts";
import { fromKernelInterval, partsOf } from "./interval-parts.ts";
import { INTERVAL_REPRESENTATION } from "./interval-representation.ts";
import { parseMoment } from "./moment-input.ts";

const ISO_DATE = "(0001|[1-9]\\d{3})-\\d\\d-\\d\\d";
const ISO_MINUTE = "([01]\\d|2[0-3]):[0-5]\\d";
const ISO_TIME = `${ISO_MINUTE}(:[0-5]\\d(\\.\\d{1,6})?)?`;
const ISO_OFFSET = "(Z|[+-](0\\d|1[0-5])(:?[0-5]\\d)?)";

/** Its result must be bound: the kernel would compute a repeated call beforehand, for all rows and outside any TRY. */
const momentScript = scriptFunction(
  "parse_moment",
  ["varchar", "varchar", "varchar", "bigint"],
  "bigint",
  (text, kind, zone, instant) => parseMoment(text, kind, { zone, instant }),
);

/** A kernel timestamp, or NULL where the text is not plain ISO 8601. Only an instant heeds an offset. */
function readIsoTimestamp(k: FormContext, text: Operand): string {
  const { kind } = k.result;
  const matches = (pattern: string): string => `regexp_full_match(${text}, '${ISO_DATE}${pattern}')`;
  const local = (sql: string): string => {
    const moment = `TRY_CAST(${sql} AS TIMESTAMP)`;
    return kind === "timestamptz" ? instantSql(k, moment) : moment;
  };
  const zoned = (sql: string): string =>
    kind === "timestamptz" ? `make_timestamp(epoch_us(TRY_CAST(${sql} AS TIMESTAMPTZ)))` : local(sql);
  const long = `[ T]${ISO_MINUTE}:[0-5]\\d\\.\\d{7,9}`;
  const whole = `regexp_replace(${text}, '\\.\\d+', '')`;
  const fraction =
    kind === "date"
      ? ""
      : ` + to_microseconds(CAST(TRY_CAST(regexp_extract(${text}, '\\.\\d+') AS DOUBLE) * 1e6 AS BIGINT))`;
  return `CASE WHEN ${isUsualTimestamp(text, " ")} AND ${text} >= '1' THEN ${local(text.sql)}
    WHEN ${matches(`([ T]${ISO_TIME})?`)} THEN ${local(text.sql)}
    WHEN ${matches(`[ T]${ISO_TIME}${ISO_OFFSET}`)} THEN ${zoned(text.sql)}
    WHEN ${matches(long)} THEN ${local(whole)}${fraction} WHEN ${matches(long + ISO_OFFSET)} THEN ${zoned(whole)}${fraction} END`;
}

const timestampFromMicros = (micros: string): string =>
  `CASE ${micros} WHEN ${INFINITY} THEN TIMESTAMP 'infinity' WHEN ${-INFINITY} THEN TIMESTAMP '-infinity' ELSE make_timestamp(${micros}) END`;

/** A date of the years 1 to 9999 that is spelled as the kernel spells it, and otherwise NULL. */
const plainDate = (k: FormContext, text: Operand): string =>
  bindOnce(
    k,
    `TRY_CAST(${text} AS DATE)`,
    (date) => `CASE WHEN strlen(${text}) = 10 AND CAST(${date} AS VARCHAR) = ${text} THEN ${date} END`,
  );

function readMoment(k: FormContext, text: Operand): string {
  const { result } = k;
  const { kind } = result;
  const micros = momentScript(
    text,
    `'${kind}'`,
    sessionZone(k).sql,
    `CAST(${transactionStart(k.environment)} AS BIGINT)`,
  );
  const moment =
    kind === "time"
      ? `coalesce(CASE WHEN ${hasShape(text, "00:00:00")} AND ${text} < '24' THEN TRY_CAST(${text} AS TIME)
        WHEN regexp_full_match(${text}, '${ISO_TIME}') THEN TRY_CAST(${text} AS TIME) END, ${bindOnce(k, micros, (count) => timeFromMicros(k, count))})`
      : `coalesce(${readIsoTimestamp(k, text)}, ${bindOnce(k, micros, timestampFromMicros)})`;
  if (!("precision" in result) || result.kind === "decimal")
    return withFallback(text, plainDate(k, text), `CAST(${moment} AS DATE)`);
  const exact = operand(kind === "timestamptz" ? packInstant(k, moment) : moment, {
    ...result,
    precision: MAX_TIME_PRECISION,
  });
  return k.cast(exact, result, "postgresql").sql;
}

/** The kernel writes the era after the date, and PostgreSQL last. */
function writeTimestamp(moment: string, offset?: string): string {
  const text = `CAST(${moment} AS VARCHAR)`;
  const ending = offset ? ` || ${offset}` : "";
  return `CASE WHEN isinf(${moment}) THEN ${text} WHEN ${moment} >= DATE '0001-01-01' THEN ${text}${ending}
    ELSE replace(${text}, ' (BC)', '')${ending} || ' BC' END`;
}

/** The instant on the session's clock, with that clock's offset: `+00`, `+05:30`. */
function writeInstant(k: FormContext, value: Operand): string {
  const zone = zoneIn(k.environment);
  return k.bind(wallClock(k, value), (local) => {
    if (fixedOffset(zone) !== undefined)
      return writeTimestamp(local, `'${zone.replace("UTC", "+00").replace(/:00$/, "")}'`);
    const offset = k.bind(`epoch_us(${local}) - epoch_us(${instantOf(value)})`, (micros) => {
      const size = `CAST(to_microseconds(abs(${micros})) AS VARCHAR)`;
      return `(CASE WHEN ${micros} < 0 THEN '-' ELSE '+' END || replace(replace(${size} || '.', ':00:00.', '.'), ':00.', '.')[:-2])`;
    });
    return writeTimestamp(local, offset);
  });
}

const quantity = (unit: string): string => `(-?\\d{1,6} ${unit}s? ?)?`;

const PLAIN_INTERVAL = `${["year", "mon(th)?", "week", "day"].map(quantity).join("")}(${["hour", "minute", "second"].map(quantity).join("")}|-?\\d{1,6}:[0-5]\\d:[0-5]\\d(\\.\\d{1,6})?)`;

const intervalScript = scriptFunction("parse_interval", ["varchar"], "varchar", (text) =>
  parseInterval(text, INTERVAL),
);

/** Only in a literal does the type's last field give a bare number its unit. */
function readInterval(k: FormContext, text: Operand): string {
  const plain = `CASE WHEN regexp_full_match(${text}, '${PLAIN_INTERVAL}') THEN TRY_CAST(${text} AS INTERVAL) END`;
  const general = bindOnce(
    k,
    intervalScript(text),
    (value) => `CASE WHEN ${value} IS NOT NULL THEN ${INTERVAL_REPRESENTATION.fromValue(value)} END`,
  );
  return k.cast(operand(`coalesce(${fromKernelInterval(k, plain)}, ${general})`, INTERVAL), k.result, "postgresql").sql;
}

/** A part that follows a negative one has its sign written out. */
function writeInterval(_: FormContext, value: Operand): string {
  const { months, days, micros } = partsOf(value);
  const counted = (count: string, unit: string, sign = "''"): string =>
    `CASE WHEN ${count} <> 0 THEN concat(${sign}, ${count}, CASE WHEN ${count} = 1 THEN ' ${unit}' ELSE ' ${unit}s' END) END`;
  const plusIf = (condition: string): string => `CASE WHEN ${condition} THEN '+' END`;
  const followsNegative = `(${days} < 0 OR ${days} = 0 AND ${months} < 0)`;
  const time = `CASE WHEN ${micros} <> 0 OR ${months} = 0 AND ${days} = 0
    THEN concat(${plusIf(`${micros} > 0 AND ${followsNegative}`)}, to_microseconds(${micros})) END`;
  const parts = [
    counted(`${months} // 12`, "year"),
    counted(`${months} % 12`, "mon"),
    counted(days, "day", plusIf(`${days} > 0 AND ${months} < 0`)),
    time,
  ];
  return `CASE WHEN ${value} IS NOT NULL THEN concat_ws(' ', ${parts.join(", ")}) END`;
}

export const parseMomentIn = (text: string, kind: string, environment: Environment): bigint =>
  parseMoment(text, kind, { zone: zoneIn(environment), instant: transactionStart(environment) });

const momentFormat = (kind: SqlType["kind"], write: TextFormat["write"]): TextFormat => ({
  applies: (type) => type.kind === kind,
  parse: (text, type, environment) => encodeMoment(parseMomentIn(text, kind, environment), type, environment),
  read: readMoment,
  write,
});

export const DATETIME_FORMATS: readonly TextFormat[] = [
  momentFormat("date", (_, value) => writeTimestamp(value.sql)),
  momentFormat("time", (_, value) => `CAST(${value} AS VARCHAR)`),
  momentFormat("timestamp", (_, value) => writeTimestamp(value.sql)),
  momentFormat("timestamptz", writeInstant),
  {
    applies: ({ kind }) => kind.startsWith("interval"),
    parse: (text, type) => (type.kind === "interval" ? parseInterval(text, type) : undefined),
    read: readInterval,
    write: writeInterval,
  },
];
