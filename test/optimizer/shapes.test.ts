/** Whole plans for the shapes of query that TPC-H and TPC-DS are made of. A change here should be an improvement. */
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { StagePlanner } from "../../src/optimizer/stages/stage-planner.ts";
import { describedCatalog, optimizeQuery, outlineOf } from "../support/planning.ts";

const TPCH = {
  "a filtered chain with a top-N": `SELECT o_orderkey, sum(l_extendedprice) FROM customer, orders, lineitem
    WHERE c_mktsegment = 'MACHINERY' AND c_custkey = o_custkey AND o_orderkey = l_orderkey AND o_orderdate < DATE '1994-01-01'
    GROUP BY 1 ORDER BY 2 DESC LIMIT 10`,
  "a cycle": `SELECT n_name, sum(l_quantity) FROM region, nation, supplier, customer, orders, lineitem
    WHERE r_name = 'AFRICA' AND r_regionkey = n_regionkey AND n_nationkey = s_nationkey AND s_nationkey = c_nationkey
      AND c_custkey = o_custkey AND o_orderkey = l_orderkey AND l_suppkey = s_suppkey AND o_orderdate >= DATE '1997-07-01' GROUP BY 1`,
  "a key of two columns": `SELECT sum(ps_supplycost * l_quantity) FROM lineitem, partsupp, part
    WHERE ps_partkey = l_partkey AND ps_suppkey = l_suppkey AND p_partkey = ps_partkey AND p_size = 7`,
  "a count over an outer join":
    "SELECT c_custkey, count(o_orderkey) FROM customer LEFT JOIN orders ON c_custkey = o_custkey GROUP BY 1",
  "a correlated average": `SELECT count(*) FROM part JOIN lineitem l ON p_partkey = l.l_partkey
    WHERE p_brand = 'Brand#11' AND p_size = 3 AND l.l_tax > (SELECT avg(l_tax) FROM lineitem WHERE l_partkey = p_partkey)`,
  "a correlated sum on two keys": `SELECT count(*) FROM partsupp WHERE ps_partkey IN (SELECT p_partkey FROM part WHERE p_size = 7)
    AND ps_availqty > (SELECT sum(l_quantity) FROM lineitem WHERE l_partkey = ps_partkey AND l_suppkey = ps_suppkey AND l_tax = 0)`,
  "a semi and an anti join of one table": `SELECT count(*) FROM lineitem a JOIN supplier ON s_suppkey = a.l_suppkey WHERE s_nationkey = 3
    AND EXISTS (SELECT 1 FROM lineitem b WHERE b.l_orderkey = a.l_orderkey AND b.l_partkey <> a.l_partkey)
    AND NOT EXISTS (SELECT 1 FROM lineitem c WHERE c.l_orderkey = a.l_orderkey AND c.l_tax > a.l_tax)`,
};

const text = (distinctValues) => ["varchar", { distinctValues, averageSize: 20 }];
const sales = (rows) => ({
  rows,
  columns: { day_id: 1800, item_id: 100_000, buyer_id: 500_000, shop_id: 100, ticket: rows / 10, paid: 20_000 },
});
const stars = describedCatalog({
  shop_sales: sales(30e6),
  web_sales: sales(7e6),
  refunds: sales(3e6),
  days: { rows: 73_000, columns: { day_id: 73_000, year: 200, month: 12 } },
  items: { rows: 100_000, columns: { item_id: 100_000, category: text(10), brand: text(700) } },
  buyers: { rows: 500_000, columns: { buyer_id: 500_000, name: text(480_000), address_id: 250_000 } },
  addresses: { rows: 250_000, columns: { address_id: 250_000, state: text(50) } },
  shops: { rows: 100, columns: { shop_id: 100, city: text(20) } },
});

const STARS = {
  "a star": `SELECT brand, sum(paid) FROM days JOIN shop_sales USING (day_id) JOIN items USING (item_id) JOIN shops USING (shop_id)
    WHERE year = 3 AND month = 11 AND category = 'Books' GROUP BY 1`,
  "a snowflake": `SELECT state, count(*) FROM addresses JOIN buyers USING (address_id) JOIN web_sales USING (buyer_id) JOIN days USING (day_id)
    WHERE state IN ('OH', 'TX') AND year = 3 GROUP BY 1`,
  "two facts": `SELECT brand, sum(s.paid - r.paid) FROM shop_sales s JOIN refunds r ON (s.ticket, s.item_id) = (r.ticket, r.item_id)
    JOIN days d ON d.day_id = r.day_id JOIN items i ON i.item_id = s.item_id WHERE year = 3 AND month = 1 GROUP BY 1`,
  "a union of channels under a rollup": `SELECT category, brand, sum(paid) FROM (TABLE shop_sales UNION ALL TABLE web_sales) JOIN items USING (item_id)
    GROUP BY ROLLUP (category, brand)`,
  "one period against another": `WITH spent AS (SELECT name, month, sum(paid) AS paid FROM shop_sales JOIN buyers USING (buyer_id) JOIN days USING (day_id) GROUP BY 1, 2)
    SELECT a.name FROM spent a JOIN spent b ON a.name = b.name WHERE a.month = 1 AND b.month = 2 AND b.paid > a.paid`,
  "a rank within groups": `SELECT * FROM (SELECT category, rank() OVER (PARTITION BY category ORDER BY sum(paid) DESC) AS place
    FROM web_sales JOIN items USING (item_id) GROUP BY category, brand) WHERE place <= 3`,
};

describe.each([1, 4])("on %i workers", (workers) => {
  test.each(Object.entries(TPCH))("%s", async (_, sql) => {
    expect(await outlineOf(sql, { workers })).toMatchSnapshot();
  });
  test.each(Object.entries(STARS))("%s", async (_, sql) => {
    expect(await outlineOf(sql, { workers, catalog: stars })).toMatchSnapshot();
  });
});

test.each([
  ...Object.entries(TPCH).map(([name, sql]) => [name, sql, undefined]),
  ...Object.entries(STARS).map(([name, sql]) => [name, sql, stars]),
])("whatever the sizes of its stages, %s comes to its last", async (_, sql, catalog) => {
  const optimized = await optimizeQuery(sql, { workers: 2, catalog });
  const size = fc.constantFrom(0, 1, 900, 20_000, 70_000, 100_000, 3e6, 1e8);
  const property = fc.property(fc.array(size, { minLength: 1, maxLength: 6 }), (sizes) => {
    const planner = new StagePlanner(optimized);
    for (let stages = planner.next(); stages.every(({ fragment }) => fragment.output.kind !== "client"); ) {
      expect(stages).not.toEqual([]);
      for (const { id, columns } of stages.map(({ fragment }) => fragment)) {
        const rows = sizes[Math.min(id, sizes.length - 1)];
        const outcomes = new Map(columns.map((column) => [column.id, { bytes: rows * 8 }]));
        planner.recordOutcome(id, { rows, bytes: rows * 8 * columns.length, columns: outcomes });
      }
      stages = planner.next();
    }
  });
  fc.assert(property, { seed: 20, numRuns: 60 });
});
