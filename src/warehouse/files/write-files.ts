/** Cuts one task's rows into Parquet files, by partition and by slot. */

import { join } from "node:path";
import type { WrittenFile } from "../../kernel/internals.ts";
import { RETURN_STATS, readWrittenFile } from "../../kernel/internals.ts";
import type { Kernel, KernelRow } from "../../kernel/kernel.ts";
import { rowGroupLimit, writePartitions } from "../../kernel/parquet-writes.ts";
import { expressionSql, quoteText, readParquet } from "../../kernel/relations.ts";
import { newColumn } from "../../plan/expression.ts";
import { failure } from "../../plan/expression-builders.ts";
import type { StatementContext, WriteRequest } from "../../spi/connector.ts";
import { partitionKeys } from "../../spi/partition-keys.ts";
import type { Partitioning } from "../../spi/partitions.ts";
import { SMALL_WRITE_ROWS } from "../../spi/writes.ts";
import { present } from "../../types/errors.ts";
import { groupBy } from "../../types/group-by.ts";
import { SLOT_COUNT } from "../../types/slots.ts";
import { BOOLEAN } from "../../types/sql-type.ts";
import { rowCount } from "../model.ts";
import { FULL_FILE_BYTES, MAX_FILE_BYTES, MAX_WRITTEN_PARTITIONS, rangeCount, SMALL_WRITE_BYTES } from "./sizes.ts";
import type { DataFileColumn, SlotRule } from "./slots.ts";
import { NO_SESSION, partitionSql, STORED_SLOT, storedName } from "./slots.ts";

export interface WriteHandle {
  readonly tableId: number;
  /** Starts the name of every file. */
  readonly writeId: string;
  readonly columns: readonly DataFileColumn[];
  readonly rule: SlotRule;
  readonly sortKey: readonly number[];
  /** The rows are known to be few. */
  readonly small: boolean;
  /** How many rows the table has: a random table's next slots follow on from theirs. */
  readonly existingRows: number;
  readonly partitioning?: FilePartitioning;
  /** All the rows are sorted before the first is written, so that each file has its own stretch of the sort key. */
  readonly clusters?: boolean;
}

export interface FilePartitioning {
  readonly by: Partitioning<number>;
  /** The table's name, for errors. */
  readonly table: string;
  /** Into how many slot ranges each partition is cut. */
  readonly ranges: number;
  /** The rows are estimated to be far from the limit on partitions. */
  readonly hasFewPartitions?: boolean;
  /** The rows end with one more column, which brought those of a partition to one task. */
  readonly isGathered?: boolean;
}

/** LZ4 scans nearly as fast as no compression, at half the bytes. Files are skipped by slot, not by Bloom filter. */
const PARQUET = `FORMAT parquet, COMPRESSION lz4_raw, WRITE_BLOOM_FILTER false, ${RETURN_STATS}`;

/** Near the golden section of the slots, and coprime with their number: steps of it fill any partitions evenly. */
const ROUND_ROBIN_STEP = 445_433;

const ANY_SLOT = `floor(random() * ${SLOT_COUNT})`;

/** The folder of each partition's files is named after this column. */
export const PART = "part";

/** Kernel SQL over a file's columns, for what the rows of one partition share. */
export function partitionKeysSql({ by, table }: FilePartitioning, columns: readonly DataFileColumn[]): string[] {
  const read = new Map(columns.map(({ id, type }) => [id, newColumn("key", type)]));
  const sqlOf = new Map([...read].map(([id, column]) => [column, storedName(id)]));
  return partitionKeys(by, (id) => present(read.get(id)), table).map((key) => expressionSql(key, sqlOf, NO_SESSION));
}

/** No value that a user chose is part of a path, so automatic partitions go by a hash. */
function partSql(partitioning: FilePartitioning, columns: readonly DataFileColumn[]): string {
  const keys = partitionKeysSql(partitioning, columns).join(", ");
  return partitioning.by.kind === "automatic" ? `hash(${keys})` : keys;
}

/** The kernel would make a file for each of a billion values, and cannot be stopped while it does. So they are counted first. */
function withPartitionLimit(query: string, { by, table, hasFewPartitions }: FilePartitioning): string {
  if (by.kind !== "automatic" || hasFewPartitions) return query;
  const reason = `A write to ${table} reaches more than ${MAX_WRITTEN_PARTITIONS} partitions. Partition by something coarser`;
  const refusal = expressionSql(failure("NOT_SUPPORTED", reason, BOOLEAN), new Map(), NO_SESSION);
  const fits = `SELECT CASE WHEN count(DISTINCT ${PART}) > ${MAX_WRITTEN_PARTITIONS} THEN ${refusal} ELSE TRUE END FROM counted`;
  return `WITH counted AS MATERIALIZED (${query}) SELECT * FROM counted WHERE (${fits})`;
}

