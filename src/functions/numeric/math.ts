import { SkeinError } from "../../types/errors.ts";
import { decimal, varchar } from "../../types/sql-type.ts";
import { eachEntry, valuesOf } from "../collection/entries.ts";
import { filterList, transformList } from "../collection/lists.ts";
import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { scriptFunction } from "../script-function.ts";
import { type Requirements, requireArguments } from "./checks.ts";
import { floatValue, knownNumber } from "./constants.ts";
import { FLOAT_KINDS, INTEGER_KINDS } from "./overloads.ts";

const ON_DOUBLES = {
  sqrt: "The square root",
  exp: "Euler's number to this power",
  ln: "The natural logarithm",
  log2: "The logarithm to base 2",
  log10: "The logarithm to base 10",
  sin: "The sine",
  cos: "The cosine",
  tan: "The tangent",
  asin: "The arc sine",
  acos: "The arc cosine",
  atan: "The arc tangent",
  sinh: "The hyperbolic sine",
  cosh: "The hyperbolic cosine",
  tanh: "The hyperbolic tangent",
};

const doubleLiteral = (value: number): string => `CAST('${value}' AS DOUBLE)`;

const constant = (name: string, description: string, value: number): ScalarFunction =>
  scalar(`${name}(): double`, description, () => doubleLiteral(value), { fold: (_, type) => floatValue(value, type) });

/** C gives 1 for 1 to any power, and for -1 to an infinite one. Java gives NaN. */
function power(_: FormContext, base: Operand, exponent: Operand): string {
  const plain = `pow(${base}, ${exponent})`;
  if (Number.isFinite(knownNumber(exponent))) return plain;
  return `CASE WHEN abs(${base}) = 1 AND NOT isfinite(${exponent}) THEN ${doubleLiteral(Number.NaN)} ELSE ${plain} END`;
}

/** C's cube root of 27 is not 3. One step of Newton's method makes it so. */
const cubeRoot = (k: FormContext, x: Operand): string =>
  k.bind(
    `cbrt(${x})`,
    (root) =>
      `CASE WHEN ${x} = 0 OR isinf(${x}) THEN ${x} ELSE ${root} - (${root} - ${x} / (${root} * ${root})) / 3 END`,
  );

const validRadix = (radix: Operand): Requirements => [[`${radix} BETWEEN 2 AND 36`, "Radix must be between 2 and 36"]];

function toBase(k: FormContext, value: Operand, radix: Operand): string {
  // The kernel takes no negative number, and the smallest has no negation, so the last digit is split off.
  const digits = (sql: string): string => `to_base(abs(${sql}), CAST(${radix} AS INTEGER))`;
  const leading = `ltrim(${digits(`${value} // ${radix}`)}, '0')`;
  const text = `lower(CASE WHEN ${value} < 0 THEN '-' ELSE '' END || ${leading} || ${digits(`${value} % ${radix}`)})`;
  return requireArguments(
    k,
    [value, radix],
    validRadix(radix),
    `CASE WHEN ${value} >= 0 THEN lower(${digits(value.sql)}) ELSE ${text} END`,
  );
}

/** The prefix with which the kernel reads a radix, and the digits that are sure to fit. */
const KERNEL_RADIXES: Readonly<Record<string, readonly [prefix: string, shape: string]>> = {
  2: ["0b", "[01]{1,60}"],
  16: ["0x", "[0-9a-fA-F]{1,15}"],
};

function fromBase(text: Operand, radix: Operand): string {
  const [prefix, shape] = KERNEL_RADIXES[String(radix.constant)] ?? [];
  const general = fromBaseScript(text, radix);
  return prefix
    ? `CASE WHEN regexp_full_match(${text}, '${shape}') THEN TRY_CAST('${prefix}' || ${text} AS BIGINT) ELSE ${general} END`
    : general;
}

const fromBaseScript = scriptFunction("from_base", ["varchar", "bigint"], "bigint", (text, radix) => {
  const invalid = (): SkeinError =>
    new SkeinError("INVALID_FUNCTION_ARGUMENT", `Not a valid base-${radix} number: ${text}`);
  const sign = text.startsWith("-") ? -1n : 1n;
  const digits = text.replace(/^[+-]/, "");
  if (digits === "") throw invalid();
  let value = 0n;
  for (const character of digits) {
    const digit = Number.parseInt(character, Number(radix));
    if (Number.isNaN(digit)) throw invalid();
    value = value * radix + sign * BigInt(digit);
    if (value !== BigInt.asIntN(64, value)) throw invalid();
  }
  return value;
});

function equalWidthBucket(k: FormContext, x: Operand, from: Operand, to: Operand, count: Operand): string {
  const low = `least(${from}, ${to})`;
  const high = `greatest(${from}, ${to})`;
  const ascending = `CASE WHEN ${x} < ${low} THEN 0 WHEN ${x} >= ${high} THEN ${count} + 1
    ELSE CAST(trunc(${count} * (${x} - ${low}) / (${high} - ${low}) + 1) AS BIGINT) END`;
  return requireArguments(
    k,
    [x, from, to, count],
    [
      [`${count} > 0`, "bucketCount must be greater than 0"],
      [`NOT isnan(${x})`, "operand must not be NaN"],
      [`isfinite(${from}) AND isfinite(${to})`, "bounds must be finite"],
      [`${from} <> ${to}`, "bounds cannot equal each other"],
    ],
    `CASE WHEN ${from} < ${to} THEN ${ascending} ELSE ${count} - (${ascending}) + 1 END`,
  );
}

