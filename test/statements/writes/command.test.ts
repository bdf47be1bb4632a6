import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { SKEIN_COMMAND } from "../../../bench/server-process.ts";
import { startCluster } from "../../support/cluster.ts";
import { skein } from "../../support/command.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";
import { filesUnder } from "./warehouse.ts";

const csv = (sql, cwd, ...flags) => skein(["--output-format", "csv", ...flags, "-e", sql], { cwd });

test("nothing is made until the first write", async () => {
  const cwd = temporaryFolder();
  await csv(
    "SELECT 1; SHOW TABLES; DROP TABLE IF EXISTS t; EXPLAIN CREATE TABLE t AS SELECT 1 a; CREATE TABLE nowhere.t (a int)",
    cwd,
  );
  expect(readdirSync(cwd)).toEqual([]);
});

test("a TEMP table hides a lasting one, and ends with its shell, as does an open transaction", async () => {
  const cwd = temporaryFolder();
  const first = await csv(
    `CREATE TABLE t AS SELECT 'lasting' a; CREATE VIEW v AS TABLE t;
     CREATE TEMP TABLE t DISTKEY (l_partkey) AS SELECT l_partkey FROM tpch.tiny.lineitem LIMIT 500;
     SELECT 'view of ' || a FROM v;
     DELETE FROM t WHERE l_partkey < 0;
     SELECT diststyle, tbl_rows FROM svv_table_info WHERE table_id = 't'::regclass::oid;
     START TRANSACTION; INSERT INTO public.t VALUES 'lost'`,
    cwd,
  );
  expect(first.stdout).toContain("KEY(l_partkey),500");
  expect(first.stdout).toContain("view of lasting");
  expect(filesUnder(join(cwd, ".skein"))).toHaveLength(1);
  expect((await csv("TABLE t", cwd)).stdout).toBe("a\nlasting\n");
});

test("a second process on the same data is told to use --server", async () => {
  const cluster = await startCluster();
  onTestFinished(cluster.stop);
  await cluster.query("CREATE TABLE t AS SELECT 1 a");
  const { code, stderr } = await csv("TABLE t", temporaryFolder(), "--data", cluster.dataFolder);
  expect([code, stderr]).toEqual([1, expect.stringContaining("--server")]);
});

test("a write that runs out of room leaves the table as it was", async () => {
  const cwd = temporaryFolder();
  await csv("CREATE TABLE t AS SELECT uuid() u", cwd);
  const before = filesUnder(join(cwd, ".skein"));
  const sql = "INSERT INTO t SELECT uuid() FROM tpch.tiny.lineitem";
  // The limit on a file's size fails a write half way, as a full disk does.
  const limited = spawnSync(
    "sh",
    ["-c", 'ulimit -f 600; exec "$@"', "sh", process.execPath, SKEIN_COMMAND, "-e", sql],
    { cwd },
  );
  expect(String(limited.stderr)).toContain("File too large");
  expect(filesUnder(join(cwd, ".skein"))).toEqual(before);
  expect((await csv("SELECT count(*) n FROM t", cwd)).stdout).toBe("n\n1\n");
});
