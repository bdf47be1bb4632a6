import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readSettings } from "../../../src/config/etc-folder.ts";
import { startEngine } from "../../support/engine.ts";
import { writeEtc } from "../../support/security.ts";

const ALL = ["SELECT", "INSERT", "DELETE", "UPDATE", "OWNERSHIP"];

/** Whatever Ann must not learn of has "secret" in its name. */
const RULES = {
  catalogs: [
    { user: "admin", allow: "all" },
    { catalog: "secretlake", allow: "none" },
    { user: "reader", allow: "read-only" },
    { allow: "all" },
  ],
  schemas: [
    { user: "admin", owner: true },
    { user: "ann", schema: "ann.*|shop", owner: true },
  ],
  tables: [
    { user: "admin", privileges: [...ALL, "GRANT_SELECT"] },
    { user: "reader", privileges: ALL },
    { table: "SECRET.*", privileges: [] },
    { catalog: "system|files", privileges: ["SELECT"] },
    { user: "ann", schema: "ann.*", privileges: ALL },
    { user: "bob", schema: "ann", privileges: ["SELECT"] },
    { group: "staff", schema: "shop", table: "inbox", privileges: ["INSERT"] },
    { group: "staff", schema: "shop", table: "stock", privileges: ["SELECT", "UPDATE"] },
    { group: "staff", schema: "shop", privileges: ["SELECT"] },
  ],
  queries: [{ user: "admin", allow: ["execute", "view", "kill"] }, { user: "idle", allow: [] }, { allow: ["execute"] }],
};

let engine, etc, admin, ann, bob;

beforeAll(async () => {
  etc = writeEtc({ rules: RULES, groups: "# The shop's\nstaff: ann, bob\n" });
  const root = path.join(etc, "lake");
  mkdirSync(root);
  for (const name of ["plain.csv", "secret.csv"]) writeFileSync(path.join(root, name), "a\n1\n");
  engine = await startEngine({
    catalogs: ["files", "secretlake"].map((name) => ({ name, connector: "files", properties: { "files.root": root } })),
    serve: { host: "127.0.0.1", port: 0, security: readSettings(etc).security },
  });
  [admin, ann, bob] = ["admin", "ann", "bob"].map((user) =>
    engine.connect({ user, schema: "shop", connectionId: user }),
  );
  for (const sql of [
    "CREATE SCHEMA shop",
    "CREATE SCHEMA secrets",
    "CREATE TABLE secrets.pay AS SELECT 1 AS id, 9000 AS secret_amount",
    "CREATE TABLE secret_plans (secret_id int PRIMARY KEY) COMMENT 'secret'",
    "CREATE VIEW secret_view AS SELECT 1 AS secret_one",
    "CREATE TABLE orders AS SELECT 1 AS id",
    "CREATE TABLE stock AS SELECT 1 AS id, 5 AS n",
    "CREATE TABLE inbox (id int)",
  ]) {
    await admin(sql);
  }
  await ann("CREATE SCHEMA ann");
});

afterAll(async () => {
  await engine.stop();
  rmSync(etc, { recursive: true });
});

const outcome = (run, sql) =>
  run(sql).then(
    ({ rows }) => rows,
    ({ errorName, reason }) => `${errorName}: ${reason}`,
  );
const DENIED = expect.stringMatching(/^PERMISSION_DENIED: .*Access Denied/);

test("no listing of any catalog names what the user may not see", async () => {
  const { rows } = await admin(`
    SELECT table_cat || '.' || table_schem || '.' || table_name FROM system.jdbc.tables
    WHERE table_cat = 'system' OR (table_cat IN ('warehouse', 'files') AND table_schem = 'information_schema')`);
  const others = [];
  for (const schema of ["warehouse.pg_catalog", "warehouse.gp_toolkit", "files.pg_catalog"]) {
    others.push(...(await admin(`SHOW TABLES FROM ${schema}`)).rows.map(([name]) => `${schema}.${name}`));
  }
  const shows = ["CATALOGS", "SCHEMAS", "TABLES", "TABLES FROM files.default"].map((what) => `SHOW ${what}`);
  const revealing = [];
  for (const sql of [...shows, ...[...rows.flat(), ...others].map((name) => `TABLE ${name}`)]) {
    const isSecret = async (run) => JSON.stringify((await run(sql)).rows).includes("secret");
    expect(await isSecret(ann), sql).toBe(false);
    if (await isSecret(admin)) revealing.push(sql);
  }
  expect(revealing.length).toBeGreaterThan(25);
  expect(await outcome(ann, "SHOW TABLES")).toEqual([["inbox"], ["orders"], ["stock"]]);
  expect(await outcome(ann, 'SELECT "table" FROM svv_table_info ORDER BY 1')).toEqual([["orders"], ["stock"]]);
});

