import fc from "fast-check";
import { expect, test } from "vitest";
import { eventually } from "../../support/eventually.ts";
import {
  countFiles,
  eraseHistory,
  layoutDifferences,
  numbers,
  SEED,
  STRESS,
  versionsOf,
  warehouseCluster,
} from "./warehouse.ts";

const { run, rows, value, connect, files } = await warehouseCluster(2, { "warehouse.history-retention": "1d" });

const STEPS = 12 * STRESS;
const OWNERS = [1, 2, 3];
const LAYOUTS = ["RANDOMLY", "BY (k)", "REPLICATED", "BY (owner, k)"];
const timeout = 120_000 * STRESS;

const choices = (arbitrary, stream) => fc.sample(fc.noBias(arbitrary), { seed: SEED * 100 + stream, numRuns: STEPS });

/** Repeats `work` for as long as the writers run. */
async function beside(writers, ...background) {
  let running = true;
  const loops = background.map(async (work) => {
    for (let round = 0; running; round++) await work(round);
  });
  await Promise.all([Promise.all(writers).finally(() => (running = false)), ...loops]);
}

/** Each gives its statement, and the model's rows `[k, v]` after it. A writer touches only the rows that it owns. */
const CHANGES = {
  insert: (owner, k, model) => [`INSERT INTO t VALUES (${owner}, ${k}, 0)`, [...model, [k, 0]]],
  update: (owner, k, model) => [
    `UPDATE t SET v = v + 1 WHERE owner = ${owner} AND k <= ${k}`,
    model.map(([key, v]) => [key, key <= k ? v + 1 : v]),
  ],
  delete: (owner, k, model) => [
    `DELETE FROM t WHERE owner = ${owner} AND k = ${k}`,
    model.filter(([key]) => key !== k),
  ],
  merge: (owner, k, model) => [
    `MERGE INTO t USING (VALUES ${k}) s(k) ON owner = ${owner} AND t.k = s.k
     WHEN MATCHED THEN UPDATE SET v = v + 100 WHEN NOT MATCHED THEN INSERT VALUES (${owner}, s.k, 100)`,
    model.some(([key]) => key === k) ? model.map(([key, v]) => [key, key === k ? v + 100 : v]) : [...model, [k, 100]],
  ],
};

