import fc from "fast-check";
import { expect, test } from "vitest";
import { compile, select } from "../../support/evaluate.ts";

const RUNS = { seed: 434, numRuns: 60 };

const magnitude = (value: bigint) => (value < 0n ? -value : value);
const scaleIn = (type: string) => Number(/,(\d+)/.exec(type)[1]);

/** A type, and values of every length in it. */
const decimals = fc.oneof(fc.integer({ min: 1, max: 38 }), fc.constantFrom(4, 9, 18, 19, 38)).chain((precision) =>
  fc.record({
    precision: fc.constant(precision),
    scale: fc.integer({ min: 0, max: precision }),
    values: fc.array(
      fc.integer({ min: 1, max: precision }).chain((digits) => {
        const max = 10n ** BigInt(digits) - 1n;
        return fc.bigInt({ min: -max, max });
      }),
      { minLength: 8, maxLength: 8 },
    ),
  }),
);

function textOf(unscaled: bigint, scale: number) {
  const digits = String(magnitude(unscaled)).padStart(scale + 1, "0");
  return `${unscaled < 0n ? "-" : ""}${scale === 0 ? digits : `${digits.slice(0, -scale)}.${digits.slice(-scale)}`}`;
}

const literal = ({ precision, scale, values }, index: number) =>
  `CAST('${textOf(values[index], scale)}' AS decimal(${precision}, ${scale}))`;

/** The fraction as a value of the type, rounded half up, or null where there is none. */
function expected(numerator: bigint, denominator: bigint, type: string) {
  if (denominator === 0n) return null;
  const scaled = magnitude(numerator) * 10n ** BigInt(scaleIn(type));
  const digits = (2n * scaled + magnitude(denominator)) / (2n * magnitude(denominator));
  if (digits >= 10n ** BigInt(/\d+/.exec(type)[0])) return null;
  return textOf(numerator < 0n === denominator < 0n ? digits : -digits, scaleIn(type));
}

/** The exact result for a / unit and b / unit. */
const OPERATORS = {
  "+": (a, b, unit) => [a + b, unit],
  "-": (a, b, unit) => [a - b, unit],
  "*": (a, b, unit) => [a * b, unit * unit],
  "/": (a, b) => [a, b],
  "%": (a, b, unit) => (b === 0n ? [0n, 0n] : [a % b, unit]),
};

test.each(Object.keys(OPERATORS))("a %s b is exact for any decimals, as columns and as constants", (symbol) =>
  fc.assert(
    fc.asyncProperty(decimals, decimals, async (a, b) => {
      fc.pre(symbol !== "*" || a.scale + b.scale <= 38);
      const pairs = a.values.map((_, index) => `(${index}, ${literal(a, index)}, ${literal(b, index)})`);
      const { types, rows } = await select(`
        SELECT try(a ${symbol} b), try(${literal(a, 0)} ${symbol} ${literal(b, 0)})
        FROM (VALUES ${pairs}) t(id, a, b) ORDER BY id`);
      const inUnits = ({ scale, values }, index) => values[index] * 10n ** BigInt(38 - scale);
      const wanted = pairs.map((_, index) =>
        expected(...OPERATORS[symbol](inUnits(a, index), inUnits(b, index), 10n ** 38n), types[0]),
      );
      expect(rows).toEqual(wanted.map((value) => [value, wanted[0]]));
    }),
    RUNS,
  ),
);

test("casts to a decimal round half up, from a decimal and from its text", () =>
  fc.assert(
    fc.asyncProperty(decimals, decimals, async (from, { precision, scale }) => {
      const type = `decimal(${precision},${scale})`;
      const { rows } = await select(`
        SELECT try_cast(x AS ${type}), try_cast(CAST(x AS varchar) AS ${type})
        FROM (VALUES ${from.values.map((_, index) => `(${index}, ${literal(from, index)})`)}) t(id, x) ORDER BY id`);
      const wanted = from.values.map((value) => expected(value, 10n ** BigInt(from.scale), type));
      expect(rows).toEqual(wanted.map((value) => [value, value]));
    }),
    RUNS,
  ));

test("a double prints its shortest digits, and reads back as itself", async () => {
  const doubles = fc.sample(fc.double({ noNaN: true, noDefaultInfinity: true }), { ...RUNS, numRuns: 100 });
  const usual = fc.sample(fc.integer(), RUNS).map((value, index) => value / 10 ** (index % 16));
  const values = [...doubles, ...usual].filter((value) => value !== 0);
  const { rows } = await select(`
    SELECT CAST(x AS varchar), CAST(CAST(x AS varchar) AS double) = x
    FROM (VALUES ${values.map((value, index) => `(${index}, DOUBLE '${value}')`)}) t(id, x) ORDER BY id`);
  const printed = (value: number) =>
    value
      .toExponential()
      .replace(/^(-?\d)e/, "$1.0e")
      .replace(/e\+?/, "E");
  expect(rows).toEqual(values.map((value) => [printed(value), true]));
});

test("products that fit in 64 bits stay there", async () => {
  const { sql } = await compile(`
    SELECT max(price * (1.00 - discount) * (1.00 + discount))
    FROM (VALUES (123456.78, 0.05), (1.00, 0.10)) t(price, discount)`);
  expect(sql).toMatch(/DECIMAL\(16,6\)/);
  expect(sql).not.toMatch(/DECIMAL\((19|[23]\d)|HUGEINT/);
});
