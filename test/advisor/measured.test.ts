/** The advice against what three workers really do. */
import { expect, test } from "vitest";
import { scattered, useWarehouse } from "./warehouse.ts";

const newSchema = useWarehouse({ workers: 3 });

const rowsPerWorker = async (query, table) =>
  (await query(`SELECT count(*) FROM ${table} GROUP BY gp_segment_id ORDER BY gp_segment_id`)).rows.flat();

test("a skewed table is cured, and its rows land where the advice said", async () => {
  const { query, create, advise, apply } = await newSchema();
  await create("t1", 131_331, "if(n % 1000 = 0, n, 1) AS c1, n AS c2", "DISTRIBUTED BY (c1)");
  const before = await rowsPerWorker(query, "t1");
  const advice = await advise();
  expect(advice.statements).toEqual([expect.stringMatching(/^ALTER TABLE \S+\.t1 SET DISTRIBUTED BY \(c2\)$/)]);
  expect(advice.of.t1.before.rowsPerNode).toEqual(before);
  expect(await rowsPerWorker(query, "t1")).toEqual(before);
  await apply(advice);
  expect(await rowsPerWorker(query, "t1")).toEqual(advice.of.t1.after.rowsPerNode);
  expect(advice.of.t1.after.skew).toBeLessThan(1.05);
  expect((await advise()).statements).toEqual([]);
});

test("no layout of a small schema moves fewer bytes than the advised one, and the predictions are close", async () => {
  const { query, create, advise, apply } = await newSchema();
  await create("lines", 40_000, `${scattered(1, 20_000)} AS bill, ${scattered(2, 8000)} AS part`);
  await create("bills", 20_000, `n - 1 AS id, ${scattered(3, 8000)} AS part, 'payer ' || CAST(n AS varchar) AS payer`);
  await create("parts", 8000, "n - 1 AS id, n * 7 AS price");
  const workload = [
    "SELECT max(payer), sum(l.part) FROM lines l JOIN bills ON bill = id",
    "SELECT sum(price) FROM lines JOIN parts ON part = id",
    "SELECT max(total) FROM (SELECT sum(price) AS total FROM bills b JOIN parts p ON part = p.id GROUP BY p.id)",
  ];
  async function expectMoved(predictions = undefined) {
    let total = 0;
    for (const [index, sql] of workload.entries()) {
      const bytes = (await query(sql)).query.exchangedBytes;
      if (predictions) expect(Math.abs(Math.log2((predictions[index] + 1) / (bytes + 1)))).toBeLessThan(1);
      total += bytes;
    }
    return total;
  }
  const advice = await advise(workload.join(";\n"), "replication_budget = '0B'", "storage_budget = '0B'");
  await expectMoved(advice.queries.map(({ bytesBefore }) => bytesBefore));
  await apply(advice);
  const advised = await expectMoved(advice.queries.map(({ bytesAfter }) => bytesAfter));

  const totals = [];
  for (const lines of ["bill", "part"]) {
    await query(`ALTER TABLE lines SET DISTRIBUTED BY (${lines})`);
    for (const bills of ["id", "part"]) {
      await query(`ALTER TABLE bills SET DISTRIBUTED BY (${bills})`);
      for (const parts of ["id", "price"]) {
        await query(`ALTER TABLE parts SET DISTRIBUTED BY (${parts})`);
        totals.push(await expectMoved());
      }
    }
  }
  expect(advised / Math.min(...totals)).toBeCloseTo(1, 2);
});

test("filters that statistics cannot judge are measured, and one that fails keeps its guess", async () => {
  const { query, create, advise } = await newSchema();
  await create(
    "notes",
    60_000,
    "n AS id, n % 20000 AS author, 'note ' || CAST(n AS varchar) AS body, IF(n <= 30000, n % 5000, n) AS late",
    "DISTRIBUTED BY (author)",
  );
  const workload = [
    "SELECT max(c) FROM (SELECT count(*) OVER (PARTITION BY id) AS c FROM notes WHERE body LIKE 'note%')",
    `SELECT max(c) FROM (SELECT count(*) OVER (PARTITION BY top) AS c
       FROM (SELECT max(id) AS top FROM notes GROUP BY author HAVING sum(id) > 65000))`,
    "SELECT max(c) FROM (SELECT count(*) AS c FROM notes WHERE id <= 30000 GROUP BY late)",
  ];
  const { queries } = await advise([...workload, "SELECT id FROM notes WHERE 1 / (id - 7) = 0"].join(";\n"));
  expect(queries).toHaveLength(4);
  for (const [index, sql] of workload.entries())
    expect(queries[index].bytesBefore / (await query(sql)).query.exchangedBytes).toBeCloseTo(1, 0);
});

test("a table of another catalog is copied into the warehouse with its layout", async () => {
  const { query, advise, apply } = await newSchema();
  const sql = "SELECT count(*), max(o_clerk) FROM orders JOIN lineitem ON o_orderkey = l_orderkey";
  const advice = await advise(`USE tpch.tiny;\n${sql}`);
  expect(advice.layouts).toEqual({ lineitem: "BY (l_orderkey)", orders: "BY (o_orderkey)" });
  await apply(advice);
  await query("USE warehouse.tiny");
  const { rows, query: run } = await query(sql);
  expect(run.exchangedBytes).toBe(0);
  await query("USE tpch.tiny");
  expect((await query(sql)).rows).toEqual(rows);
});
