/** A query reads one state of a database, whatever is written or redefined beside it. */
import mysql from "mysql2/promise";
import pg from "pg";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { newSession } from "../../src/config/session.ts";
import { startEngine } from "../support/engine.ts";
import { eventually } from "../support/eventually.ts";
import { PASSWORD, startMysql, startPostgres } from "./servers/databases.ts";

const RUNS = 4;
const urlOf = ({ url }) =>
  url
    .replace(/^jdbc:\w+/, "mysql")
    .replace("//", `//skein:${encodeURIComponent(PASSWORD)}@`)
    .split("?")[0];
const splitsOf = ({ tasks }) => tasks.reduce((sum, { splits }) => sum + splits, 0);

/** Repeats the write without a pause while the query runs several times. Neither may fail. */
async function expectBeside(write, query, sql, expected) {
  let isReading = true;
  let writes = 0;
  const writing = async () => {
    while (isReading) await write(++writes);
  };
  const reading = async () => {
    try {
      for (let run = 0; run < RUNS; run++) expect((await query(sql)).rows, sql).toEqual(expected);
    } finally {
      isReading = false;
    }
  };
  await Promise.all([writing(), reading()]);
  expect(writes).toBeGreaterThan(1);
}

describe("postgresql", () => {
  let server, writer;
  const fill = (table) => `INSERT INTO ${table} SELECT generate_series(1, 2000)`;
  const refill = (...tables) =>
    `BEGIN; ${tables.map((table) => `TRUNCATE ${table}; ${fill(table)};`).join(" ")} COMMIT`;
  const connect = async () => {
    const client = new pg.Client(urlOf(server));
    await client.connect();
    return client;
  };
  beforeAll(async () => {
    server = await startPostgres();
    await server.run(`CREATE TABLE a (k int); CREATE TABLE b (k int); CREATE TABLE c (k int); CREATE VIEW v AS SELECT * FROM a;
      CREATE TABLE parts (k int) PARTITION BY RANGE (k); CREATE TABLE part PARTITION OF parts FOR VALUES FROM (0) TO (5000);
      ${["a", "b", "c", "parts"].map(fill).join(";")}; CREATE MATERIALIZED VIEW m AS SELECT * FROM b;
      CREATE FUNCTION rows_of_b() RETURNS SETOF int STABLE LANGUAGE plpgsql AS 'BEGIN RETURN QUERY SELECT k FROM b; END';
      CREATE VIEW hidden AS SELECT k FROM rows_of_b() k;
      CREATE USER narrow PASSWORD '${PASSWORD}'; GRANT SELECT (k) ON a, b TO narrow`);
    writer = await connect();
  });
  afterAll(async () => {
    await writer?.end();
    await server?.stop();
  });

  describe.each([1, 2])("%i workers", (workers) => {
    let engine, db;
    beforeAll(async () => {
      const catalog = (name, more) => ({
        name,
        connector: "postgresql",
        properties: { ...server.properties, "split-size": "16kB", ...more },
      });
      engine = await startEngine({
        workers,
        catalogs: [catalog("db"), catalog("narrow", { "connection-user": "narrow" })],
      });
      db = engine.connect({ catalog: "db", schema: "public" });
    });
    afterAll(() => engine?.stop());

    // The server does not compute abs, so these queries read the rows.
    const both = "(SELECT k FROM a UNION ALL SELECT k FROM b)";
    test.each([
      ["SELECT count(*) FROM a", 2000, refill("a")],
      ["SELECT count(abs(k)) FROM a", 2000, refill("a")],
      ["SELECT count(abs(k)) FROM v", 2000, refill("a")],
      ["SELECT count(abs(k)) FROM parts", 2000, refill("part")],
      ["SELECT count(abs(k)) FROM narrow.public.a", 2000, refill("a")],
      ["SELECT count(abs(k)) FROM m", 2000, "REFRESH MATERIALIZED VIEW m"],
      ["SELECT count(abs(k)) FROM c", 2000, "ALTER TABLE c ALTER k TYPE int USING k + 0"],
      ["SELECT count(*) FROM a JOIN b USING (k)", 2000, refill("b", "a")],
      [`SELECT count(abs(k)) FROM ${both}`, 4000, refill("a", "b")],
      [`SELECT count(abs(k)) FROM ${both}`, 4000, refill("b", "a")],
    ])("%s gives %i beside %s", (sql, count, write) => expectBeside(() => writer.query(write), db, sql, [[count]]));

    /** Starts the query while the transaction is open, and commits once the query waits for it. */
    async function behind(transaction, sql) {
      const client = await connect();
      onTestFinished(() => client.end());
      await client.query(`BEGIN; ${transaction}`);
      const result = db(sql);
      await eventually(async () =>
        expect(await server.run("SELECT 1 FROM pg_locks WHERE NOT granted")).not.toEqual([]),
      );
      await client.query("COMMIT");
      return (await result).rows;
    }

    test("finds the rows of a table that only a function reads", async () => {
      expect(await behind(`TRUNCATE b; ${fill("b")}`, "SELECT count(*) FROM hidden")).toEqual([[2000]]);
    });

    test("reads all of a partition that is being attached, or none of it", async () => {
      await server.run("CREATE TABLE extra AS SELECT generate_series(5001, 7000) k");
      onTestFinished(() => server.run("DROP TABLE extra"));
      const write = (count) =>
        writer.query(`ALTER TABLE parts ${count % 2 ? "ATTACH PARTITION extra DEFAULT" : "DETACH PARTITION extra"}`);
      await expectBeside(write, db, "SELECT count(abs(k)) % 2000 FROM parts", [[0]]);
    });

    test("writes to the table that it reads while DDL waits", async () => {
      const sql = "INSERT INTO a SELECT k FROM a WHERE abs(k) = 1";
      await expectBeside(() => writer.query(refill("a")), db, `${sql} LIMIT 1`, [[1]]);
      await writer.query(refill("a"));
    });

    test("reads a table of which only columns are granted, in one split", async () => {
      const { rows, query } = await db("SELECT sum(abs(k)) FROM narrow.public.a");
      expect(rows).toEqual([[2_001_000]]);
      expect(splitsOf(query)).toBe(1);
      expect(splitsOf((await db("SELECT sum(abs(k)) FROM a")).query)).toBeGreaterThan(1);
    });

    test("leaves no transaction open", async () => {
      const open = "SELECT query FROM pg_stat_activity WHERE application_name = 'skein' AND state <> 'idle'";
      await eventually(async () => expect(await server.run(open)).toEqual([]));
    });
  });
});

