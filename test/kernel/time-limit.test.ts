import { expect, test } from "vitest";
import { withinTimeLimit } from "../../src/kernel/time-limit.ts";

test("a regular expression that would backtrack for years is stopped, and later work runs", () => {
  const backtrack = () => /^(a+)+$/.test(`${"a".repeat(80)}b`);
  expect(() => withinTimeLimit(50, "matching", backtrack)).toThrow("matching took more than 0.05 s");
  let ran = false;
  withinTimeLimit(60_000, "matching", () => {
    ran = true;
  });
  expect(ran).toBe(true);
});

test("the work's own error passes through", () => {
  expect(() => withinTimeLimit(60_000, "parsing", () => JSON.parse("{"))).toThrow(SyntaxError);
});
