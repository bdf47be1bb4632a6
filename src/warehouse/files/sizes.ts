/** How a table's rows are cut into files. */

import { SMALL_WRITE_ROWS } from "../../spi/writes.ts";

/** Unless its rows are so wide that they make up this much. */
export const SMALL_WRITE_BYTES = 64 * 2 ** 20;

/** An UPDATE rewrites whole files, so they stop growing at about this size. */
export const MAX_FILE_BYTES = 256 * 2 ** 20;

/** Files cut into twelfths of the slots need no filter on 1, 2, 3, 4, 6 or 12 workers. */
const RANGES = 12;

/** Into how many equal slot ranges a large write is cut. Each lies within one of the current partitions. */
export const rangeCount = (partitions: number): number => Math.ceil(RANGES / partitions) * partitions;

/** Opening a file of fewer rows takes about as long as scanning it. */
export const TINY_FILE_ROWS = SMALL_WRITE_ROWS / RANGES / 2;

/** From here on a file is scanned at full speed, and merging gains nothing. */
export const FULL_FILE_ROWS = 500_000;
export const FULL_FILE_BYTES = MAX_FILE_BYTES / 8;

/** Into how many slot ranges this many rows of one of a table's partitions are cut: none, the workers', or all. */
export function rangesOfPartition(rows: number, workers: number): number {
  if (rows < 2 * TINY_FILE_ROWS * workers) return 1;
  return rows < SMALL_WRITE_ROWS * rangeCount(workers) ? workers : rangeCount(workers);
}

/** How many partitions one task may write to. It holds the descriptions of all their files. */
export const MAX_WRITTEN_PARTITIONS = 30_000;
