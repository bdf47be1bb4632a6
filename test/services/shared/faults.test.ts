/** Machines are killed, frozen, cut off and restarted amid reads, streamed results and writes. docs/testing.md says how to run it longer. */
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { manyNumbers, SEED, STRESS } from "../../statements/writes/warehouse.ts";
import { newSharedWarehouse } from "../../support/shared-warehouse.ts";
import { startNetwork } from "./machines.ts";

const FAULT_COUNT = 10 * STRESS;
const [ROWS, BATCH_ROWS] = [20_000, 50];
const HANG_MS = 180_000;
/** Longer than a silent worker is waited for. */
const LONG_MS = 18_000;
const CLIENT_PAUSE_MS = 150;
/** Small tables get many tasks, and sorts by ranges. */
const CONFIG = ["query.min-rows-per-task=1500", "optimizer.min-rows-for-range-exchange=1000"];

const restart = (signal) => async (machine, milliseconds) => {
  await machine.stop(signal);
  await sleep(Math.min(milliseconds, 1000));
  await machine.start();
};

const FAULTS = {
  kill: restart("SIGKILL"),
  restart: restart("SIGTERM"),
  async freeze(machine, milliseconds) {
    machine.signal("SIGSTOP");
    await sleep(milliseconds);
    machine.signal("SIGCONT");
  },
  async partition(machine, milliseconds) {
    machine.setReachable(false);
    await sleep(milliseconds);
    machine.setReachable(true);
  },
  /** The fetches between two workers fail, while both answer their coordinator. */
  async cut(machine, milliseconds, peer) {
    machine.setRoute(peer, false);
    await sleep(milliseconds);
    machine.setRoute(peer, true);
  },
  async reset(machine, milliseconds) {
    for (let waited = 0; waited < Math.min(milliseconds, 1200); waited += 300) {
      machine.resetCalls();
      await sleep(300);
    }
  },
};

const oneIn = (count, rare, common) =>
  fc.oneof({ weight: 1, arbitrary: rare }, { weight: count - 1, arbitrary: common });

/** Machines 0 and 1 are the coordinators. */
const fault = fc.record({
  kind: fc.constantFrom(...Object.keys(FAULTS)),
  victim: oneIn(6, fc.integer({ min: 0, max: 1 }), fc.integer({ min: 2, max: 4 })),
  milliseconds: oneIn(14, fc.constant(LONG_MS), fc.integer({ min: 50, max: 1200 })),
  calm: fc.integer({ min: 0, max: 800 }),
});

/** Each has one right answer, which a mix of two attempts' rows would miss. */
const READS = [
  ["SELECT count(*), sum(a.k) FROM source a JOIN source b ON a.mirror = b.k", [ROWS, (ROWS * (ROWS - 1)) / 2]],
  [
    "SELECT sum(n), sum(total) FROM (SELECT count(DISTINCT k) n, sum(k) total FROM source GROUP BY floor(random() * 99))",
    [ROWS, (ROWS * (ROWS - 1)) / 2],
  ],
  [
    `SELECT count(*), count(DISTINCT k) FROM (SELECT mirror FROM source ORDER BY random() LIMIT 700) some
     JOIN source ON some.mirror = k`,
    [700, 700],
  ],
  ["SELECT count(*), count(DISTINCT mirror) FROM (SELECT mirror FROM source LIMIT 9000)", [9000, 9000]],
  [
    "SELECT count(DISTINCT n), max(n) FROM (SELECT row_number() OVER (ORDER BY floor(random() * 99)) n FROM source)",
    [ROWS, ROWS],
  ],
  ["SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY k % 101), count(*) FROM source", [50, ROWS]],
] as const;

/** It makes a result far larger than the coordinator's buffer, and its pieces too large to travel with a reply. */
const PAD = "rpad(CAST(k AS varchar), 400, 'x')";

/** Each gives so many different keys in its first column. With an order, its second column never falls. */
const STREAMS = [
  { sql: `SELECT k, random(), ${PAD} FROM source`, count: ROWS },
  { sql: `SELECT k, mirror, ${PAD} FROM source ORDER BY 2`, count: ROWS, isOrdered: true },
  { sql: `SELECT k, mirror % 3, ${PAD} FROM source ORDER BY 2`, count: ROWS, isOrdered: true },
  { sql: `SELECT k, random(), ${PAD} FROM source ORDER BY 2`, count: ROWS, isOrdered: true },
  { sql: `SELECT ntile(${ROWS}) OVER (ORDER BY mirror % 3), ${PAD} FROM source`, count: ROWS },
  { sql: `SELECT min(k), ${PAD} FROM source GROUP BY 2`, count: ROWS },
  { sql: `SELECT k, rank() OVER (PARTITION BY floor(random() * 99) ORDER BY k % 5), ${PAD} FROM source`, count: ROWS },
  { sql: `SELECT k, ${PAD} FROM source LIMIT 12000`, count: 12_000 },
  { sql: `SELECT k, mirror % 7, ${PAD} FROM source ORDER BY 2 LIMIT 12000`, count: 12_000, isOrdered: true },
];

