import fc from "fast-check";
import { expect, test } from "vitest";
import { exactOf, exactText, remainder, roundTo, truncateTo } from "../../../src/functions/postgres/numbers/exact.ts";
import { select } from "../../support/evaluate.ts";
import { evaluateOver, expectAlike, hidden, joined, quote, sample } from "./compare.ts";

const POSTGRES = { dialect: "postgresql" };

const digits = (most: number) => fc.stringMatching(new RegExp(`^[0-9]{1,${most}}$`));
const whole = fc.oneof(fc.constantFrom("0", "1", "999", "1000", "999999"), digits(4), digits(7), digits(19));
const fraction = fc.oneof(fc.constantFrom("", "", ".0", ".5", ".50", ".995", ".005", ".004"), joined(".", digits(5)));
const NUMBERS = sample(joined(["", "", "-"], whole, fraction)).map((text) => exactText(exactOf(text)));
const SPELLINGS = sample(
  fc
    .array(fc.constantFrom(..."1 7 20 0 - + . e _ 0x e-400 e40 inf nan d".split(" "), " ", "\v"), { maxLength: 4 })
    .map((parts) => parts.join("")),
);

const asText = (sql: string): string => `try(CAST(${sql} AS varchar))`;

// A plus sign keeps a text from the plain form.
const SIGNED = "CASE WHEN substr(x, 1, 1) BETWEEN '0' AND '9' THEN '+' || x ELSE x END";

test.each(["trino", "postgresql"])("text as a number, in the dialect of %s", async (dialect) => {
  const cast = (text: string, type: string) => asText(`CAST(${text} AS ${type})`);
  const pairs = ["smallint", "bigint", "real", "double precision"].map(
    (type) => [cast("x", type), cast(SIGNED, type)] as const,
  );
  await expectAlike([...NUMBERS, ...SPELLINGS], pairs, { dialect });
  const refused = ["-1_0", "+-1", "-1e", "-0x1", "- 1", "-1 1"];
  expect(
    (
      await evaluateOver(
        refused,
        pairs.map(([fast]) => fast),
        { dialect },
      )
    )
      .flat()
      .filter(Boolean),
  ).toEqual([]);
});

test("a numeric is rounded, divided and written", async () => {
  const divisor = exactOf("0.07");
  const step = (value, by: bigint) => {
    const cut = truncateTo(value, 0);
    const isShort = (value.digits - roundTo(cut, value.scale).digits) * by > 0n;
    return { digits: cut.digits + (isShort ? by : 0n), scale: 0 };
  };
  const forms = {
    v: (value) => value,
    "round(v)": (value) => roundTo(value, 0),
    "round(v, 2)": (value) => roundTo(value, 2),
    "trunc(v, 1)": (value) => truncateTo(value, 1),
    "floor(v)": (value) => step(value, -1n),
    "ceil(v)": (value) => step(value, 1n),
    "v % 0.07": (value) => remainder(value, divisor),
    "div(v, 7)": (value) => ({ digits: truncateTo(value, 0).digits / 7n, scale: 0 }),
  };
  const expressions = Object.keys(forms).map((sql) => asText(sql.replace(/\bv\b/, "CAST(x AS numeric)")));
  const rows = await evaluateOver(NUMBERS, expressions, POSTGRES);
  expect(rows).toEqual(NUMBERS.map((text) => Object.values(forms).map((form) => exactText(form(exactOf(text))))));
});

test("casts from and to numeric", async () => {
  const pairs: [string, string][] = [
    ["CAST(CAST(x AS numeric) AS integer)", "CAST(CAST(CAST(x AS decimal(30, 0)) AS varchar) AS integer)"],
    ["CAST(CAST(x AS numeric) AS float8)", "CAST(x AS float8)"],
    ["CAST(CAST(x AS numeric) AS real)", "CAST(x AS real)"],
    ["CAST(CAST(x AS jsonb) AS bigint)", "CAST(CAST(x AS numeric) AS bigint)"],
    ["CAST(CAST(x AS float8) AS integer)", "CAST(CAST(round(CAST(x AS float8)) AS numeric) AS integer)"],
    ["CAST(CAST(x AS real) AS decimal(12, 1))", "CAST(CAST(CAST(x AS real) AS numeric) AS decimal(12, 1))"],
  ];
  await expectAlike(
    NUMBERS,
    pairs.map(([fast, general]) => [asText(fast), asText(general)]),
    POSTGRES,
  );
  const rows = await evaluateOver(
    NUMBERS,
    ["float8", "real"].map((type) => asText(`CAST(CAST(x AS ${type}) AS numeric)`)),
    POSTGRES,
  );
  const trusted = (value: number, count: number) => String(Number(value.toPrecision(count)));
  const isNoTie = (_, index) => !/5$/.test(NUMBERS[index].replace(/[.0]+$/, ""));
  const wanted = NUMBERS.map((text) => [trusted(Number(text), 15), trusted(Math.fround(Number(text)), 6)]);
  expect(rows.filter(isNoTie)).toEqual(wanted.filter(isNoTie));
});

