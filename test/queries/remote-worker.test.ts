/** A cluster with one worker, which is not its coordinator, runs each query as one task there. */
import { afterAll, expect, test } from "vitest";
import { startEngine } from "../support/engine.ts";

const session = { catalog: "tpch", schema: "tiny" };
const [remote, own] = await Promise.all([startEngine({ isRemote: true, session }), startEngine({ session })]);
afterAll(() => Promise.all([remote.stop(), own.stop()]));

test.each([
  "SELECT o_orderkey, o_comment FROM orders ORDER BY o_totalprice, o_orderkey",
  `WITH spent AS (SELECT o_custkey, sum(o_totalprice) total FROM orders GROUP BY 1)
   SELECT c_name, total FROM customer JOIN spent ON c_custkey = o_custkey
   WHERE total > (SELECT avg(total) FROM spent) ORDER BY c_name`,
])("the worker sorts and encodes the result of %s", async (sql) => {
  const { rows, query } = await remote.query(sql);
  expect(rows).toEqual((await own.query(sql)).rows);
  const tasks = await remote.query(`SELECT node_id FROM system.runtime.tasks WHERE query_id = '${query.id}'`);
  expect(tasks.rows).toEqual([[expect.stringMatching(/^worker/)]]);
  expect((await remote.query(`EXPLAIN (TYPE DISTRIBUTED) ${sql}`)).rows.join()).toContain("Fragment 1, in one task");
});
