import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { startCluster } from "../../support/cluster.ts";
import { hasSharedServers, newSharedWarehouse, writeWarehouseCatalog } from "../../support/shared-warehouse.ts";
import { NO_HISTORY, parquetFiles } from "../../warehouse/driver.ts";

export const filesUnder = (dataFolder) => parquetFiles(join(dataFolder, "warehouse")).sort();

/** Shorthands for one client's statements. */
export function sessionOf(query) {
  const rows = async (sql) => (await query(sql)).rows;
  return {
    query,
    rows,
    value: async (sql) => (await rows(sql))[0][0],
    /** The error as `NAME: message`. */
    failure: (sql) =>
      query(sql).then(
        () => "no error",
        (error) => `${error.errorName}: ${error.message}`,
      ),
    async run(...statements) {
      for (const sql of statements) await query(sql);
    },
  };
}

/** A cluster that lasts until the file's last test. Under `npm run test:shared`, its warehouse is a shared one. */
export async function warehouseCluster(workers, properties = NO_HISTORY) {
  const shared = hasSharedServers() ? await newSharedWarehouse() : undefined;
  const etc = writeWarehouseCatalog(mkdtempSync(join(tmpdir(), "skein-etc-")), {
    ...shared?.properties,
    ...properties,
  });
  const cluster = await startCluster({ workers, flags: ["--etc", etc] });
  afterAll(async () => {
    await cluster.stop().then(shared?.remove);
    rmSync(etc, { recursive: true });
  });
  return {
    ...sessionOf(cluster.query),
    cluster,
    connect: (choices = {}) => sessionOf(cluster.connect(choices)),
    files: async () =>
      shared
        ? [...(await shared.files()), ...parquetFiles(join(cluster.dataFolder, "cache"))]
        : filesUnder(cluster.dataFolder),
  };
}

export const numbers = (from, to) => `UNNEST(sequence(${from}, ${to})) AS numbers(n)`;

/** The numbers from 0, `thousands` times a thousand of them. */
export const manyNumbers = (thousands) =>
  `(SELECT a * 1000 + b AS n FROM UNNEST(sequence(0, ${thousands - 1})) x(a), UNNEST(sequence(0, 999)) y(b))`;

/** `SKEIN_STRESS=20` runs the seeded tests twenty times as long, and `SKEIN_SEED` chooses other cases. */
export const STRESS = Number(process.env.SKEIN_STRESS ?? 1);
export const SEED = Number(process.env.SKEIN_SEED ?? 1);

export const eraseHistory = (table) => `ALTER TABLE ${table} EXECUTE expire_snapshots(retention_threshold => '0s')`;

/** The commits after which any of the tables can be read, in order. */
export async function versionsOf(session, ...tables) {
  const lists = tables.map((table) => `SELECT snapshot_id, operation FROM "${table}$snapshots"`);
  const oldest = tables.map((table) => `snapshot_id >= (SELECT min(snapshot_id) FROM "${table}$snapshots")`);
  const sql = `SELECT DISTINCT snapshot_id FROM (${lists.join(" UNION ALL ")})
    WHERE operation <> 'DROP TABLE' AND ${oldest.join(" AND ")} ORDER BY 1`;
  return (await session.rows(sql)).flat();
}

/** A session whose SELECTs see the tables as they were. */
export function sessionAsOf({ query }, version, ...tables) {
  const past = tables.map((table) => `${table} AS (SELECT * FROM public.${table} FOR VERSION AS OF ${version})`);
  return sessionOf((sql) => query(sql.startsWith("SELECT") ? `WITH ${past} ${sql}` : sql));
}

/** How each of the table's second layouts differs from the table: nothing, unless one is wrong. Rows compare as stored. */
export async function layoutDifferences({ rows }, table, version = undefined, layouts = undefined) {
  const asOf = version === undefined ? "" : `FOR VERSION AS OF ${version}`;
  const differences = [];
  for (const [name, columns] of layouts ?? (await rows(`SELECT name, columns FROM "${table}$layouts"`))) {
    // One statement reads both, and a hidden column keeps the table's scan from reading a layout.
    const both = await rows(`SELECT 1, ${columns} FROM ${table} ${asOf} WHERE "$row" >= 0
      UNION ALL SELECT -1, ${columns} FROM "${table}$layout_${name}" ${asOf}`);
    const surplus = new Map();
    for (const [side, ...row] of both) {
      const text = JSON.stringify(row, (_, value) => (Object.is(value, -0) ? "-0" : value));
      surplus.set(text, (surplus.get(text) ?? 0) + side);
    }
    for (const [row, count] of surplus) if (count !== 0) differences.push({ table, name, version, row, count });
  }
  return differences;
}

/** How many files of rows the table has, with those of its layouts. */
export async function countFiles({ rows, value }, table) {
  const layouts = (await rows(`SELECT name FROM "${table}$layouts"`)).flat();
  const counts = layouts.map((name) => ` + (SELECT count(DISTINCT "$path") FROM "${table}$layout_${name}")`);
  return value(`SELECT (SELECT count(*) FROM "${table}$files")${counts.join("")}`);
}
