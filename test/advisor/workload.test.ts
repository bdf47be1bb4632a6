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
  expect(queries).toMatchObject([{ line: 4, weight: 6 }]);
  expect(skippedShare).toBe(0.4);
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
