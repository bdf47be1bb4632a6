/** What PostgreSQL, MariaDB and MySQL must all do. The warehouse holds the same rows, and gives the right answers. */
import fc from "fast-check";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { newSession } from "../../src/config/session.ts";
import { startEngine } from "../support/engine.ts";
import { eventually } from "../support/eventually.ts";
import { expectSameAnswers, planOf, stagedFiles } from "../support/remote.ts";
import { PASSWORD, startMysql, startPostgres } from "./servers/databases.ts";

const WORDS = [
  "fig",
  "Fig",
  "FIG",
  "fig ",
  "fíg",
  "",
  " ",
  "Zed",
  "_x",
  "9",
  "10",
  "a!b",
  "a%b",
  "a\\b",
  "it's",
  "ß",
  "ss",
  "😀",
  "ｚ",
];
const quoted = (text) => `'${text.replaceAll("'", "''")}'`;

/** Text under a collation that ignores case and accents. MySQL has no NaN and no infinities. */
const FLAVOURS = {
  postgresql: {
    start: startPostgres,
    setup: `CREATE SCHEMA s; CREATE COLLATION s.loose (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
      CREATE TABLE s.t (id integer PRIMARY KEY, n smallint, d decimal(9,2), x double precision, r real, w varchar(8),
        loose varchar(8) COLLATE s.loose, c char(5), day date, at timestamptz(3)); CREATE INDEX ON s.t (w)`,
    floats: ["nan()", "infinity()", "-infinity()"],
    slow: "CREATE VIEW s.slow AS SELECT 1 AS a FROM pg_sleep(600)",
    running: "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
  },
  ...Object.fromEntries(
    ["mariadb", "mysql"].map((flavour) => [
      flavour,
      {
        start: () => startMysql(flavour),
        setup: `CREATE SCHEMA s CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci;
          CREATE TABLE s.t (id int PRIMARY KEY, n smallint, d decimal(9,2), x double, r float, w varchar(8),
            loose varchar(8) CHARACTER SET utf16 COLLATE utf16_unicode_ci, c char(5), day date, at timestamp(3) NULL, KEY (w), KEY (loose))`,
        floats: [],
        slow: "CREATE VIEW s.slow AS SELECT sleep(600) AS a",
        running: "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'",
      },
    ]),
  ),
};

function sampleRows(floats) {
  const cycle = (values, index) => [...values, "NULL"][index % (values.length + 1)];
  const numbers = ["0e0", "1.5e0", "-2.25e0", "8e0", ...floats];
  return Array.from({ length: 60 }, (_, id) => {
    const values = [
      ...[id, cycle([-3, 0, 7, 32767], id), cycle(["0.01", "-0.02", "12.50", "7.00", "9999999.99", "-0.03"], id)],
      ...[cycle(numbers, id), cycle(["0.1e0", "16777216e0", "1.2345678e0", ...floats], id)],
      ...[0, 7, 3].map((shift) => cycle(WORDS.map(quoted), id + shift)),
      cycle(["DATE '2024-03-31'", "DATE '1999-12-31'"], id),
      cycle(
        [
          "TIMESTAMP '2024-03-30 23:30:00.123 UTC'",
          "TIMESTAMP '2024-10-27 00:30:00 UTC'",
          "TIMESTAMP '2024-10-27 01:30:00 UTC'",
        ],
        id,
      ),
    ];
    return `(${values.join(", ")})`;
  }).join(", ");
}