const LAYOUT_COLUMNS = { counters: "n", ledger: "k, batch, noise", daily: "k, day" };

/** The rows that a table has more or fewer of than its layout. A hidden column keeps the first scan on the table. */
const layoutDifferencesSql = (table, columns) => `
  SELECT ${columns}, sum(side) FROM (
    SELECT ${columns}, 1 side FROM ${table} WHERE "$row" >= 0 UNION ALL SELECT ${columns}, -1 FROM "${table}$layout_l"
  ) GROUP BY ${columns} HAVING sum(side) <> 0`;

const TITLE = "with the pieces %s, faults cost no answer, no commit and no query";

test.each(["on the workers", "in S3"])(TITLE, { timeout: 600_000 + FAULT_COUNT * 20_000 }, async (place) => {
  const warehouse = await newSharedWarehouse("1d");
  const isStored = place === "in S3";
  const store = `exchange.base-directories=${warehouse.properties["warehouse.location"]}-pieces`;
  const network = await startNetwork(warehouse.properties, isStored ? [...CONFIG, store] : CONFIG);
  onTestFinished(() => Promise.all([network.remove(), warehouse.remove()]));
  const coordinators = await Promise.all([network.coordinator(0), network.coordinator(1)]);
  const [main, second] = coordinators;
  const machines = [...coordinators, ...(await Promise.all([main, main, main].map((one) => network.worker(one))))];
  await main.hasWorkers(3);
  await main.rows(`CREATE TABLE source AS SELECT n k, ${ROWS - 1} - n mirror FROM ${manyNumbers(ROWS / 1000)}`);
  await main.rows(
    "CREATE TABLE counters LAYOUT l (n) DISTRIBUTED REPLICATED AS SELECT k, 0 n FROM source WHERE k < 300",
  );
  await main.rows("CREATE TABLE ledger (k bigint, batch int, noise double) LAYOUT l DISTRIBUTED BY (noise)");
  await main.rows(
    "CREATE TABLE daily (k bigint, day int) WITH (partitioning = ARRAY['day']) LAYOUT l DISTRIBUTED RANDOMLY",
  );
  await main.rows("CREATE MATERIALIZED VIEW totals AS SELECT day, count(*) n FROM daily GROUP BY day");
  const [[emptyDaily]] = await main.rows('SELECT max(snapshot_id) FROM "daily$snapshots"');

  const problems = [];
  const tally = { answered: 0, streamed: 0, lostWithTheirCoordinator: 0 };
  /** For each coordinator, when its latest fault ended. */
  const disturbedUntil = new Map(coordinators.map((coordinator) => [coordinator, 0]));

  /** The rows, or undefined if the statement failed, which only a fault of its own coordinator excuses. */
  async function attempt(coordinator, sql, pauseMs = 0) {
    while (disturbedUntil.get(coordinator) === Infinity) await sleep(100);
    const [started, timer] = [Date.now(), setTimeout(() => problems.push(`Hangs: ${sql}`), HANG_MS)];
    try {
      const rows = await coordinator.rows(sql, {}, pauseMs);
      tally.answered++;
      return rows;
    } catch (error) {
      if (disturbedUntil.get(coordinator) >= started) tally.lostWithTheirCoordinator++;
      else problems.push(`Failed: ${sql}: ${error.errorName}: ${error.message}`);
      return undefined;
    } finally {
      clearTimeout(timer);
    }
  }
  const check = (isRight, what, found) => isRight || problems.push(`Wrong ${what}: ${JSON.stringify(found)}`);

  const batches = { sent: 0, acknowledged: new Set() };
  const increments = { sent: 0, acknowledged: 0 };
  const WORK = {
    async read(coordinator, round) {
      const [sql, expected] = READS[round % READS.length];
      const rows = await attempt(coordinator, sql);
      if (rows) check(String(rows) === String(expected), sql, rows);
    },
    async stream(coordinator) {
      const { sql, count, isOrdered } = STREAMS[tally.streamed++ % STREAMS.length];
      const rows = await attempt(coordinator, sql, CLIENT_PAUSE_MS);
      if (!rows) return;
      const keys = new Set(rows.map(([key]) => key)).size;
      const firstFall = isOrdered ? rows.findIndex((row, index) => row[1] < rows[index - 1]?.[1]) : -1;
      check(rows.length === count && keys === count && firstFall === -1, sql, { rows: rows.length, keys, firstFall });
    },
    async insert(coordinator) {
      const batch = batches.sent++;
      const sql = `INSERT INTO ledger SELECT mirror, ${batch}, random() FROM source ORDER BY random() LIMIT ${BATCH_ROWS}`;
      if (await attempt(coordinator, sql)) batches.acknowledged.add(batch);
    },
    async update(coordinator) {
      increments.sent++;
      if (await attempt(coordinator, "UPDATE counters SET n = n + 1")) increments.acknowledged++;
    },
    /** Loads a partition and refreshes a view of it. Now and then it drops the day before, or restores the empty table. */
    async daily(coordinator, day) {
      if (day % 3 === 1) await attempt(coordinator, `DELETE FROM daily WHERE day = ${day - 1}`);
      if (day % 3 === 2) await attempt(coordinator, `RESTORE TABLE daily TO VERSION AS OF ${emptyDaily}`);
      const load = `INSERT INTO daily SELECT k, ${day} FROM source ORDER BY random() LIMIT ${BATCH_ROWS}`;
      const isDone =
        (await attempt(coordinator, load)) && (await attempt(coordinator, "REFRESH MATERIALIZED VIEW totals"));
      const totals = await attempt(coordinator, "TABLE totals");
      if (!totals) return;
      const areWhole = totals.every(([, n]) => n === BATCH_ROWS);
      check(areWhole && (!isDone || totals.some(([each]) => each === day)), `totals on day ${day}`, totals);
    },
    async audit(coordinator) {
      const [missing, least] = [new Set(batches.acknowledged), increments.acknowledged];
      const ledger = await attempt(coordinator, "SELECT batch, count(*), count(DISTINCT k) FROM ledger GROUP BY 1");
      for (const row of ledger ?? []) {
        check(row[1] === BATCH_ROWS && row[2] === BATCH_ROWS, "batch", row);
        missing.delete(row[0]);
      }
      if (ledger) check(missing.size === 0, "ledger, which lacks", [...missing]);
      const counters = await attempt(coordinator, "SELECT n, count(*) FROM counters GROUP BY 1");
      const [[n, count] = []] = counters ?? [];
      const isRight = counters?.length === 1 && count === 300 && least <= n && n <= increments.sent;
      if (counters) check(isRight, `counters, after ${least} to ${increments.sent} increments`, counters);
      for (const [table, columns] of Object.entries(LAYOUT_COLUMNS)) {
        const differences = (await attempt(coordinator, layoutDifferencesSql(table, columns))) ?? [];
        check(differences.length === 0, `layout of ${table}`, differences);
      }
    },
  };

  let isRunning = true;
  const repeat = async (coordinator, ...steps) => {
    for (let round = 0; isRunning; round++) for (const step of steps) await WORK[step](coordinator, round);
  };
  const clients = Promise.all([
    repeat(main, "read"),
    repeat(main, "stream"),
    repeat(main, "stream"),
    repeat(main, "insert", "update"),
    repeat(main, "insert", "audit"),
    repeat(main, "daily"),
    repeat(second, "update", "insert", "audit"),
  ]);
  const schedule = fc.sample(fc.noBias(fault), { seed: isStored ? -SEED : SEED, numRuns: FAULT_COUNT });
  try {
    for (const { kind, victim, milliseconds, calm } of schedule) {
      const machine = machines[victim];
      check(machine.isRunning(), "end of a node", machine.log());
      disturbedUntil.set(machine, Infinity);
      await FAULTS[kind](machine, milliseconds, machines[2 + ((victim + 2) % 3)]);
      disturbedUntil.set(machine, Date.now());
      await sleep(calm);
      if (problems.length > 0) break;
    }
  } finally {
    isRunning = false;
  }
  await clients;
  await main.hasWorkers(3);
  for (const coordinator of coordinators) await WORK.audit(coordinator);
  // Each increment that took effect is one snapshot, and each snapshot of the ledger has whole batches.
  const versionsOf = async (table, condition) =>
    (await main.rows(`SELECT snapshot_id FROM "${table}$snapshots" WHERE ${condition} ORDER BY 1`)).flat();
  for (const [index, version] of (await versionsOf("counters", "operation = 'UPDATE'")).entries()) {
    const rows = await second.rows(`SELECT n, count(*) FROM counters FOR VERSION AS OF ${version} GROUP BY 1`);
    check(String(rows) === `${index + 1},300`, `counters as of ${version}`, rows);
  }
  for (const table of ["ledger", "daily"]) {
    const partial = await versionsOf(table, `record_count % ${BATCH_ROWS} <> 0`);
    check(partial.length === 0, `snapshots of ${table}`, partial);
  }
  console.log({ place, seed: SEED, faults: FAULT_COUNT, ...tally, batches: batches.acknowledged.size, increments });
  expect(problems).toEqual([]);
  expect(Math.min(batches.acknowledged.size, increments.acknowledged)).toBeGreaterThan(0);
});
