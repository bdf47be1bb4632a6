import { expect, test } from "vitest";
import { eachRowWithin } from "../../src/kernel/time-limit.ts";

const AMPLE = { batchMs: 60_000, rowMs: () => 30_000 };
const backtrack = () => /^(a+)+$/.test(`${"a".repeat(80)}b`);

test("a regular expression that would backtrack for years is stopped, and later work runs", () => {
  const limits = { ...AMPLE, rowMs: () => 50 };
  expect(() => eachRowWithin(limits, "matching", 1, backtrack)).toThrow("matching took more than 50 ms for one value");
  const done = [];
  eachRowWithin(AMPLE, "matching", 3, (index) => done.push(index));
  expect([...new Set(done)]).toEqual([0, 1, 2]);
});

test("a batch has a limit of its own", () => {
  const limits = { ...AMPLE, batchMs: 150 };
  expect(() => eachRowWithin(limits, "matching", 1, backtrack)).toThrow("150 ms for one batch of rows");
});

test("a row that the first slice cuts short is computed again", () => {
  let begun = 0;
  const done = [];
  eachRowWithin(AMPLE, "matching", 3, (index) => {
    if (index === 1 && begun++ === 0) backtrack();
    done.push(index);
  });
  expect(done).toEqual([0, 1, 2]);
});

test("the work's own error passes through", () => {
  expect(() => eachRowWithin(AMPLE, "parsing", 1, () => JSON.parse("{"))).toThrow(SyntaxError);
});
