/** Chooses each table's partitioning and sort key. They change what scans skip and not what moves, so nothing is planned. */
import type { ColumnMetadata } from "../../spi/connector.ts";
import { type PartitionField, PERIODS } from "../../spi/partitions.ts";
import { present } from "../../types/errors.ts";
import { isHashable, isInteger, isOrderable, isText, type SqlType } from "../../types/sql-type.ts";
import { sum } from "../figures.ts";
import type { AdvisorInputs } from "../inputs.ts";
import { type Order, samePartitioning, sameSortKey } from "../layout.ts";
import { READ_COST, shareOfNodes, TASK_BYTES } from "../scoring/costs.ts";
import type { Model } from "../scoring/model.ts";
import type { TableLayoutOptions } from "../scoring/options.ts";
import { TARGET_ENGINES } from "../target-engines.ts";
import { scannedBytes } from "../workload/join-graph.ts";
import { scansOf } from "../workload/workload.ts";
import { type Design, shareScanned, type TableDesign, withTable } from "./design.ts";
import { countFiles, countPartitions } from "./skipping.ts";
import { storedBytesOfTable } from "./storage.ts";

const MIN_PARTITION_ROWS = 100_000;
const MAX_PARTITIONS = 5000;
/** Opening a file takes about as long as starting a task. */
const FILE_BYTES = TASK_BYTES;
/** A smaller file is not cached, and so is slower to read by this factor. */
const MIN_CACHED_BYTES = 2 * 2 ** 20;
const UNCACHED_FACTOR = 2;
/** What sorting or partitioning a written byte costs. */
const ORDERING_COST = 0.25;
/** A change must save this share of the bytes that the table's scans read, and each of its two parts half that of their cost. */
const MIN_SAVED_SHARE = 1 / 3;
/** Each must also skip this share of the table in a run of the workload, or the rewrite is not worth it. */
const MIN_SKIPPED_SHARE = 0.01;

const isTime = ({ kind }: SqlType): boolean => kind === "date" || kind === "timestamp" || kind === "timestamptz";

function partitionFields(
  { table, layout }: TableDesign,
  columns: readonly ColumnMetadata[],
  { dialect }: AdvisorInputs,
): PartitionField[] {
  if (dialect.partitions === "none" || (table.hasDeclaredPartitions && dialect === TARGET_ENGINES.skein)) return [];
  const isDeclared = dialect.partitions === "declared";
  // Neither Greenplum nor Citus partitions a replicated table.
  if (isDeclared && layout.kind === "replicated") return [];
  const fields = columns.flatMap(({ name: column, type }): PartitionField[] => {
    if (isDeclared && !table.uniqueKeys.every((key) => key.includes(column))) return [];
    if (isTime(type))
      return PERIODS.filter((period) => period !== "hour" || type.kind !== "date").map((period) => ({
        column,
        period,
      }));
    return !isDeclared && (isInteger(type) || isText(type)) ? [{ column }] : [];
  });
  return fields.filter((field) => {
    const count = countPartitions(table, { sortKey: [], partitioning: [field] });
    return count > 1 && count <= MAX_PARTITIONS && table.statistics.rows / count >= MIN_PARTITION_ROWS;
  });
}

/** A new sort key undoes the order that the rows had, and so does the loss of their partitions. */
export const withOrder = (design: TableDesign, order: Order): TableDesign => ({
  ...design,
  order,
  clustering:
    sameSortKey(order, design.order) &&
    (design.order.partitioning.length === 0 || samePartitioning(order, design.order))
      ? design.clustering
      : new Map(),
});

/** The uncompressed bytes that the table's scans read in one run of the workload, and what that costs. */
export function readingOf(
  design: TableDesign,
  { queries, facts, nodes }: AdvisorInputs,
): { bytes: number; cost: number } {
  const { table, order, layout } = design;
  const files = countFiles(table, order);
  const factor = storedBytesOfTable(table) / files < MIN_CACHED_BYTES ? UNCACHED_FACTOR : 1;
  const scans = scansOf(queries, table.id).map(({ query, use }) => {
    const runs = query.weight * shareOfNodes(use, layout, nodes);
    const bytes = runs * scannedBytes(use, facts) * shareScanned(use, design);
    const opened = order.partitioning.length > 0 ? shareScanned(use, design) : 1;
    return { bytes, cost: factor * READ_COST * bytes + runs * opened * files * FILE_BYTES };
  });
  return { bytes: sum(scans.map(({ bytes }) => bytes)), cost: sum(scans.map(({ cost }) => cost)) };
}

function bestOrder(now: TableDesign, { writtenBytes }: TableLayoutOptions, inputs: AdvisorInputs): TableDesign {
  const { table, order } = now;
  const filtered = new Set(scansOf(inputs.queries, table.id).flatMap(({ use }) => [...use.constraint.keys()]));
  const columns = table.columns.filter(({ name, type }) => filtered.has(name) && isHashable(type) && isOrderable(type));
  const sortKeys = [order.sortKey, ...(inputs.dialect.hasSortKeys ? columns.map(({ name }) => [name]) : [])];
  const partitionings = [order.partitioning, ...partitionFields(now, columns, inputs).map((field) => [field])];
  const reading = readingOf(now, inputs);
  const hurdle = Math.max((MIN_SAVED_SHARE / 2) * reading.cost, MIN_SKIPPED_SHARE * READ_COST * table.bytes);
  const writing = ({ sortKey, partitioning }: Order): number =>
    ORDERING_COST * writtenBytes * (Math.sign(sortKey.length) + Math.sign(partitioning.length));
  let best = { design: now, cost: reading.cost + writing(order) };
  for (const next of partitionings.flatMap((partitioning) => sortKeys.map((sortKey) => ({ sortKey, partitioning })))) {
    const design = withOrder(now, next);
    const { bytes, cost: read } = readingOf(design, inputs);
    const changes = Number(!sameSortKey(next, order)) + Number(!samePartitioning(next, order));
    const cost = read + writing(next) + changes * hurdle;
    if (cost < best.cost && bytes < (1 - MIN_SAVED_SHARE) * reading.bytes) best = { design, cost };
  }
  return best.design;
}

export const chooseOrders = ({ tables, inputs }: Model, start: Design): Design =>
  tables.reduce(
    (design, options) => withTable(design, bestOrder(present(start.get(options.table.id)), options, inputs)),
    start,
  );