test.each([
  "TABLE secrets.pay",
  "TABLE secrets.no_such_table",
  "TABLE secret_view",
  "TABLE inbox",
  "TABLE orders FOR UPDATE",
  "INSERT INTO inbox VALUES 1 RETURNING id",
  "TABLE secretlake.default.plain",
  "TABLE secretlake.information_schema.tables",
  'TABLE files.default."secret.csv"',
  "SELECT count(*) FROM orders WHERE EXISTS (SELECT 1 FROM secret_plans)",
  "EXECUTE IMMEDIATE 'TABLE secret_plans'",
  "DESCRIBE secret_plans",
  "SHOW CREATE VIEW secret_view",
  "SHOW TABLES FROM secrets",
  "SHOW SCHEMAS FROM secretlake",
  "USE secrets",
  "SHOW STATS FOR inbox",
  "ANALYZE inbox",
  "EXPLAIN SELECT * FROM inbox",
  "EXPLAIN INSERT INTO orders VALUES 1",
  "EXPLAIN DELETE FROM orders WHERE id = 1",
  "EXPLAIN CREATE TABLE fresh AS SELECT 1 AS a",
  "SHOW DISTRIBUTION FOR inbox",
  "INSERT INTO orders VALUES 1",
  "INSERT INTO inbox SELECT id FROM secrets.pay",
  "COPY inbox FROM 'secret.csv'",
  "COPY inbox FROM '*.csv'",
  "COPY inbox FROM 'plain.csv' (CATALOG secretlake)",
  "COPY orders FROM 'plain.csv'",
  "COPY orders TO 'plain.csv' (OVERWRITE)",
  "INSERT INTO inbox VALUES 1 RETURNING id",
  "INSERT INTO inbox VALUES 1 ON CONFLICT (id) DO UPDATE SET id = 2",
  "WITH gone AS (DELETE FROM stock RETURNING id) SELECT * FROM gone",
  "WITH added AS (INSERT INTO inbox VALUES 1 RETURNING id) SELECT * FROM added",
  "MERGE INTO stock s USING orders o ON s.id = o.id WHEN NOT MATCHED BY SOURCE THEN DELETE",
  "UPDATE orders SET n = 2",
  "DELETE FROM stock",
  "DELETE FROM stock WHERE id = 1",
  "TRUNCATE TABLE stock",
  "MERGE INTO stock s USING orders o ON s.id = o.id WHEN MATCHED AND o.id = 2 THEN UPDATE SET n = 2 WHEN MATCHED THEN DELETE",
  "CREATE TABLE fresh (a int)",
  "CREATE OR REPLACE TABLE orders AS SELECT 1 AS a",
  "CREATE TABLE ann.copy AS TABLE secrets.pay",
  "CREATE VIEW fresh AS SELECT 1 AS a",
  "CREATE VIEW ann.window_on AS TABLE secrets.pay",
  "ALTER TABLE stock ADD COLUMN b int",
  "ALTER TABLE stock SET DISTRIBUTED RANDOMLY",
  "ALTER TABLE stock RENAME COLUMN id TO b",
  "ALTER TABLE inbox RENAME TO ann.inbox",
  "COMMENT ON TABLE stock IS 'x'",
  "DROP TABLE IF EXISTS stock",
  "CREATE SCHEMA other",
  "DROP SCHEMA secrets CASCADE",
  "DROP SCHEMA shop CASCADE",
  "ALTER SCHEMA shop RENAME TO ann_shop",
  "ALTER SCHEMA ann RENAME TO other",
])("refuses %s", async (sql) => {
  expect(await outcome(ann, sql)).toEqual(DENIED);
});

test("PostgreSQL's information_schema and catalog functions go by the rules", async () => {
  const [owner, other] = ["admin", "ann"].map((user) =>
    engine.connect({ user, schema: "shop", properties: { sql_dialect: "postgresql" } }),
  );
  const [[oid]] = await outcome(owner, "SELECT 'secret_view'::regclass::oid");
  const asked = [
    ...["tables", "columns", "views", "table_privileges"].map((name) => `TABLE information_schema.${name}`),
    `SELECT ${oid}::regclass`,
  ];
  for (const sql of asked) {
    expect(JSON.stringify(await outcome(owner, sql))).toContain("secret");
    expect(JSON.stringify((await other(sql)).rows)).not.toContain("secret");
  }
  const rights = "has_table_privilege('stock', 'update'), has_table_privilege('stock', 'insert')";
  expect(await outcome(other, `SELECT pg_get_viewdef(${oid}), ${rights}`)).toEqual([[null, true, false]]);
});

