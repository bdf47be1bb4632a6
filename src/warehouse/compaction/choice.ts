/** Chooses the files to write again. Only those of one partition and of the same slots merge, so a cut table stays cut. */

import type { CompactionEffort } from "../../spi/table-manager.ts";
import { groupBy } from "../../types/group-by.ts";
import { partitionOfSlot, SLOT_COUNT } from "../../types/slots.ts";
import { rankRange } from "../files/bounds.ts";
import { FULL_FILE_BYTES, FULL_FILE_ROWS, rangeCount, rangesOfPartition, TINY_FILE_ROWS } from "../files/sizes.ts";
import type { DataFile, StoredColumn, StoredTable } from "../model.ts";
import { columnsById, deletedCount, liveRowCount, rowCount } from "../model.ts";

interface Thresholds {
  /** Files are merged this many at a time, or more. */
  readonly width: number;
  /** A file is rewritten for its deleted rows when they are this many, and this share of it. */
  readonly deletedRows: number;
  readonly deletedShare: number;
  /** Small partitions are each made one file when this share of the table's files would go. */
  readonly surplusShare: number;
}

const THRESHOLDS: Readonly<Record<CompactionEffort, Thresholds>> = {
  due: { width: 8, deletedRows: 1000, deletedShare: 0.2, surplusShare: 0.1 },
  all: { width: 2, deletedRows: 1, deletedShare: 0, surplusShare: 0 },
};

/** One step takes groups until it has this many rows, so that little is lost when it gives way. */
const STEP_ROWS = 8_000_000;

type Group = readonly DataFile[];

const isFull = (file: DataFile): boolean => file.rows >= FULL_FILE_ROWS || file.bytes >= FULL_FILE_BYTES;

/** The smallest files of a group, none with over half of their rows. So a row is rewritten only log(n) times. */
function smallestTier(group: Group): DataFile[] {
  const tier = group.toSorted((a, b) => a.rows - b.rows);
  let rows = rowCount(tier);
  for (let largest = tier.at(-1); largest && largest.rows > rows / 2; largest = tier.at(-1)) {
    rows -= largest.rows;
    tier.pop();
  }
  return tier;
}

/** The most files whose ranges of the column have a stretch in common. A query for that stretch must read them all. */
function deepestOverlap(files: Group, column: StoredColumn): DataFile[] {
  const ranges = files.flatMap((file) => {
    const [low, high] = rankRange(file, column) ?? [];
    return low !== undefined && high !== undefined && low < high ? [{ file, low, high }] : [];
  });
  let open: typeof ranges = [];
  let deepest = open;
  for (const range of ranges.sort((a, b) => (a.low < b.low ? -1 : 1))) {
    open = [...open.filter(({ high }) => high > range.low), range];
    if (open.length > deepest.length) deepest = open;
  }
  return deepest.map(({ file }) => file);
}

/** How many rows its partition would have if all slots were as full as the group's. */
function rowsOverAllSlots(group: Group): number {
  const low = group.reduce((least, { slots }) => Math.min(least, slots?.[0] ?? 0), SLOT_COUNT);
  const high = group.reduce((greatest, { slots }) => Math.max(greatest, slots?.[1] ?? SLOT_COUNT), 0);
  const rows = liveRowCount(group);
  return rows < TINY_FILE_ROWS ? rows : (rows * SLOT_COUNT) / (high - low + 1);
}

/** Late corrections leave a file or two in each of many partitions, which no tier would ever merge. */
function scatteredPartitions(
  partitions: readonly Group[],
  fileCount: number,
  workers: number,
  { width, surplusShare }: Thresholds,
): Group[] {
  const surplusOf = (files: Group): number => files.length - rangesOfPartition(liveRowCount(files), workers);
  const isSmall = (files: Group): boolean =>
    rowCount(files) < FULL_FILE_ROWS && files.reduce((sum, { bytes }) => sum + bytes, 0) < FULL_FILE_BYTES;
  const scattered = partitions.filter((files) => isSmall(files) && surplusOf(files) > 0);
  const surplus = scattered.reduce((sum, files) => sum + surplusOf(files), 0);
  return scattered.length >= width - 1 && surplus >= fileCount * surplusShare ? scattered : [];
}

function groupsWithin(partition: Group, table: StoredTable, workers: number, effort: CompactionEffort): Group[] {
  const { width, deletedRows, deletedShare } = THRESHOLDS[effort];
  const [sortedBy] = columnsById(table, table.sortKey);
  const spanOf = ({ slots }: DataFile, ranges: number): number[] =>
    slots?.map((slot) => partitionOfSlot(slot, ranges)) ?? [];
  const tiny = partition.filter((file) => !isFull(file) && liveRowCount([file]) < TINY_FILE_ROWS);
  const others = partition.filter((file) => isFull(file) || liveRowCount([file]) >= TINY_FILE_ROWS);
  const spans = [...groupBy(others, (file) => String(spanOf(file, rangeCount(workers)))).values()];
  const merged = spans.flatMap((files) => {
    const unfinished = files.filter((file) => !isFull(file));
    return [effort === "all" ? unfinished : smallestTier(unfinished), sortedBy ? deepestOverlap(files, sortedBy) : []];
  });
  const isHollow = (file: DataFile): boolean => deletedCount(file) >= Math.max(deletedRows, file.rows * deletedShare);
  // Its load took it for a small partition, so every worker has to read all of it.
  const isUncut = (file: DataFile): boolean =>
    file.partition !== undefined &&
    workers > 1 &&
    liveRowCount([file]) >= FULL_FILE_ROWS &&
    rangesOfPartition(liveRowCount([file]), workers) > 1 &&
    String(spanOf(file, workers)) === `0,${workers - 1}`;
  const single = partition.filter((file) => isHollow(file) || isUncut(file)).map((file) => [file]);
  return [...[tiny, ...merged].filter((group) => group.length >= width), ...single];
}

export interface CompactionStep {
  readonly files: readonly DataFile[];
  /** About how many rows a partition has, by which they are cut. Absent if they differ. */
  readonly partitionRows?: number;
}

export function chooseFiles(
  table: StoredTable,
  candidates: Group,
  workers: number,
  effort: CompactionEffort,
): CompactionStep {
  const partitions = [...groupBy(candidates, ({ partition }) => JSON.stringify(partition)).values()];
  const groups = [
    ...scatteredPartitions(partitions, candidates.length, workers, THRESHOLDS[effort]),
    ...partitions.flatMap((files) => groupsWithin(files, table, workers, effort)),
  ];
  const [first] = groups;
  if (!first || effort === "all") return { files: [...new Set(groups.flat())] };
  const partitionRows = rowsOverAllSlots(first);
  const isCutAlike = (group: Group): boolean =>
    !table.partitioning ||
    rangesOfPartition(rowsOverAllSlots(group), workers) === rangesOfPartition(partitionRows, workers);
  const files = new Set<DataFile>();
  let rows = 0;
  for (const group of groups.filter(isCutAlike)) {
    if (rows >= STEP_ROWS) break;
    for (const file of group) files.add(file);
    rows += rowCount(group);
  }
  return { files: [...files], partitionRows };
}
