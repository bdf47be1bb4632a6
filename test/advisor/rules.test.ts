import { expect, test } from "vitest";
import { parseStatement } from "../../src/sql/parser.ts";
import { scattered, useWarehouse } from "./warehouse.ts";

const newSchema = useWarehouse();

const NO_COPIES = "replication_budget = '0B', storage_budget = '0B'";
const JOIN = "SELECT sum(amount * rate) FROM facts JOIN dims ON dim = dims.id";

async function star(factsClause = "DISTRIBUTED BY (id)") {
  const session = await newSchema();
  await session.create("facts", 50_000, `n AS id, ${scattered(1, 2000)} AS dim, n * 3 AS amount`, factsClause);
  await session.create("dims", 2000, "n AS id, n * 2 AS rate", "DISTRIBUTED BY (rate)");
  return session;
}

test("a small table is replicated, unless the budget or its writes forbid it", async () => {
  const { advise } = await star();
  const lookups = `-- weight: 50\nSELECT * FROM facts WHERE id = 7;\n${JOIN};\n`;
  const advice = await advise(lookups);
  expect(advice.layouts).toEqual({ facts: "BY (id)", dims: "REPLICATED" });
  expect(advice.of.facts).toMatchObject({ keep: true, runnerUp: { reason: "Lookups would have to ask every node." } });
  expect(advice.replicatedBytes).toBe(2000 * 8);
  expect((await advise(lookups, "replication_budget = '15kB'")).layouts.dims).not.toBe("REPLICATED");
  const written = await advise(`${lookups}-- weight: 100\nINSERT INTO dims VALUES (1, DEFAULT)`);
  expect(written.skipped).toEqual([]);
  expect(written.layouts.dims).not.toBe("REPLICATED");
});

test("a gain that is small beside the table's size is not worth a rewrite", async () => {
  const { create, advise } = await newSchema();
  await create("wide", 20_000, "n AS id, n % 5000 AS bucket, lpad('', 3000, 'x') AS filler", "DISTRIBUTED BY (id)");
  const sql = "SELECT max(c) FROM (SELECT count(*) AS c FROM wide GROUP BY bucket)";
  const seldom = await advise(sql);
  expect(seldom.statements).toEqual([]);
  expect(seldom.of.wide.runnerUp.reason).toContain("too small to be worth rewriting");
  expect((await advise(`-- weight: 100\n${sql}`)).layouts.wide).toBe("BY (bucket)");
});

test("a replicated table is kept if it is unused, or too small for a key to matter", async () => {
  const { create, advise } = await newSchema();
  await create("tiny", 25, "n AS id, n % 5 AS region", "DISTRIBUTED REPLICATED");
  await create("unused", 20_000, "n AS id, lpad('', 500, 'x') AS filler", "DISTRIBUTED REPLICATED");
  for (const workload of [
    "",
    "SELECT sum(region) FROM tiny",
    "-- weight: 100000\nSELECT sum(region) FROM tiny",
    "-- weight: 100000\nSELECT * FROM tiny WHERE id = 3",
  ]) {
    expect((await advise(workload)).statements, workload).toEqual([]);
  }
  expect((await advise("", "replication_budget = '1kB'")).layouts).toEqual({ tiny: "REPLICATED", unused: "BY (id)" });
});

test("changes that pay only together are one group", async () => {
  const { create, advise } = await newSchema();
  await create("facts", 50_000, `n AS id, ${scattered(1, 2000)} AS dim, n * 3 AS amount`, "DISTRIBUTED BY (id)");
  await create("dims", 2000, "n AS id, n * 2 AS rate", "DISTRIBUTED BY (rate)");
  await create("alone", 20_000, "n AS id, n % 5000 AS bucket", "DISTRIBUTED BY (id)");
  const { groups } = await advise(`${JOIN}; SELECT bucket, count(*) FROM alone GROUP BY 1`, NO_COPIES);
  expect(groups.map(({ tables }) => tables.map((name) => name.split(".").at(-1)))).toEqual([
    ["facts", "dims"],
    ["alone"],
  ]);
});

