import { describe, expect, test } from "vitest";
import { describedCatalog, nodesIn, outlineOf, planQuery } from "../support/planning.ts";

const catalog = describedCatalog({
  customers: { rows: 1e7, columns: { id: 1e7, region: 100, name: 1e7 }, uniqueKeys: [["id"]] },
  orders: { rows: 1e8, columns: { id: 1e8, customer: 1e7, day: 1000, total: 1e5, note: 1e8 }, uniqueKeys: [["id"]] },
  items: { rows: 4e8, columns: { order_id: 1e8, price: 1e5 } },
  regions: { rows: 100, columns: { id: 100, name: 100 } },
});

const design = {
  catalog,
  workers: 4,
  layouts: { customers: ["id"], orders: ["id"], items: ["order_id"], regions: ["id"] },
  secondLayouts: {
    orders: {
      by_customer: { by: ["customer"], columns: ["id", "customer", "day", "total"] },
      by_day: { columns: ["id", "day", "total"], sortKey: ["day", "total"] },
    },
    regions: { everywhere: { by: "replicated" } },
  },
};

/** The second layouts that the plan reads, and the exchanges that move rows among workers. */
async function choice(sql, options = {}) {
  const plan = await planQuery(sql, { ...design, ...options });
  const scans = nodesIn(plan, "scan");
  expect(scans.filter(({ layouts }) => layouts)).toEqual([]);
  const layouts = scans.flatMap(({ table }) => table.secondLayout?.name ?? []);
  const moves = nodesIn(plan, "exchange").flatMap(({ type }) => (type === "gather" ? [] : [type]));
  return [...layouts, ...moves].join(" ");
}

const BY_CUSTOMER = "SELECT name, total FROM orders JOIN customers c ON customer = c.id";

test("each scan of a table gets the layout that its own join needs", async () => {
  const sql = `SELECT name, total FROM orders JOIN customers c ON customer = c.id
    UNION ALL SELECT price, total FROM orders JOIN items ON id = order_id`;
  expect(await outlineOf(sql, design)).toMatchInlineSnapshot(`
    "exchange gather
      union
        join inner colocated
          scan orders by_customer
          scan customers
        join inner colocated
          scan items
          scan orders"
  `);
});

describe("a second layout spares the exchange of", () => {
  test.each([
    ["a join", BY_CUSTOMER],
    ["a left join", "SELECT name, total FROM customers c LEFT JOIN orders ON customer = c.id"],
    ["a full join", "SELECT name, total FROM customers c FULL JOIN orders ON customer = c.id"],
    ["a semi join", "SELECT name FROM customers WHERE id IN (SELECT customer FROM orders)"],
    ["an anti join", "SELECT name FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer = c.id)"],
    ["an aggregate", "SELECT customer, day, sum(total) FROM orders GROUP BY 1, 2"],
    ["DISTINCT", "SELECT DISTINCT customer FROM orders"],
    ["a DISTINCT aggregate", "SELECT count(DISTINCT customer) FROM orders"],
    ["a window", "SELECT sum(total) OVER (PARTITION BY customer ORDER BY day) FROM orders"],
    [
      "an aggregate of a union",
      "SELECT k, count(*) FROM (SELECT customer k FROM orders UNION ALL SELECT id FROM customers) GROUP BY 1",
    ],
    [
      "the readers of a shared subplan",
      `WITH o AS (SELECT customer, total + random() AS total FROM orders)
       SELECT 1 FROM o a JOIN o b ON a.customer = b.customer AND a.total < b.total`,
    ],
  ])("%s", async (_, sql) => {
    expect(await choice(sql)).toBe("by_customer");
  });
});

describe("the table itself is read", () => {
  test.each([
    ["where it serves as well", "SELECT sum(total) FROM orders", ""],
    ["by its own key", "SELECT total, price FROM orders JOIN items ON id = order_id", ""],
    ["for a column that the layout lacks", `${BY_CUSTOMER} WHERE note > 5`, "repartition"],
    ["in place of a replicated layout that nothing joins", "SELECT count(name) FROM regions", ""],
  ])("%s", async (_, sql, expected) => {
    expect(await choice(sql)).toBe(expected);
  });

  test("without use_layouts", async () => {
    expect(await choice(BY_CUSTOMER, { session: { use_layouts: "false" } })).toBe("repartition");
  });

  test("by a join on one worker", async () => {
    expect(await choice(BY_CUSTOMER, { workers: 1 })).toBe("");
    const shared = `WITH o AS (${BY_CUSTOMER} WHERE random() < 0.5) SELECT * FROM o UNION ALL SELECT * FROM o`;
    expect(await choice(shared, { workers: 1 })).toBe("");
  });
});