test("writers that race with each other, with ALTER and with compaction agree with a model", { timeout }, async () => {
  await run(
    "CREATE TABLE t (owner int, k int, v int) LAYOUT by_k (owner, k) DISTRIBUTED BY (k)",
    `INSERT INTO t SELECT 0, n, 0 FROM ${numbers(1, 50)}`,
  );
  const sorted = (model) => model.toSorted(([a, x], [b, y]) => a - b || x - y);
  const models = new Map();
  const owners = OWNERS.map(async (owner) => {
    const session = connect();
    let model = [];
    models.set(owner, [model]);
    for (const [kind, k] of choices(fc.tuple(fc.constantFrom("insert", ...Object.keys(CHANGES)), fc.nat(5)), owner)) {
      const [sql, next] = CHANGES[kind](owner, k, model);
      await session.run(sql);
      model = sorted(next);
      models.get(owner).push(model);
      expect(await session.rows(`SELECT k, v FROM t WHERE owner = ${owner} ORDER BY 1, 2`), sql).toEqual(model);
    }
  });
  const counters = [connect(), connect()].map(async (session) => {
    for (let step = 0; step < STEPS / 2; step++) await session.run("UPDATE t SET v = v + 1 WHERE owner = 0");
  });
  const [alterer, reader, dripper] = [connect(), connect(), connect()];
  let [dripped, lastSeen] = [0, 0];
  await beside(
    [...owners, ...counters],
    (round) => alterer.run(`ALTER TABLE t SET DISTRIBUTED ${LAYOUTS[round % LAYOUTS.length]}`),
    () => dripper.run(`INSERT INTO t VALUES (9, ${dripped++}, 0)`),
    async () => {
      const [[count, least, most]] = await reader.rows("SELECT count(*), min(v), max(v) FROM t WHERE owner = 0");
      expect([count, most, least >= lastSeen]).toEqual([50, least, true]);
      lastSeen = least;
    },
  );
  expect(await rows("SELECT owner, k, v FROM t ORDER BY 1, 2, 3")).toEqual([
    ...Array.from({ length: 50 }, (_, index) => [0, index + 1, STEPS]),
    ...OWNERS.flatMap((owner) =>
      models
        .get(owner)
        .at(-1)
        .map((row) => [owner, ...row]),
    ),
    ...Array.from({ length: dripped }, (_, k) => [9, k, 0]),
  ]);

  expect(await layoutDifferences({ rows }, "t")).toEqual([]);

  // Each snapshot has every writer at one of its states, and none at an earlier one than the snapshot before.
  const reached = new Map(OWNERS.map((owner) => [owner, 0]));
  for (const [index, version] of (await versionsOf({ rows }, "t")).slice(1).entries()) {
    const past = await rows(`SELECT owner, k, v FROM t FOR VERSION AS OF ${version} ORDER BY 1, 2, 3`);
    const rowsOf = (owner) => past.filter((row) => row[0] === owner).map((row) => row.slice(1));
    for (const [owner, step] of reached) {
      const isSame = (model) => String(model) === String(rowsOf(owner));
      reached.set(
        owner,
        models.get(owner).findIndex((model, index) => index >= step && isSame(model)),
      );
      expect(reached.get(owner), `owner ${owner} as of ${version}`).not.toBe(-1);
    }
    expect([rowsOf(0).length, new Set(rowsOf(0).map(([, v]) => v)).size]).toEqual([50, 1]);
    if (index % 8 === 0) expect(await layoutDifferences({ rows }, "t", version, [["by_k", "owner, k"]])).toEqual([]);
    expect(rowsOf(9).map(([k]) => k)).toEqual([...rowsOf(9).keys()]);
  }
  await eventually(async () => {
    await run(eraseHistory("t"));
    expect(await files()).toHaveLength(await countFiles({ rows, value }, "t"));
  });
});

test("inserts that race with compaction, updates and the building of layouts are all there once", {
  timeout,
}, async () => {
  await run("CREATE TABLE log (k int, v int)");
  const inserters = OWNERS.map(async (owner) => {
    const session = connect();
    for (let step = 0; step < STEPS; step++) await session.run(`INSERT INTO log VALUES (${step * 10 + owner}, 0)`);
  });
  let updates = 0;
  const builder = connect();
  await beside(
    inserters,
    async () => {
      updates += await value("UPDATE log SET v = v + 1 WHERE k = 1");
    },
    async () => {
      await builder.run("ALTER TABLE log DROP LAYOUT IF EXISTS l", "ALTER TABLE log ADD LAYOUT l DISTRIBUTED BY (v)");
      expect(await layoutDifferences(builder, "log")).toEqual([]);
    },
  );
  expect(await layoutDifferences(builder, "log")).toEqual([]);
  const expected = OWNERS.length * STEPS;
  expect(await rows("SELECT count(*), count(DISTINCT k), sum(v) FROM log")).toEqual([[expected, expected, updates]]);
  await eventually(async () =>
    expect(await value(`SELECT count(DISTINCT "$file") FROM log`)).toBeLessThan(expected / 2),
  );
});

