import { expect, onTestFinished, test } from "vitest";
import { startCluster } from "../../support/cluster.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";
import { numbers, sessionOf, warehouseCluster } from "./warehouse.ts";

const three = await warehouseCluster(3);
const { run, rows, value } = three;

const LOAD = [
  "CREATE TABLE orders AS TABLE tpch.tiny.orders DISTRIBUTED BY (o_orderkey)",
  "CREATE TABLE lineitem AS TABLE tpch.tiny.lineitem DISTRIBUTED BY (l_orderkey)",
];
const JOIN = "SELECT count(*), sum(l_quantity), sum(o_totalprice) FROM lineitem JOIN orders ON l_orderkey = o_orderkey";

await run(
  ...LOAD,
  "CREATE TABLE customer AS TABLE tpch.tiny.customer DISTRIBUTED BY (c_custkey)",
  "CREATE TABLE nation AS TABLE tpch.tiny.nation DISTRIBUTED REPLICATED",
);

async function measured(session, sql) {
  const { id, rows } = await session.query(sql);
  const moved = await session.value(`SELECT exchanged_bytes FROM system.runtime.queries WHERE query_id = '${id}'`);
  const readers = await session.value(
    `SELECT count(DISTINCT node_id) FROM system.runtime.tasks WHERE query_id = '${id}' AND splits > 0`,
  );
  return { rows, moved, readers };
}

const generated = (sql) => three.connect({ catalog: "tpch", schema: "tiny" }).rows(sql);

test.each([
  JOIN,
  "SELECT count(*), max(n_name) FROM customer JOIN nation ON c_nationkey = n_nationkey",
  "SELECT max(total) FROM (SELECT sum(l_quantity) total FROM lineitem GROUP BY l_orderkey, l_returnflag)",
  "SELECT sum(r) FROM (SELECT rank() OVER (PARTITION BY l_orderkey ORDER BY l_quantity) r FROM lineitem)",
])("nothing moves for %s", async (sql) => {
  expect(await measured(three, sql)).toEqual({ rows: await generated(sql), moved: 0, readers: 3 });
});

test("only the side that is not hashed on the join key moves", async () => {
  const session = three.connect({ properties: { join_distribution_type: "repartitioned" } });
  const sql = "SELECT count(*) FROM orders JOIN customer ON o_custkey = c_custkey";
  const tablesUnder = (node) => [node.table ?? [], ...node.children.map(tablesUnder)].flat();
  const moved = (node) =>
    node.op === "Exchange" && node.kind !== "gather" ? tablesUnder(node) : node.children.flatMap(moved);
  expect(moved(JSON.parse(await session.value(`EXPLAIN (FORMAT JSON) ${sql}`)).root)).toEqual([
    "warehouse.public.orders",
  ]);
  expect(await session.rows(sql)).toEqual([[15000]]);
});

test("EXPLAIN shows whether a write's rows must move, and writes nothing", async () => {
  const plan = (sql) => value(`EXPLAIN (FORMAT JSON) ${sql}`);
  expect(await plan("INSERT INTO orders TABLE orders")).not.toContain("Exchange");
  expect(await plan("DELETE FROM orders WHERE o_custkey = 1")).not.toContain("Exchange");
  expect(await plan("CREATE TABLE other AS TABLE orders DISTRIBUTED BY (o_custkey)")).toContain("repartition");
  expect([await value("SELECT count(*) FROM orders"), await rows("SHOW TABLES LIKE 'other'")]).toEqual([15000, []]);
});

test("equality on the key reads on one worker", async () => {
  await run(
    "CREATE TABLE products (name varchar(40), prod_id integer, supplier_id integer) DISTRIBUTED BY (prod_id)",
    `INSERT INTO products SELECT 'p', n, 0 FROM ${numbers(1, 300)}`,
  );
  expect(await measured(three, "select * from products where prod_id = 101")).toMatchObject({
    rows: [["p", 101, 0]],
    readers: 1,
  });
  expect((await measured(three, "SELECT * FROM products WHERE prod_id <> 101")).readers).toBe(3);
});

test("skew shows in the reports, and another key cures it", async () => {
  const figures = async () => ({
    segments: (await rows("select gp_segment_id, count(1) from t1 group by 1 order by 2 desc")).map(
      ([, count]) => count,
    ),
    coefficient: await value("SELECT skccoeff FROM gp_toolkit.gp_skew_coefficients WHERE skcrelname = 't1'"),
    idle: await value("SELECT siffraction FROM gp_toolkit.gp_skew_idle_fractions WHERE sifrelname = 't1'"),
    info: (
      await rows("SELECT diststyle, tbl_rows, skew_rows FROM svv_table_info WHERE table_id = 't1'::regclass::oid")
    )[0],
  });
  await run(
    "create table t1(c1 int, c2 int) distributed by (c1)",
    `INSERT INTO t1 SELECT 7, n FROM ${numbers(1, 9000)}`,
  );
  expect(await figures()).toEqual({
    segments: [9000],
    coefficient: expect.closeTo(100 * Math.sqrt(3)),
    idle: expect.closeTo(2 / 3),
    info: ["KEY(c1)", 9000, "9000.00"],
  });
  await run("alter table t1 set distributed by (c2)");
  const { segments, idle, info } = await figures();
  expect(idle).toBeLessThan(0.1);
  expect(info).toEqual(["KEY(c2)", 9000, (segments[0] / segments[2]).toFixed(2)]);
});

