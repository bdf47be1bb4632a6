import { INTERVAL_DAY } from "../../types/sql-type.ts";
import { type FormContext, type Operand, operand, type ScalarFunction, scalar } from "../definition.ts";
import { MILLIS_PER_DAY } from "./calendar.ts";
import { fromLocal, instantOf, localOf, packZoned, precisionOf, roundToPrecision, toLocal, zoneOf } from "./clocks.ts";
import { monthsBetween } from "./units.ts";

const MAX_SEQUENCE_LENGTH = 10_000;

const invalid = (k: FormContext, message: string): string => k.fail("INVALID_FUNCTION_ARGUMENT", `'${message}'`);

/** Every element is counted from the start, so a short month does not pull the later ones back. */
function sequence(k: FormContext, start: Operand, stop: Operand, step: Operand): string {
  const inMonths = step.type.kind === "intervalYear";
  const span = inMonths ? monthsBetween(k, start.sql, stop.sql) : `(epoch_us(${stop}) - epoch_us(${start})) // 1000`;
  const index = k.variable();
  const element = inMonths
    ? `${start} + to_months(CAST(${index} * ${step} AS INTEGER))`
    : roundToPrecision(k, `(${start} + to_microseconds(${index} * ${step} * 1000))`, precisionOf(start.type), 3);
  const partOfDay = start.type.kind === "date" && !inMonths ? `${step} % ${MILLIS_PER_DAY} <> 0` : "FALSE";
  return k.bind(
    span,
    (length) => `CASE WHEN ${length} + ${step} IS NULL THEN NULL
      WHEN ${partOfDay} THEN ${invalid(k, "sequence step must be a day interval if start and end values are dates")}
      WHEN ${step} = 0 THEN ${invalid(k, "step must not be zero")}
      WHEN CASE WHEN ${step} > 0 THEN ${stop} < ${start} ELSE ${stop} > ${start} END
        THEN ${invalid(k, "sequence step must lead from the start value toward the stop value")}
      WHEN ${length} // ${step} >= ${MAX_SEQUENCE_LENGTH}
        THEN ${invalid(k, `result of sequence function must not have more than ${MAX_SEQUENCE_LENGTH} entries`)}
      ELSE list_transform(generate_series(0, least(${length} // ${step}, ${MAX_SEQUENCE_LENGTH})), lambda ${index}: ${element}) END`,
  );
}

function dailySequence(k: FormContext, start: Operand, stop: Operand): string {
  const step = `CAST(CASE WHEN ${stop} < ${start} THEN -${MILLIS_PER_DAY} ELSE ${MILLIS_PER_DAY} END AS BIGINT)`;
  return k.bind(step, (bound) => sequence(k, start, stop, operand(bound, INTERVAL_DAY)));
}

/** As in PostgreSQL, each element is the one before plus the step, and whole days follow the wall clock. */
function series(k: FormContext, start: Operand, stop: Operand, step: Operand): string {
  const inMonths = step.type.kind === "intervalYear";
  const between = (first: string, last: string): string =>
    `generate_series(${first}, ${last}, ${inMonths ? `to_months(${step})` : `to_microseconds(${step} * 1000)`})`;
  const unlessZero = (list: string): string =>
    `CASE WHEN ${step} = 0 THEN ${invalid(k, "step size cannot equal zero")} ELSE ${list} END`;
  if (start.type.kind === "timestamp") return unlessZero(between(start.sql, stop.sql));
  const zone = zoneOf(start);
  const item = k.variable();
  const locals = between(localOf(k, start), toLocal(k, instantOf(stop), zone));
  const byClock = `list_transform(${locals}, lambda ${item}: ${fromLocal(k, item, zone)})`;
  if (inMonths) return unlessZero(byClock);
  const byInstant = `list_transform(${between(instantOf(start), instantOf(stop))}, lambda ${item}: ${packZoned(k, item, zone)})`;
  return unlessZero(`CASE WHEN ${step} % ${MILLIS_PER_DAY} = 0 THEN ${byClock} ELSE ${byInstant} END`);
}

const STEPS = ["intervalDay", "intervalYear"];

export const SEQUENCE_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("sequence(date, date): array(date)", "The days from the first to the second", dailySequence, {
    mayFail: true,
  }),
  ...STEPS.flatMap((step) => [
    ...["date", "timestamp"].map((kind) =>
      scalar(
        `sequence(${kind}, ${kind}, ${step}): array(${kind})`,
        "From the first value to the second, in steps",
        sequence,
        {
          mayFail: true,
        },
      ),
    ),
    ...(["timestamp", "timestamptz"] as const).map((kind) =>
      scalar(
        `generate_series(${kind}, ${kind}, ${step}): array(${kind})`,
        "From the first value to the second, in steps; empty if they lead away from it",
        series,
        {
          mayFail: ([, , size]) => size?.constant === undefined || size.constant === "0",
          returns: (types, [, , size]) => {
            const needsMillis = step === "intervalDay" && Number(size) % 1000 !== 0;
            return {
              kind: "array",
              element: { kind, precision: Math.max(needsMillis ? 3 : 0, ...types.map(precisionOf)) },
            };
          },
        },
      ),
    ),
  ]),
];
