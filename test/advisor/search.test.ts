import fc from "fast-check";
import { expect, test } from "vitest";
import {
  applyMove,
  costOf,
  costOfMove,
  searchExactly,
  searchLocally,
  singleMoves,
  sizeOf,
} from "../../src/advisor/scoring/search.ts";

const everyChoice = ([first, ...rest]) =>
  first === undefined
    ? [[]]
    : everyChoice(rest).flatMap((tail) =>
        first.flatMap(({ isAllowed }, option) => (isAllowed ? [[option, ...tail]] : [])),
      );

/** A table's first option is always allowed and takes nothing from the budget. */
const tableOptions = fc
  .array(fc.record({ cost: fc.nat(50), size: fc.nat(10), isAllowed: fc.boolean() }), { minLength: 1, maxLength: 4 })
  .map((options) =>
    options.map((option, index) => ({
      ...option,
      isReplicated: false,
      ...(index === 0 && { size: 0, isAllowed: true }),
    })),
  );

const problems = fc.array(tableOptions, { minLength: 1, maxLength: 5 }).chain((options) => {
  const term = fc
    .tuple(fc.subarray([...options.keys()], { minLength: 1 }), fc.func(fc.nat(100)))
    .map(([tables, cost]) => ({
      tables,
      view: (_, option) => String(option),
      cost: async (choice) => cost(tables.map((table) => choice[table])),
    }));
  return fc.record({ options: fc.constant(options), terms: fc.array(term, { maxLength: 5 }), budget: fc.nat(20) });
});

const holds = (check) => fc.assert(fc.asyncProperty(problems, check), { seed: 7, numRuns: 150 });

test("the exact search finds what trying every choice finds", () =>
  holds(async (problem) => {
    const fitting = everyChoice(problem.options).filter((choice) => sizeOf(problem, choice) <= problem.budget);
    const costs = await Promise.all(fitting.map((choice) => costOf(problem, choice)));
    const found = await searchExactly(problem);
    expect(fitting).toContainEqual(found);
    expect(await costOf(problem, found)).toBe(Math.min(...costs));
  }));

test("the local search ends within the budget, where no one change gains", () =>
  holds(async (problem) => {
    const found = await searchLocally(problem, [problem.options.map(() => 0)], [], () => {});
    const cost = await costOf(problem, found);
    expect(sizeOf(problem, found)).toBeLessThanOrEqual(problem.budget);
    for (const move of problem.options.flatMap((_, table) => singleMoves(problem, table))) {
      const other = applyMove(found, move);
      const added = (await costOf(problem, other)) - cost;
      expect(await costOfMove(problem, found, move)).toBe(added);
      if (sizeOf(problem, other) <= problem.budget) expect(added).toBeGreaterThanOrEqual(0);
    }
  }));
