/** What the warehouse holds, as immutable values. All but `Snapshot` are stored as JSON: see docs/storage-format.md. */

import { memoize } from "../plan/expression.ts";
import type { ViewMetadata } from "../spi/connector.ts";
import type { Check, Constraint, ForeignKey, Index } from "../spi/constraints.ts";
import type { Partitioning } from "../spi/partitions.ts";
import type { SequenceDefinition, SequenceState } from "../spi/sequences.ts";
import type { ColumnDefinition, DistributionOrigin, TableName, UniqueKey } from "../spi/writes.ts";
import { present } from "../types/errors.ts";
import type { Value } from "../types/values.ts";
import { FileList } from "./file-list/file-list.ts";
import type { StoredRefresh } from "./materialized-views/freshness.ts";

/** Files know a column by its id, which is never used again. */
export interface StoredColumn extends ColumnDefinition {
  readonly id: number;
}

export type TablePlacement =
  { readonly kind: "hash"; readonly columns: readonly number[] } | { readonly kind: "random" | "replicated" };

/** A constraint or index, with the ids of its columns. */
export type Stored<C extends Constraint> = Omit<C, "columns" | "at"> & { readonly columns: readonly number[] };

export type StoredKey = Stored<UniqueKey>;

/** What one file holds in one column. */
export type ColumnSummary = {
  readonly nulls: number;
  /** The least and greatest value, as the text of a `Value`, where both are known exactly. */
  readonly bounds?: readonly [string, string];
  /** Of all the values together, for types whose size varies. */
  readonly bytes?: number;
  readonly sketch?: string;
  /** The commonest values, each with about how many rows have it. Small files have none. */
  readonly common?: readonly (readonly [Value, number])[];
};

/** A file in a table's folder. */
export type StoredObject = Pick<DataFile, "name" | "bytes" | "checksum">;

/** The positions of a file's deleted rows are all those that are listed here or in `files`, which may overlap. */
export type Deletes = {
  readonly count: number;
  /** Ascending. */
  readonly positions?: readonly number[];
  readonly files?: readonly StoredObject[];
};

export type DataFile = {
  readonly name: string;
  readonly rows: number;
  readonly bytes: number;
  /** Of the whole file. One of format version 1 has none until it is added. */
  readonly checksum?: string;
  /** The bytes after its last column chunk, which hold the checksums of the chunks. A small or an old file has none. */
  readonly tail?: { readonly bytes: number; readonly checksum: string };
  /** The least and greatest slot of its rows. A replicated table has none. */
  readonly slots?: readonly [number, number];
  /** The fingerprint of the hash that gave those slots, if a hash did. */
  readonly hash?: string;
  /** What all its rows share: the values of the table's partition fields, or the id of a declared partition. */
  readonly partition?: readonly (string | null)[];
  /** The rows that are deleted from it. `rows` and `columns` still count them. */
  readonly deletes?: Deletes;
  /** By column id. A column that was added later is absent, and reads as NULL. */
  readonly columns: Readonly<Record<number, ColumnSummary>>;
};

/** What one file holds, or a group of them. */
export type FileSummary = Pick<DataFile, "rows" | "slots" | "hash" | "columns">;

/** A second copy of some of a table's columns. Its files lie in the table's folder, and are partitioned like the table's. */
export interface StoredLayout {
  readonly id: number;
  readonly name: string;
  /** Without a list it has all, also those that are added later. */
  readonly columns?: readonly number[];
  readonly placement: TablePlacement;
  readonly sortKey: readonly number[];
  readonly files: FileList;
}

export interface StoredTable extends TableName {
  readonly kind: "table";
  readonly id: number;
  readonly columns: readonly StoredColumn[];
  readonly nextColumnId: number;
  readonly keys: readonly StoredKey[];
  readonly checks?: readonly Stored<Check>[];
  readonly foreignKeys?: readonly Stored<ForeignKey>[];
  readonly indexes?: readonly Stored<Index>[];
  readonly placement: TablePlacement;
  /** How the placement came about. Absent if it was written as DISTRIBUTED, and in format version 1. */
  readonly origin?: DistributionOrigin;
  /** DISTSTYLE AUTO: the warehouse changes the placement as the table grows. */
  readonly automatic: boolean;
  readonly sortKey: readonly number[];
  readonly partitioning?: Partitioning<number>;
  /** It is a name for a declared partition of that table, and has no files of its own. Their columns have the same ids. */
  readonly partitionOf?: { readonly table: number; readonly partition: number };
  /** Counts the changes of columns and placement, after which rows written for the old ones cannot be committed. */
  readonly layoutVersion: number;
  /** Counts the transactions that have truncated it without a lock. */
  readonly truncations?: number;
  /** Changes with CREATE OR REPLACE, after which the ids of columns start over. */
  readonly lineage?: number;
  readonly comment?: string;
  /** ON COMMIT DROP: the id of the transaction that it ends with. */
  readonly endsWith?: string;
  /** Counts the writes that removed or changed rows. While it stays the same, the table has only grown. */
  readonly removals?: number;
  /** Counts the rows that writes have deleted or updated. */
  readonly removedRows?: number;
  /** The query of a materialized view. */
  readonly view?: ViewMetadata;
  /** Absent until that is populated. */
  readonly refresh?: StoredRefresh;
  readonly files: FileList;
  readonly layouts?: readonly StoredLayout[];
  /** Set where this is one of those, read or written as a table. It is never stored. */
  readonly layoutName?: string;
}

