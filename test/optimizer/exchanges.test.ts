import { describe, expect, test } from "vitest";
import { describedCatalog, nodesIn, outlineOf, planQuery, tablesIn } from "../support/planning.ts";

const sized = (rows) => ({ rows, columns: { k: rows, v: rows } });
// Each side of the join reads 16 bytes a row. The limit for replication is 1% of 3 GB: about 2 million rows.
const catalog = describedCatalog({
  huge: sized(1e9),
  large: sized(3e6),
  medium: sized(1e6),
  small: sized(1e5),
  unknown: { columns: { k: 1, v: 1 } },
});

async function distributed(from, options = {}) {
  const plan = await planQuery(`SELECT a.v, b.v FROM ${from} ON a.k = b.k`, { catalog, workers: 4, ...options });
  const [{ placement }] = nodesIn(plan, "join");
  const exchanges = nodesIn(plan, "exchange")
    .map(({ type }) => type)
    .filter((type) => type !== "gather");
  return [placement.distribution, tablesIn(plan).at(-1), ...exchanges].join(" ");
}

describe("a join's distribution, and its build side", () => {
  const forced = (mode) => ({ session: { join_distribution_type: mode, join_reordering_strategy: "none" } });
  const hashed = { huge: ["k"], small: ["k"] };
  test.each([
    ["huge a JOIN small b", {}, "replicated small broadcast"],
    ["small a JOIN huge b", forced("automatic"), "replicated small broadcast"],
    ["huge a JOIN large b", {}, "repartitioned large repartition repartition"],
    ["huge a JOIN large b", { session: { small_table_coefficient: "0.05" } }, "replicated large broadcast"],
    [
      "huge a JOIN small b",
      { session: { query_max_memory_per_node: "100MB" } },
      "repartitioned small repartition repartition",
    ],
    ["large a JOIN medium b", { workers: 2 }, "replicated medium broadcast"],
    ["large a JOIN medium b", { workers: 4 }, "repartitioned medium repartition repartition"],
    ["unknown a JOIN small b", {}, "repartitioned small repartition repartition"],
    ["small a LEFT JOIN huge b", {}, "repartitioned small repartition repartition"],
    ["huge a JOIN small b", forced("repartitioned"), "repartitioned small repartition repartition"],
    ["small a JOIN huge b", forced("replicated"), "replicated huge broadcast"],
    ["huge a FULL JOIN small b", forced("replicated"), "repartitioned small repartition repartition"],
    ["huge a JOIN small b", { layouts: hashed }, "colocated small"],
    ["huge a JOIN small b", { layouts: hashed, ...forced("repartitioned") }, "colocated small"],
    ["huge a JOIN small b", { layouts: hashed, ...forced("replicated") }, "replicated small broadcast"],
    ["huge a JOIN small b", { layouts: { huge: ["k"] } }, "repartitioned small repartition"],
    ["huge a JOIN small b", { layouts: { huge: ["k", "v"], small: ["k"] } }, "replicated small broadcast"],
    ["huge a JOIN small b", { layouts: { small: "replicated" } }, "colocated small"],
    ["small a LEFT JOIN huge b", { layouts: { small: "replicated", huge: ["k"] } }, "repartitioned small repartition"],
    ["huge a JOIN small b", { workers: 1 }, "colocated small"],
  ])("%s with %j is %s", async (from, options, expected) => {
    expect(await distributed(from, options)).toBe(expected);
  });
});

const onThree = (sql, layouts = {}) => outlineOf(sql, { workers: 3, layouts });

test("groups are merged from partial states, and a top-N from each worker's own", async () => {
  expect(
    await onThree("SELECT l_suppkey, avg(l_tax) FROM lineitem GROUP BY 1 ORDER BY 2 LIMIT 5"),
  ).toMatchInlineSnapshot(`
    "limit
      exchange gather
        limit partial
          aggregate
            exchange repartition on l_suppkey
              aggregate partial
                scan lineitem"
  `);
});

test("groups that are nearly as many as the rows get no partial step", async () => {
  expect(await onThree("SELECT o_orderkey, sum(o_totalprice) FROM orders GROUP BY 1")).toMatchInlineSnapshot(`
    "exchange gather
      aggregate
        exchange repartition on o_orderkey
          scan orders"
  `);
});

test.each([
  ["page", 2, false],
  ["page", 4, true],
  ["page, country", 4, false],
  ["page, country", 100, true],
  ["visitor", 4, false],
  ["visitor", 100, true],
])("many groups by %s on %i workers keep their partial step for a hot one: %s", async (keys, workers, isKept) => {
  const columns = {
    page: ["bigint", { distinctValues: 6.5e8, nullFraction: 0.3 }],
    visitor: ["bigint", { distinctValues: 9e8, mostCommon: [{ value: "0", fraction: 0.05 }] }],
    country: 7,
  };
  const catalog = describedCatalog({ clicks: { rows: 1e9, columns } });
  const plan = await planQuery(`SELECT ${keys}, count(*) FROM clicks GROUP BY ${keys}`, { catalog, workers });
  expect(nodesIn(plan, "aggregate").some(({ partial }) => partial)).toBe(isKept);
});

test("several DISTINCT aggregates are spread by their values, not gathered", async () => {
  expect(
    await onThree("SELECT count(DISTINCT l_partkey), count(DISTINCT l_suppkey), sum(l_tax) FROM tiny.lineitem"),
  ).toMatchInlineSnapshot(`
    "aggregate
      exchange gather
        aggregate partial
          aggregate
            exchange repartition on copy, expr, expr
              aggregate partial
                unnest
                  scan lineitem"
  `);
});

test("a join, an aggregate and a window on the table's key move nothing", async () => {
  const sql = `SELECT o_orderkey, rank() OVER (PARTITION BY o_orderkey ORDER BY sum(l_tax))
    FROM lineitem JOIN orders ON l_orderkey = o_orderkey GROUP BY o_orderkey, l_shipmode`;
  expect(await onThree(sql, { lineitem: ["l_orderkey"], orders: ["o_orderkey"] })).not.toMatch(/repartition|broadcast/);
});

test("an outer join scatters the NULLs of its other side's key, so they are regrouped", async () => {
  const layouts = { lineitem: ["l_orderkey"], orders: ["o_orderkey"] };
  const grouped = (key) =>
    onThree(`SELECT ${key}, count(*) FROM orders LEFT JOIN lineitem ON l_orderkey = o_orderkey GROUP BY 1`, layouts);
  expect(await grouped("l_orderkey")).toContain("repartition on l_orderkey");
  expect(await grouped("o_orderkey")).not.toContain("repartition");
});

test("replicated rows are dealt out in a union with partitioned ones, and limited in one place", async () => {
  const layouts = { nation: "replicated" };
  expect(await onThree("SELECT n_name FROM nation UNION ALL SELECT s_name FROM supplier", layouts)).toContain(
    "exchange repartition\n      scan nation",
  );
  const limited =
    "SELECT s_name FROM supplier JOIN (SELECT n_nationkey FROM nation LIMIT 3) ON n_nationkey = s_nationkey";
  expect(await onThree(limited, layouts)).toContain("exchange broadcast\n      limit");
});