function bucketAmong(k: FormContext, x: Operand, bins: Operand): string {
  const countWhere = (test: (bin: string) => string): string => `len(${filterList(k, bins, test)})`;
  return requireArguments(
    k,
    [x, bins],
    [
      [`len(${bins}) > 0`, "Bins cannot be an empty array"],
      [`NOT isnan(${x})`, "Operand cannot be NaN"],
      [`${countWhere((bin) => `isfinite(${bin})`)} = len(${bins})`, "Bin values must be finite and not NULL"],
      [`list_sort(${bins}) = ${bins}`, "Bin values are not sorted in ascending order"],
    ],
    countWhere((bin) => `${bin} <= ${x}`),
  );
}

function cosineSimilarity(k: FormContext, a: Operand, b: Operand): string {
  const total = (list: string): string => `coalesce(list_sum(${list}), 0)`;
  const norm = (map: Operand): string => `sqrt(${total(transformList(k, valuesOf(map), (x) => `${x} * ${x}`))})`;
  const complete = (map: Operand): string => `list_count(${valuesOf(map)}) = cardinality(${map})`;
  const product = total(eachEntry(k, a, (key, value) => `${value} * map_extract_value(${b}, ${key})`));
  return `CASE WHEN ${complete(a)} AND ${complete(b)} THEN ${product} / (${norm(a)} * ${norm(b)}) END`;
}

const SIGN = "-1, 0 or 1, as the number is negative, zero or positive";

export const MATH_FUNCTIONS: readonly ScalarFunction[] = [
  ...Object.entries(ON_DOUBLES).map(([name, description]) =>
    scalar(`${name}(double): double`, description, (_, x) => `${name}(${x})`),
  ),
  scalar("cbrt(double): double", "The cube root", cubeRoot),
  scalar("atan2(double, double): double", "The arc tangent of y / x", (_, y, x) => `atan2(${y}, ${x})`),
  scalar("cot(double): double", "The cotangent", (_, x) => `1 / tan(${x})`),
  scalar("degrees(double): double", "Radians as degrees", (_, x) => `${x} * ${doubleLiteral(180 / Math.PI)}`),
  scalar("radians(double): double", "Degrees as radians", (_, x) => `${x} * ${doubleLiteral(Math.PI / 180)}`),
  scalar(
    "log(double, double): double",
    "The logarithm to the base given first",
    (_, base, x) => `ln(${x}) / ln(${base})`,
  ),
  scalar("log(double): double", ON_DOUBLES.log10, (_, x) => `log10(${x})`),
  scalar("power(double, double): double", "The first number to the power of the second", power, { aliases: ["pow"] }),
  constant("pi", "The number π", Math.PI),
  constant("e", "Euler's number", Math.E),
  constant("nan", "Not a number", Number.NaN),
  constant("infinity", "Positive infinity", Infinity),
  scalar("is_nan(double): boolean", "Whether it is not a number", (_, x) => `isnan(${x})`),
  scalar("is_finite(double): boolean", "Whether it is neither infinite nor NaN", (_, x) => `isfinite(${x})`),
  scalar("is_infinite(double): boolean", "Whether it is infinite", (_, x) => `isinf(${x})`),
  ...INTEGER_KINDS.map((kind) => scalar(`sign(${kind}): ${kind}`, SIGN, (_, x) => `sign(${x})`)),
  scalar("sign(decimal): decimal", SIGN, (_, x) => `sign(${x})`, { returns: () => decimal(1, 0) }),
  ...FLOAT_KINDS.map((kind) =>
    scalar(`sign(${kind}): ${kind}`, SIGN, (_, x) => `CASE WHEN isnan(${x}) OR ${x} = 0 THEN ${x} ELSE sign(${x}) END`),
  ),
  scalar("to_base(bigint, bigint): varchar", "The number written in this radix", toBase, {
    mayFail: true,
    returns: () => varchar(64),
  }),
  scalar(
    "from_base(varchar, bigint): bigint",
    "The number that the text spells in this radix",
    (k, text, radix) => requireArguments(k, [text, radix], validRadix(radix), fromBase(text, radix)),
    { mayFail: true, javascript: "a radix other than 2 or 16, a sign, and over 60 bits" },
  ),
  scalar(
    "width_bucket(double, double, double, bigint): bigint",
    "Which of this many equal buckets between two bounds holds the number",
    equalWidthBucket,
    { mayFail: true },
  ),
  scalar(
    "width_bucket(double, array(double)): bigint",
    "How many of the sorted bounds the number reaches",
    bucketAmong,
    {
      mayFail: true,
    },
  ),
  scalar(
    "cosine_similarity(map(varchar, double), map(varchar, double)): double",
    "The cosine of the angle between two sparse vectors",
    cosineSimilarity,
  ),
];
