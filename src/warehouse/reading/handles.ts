import type { SecondLayout } from "../../plan/nodes.ts";
import type { ColumnMetadata, TableMetadata } from "../../spi/connector.ts";
import { declaredLevel, partitionColumns } from "../../spi/partitions.ts";
import { PATH_COLUMN } from "../../spi/path-column.ts";
import { FILE_COLUMN, ROW_COLUMN, SLOT_COLUMN } from "../../spi/writes.ts";
import type { Json } from "../../types/json.ts";
import { BIGINT, INTEGER, VARCHAR } from "../../types/sql-type.ts";
import { publicName } from "../catalog/names.ts";
import { FileList } from "../file-list/file-list.ts";
import { labelOf, type TableLabel } from "../files/locate.ts";
import { type SlotRule, slotRuleOf } from "../files/slots.ts";
import { layoutTables } from "../layouts/layout-tables.ts";
import type { DataFile, Deletes, FileSummary } from "../model.ts";
import { columnNames, hashColumns, type StoredTable } from "../model.ts";
import type { Part } from "../partitions/parts.ts";
import { lastStep } from "../partitions/parts.ts";

export const SEGMENT_COLUMN = "gp_segment_id";

export interface TableHandle extends TableLabel {
  /** By this the coordinator finds the table as the statement saw it. */
  readonly version: number;
  /** Which of its files to read, by position. Without it, all. */
  readonly only?: readonly number[];
  readonly columnIds: readonly (readonly [string, number])[];
  readonly rule: SlotRule;
  /** A statement has named this partition, and not only a check of its own write. */
  readonly isNamedPart?: boolean;
}

/** One file, or one partition's share of it. */
export type FileSplit = {
  readonly name: string;
  readonly bytes: number;
  readonly checksum?: string;
  readonly deletes?: Deletes;
  /** These two let a worker download only a part of it. */
  readonly tail?: DataFile["tail"];
  readonly wanted?: Json;
  /** The order of a cached copy that the scan would gain from. */
  readonly clustering?: string;
  /** With the deleted ones. */
  readonly rows: number;
  /** Its place in the table's list. */
  readonly position: number;
  /** It is read from row `start` up to but not including `end`, where `isPart` says that this is not all. */
  readonly start: number;
  readonly end: number;
  readonly isPart: boolean;
  /** It also holds rows of other partitions. */
  readonly straddles: boolean;
  /** The ids of columns that were added after it was written. */
  readonly lacks: readonly number[];
};

export const asTableHandle = (handle: Json): TableHandle => handle as unknown as TableHandle;

/** Whether the file's slots come from another release's hash, and so say nothing now. */
export const hasOtherHash = ({ hash }: FileSummary, fingerprint: string): boolean =>
  hash !== undefined && hash !== fingerprint;

export const hasOtherHashes = ({ hashes }: FileList, fingerprint: string): boolean =>
  hashes.some((hash) => hash !== fingerprint);

export const filesToRead = ({ files }: StoredTable, { only }: TableHandle): FileList =>
  only ? FileList.of(only.flatMap((position) => files.at(position) ?? [])) : files;

function hiddenColumns({ placement, columns }: StoredTable): ColumnMetadata[] {
  const unreadable =
    placement.kind === "replicated"
      ? `A replicated table has no ${SEGMENT_COLUMN}: every worker has all its rows`
      : undefined;
  const hidden: ColumnMetadata[] = [
    { name: SEGMENT_COLUMN, type: INTEGER, unreadable },
    { name: FILE_COLUMN, type: INTEGER },
    { name: ROW_COLUMN, type: BIGINT },
    { name: PATH_COLUMN, type: VARCHAR },
    ...(placement.kind === "random" ? [{ name: SLOT_COLUMN, type: INTEGER }] : []),
  ];
  return hidden
    .filter(({ name }) => !columns.some((column) => column.name === name))
    .map((column) => ({ ...column, hidden: true }));
}

function layoutOf(table: StoredTable, fingerprint: string): TableMetadata["layout"] {
  const { kind } = table.placement;
  if (kind === "replicated") return { kind };
  if (kind === "random" || hasOtherHashes(table.files, fingerprint)) return undefined;
  return { kind: "hashed", columns: hashColumns(table).map(({ name }) => name) };
}

export function tableMetadata(
  table: StoredTable,
  fingerprint: string,
  version: number,
  only?: readonly number[],
): TableMetadata {
  const handle: TableHandle = {
    ...labelOf(table),
    version,
    only,
    columnIds: table.columns.map(({ name, id }) => [name, id]),
    rule: slotRuleOf(table, fingerprint),
  };
  const primaryKey = table.keys.find(({ kind }) => kind === "primaryKey");
  return {
    kind: "table",
    primaryKey: primaryKey && columnNames(table, primaryKey.columns),
    columns: [
      ...table.columns.map(({ name, type, comment, notNull, wasAdded, hidden, default: given }) => ({
        hidden,
        name,
        type,
        comment,
        notNull,
        wasAdded,
        default: given,
      })),
      ...hiddenColumns(table),
    ],
    handle: handle as unknown as Json,
    layout: layoutOf(table, fingerprint),
    sortKey: table.sortKey.length > 0 ? columnNames(table, table.sortKey) : undefined,
    comment: table.comment,
    partitionColumns: table.partitioning && columnNames(table, partitionColumns(table.partitioning)),
    hasChildren: declaredLevel(table.partitioning) !== undefined,
  };
}

export const partMetadata = (part: Part, metadata: TableMetadata): TableMetadata => ({
  ...metadata,
  handle: { ...(metadata.handle as object), isNamedPart: true },
  partitionOf: publicName(part.root),
  hasChildren: lastStep(part).partition.level !== undefined,
});

/** `metadataOf` gives that of the layout as a table. */
export const secondLayouts = (table: StoredTable, metadataOf: (layout: StoredTable) => TableMetadata): SecondLayout[] =>
  layoutTables(table).map(({ layout: { name }, table: copy }) => {
    const { handle, layout, sortKey = [] } = metadataOf(copy);
    const columns = copy.columns.flatMap((column) => (column.hidden ? [] : column.name));
    return { name, handle, columns, layout, sortKey };
  });
