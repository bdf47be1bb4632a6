/** Percentiles from a t-digest: centroids, each a mean and a weight, that stand for runs of neighbouring values. */
import { present } from "../../types/errors.ts";
import { arrayOf, DOUBLE, tupleOf } from "../../types/sql-type.ts";
import { transformList, withChecks } from "../collection/lists.ts";
import {
  type AggregateContext,
  type AggregateFunction,
  type AggregateSteps,
  aggregate,
  type Operand,
  operand,
} from "../definition.ts";
import { knownNumber } from "../numeric/constants.ts";
import { packRow } from "../representation.ts";
import { concatLists, parameter, requireRange } from "./steps.ts";

function finiteDouble(k: AggregateContext, value: Operand): string {
  if (value.type.kind === "bigint") return `CAST(${value} AS DOUBLE)`;
  return withChecks(k, [[`NOT isfinite(${value})`, "'value must be finite'"]], `CAST(${value} AS DOUBLE)`);
}

function centroidsOf(k: AggregateContext, x: string, weight: Operand | undefined): string {
  if (weight || k.windowed) {
    const size = weight ? requireRange(k, weight, 1, Infinity, "weight must be >= 1").sql : "CAST(1 AS DOUBLE)";
    return k.aggregateWhere(`${x} IS NOT NULL AND ${size} IS NOT NULL`, "list", packRow([x, size]));
  }
  return k.exportDigest(x);
}

/**
 * The value at this rank in the digest. A centroid of weight 1 covers its whole rank, a heavier one marks its midpoint,
 * and values between marks are interpolated linearly.
 */
function valueAt(
  k: AggregateContext,
  sorted: string,
  total: string,
  low: string,
  high: string,
  offset: string,
): string {
  const walk = k.variable();
  const next = k.variable();
  const toward = (from: string, place: string, value: string): string =>
    `${from}.value + (${offset} - ${from}.place) / (${place} - ${from}.place) * (${value} - ${from}.value)`;
  const mark = (edge: number): string =>
    `(${walk}.passed + CASE ${next}.f1 WHEN 1 THEN ${edge} ELSE ${next}.f1 / 2 END)`;
  const found = `CASE WHEN ${offset} < ${mark(0)} THEN ${toward(walk, mark(0), `${next}.f0`)} WHEN ${offset} < ${mark(1)} THEN ${next}.f0 END`;
  const step = `{passed: ${walk}.passed + ${next}.f1, place: ${mark(1)}, value: ${next}.f0, found: coalesce(${walk}.found, ${found})}`;
  const start = `{passed: 0e0, place: 1e0, value: ${low}, found: CAST(NULL AS DOUBLE)}`;
  const inside = k.bind(
    `list_reduce(${sorted}, lambda ${walk}, ${next}: ${step}, ${start})`,
    (end) => `coalesce(${end}.found, ${toward(end, `${total} - 1`, high)})`,
  );
  return `CASE WHEN ${offset} < 1 THEN ${low} WHEN ${offset} >= ${total} - 1 THEN ${high} ELSE ${inside} END`;
}

const roundIfInteger = (k: AggregateContext, sql: string): string =>
  k.argumentTypes[0]?.kind === "bigint" ? `floor(${sql} + 0.5)` : sql;

function finish(k: AggregateContext, centroids: Operand, low: Operand, high: Operand, percentiles: Operand): string {
  const sorted = k.variable();
  const total = k.variable();
  const least = k.variable();
  const most = k.variable();
  const wanted = k.variable();
  const at = (fraction: string): string => {
    const invalid = `${fraction} IS NULL OR ${fraction} NOT BETWEEN 0 AND 1`;
    const value = valueAt(k, sorted, total, least, most, `(${fraction} * ${total})`);
    return withChecks(k, [[invalid, "'Percentile must be between 0 and 1'"]], roundIfInteger(k, value));
  };
  const result = percentiles.type.kind === "array" ? transformList(k, wanted, at) : at(wanted);
  const weights = transformList(k, centroids, (centroid) => `${centroid}.f1`);
  return `invoke(lambda ${sorted}, ${total}, ${least}, ${most}, ${wanted}: CASE WHEN ${total} > 0 AND ${wanted} IS NOT NULL THEN ${result} END,
    list_sort(${centroids}), list_sum(${weights}), ${low}, ${high}, ${percentiles})`;
}

/** The arguments are the value, perhaps its weight, the percentiles, and after a weight perhaps an unused accuracy. */
const percentilesIn = <T>(args: readonly T[]): T => present(args[args.length > 2 ? 2 : 1]);

function partial(k: AggregateContext, ...args: Operand[]): string[] {
  const x = finiteDouble(k, present(args[0]));
  const weight = args.length > 2 ? args[1] : undefined;
  const edge = (name: string): string =>
    weight ? k.aggregateWhere(`${weight} IS NOT NULL`, name, x) : k.aggregate(name, x);
  const percentiles = percentilesIn(args);
  return [centroidsOf(k, x, weight), edge("min"), edge("max"), parameter(k, percentiles)];
}

const steps: AggregateSteps = {
  states: (types) => [arrayOf(tupleOf([DOUBLE, DOUBLE])), DOUBLE, DOUBLE, percentilesIn(types)],
  partial,
  merge: (k, centroids, low, high, percentiles) => [
    concatLists(k, centroids),
    k.aggregate("min", low),
    k.aggregate("max", high),
    parameter(k, percentiles),
  ],
  finish,
};

/** Moves a percentile that falls exactly between two values to the later one, which Trino takes. */
const NUDGE = 1e-12;

/** Over a window, the kernel's exact percentile saves collecting each row's frame. */
function inOneStep(k: AggregateContext, ...args: Operand[]): string {
  const value = present(args[0]);
  const fraction = knownNumber(args[1]) ?? Number.NaN;
  if (k.windowed && args.length === 2 && fraction >= 0 && fraction <= 1) {
    return k.aggregate("quantile_disc", finiteDouble(k, value), `CAST('${Math.min(1, fraction + NUDGE)}' AS DOUBLE)`);
  }
  const states = partial(k, ...args);
  return steps.finish(k, ...steps.states(k.argumentTypes).map((type, index) => operand(`(${states[index]})`, type)));
}

export const PERCENTILE_AGGREGATES: readonly AggregateFunction[] = ["bigint", "real", "double"].flatMap((kind) =>
  [
    [`(${kind}, double): ${kind}`, "The approximate value at a percentile from 0 to 1"],
    [`(${kind}, array(double)): array(${kind})`, "The approximate values at several percentiles"],
    [`(${kind}, double, double): ${kind}`, "The approximate value at a percentile, of values with weights"],
    [
      `(${kind}, double, array(double)): array(${kind})`,
      "The approximate values at percentiles, of values with weights",
    ],
    [`(${kind}, double, double, double): ${kind}`, "The same as without the last argument, an accuracy"],
  ].map(([types, description = ""]) => aggregate(`approx_percentile${types}`, description, { sql: inOneStep, steps })),
);
