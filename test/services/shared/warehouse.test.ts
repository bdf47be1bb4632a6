/** Coordinators that share a warehouse in S3 and PostgreSQL, and the ways in and out of one. */
import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { layoutDifferences, numbers, sessionOf } from "../../statements/writes/warehouse.ts";
import { startCluster } from "../../support/cluster.ts";
import { skein } from "../../support/command.ts";
import { newSharedWarehouse, writeWarehouseCatalog } from "../../support/shared-warehouse.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";

const PATIENTLY = { timeout: 60_000 };
/** Long enough for every coordinator to renew its lease, and remove what it may. */
const RENEWALS_MS = 2500;

async function warehouse(retention = undefined) {
  const shared = await newSharedWarehouse(retention);
  onTestFinished(shared.remove);
  async function coordinator(options = {}) {
    const cluster = await startCluster({ flags: ["--etc", shared.etc], ...options });
    onTestFinished(cluster.stop);
    return { ...sessionOf(cluster.query), cluster, connect: () => sessionOf(cluster.connect()) };
  }
  /** A coordinator sweeps when it opens the warehouse. */
  async function sweep() {
    const sweeper = await coordinator();
    await sweeper.run("SHOW TABLES");
    await sleep(RENEWALS_MS);
    await sweeper.cluster.stop();
  }
  const expireLeases = () => shared.metadata("DELETE FROM skein_leases");
  return { ...shared, coordinator, sweep, expireLeases };
}

const csv = (sql, ...flags) => skein(["-e", sql, "--output-format", "csv", ...flags]);

test("two coordinators start together, see each other's commits at once, and lose no update", async () => {
  const { coordinator, files, metadata } = await warehouse();
  const both = await Promise.all([coordinator(), coordinator()]);
  await Promise.all(both.map(({ run }, index) => run(`CREATE TABLE t${index} (k int PRIMARY KEY, v int)`)));
  await both[1].run("INSERT INTO t0 VALUES (0, 0)");
  const duplicates = await Promise.all(
    [...both, ...both].map(async ({ run, failure }) => {
      const failures = [];
      for (let k = 1; k <= 4; k++) {
        await run("UPDATE t0 SET v = v + 1");
        failures.push(await failure(`INSERT INTO t1 VALUES (${k}, 0)`));
      }
      return failures.filter((message) => message.includes("Duplicate key"));
    }),
  );
  expect(duplicates.flat()).toHaveLength(3 * 4);
  for (const { rows } of both) expect(await rows("SELECT v, (SELECT count(*) FROM t1) FROM t0")).toEqual([[16, 4]]);
  await expect.poll(files, PATIENTLY).toHaveLength((await metadata("TABLE skein_files")).length);
});

test("a layout is built while another coordinator keeps inserting", async () => {
  const { coordinator } = await warehouse();
  const [builder, inserter] = await Promise.all([coordinator(), coordinator()]);
  await builder.run(`CREATE TABLE t AS SELECT n k, n v FROM ${numbers(1, 100)}`);
  await inserter.run("INSERT INTO t VALUES (0, 0)");
  let isBuilt = false;
  const building = builder.run("ALTER TABLE t ADD LAYOUT l DISTRIBUTED BY (v)").finally(() => (isBuilt = true));
  while (!isBuilt) await inserter.run("INSERT INTO t VALUES (0, 0)");
  await building;
  await inserter.run("DELETE FROM t WHERE k = 1");
  expect(await builder.rows(`SELECT name FROM "t$layouts"`)).toEqual([["l"]]);
  expect(await layoutDifferences(builder, "t")).toEqual([]);
});

test("files stay while another coordinator reads or writes them, and go afterwards", async () => {
  const { coordinator, files, sweep } = await warehouse();
  const [a, b] = await Promise.all([coordinator(), coordinator()]);
  await a.run("CREATE TABLE t AS SELECT 1 v", "CREATE TABLE u (v int)");
  const open = b.connect();
  await open.run("START TRANSACTION", "INSERT INTO u VALUES 2", "CREATE TABLE fresh AS SELECT 3 v");
  await a.run("DROP TABLE t");
  await sweep();
  expect(await open.rows("SELECT * FROM t, u, fresh")).toEqual([[1, 2, 3]]);
  await open.run("COMMIT");
  expect(await a.rows("SELECT * FROM u, fresh")).toEqual([[2, 3]]);
  await expect.poll(files, PATIENTLY).toHaveLength(2);
});

