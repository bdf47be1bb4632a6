import { afterAll, expect, test, vi } from "vitest";
import * as optimizer from "../../src/optimizer/optimizer.ts";
import { areEquivalent } from "../../src/plan/equivalence.ts";
import { newColumn } from "../../src/plan/expression.ts";
import { BIGINT } from "../../src/types/sql-type.ts";
import { startEngine } from "../support/engine.ts";

const optimize = vi.spyOn(optimizer, "optimize");

const engine = await startEngine();
afterAll(engine.stop);

/** The rows of a statement that has been repeated until its plan is reused. */
async function repeated(query, sql) {
  await query(sql);
  await query(sql);
  optimize.mockClear();
  const { rows } = await query(sql);
  expect(optimize).not.toHaveBeenCalled();
  return rows;
}

test("a repeated statement sees new rows, and values that its plan had ruled out", async () => {
  const query = engine.connect();
  await query("CREATE TABLE prices (price decimal(18, 2))");
  await query("INSERT INTO prices VALUES 2");
  const sql = "SELECT max(price * price) FROM prices";
  expect(await repeated(query, sql)).toEqual([["4.0000"]]);
  await query("INSERT INTO prices VALUES 1000000000000000");
  expect((await query(sql)).rows).toEqual([["1000000000000000000000000000000.0000"]]);
});

test("a repeated statement follows its schema, its view and its table's columns", async () => {
  const query = engine.connect();
  for (const [schema, value] of [
    ["one", 1],
    ["two", 2],
  ]) {
    await query(`CREATE SCHEMA ${schema}`);
    await query(`CREATE TABLE ${schema}.t AS SELECT ${value} AS a`);
    await query(`CREATE VIEW ${schema}.v AS SELECT a FROM ${schema}.t`);
  }
  const sql = "SELECT * FROM t, v";
  await query("USE one");
  expect(await repeated(query, sql)).toEqual([[1, 1]]);
  await query("USE two");
  expect(await repeated(query, sql)).toEqual([[2, 2]]);
  await query("CREATE OR REPLACE VIEW v AS SELECT a + 1 AS a FROM t");
  expect(await repeated(query, sql)).toEqual([[2, 3]]);
  await query("ALTER TABLE t ADD COLUMN b integer");
  expect((await query(sql)).rows).toEqual([[2, null, 3]]);
});

test("a repeated statement follows the user, the zone, the clock and its parameters", async () => {
  const sql = "SELECT current_user, hour(from_unixtime(0)), to_unixtime(now())";
  const [[, , before]] = (await engine.connect({ user: "ann" })(sql)).rows;
  await engine.connect({ user: "ann" })(sql);
  await expect.poll(() => Date.now()).toBeGreaterThan(before * 1000 + 2);
  const [[user, hour, after]] = (await engine.connect({ user: "bo", timeZone: "Asia/Tokyo" })(sql)).rows;
  expect([user, hour, after > before]).toEqual(["bo", 9, true]);

  const query = engine.connect();
  await query("PREPARE next FROM SELECT ? + 1");
  expect(await repeated(query, "EXECUTE next USING 1")).toEqual([[2]]);
  expect((await query("EXECUTE next USING 5")).rows).toEqual([[6]]);
});

test("a change of settings is planned for anew", async () => {
  const query = engine.connect();
  const sql = "SELECT count(*) FROM tpch.tiny.nation JOIN tpch.tiny.region ON n_regionkey = r_regionkey";
  await repeated(query, sql);
  await query("SET SESSION join_reordering_strategy = 'none'");
  await query(sql);
  expect(optimize).toHaveBeenCalled();
});

test("plans are equivalent only if their ids pair off, and their handles are equal", () => {
  const planOf = (handle, pick) => {
    const columns = [newColumn("a", BIGINT), newColumn("a", BIGINT)];
    const fields = columns.map((column) => ({ column, field: "a" }));
    const root = { kind: "scan", id: columns[0].id + 2, table: { handle }, fields };
    return { root, outputs: [{ name: "a", column: columns[pick] }], orderBy: [], shared: new Map() };
  };
  expect(areEquivalent(planOf({ id: 1 }, 0), planOf({ id: 1 }, 0))).toBe(true);
  expect(areEquivalent(planOf({ id: 1 }, 0), planOf({ id: 1 }, 1))).toBe(false);
  expect(areEquivalent(planOf({ id: 1 }, 0), planOf({ id: 2 }, 0))).toBe(false);
});