describe("a replicated layout", () => {
  test("spares a broadcast", async () => {
    expect(await choice("SELECT c.id, r.name FROM customers c JOIN regions r ON region = r.id")).toBe("everywhere");
  });

  test("is not the preserved side of a join in place, where each worker would give its rows", async () => {
    const sql = "SELECT c.id, r.name FROM regions r LEFT JOIN customers c ON region = r.id";
    expect(await choice(sql)).toBe("repartition");
  });
});

describe.each([1, 4])("on %i workers, a filter reads the layout that it prunes", (workers) => {
  test.each([
    ["customer = 7", "by_customer"],
    ["customer IN (7, 8)", "by_customer"],
    ["customer > 7", ""],
    ["id = 7", ""],
    ["day BETWEEN 10 AND 20", "by_day"],
    ["day > 0", ""],
    ["total < 5", ""],
    ["day = 3 OR total = 4", ""],
  ])("%s", async (predicate, expected) => {
    expect(await choice(`SELECT total FROM orders WHERE ${predicate}`, { workers })).toBe(expected);
  });
});

test("the join order is chosen with the layouts in view", async () => {
  const sized = (rows) => ({ rows, columns: { j: rows, k: rows, v: rows } });
  const options = {
    catalog: describedCatalog({ a: sized(1e8), b: sized(1e8), c: sized(1e8), d: sized(1e8) }),
    workers: 4,
    layouts: { a: ["j"], d: ["k"] },
  };
  const sql = "SELECT a.v, b.v, c.v, d.v FROM b JOIN c ON b.k = c.j JOIN a ON a.j = b.j JOIN d ON d.k = c.k";
  const secondLayouts = { b: { by_j: { by: ["j"] } }, c: { by_k: { by: ["k"] } } };
  expect(await outlineOf(sql, { ...options, secondLayouts })).toMatchInlineSnapshot(`
    "exchange gather
      join inner repartitioned
        exchange repartition on k
          join inner colocated
            scan b by_j
            scan a
        exchange repartition on j
          join inner colocated
            scan c by_k
            scan d"
  `);
});

test("forced strategies keep their meaning", async () => {
  const forced = (mode) => ({ session: { join_distribution_type: mode, join_reordering_strategy: "none" } });
  expect(await choice(BY_CUSTOMER, forced("replicated"))).toBe("broadcast");
  expect(await choice(BY_CUSTOMER, forced("repartitioned"))).toBe("by_customer");
  const written = "SELECT name, total FROM customers c JOIN orders ON customer = c.id";
  expect(await outlineOf(written, { ...design, ...forced("automatic") })).toMatchInlineSnapshot(`
    "exchange gather
      join inner colocated
        scan customers
        scan orders by_customer"
  `);
});

test("scans that are merged read a layout only if it has the fields of both", async () => {
  const merged = (column) =>
    choice(`SELECT a.total, b.${column} FROM orders a JOIN orders b ON a.id = b.id WHERE a.customer = 7`);
  expect(await merged("day")).toBe("by_customer");
  expect(await merged("note")).toBe("");
});

test("statistics are the table's, whichever layout is read", async () => {
  const plan = await planQuery(BY_CUSTOMER, design);
  const scan = nodesIn(plan, "scan").find(({ table }) => table.secondLayout);
  expect(scan.table.handle).toEqual({ layout: "by_customer" });
  expect(plan.estimator.of(scan).rows).toBe(1e8);
});

test("a join of many tables with many layouts is planned within the budget", async () => {
  const keys = ["a", "b", "c", "d", "e"];
  const tables = Array.from({ length: 12 }, (_, at) => `t${at}`);
  const each = (value) => Object.fromEntries(tables.map((name) => [name, value]));
  const options = {
    catalog: describedCatalog(each({ rows: 1e8, columns: Object.fromEntries(keys.map((key) => [key, 1e8])) })),
    layouts: {},
    secondLayouts: each(Object.fromEntries(keys.map((key) => [key, { by: [key] }]))),
  };
  const from = tables.join(", ");
  const conditions = tables.slice(1).map((name) => `${name}.c = t0.c`);
  expect(await choice(`SELECT 1 FROM ${from} WHERE ${conditions.join(" AND ")}`, options)).toBe("c ".repeat(12).trim());
});
