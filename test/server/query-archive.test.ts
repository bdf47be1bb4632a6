import { appendFileSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { newSession } from "../../src/config/session.ts";
import { EndedQueries } from "../../src/coordinator/ended-queries.ts";
import { Query } from "../../src/coordinator/query.ts";
import { startCoordinator } from "../../src/server/coordinator-node.ts";
import { QueryArchive } from "../../src/server/query-archive.ts";
import { EDITOR_SOURCE, LOOKUP_SOURCE } from "../../src/types/query-records.ts";

let dataFolder, node;

beforeEach(() => {
  dataFolder = mkdtempSync(path.join(tmpdir(), "skein-test-"));
});

afterEach(async () => {
  await node?.close();
  node = undefined;
  rmSync(dataFolder, { recursive: true });
});

async function restart() {
  await node?.close();
  const resources = { threads: 1, memoryBytes: 2 ** 29, workers: 1 };
  const serve = { host: "127.0.0.1", port: 0 };
  node = await startCoordinator({ ...resources, dataFolder, catalogs: [], sessionDefaults: {}, serve });
}

async function run(sql, session = {}) {
  const query = node.coordinator.submit(sql, newSession(session));
  const rows = [];
  while (!query.done) rows.push(...(await query.take(1000)).map((row) => JSON.parse(row)));
  return { query, rows };
}

function ended(id, sql, source = undefined, updateType = undefined) {
  const query = new Query(id, sql, newSession({ source }));
  query.updateType = updateType;
  query.end();
  return query;
}

test("queries outlast a restart with their stages, in private files without secrets", async () => {
  await restart();
  const sql = "SELECT count(*) FROM nation JOIN region ON n_regionkey = r_regionkey WHERE r_name <> 'ASIA'";
  const { query } = await run(sql, { user: "ann", catalog: "tpch", schema: "tiny", source: EDITOR_SOURCE });
  const operators = query.stages.flatMap(({ profile }) => profile.operators);
  expect(operators.find(({ label }) => label.startsWith("Join"))).toMatchObject({ rows: 20 });
  await run("CREATE USER bob PASSWORD 'hunter2'");
  await run("SELECT 1 'hunter2' 'hunter2");
  await run("SET SESSION join_distribution_type = 'hunter2'");
  await run("COPY t FROM 'nowhere' SECRET_ACCESS_KEY 'hunter2'");
  await run("SELECT 'looked up' FROM tpch.tiny.nation", { source: LOOKUP_SOURCE });

  await restart();
  const { id, createdAt, stages, tasks } = query;
  const session = { user: "ann", catalog: "tpch", schema: "tiny" };
  expect(node.coordinator.findRecord(id)).toMatchObject({ sql, createdAt, session, isAbridged: false });
  expect(node.coordinator.findRecord(id).stages).toEqual(stages);
  expect(node.coordinator.findRecord(id).tasks).toEqual(tasks);
  const { rows } = await run(`SELECT state FROM system.runtime.queries WHERE "end" IS NOT NULL ORDER BY created`);
  expect(rows.flat()).toEqual(["FINISHED", "FAILED", "FAILED", "FAILED", "FAILED"]);

  const history = path.join(dataFolder, "history");
  expect(statSync(history).mode & 0o777).toBe(0o700);
  for (const file of readdirSync(history).map((name) => path.join(history, name))) {
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(readFileSync(file, "utf8")).not.toMatch(/hunter2|looked up/);
  }
});

test("the archive is bounded, and skips damaged lines", async () => {
  const archive = new QueryArchive(dataFolder);
  for (let index = 0; index < 8000; index++) {
    archive.add(ended(String(index), "x".repeat(1900)));
    if (index % 100 === 99) await archive.save();
  }
  const history = path.join(dataFolder, "history");
  appendFileSync(path.join(history, "ended.jsonl"), '\nnull\n{"id":7}\n{"id":"cut');
  archive.add(ended("8000", "x"));
  await archive.save();
  const ids = (await new QueryArchive(dataFolder).load()).map(({ id }) => Number(id));
  expect(ids).toEqual(Array.from({ length: 997 }, (_, index) => 7004 + index));
  const bytes = readdirSync(history).reduce((sum, name) => sum + statSync(path.join(history, name)).size, 0);
  expect(bytes).toBeLessThan(9 * 2 ** 20);
});

test("lookups push out no statement, and a write cannot pass for one", () => {
  const queries = new EndedQueries();
  queries.add(ended("real", "SELECT 1"));
  queries.add(ended("write", "DROP TABLE t", LOOKUP_SOURCE, "DROP TABLE"));
  for (let index = 0; index < 2000; index++) queries.add(ended(String(index), "SELECT 2", LOOKUP_SOURCE));
  const ids = queries.list().map(({ id }) => id);
  expect(ids).toHaveLength(52);
  expect(ids.slice(-3)).toEqual(["1999", "real", "write"]);
});
