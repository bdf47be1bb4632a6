import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { scriptFunction } from "../script-function.ts";
import { type Requirements, requireArguments } from "./checks.ts";
import { betaCdf, inverseBetaCdf, inverseNormalCdf, normalCdf } from "./special-functions.ts";

const positive = (value: Operand): string => `${value} > 0 AND NOT isnan(${value})`;

function distribution(
  name: string,
  description: string,
  requirements: (first: Operand, second: Operand, third: Operand) => Requirements,
  compute: (first: number, second: number, third: number) => number,
): ScalarFunction {
  const call = scriptFunction(name, ["double", "double", "double"], "double", compute);
  return scalar(
    `${name}(double, double, double): double`,
    description,
    (k, a, b, c) => requireArguments(k, [a, b, c], requirements(a, b, c), call(a, b, c)),
    { mayFail: true, javascript: true },
  );
}

const betaArguments = (a: Operand, b: Operand, fraction: Operand): Requirements => [
  [`${fraction} BETWEEN 0 AND 1`, "The last argument must be in the interval [0, 1]"],
  [`${positive(a)} AND ${positive(b)}`, "a, b must be > 0"],
];

function wilsonBound(k: FormContext, successes: Operand, trials: Operand, z: Operand, sign: "+" | "-"): string {
  const n = `CAST(${trials} AS DOUBLE)`;
  const p = `(${successes} / ${n})`;
  const spread = `${z} * sqrt(${p} * (1 - ${p}) / ${n} + ${z} * ${z} / (4 * ${n} * ${n}))`;
  return requireArguments(
    k,
    [successes, trials, z],
    [
      [`${successes} >= 0`, "number of successes must not be negative"],
      [`${trials} > 0`, "number of trials must be positive"],
      [`${successes} <= ${trials}`, "number of successes must not be larger than number of trials"],
      [`${z} >= 0 AND NOT isnan(${z})`, "z-score must not be negative"],
    ],
    `(${p} + ${z} * ${z} / (2 * ${n}) ${sign} ${spread}) / (1 + ${z} * ${z} / ${n})`,
  );
}

export const PROBABILITY_FUNCTIONS: readonly ScalarFunction[] = [
  distribution(
    "normal_cdf",
    "The probability that a normal variable with this mean and deviation is below the value",
    (_mean, deviation) => [[positive(deviation), "standardDeviation must be > 0"]],
    (mean, deviation, value) => normalCdf((value - mean) / deviation),
  ),
  distribution(
    "inverse_normal_cdf",
    "The value that a normal variable with this mean and deviation is below with this probability",
    (_mean, deviation, p) => [
      [`${p} > 0 AND ${p} < 1`, "p must be 0 > p > 1"],
      [positive(deviation), "sd must be > 0"],
    ],
    (mean, deviation, p) => mean + deviation * inverseNormalCdf(p),
  ),
  distribution("beta_cdf", "The probability that a Beta(a, b) variable is below the value", betaArguments, betaCdf),
  distribution(
    "inverse_beta_cdf",
    "The value that a Beta(a, b) variable is below with this probability",
    betaArguments,
    inverseBetaCdf,
  ),
  ...(["lower", "upper"] as const).map((side) =>
    scalar(
      `wilson_interval_${side}(bigint, bigint, double): double`,
      `The ${side} bound of the Wilson score interval for these successes, trials and z-score`,
      (k, successes, trials, z) => wilsonBound(k, successes, trials, z, side === "lower" ? "-" : "+"),
      { mayFail: true },
    ),
  ),
];
