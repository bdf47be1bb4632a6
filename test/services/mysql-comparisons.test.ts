/** Pushdown on against pushdown off, for values at the edges of MySQL's types, with and without an index. */
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startEngine } from "../support/engine.ts";
import { expectSameAnswers, planOf } from "../support/remote.ts";
import { startMysql } from "./servers/databases.ts";

const RUNS = Number(process.env.SKEIN_COMPARISON_RUNS ?? 40);
const list = (text) => text.split(/,\s*/);
const quoted = (text) => list(text).map((value) => `'${value}'`);
const typed = (type, text) => quoted(text).map((value) => `${type} ${value}`);

const MOMENTS =
  "2024-01-01 00:00:00, 2024-01-01 10:00:00, 2024-01-01 10:00:00.7, 2024-01-01 10:00:01, 2024-01-02 00:00:00";
const TIMES = "00:00:00, 10:00:00, 10:00:00.7, 10:00:01, 23:59:59";

/** The columns of a family can be compared with each other, and with its constants. */
const FAMILIES = {
  moments: {
    columns: {
      date: quoted("1000-01-01, 2024-01-01, 2024-01-02, 9999-12-31"),
      datetime: quoted(`${MOMENTS}, 1000-01-01 00:00:00, 9999-12-31 23:59:59`),
      "datetime(2)": quoted(MOMENTS),
      "datetime(6)": quoted(`${MOMENTS}, 2024-01-01 10:00:00.699999`),
      timestamp: quoted(`${MOMENTS}, 1970-01-01 00:00:01, 2038-01-19 03:14:07`),
      "timestamp(3)": quoted(`${MOMENTS}, 2038-01-19 03:14:07.5`),
    },
    constants: [
      ...typed(
        "TIMESTAMP",
        `${MOMENTS}, 2024-01-01 10:00:00.3, 2024-01-01 10:00:00.699999, 2024-01-01 23:59:59.9,
        9999-12-31 23:59:59.999999, 1970-01-01 00:00:00.6, 1900-01-01 00:00:00, 2038-01-19 03:14:07.5, 2200-01-01 00:00:00,
        2024-01-01 11:00:00.7 +01:00, 2024-01-01 10:00:00.704`,
      ),
      ...typed("DATE", "2024-01-01, 2024-01-02, 0001-01-01, 9999-12-31"),
    ],
  },
  times: {
    columns: { time: quoted(TIMES), "time(1)": quoted(TIMES), "time(6)": quoted(`${TIMES}, 23:59:59.999999`) },
    constants: typed("TIME", `${TIMES}, 10:00:00.3, 10:00:00.66, 23:59:59.999999, 00:00:00.000001`),
  },
  numbers: {
    columns: {
      tinyint: list("-128, -1, 0, 1, 2, 127"),
      "tinyint unsigned": list("0, 1, 2, 255"),
      int: list("-2147483648, -1, 0, 1, 2, 24, 2024, 16777217, 2147483647"),
      "int unsigned": list("0, 1, 2, 4294967295"),
      bigint: list("-9223372036854775808, -1, 0, 2, 9007199254740992, 9007199254740993, 9223372036854775807"),
      "bigint unsigned": list("0, 1, 2, 9223372036854775807, 9223372036854775808, 18446744073709551615"),
      "decimal(4,2)": list("-99.99, -0.01, 0, 0.1, 1, 1.01, 1.5, 2, 99.99"),
      "decimal(3,0) unsigned": list("0, 1, 2, 999"),
      "decimal(30,10)": list("0.1, 1.005, 1.5, 2, 9007199254740993, 0.0000000001"),
      float: list("0, 0.1, 1.5, 16777216, 3e38"),
      "float(5,2)": list("0, 0.1, 1.01, 1.5"),
      double: list("0, 0.1, 1.005, 1.5, 2, 9007199254740992, 1e300"),
      year: list("0, 1901, 2001, 2024, 2155"),
      "bit(8)": list("0, 1, 2, 255"),
    },
    constants:
      list(`-1, 0, 1, 2, 24, 127, 128, -129, 255, 256, 2024, 2156, 1000, 100, 0.1, 0.4, -0.4, 1.5, 1.005, 1.006, 0.004, -0.004,
      99.994, 99.995, 127.4, 255.5, 2023.6, 0.00000000006, 2147483648, 4294967296, 16777217, 9007199254740993, 9223372036854775807,
      -9223372036854775808, DECIMAL '9223372036854775808', DECIMAL '18446744073709551615', DECIMAL '18446744073709551616',
      9223372036854775806.6, 0.1e0, 1.5e0, 1.005e0, 9007199254740992e0, 1e300, REAL '0.1', REAL '1.01', REAL '16777216'`),
  },
};