test("a coordinator whose lease has ended loses its new files, and cannot commit them", async () => {
  const { coordinator, files, sweep, expireLeases, bucket } = await warehouse();
  const frozen = await coordinator();
  await frozen.run("CREATE TABLE t AS SELECT 1 v", "START TRANSACTION", "INSERT INTO t VALUES 2");
  frozen.cluster.process.kill("SIGSTOP");
  try {
    await expireLeases();
    await sweep();
  } finally {
    frozen.cluster.process.kill("SIGCONT");
  }
  expect(await files()).toHaveLength(1);
  expect((await bucket.list("quarantine/", true)).objects).toHaveLength(1);
  expect(await frozen.failure("COMMIT")).toContain("TRANSACTION_CONFLICT: The coordinator was cut off");
  await expect.poll(() => frozen.connect().failure("INSERT INTO t VALUES 3"), PATIENTLY).toBe("no error");
  expect(await frozen.connect().rows("TABLE t ORDER BY 1")).toEqual([[1], [3]]);
});

test("a coordinator connects again after PostgreSQL has dropped it", async () => {
  const { coordinator, metadata } = await warehouse();
  const { run, failure, value } = await coordinator();
  await run("CREATE TABLE t AS SELECT 1 v DISTRIBUTED RANDOMLY");
  await metadata("SELECT pg_terminate_backend(pid, 9000) FROM pg_stat_activity WHERE application_name = 'skein'");
  await expect.poll(() => failure("UPDATE t SET v = 2"), PATIENTLY).toBe("no error");
  expect(await value("TABLE t")).toBe(2);
});

test("metadata from an older dump is refused, also by a running coordinator, until the loss is accepted", async () => {
  const { coordinator, metadata, files, bucket, etc } = await warehouse();
  const running = await coordinator();
  await running.run("CREATE TABLE t AS SELECT 1 v");
  const tables = ["skein_commits", "skein_relation_commits", "skein_relations", "skein_files", "skein_snapshots"];
  await metadata(tables.map((table) => `CREATE TABLE old_${table} AS TABLE ${table}`).join(";"));
  await running.run("CREATE TABLE u AS SELECT 2 v", "INSERT INTO t VALUES 3");
  await metadata(tables.map((table) => `DELETE FROM ${table}; INSERT INTO ${table} TABLE old_${table}`).join(";"));
  expect(await running.failure("INSERT INTO t VALUES 4")).toContain("lost commits 2 to 3");
  expect((await csv("TABLE t", "--etc", etc)).stderr).toContain("lost commits 2 to 3");
  expect(await skein(["check", "--etc", etc])).toMatchObject({ code: 1 });
  expect(await files()).toHaveLength(3);

  const accepted = await skein(["check", "--accept-loss", "--etc", etc]);
  expect(accepted).toMatchObject({
    code: 0,
    stdout: "In quarantine: 2 files\nChecked 1 table with 1 file: no damage\n",
  });
  await running.cluster.stop();
  expect((await bucket.list("quarantine/", true)).objects).toHaveLength(2);
  expect(await csv("TABLE t", "--etc", etc)).toEqual({ code: 0, stdout: "v\n1\n", stderr: "" });
});

test("coordinators share a table's history, and one erases what the other has read", async () => {
  const { coordinator, files, sweep } = await warehouse("1d");
  const [one, other] = await Promise.all([coordinator(), coordinator()]);
  await one.run(`CREATE TABLE t WITH (partitioning = ARRAY['n']) AS SELECT n FROM ${numbers(1, 70)}`);
  const first = await other.value(`SELECT snapshot_id FROM "t$snapshots"`);
  await other.run("DELETE FROM t WHERE n <= 10", "DROP TABLE t");
  await sweep();
  await one.run("UNDROP TABLE t");
  expect(await other.rows(`SELECT count(*), (SELECT count(*) FROM t FOR VERSION AS OF ${first}) FROM t`)).toEqual([
    [60, 70],
  ]);
  await other.run(`RESTORE TABLE t TO VERSION AS OF ${first}`, "DELETE FROM t WHERE n = 1");
  await one.run("ALTER TABLE t EXECUTE expire_snapshots(retention_threshold => '0s')");
  await expect.poll(files, PATIENTLY).toHaveLength(69);
  expect(await other.value("SELECT sum(n) FROM t")).toBe(2484);
  expect(await other.failure(`SELECT * FROM t FOR VERSION AS OF ${first}`)).toContain("has no snapshot");
});

