/** The nearest statements of Greenplum, Redshift and Citus. */
import type { Period } from "../../spi/partitions.ts";
import { quoteString } from "../../sql/quoting.ts";
import { present } from "../../types/errors.ts";
import { boundsOf, MILLISECONDS_PER_DAY } from "../design/skipping.ts";
import { clauseOf, type Key, keyText, type Layout, sortClauseOf } from "../layout.ts";
import type { TableFacts } from "../tables.ts";
import type { NamedCopy, TableChange } from "../target-engines.ts";
import { columnList, foreignName, quoteForeignName } from "./names.ts";

/** A table cannot be partitioned in place, so it is copied under this suffix. */
const PARTITIONED = "_partitioned";

const selectCopy = (table: TableFacts, { columns }: NamedCopy): string =>
  `SELECT ${columnList(columns, quoteForeignName)} FROM ${foreignName(table)}`;

/** Rows are sorted once, by an index. */
function clusterStatements(table: TableFacts, suffix: string, sortKey: Key = []): string[] {
  if (sortKey.length === 0) return [];
  const index = quoteForeignName(`${table.name}${suffix}_order`);
  const name = foreignName(table, suffix);
  return [`CREATE INDEX ${index} ON ${name} ${keyText(sortKey, quoteForeignName)}`, `CLUSTER ${name} USING ${index}`];
}

/** The first day of the column's first period, and the first day of a period after its last value. */
function daysAround(table: TableFacts, column: string, period: Period): [string, string] {
  const { min, max } = present(boundsOf(table, column));
  const dayOf = (days: number, later: number): string => {
    const date = new Date(days * MILLISECONDS_PER_DAY);
    if (period === "year") date.setUTCFullYear(date.getUTCFullYear() + later, 0, 1);
    else if (period === "month") date.setUTCMonth(date.getUTCMonth() + later, 1);
    else date.setUTCDate(date.getUTCDate() + later);
    return quoteString(date.toISOString().slice(0, "2000-01-01".length));
  };
  return [dayOf(min, 0), dayOf(max, 1)];
}

/** A partitioned table has no order of its own to keep, so its rows are sorted as they are copied. */
function fillPartitioned({ table, sortKey }: TableChange): string {
  const order = sortKey ? ` ORDER BY ${columnList(sortKey, quoteForeignName)}` : "";
  return `INSERT INTO ${foreignName(table, PARTITIONED)} SELECT * FROM ${foreignName(table)}${order}`;
}

const createPartitioned = (table: TableFacts): string =>
  `CREATE TABLE ${foreignName(table, PARTITIONED)} (LIKE ${foreignName(table)} INCLUDING DEFAULTS)`;

function greenplumTable(change: TableChange): string[] {
  const { table, layout, partition, sortKey } = change;
  const clause = clauseOf(layout, quoteForeignName);
  if (!partition?.period) {
    // Greenplum leaves the rows of a table where they are when it becomes random, unless it is told to move them.
    const reorganize = layout.kind === "random" ? "WITH (REORGANIZE=true) " : "";
    return [`ALTER TABLE ${foreignName(table)} SET ${reorganize}${clause}`, ...clusterStatements(table, "", sortKey)];
  }
  const [start, end] = daysAround(table, partition.column, partition.period);
  const ranges = `START (${start}) END (${end}) EVERY (INTERVAL '1 ${partition.period}'), DEFAULT PARTITION other`;
  return [
    `${createPartitioned(table)} ${clause} PARTITION BY RANGE (${quoteForeignName(partition.column)}) (${ranges})`,
    fillPartitioned(change),
  ];
}

export function greenplumStatements(change: TableChange): string[] {
  const { table, added } = change;
  return [
    ...greenplumTable(change),
    ...added.flatMap((copy) => [
      `CREATE MATERIALIZED VIEW ${foreignName(table, `_${copy.name}`)} AS ${selectCopy(table, copy)} ${clauseOf(copy.layout, quoteForeignName)}`,
      ...clusterStatements(table, `_${copy.name}`, copy.sortKey),
    ]),
  ];
}

/** ALTER TABLE has the key's column bare, and CREATE has it in parentheses. */
function redshiftStyle(layout: Layout, writeKey: typeof keyText): string {
  if (layout.kind === "hashed") return `DISTSTYLE KEY DISTKEY ${writeKey(layout.columns, quoteForeignName)}`;
  return `DISTSTYLE ${layout.kind === "random" ? "EVEN" : "ALL"}`;
}

export function redshiftStatements({ table, layout, sortKey, added }: TableChange): string[] {
  const alter = `ALTER TABLE ${foreignName(table)} ALTER`;
  return [
    `${alter} ${redshiftStyle(layout, columnList)}`,
    ...(sortKey ? [alter + sortClauseOf(sortKey, quoteForeignName)] : []),
    ...added.map((copy) => {
      const attributes = redshiftStyle(copy.layout, keyText) + sortClauseOf(copy.sortKey, quoteForeignName);
      return `CREATE MATERIALIZED VIEW ${foreignName(table, `_${copy.name}`)} ${attributes} AUTO REFRESH YES AS ${selectCopy(table, copy)}`;
    }),
  ];
}

const distributeInCitus = (name: string, layout: Layout): string =>
  layout.kind === "hashed"
    ? `SELECT create_distributed_table(${quoteString(name)}, ${quoteString(present(layout.columns[0]))})`
    : `SELECT create_reference_table(${quoteString(name)})`;

function citusTable(change: TableChange): string[] {
  const { table, layout, partition, sortKey } = change;
  if (!partition?.period)
    return [distributeInCitus(foreignName(table), layout), ...clusterStatements(table, "", sortKey)];
  const name = foreignName(table, PARTITIONED);
  const [start, end] = daysAround(table, partition.column, partition.period);
  return [
    `${createPartitioned(table)} PARTITION BY RANGE (${quoteForeignName(partition.column)})`,
    distributeInCitus(name, layout),
    `SELECT create_time_partitions(${quoteString(name)}, '1 ${partition.period}', ${end}, ${start})`,
    `CREATE TABLE ${foreignName(table, `${PARTITIONED}_other`)} PARTITION OF ${name} DEFAULT`,
    fillPartitioned(change),
  ];
}

export function citusStatements(change: TableChange): string[] {
  const { table, added } = change;
  return [
    ...citusTable(change),
    ...added.flatMap((copy) => {
      const name = foreignName(table, `_${copy.name}`);
      return [
        `CREATE TABLE ${name} AS ${selectCopy(table, copy)}`,
        distributeInCitus(name, copy.layout),
        ...clusterStatements(table, `_${copy.name}`, copy.sortKey),
      ];
    }),
  ];
}
