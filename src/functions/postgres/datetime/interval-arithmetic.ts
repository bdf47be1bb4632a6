/** The operators and functions that make intervals from intervals. */

import { present } from "../../../types/errors.ts";
import { BIGINT, DOUBLE, INTERVAL } from "../../../types/sql-type.ts";
import { bindOnce } from "../../collection/lists.ts";
import type { AggregateContext, FormContext, Operand, ScalarFunction, SqlFunction } from "../../definition.ts";
import { aggregate, operand, scalar } from "../../definition.ts";
import { keyForm } from "../../representation.ts";
import { postgresName } from "../names.ts";
import { DAY_MICROS } from "./clocks.ts";
import type { Interval } from "./constants.ts";
import { decodeInterval, encodeInterval } from "./constants.ts";
import type { IntervalSql } from "./interval-parts.ts";
import { isShortSpan, packInterval, partsOf, shortMicros } from "./interval-parts.ts";

type Part = keyof Interval;

const PARTS: readonly Part[] = ["months", "days", "micros"];

const eachPart = <T>(compute: (part: Part) => T): Record<Part, T> => ({
  months: compute("months"),
  days: compute("days"),
  micros: compute("micros"),
});

function sumOperator(name: string, sign: "+" | "-"): ScalarFunction {
  return scalar(
    `${name}(interval, interval): interval`,
    sign,
    (_, a, b) =>
      packInterval(
        eachPart((part) => `${partsOf(a)[part]} ${sign} ${partsOf(b)[part]}`),
        a,
        b,
      ),
    {
      fold: (args) => {
        const [a, b] = args.map(({ value }) => decodeInterval(value));
        return encodeInterval(eachPart((part) => present(a)[part] + present(b)[part] * (sign === "+" ? 1n : -1n)));
      },
    },
  );
}

/** What is left of the months spills into days, and of those into time, each rounded to six places first. */
function scale(k: FormContext, span: Operand, symbol: "*" | "/", factor: Operand): string {
  const parts = partsOf(span);
  const scaled = eachPart((part) => `(CAST(${parts[part]} AS DOUBLE) ${symbol} ${factor})`);
  const rounded = (sql: string): string => `CAST((${sql}) * 1e6 AS BIGINT) / 1e6`;
  const fraction = (sql: string): string => `(${sql} - trunc(${sql}))`;
  const product = k.bind(parts.months === "0" ? "0e0" : rounded(`${fraction(scaled.months)} * 30`), (days) =>
    k.bind(rounded(`(${fraction(scaled.days)} + ${days} - trunc(${days})) * 86400`), (seconds) =>
      packInterval(
        {
          months: `trunc(${scaled.months})`,
          days: `trunc(${scaled.days}) + trunc(${days}) + trunc(${seconds} / 86400)`,
          micros: `${scaled.micros} + (${seconds} - trunc(${seconds} / 86400) * 86400) * 1e6`,
        },
        span,
        factor,
      ),
    ),
  );
  if (symbol === "*") return product;
  return `CASE WHEN ${factor} = 0 AND ${span} IS NOT NULL THEN ${k.fail("DIVISION_BY_ZERO", "'Division by zero'")} ELSE ${product} END`;
}

/** A whole factor leaves nothing to spill. */
function multiply(k: FormContext, span: Operand, factor: Operand): string {
  if (factor.type.kind === "double") return scale(k, span, "*", factor);
  const parts = partsOf(span);
  return packInterval(
    eachPart((part) => (parts[part] === "0" ? "0" : `CAST(${parts[part]} AS DOUBLE) * ${factor}`)),
    span,
    factor,
  );
}

/** Only where every part stays whole, and exact as a double. */
function foldProduct(span: unknown, factor: unknown): string | undefined {
  const parts = decodeInterval(String(span));
  const products = eachPart((part) => Number(parts[part]) * Number(factor));
  return Object.values(products).every(Number.isSafeInteger)
    ? encodeInterval(eachPart((part) => BigInt(products[part])))
    : undefined;
}

/** Each part of the result has the sign of the whole. */
function justify(
  name: string,
  description: string,
  form: (k: FormContext, parts: IntervalSql, span: Operand) => string,
): ScalarFunction {
  return scalar(`justify_${name}(interval): interval`, description, (k, span) => form(k, partsOf(span), span));
}

const totalDays = ({ months, days }: IntervalSql): string => `CAST(${months} AS BIGINT) * 30 + ${days}`;

