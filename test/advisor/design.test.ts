/** Second layouts, sort keys, partitions and foreign keys. */
import { expect, test } from "vitest";
import { parseStatement } from "../../src/sql/parser.ts";
import { scattered, useWarehouse } from "./warehouse.ts";

const newSchema = useWarehouse({ workers: 2 });

const NO_REPLICAS = "replication_budget = '0B'";
const BY_ORDER = "SELECT sum(quantity * total) FROM items JOIN orders ON order_id = orders.id";
const BY_CUSTOMER = "SELECT sum(total * credit) FROM orders JOIN customers ON customer = customers.id";
const BOTH = `-- weight: 30\n${BY_ORDER};\n-- weight: 10\n${BY_CUSTOMER};\n`;

let shopSession;

/** Orders are joined by their id and by their customer. Tests that change the tables undo it. */
function shop() {
  shopSession ??= newSchema().then(async (session) => {
    const { create } = session;
    const columns = `n AS id, ${scattered(1, 30_000)} AS customer, n % 977 AS total, to_hex(sha256(to_utf8(CAST(n AS varchar)))) AS note`;
    await create("orders", 60_000, columns, "DISTRIBUTED BY (id)");
    await create(
      "items",
      90_000,
      `${scattered(2, 60_000)} AS order_id, n % 7 AS quantity`,
      "DISTRIBUTED BY (order_id)",
    );
    await create("customers", 30_000, "n - 1 AS id, n % 89 AS credit", "DISTRIBUTED BY (id)");
    return session;
  });
  return shopSession;
}

const local = ({ statements }) => statements.map((statement) => statement.replace(/(warehouse\.)?s\d+\./g, ""));

test("a table that is joined on two keys gets a narrow layout for the second, which is dropped once it is unused", async () => {
  const { query, advise, apply } = await shop();
  const before = await query(BY_CUSTOMER);
  const advice = await advise(BOTH, NO_REPLICAS);
  expect(local(advice)).toEqual([
    "ALTER TABLE orders ADD LAYOUT by_customer (customer, total) DISTRIBUTED BY (customer)",
  ]);
  expect(advice.of.orders.layouts[0].reasons[1]).toBe(
    "It is joined to customers 10 times, with the matching rows on the same node.",
  );
  expect(advice.of.orders.reasons[0]).toBe("It is joined to items 30 times, with the matching rows on the same node.");
  await apply(advice);
  const after = await query(BY_CUSTOMER);
  expect(after.rows).toEqual(before.rows);
  expect([after.query.exchangedBytes, advice.bytesAfter]).toEqual([0, 0]);
  const stored = Number((await query('SELECT bytes FROM "orders$layouts"')).rows[0][0]);
  expect(stored).toBeLessThanOrEqual(advice.storageBytes);
  expect(stored).toBeGreaterThan(advice.storageBytes / 2);

  const again = await advise(BOTH, NO_REPLICAS);
  expect(again).toMatchObject({ statements: [], bytesBefore: 0, storageBytes: stored });
  expect(again.of.orders.layouts).toMatchObject([{ name: "by_customer", action: "keep" }]);
  expect((await advise("", NO_REPLICAS)).statements).toEqual([]);

  const byName = await advise(`${BOTH}SELECT max(total) FROM "orders$layout_by_customer"`, NO_REPLICAS);
  expect(byName).toMatchObject({ statements: [], skipped: [] });

  const dropping = ["ALTER TABLE orders DROP LAYOUT by_customer"];
  const squeezed = await advise(BOTH, NO_REPLICAS, "storage_budget = '1kB'");
  expect(local(squeezed)).toEqual(dropping);
  expect(squeezed.notes.join()).toMatch(/will move about \S+ more than now, because not all second layouts fit/);
  const written = await advise(`${BOTH}-- weight: 5000\nINSERT INTO orders VALUES (1, 1, 1, '')`, NO_REPLICAS);
  expect(written.of.orders.layouts).toMatchObject([{ action: "drop", reasons: [expect.stringContaining("writes")] }]);
  const wider = await advise(`${BOTH}-- weight: 10\n${BY_CUSTOMER} WHERE orders.id % 2 = 0`, NO_REPLICAS);
  expect(local(wider)).toEqual([...dropping, expect.stringContaining("by_customer (id, customer, total)")]);
  const unused = await advise(BY_ORDER, NO_REPLICAS);
  expect(local(unused)).toEqual(dropping);
  await apply(unused);
});

test("a layout is not advised beyond the budget, against heavy writes, or for a statement that changes its table", async () => {
  const { advise } = await shop();
  const { storageBytes } = await advise(BOTH, NO_REPLICAS);
  const tight = await advise(BOTH, NO_REPLICAS, `storage_budget = '${storageBytes - 1}B'`);
  expect(tight).toMatchObject({ statements: [], storageBytes: 0, storageBudget: storageBytes - 1 });
  expect(tight.notes.join()).toContain("A larger storage or replication budget");
  for (const workload of [
    `${BOTH}-- weight: 100\nUPDATE orders SET total = 0 WHERE id < 30000`,
    `-- weight: 30\n${BY_ORDER};\n-- weight: 10\nDELETE FROM orders USING customers c WHERE customer = c.id AND total + credit = 1`,
  ])
    expect((await advise(workload, NO_REPLICAS)).of.orders.layouts, workload).toEqual([]);
  const elsewhere = await advise(`${BOTH}-- weight: 100\nUPDATE orders SET note = '' WHERE id < 30000`, NO_REPLICAS);
  expect(elsewhere.of.orders.layouts).toMatchObject([{ name: "by_customer" }]);
});