test("unique keys, updates, types and range filters rule keys out", async () => {
  const { query, create, advise, apply } = await newSchema();
  await query("CREATE TABLE a (id bigint PRIMARY KEY, k bigint)");
  await query("INSERT INTO a SELECT n, n + 1 FROM generate_series(1, 20000) AS s (n)");
  for (const name of ["b", "c", "d"])
    await create(name, 20_000, "n + 1 AS k, n AS id, DATE '2000-01-01' + CAST(n AS integer) AS day");
  const advice = await advise(
    `SELECT count(*) FROM a x JOIN a y USING (k);
     SELECT count(*) FROM b x JOIN b y USING (k); UPDATE b SET k = 1 WHERE id = 2;
     SELECT count(*) FROM c x JOIN c y USING (day);
     SELECT count(*) FROM d x JOIN d y USING (k); SELECT id FROM d WHERE k > 5; SELECT day FROM d WHERE k BETWEEN 1 AND 9`,
    NO_COPIES,
  );
  const reasons = (name) => advice.of[name].reasons.join("\n");
  expect(reasons("a")).toContain("(k) is not part of the unique key (id)");
  expect(reasons("b")).toContain("(k) is updated by the workload");
  expect(reasons("c")).toContain("(day) is of type date");
  expect(reasons("d")).toContain("(k) is filtered by range twice");
  expect(advice.layouts).toEqual({ a: "BY (id)", b: "BY (id)", c: "RANDOMLY", d: "RANDOMLY" });
  await apply(advice);
});

test("the joins of UPDATE, DELETE, MERGE, INSERT, views and prepared statements count", async () => {
  const { query, advise } = await star();
  await query(`CREATE VIEW priced AS ${JOIN.replace("rate)", "rate) AS total")}`);
  for (const sql of [
    "UPDATE facts SET amount = rate FROM dims d WHERE dim = d.id",
    "DELETE FROM facts f USING dims WHERE f.dim = dims.id",
    "MERGE INTO facts USING dims d ON dim = d.id WHEN MATCHED THEN UPDATE SET amount = rate",
    "INSERT INTO facts SELECT dim, dim, rate FROM facts JOIN dims ON dim = dims.id",
    "SELECT * FROM priced",
    `PREPARE p FROM ${JOIN} WHERE amount > ?; EXECUTE p USING 5`,
  ]) {
    expect((await advise(sql, NO_COPIES)).layouts, sql).toEqual({ facts: "BY (dim)", dims: "BY (id)" });
  }
});

test("statements that cannot be used are skipped with their lines, and repeats are counted", async () => {
  const { advise } = await star();
  const lines = [
    "SELECT * FROM facts WHERE id = 1;",
    "SELEC 1;",
    "select *  from FACTS where id = 22; SET SESSION reorder_joins = true;",
    "SELECT id,",
    "  amont FROM facts;",
    "-- weight: often",
    "SELECT 2 FROM dims;",
    "EXECUTE missing;",
    "SELECT 'unended",
  ];
  const { skipped, queries } = await advise(lines.join("\r\n"));
  expect(skipped.map(({ line }) => line)).toEqual([2, 5, 7, 8, 9]);
  expect(skipped[1].reason).toContain("'amont' cannot be resolved");
  expect(queries).toMatchObject([{ line: 1, weight: 2 }]);
  const commented = await advise("-- weight: 7\n-- The daily report\nSELECT * FROM facts;\n-- Seldom\nTABLE dims");
  expect(commented.queries.map(({ weight }) => weight)).toEqual([7, 1]);
});

test("without a workload it goes by the data, and says so", async () => {
  const { query, create, advise } = await newSchema();
  await expect(advise()).rejects.toThrow(/nothing to advise on/);
  await create("even", 5000, "n AS id, n * 2 AS other", "DISTRIBUTED BY (other)");
  await create(
    "dated",
    5000,
    "DATE '2000-01-01' + CAST(n AS integer) AS day, 0.5e0 * n AS price, n AS id",
    "DISTRIBUTED BY (day)",
  );
  await create("flags", 5000, "n % 3 = 0 AS flag, ARRAY[n] AS list", "DISTRIBUTED BY (flag)");
  await query("CREATE TABLE empty (id bigint)");
  const { layouts, workload, notes } = await advise();
  expect(layouts).toEqual({ even: "BY (other)", dated: "BY (id)", flags: "RANDOMLY", empty: "BY (id)" });
  expect(workload).toBe("none");
  expect(notes[0]).toContain("from the data alone");
});

