import { afterAll, beforeAll, expect, test } from "vitest";
import { startEngine } from "../support/engine.ts";

let engine;

beforeAll(async () => {
  engine = await startEngine({ workers: 2 });
  const table = (name, key) =>
    `CREATE TABLE ${name} AS SELECT ${key} AS k, n % 7 AS j FROM UNNEST(sequence(1, 2000)) t(n) DISTRIBUTED BY (k)`;
  await engine.query(table("a", "nullif(n % 200, 0)"));
  await engine.query(table("b", "nullif(n % 200 + 100, 100)"));
});

afterAll(() => engine.stop());

test("a full join's merged key has one group for the NULLs of both sides", async () => {
  const groups = "SELECT k, count(*) n FROM a FULL JOIN b USING (k) GROUP BY k";
  const { rows } = await engine.query(`SELECT count(*), max(n) FILTER (WHERE k IS NULL) FROM (${groups})`);
  expect(rows.flat().map(Number)).toEqual([300, 20]);
});

test("groups that were hashed on a later window's key alone are whole", async () => {
  const ranks = "SELECT rank() OVER (PARTITION BY m ORDER BY j) r FROM (SELECT k + 1 m, j FROM a) GROUP BY m, j";
  const { rows } = await engine.query(`SELECT count(*), sum(r) FROM (${ranks})`);
  expect(rows.flat().map(Number)).toEqual([1400, 5600]);
});
