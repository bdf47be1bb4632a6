import { existsSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { skein } from "../../support/command.ts";
import { startEngine } from "../../support/engine.ts";
import { startS3Mock } from "../../support/s3-mock.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";

const mock = await startS3Mock();
const CLOSED = "closed to a files catalog";
const TABLES =
  "SELECT table_schema || '.' || table_name FROM files.information_schema.tables WHERE table_schema <> 'information_schema' ORDER BY 1";

function folderWith(files) {
  const folder = temporaryFolder();
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

/** An engine with a table in its warehouse. */
async function open(root, dataFolder, { warehouse = {}, s3 = {}, workers = 1 } = {}) {
  const catalogs = [
    { name: "files", connector: "files", properties: { "files.root": root, "files.allow-writes": "true", ...s3 } },
    { name: "warehouse", connector: "warehouse", properties: { ...warehouse, ...s3 } },
  ];
  const { query, stop } = await startEngine({ dataFolder, catalogs, workers });
  onTestFinished(stop);
  await query("CREATE TABLE warehouse.public.salaries AS SELECT 100 AS pay");
  return async (sql) => (await query(sql)).rows.flat();
}

const NUMBER = "n\n1\n";

test.each([1, 2])("on %i workers, the data folder is neither shown, read nor written", async (workers) => {
  const root = folderWith({
    "sales.csv": NUMBER,
    "Data/mine.csv": NUMBER,
    "data/note.csv": NUMBER,
    "s/t/a.csv": NUMBER,
  });
  symlinkSync("data", join(root, "alias"));
  symlinkSync("data/note.csv", join(root, "note.csv"));
  symlinkSync("../../data/warehouse", join(root, "s/t/more"));
  const run = await open(root, join(root, "data"), { workers });
  expect(await run(TABLES)).toEqual(["data.mine", "default.sales", "s.t"]);
  expect(await run("SELECT * FROM files.s.t")).toEqual([1]);
  for (const table of ["data.warehouse", "alias.warehouse", "default.note"]) {
    await expect(run(`SELECT * FROM files.${table}`)).rejects.toThrow("does not exist");
  }
  await expect(run("COPY warehouse.public.salaries FROM 'data/warehouse/'")).rejects.toThrow("has no table");
  for (const path of ["data/new.csv", "alias/note.csv", "data/warehouse/", "alias/new/"]) {
    await expect(run(`COPY (SELECT 2 AS n) TO '${path}' (OVERWRITE)`)).rejects.toThrow(CLOSED);
  }
  expect(await run("SELECT * FROM warehouse.public.salaries")).toEqual([100]);
});

test("a root that is the data folder shows all but Skein's own", async () => {
  const root = folderWith({ "sales.csv": NUMBER, "shop/items.csv": NUMBER, "history/queries.jsonl": '{"sql": "x"}' });
  const run = await open(root, root);
  await run("COPY (SELECT 2 AS n) TO 'shop/new.csv'");
  expect(await run(TABLES)).toEqual(["default.sales", "shop.items", "shop.new"]);
  for (const path of ["warehouse/tables/", "history/queries.jsonl", "cache/a.csv", "warehouse-metadata/a.csv"]) {
    await expect(run(`COPY (SELECT 2 AS n) TO '${path}' (OVERWRITE)`)).rejects.toThrow(CLOSED);
  }
});

test("a root inside the data folder is open, unless it is among the warehouse's files", async () => {
  const data = folderWith({ "lake/sales.csv": NUMBER });
  expect(await (await open(join(data, "lake"), data))(TABLES)).toEqual(["default.sales"]);
  const other = temporaryFolder();
  const run = await open(join(other, "warehouse", "tables"), other);
  expect(await run(TABLES)).toEqual([]);
  await expect(run("SELECT * FROM files.default.t")).rejects.toThrow(CLOSED);
});

test("a warehouse within a table's folder is no part of it, and is not overwritten with it", async () => {
  const root = folderWith({ "s/t/a.csv": NUMBER });
  const run = await open(root, temporaryFolder(), { warehouse: { "warehouse.location": join(root, "s/t/store") } });
  expect(await run("SELECT * FROM files.s.t")).toEqual([1]);
  await expect(run("COPY (SELECT 2 AS n) TO 's/t/' (OVERWRITE)")).rejects.toThrow(CLOSED);
  expect(existsSync(join(root, "s/t/store/tables"))).toBe(true);
});

test("other nodes' spools and caches are not shown", async () => {
  const root = folderWith({ "skein-node-far-7-1-x/piece.csv": NUMBER, "w/cache/skein-node-far-7-1-y/a.csv": NUMBER });
  const run = await open(root, temporaryFolder());
  expect(await run("SELECT table_name FROM files.information_schema.columns WHERE column_name = 'n'")).toEqual([]);
});

test.each([
  ["one", "one/store", "store/new.csv"],
  ["two", "two", "tables/new.csv"],
  ["three", "three/s/t/store", undefined],
])("under the S3 prefix %s, a warehouse at %s is left out", async (prefix, location, closedPath) => {
  mock.objects.set(`${prefix}/s/t/a.csv`, Buffer.from(NUMBER));
  const warehouse = { "warehouse.location": `s3://bucket/${location}` };
  const run = await open(`s3://bucket/${prefix}`, temporaryFolder(), { warehouse, s3: mock.properties });
  expect(await run(TABLES)).toEqual(["s.t"]);
  expect(await run("SELECT * FROM files.s.t")).toEqual([1]);
  if (closedPath) await expect(run(`COPY (SELECT 2 AS n) TO '${closedPath}'`)).rejects.toThrow(CLOSED);
});

test.each(["etc", "."])("the shell hides --etc %s and the files that it names", async (etc) => {
  const cwd = folderWith({
    "sales.csv": NUMBER,
    "rules.json": "{}",
    [`${etc}/catalog/notes.txt`]: NUMBER,
    [`${etc}/access-control.properties`]: "access-control.name=file\nsecurity.config-file=rules.json",
  });
  const copy = `COPY (SELECT 2 AS n) TO 'rules.json' (OVERWRITE)`;
  const { stdout, stderr } = await skein(["--etc", etc, "--output-format", "csv", "-e", `${TABLES}; ${copy}`], { cwd });
  expect(stdout.match(/\w+\.\w+/g)).toEqual(["default.sales"]);
  expect(stderr).toContain(CLOSED);
  expect(readFileSync(join(cwd, "rules.json"), "utf8")).toBe("{}");
});

test("a backup below the root is closed, and a table that is merely called tables is not", async () => {
  const cwd = folderWith({ "shop/tables/a.csv": NUMBER });
  await skein(["-e", "CREATE TABLE salaries AS SELECT 100 AS pay"], { cwd });
  expect((await skein(["backup", "monday"], { cwd })).code).toBe(0);
  const { stdout } = await skein(["--output-format", "csv", "-e", TABLES], { cwd });
  expect(stdout).toContain("shop.tables");
  expect(stdout).not.toContain("monday.tables");
  expect((await skein(["-e", "SELECT * FROM files.monday.tables"], { cwd })).code).toBe(1);
});
