import fc from "fast-check";
import { expect, test } from "vitest";
import { layOut } from "../../src/ui/queries/stage-layout.ts";

const stages = fc
  .array(fc.array(fc.nat(), { maxLength: 3 }), { maxLength: 12 })
  .map((all) => all.map((picks, id) => ({ id, inputs: id === 0 ? [] : picks.map((pick) => ({ stage: pick % id })) })));

test("every stage is below its readers, and no two overlap", () => {
  const property = fc.property(stages, (given) => {
    const cells = layOut(given);
    expect(cells.size).toBe(given.length);
    for (const { id, inputs } of given) {
      for (const { stage } of inputs) expect(cells.get(stage).row).toBeGreaterThan(cells.get(id).row);
    }
    const taken = [...cells.values()].flatMap(({ row, column, span }) =>
      Array.from({ length: span }, (_, step) => `${row} ${column + step}`),
    );
    expect(new Set(taken).size).toBe(taken.length);
  });
  fc.assert(property, { seed: 1 });
});
