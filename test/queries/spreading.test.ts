import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startEngine } from "../support/engine.ts";

let three;
let one;
beforeAll(async () => {
  [three, one] = await Promise.all([startEngine({ workers: 3 }), startEngine()]);
  // Floats are multiples of a quarter, whose sums are exact in any order.
  const create = `CREATE TABLE t AS SELECT o_orderkey AS id, nullif(o_custkey % 23, 5) AS k,
      CAST(nullif(o_custkey % 101, 7) - 50 AS integer) AS n, CAST(IF(o_custkey % 9 > 0, o_totalprice) AS decimal(12, 2)) AS d,
      CASE o_custkey % 11 WHEN 0 THEN nan() WHEN 1 THEN NULL WHEN 2 THEN -0e0 ELSE o_custkey % 40 / 4e0 - 3 END AS f,
      o_custkey / 4e0 AS x, nullif(o_orderpriority, '5-LOW') AS s, o_orderdate AS day
    FROM tpch.tiny.orders WHERE o_orderkey < 1200`;
  await Promise.all([three.query(create), one.query(create)]);
});
afterAll(() => Promise.all([three.stop(), one.stop()]));

const properties = { min_rows_for_range_exchange: "1" };
const sorted = ({ rows }) => rows.map((row) => JSON.stringify(row).replace(/-0(\.0)?\b(?!\.)/g, "0$1")).sort();

/** Checks the answer of three workers against that of one, and that their plan has these words. */
async function expectSame(dialect, sql, words) {
  const session = { properties: { ...properties, sql_dialect: dialect } };
  const [spread, whole, plan] = await Promise.all([
    three.connect(session)(sql),
    one.connect(session)(sql),
    three.connect(session)(`EXPLAIN ${sql}`),
  ]);
  expect(plan.rows.join()).toMatch(words);
  expect(sorted(spread)).toEqual(sorted(whole));
}

const over = (window, calls) => calls.map((call) => `${call} OVER (${window})`).join(", ");
const RANKS = ["rank()", "dense_rank()", "percent_rank()", "cume_dist()"];
const AGGREGATES = [
  ...["count(*)", "count(n)", "sum(n)", "sum(id)", "sum(d)", "sum(x)", "sum(CAST(x AS real))"],
  ...["avg(n)", "avg(id)", "avg(d)", "avg(x)", "min(s)", "max(day)", "min(f)", "max(f)"],
  ...["bool_and(n < 45)", "bool_or(n > 45)", "sum(100 / n) FILTER (WHERE n <> 0)"],
];

