import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { expectAnswer, readCases } from "../../support/cases.ts";
import { select } from "../../support/evaluate.ts";
import { canSplit, inParts } from "./in-parts.ts";
import { SAMPLE } from "./sample.ts";

const folder = mkdtempSync(path.join(tmpdir(), "skein-test-"));
afterAll(() => rmSync(folder, { recursive: true }));
const selectInParts = inParts(folder);

const casesIn = (name: string) =>
  readCases(path.join(import.meta.dirname, name)).map(({ sql, answers }) => [sql, ...answers]);

async function expectInAnySteps(query: string, expected: string) {
  await expectAnswer(select(query), expected);
  const grouped = `${query} GROUP BY part`;
  if (await canSplit(grouped)) await expectAnswer(selectInParts(grouped), expected);
}

test.each(casesIn("aggregates.txt"))("%s", async (call, overAll, overNone) => {
  await expectInAnySteps(`SELECT ${call} FROM ${SAMPLE}`, overAll);
  await expectInAnySteps(`SELECT ${call} FROM ${SAMPLE} WHERE id < 0`, overNone);
  if (!/DISTINCT|ORDER BY|FILTER|^array_sort/.test(call)) {
    await expectAnswer(select(`SELECT ${call} OVER () FROM ${SAMPLE}`), overAll);
  }
});

test.each(casesIn("windows.txt"))("%s", (call, expected) =>
  expectAnswer(select(`SELECT ${call} FROM ${SAMPLE} ORDER BY id`), expected, { everyRow: true }),
);

describe("over many rows in four parts", () => {
  const MANY = `(SELECT a * 1000 + b AS x, (a + b) % 4 AS part
    FROM unnest(sequence(0, 99)) u(a), unnest(sequence(0, 999)) v(b))`;
  const merged = async (calls: string) => (await selectInParts(`SELECT ${calls} FROM ${MANY} GROUP BY part`)).rows[0];

  test("approx_distinct is exact for thousands of values, and close beyond", async () => {
    const sizes = [3000, 5000, 20_000, 100_000];
    const counts = await merged(sizes.map((size) => `approx_distinct(x % ${size})`).join(", "));
    expect(counts[0]).toBe(3000);
    for (const [index, size] of sizes.entries()) expect(Math.abs(counts[index] / size - 1)).toBeLessThan(2 * 0.023);
  });

  test("approx_percentile is within a small share of the rows", async () => {
    const fractions = [0, 0.001, 0.25, 0.5, 0.99, 1];
    const [values] = await merged(`approx_percentile(x * x, ARRAY[${fractions}])`);
    for (const [index, fraction] of fractions.entries())
      expect(Math.sqrt(values[index]) / 100_000).toBeCloseTo(fraction, 2);
  });

  test("maps with many keys are merged", async () => {
    const calls = "cardinality(histogram(x % 30011)), histogram(x % 30011)[7], cardinality(map_agg(x % 30011, x))";
    expect(await merged(calls)).toEqual([30_011, 4, 30_011]);
  });

  test("approx_most_frequent finds the heavy values among many light ones", async () => {
    expect(await merged("approx_most_frequent(2, if(x % 10 < 3, -(x % 2) - 1, x), 10)")).toEqual([
      { "-1": 20_000, "-2": 10_000 },
    ]);
  });

  test("moments keep their digits far from zero", async () => {
    const statistics = (x: string) => merged(`stddev(${x}), skewness(${x}), kurtosis(${x}), corr(${x}, x % 7)`);
    const near = await statistics("pow(x % 7, 2)");
    const far = await statistics("1e9 + pow(x % 7, 2)");
    for (const [index, value] of near.entries()) expect(far[index]).toBeCloseTo(value, 5);
  });
});
