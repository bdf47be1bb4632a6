import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { fetchAll } from "../../src/client/client.ts";
import { pointsOf, ticksFor } from "../../src/ui/results/chart-data.ts";
import { sortRows } from "../../src/ui/results/sorting.ts";
import { startCluster } from "../support/cluster.ts";

let cluster;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster?.stop());

test.each([
  ["trino", "bigint", "9007199254740993|9007199254740992|-9007199254740993|-9007199254740992|10|9"],
  ["trino", "decimal(38, 20)", "1.00000000000000000002|1.00000000000000000001|-0.5|-10|9"],
  ["trino", "double", "NaN|Infinity|-Infinity|1e30|2e-7|-3|9"],
  ["trino", "varchar", "b|a|B|10|9|é|😀|～|"],
  ["trino", "boolean", "true|false"],
  ["trino", "date", "2020-01-02|0099-12-31|1969-01-01|1999-01-01"],
  ["trino", "time", "10:00:00|09:00:00.5|09:00:00"],
  ["trino", "timestamp(6)", "2020-01-01 00:00:00.000002|2020-01-01 00:00:00.000001|1960-01-01 10:00:00"],
  [
    "trino",
    "timestamp with time zone",
    "2020-01-01 00:00:00 America/New_York|2020-01-01 03:00:00 UTC|2020-01-01 04:00:00 +05:30|2020-01-01 01:00:00 -00:30",
  ],
  ["postgresql", "numeric", "1.5|10|9.25|-2"],
  ["postgresql", "date", "infinity|-infinity|0044-03-15 BC|0100-01-01 BC|2020-01-01"],
  ["postgresql", "timestamptz", "infinity|2020-01-01 00:00+00|2020-01-01 01:00+05|0044-03-15 10:00+00 BC"],
])("the grid sorts as ORDER BY does, in %s: %s", (dialect, type, values) =>
  expectOrder(
    dialect,
    values.split("|").map((value) => `CAST('${value}' AS ${type})`),
  ),
);

test("the grid sorts Trino's intervals", async () => {
  await expectOrder(
    "trino",
    [240, 26, -26, -2, 3, 48].map((hours) => `INTERVAL '${hours}' HOUR`),
  );
  await expectOrder(
    "trino",
    [120, 14, -14, -2, 22, 3].map((months) => `INTERVAL '${months}' MONTH`),
  );
});

async function expectOrder(dialect, values) {
  const client = cluster.client({ properties: { sql_dialect: dialect } });
  const sql = `SELECT v FROM (VALUES (NULL), (${values.join("), (")})) t (v)`;
  const { columns, rows } = await fetchAll(client, sql);
  for (const isDescending of [false, true]) {
    const expected = await fetchAll(client, `${sql} ORDER BY v ${isDescending ? "DESC" : "ASC"} NULLS LAST`);
    expect(sortRows(rows, columns, { column: 0, isDescending })).toEqual(expected.rows);
  }
}

test("a line over dates is in their order and to scale, with a gap for NULL", () => {
  const columns = [
    { name: "day", type: "date" },
    { name: "n", type: "bigint" },
  ];
  const rows = ['["2020-01-05",1]', '["2020-01-01",2]', '["2020-01-02",null]', "[null,3]"];
  expect(pointsOf("line", columns, rows, 0, 1).map(({ x, y }) => [x, y])).toEqual([
    [0, 2],
    [0.25, NaN],
    [1, 1],
  ]);
});

test("an axis has a few ticks that take in every value and zero", () => {
  fc.assert(
    fc.property(fc.array(fc.double({ min: -1e300, max: 1e300 })), (values) => {
      const ticks = ticksFor(values);
      const slack = (ticks.at(-1) - ticks[0]) * 1e-9 + 1e-200;
      expect(ticks.length).toBeGreaterThan(1);
      expect(ticks.length).toBeLessThan(9);
      expect([0, ...values].filter((value) => value < ticks[0] - slack || value > ticks.at(-1) + slack)).toEqual([]);
    }),
    { seed: 1 },
  );
});