function queriesOf(name, { columns, constants }) {
  const column = fc.constantFrom(...Object.keys(columns).map((_, index) => `c${index}`));
  const table = fc.constantFrom(`${name}_indexed`, `${name}_indexed`, name);
  const constant = fc.constantFrom(...constants);
  const comparison = fc.constantFrom("=", "=", "<>", "<", "<=", ">", ">=", "IS NOT DISTINCT FROM");
  const sql = (texts, ...parts) => fc.tuple(...parts).map((values) => String.raw({ raw: texts }, ...values));
  const simple = fc.oneof(
    { weight: 3, arbitrary: sql`${column} ${comparison} ${constant}` },
    sql`${column} IN (${constant}, ${constant}, ${constant})`,
    sql`${column} BETWEEN ${constant} AND ${constant}`,
  );
  const predicate = fc.oneof(
    { weight: 4, arbitrary: simple },
    sql`NOT (${simple})`,
    sql`(${simple} OR ${simple} OR ${column} IS NULL)`,
  );
  return fc.oneof(
    { weight: 6, arbitrary: sql`SELECT id FROM ${table} WHERE ${predicate}` },
    sql`SELECT count(*), min(${column}), max(${column}) FROM ${table} WHERE ${predicate}`,
    sql`SELECT a.id, b.id FROM ${table} a JOIN ${table} b ON a.${column} = b.${column}`,
    sql`SELECT id FROM ${table} a WHERE NOT EXISTS (SELECT 1 FROM ${table} b WHERE a.${column} = b.${column})`,
    sql`SELECT id FROM ${table} JOIN (SELECT ${constant} v FROM tpch.tiny.region WHERE r_regionkey = 0 UNION SELECT ${constant}) ON ${column} = v`,
    sql`SELECT * FROM (SELECT ${column} v, count(*) FROM ${table} GROUP BY 1) WHERE v ${comparison} ${constant}`,
  );
}

function tablesOf(name, { columns }) {
  const entries = Object.entries(columns);
  const declared = entries.map(([type], index) => `c${index} ${type} NULL`);
  const rows = Array.from(
    { length: 40 },
    (_, id) => `(${id}, ${entries.map(([, values]) => values[id % (values.length + 1)] ?? "NULL")})`,
  );
  return `CREATE TABLE s.${name} (id int PRIMARY KEY, ${declared}); INSERT INTO s.${name} VALUES ${rows};
    CREATE TABLE s.${name}_indexed (id int PRIMARY KEY, ${declared}, ${entries.map((_, index) => `KEY (c${index})`)});
    INSERT INTO s.${name}_indexed VALUES ${rows}`;
}

