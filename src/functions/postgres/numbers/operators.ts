/** Arithmetic on integers and decimals, which is Trino's wherever the answers agree. */

import { present } from "../../../types/errors.ts";
import { bindOnce } from "../../collection/lists.ts";
import type { FormContext, Operand, SqlFunction } from "../../definition.ts";
import { scalar } from "../../definition.ts";
import { wrapSigned } from "../../numeric/bitwise.ts";
import { bitsOf } from "../../numeric/constants.ts";
import { narrowInteger } from "../../numeric/conversions.ts";
import { sameAsTrino } from "../family.ts";

export const INTEGERS = ["smallint", "integer", "bigint"];

/** The name's overloads in Trino's table whose arguments and result are all of one of these kinds. */
export const sharedOn = (name: string, arity: number, kinds: readonly string[]): SqlFunction[] =>
  sameAsTrino(...kinds.map((kind) => `${name}(${Array(arity).fill(kind).join(", ")}): ${kind}`));

/** One of Trino's overloads under another signature. */
export const renamed = (signature: string, trinoSignature: string): SqlFunction => ({
  ...present(sameAsTrino(trinoSignature)[0]),
  signature,
  aliases: undefined,
});

const BITWISE: Readonly<Record<string, (a: Operand, b: Operand) => string>> = {
  "&": (a, b) => `${a} & ${b}`,
  "|": (a, b) => `${a} | ${b}`,
  "#": (a, b) => `xor(${a}, ${b})`,
};

/** The product of two such numbers fits a BIGINT, which is far quicker than a HUGEINT. */
const isSmall = (value: Operand): string => `${value} BETWEEN 1 AND ${2 ** 31 - 1}`;

/** As in C, the distance counts modulo the width, and a smallint is shifted as an integer. */
const distanceFor = ({ type }: Operand, distance: Operand): string =>
  `(${distance} & ${Math.max(bitsOf(type), 32) - 1})`;

function shiftLeft(value: Operand, distance: string): string {
  const bits = bitsOf(value.type);
  const wrapped = wrapSigned(`${value} * (CAST(1 AS ${bits < 64 ? "BIGINT" : "HUGEINT"}) << ${distance})`, bits);
  return bits < 64
    ? wrapped
    : `CASE WHEN ${isSmall(value)} AND ${distance} < 32 THEN ${value} << ${distance} ELSE ${wrapped} END`;
}

const greatestDivisor = (a: Operand, b: Operand): string => `gcd(CAST(${a} AS HUGEINT), CAST(${b} AS HUGEINT))`;

function leastMultiple(k: FormContext, a: Operand, b: Operand): string {
  const narrowed = (sql: string): string => bindOnce(k, sql, (multiple) => narrowInteger(k, multiple));
  return `CASE WHEN ${isSmall(a)} AND ${isSmall(b)} THEN ${narrowed(`lcm(CAST(${a} AS BIGINT), ${b})`)}
    ELSE ${narrowed(`abs(CAST(${a} AS HUGEINT) * ${b}) // greatest(${greatestDivisor(a, b)}, 1)`)} END`;
}

const integerFunctions = (kind: string): SqlFunction[] => [
  ...Object.entries(BITWISE).map(([symbol, sql]) =>
    scalar(`$${symbol}(${kind}, ${kind}): ${kind}`, symbol, (_, a, b) => sql(a, b)),
  ),
  scalar(`$~(${kind}): ${kind}`, "~", (_, value) => `~${value}`),
  scalar(`$<<(${kind}, integer): ${kind}`, "<<", (_, value, distance) =>
    shiftLeft(value, distanceFor(value, distance)),
  ),
  scalar(
    `$>>(${kind}, integer): ${kind}`,
    ">>",
    (_, value, distance) => `CAST(${value} AS BIGINT) >> ${distanceFor(value, distance)}`,
  ),
];

export const EXACT_OPERATORS: readonly SqlFunction[] = [
  ...["$add", "$subtract", "$multiply", "$modulus", "mod"].flatMap((name) =>
    sharedOn(name, 2, [...INTEGERS, "decimal"]),
  ),
  ...sharedOn("$divide", 2, INTEGERS),
  ...["$negate", "abs"].flatMap((name) => sharedOn(name, 1, [...INTEGERS, "decimal", "real", "double"])),
  ...[...INTEGERS, "decimal", "real", "double"].map((kind) => renamed(`$@(${kind}): ${kind}`, `abs(${kind}): ${kind}`)),
  ...INTEGERS.flatMap(integerFunctions),
  ...["integer", "bigint"].flatMap((kind) => [
    scalar(
      `gcd(${kind}, ${kind}): ${kind}`,
      "The greatest common divisor",
      (k, a, b) =>
        `CASE WHEN ${a} > 0 AND ${b} > 0 THEN gcd(${a}, ${b}) ELSE ${narrowInteger(k, greatestDivisor(a, b))} END`,
    ),
    scalar(`lcm(${kind}, ${kind}): ${kind}`, "The least common multiple", leastMultiple),
  ]),
];
