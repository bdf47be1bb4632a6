import fc from "fast-check";
import { expect, test } from "vitest";
import { BudgetExceeded, mapResumably, runStep, spend } from "../../src/config/planning-budget.ts";
import { parseStatement, parseStatementInSlices } from "../../src/sql/parser.ts";

const costly = (item) => {
  spend(100_000);
  return item * 2;
};

test("a step may go past its budget only in lists, whose items are each done once", async () => {
  const items = Array.from({ length: 200 }, (_, index) => index);
  await expect(runStep(() => items.map(costly))).rejects.toThrow(BudgetExceeded);
  let calls = 0;
  const counted = (item) => {
    calls++;
    return costly(item);
  };
  expect(await runStep(() => mapResumably(mapResumably(items, counted), counted))).toEqual(
    items.map((item) => item * 4),
  );
  expect(calls).toBe(400);
});

test("a cancel ends a step at its next pause", async () => {
  const controller = new AbortController();
  let calls = 0;
  const cancelling = (item) => {
    if (++calls === 5) controller.abort(new Error("canceled"));
    return costly(item);
  };
  const work = () => mapResumably(Array(1000).fill(1), cancelling);
  await expect(runStep(work, controller.signal)).rejects.toThrow("canceled");
  expect(calls).toBeLessThan(20);
});

test("parsing in slices gives the tree of parsing at once", async () => {
  const item = fc.constantFrom("?", "1 + 2", "'é😀'", "f(a, ?)", "\nARRAY[1, ?]", "DEFAULT");
  const sizes = fc.array(fc.constantFrom(1, 3, 500), { minLength: 2, maxLength: 4 });
  const property = fc.asyncProperty(fc.array(item, { minLength: 3, maxLength: 3 }), sizes, async (items, counts) => {
    const rows = [500, 20_000, ...counts].map((count) => `(${Array(count).fill(items.join(", ")).join(", ")})`);
    const sql = `INSERT INTO t VALUES ${rows.join(", ")}`;
    expect(JSON.stringify(await parseStatementInSlices(sql)) === JSON.stringify(parseStatement(sql))).toBe(true);
  });
  await fc.assert(property, { seed: 12, numRuns: 2 });
});
