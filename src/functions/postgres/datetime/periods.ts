/** `age`, OVERLAPS, and the other functions that take a date or timestamp as a whole. */

import { unlessFailing } from "../../../types/errors.ts";
import { DATE } from "../../../types/sql-type.ts";
import { refuseInfinity } from "../../datetime/infinity.ts";
import type { FormContext, Operand, ScalarFunction } from "../../definition.ts";
import { scalar } from "../../definition.ts";
import { postgresName } from "../names.ts";
import { steadyClock, wallClock } from "./clocks.ts";
import { encodeMoment } from "./constants.ts";
import { foldMomentCast } from "./conversions.ts";
import { parseMomentIn } from "./formats.ts";
import { fromKernelInterval } from "./interval-parts.ts";

function age(k: FormContext, end: Operand, start: Operand): string {
  const span = k.bind(wallClock(k, end), (to) =>
    k.bind(wallClock(k, start), (from) => {
      if (end.type.kind === "timestamp") return `age(${to}, ${from})`;
      const refusal = k.fail(
        "NOT_SUPPORTED",
        "'age within an hour that the clocks show twice is not supported; subtract'",
      );
      const isReversed = `sign(epoch_us(${to}) - epoch_us(${from})) * sign(epoch_us(${steadyClock(end)}) - epoch_us(${steadyClock(start)})) < 0`;
      return `CASE WHEN ${isReversed} THEN ${refusal} ELSE age(${to}, ${from}) END`;
    }),
  );
  return fromKernelInterval(k, refuseInfinity(k, [end, start], span));
}

const ageToday = (k: FormContext, start: Operand): string =>
  age(k, k.cast(k.call(postgresName("current_date")), start.type, "postgresql"), start);

/** Gives `body` the period's two ends, as they are written. */
function withEnds(k: FormContext, first: Operand, second: Operand, body: (one: string, two: string) => string): string {
  const other = second.type.kind === "interval" ? k.call(postgresName("$add"), first, second) : second;
  return k.bind(steadyClock(other), (two) => body(steadyClock(first), two));
}

/** The earlier and the later end. A lone end that is known counts as the earlier. */
const inOrder = (one: string, two: string): readonly [string, string] => [
  `least(${one}, ${two})`,
  `(CASE WHEN ${one} < ${two} THEN ${two} WHEN ${one} >= ${two} THEN ${one} END)`,
];

/** A period holds its start, and not its end unless that is the start. */
function overlapSql(a: string, b: string, c: string, d: string): string {
  const [start, end] = inOrder(a, b);
  const [otherStart, otherEnd] = inOrder(c, d);
  return `CASE WHEN ${a} <= ${b} AND ${c} <= ${d} THEN ${a} < ${d} AND ${c} < ${b} OR ${a} = ${c}
    WHEN ${start} > ${otherStart} THEN ${start} < ${otherEnd} OR ${end} < ${otherEnd}
    WHEN ${start} < ${otherStart} THEN ${otherStart} < ${end} OR ${otherEnd} < ${end}
    WHEN ${end} IS NOT NULL AND ${otherEnd} IS NOT NULL THEN TRUE END`;
}

const overlaps: ScalarFunction["sql"] = (k, a, b, c, d) =>
  withEnds(k, a, b, (...one) => withEnds(k, c, d, (...other) => overlapSql(...one, ...other)));

const toDate = (signature: string, description: string, isExtension?: boolean): ScalarFunction =>
  scalar(signature, description, (k, value) => k.cast(value, DATE, "postgresql").sql, {
    isExtension,
    mayFail: ([value]) => value?.type.kind === "varchar",
    fold: ([value], result, environment) => {
      if (value?.type.kind !== "varchar") return value && foldMomentCast(value, result, environment);
      return (
        environment &&
        unlessFailing(() => encodeMoment(parseMomentIn(String(value.value), "date", environment), result))
      );
    },
  });

export const PERIOD_FUNCTIONS: readonly ScalarFunction[] = [
  ...["timestamp", "timestamptz"].flatMap((kind) => [
    scalar(
      `age(${kind}, ${kind}): interval`,
      "The years, months, days and time from the second value to the first",
      age,
    ),
    scalar(`age(${kind}): interval`, "The age at the start of today", ageToday),
  ]),
  ...["time", "timestamp", "timestamptz"].flatMap((kind) =>
    [kind, "interval"].flatMap((first) =>
      [kind, "interval"].map((second) =>
        scalar(
          `overlaps(${kind}, ${first}, ${kind}, ${second}): boolean`,
          "`(start, end) OVERLAPS (start, end)`",
          overlaps,
          { calledOnNull: true },
        ),
      ),
    ),
  ),
  ...["date", "timestamp", "timestamptz", "varchar"].map((kind) =>
    toDate(`date(${kind}): date`, "The value cast to a date"),
  ),
  ...["date", "timestamp", "timestamptz"].map((kind) =>
    scalar(
      `isfinite(${kind}): boolean`,
      "Whether it is neither infinity nor -infinity",
      (_, value) => `isfinite(${steadyClock(value)})`,
    ),
  ),
  scalar(
    "isfinite(interval): boolean",
    "True of every interval",
    (_, span) => `CASE WHEN ${span} IS NOT NULL THEN TRUE END`,
  ),
];

export const DATE_TRUNCATION: readonly ScalarFunction[] = ["timestamp", "timestamptz"].map((kind) =>
  toDate(`trunc(${kind}): date`, "The timestamp's date", true),
);
