import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { startNodeProcess } from "../../../bench/server-process.ts";
import { startCluster } from "../../support/cluster.ts";
import { eventually } from "../../support/eventually.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";
import {
  countFiles,
  eraseHistory,
  filesUnder,
  layoutDifferences,
  numbers,
  SEED,
  STRESS,
  sessionAsOf,
  sessionOf,
  versionsOf,
} from "./warehouse.ts";

const KILLS = 8 * STRESS;
const ROWS = 5000;
const LAYOUTS = ["BY (k)", "RANDOMLY", "BY (v)", "REPLICATED"];
const env = { SKEIN_CLUSTER_SECRET: "a secret for the nodes of this test" };

const count = (session, table) => session.value(`SELECT count(*) FROM ${table}`);

/** The value that all the rows of the query's one column have, which must be ROWS distinct ones. */
async function commonValue(session, table, column) {
  const [[rows, keys, least, most]] = await session.rows(
    `SELECT count(*), count(DISTINCT k), min(${column}), max(${column}) FROM ${table}`,
  );
  expect([rows, keys, most]).toEqual([ROWS, ROWS, least]);
  return least;
}

/**
 * Each kind of write takes its own tables from one step to the next. `step` reads from them which step they are at,
 * and fails if they are at none.
 */
const WRITES = {
  insert: {
    tables: { inserted: "(k bigint, batch int)" },
    statements: (step) => [`INSERT INTO inserted SELECT n, ${step} FROM ${numbers(1, ROWS)}`],
    async step(session) {
      const batches = await session.rows(
        "SELECT batch, count(*), count(DISTINCT k) FROM inserted GROUP BY 1 ORDER BY 1",
      );
      expect(batches).toEqual(batches.map((_, batch) => [batch, ROWS, ROWS]));
      return batches.length;
    },
  },
  update: {
    tables: { updated: `AS SELECT n k, 0 v FROM ${numbers(1, ROWS)}` },
    statements: () => ["UPDATE updated SET v = v + 1"],
    step: (session) => commonValue(session, "updated", "v"),
  },
  // It changes too many rows for a description to list, so their positions go to a file.
  positions: {
    tables: { thinned: `LAYOUT l (v) DISTRIBUTED BY (v) AS SELECT n k, 0 v FROM ${numbers(1, ROWS)}` },
    statements: (step) => [`UPDATE thinned SET v = v + 1 WHERE k % 10 = ${step % 10}`],
    async step(session) {
      await commonValue(session, "thinned", "0");
      return (await session.value("SELECT sum(v) FROM thinned")) / (ROWS / 10);
    },
  },
  alter: {
    tables: { altered: `AS SELECT n k, -n v FROM ${numbers(1, ROWS)}` },
    statements: (step) => [`ALTER TABLE altered SET DISTRIBUTED ${LAYOUTS[(step + 1) % LAYOUTS.length]}`],
    async step(session, acknowledged) {
      await commonValue(session, "altered", "k + v");
      expect(await count(session, "altered a JOIN altered b ON a.v = b.v JOIN updated u ON a.k = u.k")).toBe(ROWS);
      const sql = await session.value("SHOW CREATE TABLE altered");
      return [acknowledged, acknowledged + 1].find((step) => sql.endsWith(LAYOUTS[step % LAYOUTS.length]));
    },
  },
  compaction: {
    tables: { compacted: "(k int) LAYOUT l DISTRIBUTED RANDOMLY" },
    statements: (step) => [`INSERT INTO compacted VALUES ${step}`, "ALTER TABLE compacted EXECUTE optimize"],
    // To the other writes' transactions.
    givesWay: true,
    async step(session) {
      const keys = (await session.rows("SELECT k FROM compacted ORDER BY 1")).flat();
      expect(keys).toEqual([...keys.keys()]);
      return keys.length;
    },
  },
  partitions: {
    tables: {
      rotated: "(step int, k bigint) PARTITION BY LIST (step) (DEFAULT PARTITION rest) LAYOUT l DISTRIBUTED RANDOMLY",
    },
    statements: (step) => [
      "START TRANSACTION",
      `INSERT INTO rotated SELECT ${step}, n FROM ${numbers(1, 10)}`,
      `ALTER TABLE rotated SPLIT DEFAULT PARTITION AT (${step}), DROP PARTITION IF EXISTS FOR (${step - 1})`,
      "COMMIT",
    ],
    async step(session) {
      const [[step, rows] = [-1, 10], ...others] = await session.rows("SELECT step, count(*) FROM rotated GROUP BY 1");
      expect([rows, others, await count(session, "rotated_1_prt_rest")]).toEqual([10, [], 0]);
      return step + 1;
    },
  },
  refresh: {
    tables: { fed: "(k int)" },
    views: { digest: "SELECT count(*) AS n, coalesce(sum(k), 0) AS total FROM fed" },
    statements: (step) => [`INSERT INTO fed VALUES ${step}`, "REFRESH MATERIALIZED VIEW digest"],
    async step(session, _, isPast) {
      const rows = await count(session, "fed");
      const [[n, total], ...others] = await session.rows("SELECT * FROM digest");
      expect([2 * total + n, others]).toEqual([n * n, []]);
      const freshness = await session.value("SELECT freshness FROM system.metadata.materialized_views");
      if (!isPast) expect(freshness).toBe(n === rows ? "FRESH" : "STALE");
      return rows;
    },
  },
  restore: {
    tables: { restored: `LAYOUT l (v) DISTRIBUTED REPLICATED AS SELECT n k, 0 v FROM ${numbers(1, ROWS)}` },
    async statements(step, session) {
      const update = `UPDATE restored SET v = ${step + 1}`;
      if (step % 2 === 0) return [update];
      const [oldest] = await versionsOf(session, "restored");
      return [
        "START TRANSACTION",
        `RESTORE TABLE restored TO VERSION AS OF ${oldest}`,
        `${update} WHERE k = 1`,
        "COMMIT",
      ];
    },
    async step(session) {
      await commonValue(session, "restored", "0");
      return session.value("SELECT v FROM restored WHERE k = 1");
    },
  },
  undrop: {
    tables: { undropped: "(k int)" },
    statements: () => ["DROP TABLE undropped", "UNDROP TABLE undropped", "INSERT INTO undropped VALUES 1"],
    async step(session) {
      await session.failure("UNDROP TABLE undropped");
      return count(session, "undropped");
    },
  },
  erase: {
    tables: { erased: `AS SELECT n k, 0 v FROM ${numbers(1, ROWS)}` },
    statements: () => ["UPDATE erased SET v = v + 1 WHERE k = 1", eraseHistory("erased")],
    async step(session) {
      await commonValue(session, "erased", "0");
      return session.value("SELECT sum(v) FROM erased");
    },
  },
  layout: {
    tables: { copied: "(k int)" },
    statements: (step) => [
      "ALTER TABLE copied DROP LAYOUT IF EXISTS l",
      "ALTER TABLE copied ADD LAYOUT l DISTRIBUTED RANDOMLY",
      `INSERT INTO copied VALUES ${step}`,
    ],
    step: (session) => count(session, "copied"),
  },
  transaction: {
    tables: { debits: "(k int)", credits: "(k int)" },
    statements: () => ["START TRANSACTION", "INSERT INTO debits VALUES 1", "INSERT INTO credits VALUES 1", "COMMIT"],
    async step(session) {
      const debits = await count(session, "debits");
      expect(await count(session, "credits")).toBe(debits);
      return debits;
    },
  },
};

