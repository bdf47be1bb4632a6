import { expect, test } from "vitest";
import { evaluate } from "../support/evaluate.ts";

const nested = (depth) => (depth === 0 ? "1" : `transform(ARRAY[1], x${depth} -> ${nested(depth - 1)})[1]`);

test("lambdas nest as deeply as queries need", async () => {
  expect(await evaluate(nested(3))).toEqual({ type: "integer", value: 1 });
});

test("lambdas that the kernel would run out of memory planning are refused", async () => {
  await expect(evaluate(nested(30))).rejects.toMatchObject({ errorName: "QUERY_TEXT_TOO_LARGE" });
});

test("text that looks like lambdas is only text", async () => {
  const text = "(lambda x: ".repeat(50);
  expect((await evaluate(`transform(ARRAY['${text}'], x -> x)`)).value).toEqual([text]);
});