test("a change of case escapes no rule", async () => {
  const [owner, other] = ["admin", "ann"].map((user) =>
    engine.connect({ user, schema: "shop", properties: { sql_dialect: "postgresql" } }),
  );
  await owner(`CREATE TABLE "Secret_Notes" (a int)`);
  for (const table of [`"Secret_Notes"`, `files."default"."SECRET"`, `"SecretLake"."default".plain`]) {
    expect(await outcome(other, `TABLE ${table}`)).toEqual(DENIED);
  }
  expect(await outcome(ann, "TABLE secret_notes")).toEqual(DENIED);
  await owner(`DROP TABLE "Secret_Notes"`);
});

test("a sequence takes the rights on its table, and CASCADE drops only what the user owns", async () => {
  await admin("CREATE SEQUENCE secret_numbers");
  await admin("ALTER TABLE inbox ADD COLUMN place serial");
  await bob("INSERT INTO inbox (id) VALUES 1");
  await expect(bob("SELECT setval('inbox_place_seq', 1)")).rejects.toThrow("Access Denied");
  await expect(bob("SELECT nextval('secret_numbers')")).rejects.toThrow("Access Denied");
  await ann("CREATE SCHEMA ann_views");
  await expect(ann("CREATE TABLE ann_views.t (a bigint DEFAULT nextval('secret_numbers'))")).rejects.toThrow(
    "Access Denied",
  );
  await ann("CREATE TABLE ann_views.t (a int)");
  await admin("CREATE VIEW secret_reader AS SELECT * FROM ann_views.t");
  const refusal = await ann("DROP TABLE ann_views.t CASCADE").catch(({ message }) => message);
  expect(refusal).toMatch(/Access Denied/);
  expect(refusal).not.toContain("secret");
  await admin("DROP SCHEMA ann_views CASCADE");
  await admin("ALTER TABLE inbox DROP COLUMN place");
  await admin("DELETE FROM inbox");
});

test("allows what the rules grant", async () => {
  for (const sql of [
    "INSERT INTO inbox SELECT id FROM orders",
    "DESCRIBE inbox",
    "UPDATE stock SET n = 1",
    "MERGE INTO stock s USING orders o ON s.id = o.id WHEN MATCHED THEN UPDATE SET n = 1",
    "CREATE SCHEMA ann_one",
    "CREATE TABLE ann_one.t AS TABLE files.default.plain",
    "ALTER SCHEMA ann_one RENAME TO ann_two",
    "DROP SCHEMA ann_two CASCADE",
    "CREATE TEMP TABLE secret_notes AS SELECT 1 AS a",
    "DROP TABLE secret_notes",
    "WITH secret_plans AS (SELECT 1) TABLE secret_plans",
  ]) {
    await ann(sql);
  }
  expect(await outcome(admin, "TABLE inbox")).toEqual([[1]]);
  const inClosedSchema = engine.connect({ user: "ann", schema: "secrets" });
  expect(await outcome(ann, "SELECT to_regclass('secret_plans'), has_table_privilege('orders', 'delete')")).toEqual([
    [null, false],
  ]);
  expect(await outcome(inClosedSchema, "SELECT count(*) FROM pg_tables WHERE schemaname = 'shop'")).toEqual([[3]]);
});

test("a read-only catalog overrides a table's privileges, and a user may be denied all queries", async () => {
  const reader = engine.connect({ user: "reader" });
  expect(await outcome(reader, "SELECT id FROM secrets.pay")).toEqual([[1]]);
  expect(await outcome(reader, "DELETE FROM secrets.pay")).toEqual(DENIED);
  expect(await outcome(engine.connect({ user: "idle" }), "SELECT 1")).toEqual(DENIED);
});

test("no suggestion names what the user may not see", async () => {
  for (const sql of ["TABLE secre_plans", "USE secrts", "USE secrtlake.x", "TABLE files.default.secrt"]) {
    expect(await outcome(admin, sql)).toContain("Did you mean 'secret");
    expect(await outcome(ann, sql)).not.toContain("secret");
  }
  expect(await outcome(ann, "TABLE ordrs")).toContain("Did you mean 'orders'");
});

