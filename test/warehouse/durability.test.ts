import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { backgroundFailures } from "../../src/config/background-failures.ts";
import { openDatabaseFile } from "../../src/kernel/database-file.ts";
import { skein } from "../support/command.ts";
import { kernelInFolder } from "../support/connector.ts";
import { eventually } from "../support/eventually.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";
import { inPublic, openWarehouse, parquetFiles, quarantinedFiles } from "./driver.ts";

const host = await kernelInFolder();

const keysOf = async (warehouse, partitions = 1, constraint = {}) =>
  (await warehouse.tasks("t", ["k"], partitions, constraint)).flatMap(({ rows }) => rows.map(Number)).sort();

async function withTable() {
  const warehouse = openWarehouse(host);
  await warehouse.create("t", { k: "bigint" }, "FROM range(3)");
  return warehouse;
}

async function reopenedAfter(warehouse, sql) {
  await warehouse.connector.close();
  const database = await openDatabaseFile(join(warehouse.location, "metadata.duckdb"));
  await database.query(sql);
  await database.close();
  return openWarehouse(host, warehouse.location);
}

const truncate = (warehouse) =>
  warehouse.statement(async (context) => {
    const write = await warehouse.connector.manager.modify(context, inPublic("t"));
    write.replace("all");
    await write.commit([]).finally(() => write.close());
  });

test("reading a warehouse that does not exist makes nothing", async () => {
  const { connector, statement, location } = openWarehouse(host);
  expect(await statement((context) => connector.metadata.listSchemas(context))).toEqual(["public"]);
  expect(await statement((context) => connector.metadata.getTable(context, "public", "t"))).toBeUndefined();
  expect(existsSync(location)).toBe(false);
});

test("a statement reads its snapshot, whose files go when it ends", async () => {
  const warehouse = await withTable();
  await warehouse.statement(async (context) => {
    await warehouse.scan(context, "t", ["k"]);
    await truncate(warehouse);
    expect(await keysOf(warehouse)).toEqual([]);
    expect(await warehouse.scan(context, "t", ["k"])).toMatchObject([{ rows: { length: 3 } }]);
  });
  await eventually(() => expect(parquetFiles(warehouse.location)).toEqual([]));
});

test("of two attempts of a task, only the committed one leaves files", async () => {
  const warehouse = await withTable();
  await warehouse.statement(async (context) => {
    const write = await warehouse.connector.loader.insert(context, inPublic("t"));
    await warehouse.stage(context, write, "SELECT 7::bigint");
    await write.commit(await warehouse.stage(context, write, "SELECT 8::bigint"));
    await write.close();
  });
  expect(await keysOf(warehouse)).toEqual([0, 1, 2, 8]);
  expect(parquetFiles(warehouse.location)).toHaveLength(2);
});

test("rows that a worker wrote to a folder of its own are not committed", async () => {
  const [warehouse, elsewhere] = [await withTable(), openWarehouse(host)];
  await warehouse.statement(async (context) => {
    const write = await warehouse.connector.loader.insert(context, inPublic("t"));
    const results = await elsewhere.stage(context, write, "SELECT 7::bigint");
    await expect(write.commit(results).finally(() => write.close())).rejects.toThrow("a folder that all nodes share");
  });
  expect(await keysOf(warehouse)).toEqual([0, 1, 2]);
});

test("opening quarantines what a killed process left, and touches nothing that is not the warehouse's", async () => {
  const warehouse = await withTable();
  await warehouse.connector.close();
  const [kept] = parquetFiles(warehouse.location);
  const foreign = join(dirname(kept), "my copy.parquet");
  for (const stray of [
    join(dirname(kept), "a-b-0.parquet"),
    "tables/7/a-b-0.parquet",
    "staging/a-b/x.parquet",
    foreign,
  ]) {
    mkdirSync(dirname(join(warehouse.location, stray)), { recursive: true });
    writeFileSync(join(warehouse.location, stray), "");
  }
  const reopened = openWarehouse(host, warehouse.location);
  expect(await keysOf(reopened)).toEqual([0, 1, 2]);
  await reopened.connector.close();
  expect(parquetFiles(warehouse.location).sort()).toEqual([kept, foreign].sort());
  const strays = [join(dirname(kept), "a-b-0.parquet"), "tables/7/a-b-0.parquet"];
  expect(quarantinedFiles(warehouse.location).sort()).toEqual(strays.sort());
  expect(existsSync(join(warehouse.location, "tables/7"))).toBe(false);
});

