import { describe, expect, test } from "vitest";
import { describedCatalog, nodesIn, outline, planQuery } from "../support/planning.ts";

const hot = ["bigint", { distinctValues: 1e4, mostCommon: [{ value: "1", fraction: 0.3 }] }];
const catalog = describedCatalog({
  sales: { rows: 1e7, columns: { item: 1e4, day: 1e3, shop: 1e3, kind: 3, buyer: 1e6, paid: 1e5, hot } },
  returns: { rows: 1e7, columns: { item: 1e4, paid: 1e5 } },
  buyers: { rows: 1e6, columns: { id: 1e6, name: 1e6 } },
});

const plan = (sql, layouts = {}) => planQuery(sql, { catalog, workers: 4, layouts });

/** What each repartition hashes, from the top. */
async function repartitions(sql, layouts) {
  const lines = outline(await plan(sql, layouts)).split("\n");
  return lines.flatMap((line) => line.match(/repartition on (.*)/)?.[1] ?? []);
}

describe("a repartition hashes the keys that later operators share", () => {
  const ranked = (key) =>
    `SELECT rank() OVER (PARTITION BY ${key} ORDER BY sum(paid)) FROM sales GROUP BY ${key}, day, shop`;
  test.each([
    ["a window over groups", ranked("item"), ["item"]],
    [
      "groups of groups",
      "SELECT max(s) FROM (SELECT item, day, sum(paid) s FROM sales GROUP BY item, day, shop) GROUP BY item, day",
      ["item, day"],
    ],
    [
      "two windows",
      "SELECT sum(paid) OVER (PARTITION BY item, day), sum(paid) OVER (PARTITION BY item, shop) FROM sales",
      ["item"],
    ],
    ["a DISTINCT aggregate", "SELECT count(DISTINCT paid) FROM sales GROUP BY item, day", ["item, day"]],
    [
      "a join of groups",
      "SELECT day, paid FROM (SELECT DISTINCT item, day FROM sales) JOIN returns USING (item)",
      ["item", "item"],
    ],
    ["unless they have few values", ranked("kind"), ["kind", "kind, day, shop"]],
    ["unless one value is hot", ranked("hot"), ["hot", "hot, day, shop"]],
    [
      "unless little would move later",
      "SELECT max(s) FROM (SELECT shop, sum(paid) s FROM sales GROUP BY item, day, shop) GROUP BY shop",
      ["shop", "item, day, shop"],
    ],
    [
      "however little, if they have very many values",
      "SELECT max(s) FROM (SELECT buyer, sum(paid) s FROM sales GROUP BY buyer, day HAVING sum(paid) = 7) GROUP BY buyer",
      ["buyer"],
    ],
  ])("%s", async (_, sql, expected) => {
    expect(await repartitions(sql)).toEqual(expected);
  });
});

describe("the merged key of a full join", () => {
  const layouts = { sales: ["item"], returns: ["item"] };
  const grouped = (key, on = "s.item = r.item") =>
    `SELECT count(*) FROM sales s FULL JOIN returns r ON ${on} GROUP BY ${key}`;
  test.each([
    "SELECT count(*) FROM sales FULL JOIN returns USING (item) GROUP BY item",
    grouped("coalesce(r.item, s.item)"),
    grouped("CASE WHEN s.item IS NOT NULL THEN s.item ELSE r.item END"),
  ])("is grouped in place: %s", async (sql) => {
    expect(await repartitions(sql, layouts)).toEqual([]);
  });

  test.each(["s.item", "coalesce(s.item, r.paid)", "coalesce(s.item, r.item, 0)"])("is not %s", async (key) => {
    expect(await repartitions(grouped(key), layouts)).toHaveLength(1);
  });

  test("is not in place where a padded row has a key", async () => {
    const sql = grouped("coalesce(coalesce(s.item, 0), r.item)", "coalesce(s.item, 0) = r.item");
    expect(await repartitions(sql, layouts)).toHaveLength(2);
  });
});

test("rows that are hashed by the table of a grouping key are grouped before they move", async () => {
  const sql = "SELECT name, day FROM sales JOIN buyers ON buyer = id GROUP BY 1, 2";
  const hasPartialStep = async (key) =>
    nodesIn(await plan(sql, { sales: [key], buyers: "replicated" }), "aggregate").some(({ partial }) => partial);
  expect(await hasPartialStep("buyer")).toBe(true);
  expect(await hasPartialStep("item")).toBe(false);
});

describe("the side that a join only searches moves its distinct rows", () => {
  const groupings = async (sql, layouts) => nodesIn(await plan(sql, layouts), "aggregate").length;
  test.each([
    "SELECT id FROM buyers WHERE id IN (SELECT item FROM sales)",
    "SELECT id FROM buyers WHERE NOT EXISTS (SELECT 1 FROM sales WHERE item = id AND kind < id)",
    "SELECT id NOT IN (SELECT item FROM sales) FROM buyers",
  ])("%s", async (sql) => {
    expect(await repartitions(sql, { buyers: ["id"] })).toEqual(["item"]);
    expect(outline(await plan(sql, { buyers: ["id"] }))).toMatch(/aggregate partial.*\n\s*scan sales/);
  });

  test.each([
    ["it is in place", "item = id", { sales: ["item"], buyers: ["id"] }],
    ["its rows hardly repeat", "buyer = id", {}],
    ["each pair has its own chance to match", "item = id AND random() * id < kind", {}],
  ])("unless %s", async (_, condition, layouts) => {
    expect(
      await groupings(`SELECT id FROM buyers WHERE EXISTS (SELECT 1 FROM sales WHERE ${condition})`, layouts),
    ).toBe(0);
  });
});
