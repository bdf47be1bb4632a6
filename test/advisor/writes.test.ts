import { expect, test } from "vitest";
import { useWarehouse } from "./warehouse.ts";

const newSchema = useWarehouse();

const COLUMNS = "n AS id, n % 5003 AS v, 'c' || CAST(n AS varchar) AS c";
const OFTEN_BY_V = "-- weight: 100\nSELECT v, max(c) FROM t GROUP BY 1;\n";

test.each([
  "MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET id = s.id, c = s.c",
  "UPDATE t SET id = id, c = 'a' WHERE id = 5",
  "SELECT max(c) FROM t WHERE id > 100",
])("a good key stays under %s", async (sql) => {
  const { create, advise } = await newSchema();
  for (const name of ["t", "s"]) await create(name, 15_000, COLUMNS, "DISTRIBUTED BY (id)");
  expect(await advise(sql)).toMatchObject({ skipped: [], statements: [] });
});

test("a key that Skein chose may stay although it is updated, and outside a unique key", async () => {
  const { query, create, advise } = await newSchema();
  await create("s", 30_000, COLUMNS, "DISTRIBUTED BY (id)");
  await create("t", 30_000, COLUMNS, "");
  await query("ALTER TABLE t ALTER DISTKEY id");
  await query("ALTER TABLE t ADD UNIQUE (c)");
  const workload = "UPDATE t SET id = id + 1 WHERE v = 14;\n-- weight: 100\nSELECT * FROM t JOIN s USING (id)";
  expect((await advise(workload)).statements).toEqual([]);
});

test.each([
  "INSERT INTO t VALUES (1, 1, 'x') ON CONFLICT (id, v) DO UPDATE SET v = t.v + 10000",
  "WITH x AS (UPDATE t SET v = v + 1 WHERE id = 3 RETURNING *) SELECT * FROM x",
  "WITH x AS (UPDATE t SET v = v + 1 WHERE id = 3 RETURNING id), y AS (INSERT INTO log SELECT id FROM x) SELECT 1",
])("no key is advised that would make this fail: %s", async (sql) => {
  const { schema, query, create, engine } = await newSchema();
  await create("t", 50_000, COLUMNS, "DISTRIBUTED BY (id)");
  await query("ALTER TABLE t ADD PRIMARY KEY (id, v)");
  await query("CREATE TABLE log (id bigint)");
  const postgres = engine.connect({ schema, properties: { sql_dialect: "postgresql" } });
  const advise = async (workload) => {
    const options = `format = 'json', storage_budget = '0B', workload = $$${workload}$$`;
    return JSON.parse((await postgres(`ADVISE DISTRIBUTION FOR t WITH (${options})`)).rows[0][0]);
  };
  expect((await advise(OFTEN_BY_V)).tables[0].distribution).toBe("DISTRIBUTED BY (v)");
  const advice = await advise(OFTEN_BY_V + sql);
  expect(advice).toMatchObject({ skipped: [], queries: [{ weight: 100 }, { weight: 1 }] });
  for (const statement of advice.statements) await postgres(statement);
  await postgres(sql);
  expect((await postgres("SELECT count(*) FROM t WHERE v <> id % 5003")).rows).toEqual([[1]]);
});
