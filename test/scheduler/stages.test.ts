/** What is decided while a query runs, on four workers that exchange real pieces. */
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startEngine } from "../support/engine.ts";

let engine;
beforeAll(async () => {
  engine = await startEngine({ workers: 4 });
});
afterAll(() => engine.stop());

const run = (sql, properties = {}) => engine.connect({ catalog: "tpch", schema: "tiny", properties })(sql);
const analyzed = async (sql, properties) => (await run(`EXPLAIN ANALYZE ${sql}`, properties)).rows[0][0];
const REPARTITIONED = { join_distribution_type: "repartitioned" };

test("a finished build side filters the probe side before it is shuffled", async () => {
  const sql =
    "SELECT count(*), max(l_comment) FROM lineitem JOIN orders ON l_orderkey = o_orderkey WHERE o_totalprice < 9000";
  const [on, off] = [
    await run(sql, REPARTITIONED),
    await run(sql, { ...REPARTITIONED, enable_dynamic_filtering: "false" }),
  ];
  expect(on.rows).toEqual(off.rows);
  expect(on.query.exchangedBytes).toBeLessThan(off.query.exchangedBytes / 5);
});

test("but not the side whose unmatched rows are kept", async () => {
  const sql =
    "SELECT count(*) FROM orders LEFT JOIN (SELECT c_custkey FROM customer WHERE c_custkey < 5) ON c_custkey = o_custkey";
  expect((await run(sql, REPARTITIONED)).rows).toEqual([[15_000]]);
});

describe("true sizes", () => {
  const limit = { small_table_coefficient: "0.001", query_max_memory_per_node: "40MB" };
  const joined = (where) =>
    `SELECT count(*), max(o_clerk) FROM lineitem JOIN orders ON l_orderkey = o_orderkey WHERE ${where}`;
  const [farSmaller, farLarger] = [
    "o_orderkey % 1000 > 997",
    "o_orderkey % 1 = 0 AND o_custkey % 1 = 0 AND o_comment LIKE '%' AND o_clerk LIKE '%'",
  ];

  test("turn a repartition into a broadcast", async () => {
    expect(await analyzed(joined(farSmaller), limit)).toMatch(
      /replicated: .*\n.*changed while running: was repartitioned/,
    );
  });

  test("turn a broadcast into a repartition", async () => {
    expect(await analyzed(joined(farLarger), limit)).toMatch(
      /repartitioned: .*\n.*changed while running: was replicated/,
    );
    expect((await run(joined(farLarger), limit)).rows).toEqual((await run(joined("true"))).rows);
  });

  test("swap a join's sides", async () => {
    const sql = `SELECT max(l_comment), max(c_name) FROM customer JOIN lineitem ON l_partkey = c_custkey WHERE l_comment LIKE '%' AND l_shipmode LIKE '%' AND l_linestatus LIKE '%'`;
    expect(await analyzed(sql)).toContain("sides swapped");
  });

  test("leave a forced mode as it is", async () => {
    expect(await analyzed(joined(farSmaller), { ...limit, ...REPARTITIONED })).not.toMatch(/was repartitioned/);
  });
});

test.each(["JOIN", "LEFT JOIN"])("a key with half the rows of a %s is spread over the workers", async (join) => {
  const sql = `SELECT count(*), count(p_name), sum(l_quantity) FROM (SELECT if(l_orderkey % 2 = 0, 7, l_partkey * 2) AS k, l_quantity FROM lineitem) ${join} part ON k = p_partkey`;
  const { rows, query } = await run(sql, { ...REPARTITIONED, enable_dynamic_filtering: "false" });
  expect(rows).toEqual((await run(sql, { join_distribution_type: "replicated" })).rows);
  const read = query.tasks.filter(({ stage }) => stage === 2).map(({ inputRows }) => inputRows);
  expect(read).toHaveLength(4);
  expect(Math.max(...read)).toBeLessThan((1.1 * read.reduce((a, b) => a + b)) / 4);
});

test("few groups are merged by one task, unless there turn out to be many", async () => {
  expect(await analyzed("SELECT l_shipmode, count(*) FROM lineitem GROUP BY 1")).toContain("merged");
  const misjudged =
    "SELECT count(DISTINCT o_orderkey) FROM sf1.orders WHERE o_clerk LIKE '%' AND o_orderstatus LIKE '%' AND o_orderkey < 1000000";
  expect(await analyzed(misjudged)).toMatch(/repartitioned on o_orderkey.*\n {2}Remote own part/);
  expect((await run(misjudged)).rows).toEqual((await run(misjudged.replace("DISTINCT", ""))).rows);
});

