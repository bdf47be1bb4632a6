import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { requireArguments } from "./checks.ts";
import { bitsOf } from "./constants.ts";
import { INTEGER_KINDS } from "./overloads.ts";

const powerOfTwo = (exponent: string): string => `(CAST(1 AS HUGEINT) << ${exponent})`;

/** The lowest bits of a 128-bit integer, as a number without a sign. */
const wrapUnsigned = (sql: string, bits: number): string => `((${sql}) & ${(1n << BigInt(bits)) - 1n})`;

/** The lowest bits of a 128-bit integer, as a number in two's complement. */
export function wrapSigned(sql: string, bits: number): string {
  const half = 1n << BigInt(bits - 1);
  return `${wrapUnsigned(`${sql} + ${half}`, bits)} - ${half}`;
}

/** As in Java, a negative distance counts modulo 64. The kernel's left shift would fail on overflow. */
function shift(
  name: string,
  description: string,
  form: (value: Operand, distance: string) => string,
): ScalarFunction[] {
  return INTEGER_KINDS.map((kind) =>
    scalar(`${name}(${kind}, integer): ${kind}`, description, (_, value, distance) =>
      form(value, `(CASE WHEN ${distance} >= 64 THEN 64 ELSE ${distance} & 63 END)`),
    ),
  );
}

function bitCount(k: FormContext, value: Operand, bits: Operand): string {
  const half = powerOfTwo(`(${bits} - 1)`);
  return requireArguments(
    k,
    [value, bits],
    [
      [`${bits} BETWEEN 2 AND 64`, "Bits specified in bit_count must be between 2 and 64"],
      [`${value} >= -${half} AND ${value} < ${half}`, "Number must be representable with the bits specified"],
    ],
    `bit_count(${value} & (2 * ${half} - 1))`,
  );
}

export const BITWISE_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("bitwise_and(bigint, bigint): bigint", "The bits that are set in both", (_, a, b) => `${a} & ${b}`),
  scalar("bitwise_or(bigint, bigint): bigint", "The bits that are set in either", (_, a, b) => `${a} | ${b}`),
  scalar("bitwise_xor(bigint, bigint): bigint", "The bits that are set in just one", (_, a, b) => `xor(${a}, ${b})`),
  scalar("bitwise_not(bigint): bigint", "Every bit flipped", (_, value) => `~${value}`),
  scalar("bit_count(bigint, bigint): bigint", "How many bits are set in an integer of this width", bitCount, {
    mayFail: true,
  }),
  ...shift("bitwise_left_shift", "The bits moved left", (value, distance) =>
    wrapSigned(`${value} * (${powerOfTwo(distance)} & ${(1n << 64n) - 1n})`, bitsOf(value.type)),
  ),
  ...shift("bitwise_right_shift", "The bits moved right, filled with zeros", (value, distance) => {
    const bits = bitsOf(value.type);
    const ofNegative = wrapSigned(`(${wrapUnsigned(`CAST(${value} AS HUGEINT)`, bits)} >> ${distance})`, bits);
    return `CASE WHEN ${value} >= 0 THEN CAST(${value} AS BIGINT) >> ${distance} ELSE CAST(${ofNegative} AS BIGINT) END`;
  }),
  ...shift(
    "bitwise_right_shift_arithmetic",
    "The bits moved right, keeping the sign",
    (value, distance) => `CAST(${value} AS BIGINT) >> (CASE ${distance} WHEN 64 THEN 63 ELSE ${distance} END)`,
  ),
];