describe.each(["trino", "postgresql"])("in the dialect %s", (dialect) => {
  test.each([
    over("ORDER BY k", [...RANKS, ...AGGREGATES]),
    over("ORDER BY f DESC", [...RANKS, "min(f)", "max(f)", "sum(f)"]),
    over("ORDER BY s NULLS FIRST, n DESC RANGE BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING", [
      "sum(d)",
      "max(f)",
      "first_value(s)",
      "last_value(n)",
    ]),
    over("ORDER BY f, id DESC", ["row_number()", "ntile(7)", "ntile(1000)", "first_value(n)", "last_value(n)"]),
    over("ORDER BY n, id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING", ["count(*)", "sum(d)", "avg(n)", "min(f)"]),
    over("ORDER BY day DESC, id", ["lag(n)", "lead(s, 3, 'none')", "lag(id, 0)", "row_number()"]),
    over("ORDER BY id ROWS BETWEEN 4 PRECEDING AND 2 FOLLOWING", ["sum(n)", "nth_value(s, 2)"]),
    "rank() OVER (ORDER BY k), rank() OVER (ORDER BY s DESC), count(*) OVER (), sum(n) OVER (PARTITION BY k)",
  ])("ranges give %s", (calls) => expectSame(dialect, `SELECT id, ${calls} FROM t`, "Ranges"));

  test("an aggregate gives the windows over all rows", () =>
    expectSame(
      dialect,
      `SELECT id, ${over("", [...AGGREGATES, "ratio_to_report(x)", "ratio_to_report(n * 0)"])} FROM t`,
      /^(?!.*Window).*Join cross/s,
    ));

  test.each(["id < 0", "id = 7", "n IS NULL"])("windows over the rows with %s", (condition) =>
    expectSame(
      dialect,
      `SELECT ${over("ORDER BY id", [...RANKS, "ntile(2)", "avg(n)", "lag(id)"])}, sum(n) OVER () FROM t WHERE ${condition}`,
      "Ranges",
    ),
  );

  test.each([
    ["row_number() OVER (PARTITION BY s ORDER BY f DESC, id)", "r <= 2"],
    ["rank() OVER (PARTITION BY s ORDER BY f NULLS FIRST)", "r < 3"],
    ["dense_rank() OVER (PARTITION BY f > 0 ORDER BY k DESC)", "r IN (2, 3)"],
    ["rank() OVER (ORDER BY k)", "r = 1"],
    ["row_number() OVER (ORDER BY n, id)", "r BETWEEN 3 AND 9"],
  ])("workers keep their first rows by %s where %s", (rank, condition) =>
    expectSame(
      dialect,
      `SELECT * FROM (SELECT id, ${rank} AS r FROM t) ranked WHERE ${condition}`,
      /(Window|TopN) partial/,
    ),
  );

  test.each(["OFFSET 7", "OFFSET 250 LIMIT 10", "LIMIT 120", "OFFSET 9000", "LIMIT 9223372036854775807"])(
    "ranges number the rows for %s",
    (bounds) => expectSame(dialect, `SELECT id, s FROM t ORDER BY f DESC, id ${bounds}`, /^(?!.*TopN final).*Ranges/s),
  );

  test("an aggregate that needs one worker leaves its neighbours spread", () =>
    expectSame(
      dialect,
      "SELECT array_agg(n ORDER BY id), count(DISTINCT s), count(DISTINCT k), sum(d) FROM t",
      /Aggregate partial sum\(d\)/,
    ));

  const within = (call, order) => `${call} WITHIN GROUP (ORDER BY ${order})`;
  const percentiles = (value) =>
    ["0", "0.07", "0.3333", "0.9", "1"].flatMap((fraction) =>
      ["cont", "disc"].flatMap((kind) =>
        [value, `${value} DESC`].map((order) => within(`percentile_${kind}(${fraction})`, order)),
      ),
    );
  test.each([
    [percentiles("id / 7e0").map((call) => (dialect === "trino" ? `round(${call}, 10)` : call)), "true"],
    [percentiles("f"), "true"],
    [["median(d)", "median(x)", "median(n) FILTER (WHERE k > 3)", "count(*)"], "true"],
    [
      [within("mode()", "s"), within("mode()", "id DESC"), within("mode()", "f"), within("percentile_disc(0.5)", "s")],
      "true",
    ],
    [["median(n)", within("mode()", "n"), within("percentile_cont(0.5)", "n"), "count(*)"], "n IS NULL"],
  ])("counts of values give the percentiles %#", (calls, condition) =>
    expectSame(dialect, `SELECT ${calls} FROM t WHERE ${condition}`, /Aggregate partial count\(\) by|Ranges/),
  );

  test.each(["", "GROUP BY f, s"])("DISTINCT calls are computed apart: %s", (grouping) =>
    expectSame(
      dialect,
      `SELECT count(DISTINCT k), sum(DISTINCT n) FILTER (WHERE id > 99), sum(d) ${grouping.replace("GROUP BY", ",")} FROM t ${grouping}`,
      /^(?!.*Unnest).*Join/s,
    ),
  );
});

