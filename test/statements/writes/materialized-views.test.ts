import { afterAll, expect, test } from "vitest";
import { startEngine } from "../../support/engine.ts";
import { sessionOf } from "./warehouse.ts";

const engine = await startEngine({ workers: 2 });
afterAll(engine.stop);
const { run, rows, value, failure } = sessionOf(engine.query);

const state = async (name) =>
  (
    await rows(`SELECT freshness, last_refresh FROM system.metadata.materialized_views WHERE name = '${name}'`)
  )[0].join();

test("a view keeps its rows until it is refreshed, and says when they are stale", async () => {
  await run(
    "CREATE TABLE t AS SELECT 1 AS k, 10 AS v",
    "CREATE MATERIALIZED VIEW m AS SELECT k, sum(v) AS s FROM t GROUP BY k",
  );
  expect(await state("m")).toBe("FRESH,full");
  await run("UPDATE t SET v = 20");
  expect([await rows("TABLE m"), await state("m")]).toEqual([[[1, 10]], "STALE,full"]);
  expect(await rows("SELECT k, sum(v) AS s FROM t GROUP BY k")).toEqual([[1, 20]]);
  await run("REFRESH MATERIALIZED VIEW m");
  expect([await rows("TABLE m"), await state("m")]).toEqual([[[1, 20]], "FRESH,full"]);
  expect((await rows("DESCRIBE m")).map(([name]) => name)).toEqual(["k", "s"]);
});

test("a view that goes by names is stale once two columns have swapped theirs", async () => {
  await run("CREATE TABLE pair AS SELECT 1 a, 2 b");
  await run("CREATE MATERIALIZED VIEW first_of_pair AS SELECT a FROM pair");
  await run("REFRESH MATERIALIZED VIEW first_of_pair");
  for (const rename of ["a TO c", "b TO a", "c TO b"]) await run(`ALTER TABLE pair RENAME COLUMN ${rename}`);
  expect(await state("first_of_pair")).toMatch("STALE");
  await run("REFRESH MATERIALIZED VIEW first_of_pair");
  expect(await rows("TABLE first_of_pair")).toEqual([[2]]);
});

test("a refresh that fails leaves the old rows, and so does a CREATE OR REPLACE", async () => {
  await run(
    "CREATE TABLE d AS SELECT 1 AS n",
    "CREATE MATERIALIZED VIEW q AS SELECT 6 / n AS x FROM d",
    "INSERT INTO d VALUES 0",
  );
  expect(await failure("REFRESH MATERIALIZED VIEW q")).toMatch("DIVISION_BY_ZERO");
  expect(await failure("CREATE OR REPLACE MATERIALIZED VIEW q AS SELECT 1 / n AS y FROM d")).toMatch(
    "DIVISION_BY_ZERO",
  );
  expect([await rows("SELECT x FROM q"), await state("q")]).toEqual([[[6]], "STALE,full"]);
});

test.each([
  "DISTRIBUTED BY (b) SORTKEY (a) AS SELECT 1 AS a, 2 AS b",
  "AS SELECT 1 AS a, 2 AS b DISTRIBUTED BY (b)",
  "BACKUP NO DISTKEY (b) AUTO REFRESH NO AS SELECT 1 AS a, 2 AS b",
  "(a, b) COMMENT 'x' WITH (partitioning = ARRAY['a']) AS SELECT 1, count(*) WITH DATA DISTRIBUTED BY (b)",
])("SHOW CREATE gives back a view that is %s", async (rest) => {
  await run(`CREATE OR REPLACE MATERIALIZED VIEW laid ${rest}`);
  const shown = await value("SHOW CREATE MATERIALIZED VIEW laid");
  expect(shown).toMatch(/(DISTRIBUTED BY|DISTKEY) \(b\)/);
  await run("DROP MATERIALIZED VIEW laid", shown);
  expect(await value("SHOW CREATE MATERIALIZED VIEW laid")).toBe(shown);
});

