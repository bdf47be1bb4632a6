import { randomUUID } from "node:crypto";
import { readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { backgroundFailures } from "../../../src/config/background-failures.ts";
import { newDraftName } from "../../../src/connectors/files/root/drafts.ts";
import { startCluster } from "../../support/cluster.ts";
import { skein } from "../../support/command.ts";
import { startEngine } from "../../support/engine.ts";
import { eventually } from "../../support/eventually.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";

/** Of an earlier process that had this one's id. */
const killedDraft = () => newDraftName().replace(new RegExp(`-${process.pid}-\\d+-`), `-${process.pid}-1-`);

async function rowsOf(root, sql, allowsWrites = true) {
  const properties = { "files.root": root, "files.allow-writes": String(allowsWrites) };
  const engine = await startEngine({ catalogs: [{ name: "files", connector: "files", properties }] });
  onTestFinished(engine.stop);
  return (await engine.query(sql)).rows;
}

test("the draft of a killed coordinator goes when its schema is next used", async () => {
  const root = temporaryFolder({ "s/kept.csv": "n\n1\n" });
  const catalog = `connector.name=files\nfiles.root=${root}\nfiles.allow-writes=true`;
  const etc = temporaryFolder({ "catalog/files.properties": catalog });
  const cluster = await startCluster({ flags: ["--etc", etc] });
  onTestFinished(cluster.stop);
  const copy = cluster.query("COPY (SELECT max(l_comment) m FROM tpch.sf1000.lineitem) TO 's/t/'");
  await Promise.race([copy, eventually(() => expect(readdirSync(join(root, "s"))).toHaveLength(2))]);
  const use = () => skein(["-e", "SELECT * FROM files.s.kept"], { cwd: root });
  await use();
  expect(readdirSync(join(root, "s"))).toHaveLength(2);
  cluster.process.kill("SIGKILL");
  await expect(copy).rejects.toThrow("Cannot reach");
  await cluster.stop();
  expect(await use()).toMatchObject({ code: 0, stderr: "" });
  expect(readdirSync(join(root, "s"))).toEqual(["kept.csv"]);
});

test("a table that a killed COPY had moved aside comes back, and one that it had replaced does not", async () => {
  const [between, after] = [killedDraft(), killedDraft()];
  const root = temporaryFolder({
    [`s/${between}/new/part.csv`]: "n\n2\n",
    [`s/${between}/replaced/t/part.csv`]: "n\n1\n",
    [`s/${after}/replaced/dropped/part.csv`]: "n\n3\n",
  });
  expect(await rowsOf(root, "SELECT * FROM files.s.t")).toEqual([[1]]);
  expect(readdirSync(join(root, "s"))).toEqual(["t"]);
});

test("only what is surely abandoned goes, and only from a catalog that may be written to", async () => {
  const [recent, stale] = [1, 2].map(() => `.skein-elsewhere-1-1-${randomUUID()}`);
  const unnamed = `.skein-${randomUUID()}`;
  const kept = [recent, unnamed, newDraftName(), ".skein-data"];
  const root = temporaryFolder({
    ...Object.fromEntries([...kept, stale].map((name) => [`s/${name}/new/part.csv`, "n\n1\n"])),
    [`s/${unnamed}/old/part.csv`]: "n\n1\n",
    [`s/${killedDraft()}`]: "a single file",
  });
  for (const name of [stale, unnamed, ".skein-data"]) utimesSync(join(root, "s", name), 0, 0);
  await rowsOf(root, "SHOW TABLES FROM files.s", false);
  expect(readdirSync(join(root, "s"))).toHaveLength(6);
  await rowsOf(root, "SHOW TABLES FROM files.s");
  expect(readdirSync(join(root, "s")).sort()).toEqual(kept.sort());
  expect(backgroundFailures.get("removing the draft of a COPY")).toBe(1);
});
