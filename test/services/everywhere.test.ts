/** TPC-H's tables, each in another kind of source, joined by a cluster of real processes. */
import { afterAll, beforeAll, expect, test } from "vitest";
import { S3Bucket } from "../../src/storage/s3-bucket.ts";
import { s3Settings } from "../../src/storage/s3-settings.ts";
import { startCluster } from "../support/cluster.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";
import { PASSWORD, startMysql, startPostgres, startRedis } from "./servers/databases.ts";
import { startSeaweedFs } from "./servers/seaweedfs.ts";

const ROOT = "s3://lake/tpch";
let servers = [];
beforeAll(async () => {
  servers = await Promise.all([
    startPostgres(),
    startMysql("mariadb"),
    startRedis(),
    startSeaweedFs("lake"),
    startCluster(),
  ]);
});
afterAll(() => Promise.all(servers.map((server) => server.stop())));

const REVENUE = `SELECT r_name, n_name, count(DISTINCT c_name), sum(l_extendedprice * (1 - l_discount))
  FROM lineitem JOIN orders ON l_orderkey = o_orderkey JOIN customer ON o_custkey = c_custkey
    JOIN supplier ON l_suppkey = s_suppkey AND c_nationkey = s_nationkey
    JOIN nation ON s_nationkey = n_nationkey JOIN region ON n_regionkey = r_regionkey
  WHERE o_orderdate >= DATE '1995-01-01' AND r_name <> 'ASIA' AND c_mktsegment LIKE '%I%' GROUP BY 1, 2 ORDER BY 1, 2`;

test("one query joins PostgreSQL, MariaDB, Trino's protocol, Redis, S3 and the warehouse", async () => {
  const [postgres, mariadb, redis, s3, peer] = servers;
  for (const [key, name, region] of (await peer.query("SELECT * FROM tpch.tiny.nation")).rows) {
    await redis.run("HSET", `nation:${key}`, "id", String(key), "name", name, "region", String(region));
  }
  const regions = (await peer.query("SELECT r_regionkey, r_name FROM tpch.tiny.region")).rows;
  const bucket = new S3Bucket("lake", s3Settings("lake", ROOT, s3.properties));
  const saved = temporaryFolder({ "region.csv": ["r_regionkey,r_name", ...regions].join("\n") });
  await bucket.put("region.csv", `${saved}/region.csv`).finally(() => bucket.close());

  const catalogs = {
    pg: ["postgresql", postgres.properties],
    maria: ["mysql", mariadb.properties],
    cache: ["redis", redis.properties],
    lake: ["files", { "files.root": ROOT, ...s3.properties }],
    far: ["trino", { "connection-url": `${peer.url}/tpch` }],
  };
  const files = Object.entries(catalogs).map(([name, [connector, properties]]) => [
    `catalog/${name}.properties`,
    Object.entries({ "connector.name": connector, ...properties })
      .map((entry) => entry.join("="))
      .join("\n"),
  ]);
  const flags = ["--etc", temporaryFolder(Object.fromEntries(files))];
  const cluster = await startCluster({ workers: 2, flags, env: { SKEIN_LOG_LEVEL: "debug" } });
  servers.push(cluster);
  for (const sql of [
    "CREATE SCHEMA maria.shop",
    "CREATE TABLE pg.public.lineitem AS SELECT * FROM tpch.tiny.lineitem",
    "CREATE TABLE maria.shop.orders AS SELECT * FROM tpch.tiny.orders",
    "CREATE VIEW lineitem AS SELECT * FROM pg.public.lineitem",
    "CREATE VIEW orders AS SELECT * FROM maria.shop.orders",
    "CREATE VIEW customer AS SELECT * FROM far.tiny.customer",
    "CREATE VIEW region AS SELECT * FROM lake.default.region",
    "CREATE VIEW nation AS SELECT id::bigint n_nationkey, name n_name, region::bigint n_regionkey FROM cache.default.nation",
    "CREATE TABLE supplier AS SELECT * FROM far.tiny.supplier DISTRIBUTED BY (s_suppkey)",
  ]) {
    await cluster.query(sql);
  }

  const expected = (await cluster.connect({ catalog: "tpch", schema: "tiny" })(REVENUE)).rows;
  expect(expected.length).toBeGreaterThan(10);
  for (const joins of ["automatic", "repartitioned"]) {
    await cluster.query(`SET SESSION join_distribution_type = '${joins}'`);
    expect((await cluster.query(REVENUE)).rows).toEqual(expected);
  }
  const plan = JSON.stringify((await cluster.query(`EXPLAIN ANALYZE ${REVENUE}`)).rows);
  expect(plan + cluster.log()).not.toContain(PASSWORD);
});