/** `body` of the length in microseconds. The kernel is slow to divide a HUGEINT. */
const withTotalMicros = (k: FormContext, days: string, micros: string, body: (total: string) => string): string =>
  `CASE WHEN ${isShortSpan(days, micros)} THEN ${bindOnce(k, shortMicros(days, micros), body)}
    ELSE ${bindOnce(k, `CAST(${days} AS HUGEINT) * ${DAY_MICROS} + ${micros}`, body)} END`;

const sumParts = (k: AggregateContext, span: Operand): string[] =>
  PARTS.map((part) => k.aggregate("sum", partsOf(span)[part]));

/** DISTINCT applies to whole intervals, so they are collected first. */
function distinctSums(k: AggregateContext, span: Operand): string[] {
  const item = k.variable();
  const keyed = k
    .withDistinct(false)
    .aggregateWhere(`${span} IS NOT NULL`, "list", `struct_pack(size := ${keyForm(k, span)}, span := ${span})`);
  const place = k.variable();
  const unique = k.bind(
    `list_sort(${keyed})`,
    (sorted) =>
      `list_filter(${sorted}, lambda ${item}, ${place}: ${place} = 1 OR ${item}.size <> ${sorted}[${place} - 1].size)`,
  );
  return [
    ...PARTS.map((part) => `list_sum(list_transform(${unique}, lambda ${item}: ${item}.span.${part}))`),
    `len(${unique})`,
  ];
}

function intervalAggregate(
  name: string,
  description: string,
  finish: (k: FormContext, sum: Operand, count: string) => string,
): SqlFunction {
  const partial = (k: AggregateContext, span: Operand): string[] =>
    k.distinct ? distinctSums(k, span) : [...sumParts(k, span), k.aggregate("count", span)];
  return aggregate(`${name}(interval): interval`, description, {
    steps: {
      states: () => [BIGINT, BIGINT, BIGINT, BIGINT],
      partial,
      merge: (k, ...states) => states.map((state) => k.aggregate("sum", state)),
      finish: (k, months, days, micros, count) => {
        const sum = packInterval({ months: months.sql, days: days.sql, micros: micros.sql }, `nullif(${count}, 0)`);
        return finish(k, operand(sum, INTERVAL), count.sql);
      },
    },
  });
}

export const INTERVAL_ARITHMETIC: readonly SqlFunction[] = [
  sumOperator("$add", "+"),
  sumOperator("$subtract", "-"),
  scalar(
    "$negate(interval): interval",
    "-",
    (_, span) =>
      packInterval(
        eachPart((part) => `-${partsOf(span)[part]}`),
        span,
      ),
    {
      fold: ([span]) => foldProduct(span?.value, -1),
    },
  ),
  ...["double", "integer", "bigint"].flatMap((kind) => [
    scalar(`$multiply(interval, ${kind}): interval`, "*", multiply, {
      fold: ([span, factor]) => foldProduct(span?.value, factor?.value),
    }),
    scalar(`$multiply(${kind}, interval): interval`, "*", (k, factor, span) => multiply(k, span, factor), {
      fold: ([factor, span]) => foldProduct(span?.value, factor?.value),
    }),
  ]),
  scalar("$divide(interval, double): interval", "/", (k, span, divisor) => scale(k, span, "/", divisor), {
    mayFail: ([, divisor]) => !Number(divisor?.constant),
  }),
  justify("days", "With each 30 days as a month", (k, parts, span) =>
    k.bind(totalDays(parts), (days) => packInterval({ ...parts, months: `${days} // 30`, days: `${days} % 30` }, span)),
  ),
  justify("hours", "With each 24 hours as a day", (k, parts, span) =>
    withTotalMicros(k, parts.days, parts.micros, (micros) =>
      packInterval({ ...parts, days: `${micros} // ${DAY_MICROS}`, micros: `${micros} % ${DAY_MICROS}` }, span),
    ),
  ),
  justify("interval", "With each 24 hours as a day, and each 30 days as a month", (k, parts, span) =>
    withTotalMicros(k, totalDays(parts), parts.micros, (micros) =>
      packInterval(
        {
          months: `${micros} // ${30 * DAY_MICROS}`,
          days: `${micros} // ${DAY_MICROS} % 30`,
          micros: `${micros} % ${DAY_MICROS}`,
        },
        span,
      ),
    ),
  ),
];

export const INTERVAL_AGGREGATES: readonly SqlFunction[] = [
  intervalAggregate("sum", "The sum", (_, sum) => sum.sql),
  intervalAggregate(
    "avg",
    "The mean",
    (k, sum, count) => k.call(postgresName("$divide"), sum, operand(`CAST(${count} AS DOUBLE)`, DOUBLE)).sql,
  ),
];
