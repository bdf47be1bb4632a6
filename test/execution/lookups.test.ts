import { afterAll, expect, test, vi } from "vitest";
import { newSession } from "../../src/config/session.ts";
import { Kernel } from "../../src/kernel/kernel.ts";
import { startEngine } from "../support/engine.ts";

const engine = await startEngine();
afterAll(engine.stop);
const query = engine.connect();
await query("CREATE TABLE items AS SELECT orderkey AS id, comment FROM tpch.tiny.orders");

async function linesOf(sql, encoding) {
  const running = engine.coordinator.submit(sql, newSession({ user: "test" }), { encoding });
  const lines = [];
  while (!running.done) lines.push(...(await running.take(1000)));
  if (running.error) throw running.error;
  return lines;
}

test("a lookup is computed whole, and one that finds far more rows than expected still gives each once", async () => {
  const stream = vi.spyOn(Kernel.prototype, "stream");
  const texts = vi.spyOn(Kernel.prototype, "texts");
  expect((await query("SELECT id FROM items WHERE id = 7")).rows).toEqual([[7]]);
  expect(stream).not.toHaveBeenCalled();
  texts.mockClear();
  const seemsRare = "sign(id) = 1 AND sign(id + 1) = 1 AND sign(id + 2) = 1 AND sign(id + 3) = 1";
  const { rows } = await query(`SELECT id FROM items WHERE ${seemsRare} ORDER BY id`);
  expect(texts).toHaveBeenCalledOnce();
  expect(rows).toEqual((await query("SELECT id FROM items ORDER BY id")).rows);
  expect(rows).toHaveLength(15_000);
});

test.each(["trino", "postgres"])("a whole result has the same %s encoding as a streamed one", async (encoding) => {
  const values = `NULL, CAST(NULL AS date), '', U&'a\\0009b\\000A\\000D\\005CN"é', nan(), 1.50, X'005C', id > 0,
    ARRAY['a\\', NULL], MAP(ARRAY[1], ARRAY['x']), ROW(1, NULL), JSON '{"a":null}', TIMESTAMP '2020-01-02 03:04:05 UTC'`;
  const [whole] = await linesOf(`SELECT ${values} FROM items WHERE id = 7`, encoding);
  expect(new Set(await linesOf(`SELECT ${values} FROM items`, encoding))).toEqual(new Set([whole]));
});
