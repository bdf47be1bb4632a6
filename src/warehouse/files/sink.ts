import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { reportFailure } from "../../config/background-failures.ts";
import { pMapAndDrain } from "../../config/drain.ts";
import { RETURN_STATS, readWrittenFile, type WrittenFile } from "../../kernel/internals.ts";
import type { Kernel, KernelRow } from "../../kernel/kernel.ts";
import { rowGroupLimit, writePartitions } from "../../kernel/parquet-writes.ts";
import { quoteText, readParquet } from "../../kernel/relations.ts";
import type { DataSink, StatementContext, WriteRequest } from "../../spi/connector.ts";
import { computeChecksum } from "../../storage/checksums.ts";
import { throwStorageError } from "../../storage/local-files.ts";
import { SLOT_COUNT } from "../../types/slots.ts";
import { type DataFile, fileKey, rowCount, tableFolder } from "../model.ts";
import { MAX_FILE_BYTES, rangeCount, SMALL_WRITE_BYTES, SMALL_WRITE_ROWS } from "./sizes.ts";
import { type DataFileColumn, partitionSql, requireSameHash, type SlotRule, STORED_SLOT, storedName } from "./slots.ts";
import { summarize } from "./summaries.ts";
import { STAGING, type WarehouseFiles } from "./warehouse-files.ts";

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
}

/** LZ4 scans nearly as fast as no compression, at half the bytes. Files are skipped by slot, not by Bloom filter. */
const PARQUET = `FORMAT parquet, COMPRESSION lz4_raw, WRITE_BLOOM_FILTER false, FILE_SIZE_BYTES ${MAX_FILE_BYTES}, ${RETURN_STATS}`;

/** Near the golden section of the slots, and coprime with their number: steps of it fill any partitions evenly. */
const ROUND_ROBIN_STEP = 445_433;

/** While one file waits for the disk, others keep the cores busy. */
const FILES_AT_ONCE = 4;

const ANY_SLOT = `floor(random() * ${SLOT_COUNT})`;

/** Writes one task's rows under `folder`: one file if they are few, else one for each slot range. */
async function writeFiles(
  kernel: Kernel,
  { partitions, signal }: StatementContext,
  { rows, types, rowBytes, partition }: WriteRequest,
  { columns, rule, sortKey, small, existingRows }: WriteHandle,
  folder: string,
): Promise<WrittenFile[]> {
  const order = sortKey.length > 0 ? `, ORDER_BY (${sortKey.map(storedName).join(", ")})` : "";
  const copySql = (query: string, name: string, options = ""): string =>
    `COPY (${query}) TO ${quoteText(join(folder, name))} (${PARQUET}, ${rowGroupLimit(kernel)}${order}${options})`;
  const nonEmptyFiles = (written: readonly KernelRow[]): WrittenFile[] =>
    written.map(readWrittenFile).filter((file) => file.rows > 0);
  const copy = async (query: string, name: string): Promise<WrittenFile[]> =>
    nonEmptyFiles(await kernel.run(copySql(query, name), { signal }));

  const keepsSlots = types.length > columns.length;
  const named = columns.map(({ id }, index) => `f${index} AS ${storedName(id)}`).join(", ");
  function withSlots(newSlot: string): string {
    if (rule.kind !== "random") return `SELECT ${named} FROM (${rows})`;
    const slot = keepsSlots ? `coalesce(f${columns.length}, ${newSlot})` : newSlot;
    return `SELECT ${named}, CAST(${slot} AS INTEGER) AS ${STORED_SLOT} FROM (${rows})`;
  }

  // Round-robin needs row numbers, which take one thread. So a large write uses random slots, which are as even.
  const start = Math.floor((partition * SLOT_COUNT) / partitions);
  const nextSlot = `((row_number() OVER () + ${existingRows}) * ${ROUND_ROBIN_STEP} + ${start}) % ${SLOT_COUNT}`;
  if (small || rule.kind === "replicated") return copy(withSlots(nextSlot), "whole");

  const ranged = `SELECT *, ${partitionSql(rule, rangeCount(partitions))} AS part FROM (${withSlots(ANY_SLOT)})`;
  const sql = copySql(ranged, "ranges", ", PARTITION_BY (part), OVERWRITE");
  const files = nonEmptyFiles(
    await writePartitions(kernel, { sql, partitions: rangeCount(partitions), rowBytes }, { signal }),
  );
  const bytes = files.reduce((sum, file) => sum + file.bytes, 0);
  const isSmall =
    rowCount(files) < SMALL_WRITE_ROWS && Math.max(bytes, rowCount(files) * (rowBytes ?? 0)) < SMALL_WRITE_BYTES;
  if (files.length < 2 || !isSmall) return files;
  const newSlots =
    rule.kind === "random" && !keepsSlots ? ` REPLACE (CAST(${nextSlot} AS INTEGER) AS ${STORED_SLOT})` : "";
  return copy(`SELECT *${newSlots} FROM ${readParquet(files.map(({ path }) => path))}`, "whole");
}

export function warehouseSink(kernel: Kernel, store: WarehouseFiles): DataSink {
  return {
    async write(context, request) {
      const handle = request.handle as unknown as WriteHandle;
      const attempt = `${handle.writeId}-${randomUUID().slice(-12)}`;
      const written: DataFile[] = [];
      await requireSameHash(kernel, handle.rule);
      try {
        const staged = await writeFiles(kernel, context, request, handle, await store.stage(attempt));
        const named = staged.map((file, index) => ({ ...file, name: `${attempt}-${index}.parquet` }));
        await pMapAndDrain(
          named,
          async (file) => {
            const checksum = await computeChecksum(file.path).catch(throwStorageError);
            written.push({ name: file.name, checksum, ...(await summarize(kernel, file, handle, context.signal)) });
            await store.publish(tableFolder(handle.tableId), [file], context.signal);
          },
          { concurrency: FILES_AT_ONCE },
        );
        // The coordinator may have given up on the write, and cleaned up, before these files arrived.
        context.signal.throwIfAborted();
        return { rows: rowCount(written), written };
      } catch (error) {
        const removals = written.map(({ name }) => store.remove(fileKey(handle.tableId, name)));
        await Promise.all(removals.map((removal) => removal.catch(reportFailure("clean-up"))));
        throw error;
      } finally {
        await store.remove(`${STAGING}/${attempt}`);
      }
    },
  };
}
