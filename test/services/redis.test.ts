import { afterAll, beforeAll, expect, test, vi } from "vitest";
import * as records from "../../src/connectors/redis/records.ts";
import { startEngine } from "../support/engine.ts";
import { startRedis } from "./servers/databases.ts";

let server, engine, db;
beforeAll(async () => {
  server = await startRedis();
  engine = await startEngine({
    workers: 2,
    catalogs: [{ name: "db", connector: "redis", properties: server.properties }],
  });
  db = engine.connect({ catalog: "db", schema: "default" });
  await server.run("HSET", "user:1", "Name", "Ann\t\\N", "city", "");
  await server.run("SET", "User:2", ' {"name": "Bo", "id": 9007199254740993, "tags": [1, "a"], "city": null}');
  await server.run("SET", "user:next", "3");
  await server.run("SADD", "user:1:friends", "2");
  await server.run("LPUSH", "queue:1", "a");
  await server.run("HSET", "a*:b:1", "f", "1");
  await server.run("EVAL", "for i = 1, 5000 do redis.call('HSET', 'item:' .. i, 'n', i) end", "0");
});
afterAll(async () => {
  await engine?.stop();
  await server?.stop();
});

test("the hashes and JSON objects under a prefix are a table", async () => {
  expect((await db("SHOW TABLES")).rows).toEqual([["a*"], ["item"], ["user"]]);
  const { names, rows } = await db('SELECT * FROM "user" ORDER BY name');
  expect(names).toEqual(["_key", "city", "id", "name", "tags"]);
  expect(rows).toEqual([
    ["user:1", "", null, "Ann\t\\N", null],
    ["User:2", null, "9007199254740993", "Bo", '[1, "a"]'],
  ]);
  expect((await db('SELECT _value FROM "a*:b"')).rows).toEqual([['{"f":"1"}']]);
  await expect(db("SELECT * FROM queue")).rejects.toMatchObject({ errorName: "TABLE_NOT_FOUND" });
  await expect(db("INSERT INTO item VALUES ('a', 'b')")).rejects.toThrow("read-only");
});

test("a key that SCAN repeats is one row", async () => {
  const { scan } = records;
  const repeating = vi.spyOn(records, "scan").mockImplementation(async function* (...args) {
    for await (const keys of scan(...args)) yield* [keys, keys];
  });
  const { rows } = await db("SELECT count(*), sum(CAST(n AS bigint)) FROM item").finally(() => {
    expect(repeating).toHaveBeenCalledTimes(2);
    repeating.mockRestore();
  });
  expect(rows).toEqual([[5000, 12_502_500]]);
});

test("equality on the key reads only those keys", async () => {
  // A table of this many SCANs has its columns remembered.
  await server.run("EVAL", "for i = 1, 40000 do redis.call('SET', 'filler' .. i, i) end", "0");
  await db('DESCRIBE "user"');
  await server.run("CONFIG", "RESETSTAT");
  const { rows } = await db(`SELECT name FROM "user" WHERE _key IN ('User:2', 'User:2', 'user:9', 'item:1')`);
  expect(rows).toEqual([["Bo"]]);
  const [[commands]] = await server.run("INFO", "commandstats");
  expect(commands).toContain("cmdstat_get:");
  expect(commands).not.toContain("cmdstat_scan");
});

test("a value that cannot be read names its key", async () => {
  await server.run("SET", "broken:1", '{"a": ');
  await server.run("HSET", "binary:1", "a", Buffer.from([0xff]));
  await expect(db("SELECT * FROM broken")).rejects.toThrow("Catalog 'db': the key 'broken:1'");
  await expect(db("SELECT * FROM binary")).rejects.toThrow("'binary:1' holds bytes that are not UTF-8");
});

test("a rare field is a column, or else fails a query of all columns", async () => {
  await server.run(
    "EVAL",
    "for i = 1, 3000 do redis.call('HSET', 'part:' .. i, 'n', i, 'f' .. i % 20 * math.floor(i / 2981), i) end",
    "0",
  );
  expect((await db("SELECT * FROM part LIMIT 1")).names).toHaveLength(22);
  await server.run("EVAL", "for i = 3001, 10000 do redis.call('HSET', 'part:' .. i, 'n', i) end", "0");
  // The columns of so large a table are remembered.
  await db("DESCRIBE part");
  await server.run("HSET", "part:7", "late", "x");
  await expect(db("SELECT * FROM part")).rejects.toThrow("the key 'part:7' has the field 'late'");
  expect((await db("SELECT *, _value FROM part WHERE _key = 'part:7'")).rows[0].at(-1)).toContain('"late":"x"');
  expect((await db("SELECT count(n) FROM part")).rows).toEqual([[10_000]]);
});