/** Each must be taken whole by every server. */
const TAKEN = [
  "SELECT id FROM t WHERE w = 'fig'",
  "SELECT id FROM t WHERE loose IN ('fig', 'ss', '😀') OR c = 'Fig'",
  "SELECT id FROM t WHERE loose = 'ß'",
  "SELECT id FROM t WHERE w > 'Z' AND loose <= 'fig' AND c <> 'fig'",
  "SELECT id FROM t WHERE loose LIKE 'f%' OR w LIKE 'a\\%' OR w LIKE '%!%'",
  "SELECT id FROM t WHERE NOT (x <= 2) OR r = REAL '0.1'",
  "SELECT id FROM t WHERE at > DATE '2024-03-31' AND day < current_date - INTERVAL '1' DAY",
  "SELECT id FROM t WHERE at = TIMESTAMP '2024-10-27 02:30:00 +02:00'",
  "SELECT loose, count(*), count(DISTINCT w), min(w), max(c) FROM t GROUP BY loose",
  "SELECT n, sum(d * (1 - d)), avg(d), avg(id), sum(id) FILTER (WHERE w < 'a') FROM t GROUP BY n HAVING count(*) > 1",
  "SELECT avg(d), avg(-1 * d), count(*) FROM t WHERE d IN (0.01, -0.02, -0.03) AND id < 9",
  "SELECT count(*), sum(n), max(day) FROM t WHERE id < 0",
  "SELECT DISTINCT c FROM t",
  "SELECT id FROM t ORDER BY loose DESC, id LIMIT 7",
  "SELECT id FROM t ORDER BY w NULLS FIRST, id OFFSET 2 LIMIT 7",
  "SELECT id FROM t ORDER BY day DESC NULLS FIRST, id LIMIT 7",
  "SELECT count(*) FROM (SELECT * FROM t LIMIT 5)",
  "SELECT a.id, b.w FROM t a JOIN t b ON a.n = b.id WHERE a.w <> b.w",
  "SELECT count(*), count(b.one) FROM t a LEFT JOIN (SELECT id, w AS one FROM t) b ON a.n = b.id",
  "SELECT id FROM t a WHERE NOT EXISTS (SELECT 1 FROM t b WHERE b.id = a.n AND b.w < a.w)",
];

const OTHERS = [
  "SELECT * FROM t",
  // Aggregates that nothing reads still decide how many rows there are.
  "SELECT 1 FROM (SELECT count(*) FROM t)",
  "SELECT count(*) FROM (SELECT max(d) FROM t WHERE id < 0)",
  "SELECT count(*) FROM (SELECT w, sum(d) FROM t GROUP BY w)",
  "SELECT 'k' FROM (SELECT n, min(id) m FROM t GROUP BY n) WHERE m > 1",
  "SELECT a FROM (SELECT count(*) a, sum(n) b FROM t) UNION ALL SELECT 5 FROM (SELECT min(w) FROM t)",
  "SELECT x, count(*), count(DISTINCT r) FROM t GROUP BY x",
  "SELECT n, min(x), max(x), sum(x), avg(x), max(r) FROM t GROUP BY n",
  "SELECT id FROM t ORDER BY x DESC, id LIMIT 9",
  "SELECT id FROM t WHERE x = nan() OR x IN (8, nan()) OR x < infinity()",
  "SELECT id FROM t WHERE x <> x OR x IS NOT DISTINCT FROM nan()",
  "SELECT a.id, b.id FROM t a JOIN t b ON a.x = b.x AND a.loose = b.w",
  "SELECT a.id, b.id FROM t a FULL JOIN t b ON a.id = b.n",
  "SELECT id, id IN (SELECT n FROM t) FROM t",
  "SELECT id FROM t WHERE w LIKE 'f_g' OR c LIKE 'fig__' OR w LIKE '_'",
  "SELECT id FROM t WHERE n <> 0 AND 14 / n = 2 AND upper(w) <> 'FIG'",
  "SELECT max(coalesce(at, TIMESTAMP '2030-01-01 00:00:00 Asia/Tokyo')) FROM t",
  "SELECT 3, n > 0, count(*) FROM t GROUP BY 1, 2",
];

