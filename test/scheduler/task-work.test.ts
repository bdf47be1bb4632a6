import fc from "fast-check";
import { expect, test } from "vitest";
import { divideScan, evenSizes, growingSizes, shrinkingSizes, TaskQueue } from "../../src/scheduler/task-work.ts";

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

test("a quick worker takes the rest of its own partition, but only a share of another's", () => {
  const splits = Array.from({ length: 10 }, (_, data) => ({ data, weight: 1, rows: 100 }));
  const scan = { scan: { id: 1 }, of: () => splits, divide: () => undefined };
  const tasksOf = (partition) => divideScan({ partition, splits: {} }, scan, shrinkingSizes(1), false);
  const queue = new TaskQueue([0, 1].map((lane) => [lane, tasksOf(lane)]));
  const taken = [queue.take(0), queue.take(1), queue.take(0, true), queue.take(0, true)];
  expect(taken.map(({ partition, splits }) => [partition, splits[1].length])).toEqual([
    [0, 3],
    [1, 3],
    [0, 7],
    [1, 2],
  ]);
});
