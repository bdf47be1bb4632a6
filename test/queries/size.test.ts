import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { skeinContender } from "../../bench/contenders.ts";
import { SIZE_CASES, SIZE_TABLES } from "../../bench/size-cases.ts";

const TIMEOUT_MS = 300_000;

// These are real processes, so that each node has the stack and the memory that it has for a user.
describe.each([1, 3])("on %i workers", (workers) => {
  let engine;
  beforeAll(async () => {
    engine = await skeinContender(workers, [], {});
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

  test("a chain of CTEs too long to plan is refused, and the server goes on", async () => {
    const chain = SIZE_CASES.find(({ name }) => name === "chained CTEs");
    await expect(engine.run(chain.sql(5000))).rejects.toThrow("nested too deeply");
    expect((await engine.run("SELECT count(*) FROM ring")).rows).toEqual([["100"]]);
  });
});