test("files stay in quarantine for 7 days, or as long as the catalog says", async () => {
  const warehouse = await withTable();
  await warehouse.connector.close();
  for (const days of [1, 6, 8]) {
    const batch = new Date(Date.now() - days * 86_400_000).toISOString().replace(/[-:]|\.\d+/g, "");
    const folder = join(warehouse.location, "quarantine", batch, "tables/7");
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `a-b-${days}.parquet`), "");
  }
  async function keptWith(properties) {
    const reopened = openWarehouse(host, warehouse.location, properties);
    await keysOf(reopened);
    await reopened.connector.close();
    return quarantinedFiles(warehouse.location).sort();
  }
  expect(await keptWith({})).toEqual(["tables/7/a-b-1.parquet", "tables/7/a-b-6.parquet"]);
  expect(await keptWith({ "warehouse.quarantine-time": "36h" })).toEqual(["tables/7/a-b-1.parquet"]);
  expect(() => openWarehouse(host, warehouse.location, { "warehouse.quarantine-time": "7" })).toThrow("a duration");
});

test("a failed clean-up is counted", async () => {
  const warehouse = await withTable();
  await warehouse.connector.close();
  writeFileSync(join(warehouse.location, "tables/7"), "not a folder");
  const before = backgroundFailures.get("clean-up") ?? 0;
  expect(await keysOf(openWarehouse(host, warehouse.location))).toEqual([0, 1, 2]);
  await expect.poll(() => backgroundFailures.get("clean-up")).toBe(before + 1);
});

test("commits soon leave the log for the database itself", async () => {
  const { location } = await withTable();
  const log = join(location, "metadata.duckdb.wal");
  expect(statSync(log).size).toBeGreaterThan(0);
  await expect.poll(() => statSync(log, { throwIfNoEntry: false })?.size ?? 0, { timeout: 20_000 }).toBe(0);
});

test("the hold on a warehouse survives its process reading every file in it", async () => {
  const warehouse = await withTable();
  for (const entry of readdirSync(warehouse.location, { withFileTypes: true })) {
    if (entry.isFile()) readFileSync(join(warehouse.location, entry.name));
  }
  const alias = join(temporaryFolder(), "warehouse");
  symlinkSync(warehouse.location, alias);
  await expect(keysOf(openWarehouse(host, alias))).rejects.toThrow("Another Skein process");
  for (const command of [["-e", "CREATE TABLE u (k int)"], ["check"]]) {
    const exit = await skein([...command, "--data", dirname(alias)]);
    expect(exit).toMatchObject({ code: 1, stderr: expect.stringContaining("Another Skein process") });
  }
  await warehouse.connector.close();
  expect(await keysOf(openWarehouse(host, alias))).toEqual([0, 1, 2]);
});

test("a warehouse that has lost its metadata is refused, and keeps its files", async () => {
  const warehouse = await withTable();
  await warehouse.connector.close();
  rmSync(join(warehouse.location, "metadata.duckdb"));
  const create = openWarehouse(host, warehouse.location).create("u", { k: "bigint" }, "FROM range(1)");
  await expect(create).rejects.toThrow("metadata.duckdb is missing");
  expect(parquetFiles(warehouse.location)).toHaveLength(1);
});

test("a newer format is refused", async () => {
  const reopened = await reopenedAfter(await withTable(), "UPDATE skein_warehouse SET format_version = 3");
  await expect(keysOf(reopened)).rejects.toThrow("format version 3, and this Skein reads up to version 2");
});

test("files from another hash are read whole, without a layout, until they are rewritten", async () => {
  const edit = `UPDATE skein_files SET description = replace(description, '"hash":"', '"hash":"old')`;
  const { connector, statement, ...reopened } = await reopenedAfter(await withTable(), edit);
  await statement(async (context) => {
    expect((await connector.metadata.getTable(context, "public", "t")).layout).toBeUndefined();
    const distribution = { kind: "hash", columns: ["k"] };
    const write = await connector.manager.alter(context, inPublic("t"), { kind: "distribute", distribution });
    expect(write.replaced.rows).toBe(3);
    await write.close();
  });
  expect(await keysOf(reopened, 5, { k: { type: { kind: "bigint" }, values: ["1"] } })).toEqual([0, 1, 2]);
});

test("a worker that hashes differently refuses to read", async () => {
  const { connector, statement } = await withTable();
  await statement(async (context) => {
    const { handle } = await connector.metadata.getTable(context, "public", "t");
    const foreign = { ...handle, rule: { ...handle.rule, fingerprint: "other" } };
    const open = connector.source.open(context, { handle: foreign, splits: [], fields: [], partition: 0 });
    await expect(open).rejects.toThrow("hashes rows differently");
  });
});
