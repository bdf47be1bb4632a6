import type { TableName } from "../analyzer/names.ts";
import { type LoadedTable, TableLoader } from "../analyzer/tables.ts";
import { typicalSize } from "../optimizer/stats/estimate.ts";
import type { ColumnMetadata, TableMetadata, TableStatistics } from "../spi/connector.ts";
import type { ForeignKey } from "../spi/constraints.ts";
import { declaredLevel, type PartitionField, type Partitioning, partitionColumns } from "../spi/partitions.ts";
import { quoteIdentifier } from "../sql/quoting.ts";
import type { QualifiedName } from "../sql/syntax/names.ts";
import { SkeinError } from "../types/errors.ts";
import { sum } from "./figures.ts";
import type { AdvisorHost } from "./host.ts";
import { countRows } from "./keys/measurement.ts";
import type { Copy, Order } from "./layout.ts";
import { fromTableLayout, type Key, type Layout } from "./layout.ts";

export interface PhysicalTable extends TableName {
  readonly metadata: TableMetadata;
}

/** What is known of a table before any key is measured. */
export interface TableFacts extends PhysicalTable {
  /** Its full name, as SQL. */
  readonly id: string;
  readonly columns: readonly ColumnMetadata[];
  readonly statistics: TableStatistics;
  readonly uniqueKeys: readonly Key[];
  /** Uncompressed. */
  readonly bytes: number;
  /** Its layout is Skein's to change. */
  readonly isManaged: boolean;
  /** It is a declared partition or a second layout, read by name. Its design is that of the whole. */
  readonly isPart: boolean;
  readonly present: Layout;
  /** The rest is known only of a managed table. */
  readonly order: Order;
  /** DISTRIBUTED BY has set its key, which therefore cannot be updated and is part of each unique key. */
  readonly hasFixedKey: boolean;
  readonly hasDeclaredPartitions: boolean;
  /** By column: the compressed bytes of a row. */
  readonly storedWidths: ReadonlyMap<string, number>;
  readonly copies: readonly Copy[];
  readonly foreignKeys: readonly ForeignKey[];
}

export const tableId = ({ catalog, schema, name }: TableName): string =>
  [catalog, schema, name].map(quoteIdentifier).join(".");

/** The table that holds a declared partition's rows. Any other is its own whole. */
export function wholeOf({ catalog, schema, name, metadata }: LoadedTable): TableName {
  const whole = metadata.kind === "table" && metadata.usualName === undefined ? metadata.partitionOf : undefined;
  return { catalog, schema, name, ...whole };
}

export async function findRelation({ catalogs, context }: AdvisorHost, name: QualifiedName): Promise<LoadedTable> {
  const tables = new TableLoader(catalogs, context);
  await tables.load({ kind: "table", name }, context.environment);
  return tables.get(name, context.environment);
}

/** Undefined for a view, and for a table whose rows come from the coordinator. */
export function asPhysicalTable(relation: LoadedTable): PhysicalTable | undefined {
  const { metadata } = relation;
  return metadata.kind === "table" && metadata.layout?.kind !== "inline" ? { ...relation, metadata } : undefined;
}

export async function findTable(host: AdvisorHost, name: QualifiedName): Promise<PhysicalTable> {
  const relation = await findRelation(host, name);
  const table = asPhysicalTable(relation);
  if (table) return table;
  throw new SkeinError("NOT_SUPPORTED", `'${tableId(relation)}' stores no rows, so it has no distribution`, name.at);
}

/** The uncompressed bytes of these columns in one row. */
export function widthOf(
  { columns, statistics }: Pick<TableFacts, "columns" | "statistics">,
  names?: readonly string[],
): number {
  const chosen = names ? columns.filter(({ name }) => names.includes(name)) : columns;
  return sum(chosen.map(({ name, type }) => statistics.columns.get(name)?.averageSize ?? typicalSize(type)));
}

/** A connector that samples keeps a hash table for each column that it is asked about. */
const COLUMNS_AT_ONCE = 8;

/** Where the connector has none, the rows are counted. */
async function statisticsOf(
  host: AdvisorHost,
  table: PhysicalTable,
  columns: readonly ColumnMetadata[],
): Promise<TableStatistics> {
  const source = host.catalogs.get(table.catalog)?.statistics;
  let known: TableStatistics | undefined;
  for (let start = 0; start < columns.length; start += COLUMNS_AT_ONCE) {
    const names = columns.slice(start, start + COLUMNS_AT_ONCE).map(({ name }) => name);
    const part = await source?.tableStatistics(host.context, table.metadata.handle, names);
    if (!part) break;
    known = { ...part, columns: new Map([...(known?.columns ?? []), ...part.columns]) };
  }
  return known ?? { rows: await countRows(host, table), columns: new Map() };
}

async function copiesOf({ catalogs, context }: AdvisorHost, { catalog, metadata }: PhysicalTable): Promise<Copy[]> {
  const copies: Copy[] = [];
  for (const { name, handle, layout, sortKey, columns } of metadata.layouts ?? []) {
    const statistics = await catalogs.get(catalog)?.statistics?.tableStatistics(context, handle, []);
    const existing = { name, bytes: statistics?.storedBytes ?? 0 };
    copies.push({ layout: fromTableLayout(layout), sortKey, columns, existing });
  }
  return copies;
}

const fieldsOf = (partitioning: Partitioning | undefined): readonly PartitionField[] =>
  partitioning?.kind === "automatic"
    ? partitioning.fields
    : partitionColumns(partitioning).map((column) => ({ column }));

export async function gatherFacts(host: AdvisorHost, table: PhysicalTable): Promise<TableFacts> {
  const { catalog, schema, name, metadata } = table;
  const connector = host.catalogs.get(catalog);
  const columns = metadata.columns.filter(({ hidden, unreadable }) => !hidden && unreadable === undefined);
  const statistics = await statisticsOf(host, table, columns);
  const isManaged = connector?.manager !== undefined;
  const isPart = isManaged && (metadata.partitionOf ?? metadata.usualName) !== undefined;
  const definition = isPart ? undefined : await connector?.manager?.describe(host.context, table);
  return {
    catalog,
    schema,
    name,
    metadata,
    columns,
    statistics,
    id: tableId(table),
    uniqueKeys: statistics.uniqueKeys ?? [],
    bytes: Math.round(statistics.rows * widthOf({ columns, statistics })),
    isManaged,
    isPart,
    present: fromTableLayout(metadata.layout),
    order: { sortKey: definition?.sortKey ?? [], partitioning: fieldsOf(definition?.partitioning) },
    hasFixedKey: definition?.distribution?.kind === "hash" && definition.distribution.origin === undefined,
    hasDeclaredPartitions: declaredLevel(definition?.partitioning) !== undefined,
    storedWidths: (await connector?.statistics?.storedWidths?.(host.context, metadata.handle)) ?? new Map(),
    copies: await copiesOf(host, table),
    foreignKeys: definition?.foreignKeys ?? [],
  };
}
