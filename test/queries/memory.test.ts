import { afterAll, beforeAll, expect, test } from "vitest";
import { connectRemote } from "../../bench/engines.ts";
import { startNodeProcess } from "../../bench/server-process.ts";

let server;
beforeAll(async () => {
  server = await startNodeProcess(["server", "--memory", "500MB"]);
});
afterAll(() => server.stop());

async function run(sql, limit = "60MB") {
  const client = connectRemote("skein", new URL(server.url), { properties: { query_max_memory_per_node: limit } });
  return (await client.run(sql).finally(() => client.close())).rows;
}

const over = (aggregate, rows) => `SELECT ${aggregate} FROM generate_series(1, ${rows}) t (n)`;
const MEDIAN = "percentile_cont(0.5) WITHIN GROUP (ORDER BY n)";

test.for([MEDIAN, "cardinality(array_agg(n))", "length(string_agg(CAST(n AS varchar), ''))"])(
  "%s fails at its own limit, and the queries beside it do not",
  async (aggregate) => {
    let isRunning = true;
    const large = expect(
      run(over(aggregate, 80_000_000)).finally(() => {
        isRunning = false;
      }),
    ).rejects.toThrow("per-node memory limit of 60");
    while (isRunning) expect(await run(over("cardinality(array_agg(n))", 100_000))).toEqual([["100000"]]);
    await large;
  },
);

test("of two queries that run side by side, the one within its limit is answered", async () => {
  const slow = `${over(MEDIAN, 60_000_000)} WHERE mod(n * 7, 1000) = 0`;
  const [small, large] = await Promise.allSettled([run(slow), run(over(MEDIAN, 80_000_000))]);
  expect(Number(small.value)).toBe(30_000_500);
  expect(large.reason.message).toContain("per-node memory limit");
});
