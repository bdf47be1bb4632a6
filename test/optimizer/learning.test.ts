import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Describer } from "../../src/optimizer/learning/describer.ts";
import { hashText } from "../../src/optimizer/learning/hashes.ts";
import { ObservedSizes } from "../../src/optimizer/learning/observed-sizes.ts";
import { relationOver, signatureOf, withCut } from "../../src/optimizer/learning/subplan.ts";
import { PlanCache } from "../../src/optimizer/plan-cache.ts";
import { nodesOf } from "../../src/plan/traversal.ts";
import { HistoryFile } from "../../src/server/history-file.ts";
import { quoteString } from "../../src/sql/quoting.ts";
import { startEngine } from "../support/engine.ts";
import { planQuery, prepareQuery, tablesIn } from "../support/planning.ts";

async function signature(sql, options = {}) {
  const { root, shared } = await planQuery(sql, options);
  const table = (scan) => ({ id: hashText(scan.table.name), rows: 1, removedRows: 0 });
  const subplan = new Describer({ table, shared }).of(root);
  return subplan && signatureOf(subplan);
}

test("a signature does not show the order of joins, their sides, or their exchanges", async () => {
  const tables = ["lineitem", "orders", "customer", "supplier", "nation a", "nation b"];
  const conditions = [
    "l_orderkey = o_orderkey",
    "c_custkey = o_custkey",
    "l_suppkey = s_suppkey",
    "a.n_nationkey = c_nationkey",
    "b.n_nationkey = s_nationkey",
    "a.n_name < b.n_name",
    "o_totalprice > 5",
    "EXISTS (SELECT 1 FROM part WHERE p_partkey = l_partkey AND p_size = 3)",
  ];
  const query = (from, where) => `SELECT a.n_name, count(*) FROM ${from} WHERE ${where.join(" AND ")} GROUP BY 1`;
  const expected = await signature(query(tables, conditions));
  const shuffled = (list) => fc.shuffledSubarray(list, { minLength: list.length });
  const strategy = fc.constantFrom("automatic", "eliminate_cross_joins");
  await fc.assert(
    fc.asyncProperty(shuffled(tables), shuffled(conditions), strategy, async (from, where, order) => {
      const session = { join_reordering_strategy: order };
      expect(await signature(query(from, where), { workers: 4, session })).toBe(expected);
    }),
    { seed: 1, numRuns: 10 },
  );
});

test("subplans that give other rows have other signatures, and volatile ones have none", async () => {
  const pairs = "FROM nation a, nation b, region WHERE a.n_regionkey = r_regionkey AND";
  const queries = [
    "SELECT 1 FROM orders WHERE o_custkey = 1",
    "SELECT 1 FROM orders WHERE o_custkey = 2",
    "SELECT 1 FROM orders WHERE o_orderkey = 1",
    "SELECT 1 FROM orders WHERE o_custkey = 1 LIMIT 5",
    "SELECT 1 FROM orders GROUP BY o_custkey",
    "SELECT 1 FROM orders GROUP BY o_custkey, o_clerk",
    "SELECT 1 FROM orders GROUP BY o_custkey HAVING sum(o_totalprice) > 1",
    "SELECT 1 FROM orders GROUP BY o_custkey HAVING min(o_totalprice) > 1",
    ...["", "LEFT", "RIGHT", "FULL"].map(
      (type) => `SELECT c_name, o_clerk FROM customer ${type} JOIN orders ON o_shippriority = c_nationkey`,
    ),
    ...["", "NOT"].map(
      (not) => `SELECT 1 FROM customer WHERE ${not} EXISTS (SELECT 1 FROM orders WHERE o_custkey = c_custkey)`,
    ),
    `SELECT 1 ${pairs} a.n_name < b.n_name`,
    `SELECT 1 ${pairs} b.n_name < a.n_name`,
  ];
  const signatures = await Promise.all(queries.map((sql) => signature(sql)));
  expect(new Set([undefined, ...signatures]).size).toBe(queries.length + 1);
  expect(await signature("SELECT 1 FROM (SELECT random() AS r FROM orders) WHERE r < 0.5")).toBeUndefined();
});

test("a chain of shared subplans that are each read twice has the first one's cut once", () => {
  const cut = withCut(
    relationOver([], 1, () => 1),
    { hash: 2 },
  );
  const last = [3, 4, 5].reduce((input, hash) => relationOver([input, input], hash, () => 1), cut);
  expect(last.cuts).toHaveLength(1);
});

test("processes may fill and rename one log at the same time", async () => {
  const logs = Array.from({ length: 20 }, () => new HistoryFile(engine.dataFolder, "shared", 1));
  await Promise.all(logs.map((log) => log.append(["line"])));
  expect(await logs[0].read()).toContain("line");
});

test("an observation is scaled by a small write, is void after a large one, and outlives a torn log", async () => {
  const lines = [];
  const log = { read: async () => [...lines, '{"signature":', "null"], add: (line) => lines.push(line) };
  const table = (rows, removedRows = 0) => [{ id: 1, rows, removedRows }];
  const first = new ObservedSizes(log);
  first.record(7, table(1000), { rows: 50 });
  first.record(7, table(1000), { rows: 50 });
  expect(lines).toHaveLength(1);
  const sizes = new ObservedSizes(log);
  await sizes.load();
  const states = [table(1000), table(1100), table(900, 100), table(1300), table(1000, 300)];
  expect(states.map((state) => sizes.find(7, state)?.rows.toFixed())).toEqual(["50", "55", "45", undefined, undefined]);
});

