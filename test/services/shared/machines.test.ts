import { expect, onTestFinished, test } from "vitest";
import { newSharedWarehouse } from "../../support/shared-warehouse.ts";
import { DISK, startNetwork } from "./machines.ts";

const TABLES = ["region", "nation", "supplier", "customer", "part", "partsupp", "orders", "lineitem"];
const VOLUME = `
  SELECT r_name, n_name, count(*), sum(l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity), max(p_name)
  FROM lineitem JOIN orders ON o_orderkey = l_orderkey JOIN customer ON c_custkey = o_custkey
  JOIN partsupp ON ps_partkey = l_partkey AND ps_suppkey = l_suppkey JOIN part ON p_partkey = l_partkey
  JOIN supplier ON s_suppkey = l_suppkey JOIN nation ON n_nationkey = s_nationkey JOIN region ON r_regionkey = n_regionkey
  WHERE c_nationkey <> s_nationkey GROUP BY 1, 2 ORDER BY 1, 2`;

async function network(isShared = true) {
  const warehouse = isShared ? await newSharedWarehouse() : undefined;
  const started = await startNetwork(warehouse?.properties);
  onTestFinished(() => Promise.all([started.remove(), warehouse?.remove()]));
  return started;
}

test("TPC-H loads on machines that share no folder, and outlives them", async () => {
  const { coordinator, worker } = await network();
  const [first, second] = await Promise.all([coordinator(0), coordinator(1)]);
  const workers = await Promise.all([first, first, first].map((joined) => worker(joined)));
  await first.hasWorkers(3);
  for (const table of TABLES) await first.rows(`CREATE TABLE ${table} AS TABLE tpch.tiny.${table}`);
  const expected = await second.rows(VOLUME, { catalog: "tpch", schema: "tiny" });
  expect(expected.length).toBeGreaterThan(20);
  expect(await first.rows(VOLUME)).toEqual(expected);
  await Promise.all([first, ...workers].map((machine) => machine.stop()));
  expect(await second.rows(VOLUME)).toEqual(expected);
});

test("sixteen workers that are 20 ms apart give the answers of one", { timeout: 900_000 }, async () => {
  const { coordinator, worker } = await network();
  const [head, alone] = await Promise.all([coordinator(0), coordinator(1)]);
  await Promise.all(Array.from({ length: 16 }, () => worker(head, { roundTripMs: 20 })));
  await head.hasWorkers(16);
  const properties = { join_distribution_type: "repartitioned", min_rows_for_range_exchange: "1000" };
  const session = { catalog: "tpch", schema: "tiny", properties };
  for (const sql of [VOLUME, "SELECT * FROM orders ORDER BY o_totalprice, o_orderkey"])
    expect(await head.rows(sql, session)).toEqual(await alone.rows(sql, session));
  expect(
    await head.rows(
      "SELECT count(DISTINCT node_id), count_if(state = 'FAILED') FROM system.runtime.tasks WHERE node_id <> 'coordinator'",
    ),
  ).toEqual([[16, 0]]);
});

test("a plan that must start over leaves out a worker that another cannot reach", async () => {
  const { coordinator, worker } = await network();
  const head = await coordinator(0);
  // With a third, the window's one task might be on the worker that reaches all, and nothing would fail.
  const [first, second] = await Promise.all([worker(head), worker(head)]);
  await head.hasWorkers(2);
  first.setRoute(second, false);
  second.setRoute(first, false);
  const sql = `
    SELECT count(*), count_if(n = 1) FROM (
      SELECT row_number() OVER (PARTITION BY floor(random() * 99) ORDER BY o_comment) n FROM tpch.tiny.orders)`;
  expect(await head.rows(sql)).toEqual([[15_000, 99]]);
  expect(await head.rows("SELECT bool_or(state = 'FAILED') FROM system.runtime.tasks")).toEqual([[true]]);
});

test("a worker that lacks the folder of the exchange is refused when it joins", async () => {
  const warehouse = await newSharedWarehouse();
  const started = await startNetwork(warehouse.properties, [`exchange.base-directories=${DISK}/pieces`]);
  onTestFinished(() => Promise.all([started.remove(), warehouse.remove()]));
  const refused = await started.worker(await started.coordinator(0));
  await expect.poll(refused.log, { timeout: 60_000 }).toContain("exchange.base-directories must be");
});

test("a worker that lacks the warehouse's folder is refused when it joins", async () => {
  const { coordinator, worker } = await network(false);
  const alone = await coordinator(1);
  await alone.rows("CREATE TABLE t AS SELECT 1 v");
  const refused = await worker(alone);
  await expect.poll(refused.log, { timeout: 60_000 }).toContain("cannot read the coordinator's warehouse");
  await alone.hasWorkers(0);
  expect(await alone.rows("TABLE t")).toEqual([[1]]);
});

const FULL = { errorName: "GENERIC_INSUFFICIENT_RESOURCES" };
const fill = (machine) => machine.inside(`cat /dev/zero > ${DISK}/filler 2> /dev/null || true`);
const free = (machine) => machine.inside(`rm ${DISK}/filler`);

test("a worker's full disk fails the query, and not the worker", async () => {
  const { coordinator, worker } = await network();
  const head = await coordinator(0);
  const [small] = await Promise.all([worker(head, { diskSize: "32m" }), worker(head)]);
  await head.hasWorkers(2);
  await head.rows("CREATE TABLE t AS TABLE tpch.tiny.orders");
  const statements = [
    "SELECT count(*) FROM t WHERE o_comment <> ''",
    "SELECT count(DISTINCT l_comment) FROM tpch.tiny.lineitem",
    "CREATE TABLE u AS TABLE tpch.tiny.lineitem",
  ];
  fill(small);
  for (const sql of statements) await expect(head.rows(sql), sql).rejects.toMatchObject(FULL);
  free(small);
  for (const sql of statements) await head.rows(sql);
  expect(await head.rows("SELECT count(*) FROM t")).toEqual([[15_000]]);
  await head.hasWorkers(2);
});

test("a full disk under an embedded warehouse fails writes, and loses nothing", async () => {
  const node = await (await network(false)).coordinator(1, { diskSize: "8m" });
  await node.rows("CREATE TABLE t AS SELECT 1 v");
  fill(node);
  await expect(node.rows("INSERT INTO t VALUES 2")).rejects.toMatchObject(FULL);
  // Longer than what is left of the page that the metadata's log ends in.
  await expect(node.rows(`COMMENT ON TABLE t IS '${"x".repeat(9000)}'`)).rejects.toMatchObject(FULL);
  expect(await node.rows("TABLE t")).toEqual([[1]]);
  free(node);
  await node.rows("INSERT INTO t VALUES 3");
  await node.stop();
  await node.start();
  expect(await node.rows("TABLE t ORDER BY 1")).toEqual([[1], [3]]);
});
