import { setImmediate as tick } from "node:timers/promises";
import { expect, test } from "vitest";
import { pMapAndDrain } from "../../src/config/drain.ts";

test("after a failure no call starts, and those that are running finish first", async () => {
  const finished = [];
  async function work(item) {
    if (item === "bad") throw new Error("It failed");
    await tick();
    finished.push(item);
  }
  await expect(pMapAndDrain(["slow", "bad", "late"], work, { concurrency: 2 })).rejects.toThrow("It failed");
  expect(finished).toEqual(["slow"]);
});
