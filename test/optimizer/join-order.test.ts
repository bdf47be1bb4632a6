import { describe, expect, test } from "vitest";
import { describedCatalog, nodesIn, outline, outlineOf, planQuery, tablesIn } from "../support/planning.ts";

const THREE = "SELECT * FROM part p, orders o, lineitem l WHERE p.partkey = l.partkey AND l.orderkey = o.orderkey";
const FIVE = `SELECT 1 FROM part, orders, lineitem, supplier, nation
  WHERE p_partkey = l_partkey AND l_orderkey = o_orderkey AND l_suppkey = s_suppkey AND s_nationkey = n_nationkey`;

const crossJoins = (plan) => nodesIn(plan, "join").filter(({ conditions }) => conditions.length === 0);

test("without reordering, tables are joined as written, cross joins and all", async () => {
  const plan = await planQuery(THREE, { session: { reorder_joins: "false" } });
  expect(tablesIn(plan)).toEqual(["part", "orders", "lineitem"]);
  expect(crossJoins(plan)).toHaveLength(1);
});

describe("cross join elimination", () => {
  const session = { reorder_joins: "true" };
  test.each([
    [THREE, ["part", "lineitem", "orders"]],
    [FIVE, ["part", "lineitem", "orders", "supplier", "nation"]],
    [
      "SELECT 1 FROM nation, supplier, lineitem WHERE n_nationkey = s_nationkey AND s_suppkey = l_suppkey",
      ["nation", "supplier", "lineitem"],
    ],
    ["SELECT 1 FROM part, region, nation WHERE r_regionkey = n_regionkey", ["part", "region", "nation"]],
  ])("keeps as much of the order as it can: %s", async (sql, order) => {
    expect(tablesIn(await planQuery(sql, { session }))).toEqual(order);
  });
});

describe("automatic", () => {
  test("the way that tables and predicates are written does not matter", async () => {
    const filter = "n_name = 'PERU' AND o_orderdate < DATE '1993-01-01'";
    const plans = [
      `lineitem, orders, customer, nation WHERE l_orderkey = o_orderkey AND o_custkey = c_custkey AND c_nationkey = n_nationkey AND ${filter}`,
      `nation, lineitem, customer, orders WHERE ${filter} AND n_nationkey = c_nationkey AND o_orderkey = l_orderkey AND c_custkey = o_custkey`,
      `orders JOIN lineitem ON o_orderkey = l_orderkey LEFT JOIN customer ON c_custkey = o_custkey JOIN nation ON c_nationkey = n_nationkey WHERE ${filter}`,
    ];
    const [first, ...others] = await Promise.all(plans.map((from) => outlineOf(`SELECT sum(l_quantity) FROM ${from}`)));
    expect(others).toEqual([first, first]);
    expect(first).toMatchInlineSnapshot(`
      "aggregate
        join inner
          scan lineitem
          join inner
            scan orders
            join inner
              scan customer
              scan nation"
    `);
  });

  test("the smaller side is built, also of outer, semi and anti joins", async () => {
    const types = async (sql) => nodesIn(await planQuery(sql), "join").map(({ type }) => type);
    expect(await types("SELECT c_name, o_comment FROM customer LEFT JOIN orders ON c_custkey = o_custkey")).toEqual([
      "right",
    ]);
    expect(
      await types("SELECT 1 FROM supplier WHERE EXISTS (SELECT 1 FROM lineitem WHERE l_suppkey = s_suppkey)"),
    ).toEqual(["right_semi"]);
    expect(
      await types("SELECT 1 FROM lineitem WHERE NOT EXISTS (SELECT 1 FROM supplier WHERE l_suppkey = s_suppkey)"),
    ).toEqual(["anti"]);
  });

  test("a selective semi join goes below the other joins", async () => {
    expect(
      await outlineOf(`SELECT o_comment, l_comment FROM lineitem JOIN orders ON l_orderkey = o_orderkey
        WHERE o_custkey IN (SELECT c_custkey FROM customer WHERE c_acctbal > 9990)`),
    ).toMatchInlineSnapshot(`
      "join inner
        scan lineitem
        join semi
          scan orders
          scan customer"
    `);
  });

  test("without statistics it still eliminates cross joins", async () => {
    const catalog = describedCatalog({
      a: { columns: { x: 1 } },
      b: { columns: { y: 1 } },
      c: { columns: { x: 1, y: 1 } },
    });
    const plan = await planQuery("SELECT 1 FROM a, b, c WHERE a.x = c.x AND b.y = c.y", { catalog, workers: 3 });
    expect(tablesIn(plan)).toEqual(["a", "c", "b"]);
    expect(outline(plan)).not.toMatch(/cross|replicated/);
  });

  test("a join too large to search exactly has no cross join either", async () => {
    const names = Array.from({ length: 40 }, (_, index) => `t${index}`);
    const catalog = describedCatalog(
      Object.fromEntries(
        names.map((name, index) => [name, { rows: 1000 + ((index * 7919) % 9000), columns: { id: 1000, next: 900 } }]),
      ),
    );
    const chain = names.slice(1).map((name, index) => `t${index}.next = ${name}.id`);
    const shuffled = names.map((_, index) => names[(index * 17) % names.length]);
    const plan = await planQuery(`SELECT 1 FROM ${shuffled} WHERE ${chain.join(" AND ")}`, { catalog });
    expect(nodesIn(plan, "join")).toHaveLength(39);
    expect(crossJoins(plan)).toEqual([]);
  });
});
