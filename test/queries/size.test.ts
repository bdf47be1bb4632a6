import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { SIZE_CASES, SIZE_TABLES } from "../../bench/size-cases.ts";
import { startEngine } from "../support/engine.ts";

const TIMEOUT_MS = 300_000;

describe.each([1, 3])("on %i workers", (workers) => {
  let engine;
  beforeAll(async () => {
    engine = await startEngine({ workers });
    for (const statement of SIZE_TABLES) await engine.query(statement);
  });
  afterAll(() => engine.stop());

  test.for(SIZE_CASES)("$fullSize $name", { timeout: TIMEOUT_MS }, async ({ fullSize, setup, sql, answer }) => {
    for (const statement of setup?.(fullSize) ?? []) await engine.query(statement);
    expect((await engine.query(sql(fullSize))).rows).toEqual([answer(fullSize)]);
  });

  const nested = (depth, select) => `${`${select} FROM (`.repeat(depth)}SELECT k FROM ring${")".repeat(depth)}`;

  test("a filter is not copied into each use of a column that every level reads twice", async () => {
    const { rows } = await engine.query(`SELECT k FROM (${nested(60, "SELECT greatest(k, k) AS k")}) WHERE k = 7`);
    expect(rows).toEqual([[7]]);
  });

  test("subqueries nest up to the limit, and are refused by name past it", async () => {
    const { rows } = await engine.query(`SELECT min(k) FROM (${nested(190, "SELECT k + 1 AS k")})`);
    expect(rows).toEqual([[190]]);
    await expect(engine.query(nested(600, "SELECT k"))).rejects.toThrow(/200/);
  });
});
