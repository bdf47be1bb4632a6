import { afterAll, beforeAll, expect, test } from "vitest";
import { TARGET_ENGINES } from "../../src/advisor/target-engines.ts";
import { startEngine } from "../support/engine.ts";
import { startPostgres } from "./servers/databases.ts";

let [postgres, engine] = [undefined, undefined];

beforeAll(async () => {
  postgres = await startPostgres();
  const catalogs = [{ name: "pg", connector: "postgresql", properties: postgres.properties }];
  engine = await startEngine({ catalogs, session: { catalog: "pg", schema: "public" } });
});

afterAll(async () => {
  await engine?.stop();
  await postgres?.stop();
});

test("the tables of a live PostgreSQL get advice for Citus, within their primary keys", async () => {
  await postgres.run(`
    CREATE TABLE orders (id bigint, tenant integer, item integer, note text, tags jsonb, PRIMARY KEY (tenant, id));
    CREATE TABLE items (id integer PRIMARY KEY, name text);
    CREATE TABLE visits (tenant integer, page text);
    CREATE UNIQUE INDEX ON visits (page) WHERE tenant = 1;
    INSERT INTO orders SELECT n, n % 5000, n % 20000, 'note ' || n FROM generate_series(1, 40000) n;
    INSERT INTO items SELECT n, 'item ' || n FROM generate_series(1, 20000) n;
    INSERT INTO visits SELECT n % 5000, 'page ' || n FROM generate_series(1, 30000) n;
    ANALYZE orders, items`);
  const workload = `-- weight: 5
    SELECT max(name), max(note) FROM orders JOIN items ON item = items.id;
    SELECT max(page) FROM orders JOIN visits USING (tenant) WHERE note LIKE ''%7''`;
  const sql = `ADVISE DISTRIBUTION WITH (dialect = 'citus', storage_budget = '0B', format = 'json', workload = '${workload}')`;
  const { statements, bytesBefore, bytesAfter } = JSON.parse((await engine.query(sql)).rows[0][0]);
  expect(statements.toSorted()).toEqual([
    "SELECT create_distributed_table('public.items', 'id')",
    "SELECT create_distributed_table('public.orders', 'tenant')",
    "SELECT create_distributed_table('public.visits', 'tenant')",
  ]);
  expect(bytesAfter).toBeLessThan(bytesBefore);
});

test("every word that PostgreSQL reserves is quoted", async () => {
  const words = (await postgres.run("SELECT word FROM pg_get_keywords() WHERE catcode IN ('R', 'T')")).flat();
  const written = (name) =>
    TARGET_ENGINES.greenplum.statements({
      table: { schema: "default", name },
      layout: { kind: "replicated" },
      added: [],
    })[0];
  expect(words.length).toBeGreaterThan(50);
  expect(words.filter((word) => !written(word).includes(`"${word}"`))).toEqual([]);
});
