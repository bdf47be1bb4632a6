import { PrestoClient } from "@prestodb/presto-js-client";
import { Trino } from "trino-client";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { startCluster } from "../../support/cluster.ts";

const JOIN = `SELECT r_name, count(*) FROM nation JOIN region ON n_regionkey = r_regionkey
  WHERE r_name LIKE 'A%' GROUP BY 1 ORDER BY 1`;
const JOINED = [
  ["AFRICA", 5],
  ["AMERICA", 5],
  ["ASIA", 5],
];

let cluster;
beforeAll(async () => {
  cluster = await startCluster({ workers: 2 });
});
afterAll(() => cluster.stop());

describe("trino-client", () => {
  const connect = () => Trino.create({ server: cluster.url, extraHeaders: { "X-Trino-User": "test" } });
  const pagesOf = async (trino, sql) => (await trino.query(sql)).fold([], (page, all) => [...all, page]);
  const rowsOf = async (trino, sql) => (await pagesOf(trino, sql)).flatMap((page) => page.data ?? []);

  test("keeps a session, and runs queries in it", async () => {
    const trino = connect();
    await rowsOf(trino, "USE tpch.tiny");
    await rowsOf(trino, "SET SESSION join_distribution_type = 'repartitioned'");
    await rowsOf(trino, "PREPARE named FROM SELECT n_name FROM nation WHERE n_nationkey = ?");
    expect(await rowsOf(trino, JOIN)).toEqual(JOINED);
    expect(await rowsOf(trino, "EXECUTE named USING 7")).toEqual([["GERMANY"]]);
    expect((await rowsOf(trino, "SHOW SESSION LIKE 'join_dist%'"))[0][1]).toBe("repartitioned");
    expect(await rowsOf(trino, "SELECT * FROM orders")).toHaveLength(15_000);
  });

  test("sees an error", async () => {
    expect((await pagesOf(connect(), "SELEC 1")).at(-1).error.errorName).toBe("SYNTAX_ERROR");
  });

  test("cancels a query that is running on the workers", async () => {
    const trino = connect();
    const sql = "SELECT max(l_comment) FROM tpch.sf1000.lineitem";
    const pages = (await trino.query(sql)).fold([], (page, all) => [...all, page]);
    const running = `SELECT query_id FROM system.runtime.queries JOIN system.runtime.tasks t USING (query_id)
      WHERE query = '${sql}' AND t.state = 'RUNNING' LIMIT 1`;
    await expect.poll(async () => (await cluster.query(running)).rows).toHaveLength(1);
    const [[id]] = (await cluster.query(running)).rows;
    await trino.cancel(id);
    expect((await pages).at(-1).error.errorName).toBe("USER_CANCELED");
    expect(await trino.queryInfo(id)).toMatchObject({ queryId: id, state: "FAILED", query: sql });
    expect((await cluster.query(running)).rows).toEqual([]);
  });
});

describe("presto-js-client", () => {
  const connect = () => {
    const { hostname, port } = new URL(cluster.url);
    return new PrestoClient({ host: `http://${hostname}`, port, user: "test", catalog: "tpch", schema: "tiny" });
  };

  test("runs a query", async () => {
    const { columns, data } = await connect().query(JOIN);
    expect(columns[1]).toMatchObject({ name: "_col1", type: "bigint" });
    expect(data).toEqual(JOINED);
  });

  test("reads the metadata", async () => {
    const presto = connect();
    expect(await presto.getCatalogs()).toContain("tpch");
    expect(await presto.getSchemas("tpch")).toContain("tiny");
    expect(await presto.getTables({ catalog: "tpch", schema: "tiny" })).toHaveLength(8);
    expect(await presto.getColumns({ catalog: "tpch", schema: "tiny", table: "region" })).toHaveLength(3);
  });

  test("throws an error", async () => {
    await expect(connect().query("SELECT nope FROM region")).rejects.toThrow("'nope'");
  });
});
