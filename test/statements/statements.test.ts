import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startEngine } from "../support/engine.ts";

let engine;
beforeAll(async () => {
  engine = await startEngine({ workers: 2, sessionDefaults: { small_table_coefficient: "0.02" } });
});
afterAll(() => engine.stop());

const rowsOf = async (sql, run = engine.query) => (await run(sql)).rows;
const failure = (sql, run = engine.query) =>
  run(sql).then(
    () => "no error",
    ({ errorName, message }) => `${errorName} ${message}`,
  );

describe("metadata", () => {
  test("SHOW lists in order, takes names in quotes, and filters with LIKE", async () => {
    expect((await rowsOf("SHOW CATALOGS")).flat()).toEqual(["system", "tpch", "warehouse"]);
    expect((await rowsOf("SHOW SCHEMAS FROM 'tpch' LIKE 'sf1_'")).flat()).toEqual(["sf10"]);
    expect((await rowsOf("SHOW TABLES FROM 'tpch.tiny' LIKE 'part%'")).flat()).toEqual(["part", "partsupp"]);
    const { names, rows } = await engine.query("DESCRIBE 'tpch.tiny.region'");
    expect([names, rows[0]]).toEqual([
      ["Column", "Type", "Extra", "Comment"],
      ["r_regionkey", "bigint", "", ""],
    ]);
    expect(await rowsOf("SHOW FUNCTIONS LIKE 'upper'")).toContainEqual([
      "upper",
      "varchar",
      "varchar",
      "scalar",
      true,
      expect.any(String),
    ]);
  });

  test("every catalog has an information_schema, which joins with other tables", async () => {
    const columns =
      "SELECT column_name, ordinal_position, data_type FROM tpch.information_schema.columns WHERE table_schema = 'tiny' AND table_name = 'region' ORDER BY 2";
    expect((await rowsOf(columns))[1]).toEqual(["r_name", 2, "varchar(25)"]);
    expect(
      await rowsOf(
        "SELECT count(*) FROM system.information_schema.schemata JOIN tpch.tiny.region ON schema_name = 'runtime'",
      ),
    ).toEqual([[5]]);
  });

  test("SHOW STATS gives the optimizer's estimates", async () => {
    const rows = await rowsOf(
      "SHOW STATS FOR (SELECT o_orderdate FROM tpch.sf1.orders WHERE o_orderdate >= DATE '1998-01-01')",
    );
    expect(rows[0].slice(5)).toEqual(["1998-01-01", "1998-08-02"]);
    expect(rows[1][4]).toBeCloseTo(133_000, -4);
  });

  test.each([
    [
      "SHOW TABLES FROM tpch.tyny",
      "SCHEMA_NOT_FOUND line 1:18: Schema 'tyny' does not exist in catalog 'tpch'. Did you mean 'tiny'?",
    ],
    ["USE tpc.tiny", "CATALOG_NOT_FOUND line 1:1: Catalog 'tpc' does not exist. Did you mean 'tpch'?"],
    [
      "SELECT 1 FROM tpch.tiny.regoin",
      "TABLE_NOT_FOUND line 1:15: Table 'tpch.tiny.regoin' does not exist. Did you mean 'region'?",
    ],
    [
      "SELECT\n  r_nme FROM tpch.tiny.region",
      "COLUMN_NOT_FOUND line 2:3: Column 'r_nme' cannot be resolved. Did you mean 'r_name'?",
    ],
    ["SELECT 1 / (r_regionkey - 3) FROM tpch.tiny.region", "DIVISION_BY_ZERO Division by zero"],
  ])("%s names the cause and the place", async (sql, expected) => {
    expect(await failure(sql)).toBe(expected);
  });
});

