/** A second Skein server is the peer: it speaks Trino's protocol and Trino's SQL. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { newSession } from "../../../src/config/session.ts";
import { parseType } from "../../../src/connectors/trino/types.ts";
import { formatType } from "../../../src/types/sql-type.ts";
import { startCluster } from "../../support/cluster.ts";
import { startEngine } from "../../support/engine.ts";
import { eventually } from "../../support/eventually.ts";
import { expectSameAnswers, planOf, stagedFiles } from "../../support/remote.ts";
import { KINDS, WHOLE_QUERIES } from "./queries.ts";

let peer, engine, remote, sessions;
beforeAll(async () => {
  peer = await startCluster();
  const catalog = (name, url) => ({ name, connector: "trino", properties: { "connection-url": url } });
  const host = new URL(peer.url).host;
  engine = await startEngine({
    catalogs: [
      catalog("far", `jdbc:trino://${host}/tpch`),
      catalog("kept", `${peer.url}/warehouse`),
      catalog("old", `presto://${host}/tpch`),
    ],
  });
  const session = (catalog) => engine.connect({ catalog, schema: "tiny", timeZone: "Asia/Kolkata" });
  remote = session("far");
  sessions = [session("tpch"), remote];
});
afterAll(() => Promise.all([engine?.stop(), peer?.stop()]));

test.each(WHOLE_QUERIES)("hands over %s", async (sql) => {
  await expectSameAnswers(sessions, sql);
  expect(await planOf(remote, sql)).toMatchObject({ local: [], scans: [expect.any(String)] });
});

test("joins the server's tables with its own, and hands over the rest", async () => {
  const sql = `SELECT r_name, total FROM tpch.tiny.region
    JOIN (SELECT n_regionkey, count(*) total FROM nation WHERE length(n_name) > 6 GROUP BY 1) ON r_regionkey = n_regionkey`;
  await expectSameAnswers(sessions, sql);
  expect((await planOf(remote, sql)).local).toEqual(["Join"]);
});

test("keeps a random value to itself", async () => {
  const sql = "SELECT count(*) FROM nation WHERE random() < 2 AND n_nationkey < 5";
  await expectSameAnswers(sessions, sql);
  expect((await planOf(remote, sql)).scans.join()).not.toContain("random");
});

test("gives Presto only what it computes alike", async () => {
  const presto = engine.connect({ catalog: "old", schema: "tiny" });
  const sql = "SELECT count(*) FROM nation WHERE n_regionkey = 1 AND n_nationkey * 1e0 > 2";
  await expectSameAnswers([sessions[0], presto], sql);
  expect((await planOf(presto, sql)).scans.join()).not.toContain("double");
});

test("brings every type over unchanged", async () => {
  await peer.query(`CREATE TABLE kinds AS ${KINDS}`);
  const [stored, expected] = [
    await remote("SELECT * FROM kept.public.kinds ORDER BY a"),
    await remote(`${KINDS} ORDER BY a`),
  ];
  expect(stored.rows).toEqual(expected.rows);
  expect(stored.types).toEqual(expected.types);
  expect((await remote("SELECT to_unixtime(p) FROM kept.public.kinds WHERE a AND random() < 2")).rows).toEqual([
    [1729992600],
  ]);
  await eventually(() => expect(stagedFiles()).toEqual([]));
});

test("reports a column that it cannot bring over", async () => {
  await peer.query("CREATE TABLE odd AS SELECT 1 a, ARRAY[now()] b");
  expect((await remote("SELECT a FROM kept.public.odd")).rows).toEqual([[1]]);
  await expect(remote("SELECT * FROM kept.public.odd")).rejects.toThrow("Column 'b' cannot be read");
});

test("passes the server's errors on under their own names", async () => {
  await expect(remote("SELECT 1 / n_regionkey FROM nation")).rejects.toMatchObject({ errorName: "DIVISION_BY_ZERO" });
  const several = "SELECT (SELECT n_name FROM nation WHERE n_regionkey = r_regionkey) FROM region";
  await expect(remote(several)).rejects.toMatchObject({ errorName: "SUBQUERY_MULTIPLE_ROWS" });
  await expect(remote("SELECT * FROM natoin")).rejects.toMatchObject({ errorName: "TABLE_NOT_FOUND" });
});

test("cancels the server's query", async () => {
  const states = async () =>
    (
      await peer.query(
        "SELECT state FROM system.runtime.queries WHERE query LIKE '%max(%sf100%' AND query NOT LIKE '%runtime%'",
      )
    ).rows;
  const query = engine.coordinator.submit(
    "SELECT max(l_comment) FROM far.sf100.lineitem",
    newSession({ user: "test" }),
  );
  await eventually(async () => expect(await states()).toEqual([["RUNNING"]]));
  query.cancel();
  await eventually(async () => expect(await states()).toEqual([["FAILED"]]));
});

test("reads the text of types", () => {
  const nested = 'row(a map(varchar(3), array(decimal(5,2))), "b, (""c" timestamp(0) with time zone, time(6))';
  expect(formatType(parseType(nested))).toBe(nested);
  for (const text of ["timestamp(9)", "time(3) with time zone", "array(ipaddress)", "row(a HyperLogLog)"]) {
    expect(parseType(text)).toBeUndefined();
  }
});