const predicates = (() => {
  const comparison = fc.constantFrom("=", "<>", "<", "<=", ">", ">=", "IS DISTINCT FROM");
  const between = (left, right) =>
    fc.tuple(fc.constantFrom(...left), comparison, fc.constantFrom(...right)).map((parts) => parts.join(" "));
  const { predicate } = fc.letrec((tie) => ({
    predicate: fc.oneof(
      { maxDepth: 2 },
      between(["w", "loose", "c", "coalesce(w, loose)"], ["w", "loose", "c", ...WORDS.map(quoted)]),
      between(["x", "r", "n", "d", "d + n"], ["x", "r", "d", "id", "7", "1.5", "0.1e0", "nan()", "NULL"]),
      fc.tuple(tie("predicate"), fc.constantFrom("AND", "OR"), tie("predicate")).map((parts) => `(${parts.join(" ")})`),
      tie("predicate").map((inner) => `NOT (${inner})`),
    ),
  }));
  return fc.sample(predicate, { numRuns: 80, seed: 6 });
})();

describe.each(Object.entries(FLAVOURS))("%s", (_, flavour) => {
  let server, engine, db, sessions;
  beforeAll(async () => {
    server = await flavour.start();
    await server.run(flavour.setup);
    const catalog = (name, more) => ({
      name,
      connector: server.connector,
      properties: { ...server.properties, ...more },
    });
    engine = await startEngine({
      workers: 2,
      catalogs: [
        catalog("db", { "split-size": "128kB", "max-splits-per-scan": "8" }),
        catalog("denied", { "connection-password": `not-${PASSWORD}` }),
      ],
    });
    const place = { catalog: "db", schema: "s", timeZone: "Europe/Oslo" };
    db = engine.connect(place);
    const [stored, off] = [engine.connect({ timeZone: place.timeZone }), engine.connect(place)];
    await off("SET SESSION allow_pushdown_into_connectors = false");
    await stored("CREATE TABLE t AS SELECT * FROM db.s.t WITH NO DATA");
    for (const query of [stored, db]) await query(`INSERT INTO t VALUES ${sampleRows(flavour.floats)}`);
    await db("CREATE TABLE orders AS SELECT * FROM tpch.tiny.orders WITH NO DATA");
    await server.run("ALTER TABLE s.orders ADD PRIMARY KEY (o_orderkey)");
    await db("INSERT INTO orders SELECT * FROM tpch.tiny.orders");
    sessions = [stored, db, off];
  });
  afterAll(async () => {
    await engine?.stop();
    await server?.stop();
  });

  test.each(TAKEN)("takes over %s", async (sql) => {
    await expectSameAnswers(sessions, sql);
    expect((await planOf(db, sql)).local).toEqual([]);
  });

  test.each(OTHERS)("gives Skein's answer to %s", (sql) => expectSameAnswers(sessions, sql));

  test("gives Skein's answer for random predicates", async () => {
    for (const predicate of predicates)
      await expectSameAnswers(sessions.slice(0, 2), `SELECT id FROM t WHERE ${predicate}`);
  });

  test("takes nothing over when pushdown is off", async () => {
    const { local, scans } = await planOf(sessions[2], "SELECT count(*) FROM t WHERE id > 3");
    expect(local).toContain("Filter");
    expect(scans).toEqual(["db.s.t (id)"]);
  });

  test("reads a large table in several splits, each row once, and removes what it staged", async () => {
    const sql = (table) => `SELECT count(*), checksum(o_orderkey), checksum(o_comment) FROM ${table}`;
    const { rows, query } = await db(sql("orders"));
    expect(rows).toEqual((await db(sql("tpch.tiny.orders"))).rows);
    expect(query.tasks.reduce((sum, { splits }) => sum + splits, 0)).toBe(8);
    await eventually(() => expect(stagedFiles()).toEqual([]));
  });

  test("reads a row by its key in one split", async () => {
    const { query } = await db("SELECT o_comment FROM orders WHERE o_orderkey = 7");
    expect(query.tasks.reduce((sum, { splits }) => sum + splits, 0)).toBe(1);
  });

  test("estimates rows from the server's statistics", async () => {
    await server.run(server.connector === "mysql" ? "ANALYZE TABLE s.orders" : "ANALYZE s.orders");
    const { root } = JSON.parse((await db("EXPLAIN (FORMAT JSON) SELECT * FROM orders")).rows[0][0]);
    expect(root.estimatedRows).toBeGreaterThan(10_000);
    expect(root.estimatedRows).toBeLessThan(20_000);
  });

  test("sends a join's dynamic filter to the server", async () => {
    // The last row cannot be read, so the query succeeds only if the server leaves it out.
    const unreadable = server.connector === "mysql" ? "'0000-00-00'" : "'infinity'";
    await server.run(`${server.connector === "mysql" ? "SET sql_mode = '';" : ""}
      CREATE TABLE s.days (k bigint, day date); INSERT INTO s.days VALUES (1, '2020-01-01'), (900, ${unreadable})`);
    const query = engine.connect({ catalog: "db", schema: "s" });
    await query("SET SESSION join_distribution_type = 'repartitioned'");
    await query("SET SESSION join_reordering_strategy = 'none'");
    const sql = "SELECT day FROM days JOIN tpch.tiny.region ON k = r_regionkey";
    expect((await query(sql)).rows).toEqual([["2020-01-01"]]);
    await query("SET SESSION enable_dynamic_filtering = false");
    await expect(query(sql)).rejects.toThrow(
      /Column 'day' of db.s.days holds a value that date cannot: '(infinity|0000-00-00)'/,
    );
  });

  test("keeps every value through CREATE TABLE AS", async () => {
    const values = `SELECT true a, SMALLINT '-32768' b, -9223372036854775807 c, REAL '3.4028235e38' d, 4.9e-324 e,
      CAST('-0.12345678901234567890' AS decimal(38,20)) f, chr(65279) || 'a' || chr(9) || chr(10) || chr(13) || '\\n\\\\N,"''😀' g,
      CAST('' AS varchar) h, CAST('\\N' AS varchar) i, CAST('x' AS char(3)) j, X'005CFF' k, X'' l, DATE '1000-01-01' m, TIME '23:59:59.999999' n,
      TIMESTAMP '2024-03-31 02:30:00.000001' o, TIMESTAMP '2024-10-27 00:30:00.5 UTC' p, JSON '{"bb":[1,"\\n"],"c":null,"aaa":1}' q,
      rpad('a', 900000, 'é😀') "odd ""name\`"`;
    const both = `${values} UNION ALL SELECT ${Array(18).fill("NULL")}`;
    await db(`CREATE TABLE kinds AS ${both}`);
    const [stored, expected] = [await db("SELECT * FROM kinds ORDER BY a"), await db(`${both} ORDER BY a`)];
    expect(stored.rows).toEqual(expected.rows);
    expect(stored.names).toEqual(expected.names);
    expect((await db("SELECT h FROM kinds ORDER BY h")).rows).toEqual([[""], [null]]);
  });

  test("writes all rows or none", async () => {
    const count = async () => (await db("SELECT count(*) FROM orders")).rows[0][0];
    const lastRepeats = "SELECT -o_orderkey k FROM tpch.tiny.orders UNION ALL SELECT 7";
    const insert = db(`INSERT INTO orders (o_orderkey, o_comment) SELECT k, rpad('x', 79, 'x') FROM (${lastRepeats})`);
    await expect(insert).rejects.toMatchObject({ errorName: "CONSTRAINT_VIOLATION" });
    expect(await count()).toBe(15_000);
    const before = (await db("SHOW TABLES")).rows;
    await expect(db("CREATE TABLE half AS SELECT 1 / (o_orderkey - 60000) a FROM orders")).rejects.toThrow(
      "Division by zero",
    );
    const unstorable = server.connector === "mysql" ? "TIMESTAMP '1900-01-01 00:00:00 UTC'" : "chr(0)";
    await expect(db(`CREATE TABLE half AS SELECT ${unstorable} a`)).rejects.toThrow("Catalog 'db'");
    await db("EXPLAIN CREATE TABLE half AS SELECT 1 a");
    expect((await db("SHOW TABLES")).rows).toEqual(before);
  });

  test("leaves the defaults of unlisted columns to the server", async () => {
    await server.run("CREATE TABLE s.notes (id serial, kind varchar(9) DEFAULT 'plain', body text)");
    await db("INSERT INTO notes (body) VALUES ('a')");
    await db("INSERT INTO notes (body, kind) SELECT body || 'b', 'copy' FROM notes");
    expect((await db("SELECT id > 0, kind, body FROM notes ORDER BY id")).rows).toEqual([
      [true, "plain", "a"],
      [true, "copy", "ab"],
    ]);
    await expect(db("INSERT INTO notes (kind) VALUES (DEFAULT)")).rejects.toThrow("leave the column out");
    await expect(db("INSERT INTO notes (bdy) VALUES ('a')")).rejects.toThrow("Did you mean 'body'");
  });

  test("makes schemas and tables, drops tables, and refuses the rest by name", async () => {
    await db("CREATE SCHEMA more");
    await db("CREATE SCHEMA IF NOT EXISTS more");
    await db("CREATE TABLE more.a (k integer PRIMARY KEY, v date NOT NULL)");
    await expect(db("CREATE TABLE more.a (k integer)")).rejects.toMatchObject({ errorName: "TABLE_ALREADY_EXISTS" });
    await expect(db("INSERT INTO more.a VALUES (1, NULL)")).rejects.toMatchObject({
      errorName: "CONSTRAINT_VIOLATION",
    });
    await expect(db("CREATE TABLE more.b AS SELECT MAP(ARRAY[1], ARRAY[2]) m")).rejects.toThrow(
      "type map(integer, integer) of column 'm'",
    );
    await expect(db("DELETE FROM more.a")).rejects.toMatchObject({ errorName: "NOT_SUPPORTED" });
    await db("DROP TABLE more.a");
    expect((await db("SHOW TABLES FROM more")).rows).toEqual([]);
  });

  test("finds names that the server spells with capitals", async () => {
    const spelled = (sql) => (server.connector === "mysql" ? sql.replaceAll('"', "`") : sql);
    await server.run(spelled('CREATE SCHEMA "Sales"; CREATE TABLE "Sales"."Été" ("UnitPrice" int)'));
    await db('INSERT INTO sales."été" VALUES (4)');
    expect((await db('SELECT unitprice FROM sales."été"')).rows).toEqual([[4]]);
    await server.run(spelled('CREATE TABLE "Sales"."ÉTÉ" (a int)'));
    await expect(db('SELECT * FROM sales."été"')).rejects.toThrow("differ only in letter case");
  });

  test("stops the server's work when the query is cancelled", async () => {
    await server.run(flavour.slow);
    const query = engine.coordinator.submit("SELECT * FROM db.s.slow", newSession({ user: "test" }));
    await eventually(async () => expect(await server.run(flavour.running)).toHaveLength(1));
    query.cancel();
    await eventually(async () => expect(await server.run(flavour.running)).toHaveLength(0));
    await eventually(() => expect(query.error?.errorName).toBe("USER_CANCELED"));
  });

  test("fails a query whose connection the server ends, and goes on with the next", async () => {
    const failed = db("SELECT * FROM slow").catch((error) => error);
    await eventually(async () => expect(await server.run(flavour.running)).toHaveLength(1));
    const [[id]] = await server.run(flavour.running.replace("1", server.connector === "mysql" ? "id" : "pid"));
    await server.run(server.connector === "mysql" ? `KILL ${id}` : `SELECT pg_terminate_backend(${id})`);
    expect((await failed).message).toContain("Catalog 'db'");
    expect((await db("SELECT count(*) FROM t")).rows).toEqual([[60]]);
  });

  test("names the catalog, and not the password, when it is refused", async () => {
    const error = await db("SELECT * FROM denied.s.t").catch((caught) => caught);
    expect(error.message).toContain("Catalog 'denied' cannot connect to 127.0.0.1");
    expect(JSON.stringify([error.message, error.stack, error.cause])).not.toContain(PASSWORD);
  });
});
