import { BIGINT } from "../../types/sql-type.ts";
import { type FormContext, type Operand, operand, type ScalarFunction, scalar } from "../definition.ts";
import { checked } from "./lists.ts";

const MAX_SEQUENCE_LENGTH = 10_000;

function sequence(k: FormContext, start: Operand, stop: Operand, step: Operand): string {
  const span = `(CAST(${stop} AS HUGEINT) - ${start})`;
  return checked(
    k,
    [
      [`${step} = 0 AND ${span} IS NOT NULL`, "'step must not be zero'"],
      [`sign(${span}) * sign(${step}) < 0`, "'The step of a sequence must lead from its start towards its stop'"],
      [
        `abs(${span}) >= abs(CAST(${step} AS HUGEINT)) * ${MAX_SEQUENCE_LENGTH}`,
        `'result of sequence function must not have more than ${MAX_SEQUENCE_LENGTH} entries'`,
      ],
    ],
    `generate_series(${start}, ${stop}, ${step})`,
  );
}

const series = (k: FormContext, start: Operand, stop: Operand, step?: Operand): string =>
  checked(
    k,
    step ? [[`${step} = 0 AND ${start} IS NOT NULL AND ${stop} IS NOT NULL`, "'step size cannot equal zero'"]] : [],
    `generate_series(${start}, ${stop}, ${step ?? 1})`,
  );

export const SERIES_FUNCTIONS: readonly ScalarFunction[] = [
  scalar(
    "sequence(bigint, bigint): array(bigint)",
    "The integers from start to stop, rising or falling",
    (k, start, stop) => sequence(k, start, stop, operand(`(CASE WHEN ${start} <= ${stop} THEN 1 ELSE -1 END)`, BIGINT)),
    { mayFail: true },
  ),
  scalar("sequence(bigint, bigint, bigint): array(bigint)", "The integers from start to stop, by a step", sequence, {
    mayFail: true,
  }),
  ...["integer", "bigint"].flatMap((type) => [
    scalar(
      `generate_series(${type}, ${type}): array(${type})`,
      "The integers from start up to stop; none if stop is smaller",
      series,
    ),
    scalar(
      `generate_series(${type}, ${type}, ${type}): array(${type})`,
      "The integers from start to stop, by a step; none if it leads away",
      series,
      { mayFail: ([, , step]) => !Number(step?.constant) },
    ),
  ]),
];