test("every change of layout keeps the rows, and places them by the new one", async () => {
  await run("CREATE TABLE moving AS SELECT o_orderkey, o_custkey FROM orders");
  for (const [change, style] of [
    ["ALTER DISTSTYLE EVEN", "EVEN"],
    ["ALTER DISTSTYLE KEY DISTKEY o_orderkey", "KEY(o_orderkey)"],
    ["ALTER DISTSTYLE ALL", "ALL"],
    ["SET DISTRIBUTED RANDOMLY", "EVEN"],
    ["SET WITH (REORGANIZE=true)", "EVEN"],
    ["SET DISTRIBUTED REPLICATED", "ALL"],
    ["ALTER DISTKEY o_custkey", "KEY(o_custkey)"],
  ]) {
    await run(`ALTER TABLE moving ${change}`);
    expect(await value(`SELECT diststyle FROM svv_table_info WHERE "table" = 'moving'`)).toBe(style);
    expect(await rows("SELECT count(*), count(DISTINCT o_orderkey) FROM moving")).toEqual([[15000, 15000]]);
  }
  const joined = await measured(three, "SELECT count(*) FROM moving JOIN customer ON o_custkey = c_custkey");
  expect(joined).toMatchObject({ rows: [[15000]], moved: 0 });
});

test("ALTER SORTKEY rewrites a table in the new order, and only if the old one does not serve", async () => {
  await run(`CREATE TABLE resorted AS SELECT n, 1000 - n AS sortkey, ARRAY[n] AS list FROM ${numbers(1, 999)}`);
  const files = () => rows('SELECT file_path FROM "resorted$files" ORDER BY 1');
  const isInOrderOf = (column) =>
    value(`SELECT bool_and(${column} > before) FROM (SELECT ${column},
      lag(${column}) OVER (PARTITION BY "$file" ORDER BY "$row") AS before FROM resorted)`);
  await run("ALTER TABLE resorted ALTER SORTKEY (sortkey)");
  expect(await isInOrderOf("sortkey")).toBe(true);
  await run("ALTER TABLE resorted ALTER COMPOUND SORTKEY (n, sortkey)");
  expect(await isInOrderOf("n")).toBe(true);
  expect(await value("SHOW CREATE TABLE resorted")).toContain("SORTKEY (n, sortkey)");
  const sorted = await files();
  await run("ALTER TABLE resorted ALTER SORTKEY (n)", "ALTER TABLE resorted ALTER SORTKEY NONE");
  expect(await files()).toEqual(sorted);
  expect(await value("SHOW CREATE TABLE resorted")).not.toContain("SORTKEY");
  await expect(run("ALTER TABLE resorted ALTER SORTKEY (m)")).rejects.toThrow(/'m' does not exist/);
  await expect(run("ALTER TABLE resorted ALTER SORTKEY (n, n)")).rejects.toThrow(/appears twice/);
  await expect(run("ALTER TABLE resorted ALTER SORTKEY AUTO")).rejects.toThrow(/not supported/);
});

test("REORGANIZE evens out a random table", async () => {
  await run(`CREATE TABLE lopsided AS SELECT n FROM ${numbers(1, 3000)} DISTRIBUTED RANDOMLY`);
  await run("DELETE FROM lopsided WHERE gp_segment_id = 0", "ALTER TABLE lopsided SET WITH (REORGANIZE=true)");
  expect(await rows("SELECT count(*) BETWEEN 650 AND 685 FROM lopsided GROUP BY gp_segment_id")).toEqual([
    [true],
    [true],
    [true],
  ]);
});

test("tables written on three workers are whole and colocated on one and on five", async () => {
  const flags = ["--data", temporaryFolder()];
  for (const workers of [3, 1, 5]) {
    const cluster = await startCluster({ workers, flags });
    onTestFinished(cluster.stop);
    const session = sessionOf(cluster.query);
    if (workers === 3) await session.run(...LOAD);
    else expect(await measured(session, JOIN)).toEqual({ rows: await generated(JOIN), moved: 0, readers: workers });
    await cluster.stop();
  }
});