test("a materialized view is read without its tables, and is made and refreshed only with the rights to", async () => {
  await admin("CREATE MATERIALIZED VIEW payees AS SELECT id FROM secrets.pay");
  await admin("CREATE MATERIALIZED VIEW secret_copy AS SELECT 1 AS n");
  expect(await outcome(ann, "TABLE payees")).toEqual([[1]]);
  expect(await outcome(ann, "SELECT name FROM system.metadata.materialized_views")).toEqual([["payees"]]);
  for (const sql of [
    "REFRESH MATERIALIZED VIEW payees",
    "DROP MATERIALIZED VIEW payees",
    "CREATE OR REPLACE MATERIALIZED VIEW payees AS SELECT 2 AS id",
    "CREATE MATERIALIZED VIEW ann.copied AS TABLE secrets.pay WITH NO DATA",
    "SHOW CREATE MATERIALIZED VIEW secret_copy",
  ]) {
    expect(await outcome(ann, sql), sql).toEqual(DENIED);
  }
  await admin("DROP MATERIALIZED VIEW payees, secret_copy");
});

test("a view lends its owner's tables only with GRANT_SELECT, and only for reading the view", async () => {
  await admin("CREATE VIEW paid AS SELECT id FROM secrets.pay");
  await admin("CREATE VIEW paid_as_me SECURITY INVOKER AS SELECT id FROM secrets.pay");
  await ann("CREATE VIEW ann.relay AS TABLE paid");
  expect(await outcome(ann, "TABLE paid")).toEqual([[1]]);
  expect(await outcome(ann, "TABLE ann.relay")).toEqual([[1]]);
  expect(await outcome(bob, "TABLE ann.relay")).toEqual(DENIED);
  expect(await outcome(admin, "TABLE paid_as_me")).toEqual([[1]]);
  expect((await admin("SHOW CREATE VIEW paid_as_me")).rows[0][0]).toContain("SECURITY INVOKER AS");
  for (const sql of [
    "TABLE paid_as_me",
    "SELECT 1 FROM paid, secrets.pay",
    "SHOW STATS FOR paid",
    "EXPLAIN TABLE paid",
  ]) {
    expect(await outcome(ann, sql), sql).toEqual(DENIED);
  }
  const sizesSeen = async (run) => {
    const { id, session } = (await run("TABLE paid")).query;
    const get = async (url) =>
      (await fetch(engine.uri + url + id, { headers: { "X-Trino-User": session.user } })).json();
    const { rows } = await run(`
      SELECT count(exchanged_bytes), count(output_rows), count(input_rows), count(output_bytes)
      FROM system.runtime.queries JOIN system.runtime.tasks USING (query_id) WHERE query_id = '${id}'`);
    const [detail, { queryStats }] = [await get("/ui/api/queries/"), await get("/v1/query/")];
    return new Set(
      [...rows[0], detail.stages.length, "exchangedBytes" in detail, "exchangedBytes" in queryStats].map(Boolean),
    );
  };
  expect([await sizesSeen(ann), await sizesSeen(admin)]).toEqual([new Set([false]), new Set([true])]);
  await admin("DROP VIEW paid");
  await admin("DROP VIEW paid_as_me");
});

test("the advisor reads only the user's tables and queries", async () => {
  await admin("SELECT 'secret' FROM orders JOIN secrets.pay USING (id)");
  await admin("SELECT 'secret' FROM orders JOIN stock USING (id)");
  const advice = async (run) =>
    JSON.stringify((await run("ADVISE DISTRIBUTION WITH (nodes = 4, format = 'json')")).rows);
  expect(await advice(admin)).toContain("secret");
  expect(await advice(engine.connect({ user: "bob", schema: "shop" }))).not.toContain("secret");
});

test("users see and kill only their own queries", async () => {
  const sql = "SELECT * FROM UNNEST(sequence(1, 10000)) a, UNNEST(sequence(1, 10000)) b";
  const { session } = (await bob("SELECT 1")).query;
  const [first, second] = [0, 1].map(() => engine.coordinator.submit(sql, session));
  expect(await outcome(ann, 'SELECT DISTINCT "user" FROM system.runtime.queries')).toEqual([["ann"]]);
  const kill = ({ id }) => `CALL system.runtime.kill_query('${id}')`;
  expect(await outcome(ann, kill(first))).toEqual(DENIED);
  await bob(kill(first));
  await admin(kill(second));
  expect([first, second].map(({ signal }) => signal.aborted)).toEqual([true, true]);
  const tasks = `SELECT count(*) > 0 FROM system.runtime.tasks WHERE query_id = '${(await bob("TABLE orders")).query.id}'`;
  expect([await outcome(ann, tasks), await outcome(bob, tasks)]).toEqual([[[false]], [[true]]]);
});

