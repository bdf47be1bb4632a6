import { afterAll, expect, onTestFinished, test } from "vitest";
import { startEngine } from "../../support/engine.ts";
import { eventually } from "../../support/eventually.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";
import { DAMAGE } from "../../warehouse/damage.ts";
import { eraseHistory, filesUnder, layoutDifferences, manyNumbers, numbers, sessionOf } from "./warehouse.ts";

const engine = await startEngine({ workers: 2 });
afterAll(engine.stop);
const session = sessionOf(engine.query);
const { run, rows, value, failure } = session;
const connect = (choices = {}) => sessionOf(engine.connect(choices));
const postgres = connect({ connectionId: "one", properties: { sql_dialect: "postgresql" } });

const expectAgreement = async (table) => expect(await layoutDifferences(session, table)).toEqual([]);
const pathsOf = async (table) => (await rows(`SELECT DISTINCT "$path" FROM "${table}" ORDER BY 1`)).flat();

test("a layout is listed, sized, and shown as a clause that makes it again", async () => {
  await run(
    `CREATE TABLE shown AS SELECT n k, n % 5 c, 'x' s FROM ${numbers(1, 100)}`,
    "ALTER TABLE shown ADD LAYOUT by_c (c, k) DISTRIBUTED BY (c) SORTKEY (k), ADD LAYOUT whole DISTRIBUTED REPLICATED",
    "ALTER TABLE shown ADD LAYOUT IF NOT EXISTS whole DISTRIBUTED RANDOMLY",
    "ALTER TABLE shown RENAME COLUMN c TO d",
  );
  expect(await rows(`SELECT name, columns, distribution, sort_key, rows FROM "shown$layouts"`)).toEqual([
    ["by_c", "d, k", "hash(d)", "k", 100],
    ["whole", "k, d, s", "replicated", null, 100],
  ]);
  const bytes = await value(`SELECT sum(bytes) FROM "shown$layouts"`);
  const sizes = "SELECT pg_indexes_size('shown'), pg_total_relation_size('shown') - pg_relation_size('shown')";
  expect(await postgres.rows(sizes)).toEqual([[bytes, bytes]]);
  const shown = await value("SHOW CREATE TABLE shown");
  expect(shown).toMatch(
    /\nLAYOUT by_c \(d, k\) DISTRIBUTED BY \(d\) SORTKEY \(k\)\nLAYOUT whole DISTRIBUTED REPLICATED$/,
  );
  await postgres.run("DROP TABLE shown", shown);
  expect(await value("SHOW CREATE TABLE shown")).toBe(shown);
});

test("a column may still be called layout", async () => {
  await run(
    "CREATE TABLE pages (k int)",
    "ALTER TABLE pages ADD layout map(varchar, int)",
    "ALTER TABLE pages DROP layout",
  );
  await postgres.run("ALTER TABLE pages ADD layout numeric(5, 2)", "ALTER TABLE pages DROP layout CASCADE");
  expect(await rows("DESCRIBE pages")).toHaveLength(1);
});

test("a layout may follow a query at once, and keeps its own sort key and an odd name", async () => {
  await run(
    `CREATE TABLE spelled AS SELECT r_regionkey k, r_name layout FROM tpch.tiny.region
     LAYOUT "a$b" (k) DISTRIBUTED BY (k) COMPOUND SORTKEY (k)`,
  );
  expect(await rows(`SELECT name, sort_key FROM "spelled$layouts"`)).toEqual([["a$b", "k"]]);
  expect(await value(`SELECT sum(layout.k) FROM "spelled$layout_a$b" layout LIMIT 1`)).toBe(10);
});

test("damage to a layout's file names the layout, and building it again mends that", async () => {
  await run("CREATE TABLE harmed LAYOUT l (v) DISTRIBUTED BY (v) AS SELECT * FROM (VALUES (1, 2), (3, 4)) t(k, v)");
  for (const path of await pathsOf("harmed$layout_l")) DAMAGE.remove(path);
  expect(await failure("DELETE FROM harmed WHERE k = 1")).toContain("Table 'public.harmed', layout 'l': ");
  await run("ALTER TABLE harmed DROP LAYOUT l, ADD LAYOUT l (v) DISTRIBUTED BY (v)", "DELETE FROM harmed WHERE k = 1");
  expect(await rows(`TABLE "harmed$layout_l"`)).toEqual([[4]]);
});

