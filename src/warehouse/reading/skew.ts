/** Greenplum's and Redshift's tables about how evenly tables are spread. */

import type { Kernel } from "../../kernel/kernel.ts";
import type { ColumnMetadata, StatementContext } from "../../spi/connector.ts";
import { BIGINT, DOUBLE, decimal, JSON_TYPE, VARCHAR } from "../../types/sql-type.ts";
import type { Value } from "../../types/values.ts";
import { displaySchema } from "../catalog/names.ts";
import { liveRowsSql } from "../files/live-rows.ts";
import { hashFingerprint, partitionSql, slotRuleOf } from "../files/slots.ts";
import type { WarehouseFiles } from "../files/warehouse-files.ts";
import { columnNames, type DataFile, hashColumns, liveRowCount, type StoredTable } from "../model.ts";
import { partitionSpan } from "./splits.ts";

/** A table with a row for each table of the warehouse. */
export interface SkewReport {
  readonly schema: string;
  readonly name: string;
  /** The first three are the table's id, schema and name. */
  readonly columns: readonly ColumnMetadata[];
  /** The values after those three. */
  figures(table: StoredTable, rowsPerPartition: readonly number[]): Value[];
}

export const identityOf = (table: StoredTable): Value[] => [String(table.id), displaySchema(table), table.name];

const identityColumns = (id: string, schema: string, name: string): ColumnMetadata[] => [
  { name: id, type: BIGINT },
  { name: schema, type: VARCHAR },
  { name, type: VARCHAR },
];

const mean = (counts: readonly number[]): number => counts.reduce((sum, count) => sum + count) / counts.length;

/** The sample standard deviation as a percentage of the mean. */
function variationCoefficient(counts: readonly number[]): number {
  const average = mean(counts);
  const squares = counts.reduce((sum, count) => sum + (count - average) ** 2, 0);
  return squares === 0 ? 0 : (100 * Math.sqrt(squares / (counts.length - 1))) / average;
}

const idleFraction = (counts: readonly number[]): number =>
  mean(counts) === 0 ? 0 : 1 - mean(counts) / Math.max(...counts);

function distributionStyle(table: StoredTable): string {
  const { kind } = table.placement;
  const key = hashColumns(table).map(({ name }) => name);
  const style = kind === "hash" ? `KEY(${key.join(", ")})` : kind === "random" ? "EVEN" : "ALL";
  return table.automatic ? `AUTO(${style})` : style;
}

/** The fullest partition over the emptiest, which counts as holding at least one row. */
function skewRatio({ placement, files }: StoredTable, counts: readonly number[]): Value {
  if (placement.kind !== "hash" || files.count === 0) return null;
  return (Math.max(...counts) / Math.max(1, Math.min(...counts))).toFixed(2);
}

export const SKEW_REPORTS: readonly SkewReport[] = [
  {
    schema: "gp_toolkit",
    name: "gp_skew_coefficients",
    columns: [...identityColumns("skcoid", "skcnamespace", "skcrelname"), { name: "skccoeff", type: DOUBLE }],
    figures: (_, counts) => [String(variationCoefficient(counts))],
  },
  {
    schema: "gp_toolkit",
    name: "gp_skew_idle_fractions",
    columns: [...identityColumns("sifoid", "sifnamespace", "sifrelname"), { name: "siffraction", type: DOUBLE }],
    figures: (_, counts) => [String(idleFraction(counts))],
  },
  {
    schema: "gp_toolkit",
    name: "table_spread",
    columns: [
      ...identityColumns("table_id", "schema", "table"),
      { name: "diststyle", type: VARCHAR },
      { name: "rows_per_worker", type: JSON_TYPE },
    ],
    figures: (table, counts) => [distributionStyle(table), JSON.stringify(counts)],
  },
  {
    schema: "pg_catalog",
    name: "svv_table_info",
    columns: [
      ...identityColumns("table_id", "schema", "table"),
      { name: "diststyle", type: VARCHAR },
      { name: "sortkey1", type: VARCHAR },
      { name: "size", type: BIGINT, comment: "Megabytes on disk" },
      { name: "tbl_rows", type: BIGINT },
      { name: "skew_rows", type: decimal(19, 2) },
    ],
    figures: (table, counts) => [
      distributionStyle(table),
      columnNames(table, table.sortKey)[0] ?? null,
      String(Math.ceil(table.files.bytes / 2 ** 20)),
      String(table.files.liveRows),
      skewRatio(table, counts),
    ],
  },
];

/** A table stays the same object until it changes, and the console asks again after a write to any other. */
const counted = new WeakMap<StoredTable, readonly number[]>();

export async function rowsPerPartition(
  kernel: Kernel,
  store: WarehouseFiles,
  context: StatementContext,
  table: StoredTable,
): Promise<readonly number[]> {
  const known = counted.get(table);
  const counts = known?.length === context.partitions ? known : await countRows(kernel, store, context, table);
  counted.set(table, counts);
  return counts;
}

/** Counts from metadata. Only files that straddle a partition's edge are read, and only their key. */
async function countRows(
  kernel: Kernel,
  store: WarehouseFiles,
  { partitions, signal }: StatementContext,
  table: StoredTable,
): Promise<number[]> {
  const rule = slotRuleOf(table, await hashFingerprint(kernel));
  const counts = new Array<number>(partitions).fill(0);
  if (rule.kind === "replicated") return counts.fill(table.files.liveRows);
  const straddling: DataFile[] = [];
  for (const file of table.files) {
    const [first, last] = partitionSpan(file, rule, partitions);
    if (first === last) counts[first] = (counts[first] ?? 0) + liveRowCount([file]);
    else straddling.push(file);
  }
  if (straddling.length === 0) return counts;
  const parts = await liveRowsSql(store, table, straddling, [`${partitionSql(rule, partitions)} AS part`], signal);
  const sql = `SELECT part, count(*) AS total FROM (${parts}) GROUP BY ALL`;
  for (const { part, total } of await kernel.run(sql, { signal })) {
    counts[Number(part)] = (counts[Number(part)] ?? 0) + Number(total);
  }
  return counts;
}
