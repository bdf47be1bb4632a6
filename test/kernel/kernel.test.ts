import { expect, test } from "vitest";
import { readParquet } from "../../src/kernel/relations.ts";
import { kernelInFolder } from "../support/connector.ts";

const { kernel, parquet, place } = await kernelInFolder();

test("only a statement that asks for it keeps the footers that it reads", async () => {
  async function keptAfter(name, options) {
    await parquet(name, "FROM range(9)", "COMPRESSION uncompressed");
    await kernel.run(`SELECT sum(range) FROM ${readParquet([place(name)])}`, options);
    const [{ bytes }] = await kernel.run(
      "SELECT memory_usage_bytes AS bytes FROM duckdb_memory() WHERE tag = 'OBJECT_CACHE'",
    );
    return Number(bytes);
  }
  const first = await keptAfter("a.parquet", {});
  const second = await keptAfter("b.parquet", { keepsFooters: true });
  const third = await keptAfter("c.parquet", {});
  expect(third - second).toBeLessThan((second - first) / 2);
});