test.each(["true", "id < 0"])("PostgreSQL's percentiles of arrays and intervals, where %s", (condition) =>
  expectSame(
    "postgresql",
    `SELECT percentile_cont(ARRAY[0.1, 0.55]) WITHIN GROUP (ORDER BY n * interval '1 day 1 second'),
      percentile_disc(ARRAY[0.25, 1]) WITHIN GROUP (ORDER BY d / 3 DESC) FROM t WHERE ${condition}`,
    /^(?!.*percentile_\w+\()/s,
  ),
);

test("each worker keeps only its first rows for a deep page", () =>
  expectSame(
    "trino",
    "SELECT o_orderkey FROM tpch.tiny.orders ORDER BY o_totalprice, 1 OFFSET 198 LIMIT 3",
    /Ranges.*TopN partial 201/s,
  ));

test("a running sum overflows only if a row's own does", async () => {
  const sums = (first) => `SELECT sum(CASE WHEN id = 1 THEN ${first} WHEN id > 1189 THEN 5000000000000000000 END)
    OVER (ORDER BY id) FROM t`;
  await expectSame("trino", sums("-9000000000000000000"), "Ranges");
  const [spread, whole] = await Promise.all(
    [three, one].map((engine) =>
      engine
        .connect({ properties })(sums(0))
        .catch(({ errorName }) => errorName),
    ),
  );
  expect([spread, whole]).toEqual(["NUMERIC_VALUE_OUT_OF_RANGE", "NUMERIC_VALUE_OUT_OF_RANGE"]);
});

test("PostgreSQL's numerics and intervals are carried", () =>
  expectSame(
    "postgresql",
    `SELECT id, ${over("ORDER BY d / 7", ["sum(d / 3)", "avg(d / 3)", "max(d / 3)", "sum(n * interval '1 day 1 hour')", "min(n * interval '1 hour')"])} FROM t`,
    "Ranges",
  ));

test.each(["ORDER BY s", "ORDER BY random()", ""])("calls over (%s) agree on the order of ties", (order) =>
  expectSame(
    "trino",
    `SELECT r, c, t FROM (SELECT row_number() OVER w AS r, count(*) OVER (w ROWS UNBOUNDED PRECEDING) AS c, ntile(4) OVER w AS t
      FROM t WINDOW w AS (${order}))`,
    "Ranges",
  ),
);

test("a total is that of the very rows that it is joined to", () =>
  expectSame(
    "trino",
    `SELECT count(*) = max(c), round(sum(share), 6)
      FROM (SELECT count(*) OVER () AS c, ratio_to_report(random()) OVER () AS share FROM t WHERE random() < 0.5)`,
    "Reference",
  ));

test.each([
  "SELECT ntile(10) OVER (ORDER BY l_shipmode) FROM tpch.tiny.lineitem",
  "SELECT sum(l_tax) OVER (ORDER BY l_partkey) FROM tpch.tiny.lineitem ORDER BY l_partkey",
  "SELECT max(share) FROM (SELECT l_tax / sum(l_tax) OVER () AS share FROM tpch.tiny.lineitem)",
])("no task of %s gets much more than its share", async (sql) => {
  const { query } = await three.connect({ properties })(sql);
  const largest = Math.max(...query.stages.flatMap(({ tasks }) => tasks.map(({ inputRows }) => inputRows)));
  expect(largest).toBeLessThan((1.5 * 60_175) / 3);
});

test.each(["nullif(o_custkey, 1) NULLS FIRST", "IF(o_custkey < 3, nan(), o_custkey) DESC", "o_totalprice DESC"])(
  "wide rows are fetched late for a top-N by %s",
  async (order) => {
    const [key, direction] = order.split(/ (?=NULLS|DESC)/);
    const create = `CREATE OR REPLACE TABLE wide AS SELECT ${key} AS k, * FROM tpch.tiny.orders`;
    await Promise.all([three.query(create), one.query(create)]);
    await expectSame("trino", `SELECT * FROM wide ORDER BY k ${direction}, o_orderkey OFFSET 2 LIMIT 3`, "Join semi");
  },
);

test("a scan is cut into many tasks under a partial aggregate of few groups, but not of many", async () => {
  const query = three.connect({ properties: { min_rows_per_task: "1" } });
  async function scanTasks(key) {
    const { id } = (await query(`SELECT max(n) FROM (SELECT count(*) n FROM tpch.sf1.lineitem GROUP BY ${key})`)).query;
    return (await query(`SELECT * FROM system.runtime.tasks WHERE stage_id = '${id}.0'`)).rows.length;
  }
  expect(await scanTasks("l_linenumber")).toBeGreaterThan(3);
  expect(await scanTasks("l_partkey")).toBe(3);
});