describe("the session", () => {
  test("SET, SHOW and RESET SESSION, over the configured defaults", async () => {
    const run = engine.connect();
    const shown = async () => (await rowsOf("SHOW SESSION LIKE 'small%'", run))[0].slice(1, 3);
    await run("SET SESSION small_table_coefficient = 0.01 * 5");
    expect(await shown()).toEqual(["0.05", "0.02"]);
    expect(await failure("SET SESSION small_table_coefficient = 2", run)).toMatch(
      /^INVALID_SESSION_PROPERTY line 1:39: .* from 0 to 1/,
    );
    await run("RESET SESSION small_table_coefficient");
    expect(await shown()).toEqual(["0.02", "0.02"]);
  });

  test("USE and SET TIME ZONE", async () => {
    const run = engine.connect();
    await run("USE tpch.tiny");
    await run("SET TIME ZONE INTERVAL '-90' MINUTE");
    expect(await rowsOf("SELECT current_timezone(), count(*) FROM region", run)).toEqual([["-01:30", 5]]);
    await run("SET TIME ZONE LOCAL");
    expect(await rowsOf("SELECT current_timezone()", run)).toEqual([["UTC"]]);
  });

  test("a query that outlasts query_max_run_time is stopped", async () => {
    const run = engine.connect({ properties: { query_max_run_time: "200ms" } });
    expect(await failure("SELECT max(l_comment) FROM tpch.sf1000.lineitem", run)).toMatch(/^EXCEEDED_TIME_LIMIT/);
  });

  test("prepared statements", async () => {
    const run = engine.connect({ catalog: "tpch", schema: "tiny" });
    await run("PREPARE named FROM SELECT r_name AS name, r_regionkey FROM region WHERE r_regionkey = ?");
    expect(await rowsOf("EXECUTE named USING 1 + 1", run)).toEqual([["ASIA", 2]]);
    expect(await rowsOf("DESCRIBE INPUT named", run)).toEqual([[0, "bigint"]]);
    expect(await rowsOf("DESCRIBE OUTPUT named", run)).toEqual([
      ["name", "tpch", "tiny", "region", "varchar(25)", 0, true],
      ["r_regionkey", "tpch", "tiny", "region", "bigint", 8, false],
    ]);
    expect(await failure("EXECUTE named", run)).toContain("expected 1 but found 0");
    expect(await rowsOf("EXECUTE IMMEDIATE 'SELECT ? || ''b''' USING 'a'", run)).toEqual([["ab"]]);
    await run("DEALLOCATE PREPARE named");
    expect(await failure("EXECUTE named USING 1", run)).toMatch(/^NOT_FOUND/);
  });

  test("DESCRIBE OUTPUT shows the count that ANALYZE gives", async () => {
    const run = engine.connect({ catalog: "tpch", schema: "tiny" });
    await run("PREPARE counting FROM ANALYZE region");
    expect(await rowsOf("EXECUTE counting", run)).toEqual([[5]]);
    expect(await rowsOf("DESCRIBE OUTPUT counting", run)).toEqual([["rows", "", "", "", "bigint", 8, false]]);
  });
});

describe("EXPLAIN", () => {
  const sql =
    "SELECT n_name, count(*) FROM tpch.tiny.customer JOIN tpch.tiny.nation ON c_nationkey = n_nationkey GROUP BY 1";

  test("as text, with fragments, estimates and reasons", async () => {
    expect((await rowsOf(`EXPLAIN ${sql}`))[0][0].replace(/under [\d.]+\w+/, "under the limit")).toMatchInlineSnapshot(`
      "Fragment 0, on the coordinator
        Output n_name, _col1
        Exchange gather from fragment 1  [~25 rows, 377B]

      Fragment 1, on 2 workers
        Aggregate final count(count) by n_name  [~25 rows, 377B]
        └─ Exchange repartition on n_name from fragment 2  [~25 rows, 377B]

      Fragment 2, on 2 workers
        Aggregate partial count() by n_name  [~25 rows, 377B]
        └─ Join inner on c_nationkey = n_nationkey  [~1,500 rows, 33.8kB]
           │    replicated: the build side, 377B, is under the limit and 2 times smaller than the other, 11.7kB
           ├─ Scan tpch.tiny.customer (c_nationkey)  [~1,500 rows, 11.7kB]
           └─ Exchange broadcast from fragment 3  [~25 rows, 377B]

      Fragment 3, on 2 workers
        Scan tpch.tiny.nation (n_nationkey, n_name)  [~25 rows, 377B]"
    `);
  });

  test("as JSON, in one tree", async () => {
    const flat = (node) => [node, ...node.children.flatMap(flat)];
    const nodes = flat(JSON.parse((await rowsOf(`EXPLAIN (FORMAT JSON) ${sql}`))[0][0]).root);
    expect(nodes.find(({ op }) => op === "Join")).toMatchObject({
      joinType: "inner",
      distribution: "replicated",
      estimatedRows: 1500,
      children: [
        { op: "Scan", table: "tpch.tiny.customer" },
        { op: "Exchange", kind: "broadcast" },
      ],
    });
  });

  test("with ANALYZE, each operator's rows stand beside its estimate", async () => {
    const [[text]] = await rowsOf(`EXPLAIN ANALYZE ${sql}`);
    expect(text).toMatch(/Stage 1, 2 tasks, [\d.]+m?s: 50 rows, [\d.]+kB, spooled/);
    expect(text).toMatch(
      /Join inner on c_nationkey = n_nationkey {2}\[1,500 rows, [\d.]+k?B, [\d.e-]+ms; estimated ~1,500 rows/,
    );
  });
});

test("system.runtime keeps queries and their tasks after they end", async () => {
  const run = engine.connect({ catalog: "tpch", schema: "tiny", properties: { join_distribution_type: "replicated" } });
  const { id } = (await run("SELECT count(*) FROM orders JOIN customer ON o_custkey = c_custkey")).query;
  const built = `SELECT sum(output_bytes), count(DISTINCT node_id), sum(splits) FROM system.runtime.tasks WHERE stage_id = '${id}.0'`;
  const [[bytes, nodes, splits]] = await rowsOf(built);
  expect([nodes, splits]).toEqual([2, 2]);
  // A broadcast counts once for each receiver, and the gather of the counts not at all.
  expect(await rowsOf(`SELECT state, exchanged_bytes FROM system.runtime.queries WHERE query_id = '${id}'`)).toEqual([
    ["FINISHED", 2 * bytes],
  ]);
});