describe.each(["mariadb", "mysql"])("%s", (flavour) => {
  let server, writer, engine, db;
  beforeAll(async () => {
    server = await startMysql(flavour, ["--transaction-isolation=READ-UNCOMMITTED"]);
    await server.run(`CREATE SCHEMA s; CREATE TABLE s.here (id int PRIMARY KEY, amount int); CREATE TABLE s.there (amount int);
      CREATE VIEW s.slow AS SELECT sleep(600) AS amount`);
    const properties = { ...server.properties, "split-size": "16kB" };
    engine = await startEngine({ workers: 2, catalogs: [{ name: "db", connector: "mysql", properties }] });
    db = engine.connect({ catalog: "db", schema: "s" });
    await db("INSERT INTO here SELECT id, 100000 FROM UNNEST(sequence(1, 5000)) t (id)");
    writer = await mysql.createConnection({
      uri: urlOf(server),
      multipleStatements: true,
      allowPublicKeyRetrieval: true,
    });
  });
  afterAll(async () => {
    await writer?.end();
    await engine?.stop();
    await server?.stop();
  });
  const take = "UPDATE s.here SET amount = amount - 1 WHERE id = 1";

  test("reads a table on one snapshot", async () => {
    const move = `BEGIN; ${take}; UPDATE s.here SET amount = amount + 1 WHERE id = 5000; COMMIT`;
    await expectBeside(() => writer.query(move), db, "SELECT sum(abs(amount)) FROM here", [[500_000_000]]);
  });

  test.each([
    "SELECT sum(abs(amount)) FROM (SELECT amount FROM here UNION ALL SELECT amount FROM there)",
    "SELECT (SELECT sum(amount) FROM here) + (SELECT count(*) FROM there)",
  ])("reads all tables on one snapshot: %s", async (sql) => {
    const move = `BEGIN; ${take}; INSERT INTO s.there VALUES (1); COMMIT`;
    await expectBeside(() => writer.query(move), db, sql, [[500_000_000]]);
  });

  // MariaDB leaves a table out of its list for a moment while it swaps in the copy.
  test.runIf(flavour === "mysql")("reads tables that are being rebuilt", async () => {
    const sql = "SELECT (SELECT sum(amount) FROM here) + (SELECT count(*) FROM there)";
    const rebuild = (count) => writer.query(`ALTER TABLE s.${count % 2 ? "here" : "there"} FORCE, ALGORITHM = COPY`);
    await expectBeside(rebuild, db, sql, [[500_000_000]]);
  });

  test("holds no transaction for a client that does not read", async () => {
    const local = await startEngine({ catalogs: [{ name: "db", connector: "mysql", properties: server.properties }] });
    onTestFinished(local.stop);
    const query = local.coordinator.submit("SELECT * FROM db.s.here a, db.s.here b", newSession({ user: "test" }));
    await eventually(async () => expect(await query.take(1)).not.toEqual([]));
    await server.run("SET lock_wait_timeout = 5; LOCK TABLES s.here WRITE");
    expect(query.done).toBe(false);
    query.cancel();
  });

  test("stops the shared connection's work when the query ends", async () => {
    const sql = "SELECT amount FROM db.s.here UNION ALL SELECT amount FROM db.s.slow";
    const query = engine.coordinator.submit(sql, newSession({ user: "test" }));
    const sleeping = "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'";
    await eventually(async () => expect(await server.run(sleeping)).toHaveLength(1));
    query.cancel();
    const open = `${sleeping} UNION SELECT 1 FROM information_schema.innodb_trx`;
    await eventually(async () => expect(await server.run(open)).toEqual([]));
  });
});
