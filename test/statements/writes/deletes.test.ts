import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { startEngine } from "../../support/engine.ts";
import { filesUnder, numbers, SEED, STRESS, sessionOf } from "./warehouse.ts";

const engine = await startEngine({ workers: 2 });
afterAll(engine.stop);
const connect = (dialect = undefined) =>
  sessionOf(
    engine.connect({ catalog: "warehouse", schema: "public", properties: dialect ? { sql_dialect: dialect } : {} }),
  );
const { run, rows, value, failure } = connect();

const ROWS = 2000;
const LAYOUTS = ["BY (k)", "RANDOMLY", "REPLICATED"];
const create = (name, layout = "BY (k)") =>
  run(`CREATE OR REPLACE TABLE ${name} AS SELECT n k, 0 v FROM ${numbers(1, ROWS)} DISTRIBUTED ${layout}`);

/** Both begin before either commits. Gives how the second commit ends. */
async function overlap(first, second, dialect = undefined) {
  const sessions = [connect(dialect), connect(dialect)];
  await sessions[0].run("START TRANSACTION", ...[first].flat());
  await sessions[1].run("START TRANSACTION", ...[second].flat());
  await sessions[0].run("COMMIT");
  return (await sessions[1].failure("COMMIT")).split(":")[0];
}

