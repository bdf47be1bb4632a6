import fc from "fast-check";
import { expect, test } from "vitest";
import { engineOnFiles } from "../support/files.ts";

const { query, save, read } = await engineOnFiles();
const JSONL = { extension: "jsonl" };
const LONG = ["1234567890123456.78", "-99999999999999.99", "9007199254740993.0", "0.1234567890123456789"];

test.each(LONG)("%s in CSV is an error until the options choose a type", async (number) => {
  const content = `v\n1.5\n${number}\n`;
  await expect(read(content)).rejects.toThrow(/line 3: .* types=v: decimal/);
  expect((await read(content, { options: "types=v: double" })).rows).toContainEqual([Number(number)]);
  const exact = save(content, { options: "types=v: decimal(38,20)" });
  expect((await query(`SELECT count(*) FROM ${exact} WHERE v = DECIMAL '${number}'`)).rows).toEqual([[1]]);
});

test("so is one with a decimal comma", () =>
  expect(read("n;v\n1;1234567890123456,78\n")).rejects.toThrow(/line 2: .* types=v: decimal/));

test.each(LONG)("%s in JSON keeps its digits", async (number) => {
  const text = `": ${number}, \\`;
  const content = `{"n":1,"v":1.5}\n{"n":2.5,"t":${JSON.stringify(text)},"v":${number},"a":[{"x":${number}}]}`;
  expect(await read(content, JSONL)).toEqual({
    columns: ["n double", "v varchar", "t varchar", "a array(row(x varchar))"],
    rows: [
      [1, "1.5", null, null],
      [2.5, number, text, [[number]]],
    ],
  });
});

test.each(["1234567890123456.78", "0.12345678901234567"])("COPY takes %s from JSON into a decimal", async (number) => {
  const file = save(`{"v":${number},"d":${number}}\n{"v":1e-7}\n{"v":2}`, JSONL);
  await query("CREATE OR REPLACE TABLE warehouse.public.exact (v decimal(38,18), d double)");
  await query(`COPY warehouse.public.exact FROM '${file}.jsonl'`);
  const { rows } = await query(`SELECT d FROM warehouse.public.exact WHERE v = DECIMAL '${number}'`);
  expect(rows).toEqual([[Number(number)]]);
});

test("exports of doubles stay doubles", async () => {
  const parts = fc.sample(fc.tuple(fc.integer(), fc.integer({ min: -12, max: 9 })), { seed: 1, numRuns: 300 });
  const texts = parts
    .map(([digits, power]) => (digits / 7) * 10 ** power)
    .flatMap((v) => [v.toExponential(18), v.toFixed(20), ...(Math.abs(v) < 1e14 ? [`${v}`, v.toPrecision(17)] : [])])
    .concat("1234.560000000000000000", "1700814118.523572444915772", "0.12345678901234567");
  const expected = { columns: ["n bigint", "v double"], rows: texts.map((text, n) => [n, Number(text)]) };
  expect(await read(`n,v\n${texts.map((text, n) => `${n},${text}`).join("\n")}`)).toEqual(expected);
  expect(await read(texts.map((text, n) => `{"n":${n},"v":${text}}`).join("\n"), JSONL)).toEqual(expected);
});
