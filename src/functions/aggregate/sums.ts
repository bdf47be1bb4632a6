import { asDecimal } from "../../types/coercion.ts";
import { BIGINT, DOUBLE, decimal, MAX_DECIMAL_PRECISION, type SqlType } from "../../types/sql-type.ts";
import { type AggregateFunction, type AggregateSteps, aggregate, operand } from "../definition.ts";
import { scaleOf } from "../numeric/constants.ts";
import { narrowInteger } from "../numeric/conversions.ts";
import { castTo, divideDecimals } from "../numeric/decimals.ts";
import { keyForm } from "../representation.ts";
import { type AggregateForm, firstType, kernelAggregate, resultAsState, totalCount } from "./steps.ts";

const sum = kernelAggregate("sum");

const decimalSumType = (types: readonly SqlType[]): SqlType =>
  decimal(MAX_DECIMAL_PRECISION, scaleOf(firstType(types)));

const countAggregate = (signature: string, description: string, count: AggregateForm): AggregateFunction =>
  aggregate(signature, description, { steps: resultAsState(() => BIGINT, count, totalCount), empty: "0" });

const bigintSum: AggregateForm = (k, value) => narrowInteger({ ...k, result: BIGINT }, sum(k, value));

function average(total: (types: readonly SqlType[]) => SqlType, finish: AggregateForm): AggregateSteps {
  return {
    states: (types) => [total(types), BIGINT],
    partial: (k, value) => [sum(k, value), k.aggregate("count", value)],
    merge: (k, totals, counts) => [sum(k, totals), totalCount(k, counts)],
    finish,
  };
}

const floatAverage = average(
  () => DOUBLE,
  (_, total, count) => `${total} / ${count}`,
);

const decimalAverage = average(decimalSumType, (k, total, count) => {
  const divisor = decimal(18, 0);
  return divideDecimals(total, operand(castTo(count, divisor), divisor), asDecimal(k.result));
});

const intervalAverage = average(
  () => DOUBLE,
  (_, total, count) => `floor(${total} / ${count} + 0.5)`,
);

const geometricMean: AggregateSteps = {
  ...floatAverage,
  partial: (k, value) => [k.aggregate("sum", `ln(CAST(${value} AS DOUBLE))`), k.aggregate("count", value)],
  finish: (_, total, count) => `exp(${total} / ${count})`,
};

const SUM = "The sum of the values";
const AVERAGE = "The arithmetic mean of the values";

export const SUM_AGGREGATES: readonly AggregateFunction[] = [
  countAggregate("count(): bigint", "The number of rows", (k) => k.aggregate("count", "*")),
  countAggregate("count(any): bigint", "The number of values that are not NULL", (k, value) =>
    k.aggregate("count", k.distinct ? keyForm(k, value) : value),
  ),
  countAggregate("count_if(boolean): bigint", "The number of true values", (k, condition) =>
    k.aggregate("count", `nullif(${condition}, FALSE)`),
  ),
  aggregate("sum(bigint): bigint", SUM, { steps: resultAsState(() => BIGINT, bigintSum) }),
  aggregate("sum(decimal): decimal", SUM, { returns: decimalSumType, steps: resultAsState(decimalSumType, sum) }),
  aggregate("sum(real): real", SUM, { steps: resultAsState(() => DOUBLE, sum) }),
  aggregate("sum(double): double", SUM, { steps: resultAsState(() => DOUBLE, sum) }),
  aggregate("avg(bigint): double", AVERAGE, { steps: floatAverage }),
  aggregate("avg(decimal): decimal", AVERAGE, { returns: firstType, steps: decimalAverage }),
  aggregate("avg(real): real", AVERAGE, { steps: floatAverage }),
  aggregate("avg(double): double", AVERAGE, { steps: floatAverage }),
  ...["intervalDay", "intervalYear"].flatMap((kind) => [
    aggregate(`sum(${kind}): ${kind}`, SUM, { steps: resultAsState(firstType, bigintSum) }),
    aggregate(`avg(${kind}): ${kind}`, AVERAGE, { steps: intervalAverage }),
  ]),
  ...["(bigint): double", "(real): real", "(double): double"].map((types) =>
    aggregate(`geometric_mean${types}`, "The geometric mean of the values", { steps: geometricMean }),
  ),
];