/** The files of the partitions that were cut into several, though they have few rows. */
function needlesslyCut(files: readonly WrittenFile[], rowBytes = 0): Set<WrittenFile> {
  const byPartition = groupBy(files, ({ partitionKeys }) => partitionKeys.get(PART));
  const isSmall = (group: readonly WrittenFile[]): boolean => {
    const bytes = group.reduce((sum, file) => sum + file.bytes, 0);
    return rowCount(group) < SMALL_WRITE_ROWS && Math.max(bytes, rowCount(group) * rowBytes) < SMALL_WRITE_BYTES;
  };
  return new Set([...byPartition.values()].filter((group) => group.length > 1 && isSmall(group)).flat());
}

/** Writes under `folder`. Each partition gets one file if its rows are few, else one for each slot range. */
export async function writeFiles(
  kernel: Kernel,
  { partitions: workers, signal }: StatementContext,
  { rows, types, rowBytes, partition: worker }: WriteRequest,
  handle: WriteHandle,
  folder: string,
): Promise<WrittenFile[]> {
  const { columns, rule, sortKey, small, existingRows, partitioning, clusters } = handle;
  const options = [
    PARQUET,
    rowGroupLimit(kernel),
    `FILE_SIZE_BYTES ${clusters ? FULL_FILE_BYTES : MAX_FILE_BYTES}`,
    ...(sortKey.length > 0 ? [`ORDER_BY (${sortKey.map(storedName).join(", ")})`] : []),
  ];
  const copySql = (query: string, name: string, ...more: string[]): string =>
    `COPY (${query}) TO ${quoteText(join(folder, name))} (${[...options, ...more].join(", ")})`;
  const nonEmptyFiles = (written: readonly KernelRow[]): WrittenFile[] =>
    written.map(readWrittenFile).filter((file) => file.rows > 0);

  async function copy(query: string, name: string, ranges = 1): Promise<WrittenFile[]> {
    const keys = [
      ...(partitioning ? [[PART, partSql(partitioning, columns)]] : []),
      ...(ranges > 1 ? [["slots", partitionSql(rule, ranges)]] : []),
    ];
    const keyed = `SELECT *${keys.map(([key, value]) => `, ${value} AS ${key}`).join("")} FROM (${query})`;
    const partitionBy = keys.length > 0 ? [`PARTITION_BY (${keys.map(([key]) => key).join(", ")})`] : [];
    const sql = copySql(
      partitioning ? withPartitionLimit(keyed, partitioning) : keyed,
      name,
      "OVERWRITE",
      ...partitionBy,
    );
    if (keys.length === 0 && !clusters) return nonEmptyFiles(await kernel.run(sql, { signal }));
    return nonEmptyFiles(
      await writePartitions(kernel, { sql, partitions: ranges, rowBytes, sortsAll: clusters }, { signal }),
    );
  }

  const keepsSlots = types.length - (partitioning?.isGathered ? 1 : 0) > columns.length;
  const named = columns.map(({ id }, index) => `f${index} AS ${storedName(id)}`).join(", ");
  function withSlots(newSlot: string): string {
    if (rule.kind !== "random") return `SELECT ${named} FROM (${rows})`;
    const slot = keepsSlots ? `coalesce(f${columns.length}, ${newSlot})` : newSlot;
    return `SELECT ${named}, CAST(${slot} AS INTEGER) AS ${STORED_SLOT} FROM (${rows})`;
  }

  // Round-robin needs row numbers, which take one thread. So a large write uses random slots, which are as even.
  const start = Math.floor((worker * SLOT_COUNT) / workers);
  const nextSlot = `((row_number() OVER () + ${existingRows}) * ${ROUND_ROBIN_STEP} + ${start}) % ${SLOT_COUNT}`;
  if (small || rule.kind === "replicated") return copy(withSlots(nextSlot), "whole");

  const files = await copy(withSlots(ANY_SLOT), "ranges", partitioning?.ranges ?? rangeCount(workers));
  const merged = needlesslyCut(files, rowBytes);
  if (merged.size === 0) return files;
  const newSlots =
    rule.kind === "random" && !keepsSlots ? ` REPLACE (CAST(${nextSlot} AS INTEGER) AS ${STORED_SLOT})` : "";
  const whole = await copy(`SELECT *${newSlots} FROM ${readParquet([...merged].map(({ path }) => path))}`, "whole");
  return [...files.filter((file) => !merged.has(file)), ...whole];
}
