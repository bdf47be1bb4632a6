/** What second layouts take on disk. The budget is in these bytes, so an estimate errs on the large side. */

import { typicalSize } from "../../optimizer/stats/estimate.ts";
import type { ColumnMetadata } from "../../spi/connector.ts";
import { isInteger, isNested, type SqlType } from "../../types/sql-type.ts";
import { sum } from "../figures.ts";
import { type Copy, type Key, keyOf, NO_ORDER, type Order, samePartitioning } from "../layout.ts";
import type { TableFacts } from "../tables.ts";
import { widthOf } from "../tables.ts";
import { boundsOf, countFiles, countPartitions, ROW_GROUP_ROWS } from "./skipping.ts";

const DEFAULT_BUDGET_SHARE = 0.25;

/** The kernel gives up a column's dictionary when it holds more than a fifth of a row group. */
const DICTIONARY_SHARE = 1 / 5;
/** Where LZ4 leaves out the zeros of a small number, it writes a token and an offset in their place. */
const LZ4_MATCH_BYTES = 3;
/** In another order, a column may compress this much less. */
const ORDER_MARGIN = 1.2;
const LENGTH_BYTES = 4;
/** For each column of a row group: its page headers, and its entries in the footer and the index. */
const CHUNK_BYTES = 250;
const FILE_BYTES = 400;
/** A random table stores each row's slot. */
const SLOT_BYTES = 4;

const isWhole = (type: SqlType): boolean => isInteger(type) || type.kind === "decimal";

/**
 * Values that repeat may compress well only because the table's order puts them side by side. So a text is taken to
 * compress as it does now only if most of its values are distinct. The size of a nested value is known in no other way.
 */
function varyingSize({ statistics, storedWidths }: TableFacts, { name, type }: ColumnMetadata): number {
  const {
    averageSize = typicalSize(type),
    distinctValues = Infinity,
    nullFraction = 0,
  } = statistics.columns.get(name) ?? {};
  const stored = (ORDER_MARGIN * (storedWidths.get(name) ?? Number.NaN)) / (1 - nullFraction);
  const isTelling = Number.isFinite(stored) && distinctValues >= (statistics.rows * (1 - nullFraction)) / 2;
  return isTelling ? stored : averageSize + LENGTH_BYTES;
}

/** Of a value that is not in a dictionary. */
function plainSize(table: TableFacts, column: ColumnMetadata): number {
  const { name, type } = column;
  if (isNested(type) || table.statistics.columns.get(name)?.averageSize !== undefined)
    return varyingSize(table, column);
  const width = type.kind === "decimal" && type.precision <= 9 ? 4 : Math.max(4, typicalSize(type));
  const bounds = boundsOf(table, name);
  if (!bounds || !isWhole(type)) return width;
  const largest = Math.max(-bounds.min, bounds.max) * 10 ** (type.kind === "decimal" ? type.scale : 0);
  return Math.min(width, Math.log2(1 + largest) / 8 + LZ4_MATCH_BYTES);
}

/** The chunk's file has one of so many `parts` of the column's values. */
function chunkBytes(table: TableFacts, column: ColumnMetadata, rows: number, parts: number): number {
  const { distinctValues = Infinity, nullFraction = 0 } = table.statistics.columns.get(column.name) ?? {};
  const values = rows * (1 - nullFraction);
  const plain = plainSize(table, column);
  const inFile = Math.max(1, distinctValues / parts);
  const distinct = distinctValues >= table.statistics.rows ? values : inFile * -Math.expm1(-values / inFile);
  const withDictionary = distinct * plain + (values * Math.ceil(Math.log2(1 + distinct))) / 8;
  const nulls = nullFraction > 0 ? rows / 8 : 0;
  return CHUNK_BYTES + nulls + (distinct <= DICTIONARY_SHARE * rows ? withDictionary : values * plain);
}

function estimateStoredBytes(table: TableFacts, order: Order, names?: readonly string[], key: Key = []): number {
  const { rows } = table.statistics;
  const files = countFiles(table, order);
  const groups = files * Math.max(1, Math.ceil(rows / files / ROW_GROUP_ROWS));
  const columns = table.columns.filter(({ name }) => names?.includes(name) ?? true);
  // Files are cut by the key's hash, so each has few of its values, and often a dictionary of them.
  const partsOf = ({ name }: ColumnMetadata): number =>
    key.length === 1 && key[0] === name ? files / countPartitions(table, order) : 1;
  const chunks = columns.map((column) => chunkBytes(table, column, rows / groups, partsOf(column)));
  return files * FILE_BYTES + groups * sum(chunks);
}

/** A copy is partitioned as its table is, and holds those columns too. New partitions rewrite it. */
export function storedBytesOfCopy({ table, order }: { table: TableFacts; order: Order }, copy: Copy): number {
  const slots = copy.layout.kind === "random" ? SLOT_BYTES * table.statistics.rows : 0;
  if (copy.existing && samePartitioning(order, table.order)) return copy.existing.bytes;
  const columns = [...copy.columns, ...order.partitioning.map(({ column }) => column)];
  return estimateStoredBytes(table, order, columns, keyOf(copy.layout)) + slots;
}

export const storedBytesOfTable = (table: TableFacts): number =>
  table.statistics.storedBytes ?? estimateStoredBytes(table, NO_ORDER);

/** Layouts that a user has built beyond that share are not dropped for it. */
export const defaultStorageBudget = (tables: readonly TableFacts[]): number =>
  Math.max(DEFAULT_BUDGET_SHARE * sum(tables.map(storedBytesOfTable)), existingCopyBytes(tables));

export const existingCopyBytes = (tables: readonly TableFacts[]): number =>
  sum(tables.flatMap(({ copies }) => copies).map(({ existing }) => existing?.bytes ?? 0));

export const uncompressedBytes = (table: TableFacts, { columns }: Copy): number =>
  Math.round(table.statistics.rows * widthOf(table, columns));