test("a delete leaves its file as it is, and stores positions apart only when they are many", async () => {
  await create("marked");
  const before = filesUnder(engine.dataFolder);
  const added = () => filesUnder(engine.dataFolder).filter((name) => !before.includes(name));
  expect(await value("DELETE FROM marked WHERE k <= 3")).toBe(3);
  expect(added()).toEqual([]);
  expect(await value("DELETE FROM marked WHERE k <= 300")).toBe(297);
  expect(added()).toEqual(before.map(() => expect.stringContaining("deleted")));
  expect(filesUnder(engine.dataFolder)).toEqual(expect.arrayContaining(before));
  expect(await rows("SELECT count(*), min(k) FROM marked")).toEqual([[ROWS - 300, 301]]);
  expect(await value("ANALYZE marked")).toBe(ROWS - 300);
  const spread = await value(`SELECT rows_per_worker FROM gp_toolkit.table_spread WHERE "table" = 'marked'`);
  expect(JSON.parse(spread)).toEqual(
    (await rows("SELECT count(*) FROM marked GROUP BY gp_segment_id ORDER BY gp_segment_id")).flat(),
  );
  expect(await value("EXPLAIN ANALYZE SELECT max(a.v + b.v) FROM marked a JOIN marked b ON a.k = b.k")).toMatch(
    /Scan warehouse.public.marked \(k, v\).* \[1,700 rows/,
  );
  expect(await value("DELETE FROM marked")).toBe(ROWS - 300);
});

test.each([2, 20, 400])("%i deleted rows make no expression fail, and break no new constraint", async (count) => {
  const table = `gone${count}`;
  const isBad = `n % ${ROWS / count} = 0`;
  await run(
    `CREATE TABLE ${table} AS SELECT if(${isBad}, 0, n) k, if(${isBad}, 'x', '1') s, if(${isBad}, NULL, n) v, NULLIF(n, 7) w FROM ${numbers(1, ROWS)}`,
    `INSERT INTO ${table} VALUES (-1, '1', -1, -1)`,
    `DELETE FROM ${table} WHERE k = 0`,
    `ALTER TABLE ${table} ALTER COLUMN v SET NOT NULL`,
    `ALTER TABLE ${table} ADD UNIQUE (k)`,
    `INSERT INTO ${table} VALUES (0, '0', 0, 0)`,
    `DELETE FROM ${table} WHERE k <= 0`,
  );
  expect(await failure(`ALTER TABLE ${table} ALTER COLUMN w SET NOT NULL`)).toMatch(/^CONSTRAINT_VIOLATION/);
  const live = ROWS - count;
  expect(await value(`SELECT count(*) FROM ${table} WHERE CAST(s AS integer) = 1 AND 5000 / k > 0`)).toBe(live);
  expect(await value(`SELECT count(*) FROM ${table} a JOIN (VALUES 1) b (n) ON CAST(s AS integer) = n`)).toBe(live);
});

const change = fc.record({
  isUpdate: fc.boolean(),
  step: fc.constantFrom(4, 4, 50, 500),
  offset: fc.nat(3),
  from: fc.constantFrom(0, 1200),
});
const isHit = ({ step, offset, from }, k) => k % step === offset && k > from;
const sqlOf = ({ isUpdate, step, offset, from }) =>
  `${isUpdate ? "UPDATE raced SET v = v + 1" : "DELETE FROM raced"} WHERE k % ${step} = ${offset} AND k > ${from}`;
const applied = (model, changes) =>
  changes.reduce(
    (now, each) => now.flatMap(([k, v]) => (!isHit(each, k) ? [[k, v]] : each.isUpdate ? [[k, v + 1]] : [])),
    model,
  );

test("transactions conflict exactly when they change the same row", { timeout: 120_000 * STRESS }, async () => {
  const changes = (minLength, maxLength) => fc.array(change, { minLength, maxLength });
  const cases = fc.noBias(fc.tuple(changes(0, 1), changes(1, 1), changes(1, 2)));
  const outcomes = new Set();
  for (const [index, [earlier, first, second]] of fc.sample(cases, { seed: SEED, numRuns: 12 * STRESS }).entries()) {
    await create("raced", LAYOUTS[index % LAYOUTS.length]);
    await run(...earlier.map(sqlOf));
    const model = applied(
      Array.from({ length: ROWS }, (_, k) => [k + 1, 0]),
      earlier,
    );
    const clashes = model.some(([k]) => [first, second].every((own) => own.some((each) => isHit(each, k))));
    const label = JSON.stringify([earlier, first, second]);
    expect(await overlap(first.map(sqlOf), second.map(sqlOf)), label).toBe(
      clashes ? "TRANSACTION_CONFLICT" : "no error",
    );
    const expected = applied(model, clashes ? first : [...first, ...second]);
    expect(await rows("TABLE raced ORDER BY k"), label).toEqual(expected);
    expect(await value("ANALYZE raced"), label).toBe(expected.length);
    outcomes.add(clashes);
  }
  expect(outcomes.size).toBe(2);
});

test("two transactions may empty a file between them, and a truncation conflicts with either", async () => {
  await create("halves");
  expect(await overlap("DELETE FROM halves WHERE k = 1", "TRUNCATE TABLE halves")).toBe("TRANSACTION_CONFLICT");
  expect(await overlap("DELETE FROM halves WHERE k % 2 = 0", "DELETE FROM halves WHERE k % 2 = 1")).toBe("no error");
  expect(await value("SELECT count(*) FROM halves")).toBe(0);
});

test("transactions conflict exactly when they add the same key, whatever the bounds of their files", async () => {
  await connect("postgresql").run(
    "CREATE TABLE keyed (k numeric UNIQUE, email text, active boolean)",
    "CREATE UNIQUE INDEX ON keyed (lower(email)) WHERE active",
  );
  const insert = (values) => `INSERT INTO keyed VALUES ${values}`;
  const outcome = (first, second) => overlap(insert(first), insert(second), "postgresql");
  expect(await outcome("(1), (3), (NULL)", "(2), (4), (NULL)")).toBe("no error");
  expect(await outcome("(5), (7.0)", "(6), (7.00)")).toBe("TRANSACTION_CONFLICT");
  expect(await outcome("(10, 'a', true), (11, 'b', true)", "(12, 'c', true), (13, 'B', false)")).toBe("no error");
  expect(await outcome("(14, 'd', true)", "(15, 'D', true)")).toBe("TRANSACTION_CONFLICT");
  const undone = [insert("(20), (21)"), "DELETE FROM keyed WHERE k = 20"];
  expect(await overlap(undone, insert("(20)"), "postgresql")).toBe("no error");
  expect(await overlap("UPDATE keyed SET k = 30 WHERE k = 1", insert("(30)"), "postgresql")).toBe(
    "TRANSACTION_CONFLICT",
  );
  expect(await rows("SELECT count(*), count(DISTINCT k) FROM keyed")).toEqual([[15, 13]]);
});

test("the first rows in an order are found after a delete", async () => {
  await create("ranked", "REPLICATED");
  await run("DELETE FROM ranked WHERE k = 1");
  expect(await rows("SELECT * FROM ranked ORDER BY k LIMIT 2")).toEqual([
    [2, 0],
    [3, 0],
  ]);
});
