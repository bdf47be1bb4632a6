import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startEngine } from "../support/engine.ts";

const TABLES = [
  "CREATE TABLE t (k integer, j bigint) DISTRIBUTED BY (k)",
  "INSERT INTO t VALUES (1, 1), (2, 1), (3, NULL), (NULL, 2)",
];

/** Queries that tempt a rewrite, Skein's or the kernel's, to go wrong; each with its rows, in any order. */
const CASES = [
  [
    "a lateral subquery reads one constant row",
    "SELECT k FROM (VALUES 1) v(x) CROSS JOIN LATERAL (SELECT k FROM t WHERE j = x) r",
    [[1], [2]],
  ],
  [
    "a union's branch selects an outer column from another union",
    "SELECT k FROM t o WHERE 3 IN (SELECT o.k FROM (SELECT k FROM t UNION ALL SELECT j FROM t) UNION ALL SELECT j FROM t)",
    [[3]],
  ],
  [
    "grouping sets tell apart two names of one column",
    "SELECT a, b, grouping(a, b) FROM (SELECT k a, k b FROM t WHERE k = 1) GROUP BY ROLLUP (a, b)",
    [
      [null, null, 3],
      [1, 1, 0],
      [1, null, 1],
    ],
  ],
  [
    "grouping sets tell apart two equal aggregates of a WITH query",
    "WITH w AS (SELECT min(k) a, min(k) b FROM t) SELECT a, b, grouping(a, b) FROM w GROUP BY ROLLUP (a, b)",
    [
      [null, null, 3],
      [1, 1, 0],
      [1, null, 1],
    ],
  ],
  [
    "the empty grouping set of a correlated subquery owes each outer row a row",
    "SELECT k, (SELECT count(*) FROM (SELECT i.k FROM t i WHERE i.j = o.k GROUP BY ROLLUP (i.k))) FROM t o",
    [
      [1, 3],
      [2, 2],
      [3, 1],
      [null, 1],
    ],
  ],
  [
    "a global aggregate in a correlated union owes each outer row a row",
    "SELECT k, (SELECT count(*) FROM (SELECT sum(i.k) FROM t i WHERE i.j >= o.k UNION ALL SELECT 1)) FROM t o",
    [
      [1, 2],
      [2, 2],
      [3, 2],
      [null, 2],
    ],
  ],
];

const sorted = (rows) => rows.map((row) => JSON.stringify(row)).sort();

describe.each([1, 3])("on %i workers", (workers) => {
  let engine;
  beforeAll(async () => {
    engine = await startEngine({ workers });
    for (const statement of TABLES) await engine.query(statement);
  });
  afterAll(() => engine.stop());

  test.each(CASES)("%s", async (_, sql, rows) => {
    for (const mode of workers === 1 ? ["automatic"] : ["automatic", "repartitioned", "replicated"]) {
      const query = engine.connect({ properties: { join_distribution_type: mode } });
      expect(sorted((await query(sql)).rows), mode).toEqual(sorted(rows));
    }
  });
});