test("other engines get their nearest statement for a layout", async () => {
  const { advise } = await shop();
  const copyIn = async (dialect) => {
    const advice = await advise(BOTH, NO_REPLICAS, `dialect = '${dialect}'`);
    expect(advice.notes.join()).toContain("has no second layouts");
    return local(advice).filter((statement) => statement.includes("orders_by_customer"));
  };
  const select = "AS SELECT customer, total FROM orders";
  expect(await copyIn("greenplum")).toEqual([
    `CREATE MATERIALIZED VIEW orders_by_customer ${select} DISTRIBUTED BY (customer)`,
  ]);
  expect(await copyIn("redshift")).toEqual([
    `CREATE MATERIALIZED VIEW orders_by_customer DISTSTYLE KEY DISTKEY (customer) AUTO REFRESH YES ${select}`,
  ]);
  expect(await copyIn("citus")).toEqual([
    `CREATE TABLE orders_by_customer ${select}`,
    "SELECT create_distributed_table('orders_by_customer', 'customer')",
  ]);
  expect(await copyIn("iceberg")).toEqual([
    expect.stringContaining(`WITH (partitioning = ARRAY['bucket(customer, 8)']) ${select}`),
  ]);
});

test("filters of time get partitions, unless the rows lie in order already or the writes outweigh them", async () => {
  const { query, create, advise, apply } = await newSchema();
  const columns = (day) => `n AS id, DATE '2025-01-01' + CAST(${day} AS integer) AS day, n % 1000 AS amount`;
  await create("visits", 1_200_000, columns("n % 365"), "DISTRIBUTED BY (id)");
  const sql = "SELECT sum(amount), max(id) FROM visits WHERE day >= DATE '2025-03-01' AND day < DATE '2025-04-01'";
  const advice = await advise(sql);
  expect(local(advice)).toEqual(["ALTER TABLE visits SET PROPERTIES partitioning = ARRAY['month(day)']"]);
  expect(advice.bytesReadBefore / advice.bytesReadAfter).toBeCloseTo(12, 0);
  expect((await advise(`${sql};\nINSERT INTO visits SELECT * FROM visits`)).statements).toEqual([]);

  const foreign = async (dialect) => local(await advise(sql, `dialect = '${dialect}'`));
  const [greenplum] = await foreign("greenplum");
  expect(greenplum).toContain("RANGE (day) (START ('2025-01-01') END ('2026-01-01') EVERY (INTERVAL '1 month')");
  parseStatement(greenplum);
  expect(await foreign("citus")).toContain(
    "SELECT create_time_partitions('visits_partitioned', '1 month', '2026-01-01', '2025-01-01')",
  );
  expect((await foreign("iceberg"))[1]).toContain("ARRAY['month(day)', 'bucket(id, 8)']");

  const { rows } = await query(sql);
  await apply(advice);
  expect((await query(sql)).rows).toEqual(rows);
  expect(await advise(sql)).toMatchObject({ statements: [], bytesReadBefore: advice.bytesReadAfter });

  await query("CREATE TABLE arrived AS SELECT * FROM visits WHERE false DISTRIBUTED BY (id)");
  for (const month of [1, 3, 5, 7, 9, 11])
    await query(`INSERT INTO arrived SELECT id, day, amount FROM visits WHERE month(day) = ${month}`);
  const ordered = await advise(sql.replace("visits", "arrived"));
  expect(ordered.bytesReadBefore).toBeLessThan(0.4 * ordered.of.arrived.bytes);
});

test("a large table that is looked up by a column is sorted by it", async () => {
  const { create, advise } = await newSchema();
  await create(
    "readings",
    4_500_000,
    "CAST(n AS integer) AS id, CAST(n % 5000 AS smallint) AS level",
    "DISTRIBUTED BY (id)",
  );
  const sql = "SELECT max(id) FROM readings WHERE level BETWEEN 10 AND 20";
  expect(local(await advise(sql, "storage_budget = '0B'"))).toEqual(["ALTER TABLE readings ALTER SORTKEY (level)"]);
  expect(local(await advise(sql, "dialect = 'redshift'"))).toContain("ALTER TABLE readings ALTER SORTKEY (level)");
});

test("without a workload, foreign keys stand for the joins", async () => {
  const { query, advise, apply } = await newSchema();
  await query('CREATE TABLE "Bills" (id bigint PRIMARY KEY, payer bigint)');
  await query('CREATE TABLE lines (id bigint, bill bigint REFERENCES "Bills" (id)) DISTRIBUTED BY (id)');
  await query('INSERT INTO "Bills" SELECT n, n FROM generate_series(1, 20000) AS s (n)');
  await query("INSERT INTO lines SELECT n, 1 + n % 20000 FROM generate_series(1, 40000) AS s (n)");
  const advice = await advise("");
  expect(local(advice)).toEqual(["ALTER TABLE lines SET DISTRIBUTED BY (bill)"]);
  expect(advice).toMatchObject({
    workload: "none",
    notes: expect.arrayContaining([expect.stringContaining("foreign keys")]),
  });
  expect(advice.of.lines.reasons[0]).toMatch(/^It is joined to bills by a foreign key/i);
  await apply(advice);
  expect((await advise("")).statements).toEqual([]);
});

test("Trino's dialect finds a layout and a table's metadata whatever their case", async () => {
  const { schema, query, engine, advise, apply } = await newSchema();
  const postgres = engine.connect({ schema, properties: { sql_dialect: "postgresql" } });
  await postgres('CREATE TABLE "Users" LAYOUT "by_Id" DISTRIBUTED RANDOMLY AS SELECT 1 AS id');
  expect((await query('TABLE "users$layout_by_id"')).rows).toEqual([[1]]);
  await apply(await advise("SELECT max(id) FROM users"));
  expect((await query('TABLE "Users$layouts"')).rows).toEqual([]);
});
