import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { NativeCache } from "../../src/kernel/native-cache.ts";
import { kernelInFolder } from "../support/connector.ts";
import { DAMAGE } from "../warehouse/damage.ts";

const { kernel, folder, parquet, place, write } = await kernelInFolder();

const ROWS = 300_000;
await parquet("rows.parquet", `SELECT hash(range) AS n FROM range(${ROWS})`, "COMPRESSION uncompressed");
const { size } = statSync(place("rows.parquet"));
const file = (key, name = "rows.parquet") => ({ key, bytes: size, locate: async () => place(name) });

let made = 0;
function openCache(maxBytes = 2 ** 30) {
  const own = join(folder, `cache-${made++}`);
  const cache = new NativeCache(kernel, own, maxBytes);
  onTestFinished(() => cache.close());
  async function read(cacheable, eagerly = false, reader = undefined) {
    const brief = new AbortController();
    return cache.tableOf(cacheable, (reader ?? brief).signal, eagerly).finally(() => brief.abort());
  }
  return { read, own, copies: () => (existsSync(own) ? readdirSync(own) : []) };
}

const rowsOf = async (table) => Number((await kernel.run(`SELECT count(DISTINCT n) AS n FROM ${table}`))[0].n);

test("a file that is read again is copied when the kernel is idle, and one that is read once is not", async () => {
  const { read, copies } = openCache();
  expect(await read(file("once"))).toBeUndefined();
  expect(await read(file("often"))).toBeUndefined();
  await expect.poll(() => read(file("often"))).toBeDefined();
  expect(await rowsOf(await read(file("often")))).toBe(ROWS);
  expect(copies()).toHaveLength(1);
});

test("a statement ends the lull that background work waits for", async () => {
  const lull = await kernel.activity.waitUntilIdle(10, new AbortController().signal);
  await kernel.run("SELECT 1", { isBackground: true });
  expect(lull.aborted).toBe(false);
  await kernel.run("SELECT 1");
  expect(lull.aborted).toBe(true);
});

test("a full cache drops a copy for a new one, but not while it is read", async () => {
  const { read, copies } = openCache(size * 1.5);
  const reader = new AbortController();
  const first = await read(file("first"), true, reader);
  expect(await read(file("second"), true)).toBeUndefined();
  expect(await rowsOf(first)).toBe(ROWS);
  reader.abort();
  expect(await rowsOf(await read(file("second"), true))).toBe(ROWS);
  expect(copies()).toHaveLength(1);
});

test("a file that cannot be copied is left to be read as it is", async () => {
  const { read, copies } = openCache();
  write("broken.parquet", "not Parquet");
  expect(await read(file("broken", "broken.parquet"), true)).toBeUndefined();
  expect(copies()).toEqual([]);
});

test.each(Object.keys(DAMAGE))("a copy is made again after a %s", async (harm) => {
  const { read, copies, own } = openCache();
  const first = await read(file("rows"), true);
  DAMAGE[harm](join(own, copies()[0]));
  const second = await read(file("rows"), true);
  expect(second).not.toBe(first);
  expect(await rowsOf(second)).toBe(ROWS);
  expect(copies()).toHaveLength(1);
});

test("a bad block is an error that names the cache, and then no copy is trusted", async () => {
  const { read, copies, own } = openCache();
  const damaged = await read(file("damaged"), true);
  const [name] = copies();
  const other = await read(file("other"), true);
  DAMAGE.flip(join(own, name));
  await expect(rowsOf(damaged)).rejects.toThrow("native_* under --data) is damaged");
  expect(await read(file("other"), true)).not.toBe(other);
});

test("a copy expires after an hour without a read, but not while it is read", async () => {
  const HOUR = 3_600_000;
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  const clock = vi.spyOn(performance, "now").mockImplementation(() => Date.now());
  onTestFinished(() => {
    clock.mockRestore();
    vi.useRealTimers();
  });
  const { read, copies } = openCache();
  const reader = new AbortController();
  const held = await read(file("held"), true, reader);
  await read(file("idle"), true);
  expect(copies()).toHaveLength(2);
  vi.advanceTimersByTime(2.5 * HOUR);
  await expect.poll(copies).toHaveLength(1);
  expect(await rowsOf(held)).toBe(ROWS);
  reader.abort();
  vi.advanceTimersByTime(HOUR);
  await expect.poll(copies).toHaveLength(0);
});
