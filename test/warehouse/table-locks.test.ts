import { expect, test } from "vitest";
import { TableLocks } from "../../src/warehouse/writing/table-locks.ts";

const { signal } = new AbortController();

test("a waiter that is cancelled fails at once, and neither lets the next in early nor blocks it", async () => {
  const locks = new TableLocks();
  const releaseFirst = await locks.acquire("t", signal);
  const cancellation = new AbortController();
  const second = locks.acquire("t", cancellation.signal);
  const third = locks.acquire("t", signal);
  cancellation.abort(new Error("cancelled"));
  await expect(second).rejects.toThrow("cancelled");
  expect(await Promise.race([third, new Promise((resolve) => setImmediate(resolve, "waiting"))])).toBe("waiting");
  releaseFirst();
  const releaseThird = await third;
  expect(locks.isLocked("t")).toBe(true);
  releaseThird();
  expect(locks.isLocked("t")).toBe(false);
});

test("a second release does not free a later holder's lock, and other tables are not locked", async () => {
  const locks = new TableLocks();
  const release = await locks.acquire("t", signal);
  release();
  await locks.acquire("t", signal);
  release();
  expect(locks.isLocked("t")).toBe(true);
  expect(locks.isLocked("u")).toBe(false);
});