const TABLES = Object.values(WRITES).flatMap(({ tables }) => Object.entries(tables));
const WITH_LAYOUTS = ["copied", ...TABLES.flatMap(([name, definition]) => (definition.includes("LAYOUT") ? name : []))];
const VIEWS = Object.values(WRITES).flatMap(({ views = {} }) => Object.entries(views));

/** The workers are started from here, so that they can be killed as abruptly as their coordinator. */
async function startNodes(data, workers) {
  const cluster = await startCluster({ workers: workers > 1 ? 0 : 1, flags: ["--data", data], env });
  const joining = Array.from({ length: workers > 1 ? workers : 0 }, () =>
    startNodeProcess(["worker", "--coordinator", cluster.url], env),
  );
  const nodes = [cluster, ...(await Promise.all(joining))];
  async function kill() {
    for (const node of nodes) node.process.kill("SIGKILL");
    await Promise.all(nodes.map((node) => node.stop()));
  }
  onTestFinished(kill);
  return { kill, connect: () => sessionOf(cluster.connect()) };
}

test("a cluster that is killed amid writes loses nothing acknowledged, and keeps nothing half done", {
  timeout: 400_000 * STRESS,
}, async () => {
  const data = temporaryFolder();
  const writes = Object.entries(WRITES).map(([name, write]) => ({ name, ...write, acknowledged: 0, cutOff: 0 }));
  const chances = fc.sample(fc.noBias(fc.nat(999)), { seed: SEED, numRuns: KILLS + 1 });

  async function advance(nodes, write, isKilled = () => false) {
    try {
      const session = nodes.connect();
      await session.run(...(await write.statements(write.acknowledged, session))).catch((error) => {
        if (!(write.givesWay && error.errorName === "TRANSACTION_CONFLICT")) throw error;
      });
      write.acknowledged++;
    } catch (error) {
      if (!isKilled()) throw error;
      write.cutOff++;
    }
  }

  async function checkRecovery(session) {
    for (const write of writes) {
      const step = await write.step(session, write.acknowledged);
      expect([write.acknowledged, write.acknowledged + 1], write.name).toContain(step);
      write.acknowledged = step;
    }
    for (const table of WITH_LAYOUTS) expect(await layoutDifferences(session, table)).toEqual([]);
  }

  /** The retained snapshots go through the steps one by one. Without them, only the present's files are left. */
  async function checkAndEraseHistory(session) {
    for (const write of writes) {
      const tables = Object.keys({ ...write.tables, ...write.views });
      const steps = [];
      for (const version of await versionsOf(session, ...tables)) {
        steps.push(await write.step(sessionAsOf(session, version, ...tables), write.acknowledged, true));
      }
      const runs = steps.filter((step, index) => step !== steps[index - 1]);
      expect(runs, write.name).toEqual(runs.map((_, index) => write.acknowledged - runs.length + 1 + index));
      expect(runs, write.name).not.toEqual([]);
    }
    const names = [...TABLES, ...VIEWS].map(([name]) => name);
    await eventually(async () => {
      await session.run(...names.map(eraseHistory));
      const counts = await Promise.all(names.map((name) => countFiles(session, name)));
      expect(filesUnder(data)).toHaveLength(counts.reduce((sum, each) => sum + each));
    });
  }

  for (const [round, chance] of chances.entries()) {
    const nodes = await startNodes(data, round % 3 === 0 ? 2 : 1);
    const session = nodes.connect();
    if (round === 0) await session.run(...TABLES.map(([name, definition]) => `CREATE TABLE ${name} ${definition}`));
    if (round === 0) await session.run(...VIEWS.map(([name, query]) => `CREATE MATERIALIZED VIEW ${name} AS ${query}`));
    await checkRecovery(session);
    if (round === KILLS || round % 10 === 9) await checkAndEraseHistory(session);
    if (round === KILLS) break;

    // One undisturbed step shows how long a step takes, and the kills are spread over that time.
    const started = performance.now();
    await Promise.all(writes.map((write) => advance(nodes, write)));
    const moment = ((performance.now() - started) * ((round % 8) + chance / 1000)) / 8;
    let killed = false;
    const running = writes.map((write) => advance(nodes, write, () => killed));
    await sleep(moment);
    killed = true;
    await Promise.all([nodes.kill(), ...running]);
  }
  expect(writes.filter(({ cutOff }) => cutOff === 0).map(({ name }) => name)).toEqual([]);
});
