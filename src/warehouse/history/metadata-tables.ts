/** The tables `"t$snapshots"`, `"t$files"`, `"t$partitions"` and `"t$layouts"`, which describe the table `t`. */

import type { ColumnMetadata, Split, StatementContext, TableMetadata } from "../../spi/connector.ts";
import { splitSuffix } from "../../spi/history.ts";
import type { LayoutDefinition } from "../../spi/layouts.ts";
import type { TableName } from "../../spi/writes.ts";
import { present } from "../../types/errors.ts";
import type { Json } from "../../types/json.ts";
import { BIGINT, timestamptz, VARCHAR } from "../../types/sql-type.ts";
import type { Value } from "../../types/values.ts";
import type { CommitLog } from "../catalog/commit-log.ts";
import { publicName } from "../catalog/names.ts";
import type { Sessions } from "../catalog/sessions.ts";
import type { WarehouseFiles } from "../files/warehouse-files.ts";
import { layoutDefinition } from "../layouts/definitions.ts";
import type { DataFile, StoredTable } from "../model.ts";
import { deletedCount, fileKey, findRelation, liveRowCount } from "../model.ts";
import { partitioningOf } from "../partitions/definition.ts";
import { partitionIdOf, pathTo } from "../partitions/levels.ts";
import { asTable, findPart, refuseHashPartition } from "../partitions/parts.ts";
import { snapshotsOf } from "./past-tables.ts";

export interface MetadataSources {
  readonly commitLog: CommitLog;
  readonly store: WarehouseFiles;
}

interface MetadataTable {
  readonly columns: readonly ColumnMetadata[];
  rows(table: StoredTable, sources: MetadataSources): Promise<Value[][]>;
}

const counts = (...names: string[]): ColumnMetadata[] => names.map((name) => ({ name, type: BIGINT }));

/** Gives a partition's name, or its values, as in `day_month=2024-03/region=EU`. */
function partitionNamer(table: StoredTable): (file: DataFile) => Value {
  const partitioning = partitioningOf(table);
  if (partitioning?.kind !== "automatic") {
    return (file) =>
      pathTo(table, partitionIdOf(file))
        .map(({ partition }) => partition.name)
        .join("/") || null;
  }
  const fields = partitioning.fields.map(({ column, period }) => (period ? `${column}_${period}` : column));
  return ({ partition }) => partition?.map((value, index) => `${fields[index]}=${value}`).join("/") ?? null;
}

const distributionText = (distribution: LayoutDefinition["distribution"]): string =>
  distribution.kind === "hash" ? `hash(${distribution.columns.join(", ")})` : distribution.kind;

const figuresOf = (file: DataFile): number[] => [liveRowCount([file]), deletedCount(file), file.bytes];

const METADATA_TABLES: Readonly<Record<string, MetadataTable>> = {
  snapshots: {
    columns: [
      ...counts("snapshot_id"),
      { name: "committed_at", type: timestamptz(3) },
      { name: "operation", type: VARCHAR },
      ...counts("record_count", "file_count", "total_size"),
    ],
    async rows(table, { commitLog }) {
      return (await snapshotsOf(commitLog, table)).map(({ commit, time, operation, rows, files, bytes }) => [
        String(commit),
        new Date(time).toISOString().replace("T", " ").replace("Z", " UTC"),
        operation,
        ...[rows, files, bytes].map(String),
      ]);
    },
  },
  files: {
    columns: [
      { name: "file_path", type: VARCHAR },
      { name: "partition", type: VARCHAR },
      ...counts("record_count", "deleted_record_count", "file_size_in_bytes"),
    ],
    async rows(table, { store }) {
      const nameOf = partitionNamer(table);
      return Array.from(table.files, (file) => [
        store.describe(fileKey(table.id, file.name)),
        nameOf(file),
        ...figuresOf(file).map(String),
      ]);
    },
  },
  partitions: {
    columns: [
      { name: "partition", type: VARCHAR },
      ...counts("record_count", "deleted_record_count", "total_size", "file_count"),
    ],
    async rows(table) {
      const nameOf = partitionNamer(table);
      const partitions = new Map<string, { name: Value; sums: number[] }>();
      for (const file of table.files) {
        const key = JSON.stringify(file.partition ?? null);
        const known = partitions.get(key)?.sums ?? [];
        partitions.set(key, {
          name: nameOf(file),
          sums: [...figuresOf(file), 1].map((figure, index) => figure + (known[index] ?? 0)),
        });
      }
      return [...partitions.values()].map(({ name, sums }) => [name, ...sums.map(String)]);
    },
  },
  layouts: {
    columns: [
      { name: "name", type: VARCHAR },
      { name: "columns", type: VARCHAR },
      { name: "distribution", type: VARCHAR },
      { name: "sort_key", type: VARCHAR },
      ...counts("rows", "bytes"),
    ],
    async rows(table) {
      return (table.layouts ?? []).map((layout) => {
        const { name, columns, distribution, sortKey } = layoutDefinition(table, layout);
        return [
          name,
          (columns ?? table.columns.flatMap((column) => (column.hidden ? [] : column.name))).join(", "),
          distributionText(distribution),
          sortKey.join(", ") || null,
          ...[layout.files.liveRows, layout.files.bytes].map(String),
        ];
      });
    },
  },
};

type MetadataHandle = { readonly describes: number; readonly suffix: string };

const isMetadataHandle = (handle: Json): handle is MetadataHandle =>
  typeof handle === "object" && handle !== null && "describes" in handle;

export const metadataColumnsOf = (handle: Json): readonly ColumnMetadata[] | undefined =>
  isMetadataHandle(handle) ? METADATA_TABLES[handle.suffix]?.columns : undefined;

/** `schema` is the stored one. */
export async function findMetadataTable(
  sessions: Sessions,
  context: StatementContext,
  { schema, name }: TableName,
): Promise<TableMetadata | undefined> {
  const { base, suffix = "" } = splitSuffix(name);
  const snapshot = await sessions.snapshot(context);
  const part = findPart(snapshot, { schema, name: base });
  const table = part ? asTable(snapshot, part) : findRelation(snapshot, { schema, name: base });
  if (!Object.hasOwn(METADATA_TABLES, suffix) || table?.kind !== "table") return undefined;
  refuseHashPartition(table);
  const handle: MetadataHandle = { describes: sessions.registerTable(context, table), suffix };
  return {
    kind: "table",
    columns: present(metadataColumnsOf(handle)),
    handle,
    layout: { kind: "inline" },
    usualName: base,
    partitionOf: part && publicName(part.root),
  };
}

/** Undefined for the handle of any other table. */
export async function metadataSplits(
  sessions: Sessions,
  store: WarehouseFiles,
  context: StatementContext,
  handle: Json,
): Promise<Split[] | undefined> {
  if (!isMetadataHandle(handle)) return undefined;
  const table = sessions.tableOfHandle(context, handle.describes);
  const data = await present(METADATA_TABLES[handle.suffix]).rows(table, { commitLog: sessions.commitLog, store });
  return [{ data, weight: 1 }];
}