test("what is wrong is said", async () => {
  await run(
    "CREATE TABLE odd (k int, v int, m map(int, int)) PARTITION BY LIST (k) (PARTITION a VALUES (1)) LAYOUT l (v) DISTRIBUTED BY (v)",
  );
  for (const [sql, error] of [
    ["odd ADD LAYOUT l DISTRIBUTED RANDOMLY", "Layout 'l' of table 'public.odd' already exists"],
    [
      "odd ADD LAYOUT x (k) DISTRIBUTED BY (v)",
      "Column 'v' is in the distribution key of layout 'x', so it must be among",
    ],
    ["odd ADD LAYOUT x (k, k) DISTRIBUTED RANDOMLY", "Column 'k' appears twice in the layout"],
    ["odd ADD LAYOUT x (w) DISTRIBUTED RANDOMLY", "Column 'w' does not exist"],
    ["odd ADD LAYOUT x DISTRIBUTED BY (m)", "cannot be a distribution key"],
    ["odd ADD LAYOUT x (k, v)", "DISTRIBUTED"],
    ["odd DROP LAYOUT x", "Layout 'x' of table 'public.odd' does not exist"],
    ["odd ALTER COLUMN v TYPE array(int) USING ARRAY[v]", "while it is a key of layout 'l'"],
    ["odd_1_prt_a ADD LAYOUT x DISTRIBUTED RANDOMLY", "Alter that instead"],
    [`"odd$layout_l" EXECUTE expire_snapshots`, "of a system table"],
  ]) {
    expect(await failure(`ALTER TABLE ${sql}`)).toContain(error);
  }
  expect(await failure(`INSERT INTO "odd$layout_l" VALUES (1, 1)`)).toContain("does not exist");
});

test("a layout that a new level of partitions would outgrow is refused", async () => {
  await postgres.run("CREATE TABLE tree (a int, b int, c int) PARTITION BY LIST (a) LAYOUT l (c) DISTRIBUTED RANDOMLY");
  expect(
    await postgres.failure("CREATE TABLE branch PARTITION OF tree FOR VALUES IN (1) PARTITION BY LIST (b)"),
  ).toContain("Layout 'l' lacks column 'b'");
  await postgres.run(
    "CREATE TABLE leaf PARTITION OF tree FOR VALUES IN (1)",
    "CREATE TABLE twig PARTITION OF tree FOR VALUES IN (2)",
    "INSERT INTO tree VALUES (1, 1, 1), (2, 2, 2)",
    "DROP TABLE leaf",
  );
  expect(await rows(`TABLE "tree$layout_l"`)).toEqual([[2, 2]]);
});

test("the workers copy a large write, whose rows then join in place", async () => {
  await run(
    `CREATE TABLE big LAYOUT by_c (c, r) DISTRIBUTED BY (c) AS SELECT n k, n % 1000 c, random() r FROM ${manyNumbers(21)}`,
    `CREATE TABLE keys AS SELECT n c FROM ${numbers(0, 999)}`,
  );
  const total = (table) => rows(`SELECT count(*), checksum(r) FROM ${table} JOIN keys USING (c)`);
  expect(await total(`"big$layout_by_c"`)).toEqual(await total(`(SELECT * FROM big WHERE "$row" >= 0)`));
});

test("an update of other columns, and a rewrite of the table, leave a layout's files alone", async () => {
  await run(`CREATE TABLE calm LAYOUT l (c) DISTRIBUTED BY (c) AS SELECT n k, 1 c, 0 v FROM ${numbers(1, 9)}`);
  const paths = await pathsOf("calm$layout_l");
  await run("UPDATE calm SET v = 1", "ALTER TABLE calm SET DISTRIBUTED RANDOMLY");
  expect(await pathsOf("calm$layout_l")).toEqual(paths);
  await run("ALTER TABLE calm DROP COLUMN c");
  expect(await rows(`TABLE "calm$layouts"`)).toEqual([]);
});

test("transactions that delete rows which a layout cannot tell apart both commit", async () => {
  await run(`CREATE TABLE twins LAYOUT l (c) DISTRIBUTED BY (c) AS SELECT n k, 1 c FROM ${numbers(1, 9)}`);
  const [first, second] = [connect(), connect()];
  await first.run("START TRANSACTION", "DELETE FROM twins WHERE k = 1", "DELETE FROM twins WHERE k = 2");
  await second.run("START TRANSACTION", "DELETE FROM twins WHERE k = 3", "COMMIT");
  await first.run("COMMIT");
  expect(await value(`SELECT count(*) FROM "twins$layout_l"`)).toBe(6);
});