test.each(["numeric", "decimal(30, 3)", "bigint", "float8", "real"])("to_char of %s", (type) =>
  expectAlike(
    NUMBERS,
    [
      "FM999,990.00",
      "9,999,999.99",
      "FM9999.99",
      "$9990.0%",
      "FM999.00",
      "000",
      "FM00.0",
      "9999",
      "FM9,999",
      "990.09",
    ].map((template) => {
      const call = (text: string) => `to_char(try(CAST(CAST(x AS numeric) AS ${type})), ${text})`;
      return [call(quote(template)), call(hidden(quote(template)))] as const;
    }),
    POSTGRES,
  ),
);

test("to_number", () =>
  expectAlike(
    [...NUMBERS, ...SPELLINGS],
    ["9999", "999,999.99", "000.0"]
      .map(quote)
      .map((template) => [asText(`to_number(x, ${template})`), asText(`to_number(x, ${hidden(template)})`)]),
    POSTGRES,
  ));

test("the spread of integers and decimals is that of numerics", async () => {
  const spreads = (type: string, widen: string) => asText(`var_pop(try(CAST(CAST(x AS numeric) AS ${type}))${widen})`);
  const items = ["integer", "bigint", "decimal(12, 2)", "decimal(24, 3)"].flatMap((type) => [
    spreads(type, ""),
    spreads(type, "::numeric"),
  ]);
  const texts = NUMBERS.filter((text) => text.split(".")[0].length < 18);
  const { rows } = await select(
    `SELECT ${items} FROM unnest(ARRAY[${texts.map(quote)}]) WITH ORDINALITY t (x, n) GROUP BY n % 20`,
    POSTGRES,
  );
  const every = (parity: number) => rows.map((row) => row.filter((_, place) => place % 2 === parity));
  expect(every(0)).toEqual(every(1));
  expect(rows.flat().filter(Boolean).length).toBeGreaterThan(100);
});

const INTEGERS = sample(
  fc.oneof(fc.bigInt(-50n, 50n), fc.integer().map(BigInt), fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n)),
);

test("bits, divisors and radixes", async () => {
  const divisor = (a: bigint, b: bigint): bigint => (b === 0n ? (a < 0n ? -a : a) : divisor(b, a % b));
  const fits = (value: bigint, bits = 64) => (BigInt.asIntN(bits, value) === value ? value : null);
  const forms = {
    "v << n::integer": (v, n) => BigInt.asIntN(64, v << (n % 64n)),
    "v::integer << n::integer": (v, n) => fits(v, 32) && BigInt.asIntN(32, v << (n % 32n)),
    "bitwise_right_shift(v, (n % 70)::integer)": (v, n) => BigInt.asIntN(64, BigInt.asUintN(64, v) >> (n % 70n)),
    "gcd(v, n)": divisor,
    "lcm(v, n)": (v, n) => fits(((v < 0n ? -v : v) * n) / divisor(v, n)),
    "to_base(v, 16)": (v) => v.toString(16),
    "from_base(to_base(v, 16), 16)": (v) => v,
    "from_base(to_base(v, 2), 2)": (v) => v,
  };
  const expressions = Object.keys(forms).map((sql) => asText(sql.replace(/\bv\b/, "CAST(x AS bigint)")));
  expect(await evaluateOver(INTEGERS.map(String), expressions, POSTGRES)).toEqual(
    INTEGERS.map((value, index) =>
      Object.values(forms).map((form) => form(value, BigInt(index + 1))?.toString() ?? null),
    ),
  );
});

test("the n least and greatest values", async () => {
  const calls = ["min(k, #)", "max(k / 2e0, #)", "min_by(nullif(n % 5, 0), k, #)", "max_by(CAST(n AS varchar), k, #)"];
  const over = (count: number) =>
    select(`SELECT ${calls.map((call) => `slice(${call.replace("#", String(count))}, 1, 4)`)}
      FROM (SELECT n, nullif(n * 37 % 211, 74) AS k FROM UNNEST(sequence(1, 200)) t (n)) GROUP BY n * n % 97 ORDER BY min(n)`);
  expect(await over(4)).toEqual(await over(101));
});