export interface StoredView extends TableName {
  readonly kind: "view";
  readonly id: number;
  readonly view: ViewMetadata;
}

export interface StoredSequence extends TableName {
  readonly kind: "sequence";
  readonly id: number;
  readonly sequence: SequenceDefinition;
  /** No value beyond this has been given out. A coordinator may hold some before it in reserve. */
  readonly state: SequenceState;
  /** Counts the changes that make such a reserve void. */
  readonly version: number;
  /** The transaction that created or restarted it, and that draws from a state of its own until it commits. */
  readonly startedIn?: string;
}

/** What has a query: a view, or a materialized one. */
export type AnyView = (StoredView | StoredTable) & { readonly view: ViewMetadata };

export const hasQuery = (relation: StoredRelation): relation is AnyView =>
  relation.kind !== "sequence" && relation.view !== undefined;

export const kindOf = (relation: StoredRelation): string =>
  relation.kind === "table" && relation.view ? "materialized view" : relation.kind;

export type StoredRelation = StoredTable | StoredView | StoredSequence;

export interface WarehouseSnapshot {
  readonly schemas: ReadonlySet<string>;
  readonly relations: ReadonlyMap<number, StoredRelation>;
  /** By table id, what the changes so far ask of their commit. A committed snapshot has none. */
  readonly notes?: ReadonlyMap<number, CommitNote>;
}

/** What a commit does to a table's history. */
export interface CommitNote {
  /** The kinds of statement that changed it. */
  readonly operations?: readonly string[];
  /** It gets back the files of this version, which must still be retained. */
  readonly restores?: number;
  /** The snapshots that were superseded by this time expire. */
  readonly expiresUpTo?: number;
}

export const NEW_WAREHOUSE: WarehouseSnapshot = { schemas: new Set(["public"]), relations: new Map() };

export const nameKey = ({ schema, name }: TableName): string => JSON.stringify([schema, name]);

const relationsByName = memoize(
  ({ relations }: WarehouseSnapshot) =>
    new Map([...relations.values()].map((relation) => [nameKey(relation), relation])),
);

export const findRelation = (snapshot: WarehouseSnapshot, name: TableName): StoredRelation | undefined =>
  relationsByName(snapshot).get(nameKey(name));

export const relationsIn = ({ relations }: WarehouseSnapshot, schema: string): StoredRelation[] =>
  [...relations.values()].filter((relation) => relation.schema === schema);

export const filesOf = (relation: StoredRelation | undefined): FileList =>
  relation?.kind === "table" ? relation.files : FileList.EMPTY;

/** By the id of a second layout. A table's own files are under `undefined`. */
export const fileListsOf = (relation: StoredRelation | undefined): Map<number | undefined, FileList> =>
  new Map(
    relation?.kind === "table"
      ? [[undefined, relation.files], ...(relation.layouts ?? []).map(({ id, files }) => [id, files] as const)]
      : [],
  );

/** The names of all the stored objects that the relation needs. */
export const objectNamesOf = (relation: StoredRelation | undefined): string[] =>
  [...fileListsOf(relation).values()].flatMap((files) => [...files.objects()]);

/** The stored objects that a description needs, all in its table's folder. */
export const storedObjectsOf = (file: DataFile): StoredObject[] => [file, ...(file.deletes?.files ?? [])];

export const objectsOf = (file: DataFile): string[] => storedObjectsOf(file).map(({ name }) => name);

export const deletedCount = ({ deletes }: Pick<DataFile, "deletes">): number => deletes?.count ?? 0;

export const liveRowCount = (files: readonly DataFile[]): number =>
  files.reduce((sum, file) => sum + file.rows - deletedCount(file), 0);

export const rowCount = (files: readonly { readonly rows: number }[]): number =>
  files.reduce((sum, { rows }) => sum + rows, 0);

export const nullCount = (file: FileSummary, column: number): number => file.columns[column]?.nulls ?? file.rows;

export const columnsById = ({ columns }: StoredTable, ids: readonly number[]): StoredColumn[] =>
  ids.map((id) => present(columns.find((column) => column.id === id)));

export const columnNames = (table: StoredTable, ids: readonly number[]): string[] =>
  columnsById(table, ids).map(({ name }) => name);

export const hashColumns = (table: StoredTable): StoredColumn[] =>
  table.placement.kind === "hash" ? columnsById(table, table.placement.columns) : [];

export const TABLES_FOLDER = "tables";

export const tableFolder = (tableId: number): string => `${TABLES_FOLDER}/${tableId}`;

export const fileKey = (tableId: number, name: string): string => `${tableFolder(tableId)}/${name}`;

export const fileKeysOf = ({ relations }: WarehouseSnapshot): Set<string> =>
  new Set(
    [...relations.values()].flatMap((relation) => objectNamesOf(relation).map((name) => fileKey(relation.id, name))),
  );

/** Only what the warehouse itself could have named is ever swept. */
export const OUR_FOLDER = /^[1-9]\d*$/;
export const OUR_FILE = /^\w+-\w+-\d+\.parquet$/;