test("a write that began before a layout was added catches up, and so does a layout that began before a write", async () => {
  await run(`CREATE TABLE late AS SELECT n k, 0 v FROM ${numbers(1, 9)}`);
  const [writer, builder] = [connect(), connect()];
  await writer.run("START TRANSACTION", "UPDATE late SET v = 1 WHERE k = 1", "INSERT INTO late VALUES (10, 0)");
  await builder.run(
    "START TRANSACTION",
    "ALTER TABLE late ADD LAYOUT slow DISTRIBUTED BY (v)",
    "DELETE FROM late WHERE k = 2",
  );
  await run("ALTER TABLE late ADD LAYOUT quick (v) DISTRIBUTED REPLICATED", "DELETE FROM late WHERE k = 3");
  await writer.run("COMMIT");
  await builder.run("COMMIT");
  expect(await rows(`SELECT name, rows FROM "late$layouts"`)).toEqual([
    ["quick", 8],
    ["slow", 8],
  ]);
  await expectAgreement("late");
});

test("an incremental refresh reads only the new rows of a table with layouts, and a view's layouts follow it", async () => {
  await run(
    "CREATE TABLE sales (k int, c int) LAYOUT l (c) DISTRIBUTED BY (c)",
    `INSERT INTO sales SELECT n, n % 500 FROM ${numbers(1, 1000)}`,
    "CREATE MATERIALIZED VIEW counts LAYOUT l DISTRIBUTED BY (n) AS SELECT c, count(*) n FROM sales GROUP BY c",
    `INSERT INTO sales SELECT n, n % 500 FROM ${numbers(1, 1000)}`,
    "REFRESH MATERIALIZED VIEW counts",
  );
  expect(await rows(`SELECT n, count(*) FROM "counts$layout_l" GROUP BY n`)).toEqual([[4, 500]]);
});

test("ON CONFLICT keeps the layouts of a TEMP table", async () => {
  await postgres.run(
    "CREATE TEMP TABLE upserted (k int PRIMARY KEY, v numeric) LAYOUT l (v) DISTRIBUTED BY (v)",
    "INSERT INTO upserted VALUES (1, 1.0), (2, 1.00), (3, 1)",
    "INSERT INTO upserted VALUES (2, 2), (4, 4) ON CONFLICT (k) DO UPDATE SET v = excluded.v",
  );
  expect((await postgres.rows(`SELECT v::text FROM "upserted$layout_l" ORDER BY 1`)).flat()).toEqual([
    "1",
    "1.0",
    "2",
    "4",
  ]);
  await postgres.run("DROP TABLE upserted");
});

test("layouts are compacted, survive a restart, and keep no erased row", async () => {
  const dataFolder = temporaryFolder();
  const before = await startEngine({ dataFolder });
  await sessionOf(before.query).run(
    `CREATE TABLE t WITH (partitioning = ARRAY['p']) LAYOUT l (k) DISTRIBUTED BY (k) AS SELECT n k, n % 70 p FROM ${numbers(1, 140)}`,
    "INSERT INTO t VALUES (141, 1)",
    "DELETE FROM t WHERE k = 2",
  );
  await before.stop();
  const after = await startEngine({ dataFolder });
  onTestFinished(after.stop);
  const again = sessionOf(after.query);
  await again.run("ALTER TABLE t EXECUTE optimize", "DELETE FROM t WHERE k = 3", eraseHistory("t"));
  expect(await layoutDifferences(again, "t")).toEqual([]);
  // Rows are numbered with the deleted ones.
  expect(await again.value(`SELECT count(*) FROM "t$layout_l" WHERE p = 3 AND "$row" = 0`)).toBe(1);
  await eventually(async () => expect(filesUnder(dataFolder)).toHaveLength(2 * 70));
  await again.run("DROP TABLE t PURGE");
  expect(filesUnder(dataFolder)).toEqual([]);
});

test("erasing through one partition erases its siblings' deleted rows too", async () => {
  await run(
    "CREATE TABLE halves (k int, p int) PARTITION BY LIST (p) (PARTITION a VALUES (1), PARTITION b VALUES (2))",
    "INSERT INTO halves VALUES (1, 1), (2, 2), (3, 2)",
    "DELETE FROM halves WHERE k = 2",
    eraseHistory("halves_1_prt_a"),
  );
  expect(await value(`SELECT sum(deleted_record_count) FROM "halves$files"`)).toBe(0);
});

test("a table that comes back gives up the names of its indexes that have been taken", async () => {
  await postgres.run(
    "CREATE TABLE gone (k int)",
    "CREATE INDEX by_k ON gone (k)",
    "DROP TABLE gone",
    "CREATE TABLE heir (k int)",
    "CREATE INDEX by_k ON heir (k)",
    "UNDROP TABLE gone",
  );
  expect(
    await postgres.rows("SELECT tablename, indexname FROM pg_indexes WHERE indexname LIKE 'by_k%' ORDER BY 1"),
  ).toEqual([
    ["gone", "by_k1"],
    ["heir", "by_k"],
  ]);
});