test("transactions on different partitions all commit, beside compaction and new partitions", { timeout }, async () => {
  await run("CREATE TABLE parted (owner int, v int) PARTITION BY RANGE (owner) (START (0) END (10) EVERY (1))");
  if (STRESS > 1) await run("ALTER TABLE parted ADD LAYOUT l (v) DISTRIBUTED RANDOMLY");
  const writers = OWNERS.map(async (owner) => {
    const session = connect();
    for (let step = 0; step < STEPS / 2; step++) {
      const update = `UPDATE parted SET v = v + 1 WHERE owner = ${owner}`;
      await session.run("START TRANSACTION", `INSERT INTO parted VALUES (${owner}, 0)`, update, "COMMIT");
    }
  });
  const [compactor, adder] = [connect(), connect()];
  await beside(
    writers,
    () => compactor.run("ALTER TABLE parted EXECUTE optimize"),
    () =>
      adder.run(
        "ALTER TABLE parted ADD PARTITION extra START (10) END (11)",
        "ALTER TABLE parted DROP PARTITION extra",
      ),
  );
  expect(await layoutDifferences({ rows }, "parted")).toEqual([]);
  const steps = Math.ceil(STEPS / 2);
  expect(await rows("SELECT owner, count(DISTINCT v), max(v) FROM parted GROUP BY 1 ORDER BY 1")).toEqual(
    OWNERS.map((owner) => [owner, steps, steps]),
  );
});

test("a busy table can be replaced by a query of itself, and loses no write", { timeout }, async () => {
  await run("CREATE TABLE busy AS SELECT 1 k, 0 v");
  let updates = 0;
  const update = async () => {
    await run("UPDATE busy SET v = v + 1");
    updates++;
  };
  const replacing = "CREATE OR REPLACE TABLE busy AS SELECT k + 1 k, v FROM busy";
  await beside([connect().run("UPDATE busy SET v = v", replacing, replacing)], update, update);
  expect(await rows("TABLE busy")).toEqual([[3, updates]]);
});

test("of writers that race for a key, in transactions or not, exactly one gets it", { timeout }, async () => {
  await run("CREATE TABLE claims (k int PRIMARY KEY, owner int)");
  const winners = [];
  for (const [k, transactional] of choices(fc.tuple(fc.boolean(), fc.boolean(), fc.boolean()), 0).entries()) {
    const claims = OWNERS.map(async (owner, index) => {
      const [session, sql] = [connect(), `INSERT INTO claims VALUES (${k}, ${owner})`];
      try {
        await session.run(...(transactional[index] ? ["START TRANSACTION", sql, "COMMIT"] : [sql]));
        winners.push([k, owner]);
      } catch (error) {
        expect(error.errorName).toMatch(/CONSTRAINT_VIOLATION|TRANSACTION_CONFLICT/);
        await session.failure("ROLLBACK");
      }
    });
    await Promise.all(claims);
  }
  expect(winners.map(([k]) => k)).toEqual([...Array(STEPS).keys()]);
  expect(await rows("TABLE claims ORDER BY 1")).toEqual(winners);
});

test("transactions that race on different rows and keys of one file all commit", { timeout }, async () => {
  await run(
    "CREATE TABLE mixed (k int PRIMARY KEY, v int) LAYOUT l (v) DISTRIBUTED REPLICATED",
    `INSERT INTO mixed SELECT n, 0 FROM ${numbers(0, 1999)}`,
  );
  const rounds = STEPS / 4;
  const writers = OWNERS.map(async (owner) => {
    const session = connect();
    for (let round = 1; round <= rounds; round++) {
      await session.run(
        "START TRANSACTION",
        `UPDATE mixed SET v = v + 1 WHERE k % 10 = ${owner} AND k < 2000`,
        `INSERT INTO mixed VALUES (${-10 * round - owner}, 0), (${2000 + 10 * round + owner}, 0)`,
        "COMMIT",
      );
    }
  });
  await Promise.all(writers);
  expect(await layoutDifferences({ rows }, "mixed")).toEqual([]);
  const count = 2000 + 2 * rounds * OWNERS.length;
  expect(await rows("SELECT count(*), count(DISTINCT k + 0), sum(v) FROM mixed")).toEqual([
    [count, count, 200 * rounds * OWNERS.length],
  ]);
});
