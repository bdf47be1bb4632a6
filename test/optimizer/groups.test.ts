import { afterAll, expect, test } from "vitest";
import { startEngine } from "../support/engine.ts";

const engine = await startEngine({ session: { catalog: "tpch", schema: "tiny" } });
afterAll(() => engine.stop());

test.each([
  "ROLLUP (o_orderstatus, o_orderpriority, o_custkey, o_orderkey)",
  "CUBE (o_orderstatus, o_custkey)",
  "o_orderpriority, GROUPING SETS ((o_custkey), (o_orderdate), ())",
])("the groups of %s are estimated set by set", async (grouping) => {
  const sql = `SELECT count(*) AS n FROM orders GROUP BY ${grouping}`;
  const estimated = Number((await engine.query(`SHOW STATS FOR (${sql})`)).rows.at(-1)[4]);
  const ratio = estimated / (await engine.query(sql)).rows.length;
  expect(ratio).toBeGreaterThan(0.5);
  expect(ratio).toBeLessThan(2);
});
