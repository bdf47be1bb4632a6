import { memoize } from "../../plan/expression.ts";
import type { ColumnStatistics, DataVersion, TableStatistics } from "../../spi/connector.ts";
import { formatType, isInteger } from "../../types/sql-type.ts";
import { magnitudeOf } from "../../types/values.ts";
import type { FileList } from "../file-list/file-list.ts";
import { COMMON_SHARE } from "../files/common-values.ts";
import { estimateDistinct } from "../files/sketch.ts";
import { type ColumnSummary, columnNames, type StoredColumn, type StoredTable } from "../model.ts";

/** How many values a column of whole numbers or days has room for. */
function rangeSize({ min, max }: ColumnStatistics, { type }: StoredColumn): number {
  if (!isInteger(type) && type.kind !== "date") return Infinity;
  const low = magnitudeOf(min ?? null, type);
  const high = magnitudeOf(max ?? null, type);
  return low === undefined || high === undefined || Math.max(-low, high) > 2 ** 53 ? Infinity : high - low + 1;
}

function mostCommon({ common = [] }: ColumnSummary, rows: number): ColumnStatistics["mostCommon"] {
  const values = common
    .map(([value, count]) => ({ value, fraction: count / rows }))
    .filter(({ fraction }) => fraction >= COMMON_SHARE);
  return values.length > 0 ? values.sort((a, b) => b.fraction - a.fraction) : undefined;
}

/** Summaries still count deleted rows, which are taken to be like the others. */
function columnStatistics(table: StoredTable, files: FileList, column: StoredColumn): ColumnStatistics {
  const { rows, liveRows } = files;
  const summary = files.column(column);
  const { nulls, sketch, bytes } = summary;
  if (nulls === rows || liveRows === 0) return { distinctValues: 0, nullFraction: liveRows === 0 ? 0 : 1 };
  const values = Math.ceil(((rows - nulls) * liveRows) / rows);
  const bounds = summary.bounds ? { min: summary.bounds[0], max: summary.bounds[1] } : {};
  const isUnique = table.keys.some(({ columns }) => columns.length === 1 && columns[0] === column.id);
  const estimate = sketch && (isUnique ? values : Math.max(1, Math.round(estimateDistinct([sketch]))));
  return {
    ...bounds,
    isNeverNull: nulls === 0,
    distinctValues: estimate ? Math.min(estimate, values, rangeSize(bounds, column)) : undefined,
    nullFraction: 1 - (rows - nulls) / rows,
    averageSize: bytes === undefined ? undefined : bytes / (rows - nulls),
    mostCommon: mostCommon(summary, rows),
  };
}

const knownStatistics = memoize((_files: FileList) => new WeakMap<StoredColumn, ColumnStatistics>());

const versionOf = memoize(
  ({ id, lineage, columns, removedRows }: StoredTable): DataVersion => ({
    id: JSON.stringify([id, lineage, columns.map((column) => [column.id, column.name, formatType(column.type)])]),
    removedRows,
  }),
);

/** Merged from the files' own summaries, so they are current after every write. */
export function tableStatistics(table: StoredTable, files: FileList, names: readonly string[]): TableStatistics {
  const known = knownStatistics(files);
  const wanted = new Set(names);
  const columns = new Map<string, ColumnStatistics>();
  for (const column of table.columns.filter(({ name }) => wanted.has(name))) {
    const statistics = known.get(column) ?? columnStatistics(table, files, column);
    known.set(column, statistics);
    columns.set(column.name, statistics);
  }
  const uniqueKeys = table.keys.map((key) => columnNames(table, key.columns));
  return {
    rows: files.liveRows,
    version: files === table.files ? versionOf(table) : undefined,
    columns,
    storedBytes: files.bytes,
    uniqueKeys,
  };
}
