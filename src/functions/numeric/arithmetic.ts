import { asDecimal } from "../../types/coercion.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { type DecimalType, decimal, isFloating, MAX_DECIMAL_PRECISION, type SqlType } from "../../types/sql-type.ts";
import { type ConstantArgument, type KnownArgument, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { exactValue, floatOf, floatValue, knownNumber, rescale, scaleOf, unscaledOf } from "./constants.ts";
import {
  cappedDecimal,
  decimalRemainder,
  divideDecimals,
  multiplyDecimals,
  quotientOf,
  remainderOf,
} from "./decimals.ts";
import { FLOAT_KINDS, INTEGER_KINDS } from "./overloads.ts";

interface Operator {
  readonly symbol: string;
  /** It fails when its second operand is an exact zero. */
  readonly divides?: boolean;
  readonly onFloats: (a: number, b: number) => number;
  readonly onIntegers: (a: bigint, b: bigint) => bigint;
  readonly integerSql?: (a: Operand, b: Operand) => string;
  readonly decimalType: (a: DecimalType, b: DecimalType) => DecimalType;
  readonly decimalSql: (a: Operand, b: Operand, result: DecimalType) => string;
  /** The unscaled result. */
  readonly onDecimals: (a: ConstantArgument, b: ConstantArgument, result: DecimalType) => bigint;
}

const wholeDigits = ({ precision, scale }: DecimalType): number => precision - scale;

function additive(symbol: string, onFloats: Operator["onFloats"], onIntegers: Operator["onIntegers"]): Operator {
  const atScale = ({ value, type }: ConstantArgument, scale: number): bigint =>
    rescale(unscaledOf(value), scaleOf(type), scale);
  return {
    symbol,
    onFloats,
    onIntegers,
    decimalType(a, b) {
      const scale = Math.max(a.scale, b.scale);
      return cappedDecimal(Math.max(wholeDigits(a), wholeDigits(b)) + scale + 1, scale);
    },
    decimalSql: (a, b) => `${a} ${symbol} ${b}`,
    onDecimals: (a, b, { scale }) => onIntegers(atScale(a, scale), atScale(b, scale)),
  };
}

const ADD = additive(
  "+",
  (a, b) => a + b,
  (a, b) => a + b,
);

const SUBTRACT = additive(
  "-",
  (a, b) => a - b,
  (a, b) => a - b,
);

const MULTIPLY: Operator = {
  symbol: "*",
  onFloats: (a, b) => a * b,
  onIntegers: (a, b) => a * b,
  decimalType(a, b) {
    const scale = a.scale + b.scale;
    if (scale <= MAX_DECIMAL_PRECISION) return cappedDecimal(a.precision + b.precision, scale);
    throw new SkeinError(
      "INVALID_FUNCTION_ARGUMENT",
      `DECIMAL scale must be in range [0, precision (${MAX_DECIMAL_PRECISION})]: ${scale}`,
    );
  },
  decimalSql: multiplyDecimals,
  onDecimals: (a, b) => unscaledOf(a.value) * unscaledOf(b.value),
};

const DIVIDE: Operator = {
  symbol: "/",
  divides: true,
  onFloats: (a, b) => a / b,
  onIntegers: (a, b) => a / b,
  integerSql: (a, b) => `${a} // ${b}`,
  decimalType: (a, b) =>
    cappedDecimal(a.precision + b.scale + Math.max(b.scale - a.scale, 0), Math.max(a.scale, b.scale)),
  decimalSql: divideDecimals,
  onDecimals: (a, b) => quotientOf(String(a.value), String(b.value)),
};

const MODULUS: Operator = {
  symbol: "%",
  divides: true,
  onFloats: (a, b) => a % b,
  onIntegers: (a, b) => a % b,
  // The kernel takes the smallest integer modulo -1 for an overflow.
  integerSql: (a, b) =>
    (knownNumber(b) ?? -1) === -1 ? `${a} % (CASE ${b} WHEN -1 THEN 1 ELSE ${b} END)` : `${a} % ${b}`,
  decimalType(a, b) {
    const scale = Math.max(a.scale, b.scale);
    return decimal(Math.min(wholeDigits(a), wholeDigits(b)) + scale, scale);
  },
  decimalSql: decimalRemainder,
  onDecimals: (a, b) => remainderOf(String(a.value), String(b.value)),
};

function overloads(name: string, operator: Operator, description = operator.symbol): ScalarFunction[] {
  const { symbol, divides = false, onFloats, onIntegers, decimalType, decimalSql, onDecimals } = operator;
  const plain = (a: Operand, b: Operand): string => `${a} ${symbol} ${b}`;
  const mayFail = ([, divisor]: readonly KnownArgument[]): boolean => divides && !knownNumber(divisor);
  const fold: ScalarFunction["fold"] = ([a, b], result) => {
    if (!a || !b) return undefined;
    if (isFloating(result)) return floatValue(onFloats(floatOf(a), floatOf(b)), result);
    if (divides && Number(b.value) === 0) return undefined;
    const unscaled =
      result.kind === "decimal" ? onDecimals(a, b, result) : onIntegers(BigInt(a.value), BigInt(b.value));
    return exactValue(unscaled, result);
  };
  const signature = (kind: string): string => `${name}(${kind}, ${kind}): ${kind}`;
  return [
    ...INTEGER_KINDS.map((kind) =>
      scalar(signature(kind), description, (_, a, b) => (operator.integerSql ?? plain)(a, b), { mayFail, fold }),
    ),
    scalar(signature("decimal"), description, (k, a, b) => decimalSql(a, b, asDecimal(k.result)), {
      mayFail,
      fold,
      returns: ([a, b]) => decimalType(asDecimal(present(a)), asDecimal(present(b))),
      ...(divides && { javascript: "decimals whose division needs more than 38 digits" }),
    }),
    ...FLOAT_KINDS.map((kind) => scalar(signature(kind), description, (_, a, b) => plain(a, b), { fold })),
  ];
}

function negateConstant({ value, type }: ConstantArgument): string | undefined {
  return isFloating(type) ? floatValue(-Number(value), type) : exactValue(-unscaledOf(value), type);
}

/** One overload for each type of number, whose result has the argument's type. */
function onEveryNumber(
  name: string,
  description: string,
  sql: (value: Operand) => string,
  fold: (constant: ConstantArgument) => string | undefined,
): ScalarFunction[] {
  return [...INTEGER_KINDS, "decimal", ...FLOAT_KINDS].map((kind) =>
    scalar(`${name}(${kind}): ${kind}`, description, (_, value) => sql(value), {
      returns: ([type]): SqlType => present(type),
      fold: ([constant]) => constant && fold(constant),
    }),
  );
}

export const ARITHMETIC_FUNCTIONS: readonly ScalarFunction[] = [
  ...overloads("$add", ADD),
  ...overloads("$subtract", SUBTRACT),
  ...overloads("$multiply", MULTIPLY),
  scalar(
    "$short_product(decimal, decimal): decimal",
    "A product that is known to fit in 18 digits",
    (_, a, b) => `${a} * ${b}`,
  ),
  ...overloads("$divide", DIVIDE),
  ...overloads("$modulus", MODULUS),
  ...overloads("mod", MODULUS, "The remainder of a division"),
  ...onEveryNumber("$negate", "-", (value) => `-(${value})`, negateConstant),
  ...onEveryNumber(
    "abs",
    "The absolute value",
    (value) => `abs(${value})`,
    (constant) => (String(constant.value).startsWith("-") ? negateConstant(constant) : String(constant.value)),
  ),
];
