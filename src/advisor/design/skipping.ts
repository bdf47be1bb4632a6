/** Predicts how much of a table a filter cannot skip. Values are taken to be spread evenly between their bounds. */
import type { Constraint, Domain } from "../../plan/constraint.ts";
import type { PartitionField, Period } from "../../spi/partitions.ts";
import { SMALL_WRITE_ROWS } from "../../spi/writes.ts";
import type { SqlType } from "../../types/sql-type.ts";
import { magnitudeOf } from "../../types/values.ts";
import { sum } from "../figures.ts";
import type { Order } from "../layout.ts";
import type { TableFacts } from "../tables.ts";
import type { Clustering } from "./clustering.ts";

/** The least that a scan can skip within a file. */
export const ROW_GROUP_ROWS = 122_880;
/** A large load is cut into files by slot: twelve, or for a partition about a third as many. */
const FILES_OF_TABLE = 12;
const FILES_OF_PARTITION = 4;
/** A write sorts about this many rows of a file at a time. */
const SORTED_RUN_ROWS = 1_000_000;

export const MILLISECONDS_PER_DAY = 86_400_000;

/** As `magnitudeOf` gives them, so times are in days. Undefined unless they differ. */
export function boundsOf(table: TableFacts, name: string): { type: SqlType; min: number; max: number } | undefined {
  const type = table.columns.find((column) => column.name === name)?.type;
  const statistics = table.statistics.columns.get(name);
  const [min, max] = [statistics?.min, statistics?.max].map((end) => type && magnitudeOf(end ?? null, type));
  return type && min !== undefined && max !== undefined && min < max ? { type, min, max } : undefined;
}

const distinctOf = ({ statistics }: TableFacts, name: string): number =>
  Math.max(1, statistics.columns.get(name)?.distinctValues ?? 1);

/** Periods in a row have numbers in a row. */
function periodNumber(period: Period, days: number): number {
  if (period === "hour" || period === "day") return Math.floor(period === "hour" ? 24 * days : days);
  const date = new Date(days * MILLISECONDS_PER_DAY);
  return period === "year" ? date.getUTCFullYear() : 12 * date.getUTCFullYear() + date.getUTCMonth();
}

const countPeriods = (period: Period, low: number, high: number): number =>
  periodNumber(period, high) - periodNumber(period, low) + 1;

function countValues(table: TableFacts, { column, period }: PartitionField): number {
  const bounds = boundsOf(table, column);
  if (!period) return distinctOf(table, column);
  return bounds ? countPeriods(period, bounds.min, bounds.max) : 1;
}

export const countPartitions = (table: TableFacts, { partitioning }: Order): number =>
  partitioning.reduce((product, field) => product * countValues(table, field), 1);

export function countFiles(table: TableFacts, order: Order): number {
  const partitions = countPartitions(table, order);
  const rows = table.statistics.rows / partitions;
  if (partitions === 1) return rows < SMALL_WRITE_ROWS ? 1 : FILES_OF_TABLE;
  return partitions * (rows < FILES_OF_TABLE * SMALL_WRITE_ROWS ? FILES_OF_PARTITION : FILES_OF_TABLE);
}

/** A stretch of a column's values that a filter wants. It has ends where the values have magnitudes. */
interface Stretch {
  readonly share: number;
  readonly ends?: readonly [number, number];
}

function stretchesOf(table: TableFacts, name: string, domains: readonly Domain[]): Stretch[] {
  const bounds = boundsOf(table, name);
  const oneValue = 1 / distinctOf(table, name);
  const listed = domains.find(({ values }) => values);
  if (listed?.values) {
    const common = table.statistics.columns.get(name)?.mostCommon;
    return listed.values.map((value) => {
      const at = magnitudeOf(value, listed.type);
      const share = common?.find((each) => each.value === value)?.fraction ?? oneValue;
      return { share, ends: at === undefined ? undefined : [at, at] };
    });
  }
  const alternatives = domains.find(({ anyOf }) => anyOf)?.anyOf;
  if (alternatives) return alternatives.flatMap((each) => stretchesOf(table, name, each));
  if (!bounds) return [{ share: 1 }];
  const { min, max } = bounds;
  const low = Math.max(min, ...domains.map(({ low = null, type }) => magnitudeOf(low, type) ?? min));
  const high = Math.min(max, ...domains.map(({ high = null, type }) => magnitudeOf(high, type) ?? max));
  return low > high ? [] : [{ share: (high - low) / (max - min) + oneValue, ends: [low, high] }];
}

/** Of the rows, when each row group spans this share of the column's range. */
const shareOfRowGroups = (stretches: readonly Stretch[], span: number): number =>
  Math.min(1, sum(stretches.map(({ share }) => share + span)));

function shareOfPartitions(table: TableFacts, field: PartitionField, stretches: readonly Stretch[]): number {
  const { period } = field;
  if (!period) return shareOfRowGroups(stretches, 0);
  const all = countValues(table, field);
  return Math.min(1, sum(stretches.map(({ ends }) => (ends ? countPeriods(period, ...ends) : all))) / all);
}

export function shareRead(constraint: Constraint, table: TableFacts, order: Order, clustering: Clustering): number {
  const wanted = new Map([...constraint].map(([name, domains]) => [name, stretchesOf(table, name, domains)]));
  const sortedRows = Math.min(SORTED_RUN_ROWS, table.statistics.rows / countFiles(table, order));
  const sortedSpan = Math.min(1, ROW_GROUP_ROWS / sortedRows);
  let byOrder = 1;
  let byChance = 1;
  for (const [name, stretches] of wanted) {
    const field = order.partitioning.find(({ column }) => column === name);
    const span = sortedSpan / (field ? countValues(table, field) : 1);
    byOrder *= Math.min(
      field ? shareOfPartitions(table, field, stretches) : 1,
      order.sortKey[0] === name ? shareOfRowGroups(stretches, span) : 1,
    );
    byChance = Math.min(byChance, shareOfRowGroups(stretches, clustering.get(name) ?? 1));
  }
  return Math.min(byOrder, byChance);
}
