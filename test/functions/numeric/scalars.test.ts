import { expect, test } from "vitest";
import { testExpressionsIn } from "../../support/cases.ts";
import { evaluate, select } from "../../support/evaluate.ts";

testExpressionsIn(import.meta.dirname);

test("PostgreSQL's spellings", async () => {
  expect(await evaluate("log(1000)")).toEqual({ type: "double", value: 3 });
  expect(await evaluate("trunc(-1.29, 1)")).toEqual({ type: "decimal(3,2)", value: "-1.20" });
  expect((await evaluate("cot(pi() / 4)")).value).toBeCloseTo(1, 14);
});

test("random integers cover their range, however wide", async () => {
  const { rows } = await select(`
    SELECT min(small), max(small), count(DISTINCT wide % 2), count(DISTINCT sign(wide))
    FROM (
      SELECT random(-2, 3) small, random(-9223372036854775807, 9223372036854775807) wide FROM unnest(sequence(1, 2000))
    )`);
  expect(rows).toEqual([[-2, 2, 3, 2]]);
});
