import { afterEach, beforeEach, expect, test, vi } from "vitest";
import { Membership } from "../../src/scheduler/membership.ts";

beforeEach(() => vi.useFakeTimers());
afterEach(() => vi.useRealTimers());

const worker = (id) => ({ id, uri: `http://127.0.0.1/${id}`, memoryBytes: 1, tasks: undefined });

test("a worker whose heartbeats stop is dropped, and one that goes on is not", () => {
  const nodes = new Membership("coordinator");
  const silent = nodes.recordHeartbeat(worker("silent"));
  for (let second = 0; second < 20; second++) {
    nodes.recordHeartbeat(worker("alive"));
    vi.advanceTimersByTime(1000);
  }
  expect(nodes.active.map(({ id }) => id)).toEqual(["alive"]);
  expect(silent.lost.reason.message).toBe("Lost the worker silent: its heartbeats have stopped");
  nodes.markLost("alive", "its process ended");
  expect(nodes.list().filter(({ state, lostAt }) => state === "inactive" && lostAt)).toHaveLength(2);
  expect(nodes.workerCount).toBe(0);
});

test("with no worker, a query waits 30 seconds for one and then fails", async () => {
  const waiting = expect(new Membership("coordinator").requireWorkers(new AbortController().signal)).rejects.toThrow(
    "No worker has joined the coordinator in 30s",
  );
  await vi.advanceTimersByTimeAsync(30_000);
  await waiting;
});

test("a silent worker is dropped early only if its address refuses connections", async () => {
  const nodes = new Membership("coordinator");
  nodes.recordHeartbeat({ ...worker("killed"), isGone: async () => true });
  nodes.recordHeartbeat({ ...worker("frozen"), isGone: async () => false });
  await vi.advanceTimersByTimeAsync(3000);
  expect(nodes.list().slice(1)).toMatchObject([
    { id: "frozen", state: "active", isSilent: true },
    { id: "killed", state: "inactive", cause: "its address refuses connections" },
  ]);
});
