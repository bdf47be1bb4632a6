import { SkeinError } from "../../types/errors.ts";
import { BIGINT, decimal, formatType, VARBINARY } from "../../types/sql-type.ts";
import {
  type AggregateContext,
  type AggregateFunction,
  type AggregateSteps,
  aggregate,
  type Operand,
  operand,
} from "../definition.ts";
import { wrapped } from "../numeric/bitwise.ts";
import { castTo, SHORT_PRECISION, unscaledSql } from "../numeric/decimals.ts";
import { firstType, kernelAggregate, parameter, resultAsState } from "./steps.ts";

const folding = (signature: string, description: string, kernelName: string, aliases?: string[]): AggregateFunction =>
  aggregate(signature, description, { aliases, steps: resultAsState(firstType, kernelAggregate(kernelName)) });

const littleEndian = (k: AggregateContext, bits: string): Operand =>
  k.call("reverse", k.call("to_big_endian_64", operand(castTo(bits, BIGINT), BIGINT)));

/** The bytes that Trino hashes: text as it is, and anything else as the 64 bits that Trino keeps it in. */
function hashedBytes(k: AggregateContext, value: Operand): Operand {
  const { type } = value;
  const withoutNegativeZero = operand(`(${value} + 0)`, type);
  switch (type.kind) {
    case "varbinary":
      return value;
    case "varchar":
    case "char":
      return operand(`encode(${value})`, VARBINARY);
    case "unknown":
    case "boolean":
    case "tinyint":
    case "smallint":
    case "integer":
    case "bigint":
    case "intervalDay":
    case "intervalYear":
      return littleEndian(k, value.sql);
    case "date":
      return littleEndian(k, `${value} - DATE '1970-01-01'`);
    case "timestamp":
      return littleEndian(k, `epoch_us(${value})`);
    case "real":
      return littleEndian(k, k.call("from_big_endian_32", k.call("to_ieee754_32", withoutNegativeZero)).sql);
    case "double":
      return k.call("reverse", k.call("to_ieee754_64", withoutNegativeZero));
    default:
      if (type.kind === "decimal" && type.precision <= SHORT_PRECISION) {
        return littleEndian(k, unscaledSql(value, "BIGINT"));
      }
      throw new SkeinError("NOT_SUPPORTED", `checksum of ${formatType(type)} is not supported; cast it to varchar`);
  }
}

const CHECKSUM_FACTOR = 0x9e3779b185ebca87n;

/** The sum of the values' hashes, with 1 for a NULL, times a prime, in 64 bits. */
const checksum: AggregateSteps = {
  ...resultAsState(
    () => decimal(38, 0),
    (k, value) =>
      k.aggregate("sum", `coalesce(${k.call("from_big_endian_64", k.call("xxhash64", hashedBytes(k, value)))}, 1)`),
    kernelAggregate("sum"),
  ),
  finish(k, total) {
    const product = `(${wrapped(`CAST(${total} AS HUGEINT)`, 64)}) * ${BigInt.asIntN(64, CHECKSUM_FACTOR)}`;
    return littleEndian(k, wrapped(product, 64)).sql;
  },
};

/** All of a group's values meet in one place, so the lambda that combines states is not needed. */
function reduce(k: AggregateContext, value: Operand, initial: Operand, step: Operand): string {
  const [state, item] = [k.variable(), k.variable()];
  const values = k.aggregateWhere(`${value} IS NOT NULL`, "list", value);
  return `list_reduce(${values}, lambda ${state}, ${item}: ${step.apply(state, item)}, ${parameter(k, initial)})`;
}

export const REDUCING_AGGREGATES: readonly AggregateFunction[] = [
  folding("arbitrary(T): T", "Any one value that is not NULL", "any_value", ["any_value"]),
  folding("bool_and(boolean): boolean", "Whether every value is true", "bool_and", ["every"]),
  folding("bool_or(boolean): boolean", "Whether any value is true", "bool_or"),
  folding("bitwise_and_agg(bigint): bigint", "The bits that are set in every value", "bit_and", ["bit_and"]),
  folding("bitwise_or_agg(bigint): bigint", "The bits that are set in any value", "bit_or", ["bit_or"]),
  aggregate("checksum(any): varbinary", "A checksum of the values, whatever their order", { steps: checksum }),
  aggregate(
    "reduce_agg(T, S, function(S, T, S), function(S, S, S)): S",
    "The values folded into one by a lambda, from an initial state",
    { sql: reduce },
  ),
];
