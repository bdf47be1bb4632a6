import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startSkeinCluster } from "../../bench/engines.ts";
import { each, SIZE_CASES, SIZE_TABLES } from "../../bench/size-cases.ts";

const TIMEOUT_MS = 300_000;

// These are real processes, so that each node has the stack and the memory that it has for a user.
describe.each([1, 3])("on %i workers", (workers) => {
  let engine;
  beforeAll(async () => {
    engine = await startSkeinCluster(workers, [], {});
    for (const statement of SIZE_TABLES) await engine.run(statement);
  });
  afterAll(() => engine.close());

  test.for(SIZE_CASES)("$fullSize $name", { timeout: TIMEOUT_MS }, async ({ fullSize, setup, sql, answer }) => {
    for (const statement of setup?.(fullSize) ?? []) await engine.run(statement);
    expect((await engine.run(sql(fullSize))).rows).toEqual([answer(fullSize).map(String)]);
  });

  const nested = (depth, select) => `${`${select} FROM (`.repeat(depth)}SELECT k FROM ring${")".repeat(depth)}`;

  test("a filter is not copied into each use of a column that every level reads twice", async () => {
    const { rows } = await engine.run(`SELECT k FROM (${nested(60, "SELECT greatest(k, k) AS k")}) WHERE k = 7`);
    expect(rows).toEqual([["7"]]);
  });

  test("subqueries nest up to the limit, and are refused by name past it", async () => {
    const { rows } = await engine.run(`SELECT min(k) FROM (${nested(190, "SELECT k + 1 AS k")})`);
    expect(rows).toEqual([["190"]]);
    await expect(engine.run(nested(600, "SELECT k"))).rejects.toThrow(/200/);
  });

  test("a chain of operators is planned up to the limit, and is refused by name past it", async () => {
    const explain = (length) => engine.run(`EXPLAIN SELECT k${" + k".repeat(length)} FROM ring`);
    expect(String((await explain(1000)).rows)).toContain("ring");
    await expect(explain(1001)).rejects.toThrow("more than 1000 operators");
  });

  const only = async (sql) => (await engine.run(sql)).rows[0].map(Number);
  const chained = (count, first, next) =>
    `WITH w0 AS (${first}), ${each(count, ", ", (i) => `w${i + 1} AS (${next(`w${i}`)})`)}`;

  test.for([
    ["grouped", "SELECT sum(s) FROM (SELECT k, sum(v) AS s FROM w40 GROUP BY k)", 100],
    [
      "joined and grouped",
      "SELECT sum(s) FROM (SELECT next, sum(v) AS s FROM w40 JOIN ring USING (k) GROUP BY next)",
      100,
    ],
    ["aggregated twice", "SELECT (SELECT sum(v) FROM w40) + (SELECT sum(v) FROM w40 WHERE k < 10)", 110],
    ["filtered by a term that may fail", "SELECT sum(v) FROM w40 WHERE 1 / v = 0", 100],
    ["filtered and cut", "SELECT v FROM w40 WHERE v > 0 ORDER BY v LIMIT 1", 1],
  ])("a value that each of 40 CTEs reads twice is %s", async ([, query, rows]) => {
    const ctes = chained(40, "SELECT k, k - k + BIGINT '1' AS v FROM ring", (w) => `SELECT k, v + v AS v FROM ${w}`);
    expect(await only(`${ctes} ${query}`)).toEqual([rows * 2 ** 40]);
  });

  test("a statement that doubles with each level is refused", async () => {
    const ctes = chained(40, "SELECT next AS v", (w) => `SELECT v FROM ${w} UNION ALL SELECT v FROM ${w}`);
    await expect(engine.run(`SELECT (${ctes} SELECT max(v) FROM w40) FROM ring`)).rejects.toThrow(
      "too complex to plan",
    );
  });

  test("views that double with each level are refused", async () => {
    await engine.run("CREATE VIEW twice0 AS SELECT k FROM ring");
    const create = (i) =>
      engine.run(`CREATE VIEW twice${i + 1} AS SELECT k FROM twice${i} UNION ALL SELECT k FROM twice${i}`);
    for (let level = 0; level < 12; level++) await create(level);
    await expect(create(12)).rejects.toThrow("too complex to plan");
  });

  test("a type that doubles with each level is refused", async () => {
    const ctes = chained(40, "SELECT k AS v FROM ring", (w) => `SELECT row(v, v) AS v FROM ${w}`);
    await expect(engine.run(`${ctes} SELECT count(DISTINCT v) FROM w40`)).rejects.toThrow("more than 10000 parts");
  });

  test("a deep expression is computed in parts, each behind its guards", async () => {
    const casts = each(200, "", (i) => (i % 2 ? "::bigint" : "::varchar"));
    const quotient = `(100 / k)${casts}`;
    expect(await only(`SELECT sum(k${casts}) FROM ring`)).toEqual([4950]);
    expect(await only(`SELECT count(*) FROM ring WHERE k <> 0 AND ${quotient} >= 10`)).toEqual([10]);
    expect(await only(`SELECT max(CASE WHEN k <> 0 THEN ${quotient} END) FROM ring`)).toEqual([100]);
    expect(await only(`SELECT max(${quotient}) FILTER (WHERE k <> 0) FROM ring`)).toEqual([100]);
  });

  test("130,000 items of IN keep the logic of NULL", async () => {
    const evens = each(130_000, ",", (i) => 2 * i);
    const counts = (test) =>
      only(`SELECT count_if(t), count_if(NOT t), count_if(t IS NULL) FROM (SELECT ${test} AS t FROM ring)`);
    expect(await only(`SELECT count(*) FROM ring WHERE k IN (${evens})`)).toEqual([50]);
    expect(await counts(`nullif(k, 0) NOT IN (${evens})`)).toEqual([50, 49, 1]);
    expect(await counts(`k IN (${evens}, NULL)`)).toEqual([50, 0, 50]);
    expect(await only(`SELECT count(*) FROM ring WHERE contains(ARRAY[${evens}], k)`)).toEqual([50]);
  });

  test("many rows of VALUES have the values that a few have", async () => {
    const row = (i) =>
      i % 5 === 4
        ? `(${each(11, ", ", () => "NULL")})`
        : `(${i % 5}, ${i % 5}.25, nan(), 'it''s ${i % 5}', X'0${i % 5}ff', TIMESTAMP '2024-03-0${(i % 5) + 1} 10:00:00.5 Europe/Oslo',
            JSON '{"a": ${i % 5}}', ARRAY[${i % 5}, 1], ${i % 2 === 0}, INTERVAL '${i % 5}' DAY, CAST('${i % 5}' AS char(3)))`;
    const distinct = async (count) =>
      (await engine.run(`SELECT DISTINCT * FROM (VALUES ${each(count, ",", row)}) ORDER BY 1, 9`)).rows;
    expect(await distinct(3000)).toEqual(await distinct(10));
  });

  test("many rows of VALUES keep the length of each text", async () => {
    const padding = each(98, ", ", () => "1");
    const row = (i) =>
      `(length(CAST(reverse('abcdef') AS varchar(${2 + (i % 2)}))), typeof('${"a".repeat(2 + (i % 2))}'), ${padding})`;
    const { rows } = await engine.run(
      `SELECT DISTINCT a, b FROM (VALUES ${each(202, ",", row)}) t (a, b, ${each(98, ", ", (i) => `c${i}`)}) ORDER BY 1`,
    );
    expect(rows).toEqual([
      ["2", "varchar(2)"],
      ["3", "varchar(3)"],
    ]);
  });

  test("a long IN is recognized where it is written again", async () => {
    const isLow = `k IN (${each(20_001, ",", (i) => 9 - i)})`;
    const isHigh = `k IN (${each(20_001, ",", (i) => 80 + i)})`;
    const counts = async (sql) => (await engine.run(sql)).rows.map((row) => Number(row.at(-1)));
    expect(await counts(`SELECT ${isLow}, ${isHigh}, count(*) FROM ring GROUP BY 1, 2 ORDER BY 3`)).toEqual([
      10, 20, 70,
    ]);
    expect(await counts(`SELECT count(*) FROM ring GROUP BY ${isLow} HAVING ${isLow}`)).toEqual([10]);
    expect(await counts(`SELECT DISTINCT if(${isLow}, 1, 2) FROM ring ORDER BY if(${isLow}, 1, 2)`)).toEqual([1, 2]);
  });

  test("a deep expression is both the argument and the order of a DISTINCT aggregate", async () => {
    const deep = `k${" + next".repeat(40)}`;
    expect(await only(`SELECT array_agg(DISTINCT ${deep} ORDER BY ${deep} DESC)[1] FROM ring WHERE k < 2`)).toEqual([
      81,
    ]);
  });

  test("a syntax error after a pause of the parser is placed rightly", async () => {
    const sql = `SELECT * FROM (VALUES\n${each(60_000, ",\n", (i) => `(${i}, 'a')`)},\n(1, ))`;
    await expect(engine.run(sql)).rejects.toThrow("line 60002:5");
  });

  test("a chain of CTEs too long to plan is refused, and the server goes on", async () => {
    const chain = SIZE_CASES.find(({ name }) => name === "chained CTEs");
    await expect(engine.run(chain.sql(5000))).rejects.toThrow("nested too deeply");
    expect((await engine.run("SELECT count(*) FROM ring")).rows).toEqual([["100"]]);
  });
});
