import fc from "fast-check";
import { expect, test } from "vitest";
import { divideScan, evenSizes, growingSizes, shrinkingSizes } from "../../src/scheduler/task-work.ts";

const rowCounts = fc.array(fc.constantFrom(undefined, 0, 0.4, 1, 7, 5000, 1e6), { maxLength: 12 });
const sizes = fc
  .tuple(fc.constantFrom(evenSizes, growingSizes, shrinkingSizes), fc.constantFrom(1, 3, 1e5))
  .map(([rule, rows]) => rule(rows));

test("each split goes to one task and each task has one, also where splits have no rows or do not say", () => {
  const property = fc.property(rowCounts, sizes, (counts, rule) => {
    const splits = counts.map((rows, data) => ({ data, weight: 1, rows }));
    const scan = { scan: { id: 1 }, of: () => splits, divide: () => undefined };
    const dealt = [];
    for (const task of divideScan({ partition: 0, splits: {} }, scan, rule, true)) {
      expect(task.splits[1]).not.toEqual([]);
      dealt.push(...task.splits[1]);
    }
    expect(dealt).toEqual([...counts.keys()]);
  });
  fc.assert(property, { seed: 1 });
});