test("the past needs the rights of the present, and changing it needs ownership", async () => {
  const [[version]] = await outcome(ann, 'SELECT max(snapshot_id) FROM "stock$snapshots"');
  const [[first]] = await outcome(admin, 'SELECT min(snapshot_id) FROM "orders$snapshots"');
  expect(await outcome(ann, `SELECT id FROM orders FOR VERSION AS OF ${first}`)).toEqual([[1]]);
  await admin("CREATE TABLE secret_gone AS SELECT 1 AS id");
  await admin("DROP TABLE secret_gone");
  for (const sql of [
    `SELECT * FROM inbox FOR VERSION AS OF ${version}`,
    `SELECT * FROM secret_plans FOR VERSION AS OF ${version}`,
    ...["snapshots", "files", "partitions"].map((suffix) => `TABLE "inbox$${suffix}"`),
    `RESTORE TABLE stock TO VERSION AS OF ${version}`,
    "ALTER TABLE stock EXECUTE expire_snapshots",
    "DROP TABLE stock PURGE",
    "UNDROP TABLE secret_gone",
    "UNDROP TABLE secret_never",
  ]) {
    expect(await outcome(ann, sql), sql).toEqual(DENIED);
  }
});

test("a layout needs the rights on its table", async () => {
  await admin("ALTER TABLE inbox ADD LAYOUT l DISTRIBUTED RANDOMLY");
  await admin("ALTER TABLE stock ADD LAYOUT l DISTRIBUTED RANDOMLY");
  expect(await outcome(ann, `SELECT 1 FROM "stock$layout_l" WHERE false`)).toEqual([]);
  for (const sql of [
    `TABLE "inbox$layout_l"`,
    `TABLE "inbox$layouts"`,
    "ALTER TABLE stock ADD LAYOUT other DISTRIBUTED RANDOMLY",
    "ALTER TABLE stock DROP LAYOUT l",
  ]) {
    expect(await outcome(ann, sql), sql).toEqual(DENIED);
  }
});

test("a partition's name gives no right that its table's does not", async () => {
  await admin("CREATE TABLE secrets.parted (k int) PARTITION BY LIST (k)");
  await admin("CREATE TABLE ann.part PARTITION OF secrets.parted FOR VALUES IN (1)");
  await admin("CREATE TABLE ranked (k int) PARTITION BY LIST (k)");
  await admin("CREATE TABLE ann.readable PARTITION OF ranked FOR VALUES IN (1)");
  await ann("CREATE TABLE ann.own (k int)");
  expect(await outcome(ann, "TABLE ann.readable")).toEqual([]);
  for (const sql of [
    "TABLE ann.part",
    'TABLE ann."part$files"',
    "SELECT * FROM ann.part FOR VERSION AS OF 1",
    "INSERT INTO ann.readable VALUES 1",
    "TRUNCATE ann.readable",
    "DROP TABLE ann.readable",
    "ALTER TABLE ann.readable EXECUTE optimize",
    "ALTER TABLE ranked ATTACH PARTITION ann.own FOR VALUES IN (2)",
    "DROP SCHEMA ann CASCADE",
  ]) {
    expect(await outcome(ann, sql), sql).toEqual(DENIED);
  }
});

test("changed rules apply to the next statement, and broken ones leave the last in force", async () => {
  const file = path.join(etc, "rules.json");
  writeFileSync(file, JSON.stringify({ tables: [{ table: "plain", privileges: [] }, { privileges: ["SELECT"] }] }));
  for (const _ of ["changed", "broken"]) {
    expect(await outcome(ann, "SELECT id FROM secrets.pay")).toEqual([[1]]);
    expect(await outcome(ann, 'TABLE files.default."plain.csv"')).toEqual(DENIED);
    writeFileSync(file, "{");
  }
});

test("current_groups gives the groups of the group file", async () => {
  const overTable = "SELECT current_groups() FROM orders";
  expect(await outcome(ann, overTable)).toEqual([[["staff"]]]);
  expect(await outcome(admin, overTable)).toEqual([[[]]]);
});

test("a group file needs no rules, and then restricts nothing", async () => {
  const folder = writeEtc({ groups: "staff:ann\no'clock:ann\n" });
  const open = await startEngine({ serve: { host: "127.0.0.1", port: 0, security: readSettings(folder).security } });
  try {
    await open.connect({ user: "bob" })("SELECT 1");
    const { rows } = await open.connect({ user: "ann" })(
      "SELECT current_groups(), count(*) FROM system.runtime.queries WHERE \"user\" = 'bob'",
    );
    expect(rows).toEqual([[["staff", "o'clock"], 1]]);
  } finally {
    await open.stop();
    rmSync(folder, { recursive: true });
  }
});
