/** Estimates from a sample of blocks of adjacent rows, which is the only kind that is cheap to read. */

import { type FileRange, fileRange, isDivisible } from "./splits.ts";
import type { FilesTable } from "./table.ts";
import type { ValueCounts } from "./value-counts.ts";

export const BLOCKS = 8;
/** A block of many tiny files is cut short, since each costs an opening. */
const MAX_FILES_OF_BLOCK = 8;
/** Its multiples never fall into step with a period in the data. */
const GOLDEN_RATIO = (Math.sqrt(5) - 1) / 2;

export const rowsOf = (table: FilesTable): number => table.files.reduce((sum, file) => sum + file.rows, 0);

function rangesBetween(table: FilesTable, start: number, end: number): FileRange[] {
  const ranges: FileRange[] = [];
  let offset = 0;
  for (const file of table.files) {
    const from = Math.max(start - offset, 0);
    const to = Math.min(end - offset, file.rows);
    if (from < to && (isDivisible(file) || to - from === file.rows)) ranges.push(fileRange(table, file, from, to));
    offset += file.rows;
  }
  return ranges.slice(0, MAX_FILES_OF_BLOCK);
}

/** About `rows` rows in all, in `count` blocks spread over the table; or the whole of a table that is hardly larger. */
export function sampleBlocks(table: FilesTable, rows: number, count: number): FileRange[][] {
  const total = rowsOf(table);
  if (total <= 2 * rows && table.files.length <= MAX_FILES_OF_BLOCK) return [rangesBetween(table, 0, total)];
  const stride = total / count;
  const length = total <= 2 * rows ? stride : rows / count;
  const blocks = Array.from({ length: count }, (_, block) => {
    const start = block * stride + ((block * GOLDEN_RATIO) % 1) * (stride - length);
    return rangesBetween(table, Math.floor(start), Math.floor(start + length));
  });
  return blocks.filter((ranges) => ranges.length > 0);
}

/**
 * Chao and Lin's estimator for sampling without replacement (Biometrics 68, 2012), with blocks as the units. A value
 * counts once in a block however often it is there, so runs of equal keys do not mislead it. If no value is in two
 * blocks, it scales the sample up; the more are, the fewer it takes to be unseen.
 */
export function estimateDistinct(counts: ValueCounts, blocks: number, tableRows: number): number {
  const { rows, distinct, inOneBlock, inTwoBlocks } = counts;
  if (rows >= tableRows || inOneBlock === 0) return distinct;
  const repeats = blocks > 1 ? (2 * inTwoBlocks * blocks) / (blocks - 1) : 0;
  return distinct + inOneBlock ** 2 / (repeats + (inOneBlock * rows) / (tableRows - rows));
}

/** Whether the blocks lay within runs of one value, and so say little of how many runs there are. */
export const hasLongRuns = ({ distinct, inOneBlock }: ValueCounts): boolean =>
  distinct < 4 * BLOCKS && inOneBlock > distinct / 2;