test("version 1 is backed up as it is, and migrates when coordinators open it", async () => {
  const { coordinator, metadata, bucket, etc } = await warehouse();
  await csv("CREATE TABLE t AS SELECT 1 v; INSERT INTO t VALUES 2", "--etc", etc);
  // These are all that version 2 adds to a shared warehouse.
  await bucket.delete("commit-2.witness");
  await metadata("UPDATE skein_files SET description = (description::jsonb - 'checksum')::text");
  expect((await csv("TABLE t", "--etc", etc)).stderr).toContain("commit-N.witness is missing");
  await metadata(`
    UPDATE skein_warehouse SET format_version = 1;
    DROP TABLE skein_manifests, skein_snapshots, skein_dropped_files;
    ALTER TABLE skein_files DROP added, DROP removed;
    ALTER TABLE skein_relations DROP added, DROP removed`);

  expect(await skein(["backup", temporaryFolder(), "--etc", etc])).toMatchObject({ code: 0 });
  expect(await metadata("TABLE skein_warehouse")).toEqual([{ format_version: 1 }]);
  const both = await Promise.all([coordinator(), coordinator()]);
  expect(await Promise.all(both.map(({ value }) => value("SELECT sum(v) FROM t")))).toEqual([3, 3]);
  expect(await metadata("TABLE skein_warehouse")).toEqual([{ format_version: 2 }]);
  const check = async () => (await skein(["check", "--etc", etc])).stdout;
  await expect.poll(check, PATIENTLY).toBe("Checked 1 table with 2 files: no damage\n");
});

test("a location is refused with any metadata but its own, and keeps its files", async () => {
  const [one, other, unused] = await Promise.all([warehouse(), warehouse(), warehouse()]);
  for (const { etc } of [one, other]) await csv("CREATE TABLE t AS SELECT 1 v", "--etc", etc);
  const { "warehouse.metadata-url": own, ...location } = one.properties;
  const mixes = [other, unused].map(({ properties }) => ({ ...properties, ...location }));
  for (const mix of [...mixes, location, { ...unused.properties, "warehouse.metadata-url": own }]) {
    const { stderr } = await csv(
      "CREATE TABLE u AS SELECT 1 v",
      "--etc",
      writeWarehouseCatalog(temporaryFolder(), mix),
    );
    expect(stderr).toContain("warehouse.metadata-url");
    expect(stderr).not.toContain(new URL(own).password);
  }
  expect(await one.files()).toHaveLength(1);
});

test("either half can be shared without the other", async () => {
  const { properties } = await warehouse();
  const { "warehouse.metadata-url": url, ...inS3 } = properties;
  for (const half of [inS3, { "warehouse.metadata-url": url }]) {
    const flags = ["--etc", writeWarehouseCatalog(temporaryFolder(), half), "--data", temporaryFolder()];
    await csv("CREATE TABLE t AS SELECT 7 v", ...flags);
    expect(await csv("TABLE t", ...flags)).toMatchObject({ stderr: "", stdout: expect.stringContaining("7") });
  }
});

test("an embedded warehouse moves to S3, is backed up while it serves, and is restored", async () => {
  const [data, backup] = [temporaryFolder(), join(temporaryFolder(), "backup")];
  await csv(
    `CREATE SCHEMA s; CREATE TABLE s.t (k int PRIMARY KEY, v int DEFAULT 5); CREATE TABLE empty (k int);
     INSERT INTO s.t (k) SELECT n FROM ${numbers(1, 100)}; INSERT INTO s.t VALUES (0, 1);
     CREATE VIEW total AS SELECT sum(v) v FROM s.t`,
    ...["--data", data],
  );
  const [moved, restored] = await Promise.all([warehouse(), warehouse()]);
  const serving = await moved.coordinator();
  expect(await serving.rows("SHOW TABLES")).toEqual([]);
  const move = () => skein(["restore", join(data, "warehouse"), "--etc", moved.etc]);
  expect(await move()).toEqual({ code: 0, stdout: "Copied 2 tables with 101 rows, and 1 view\n", stderr: "" });
  expect((await move()).stderr).toContain("has tables or views already");
  await serving.run("INSERT INTO s.t (k) VALUES 101");
  expect(await skein(["backup", backup, "--etc", moved.etc])).toMatchObject({ code: 0 });
  expect(await skein(["restore", backup, "--etc", restored.etc])).toMatchObject({ code: 0 });
  const { value, failure } = await restored.coordinator();
  expect(await value("TABLE total")).toBe(506);
  expect(await failure("INSERT INTO s.t VALUES (7, 7)")).toContain("Duplicate key");

  const spoiled = await warehouse();
  const last = readdirSync(backup, { recursive: true }).findLast((name) => name.endsWith(".parquet"));
  truncateSync(join(backup, last), 10);
  expect((await skein(["restore", backup, "--etc", spoiled.etc])).stderr).toContain("has 10 of its");
  expect((await skein(["restore", temporaryFolder(), "--etc", spoiled.etc])).stderr).toContain("not a warehouse");
  expect([await spoiled.files(), await spoiled.metadata("TABLE skein_relations")]).toEqual([[], []]);
});