test.each([
  "INSERT INTO fixed VALUES 2",
  "UPDATE fixed SET n = 2",
  "DELETE FROM fixed",
  "MERGE INTO fixed USING (VALUES 1) s (n) ON true WHEN MATCHED THEN DELETE",
  "TRUNCATE fixed",
  "ALTER TABLE fixed ADD COLUMN m integer",
  "DROP TABLE fixed",
  "DROP VIEW fixed",
  "CREATE OR REPLACE TABLE fixed AS SELECT 2 AS n",
  "CREATE OR REPLACE VIEW fixed AS SELECT 2 AS n",
])("%s is refused", async (sql) => {
  await run("CREATE MATERIALIZED VIEW IF NOT EXISTS fixed AS SELECT 1 AS n");
  expect(await failure(sql)).toMatch(/materialized view/i);
  expect(await rows("TABLE fixed")).toEqual([[1]]);
});

test.each(["GRACE PERIOD INTERVAL '1' HOUR", "AUTO REFRESH YES", "PARTITION BY LIST (n)"])(
  "%s is refused by name",
  async (option) => {
    expect(await failure(`CREATE MATERIALIZED VIEW g ${option} AS SELECT 1 AS n`)).toMatch(`NOT_SUPPORTED`);
  },
);

test("it sees a view under it replaced, and another table take a name", async () => {
  await run(
    "CREATE TABLE a AS SELECT 1 AS n",
    "CREATE TABLE b AS SELECT 2 AS n",
    "CREATE VIEW v AS SELECT n + 10 AS n FROM a",
  );
  await run("CREATE MATERIALIZED VIEW over_both AS SELECT n FROM v UNION ALL SELECT n FROM b");
  for (const [change, sum] of [
    [["CREATE OR REPLACE VIEW v AS SELECT n + 20 AS n FROM a"], 23],
    [["ALTER TABLE b RENAME TO old_b", "CREATE TABLE b AS SELECT 3 AS n"], 24],
  ]) {
    await run(...change);
    expect(await state("over_both")).toBe("STALE,full");
    await run("REFRESH MATERIALIZED VIEW over_both");
    expect(await value("SELECT sum(n) FROM over_both")).toBe(sum);
  }
});

test.each([
  ["SELECT count(*) AS x FROM tpch.tiny.nation", "UNKNOWN,full"],
  ["SELECT now() AS x FROM a", "FRESH,full"],
  ["SELECT random() AS x FROM a", "FRESH,full"],
  ['SELECT "$path" AS x FROM a', "FRESH,full"],
  ["SELECT n FROM a", "FRESH,incremental"],
])("with no change in the warehouse, %s is then %s", async (query, expected) => {
  await run(`CREATE OR REPLACE MATERIALIZED VIEW again AS ${query}`, "REFRESH MATERIALIZED VIEW again");
  expect(await state("again")).toBe(expected);
});

test("refreshes that race with each other and with inserts count every row once", async () => {
  await run("CREATE TABLE raced (n integer)", "CREATE MATERIALIZED VIEW all_raced AS TABLE raced");
  const work = (n) =>
    sessionOf(engine.connect()).run(`INSERT INTO raced VALUES ${n}`, "REFRESH MATERIALIZED VIEW all_raced");
  await Promise.all([1, 2, 3, 4].map(work));
  expect([await rows("TABLE all_raced ORDER BY n"), await state("all_raced")]).toEqual([
    [[1], [2], [3], [4]],
    expect.stringMatching("FRESH"),
  ]);
});

test("a refresh in a transaction misses no row that another commits meanwhile", async () => {
  await run("CREATE TABLE late (n integer)", "CREATE MATERIALIZED VIEW all_late AS TABLE late");
  const own = sessionOf(engine.connect());
  await own.run("START TRANSACTION", "INSERT INTO late VALUES 1", "REFRESH MATERIALIZED VIEW all_late");
  await run("INSERT INTO late VALUES 2");
  expect(await rows("TABLE all_late")).toEqual([]);
  await own.run("COMMIT");
  expect([await rows("TABLE all_late"), await state("all_late")]).toEqual([[[1]], "STALE,full"]);
  await run("REFRESH MATERIALIZED VIEW all_late");
  expect(await rows("TABLE all_late ORDER BY n")).toEqual([[1], [2]]);
});
