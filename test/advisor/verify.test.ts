import { readFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { quoteString } from "../../src/sql/quoting.ts";
import { skein } from "../support/command.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";
import { useWarehouse } from "./warehouse.ts";

const newSchema = useWarehouse({ workers: 2 });

test("a promise is set beside the runs since, and one run corrects the prediction", async () => {
  const { query, create, advise } = await newSchema();
  await expect(query("ADVISE VERIFY")).rejects.toThrow("nothing to verify");
  await expect(query("ADVISE RECORD '{}'")).rejects.toThrow("Expected the JSON");
  await create("a", 4000, "n AS id, n % 500 AS k, n % 9 AS x", "DISTRIBUTED BY (id)");
  await create("b", 4000, "n AS id, n % 9 AS x", "DISTRIBUTED BY (id)");
  const ranked = (least) =>
    `SELECT max(c) FROM (SELECT count(*) OVER (PARTITION BY k) AS c FROM a JOIN b USING (id) WHERE a.x + ${least} > b.x)`;
  const workload = `${ranked(1)};\nSELECT k, count(*) FROM a GROUP BY k`;
  const guessed = (await advise(workload)).queries[0].bytesBefore;
  const bytes = (await query(ranked(1))).query.exchangedBytes;
  const advice = await advise(workload);
  expect(guessed / bytes).toBeLessThan(0.7);
  expect(advice.queries[0].bytesBefore / bytes).toBeCloseTo(1, 1);

  await query(`ADVISE RECORD ${quoteString(JSON.stringify(advice))}`);
  const verify = async () => JSON.parse((await query("ADVISE VERIFY WITH (format = 'json')")).rows[0][0]);
  expect(await verify()).toMatchObject({ notRun: 2, bytesMeasured: null });
  const later = (await query(ranked(2))).query.exchangedBytes;
  expect(await verify()).toMatchObject({
    notRun: 1,
    notes: [expect.stringContaining("Not run yet: 1 of its 2")],
    queries: [
      { runs: 1, bytesMeasured: later },
      { runs: 0, bytesMeasured: null },
    ],
    bytesPromised: advice.queries[0].bytesAfter,
    bytesMeasured: later,
  });
  expect((await query("ADVISE VERIFY")).rows.map((row) => row[4])).toEqual([later, null, later]);
});

test("the prediction for a write includes the way of its rows to the table", async () => {
  const { query, create, advise } = await newSchema();
  await create("source", 5000, "n AS id, n * 3 AS k", "DISTRIBUTED BY (id)");
  await create("target", 5000, "n AS id, n AS k", "DISTRIBUTED BY (k)");
  const writes = [
    "UPDATE target t SET id = s.k FROM source s WHERE s.id = t.id",
    "INSERT INTO target SELECT * FROM source a WHERE k IN (SELECT k FROM source UNION SELECT n FROM UNNEST(sequence(1, 9)) AS u (n))",
    "CREATE TABLE copied AS SELECT s.* FROM source s, target t WHERE s.id = t.k DISTRIBUTED BY (k)",
  ];
  await create("large", 200_000, "n AS id", "DISTRIBUTED BY (id)");
  const copies = ["BY (id)", "BY (twice)"].map(
    (key, index) => `CREATE TABLE c${index} AS SELECT id, id * 2 AS twice FROM large DISTRIBUTED ${key}`,
  );
  expect((await advise(copies[0])).bytesBefore).toBe(0);
  for (const sql of [...writes, copies[1], "INSERT INTO large SELECT id FROM c1"]) {
    const [{ bytesBefore }] = (await advise(sql)).queries;
    const { exchangedBytes } = (await query(sql)).query;
    expect(Math.abs(Math.log2(bytesBefore / exchangedBytes)), sql).toBeLessThan(0.7);
  }
});

test("sizes and promises outlive their process, and the sizes hold no constants", async () => {
  const cwd = temporaryFolder();
  const sql = "SELECT k, count(*) FROM t WHERE name <> 'hidden word' GROUP BY k";
  const create =
    "CREATE TABLE t AS SELECT 1 AS one, n % 5000 AS k, 'x' AS name FROM generate_series(1, 20000) AS s (n)";
  await skein(["-e", `${create}; ${sql}`], { cwd });
  expect(readFileSync(path.join(cwd, ".skein/history/sizes.jsonl"), "utf8")).toMatch(/^(\n{[\w":,.[\]]+})+$/);
  await skein(["advise", "--apply"], { cwd });
  expect((await skein(["-e", `${sql}; EXPLAIN ${sql}`], { cwd })).stdout).toContain("5,000 rows observed");
  const { stdout } = await skein(["advise", "--verify"], { cwd });
  expect(stdout).toContain("The promise is for 4 workers. Left out: 1 run on another number.");
  expect(stdout).toMatch(/not run {2}SELECT k/);
});

test("a run of a window over all rows corrects the prediction, whatever bounds its sample gave", async () => {
  const { query, create, advise } = await newSchema();
  await create("scores", 120_000, "n AS id, n % 1000 AS score");
  const sql =
    "SELECT tile, max(score) FROM (SELECT score, ntile(10) OVER (ORDER BY score, id) tile FROM scores) GROUP BY 1";
  await query(sql);
  const moved = (await query(sql)).query.exchangedBytes;
  expect((await advise(sql)).queries[0].bytesBefore / moved).toBeCloseTo(1, 1);
});