test("a limit that one task has satisfied cancels the others", async () => {
  const slowlyFalse = "levenshtein_distance(rpad(o_comment, 200, 'x'), rpad(o_clerk, 200, 'y')) = 0";
  const { rows, query } = await run(
    `SELECT 1 FROM sf1.orders WHERE if(o_orderkey < 1000000, true, ${slowlyFalse}) LIMIT 1`,
  );
  expect(rows).toEqual([[1]]);
  expect(query.tasks.filter(({ state }) => state === "CANCELED")).toHaveLength(3);
});

test("a value of every type comes through an exchange unchanged", async () => {
  const values = `true, TINYINT '-128', SMALLINT '7', 2147483647, BIGINT '-9223372036854775808', REAL '0.1', nan(), -0e0, 12345678901234567890123456789012.345678,
    'é😀', CAST('a' AS char(3)), X'00ff', DATE '0001-01-01', TIME '23:59:59.999999', TIMESTAMP '1582-10-04 01:02:03.123456',
    TIMESTAMP '2024-03-31 03:30:00.123 Europe/Oslo', INTERVAL '1 02:03:04.567' DAY TO SECOND, INTERVAL '-14' MONTH,
    UUID 'ffffffff-0000-4000-8000-000000000001', JSON '{"a":[1]}', ARRAY[ARRAY[1, NULL], NULL], MAP(ARRAY['k'], ARRAY[ROW(1.5, NULL)]), NULL`;
  // A value that depends on the row must travel with it.
  const carried = values
    .split(/,\s+(?![^([]*[)\]])(?!NULL\])(?!ARRAY\[ROW)/)
    .map((value) => `if(n_nationkey >= 0, ${value})`);
  const { rows, query } = await run(`SELECT ${carried} FROM nation WHERE n_nationkey = 3`);
  expect(query.tasks.some(({ outputBytes }) => outputBytes > 0)).toBe(true);
  expect(rows).toEqual((await run(`SELECT ${values}`)).rows);
});

test.each([
  "SELECT s_name, s_address, sum(l_extendedprice * (1 - l_discount)), avg(l_tax), count(*) FROM lineitem JOIN supplier ON l_suppkey = s_suppkey GROUP BY 1, 2",
  "SELECT p_name, p_comment, count(l_tax), min(l_shipdate) FROM part LEFT JOIN lineitem ON l_suppkey = p_partkey GROUP BY 1, 2",
  "SELECT p_partkey, (SELECT count(*) FROM lineitem WHERE l_partkey = p_partkey AND l_tax >= 0) FROM part WHERE p_size = 3",
  "SELECT (SELECT count(DISTINCT o_clerk) FROM sf1.orders WHERE o_totalprice > 400000), (SELECT max(o_custkey) FROM sf1.orders WHERE o_orderkey < 0)",
  "SELECT count(*) FROM part WHERE p_size = 3 AND NOT EXISTS (SELECT 1 FROM sf1.partsupp WHERE ps_partkey = p_partkey AND ps_availqty > p_retailprice * 6)",
])("the cost-based rewrites keep the answer: %s", async (sql) => {
  const sorted = async (properties) => (await run(sql, properties)).rows.map((row) => JSON.stringify(row)).sort();
  expect(await sorted({})).toEqual(
    await sorted({ join_reordering_strategy: "none", enable_dynamic_filtering: "false" }),
  );
});

describe("with 120,000 rows that repeat a few texts", () => {
  const rows = "FROM warehouse.public.visits";
  beforeAll(() =>
    engine.query(`CREATE TABLE visits DISTRIBUTED RANDOMLY AS SELECT n, nullif(n % 50, 7) AS shop,
      IF(n % 9 > 0, rpad(CAST(n % 20 AS varchar), 60, 'x')) AS agent FROM generate_series(1, 120000) AS s (n)`),
  );

  test("the texts are exchanged in dictionaries", async () => {
    const { rows: answer, query } = await run(
      `SELECT count(agent), count(DISTINCT agent), sum(r) FROM (SELECT agent, rank() OVER (PARTITION BY n ORDER BY shop) r ${rows})`,
    );
    expect(answer).toEqual([[106_667, 20, 120_000]]);
    expect(query.exchangedBytes).toBeLessThan(120_000 * 20);
  });

  test("a subquery sends only its distinct values, among them NULL", async () => {
    const { rows: answer, query } = await run(
      `SELECT c_custkey IN (SELECT shop ${rows}), count(*) FROM customer GROUP BY 1 ORDER BY 1`,
    );
    expect(answer).toEqual([
      [true, 48],
      [null, 1452],
    ]);
    expect(query.exchangedBytes).toBeLessThan(120_000);
  });
});