test("each dialect gets statements within its engine's rules", async () => {
  const { schema, create, advise } = await newSchema();
  const pair = "if(n % 2 = 0, 0, n) AS a, if(n % 2 = 1, 0, n) AS b";
  await create("pairs", 20_000, pair);
  await create('"user"', 30_000, `nullif(n, 5) AS "limit", n AS "it's", n % 3 AS kind`);
  await create("small", 10, "n AS id");
  const workload = `SELECT count(*) FROM pairs x JOIN pairs y USING (a, b);
    SELECT count(x."it's") FROM "user" x JOIN "user" y USING ("limit") JOIN small ON y.kind = id`;
  const statementsFor = async (dialect) => {
    const { statements, notes } = await advise(workload, `dialect = '${dialect}'`);
    expect(notes.join()).toContain("simulated with Skein's hash");
    for (const statement of statements) parseStatement(statement);
    return statements.map((statement) => statement.replace(`${schema}.`, "S.")).sort();
  };
  expect(await statementsFor("greenplum")).toEqual([
    'ALTER TABLE S."user" SET DISTRIBUTED BY ("limit")',
    "ALTER TABLE S.pairs SET DISTRIBUTED BY (a, b)",
    "ALTER TABLE S.small SET DISTRIBUTED REPLICATED",
  ]);
  expect(await statementsFor("redshift")).toEqual([
    'ALTER TABLE S."user" ALTER DISTSTYLE KEY DISTKEY "limit"',
    "ALTER TABLE S.pairs ALTER DISTSTYLE EVEN",
    "ALTER TABLE S.small ALTER DISTSTYLE ALL",
  ]);
  expect(await statementsFor("citus")).toEqual([
    `SELECT create_distributed_table('S."user"', 'it''s')`,
    expect.stringMatching(/^SELECT create_distributed_table\('S.pairs', '[ab]'\)$/),
    "SELECT create_reference_table('S.small')",
  ]);
  const { tables, statements } = await advise(workload, "dialect = 'iceberg'");
  for (const statement of statements) parseStatement(statement);
  expect(tables.map(({ distribution }) => distribution).join()).not.toContain("DISTRIBUTED");
  expect(statements.slice(0, 2).map((statement) => statement.replaceAll(schema, "S"))).toEqual([
    "CREATE SCHEMA IF NOT EXISTS iceberg.S_bucketed",
    `CREATE TABLE iceberg.S_bucketed."user" WITH (partitioning = ARRAY['bucket("limit", 16)']) AS SELECT * FROM warehouse.S."user"`,
  ]);
});

test("ADVISE DISTRIBUTION FOR gives a row for each named table, and one for the whole", async () => {
  const { schema, query } = await star();
  const { names, rows } = await query(
    `ADVISE DISTRIBUTION FOR dims WITH (workload = '${JOIN}', replication_budget = '1MB')`,
  );
  const [table, total] = rows.map((row) => Object.fromEntries(names.map((name, index) => [name, row[index]])));
  expect(rows).toHaveLength(2);
  expect(table.statements).toBe(`ALTER TABLE warehouse.${schema}.dims SET DISTRIBUTED REPLICATED;`);
  expect(Number(total.bytes_before)).toBeGreaterThan(0);
  expect(Number(total.bytes_after)).toBe(0);
});

test("SHOW DISTRIBUTION measures each column, or one key", async () => {
  const { query, create } = await newSchema();
  await create(
    "t",
    8000,
    "n AS id, if(n % 4 = 0, n) AS sparse, if(n % 2 = 0, 'big', CAST(n AS varchar)) AS heavy, n % 3 AS few, ARRAY[n] AS list",
  );
  const { rows } = await query("SHOW DISTRIBUTION FOR t WITH (nodes = 5)");
  expect(
    rows.map(([key, qualifies, , , , nulls, , objections]) => [
      key,
      qualifies,
      Number(nulls),
      objections?.split(",")[0],
    ]),
  ).toEqual([
    ["id", true, 0, undefined],
    ["sparse", false, 0.75, "is NULL in 75% of the rows"],
    ["heavy", false, 0, "has the value big in 50% of the rows"],
    ["few", false, 0, "has only 3 distinct values for 5 nodes"],
  ]);
  for (const [, , , counts] of rows)
    expect([counts.length, counts.reduce((a, b) => a + Number(b), 0)]).toEqual([5, 8000]);
  expect((await query("SHOW DISTRIBUTION FOR t BY (few, id)")).rows[0].slice(0, 2)).toEqual(["few, id", true]);
  for (const [sql, message] of [
    ["SHOW DISTRIBUTION FOR t BY (hevy)", /line 1:28: .*Did you mean 'heavy'/],
    ["SHOW DISTRIBUTION FOR t BY (list)", /cannot be a distribution key/],
    ["SHOW DISTRIBUTION FOR t BY (id, id)", /appears twice/],
    ["SHOW DISTRIBUTION FOR t WITH (nodes = 1)", /from 2 to 4096/],
    ["SHOW DISTRIBUTION FOR system.runtime.nodes", /stores no rows/],
    ["ADVISE DISTRIBUTION WITH (dialect = 'oracle')", /one of 'skein'/],
    ["ADVISE DISTRIBUTION WITH (nodes = 2, nodes = 3)", /given twice/],
    ["ADVISE DISTRIBUTION WITH (replication_budget = 'much')", /Expected a size/],
  ])
    await expect(query(sql)).rejects.toThrow(message);
});