let engine;
beforeAll(async () => {
  engine = await startEngine({ workers: 2 });
});
afterAll(() => engine.stop());

async function explained(sql, query = engine.query) {
  const flatten = (node) => [node, ...node.children.flatMap(flatten)];
  return flatten(JSON.parse((await query(`EXPLAIN (FORMAT JSON) ${sql}`)).rows[0][0]).root);
}

const observedRows = async (sql, query) =>
  (await explained(sql, query)).filter(({ observed }) => observed).map(({ estimatedRows }) => estimatedRows);

const create = (name, rows, columns) =>
  engine.query(`CREATE TABLE ${name} AS SELECT n AS id, ${columns} FROM generate_series(1, ${rows}) AS s (n)`);

test("what was learned outlasts a new key and a compaction, but not a large update", async () => {
  await create("t", 5000, "n % 1000 AS k, n % 1000 AS twin");
  const sql = "SELECT k, count(*) FROM t WHERE k % 10 = 3 AND twin % 10 = 3 GROUP BY k";
  expect(await observedRows(sql)).toEqual([]);
  await engine.query(sql);
  expect(await observedRows(sql)).toContain(100);
  expect((await engine.query(`EXPLAIN ${sql}`)).rows[0][0]).toContain("[100 rows observed, ");
  const unlearned = engine.connect({ properties: { use_observed_sizes: "false" } });
  expect(await observedRows(sql, unlearned)).toEqual([]);
  await engine.query("UPDATE t SET twin = twin + 10 WHERE id < 20");
  await engine.query("ALTER TABLE t SET DISTRIBUTED BY (k)");
  await engine.query("ALTER TABLE t EXECUTE optimize");
  expect(await observedRows(sql)).toContain(100);
  await engine.query("UPDATE t SET twin = 0");
  expect(await observedRows(sql)).toEqual([]);
});

test("sizes that a dynamic filter, a limit or a partial aggregate has cut are not the subplan's own", async () => {
  await create("facts", 20_000, "n % 5000 AS k, n % 7 AS g");
  await create("keys", 5000, "n AS code");
  const filter = "FROM facts WHERE id % 2 = 0";
  const probe = `SELECT k, count(*) OVER (PARTITION BY k) ${filter}`;
  const repartitioned = engine.connect({ properties: { join_distribution_type: "repartitioned" } });
  const joined = await repartitioned("SELECT k FROM facts, keys WHERE facts.id % 2 = 0 AND k = code AND keys.id < 50");
  expect(Math.max(...joined.query.stages.at(-1).inputs.map(({ rows }) => rows))).toBeLessThan(1000);
  await engine.query(`SELECT k, count(*) FROM (SELECT k ${filter} LIMIT 30) GROUP BY k`);
  expect(await observedRows(probe)).toEqual([]);
  const grouped = `SELECT g, count(*) ${filter} GROUP BY g`;
  await engine.query(`EXPLAIN ANALYZE ${grouped}`);
  expect(await observedRows(probe)).toContain(10_000);
  expect(await observedRows(grouped)).not.toContain(14);
});

test("the kernel's forms of JSON hide no size from the order of joins, nor from the advisor", async () => {
  await create("docs", 5000, `'{"group":"g' || CAST(n % 2 AS varchar) || '","n":' || CAST(n AS varchar) || '}' AS doc`);
  const field = (name) => `json_extract_scalar(doc, '$.${name}')`;
  const predictions = [];
  for (const sql of [
    `SELECT ${field("group")}, max(${field("n")}) FROM docs GROUP BY 1`,
    `SELECT count(*) OVER (PARTITION BY doc) FROM docs WHERE ${field("group")} = 'g1'`,
  ]) {
    const { query } = await engine.query(sql);
    const options = `format = 'json', workload = ${quoteString(sql)}`;
    const advice = JSON.parse((await engine.query(`ADVISE DISTRIBUTION WITH (${options})`)).rows[0][0]);
    predictions.push([advice.bytesBefore, query.exchangedBytes]);
  }
  expect(predictions.map(([predicted]) => predicted)).toEqual(predictions.map(([, measured]) => measured));
});

test("a cached plan is made anew when a size that it assumed proves wrong, and then stays", async () => {
  const observedSizes = new ObservedSizes();
  const { analyzed, options } = await prepareQuery(
    "SELECT 1 FROM orders, customer WHERE o_custkey = c_custkey AND o_clerk NOT LIKE '%1'",
  );
  const cache = new PlanCache();
  const plan = () => cache.optimize(analyzed, analyzed, { ...options, observedSizes });
  await plan();
  const cached = await plan();
  const { estimator } = cached.planning;
  const filter = nodesOf(cached.plan.root).find(({ kind }) => kind === "filter");
  const subplan = estimator.describer.of(filter);
  const observe = (rows) => observedSizes.record(signatureOf(subplan), subplan.tables, { rows });
  observe(estimator.of(filter).rows * 1.1);
  expect(await plan()).toBe(cached);
  observe(3);
  const revised = await plan();
  expect([cached, revised].map((each) => tablesIn(each.plan))).toEqual([
    ["orders", "customer"],
    ["customer", "orders"],
  ]);
  observe(4);
  expect(await plan()).toBe(revised);
});
