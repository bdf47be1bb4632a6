import { expect, onTestFinished, test, vi } from "vitest";
import { Kernel } from "../../src/kernel/kernel.ts";
import { startEngine } from "../support/engine.ts";

test("rows that are ready just as a worker is lost reach the client once", async () => {
  const { coordinator, query, stop } = await startEngine({ workers: 2 });
  onTestFinished(stop);
  const { stream } = Kernel.prototype;
  const streams = vi.spyOn(Kernel.prototype, "stream").mockImplementationOnce(async function* (...args) {
    for await (const rows of stream.apply(this, args)) {
      coordinator.nodes.drop(coordinator.nodes.active[0].id, "the test says so");
      yield rows;
    }
  });
  expect((await query("SELECT max(n_name) FROM tpch.tiny.nation")).rows).toEqual([["VIETNAM"]]);
  expect(streams).toHaveBeenCalledTimes(2);
});
