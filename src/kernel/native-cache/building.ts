/**
 * Makes a file's copy: a database whose table `copied` has the rows with their positions, `deleted` the positions that
 * it leaves out, and `clustering` its order.
 */
import { constants } from "node:fs";
import { copyFile } from "node:fs/promises";
import type { Kernel, RunOptions } from "../kernel.ts";
import { quoteName, quotePath, quoteText, ROW_NUMBER, readParquet } from "../relations.ts";
import { type CacheableFile, detach, FILE_ORDER, newCopyName } from "./copy.ts";

export type BuildOptions = RunOptions & { readonly signal: AbortSignal };

/** The kernel skips rows in groups. Those of a small file are smaller, which halves the time of a lookup and slows no scan. */
const rowGroupRows = ({ bytes }: CacheableFile): number => (bytes < 16 * 2 ** 20 ? 32_768 : 122_880);

/** A lookup by key reads a row group in each band. */
const MAX_BANDS = 12;
const SAMPLING_STEP = 101;

/** Of the node's memory, for sorting. */
const MEMORY_SHARE = 1 / 4;

/** The most that uncompressed text may take, as a multiple of the file's size. */
const MAX_PLAIN_GROWTH = 1.5;

/** Text that has no dictionary is searched twice as fast if it is not compressed. */
async function columnDefinitions(
  kernel: Kernel,
  path: string,
  bytes: number,
  options: BuildOptions,
): Promise<string[]> {
  const columns = await kernel.run(`DESCRIBE FROM ${readParquet([path])}`, options);
  const texts = await kernel.run(
    `SELECT path_in_schema AS name, sum(total_uncompressed_size) AS bytes FROM parquet_metadata(${quotePath(path)})
     WHERE type = 'BYTE_ARRAY' GROUP BY name HAVING avg(CAST(encodings LIKE '%DICTIONARY%' AS INTEGER)) < 0.5`,
    options,
  );
  const fits = texts.reduce((sum, text) => sum + Number(text.bytes), 0) <= bytes * MAX_PLAIN_GROWTH;
  const plain = new Set(fits ? texts.map(({ name }) => name) : []);
  return columns.map(
    ({ column_name: name, column_type: type }) =>
      `${quoteName(String(name))} ${type}${plain.has(name) ? " USING COMPRESSION uncompressed" : ""}`,
  );
}

/**
 * Puts the rows in a few bands of the column's values, so that a filter on a range of them skips the other bands. Within
 * a band they keep their order, in which neighbors often share a key: joins and groups gain as much from that.
 */
async function orderSql(
  kernel: Kernel,
  file: CacheableFile,
  path: string,
  column: string,
  options: BuildOptions,
): Promise<string> {
  if (column === FILE_ORDER) return "";
  const from = readParquet([path]);
  const [counted] = await kernel.run(`SELECT count(*) AS total FROM ${from}`, options);
  const bands = Math.min(Math.floor(Number(counted?.total) / rowGroupRows(file)), MAX_BANDS);
  if (bands < 2) return "";
  const shares = Array.from({ length: bands - 1 }, (_, index) => (index + 1) / bands);
  const [found] = await kernel.run(
    `SELECT CAST(quantile_disc(${column}, [${shares.join()}]) AS VARCHAR[]) AS edges
     FROM ${from} WHERE ${ROW_NUMBER} % ${SAMPLING_STEP} = 0`,
    options,
  );
  const edges = [...new Set(found?.edges as string[] | null)];
  if (edges.length < 1) return "";
  const band = edges.map((edge) => `CAST(${column} >= ${quoteText(edge)} AS TINYINT)`).join(" + ");
  return `ORDER BY ${band}, ${ROW_NUMBER}`;
}

/** Runs the statements that `fill` gives for the schema, once that has its table `deleted`. */
async function writeCopy(
  kernel: Kernel,
  file: CacheableFile,
  path: string,
  options: BuildOptions,
  fill: (schema: string, signal: AbortSignal) => Promise<string[]>,
): Promise<void> {
  const name = newCopyName();
  const reading = new AbortController();
  const signal = AbortSignal.any([options.signal, reading.signal]);
  try {
    const statements = [
      `ATTACH ${quoteText(path)} AS ${name} (STORAGE_VERSION 'latest', ROW_GROUP_SIZE ${rowGroupRows(file)}, RECOVERY_MODE no_wal_writes)`,
      `CREATE OR REPLACE TABLE ${name}.main.deleted AS SELECT DISTINCT position FROM (${await file.deletedSql(signal)})`,
      ...(await fill(`${name}.main`, signal)),
      `CHECKPOINT ${name}`,
    ];
    await kernel.run(statements.join(";"), {
      ...options,
      isSorted: true,
      memoryBytes: kernel.memoryBytes * MEMORY_SHARE,
    });
  } finally {
    reading.abort();
    await detach(kernel, name);
  }
}

export function buildCopy(
  kernel: Kernel,
  file: CacheableFile,
  clustering: string,
  path: string,
  options: BuildOptions,
): Promise<void> {
  return writeCopy(kernel, file, path, options, async (schema, signal) => {
    const source = await file.locate(signal);
    const columns = await columnDefinitions(kernel, source, file.bytes, options);
    return [
      `CREATE TABLE ${schema}.clustering AS SELECT ${quoteText(clustering)} AS clustering`,
      `CREATE TABLE ${schema}.copied (${columns.join(", ")}, ${ROW_NUMBER} BIGINT)`,
      `INSERT INTO ${schema}.copied SELECT *, ${ROW_NUMBER} FROM ${readParquet([source])}
       WHERE ${ROW_NUMBER} NOT IN (FROM ${schema}.deleted) ${await orderSql(kernel, file, source, clustering, options)}`,
    ];
  });
}

/** From the copy at `base`, which has all the live rows. That takes a fiftieth of the time. */
export async function patchCopy(
  kernel: Kernel,
  file: CacheableFile,
  base: string,
  path: string,
  options: BuildOptions,
): Promise<void> {
  await copyFile(base, path, constants.COPYFILE_FICLONE);
  await writeCopy(kernel, file, path, options, async (schema) => [
    `DELETE FROM ${schema}.copied WHERE ${ROW_NUMBER} IN (FROM ${schema}.deleted)`,
  ]);
}
