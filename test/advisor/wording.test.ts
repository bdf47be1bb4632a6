/** The advisor claims no more than it knows. */
import { expect, test } from "vitest";
import { formatEstimate, formatList } from "../../src/advisor/figures.ts";
import { skewObjection } from "../../src/advisor/keys/objections.ts";
import { describeSkew, isSkewed, nodesToDraw } from "../../src/advisor/skew.ts";
import { useWarehouse } from "./warehouse.ts";

const newSchema = useWarehouse();

test("estimates are rounded, and an empty node is named in place of a ratio", () => {
  expect([3, 57, 15_057].map(formatEstimate)).toEqual(["3", "about 57", "about 15,000"]);
  expect([["a"], ["a", "b", "c"], [..."abcde"]].map(formatList)).toEqual(["a", "a, b and c", "a, b, c and 2 more"]);
  expect(
    [
      [9000, 0, 0],
      [0, 0],
      [104, 100],
    ].map((rows) => describeSkew(rows)),
  ).toEqual(["2 of 3 nodes empty", "no rows", "skew 1.04"]);
  expect(
    [
      [9000, 0],
      [3, 0],
      [11_000, 10_000],
    ].map(isSkewed),
  ).toEqual([true, false, false]);
  const drawn = nodesToDraw(
    Array.from({ length: 1000 }, (_, node) => node),
    4,
  );
  expect(drawn.map(([node]) => node)).toEqual([999, 998, 1, 0]);
});

test("many values are not blamed for skew by their number", () => {
  const measurement = { rows: 90_000, rowsPerNode: [36_000, 29_000, 25_000], nullShare: 0, distinct: 1003 };
  const textWith = (share) => skewObjection(measurement, [{ value: "7", share }]).text;
  expect(textWith(0.001)).toMatch(/^has about 1,000 distinct values, which the hash happens to divide unevenly/);
  expect(textWith(0.005)).toMatch(/^has some values far more often than others, such as 7, in 0.5%/);
});

test("a join is called colocated only where the plan makes it so", async () => {
  const { create, advise } = await newSchema();
  for (const name of ["a", "b"]) await create(name, 20_000, "n AS id, n % 9000 AS other", "DISTRIBUTED BY (id)");
  const regrouped = "SELECT id, rank() OVER (PARTITION BY other ORDER BY id) AS place FROM b";
  const sql = `SELECT sum(place + other) FROM a JOIN (${regrouped}) USING (id);\n-- weight: 50\nSELECT * FROM b WHERE id = 1`;
  const { layouts, of } = await advise(sql, "replication_budget = '0B'", "storage_budget = '0B'");
  expect(layouts).toEqual({ a: "BY (id)", b: "BY (id)" });
  expect(of.a.reasons[0]).toBe("It is joined once, and only the other side's rows move.");
  expect(of.b.reasons.join()).not.toContain("joined");
});

test("the runner-up adds to the reasons, an empty table is not weighed, and moving more is explained", async () => {
  const { query, create, advise } = await newSchema();
  await query("CREATE TABLE empty (id bigint, other bigint)");
  await create("lumpy", 20_000, "n % 2 AS side, n AS id", "DISTRIBUTED BY (side)");
  const workload = "SELECT max(r) FROM (SELECT sum(id) OVER (PARTITION BY side) AS r FROM lumpy); TABLE empty";
  const { tables, notes } = await advise(workload, "replication_budget = '0B'");
  for (const { reasons, runnerUp } of tables) {
    expect(reasons.join()).not.toContain(runnerUp.reason.slice("The key".length));
    expect([...reasons, runnerUp.reason].join()).not.toMatch(/\b0B\b.*rewrit|rewriting 0B|has 0 distinct/);
  }
  expect(notes.at(-1)).toMatch(/more than now, because the present distribution of lumpy cannot stay/);
});
