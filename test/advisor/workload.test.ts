import { expect, test } from "vitest";
import { entriesOfScript } from "../../src/advisor/workload/entries.ts";
import { skein } from "../support/command.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";
import { useWarehouse } from "./warehouse.ts";

const newSchema = useWarehouse();

test("the history's advice covers every schema that it uses, unless the session has chosen one", async () => {
  const { schema, query, create, engine } = await newSchema();
  for (const name of ["a", "b"]) await create(name, 20_000, "n AS id, 1 AS region", "DISTRIBUTED BY (region)");
  await query("SELECT count(*) FROM a JOIN b USING (id)");
  const [[text]] = (await engine.query("ADVISE DISTRIBUTION WITH (format = 'json')")).rows;
  expect(JSON.parse(text).statements).toEqual(
    ["a", "b"].map((name) => `ALTER TABLE warehouse.${schema}.${name} SET DISTRIBUTED BY (id)`),
  );
  const other = await newSchema();
  await other.create("c", 10, "n AS id");
  const advice = await other.advise();
  expect(Object.keys(advice.of)).toEqual(["c"]);
  expect(advice.notes).toContain(`The history also uses tables of warehouse.${schema}, which this advice leaves out.`);
});

test("a bad constant skips its own statement, wherever it stands among those like it", async () => {
  const { create, advise } = await newSchema();
  await create("t", 10, "n AS id, DATE '2020-01-01' AS day");
  const days = ["2020-13-01", "2020-01-01", "2020-02-31", "2020-01-02"];
  const { skipped, queries, skippedShare } = await advise(
    days.map((day, index) => `-- weight: ${index + 1}\nSELECT id FROM t WHERE day = DATE '${day}';\n`).join(""),
  );
  expect(skipped).toMatchObject([
    { line: 2, weight: 1 },
    { line: 6, weight: 3 },
  ]);
  expect(queries).toMatchObject([{ line: 8, weight: 6 }]);
  expect(skippedShare).toBe(0.4);
});

test("a bad date in a cast skips its own statement too, and a weight may stand apart from its statement", async () => {
  const { create, advise } = await newSchema();
  await create("t", 10, "n AS id, TIMESTAMP '2020-01-01' AS at");
  const since = (day) => `SELECT id FROM t WHERE at >= CAST('${day}' AS timestamp);\n`;
  const { skipped, queries } = await advise(`-- weight: 3\n\n${since("2020-02-30")}${since("2020-02-01")}`);
  expect(skipped).toMatchObject([{ line: 3, weight: 3, reason: expect.stringContaining("2020-02-30") }]);
  expect(queries).toMatchObject([{ line: 4, weight: 1 }]);
});

test("only the skipped statements on the advised tables count against the advice", async () => {
  const [changed, other] = [await newSchema(), await newSchema()];
  for (const { create } of [changed, other]) await create("t", 10, "n AS id, n AS old");
  for (const sql of ["max(old)", "min(old)", "sum(old)", "max(id)"]) await changed.query(`SELECT ${sql} FROM t`);
  for (let run = 0; run < 5; run++) await other.query("SELECT max(id) FROM t");
  await changed.query("ALTER TABLE t RENAME COLUMN old TO new");
  expect(await changed.advise()).toMatchObject({ skippedShare: 0.75 });
  expect(await other.advise()).toMatchObject({ skippedShare: 0, skipped: [] });
});

test("a history of loads alone leaves the foreign keys to guide the advice", async () => {
  const { query, advise } = await newSchema();
  await query("CREATE TABLE a (id bigint PRIMARY KEY, t varchar)");
  await query("CREATE TABLE b (id bigint, a_id bigint REFERENCES a, t varchar) DISTRIBUTED BY (id)");
  await query("INSERT INTO a SELECT n, 'a' || CAST(n AS varchar) FROM generate_series(1, 50000) AS s (n)");
  await query("INSERT INTO b SELECT n, n % 50000 + 1, 'b' FROM generate_series(1, 150000) AS s (n)");
  expect(await advise()).toMatchObject({ workload: "none", layouts: { a: "BY (id)", b: "BY (a_id)" } });
});

test("a statement on a declared partition counts for its table, and one that names a layout keeps it", async () => {
  const { query, advise } = await newSchema();
  await query(`CREATE TABLE g (id bigint, k int, day int) DISTRIBUTED BY (k)
    PARTITION BY LIST (day) (PARTITION a VALUES (1), PARTITION b VALUES (2))`);
  await query("INSERT INTO g SELECT n, 1, n % 2 + 1 FROM generate_series(1, 20000) AS s (n)");
  expect((await advise("SELECT id, count(*) FROM g_1_prt_a GROUP BY 1")).layouts).toEqual({ g: "BY (id)" });
  for (const name of ["named", "unused"]) await query(`ALTER TABLE g ADD LAYOUT ${name} DISTRIBUTED RANDOMLY`);
  const { of } = await advise('SELECT max(id) FROM g; SELECT min(id) FROM "g$layout_named"');
  expect(of.g.layouts).toMatchObject([
    { name: "named", action: "keep" },
    { name: "unused", action: "drop" },
  ]);
});

test.each(["'x", '"x', "/* x"])("an unclosed %s costs only its own statement", (open) => {
  const lines = ["SELECT 'a;", "b';", "SELECT", `${open}`, "FROM t; -- why", `SELECT 'c' AS "d";`, "SELECT 2;"];
  const { entries, skips } = entriesOfScript(lines.join("\r\n"), {});
  expect(entries.map(({ at }) => at.line)).toEqual([1, 6, 7]);
  expect(skips).toEqual([{ line: 4, weight: 1, reason: expect.stringMatching(/not closed.*line 5$/) }]);
});

test("advice that lacks most of its workload is not applied, and does not say to keep the tables", async () => {
  const cwd = temporaryFolder();
  const create = "CREATE TABLE t AS SELECT n AS id, 1 AS k FROM generate_series(1, 20000) AS s (n) DISTRIBUTED BY (k)";
  await skein(["-e", create], { cwd });
  const bad = "-- weight: 99\nSELECT nothing FROM t;\n";
  const most = await skein(["advise", "--workload", "-", "--apply"], { cwd, input: `${bad}SELECT max(id) FROM t` });
  expect(most).toMatchObject({ code: 1, stderr: expect.stringMatching(/Nothing was applied: 99/) });
  const all = await skein(["advise", "--workload", "-"], { cwd, input: bad });
  expect(all).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("Every statement") });
  expect((await skein(["-e", "SHOW CREATE TABLE t"], { cwd })).stdout).toContain("DISTRIBUTED BY (k)");
});
