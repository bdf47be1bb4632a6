import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { from as copyFrom, to as copyTo } from "pg-copy-streams";
import { expect, test } from "vitest";
import { postgresCluster } from "../support/postgres.ts";

const door = postgresCluster(1, "postgresql");

test("the history has what runs through PREPARE, a cursor and COPY", async () => {
  const client = await door.connect();
  await client.query("CREATE TABLE t (id bigint, v int)");
  await pipeline(Readable.from(["1\t2\n3\t4\n"]), client.query(copyFrom("COPY t FROM STDIN")));
  await client.query(copyTo("COPY (SELECT v FROM t) TO STDOUT")).toArray();
  for (const sql of [
    "PREPARE p (int) AS SELECT min(id) FROM t WHERE v > $1",
    "EXECUTE p ('3')",
    "BEGIN; DECLARE c CURSOR FOR SELECT max(id) FROM t; FETCH ALL FROM c; COMMIT",
  ])
    await client.query(sql);
  const { queries, skipped } = JSON.parse((await client.texts("ADVISE DISTRIBUTION WITH (format = 'json')"))[0][0]);
  expect(skipped).toEqual([]);
  expect(queries.map(({ sql }) => sql)).toEqual([
    "COPY t FROM STDIN",
    "COPY (SELECT v FROM t) TO STDOUT",
    expect.stringContaining("SELECT min(id) FROM t WHERE v > $1"),
    "DECLARE c CURSOR FOR SELECT max(id) FROM t",
  ]);
});
