import { appendFileSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { QueryHistory } from "../../src/server/query-history.ts";
import { startCluster } from "../support/cluster.ts";
import { skein } from "../support/command.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

const TABLES = ["a", "b"].map(
  (name) =>
    `CREATE TABLE ${name} AS SELECT n AS id, n * 2 AS k FROM generate_series(1, 20000) AS s (n) DISTRIBUTED BY (id)`,
);
const JOIN = "SELECT count(*) FROM a JOIN b USING (k)";
const CURE = ["a", "b"].map((name) => `ALTER TABLE warehouse.public.${name} SET DISTRIBUTED BY (k)`);

test("the history outlives its process, only its owner can read it, and only --apply changes tables", async () => {
  const cwd = temporaryFolder();
  await skein(["-e", [...TABLES, `${JOIN} WHERE a.id > 1`].join(";")], { cwd });
  await skein(
    ["-e", `PREPARE p FROM ${JOIN} WHERE b.id > ?; EXECUTE p USING 3; ${JOIN} WHERE a.id > 2; SELECT nothing FROM a`],
    { cwd },
  );
  const history = path.join(cwd, ".skein", "history");
  expect([history, path.join(history, "queries.jsonl")].map((file) => statSync(file).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);

  const advice = JSON.parse((await skein(["advise", "--output-format", "json"], { cwd })).stdout);
  expect(advice).toMatchObject({ workload: "history", statements: CURE, bytesAfter: 0, skipped: [] });
  expect(advice.queries.map(({ weight }) => weight)).toEqual([2, 1]);
  const applied = await skein(["advise", "--apply"], { cwd });
  expect(applied.stdout).toContain(`${CURE[0]};`);
  expect(applied.stdout).toMatch(/node 3 █+·* [\d,]+/);
  expect((await skein(["advise"], { cwd })).stdout).toContain("Keep every table as it is.");
});

test("a workload file is advised on through a server, and its bad lines are named", async () => {
  const cluster = await startCluster();
  try {
    for (const sql of TABLES) await cluster.query(sql);
    const cwd = temporaryFolder({ "work.sql": `\ufeff-- it's a report\r\n${JOIN};\r\nSELECT FROM;\r\n` });
    const flags = ["--server", cluster.url, "--workload", "work.sql", "--nodes", "6", "--output-format", "json"];
    const { code, stdout, stderr } = await skein(["advise", ...flags], { cwd });
    expect(code).toBe(0);
    expect(stderr).toMatch(/^Skipped work.sql, line 3: /m);
    expect(JSON.parse(stdout)).toMatchObject({ nodes: 6, statements: CURE });
  } finally {
    await cluster.stop();
  }
});

test("advice on another catalog leaves no files, and another engine's statements are never applied", async () => {
  const cwd = temporaryFolder();
  const flags = ["advise", "--catalog", "tpch", "--schema", "tiny", "--dialect", "redshift"];
  const { stdout } = await skein([...flags, "--workload", "-"], {
    cwd,
    input: "SELECT * FROM orders WHERE o_orderkey = 4",
  });
  expect(stdout).toContain("ALTER TABLE tiny.orders ALTER DISTSTYLE KEY DISTKEY o_orderkey;");
  expect((await skein([...flags, "--apply"], { cwd })).code).toBe(2);
  expect(readdirSync(cwd)).toEqual([]);
});

test("the history keeps the latest statements within its bound, and survives a torn line", async () => {
  const folder = temporaryFolder();
  const history = new QueryHistory(folder, false);
  const record = (sql) =>
    history.record(
      { sql, dialect: "trino", session: { catalog: "c", schema: "s" }, tasks: [{ splits: 1 }] },
      { kind: "query" },
    );
  for (let index = 0; index < 400; index++) {
    record(`${index} `.padEnd(50_000));
    await history.save();
  }
  appendFileSync(path.join(folder, "history", "queries.jsonl"), '\n{"sql":"cut');
  record("400");
  await history.save();
  const numbers = (await new QueryHistory(folder, false).entries(() => true)).map(({ sql }) => Number(sql));
  expect(numbers.length).toBeGreaterThan(80);
  expect(numbers.length).toBeLessThan(170);
  expect(numbers).toEqual(numbers.map((_, index) => 401 - numbers.length + index));
});

test("advice on another catalog is verified by runs on the copies of its tables", async () => {
  const cwd = temporaryFolder();
  const sql = "SELECT count(*) FROM nation JOIN region ON n_regionkey = r_regionkey";
  const flags = ["--workers", "2", "--schema", "tiny"];
  await skein(["advise", ...flags, "--catalog", "tpch", "--workload", "-", "--apply"], { cwd, input: sql });
  await skein([...flags, "-e", sql], { cwd });
  const { stdout } = await skein(["advise", "--verify", "--output-format", "json"], { cwd });
  expect(JSON.parse(stdout)).toMatchObject({ notRun: 0, queries: [{ runs: 1 }] });
});
