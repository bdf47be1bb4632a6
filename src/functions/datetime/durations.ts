import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";

const DURATION = "^\\s*(\\d+(?:\\.\\d+)?)\\s*(ns|us|ms|s|m|h|d)\\s*$";
const MILLIS_PER_UNIT = { ns: 1e-6, us: 1e-3, ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

function parseDuration(k: FormContext, text: Operand): string {
  const part = (group: number): string => `regexp_extract(${text}, '${DURATION}', ${group})`;
  const sizes = Object.entries(MILLIS_PER_UNIT).map(([unit, size]) => `WHEN '${unit}' THEN ${size.toExponential()}`);
  const failure = k.fail("INVALID_FUNCTION_ARGUMENT", `'duration is not a valid data duration string: ' || ${text}`);
  return `CASE WHEN NOT regexp_matches(${text}, '${DURATION}') THEN ${failure}
    ELSE floor(CAST(${part(1)} AS DOUBLE) * CASE ${part(2)} ${sizes.join(" ")} END + 0.5) END`;
}

const SPOKEN_UNITS = [
  ["week", "// 604800"],
  ["day", "// 86400 % 7"],
  ["hour", "// 3600 % 24"],
  ["minute", "// 60 % 60"],
  ["second", "% 60"],
];

function humanReadable(k: FormContext, seconds: Operand): string {
  const text = k.bind(`TRY_CAST(floor(abs(${seconds}) + 0.5) AS BIGINT)`, (whole) => {
    const parts = SPOKEN_UNITS.map(
      ([unit, operation]) =>
        `CASE ${whole} ${operation} WHEN 0 THEN NULL WHEN 1 THEN '1 ${unit}' ELSE (${whole} ${operation}) || ' ${unit}s' END`,
    );
    return `CASE WHEN ${whole} = 0 THEN '0 seconds' ELSE concat_ws(', ', ${parts.join(", ")}) END`;
  });
  const failure = k.fail("INVALID_FUNCTION_ARGUMENT", `'Invalid argument found: ' || ${seconds}`);
  return `CASE WHEN abs(${seconds}) < pow(2, 63) THEN ${text} WHEN ${seconds} IS NOT NULL THEN ${failure} END`;
}

export const DURATION_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("parse_duration(varchar): intervalDay", "The interval for text such as '3.5h'", parseDuration, {
    mayFail: true,
  }),
  scalar(
    "to_milliseconds(intervalDay): bigint",
    "The interval's length in milliseconds",
    (_, interval) => interval.sql,
  ),
  scalar("human_readable_seconds(double): varchar", "The seconds in words, from weeks down", humanReadable, {
    mayFail: true,
  }),
];
