import { afterAll, beforeAll, expect, test } from "vitest";
import { newSession } from "../../src/config/session.ts";
import { startEngine } from "../support/engine.ts";

let engine;
beforeAll(async () => {
  engine = await startEngine({ queue: { running: 1, queued: 1 }, memoryBytes: 100 * 2 ** 20 });
});
afterAll(() => engine.stop());

const LONG = "SELECT max(l_comment) FROM tpch.sf1000.lineitem";

async function submitted(state, sql = LONG) {
  const query = engine.coordinator.submit(sql, newSession({ user: "test" }));
  await expect.poll(() => query.startedAt && query.state).toBe(state);
  return query;
}

test("long queries queue, a full queue refuses, short ones pass, and a killed one makes room", async () => {
  const [running, queued] = [await submitted("RUNNING"), await submitted("QUEUED")];
  await expect(engine.query(LONG)).rejects.toMatchObject({ errorName: "QUERY_QUEUE_FULL" });
  const series = (length) => engine.query(`SELECT count(*) FROM generate_series(1, ${length})`);
  await expect(series(1e10)).rejects.toMatchObject({ errorName: "QUERY_QUEUE_FULL" });
  expect((await series(100)).rows).toEqual([[100]]);
  expect((await engine.query("SELECT count(*) FROM tpch.tiny.orders")).rows).toEqual([[15_000]]);

  await engine.query(`CALL system.runtime.kill_query(query_id => '${running.id}', message => 'too slow')`);
  await expect.poll(() => queued.state).toBe("RUNNING");
  expect(running.error).toMatchObject({
    errorName: "ADMINISTRATIVELY_KILLED",
    message: "Query killed. Message: too slow",
  });

  const withdrawn = await submitted("QUEUED");
  withdrawn.cancel();
  await expect.poll(() => withdrawn.state).toBe("FAILED");
  queued.cancel();
  (await submitted("RUNNING")).cancel();
});

test.each([
  ["an aggregate", "SELECT count(*) FROM (SELECT DISTINCT o_orderkey, rpad(o_clerk, 80, 'x') FROM tpch.sf1.orders)"],
  [
    "a join",
    "SELECT count(wide || c_name) FROM tpch.sf1.customer JOIN (SELECT o_custkey, rpad(o_clerk, 80, 'x') AS wide FROM tpch.sf1.orders) ON c_custkey = o_custkey",
  ],
  [
    "a sort",
    "SELECT max(place) FROM (SELECT row_number() OVER (ORDER BY rpad(o_clerk, 80, 'x')) AS place FROM tpch.sf1.orders)",
  ],
])("%s of more than the node's memory spills", async (_, sql) => {
  expect((await engine.connect({ properties: { reorder_joins: "false" } })(sql)).rows).toEqual([[1_500_000]]);
});
