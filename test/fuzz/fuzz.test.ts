import { expect, test } from "vitest";
import { PLAIN } from "../../fuzz/configurations.ts";
import { Engines } from "../../fuzz/engines.ts";
import { askJudge, check, scriptOf } from "../../fuzz/failures.ts";
import { randomQuery } from "../../fuzz/generator/queries.ts";
import { randomTables } from "../../fuzz/generator/tables.ts";
import { Random } from "../../fuzz/random.ts";
import { fuzz } from "../../fuzz/runner.ts";
import { schemaAt, statementsBetween } from "../../fuzz/schemas.ts";
import { shrink } from "../../fuzz/shrinker.ts";
import { list, optional, render, sql } from "../../fuzz/sql-tree.ts";

test("random queries give the oracle's answers on one worker and on several", { timeout: 300_000 }, async () => {
  const verdicts = [];
  for await (const verdict of fuzz({ seed: 1, queries: 80 })) {
    expect(verdict.failure && scriptOf(verdict.failure)).toBeUndefined();
    verdicts.push(verdict);
  }
  expect(verdicts.filter(({ judge, hasRows }) => judge === "oracle" && hasRows).length).toBeGreaterThan(60);
  expect(verdicts.filter(({ hasLayout }) => hasLayout).length).toBeGreaterThan(10);
});

test("a seed decides the query", () => {
  const queryOf = (seed) =>
    render(randomQuery(new Random(seed), randomTables(new Random(seed), "trino"), "trino").query);
  expect(queryOf(7)).toBe(queryOf(7));
  expect(queryOf(7)).not.toBe(queryOf(8));
});

test("a query's tables are those of the query before it, with some changes", () => {
  const [before, after] = [10, 90].map((query) => schemaAt(1, query, "trino").tables);
  const statements = after.flatMap((table, at) => statementsBetween(before[at], table));
  expect(statements).toHaveLength(16);
  expect(statements.filter((statement) => statement.startsWith("DROP TABLE"))).toEqual([]);
  expect(statementsBetween(after[0], schemaAt(1, 100, "trino").tables[0])[0]).toBe("DROP TABLE IF EXISTS t0");
});

test("a difference shrinks to the row, the change and the expression that show it", async () => {
  const columns = ["k", "j"].map((name) => ({ name, family: "integer", type: "integer" }));
  const inserts = [["1", "2", "3", "4"].map((j, k) => [String(k), j])];
  const changesOf = (name) => [
    { sql: `ALTER TABLE ${name} ADD LAYOUT l0 DISTRIBUTED BY (j)`, isPhysical: true },
    { sql: `DELETE FROM ${name} WHERE k = 0` },
    { sql: `UPDATE ${name} SET j = NULL WHERE k = 1` },
  ];
  const layout = "DISTRIBUTED BY (k)";
  const tables = ["t0", "t1"].map((name) => ({ name, columns, layout, inserts, changes: changesOf(name) }));
  // DuckDB's `greatest` skips a NULL, and Trino's does not.
  const query = sql`SELECT ${list(["k + 1", "greatest(k, j)", "j"].map(optional))} FROM t1${optional(" WHERE k < 3")}`;
  const trial = { tables, query, configuration: { ...PLAIN, distortion: 1 } };
  const engines = new Engines();
  try {
    const failure = await check(engines, trial, "oracle", await askJudge(engines, "oracle", trial));
    expect(scriptOf(await shrink(engines, failure)).split("\n")).toEqual([
      '-- skein --workers 1 --data "$(mktemp -d)" -f FILE',
      "DROP TABLE IF EXISTS t1;",
      "CREATE TABLE t1 (k integer, j integer) DISTRIBUTED BY (k);",
      "INSERT INTO t1 VALUES (1, 2);",
      "UPDATE t1 SET j = NULL WHERE k = 1;",
      "SELECT greatest(k, j) FROM t1;",
      "-- expected (oracle): 1 rows [1]",
      "-- actual: 1 rows [null]",
    ]);
  } finally {
    await engines.close();
  }
});