describe.each(["mariadb", "mysql"])("%s", (flavour) => {
  let server, engine, on, off;
  beforeAll(async () => {
    server = await startMysql(flavour);
    const tables = Object.entries(FAMILIES).map(([name, family]) => tablesOf(name, family));
    await server.run(`CREATE SCHEMA s; SET time_zone = '+00:00', sql_mode = ''; ${tables.join(";")}`);
    engine = await startEngine({ catalogs: [{ name: "db", connector: "mysql", properties: server.properties }] });
    on = engine.connect({ catalog: "db", schema: "s", timeZone: "UTC" });
    off = engine.connect({ catalog: "db", schema: "s", timeZone: "UTC" });
    await off("SET SESSION allow_pushdown_into_connectors = false");
  });
  afterAll(async () => {
    await engine?.stop();
    await server?.stop();
  });

  test.each([
    "SELECT id FROM moments_indexed WHERE c1 = TIMESTAMP '2024-01-01 10:00:00.7'",
    "SELECT id FROM moments_indexed WHERE c4 = TIMESTAMP '2024-01-01 10:00:00.7 UTC'",
    "SELECT id FROM times_indexed WHERE c0 = TIME '10:00:00.7'",
  ])("does not round the constant of %s", async (sql) => {
    expect((await on(sql)).rows).toEqual([]);
    expect((await planOf(on, sql)).local).toEqual([]);
  });

  test("finds times in a list of mixed precision", () =>
    expectSameAnswers([off, on], "SELECT id FROM times_indexed WHERE c2 IN (TIME '10:00:00.7', TIME '10:00:00')"));

  test.each(Object.keys(FAMILIES))(
    "gives Skein's answer for random queries on %s",
    { timeout: 600_000 },
    async (name) => {
      for (const sql of fc.sample(queriesOf(name, FAMILIES[name]), { numRuns: RUNS, seed: 7 })) {
        await expectSameAnswers([off, on], sql);
      }
    },
  );

  test.each([
    "SELECT id FROM moments_indexed WHERE c1 = TIMESTAMP '2024-01-01 10:00:00'",
    "SELECT id FROM moments_indexed WHERE c4 > TIMESTAMP '2030-01-01 10:00:00.5 UTC' OR c4 < TIMESTAMP '1980-01-01 00:00:00 UTC'",
    "SELECT max(c1) FROM moments_indexed",
  ])("can use an index for %s", async (sql) => {
    const [scan] = (await planOf(on, sql)).scans;
    const plan = await server.run(`EXPLAIN FORMAT = TRADITIONAL ${scan.slice(scan.indexOf("SELECT"))}`);
    expect(plan.flat().join(" ")).toMatch(/\b(ref|range|optimized away)\b/);
  });

  describe.each([
    ["date NOT NULL", "0000-00-00"],
    ["date NULL", "2024-00-00"],
    ["date NULL", "2024-02-31"],
    ["datetime NOT NULL", "0000-00-00 00:00:00"],
    ["datetime(3) NULL", "2024-05-00 10:00:00"],
    ["timestamp NULL", "0000-00-00 00:00:00"],
    ["time NULL", "25:00:00"],
    ["time NULL", "-00:00:01"],
  ])("%s that holds %s", (type, value) => {
    const good = type.startsWith("time ") ? "TIME '10:00:00'" : "TIMESTAMP '2030-01-01 00:00:00'";
    beforeAll(() =>
      server.run(`SET sql_mode = 'ALLOW_INVALID_DATES', time_zone = '+00:00'; DROP TABLE IF EXISTS s.odd, s.odd_indexed;
        CREATE TABLE s.odd (id int PRIMARY KEY, v ${type}); INSERT INTO s.odd VALUES (1, '${value}'), (2, ${good});
        CREATE TABLE s.odd_indexed (id int PRIMARY KEY, v ${type}, KEY (v)); INSERT INTO s.odd_indexed SELECT * FROM s.odd`),
    );

    test.each(["odd", "odd_indexed"])("never computes with it in %s", async (table) => {
      for (const sql of [
        `SELECT id FROM ${table} WHERE v IS NOT NULL`,
        `SELECT id FROM ${table} WHERE v <> ${good}`,
        `SELECT id FROM ${table} WHERE NOT (v IN (${good}, NULL)) OR v = v`,
        `SELECT id FROM ${table} WHERE coalesce(v, ${good}) = ${good}`,
        `SELECT id FROM ${table} WHERE v ${value === "25:00:00" ? ">" : "<"} ${good}`,
        `SELECT count(v) FROM ${table}`,
        `SELECT count(DISTINCT v) FROM ${table}`,
        `SELECT min(v) < max(v) FROM ${table}`,
        `SELECT count(*) FROM ${table} GROUP BY v`,
        `SELECT v FROM ${table} ORDER BY v LIMIT 2`,
        `SELECT count(*) FROM ${table} a JOIN ${table} b ON a.v = b.v`,
      ]) {
        await expect(on(sql), sql).rejects.toThrow(/^Column 'v' of .* holds a/);
      }
    });

    test.each(["odd", "odd_indexed"])("lets a filter leave it out of %s", async (table) => {
      expect((await on(`SELECT id FROM ${table} WHERE v IS NULL`)).rows).toEqual([]);
      expect((await on(`SELECT count(v) FROM ${table} WHERE v = ${good}`)).rows).toEqual([[1]]);
      expect((await on(`SELECT count(v) FROM ${table} WHERE v BETWEEN ${good} AND ${good}`)).rows).toEqual([[1]]);
      expect((await on(`SELECT count(v) FROM ${table} WHERE id = 2`)).rows).toEqual([[1]]);
    });
  });
});
