/** Keeps the kernel's Parquet writer within memory. Its own limits count rows, however wide they are. */
import { SkeinError } from "../types/errors.ts";
import type { Kernel, KernelRow, RunOptions } from "./kernel.ts";

/** A thread holds a row group several times over: as rows, encoded and compressed, and beside the pages that it reads. */
const ROW_GROUP_SHARE = 1 / 24;
const MIN_ROW_GROUP_BYTES = 2 ** 20;
/** A reader holds whole row groups, and may have less memory than the writer. */
const MAX_ROW_GROUP_BYTES = 64 * 2 ** 20;

/** Of a node's memory, for the rows that wait to be written to their partitions. */
const BUFFER_SHARE = 1 / 5;
/** The kernel's default. It flushes when the partitions average twice as many rows. */
const MAX_FLUSH_ROWS = 524_288;
const MIN_FLUSH_ROWS = 16;
const NEVER_FLUSH = 2 ** 40;
const TYPICAL_ROW_BYTES = 100;
/** What the kernel's sort adds to each row. */
const ROW_OVERHEAD_BYTES = 64;
/** How many times wider the rows are taken to be after a write has run out of memory. */
const WIDENING = 512;

/** An option of COPY. */
export function rowGroupLimit({ memoryBytes, threads }: Kernel): string {
  const share = Math.floor((memoryBytes * ROW_GROUP_SHARE) / threads);
  return `ROW_GROUP_SIZE_BYTES ${Math.min(Math.max(share, MIN_ROW_GROUP_BYTES), MAX_ROW_GROUP_BYTES)}`;
}

export interface PartitionedWrite {
  /** A COPY that may be run twice, with PARTITION_BY or ORDER_BY. */
  readonly sql: string;
  readonly partitions: number;
  /** An estimate. */
  readonly rowBytes: number | undefined;
  /** Its ORDER_BY holds across each partition's files, since no row is written before the last has come. They may spill. */
  readonly sortsAll?: boolean;
}

/** The width of a computed value is unknown, so a write that runs out of memory is retried with a smaller buffer. */
export async function writePartitions(
  kernel: Kernel,
  write: PartitionedWrite,
  options: RunOptions,
): Promise<KernelRow[]> {
  const { sql, partitions, rowBytes = TYPICAL_ROW_BYTES } = write;
  const fitting = Math.floor((kernel.memoryBytes * BUFFER_SHARE) / (2 * partitions * (rowBytes + ROW_OVERHEAD_BYTES)));
  // A power of two, so that an idle connection is likely to have that setting already.
  const flushRows = Math.min(Math.max(2 ** Math.floor(Math.log2(fitting)), MIN_FLUSH_ROWS), MAX_FLUSH_ROWS);
  try {
    return await kernel.run(sql, { ...options, flushRows: write.sortsAll ? NEVER_FLUSH : flushRows });
  } catch (error) {
    const isOutOfMemory = error instanceof SkeinError && error.errorName === "EXCEEDED_LOCAL_MEMORY_LIMIT";
    if (!isOutOfMemory || flushRows === MIN_FLUSH_ROWS) throw error;
    return kernel.run(sql, { ...options, flushRows: Math.max(Math.floor(flushRows / WIDENING), MIN_FLUSH_ROWS) });
  }
}
