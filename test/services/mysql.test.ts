import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startEngine } from "../support/engine.ts";
import { planOf } from "../support/remote.ts";
import { startMysql } from "./servers/databases.ts";

describe.each(["mariadb", "mysql"])("%s", (flavour) => {
  let server, engine, db;
  beforeAll(async () => {
    server = await startMysql(flavour);
    await server.run(
      "CREATE SCHEMA s; SET GLOBAL sql_mode = 'ANSI,PAD_CHAR_TO_FULL_LENGTH', GLOBAL sql_select_limit = 1000",
    );
    engine = await startEngine({ catalogs: [{ name: "db", connector: "mysql", properties: server.properties }] });
    db = engine.connect({ catalog: "db", schema: "s" });
  });
  afterAll(async () => {
    await engine?.stop();
    await server?.stop();
  });

  test("the advisor keeps within a table's unique keys", async () => {
    const rows = Array.from({ length: 5000 }, (_, n) => `(${n}, ${n})`);
    await server.run(`CREATE TABLE s.keyed (id bigint PRIMARY KEY, code integer); INSERT INTO s.keyed VALUES ${rows}`);
    const workload = "SELECT a.id FROM keyed a JOIN keyed b USING (code)";
    const advice = await db(`ADVISE DISTRIBUTION WITH (dialect = 'citus', format = 'json', workload = '${workload}')`);
    await server.run("DROP TABLE s.keyed");
    expect(advice.rows[0][0]).toContain("is not part of the unique key");
  });

  test("maps each type, whatever the server's settings", async () => {
    const columns = [
      ["tinyint(1)", "2", "tinyint", 2],
      ["tinyint unsigned", "255", "smallint", 255],
      ["int(6) zerofill", "42", "bigint", 42],
      ["bigint unsigned", "18446744073709551615", "decimal(20,0)", "18446744073709551615"],
      ["bit(1)", "1", "boolean", true],
      ["bit(9)", "257", "bigint", 257],
      ["float", "16777216", "real", 16777216],
      ["double(5,2)", "1.25", "double", 1.25],
      ["year", "2024", "smallint", 2024],
      ["enum('z','a')", "'z'", "varchar", "z"],
      ["set('z','a')", "'a,z'", "varchar", "z,a"],
      ["varchar(3) CHARACTER SET latin1", "'é€'", "varchar(3)", "é€"],
      ["text", "'a\\0b'", "varchar", "a\0b"],
      ["char(3)", "'a'", "char(3)", "a  "],
      ["binary(2)", "'a'", "varbinary", "YQA="],
      ["datetime(2)", "'2024-02-03 04:05:06.78'", "timestamp(2)", "2024-02-03 04:05:06.78"],
      ["timestamp NULL", "'2024-02-03 05:30:00'", "timestamp(0) with time zone", "2024-02-03 00:00:00 UTC"],
    ];
    await server.run(`CREATE TABLE s.kinds (${columns.map(([type], index) => `c${index} ${type}`)});
      INSERT INTO s.kinds VALUES (${columns.map(([, value]) => value)})`);
    await db("INSERT INTO kinds SELECT * FROM kinds");
    const { types, rows } = await db("SELECT * FROM kinds");
    expect(types).toEqual(columns.map(([, , type]) => type));
    expect(rows).toEqual(Array(2).fill(columns.map(([, , , value]) => value)));
    const sql =
      "SELECT count(*) FROM kinds WHERE c1 - 256 < 0 AND c3 - c3 - 1 < 0 AND c4 AND c7 <> 1.251e0 AND c8 <> 24 AND c9 > 'a'";
    expect((await db(sql)).rows).toEqual([[2]]);
  });

  test("refuses what does not fit, in both directions", async () => {
    await server.run(
      "CREATE TABLE s.odd (span time, wide decimal(60,2), place point, x double); INSERT INTO s.odd (span) VALUES ('30:00:00')",
    );
    await expect(db("SELECT span FROM odd")).rejects.toThrow("time(0) cannot: '30:00:00'");
    await expect(db("SELECT wide FROM odd")).rejects.toThrow("decimal-default-scale");
    await expect(db("SELECT place FROM odd")).rejects.toThrow("its type, point,");
    await expect(db("INSERT INTO odd (x) VALUES 1e0, nan()")).rejects.toThrow("Column 'x' cannot hold NaN");
    expect((await db("SELECT count(*) FROM odd")).rows).toEqual([[1]]);
  });

  test("does not write to a table that could keep half of the rows", async () => {
    await server.run("CREATE TABLE s.loose (a int) ENGINE = MyISAM");
    await expect(db("INSERT INTO loose VALUES (1)")).rejects.toThrow("MyISAM, which cannot undo");
  });

  test("tells long texts apart by their last character", async () => {
    for (const [table, length] of [
      ["short", 500],
      ["long", 5000],
    ]) {
      await server.run(`CREATE TABLE s.${table}_text (t varchar(${length + 1})) CHARACTER SET utf8mb4`);
      await db(
        `INSERT INTO ${table}_text SELECT rpad('', ${length}, '😀') || tail FROM (VALUES 'b', 'c', 'a') v (tail)`,
      );
      expect((await db(`SELECT count(*) FROM (SELECT DISTINCT t FROM ${table}_text)`)).rows).toEqual([[3]]);
      expect((await db(`SELECT substr(t, -1) FROM (SELECT t FROM ${table}_text ORDER BY t LIMIT 1)`)).rows).toEqual([
        ["a"],
      ]);
    }
  });

  test("keeps a join for which the server has no index", async () => {
    await db("CREATE TABLE customer AS SELECT * FROM tpch.tiny.customer");
    const sql = "SELECT count(*) FROM customer a JOIN customer b ON a.c_custkey = b.c_custkey";
    expect((await db(sql)).rows).toEqual([[1500]]);
    expect((await planOf(db, sql)).local).toContain("Join");
  });
});
