/**
 * What the coordinator asks of a connector that can be written to. A `TableLoader` and a `DataSink` give CREATE TABLE
 * and INSERT; a `TableManager` gives the rest. A statement that fails with TRANSACTION_CONFLICT is retried.
 */

import type { Column, Expression } from "../plan/expression.ts";
import type { QueryPlan, Scan, WriteTarget } from "../plan/nodes.ts";
import type { Dialect } from "../types/dialect.ts";
import type { Position } from "../types/errors.ts";
import type { SqlType } from "../types/sql-type.ts";
import type { CatalogChange } from "./alterations.ts";
import type { StatementContext, TableMetadata, WriteResult } from "./connector.ts";
import type { Check, Constraint, ForeignKey, Index } from "./constraints.ts";
import type { CommitOptions, LayoutDefinition } from "./layouts.ts";
import type { MaterializedView } from "./materialized-views.ts";
import type { Partition, Partitioning } from "./partitions.ts";

export interface TableName {
  readonly schema: string;
  readonly name: string;
}

/** A table, or with `partition` its declared partition of that id. */
export interface TablePart extends TableName {
  readonly partition?: number;
}

/** Where a connection's TEMP tables are. */
export const TEMP_SCHEMA = "pg_temp";

/** Hidden columns of a manager's tables. The first two name a row within one snapshot. */
export const FILE_COLUMN = "$file";
export const ROW_COLUMN = "$row";
/** Only in a randomly distributed table: the row's slot, which keeps a rewritten row on its worker. */
export const SLOT_COLUMN = "$slot";

export interface ColumnDefinition {
  readonly name: string;
  readonly type: SqlType;
  readonly notNull?: boolean;
  /** An expression, as SQL. */
  readonly default?: string;
  /** Trino's if absent. */
  readonly defaultDialect?: Dialect;
  /** The sequence that its default draws from, in the same catalog. */
  readonly sequence?: TableName;
  /** An identity column has a `default` and a `sequence` too, which it owns. */
  readonly identity?: "always" | "byDefault";
  /** It is younger than every view of format version 1, so the `*` of such a view leaves it out. */
  readonly wasAdded?: boolean;
  /** A materialized view keeps it for its next refresh. */
  readonly hidden?: boolean;
  readonly comment?: string;
}

interface Clause {
  /** Where the statement has it, for errors. */
  readonly at?: Position;
}

/** Greenplum's rules on keys hold only for a distribution that was written as DISTRIBUTED, which has no origin. */
export type DistributionOrigin = "redshift" | "chosen";

export type Distribution = Clause & { readonly origin?: DistributionOrigin } & (
    | { readonly kind: "hash"; readonly columns: readonly string[] }
    | { readonly kind: "random" | "replicated" | "auto" }
  );

export interface UniqueKey extends Constraint {
  readonly kind: "primaryKey" | "unique";
  /** It comes from CREATE UNIQUE INDEX, so it is listed among the indexes but not among the constraints. */
  readonly isIndex?: boolean;
}

/** What WITH (...) gives a connector that reads its own properties. A number is given as text. */
export type OwnProperties = Readonly<Record<string, string | readonly string[]>>;

export interface TableDefinition {
  readonly columns: readonly ColumnDefinition[];
  readonly keys: readonly UniqueKey[];
  readonly checks?: readonly Check[];
  readonly foreignKeys?: readonly ForeignKey[];
  readonly indexes?: readonly Index[];
  /** Without one, the connector chooses. */
  readonly distribution?: Distribution;
  readonly sortKey: readonly string[];
  readonly partitioning?: Partitioning;
  readonly layouts?: readonly LayoutDefinition[];
  readonly materialized?: MaterializedView;
  readonly properties?: OwnProperties;
  /** Set by `describe`, for a declared partition. It has a `parent` if both are tables. `key` is what it is bounded on. */
  readonly partitionOf?: {
    readonly parent?: TableName & { readonly objectId: number };
    readonly key: readonly string[];
    readonly partition: Partition;
  };
  /** Of a TEMP table. */
  readonly dropsOnCommit?: boolean;
  readonly comment?: string;
}

export interface Destination extends Pick<WriteTarget, "handle" | "placement"> {
  /** For a partitioned table: the same rows and the destination that suits them, given what is estimated of them. */
  fit?(rows: QueryPlan, estimate: RowsEstimate): { readonly rows: QueryPlan; readonly destination: Destination };
}

export interface RowsEstimate {
  readonly rows: number;
  /** For each output. `low` and `high` are as `magnitudeOf` gives them. */
  readonly columns: readonly (
    | { readonly distinct: number; readonly low?: number; readonly high?: number; readonly isGuess?: boolean }
    | undefined
  )[];
}

export interface KeyCandidates {
  /** The written rows, and all that could share a key with them. */
  readonly all: TableMetadata;
  /** The written rows, if they are not all. */
  readonly written?: TableMetadata;
}

/** Each is absent if it has no rows. */
export interface RowsToCheck {
  /** The whole table as it will be. */
  readonly all?: TableMetadata;
  readonly written?: TableMetadata;
}

/** What a key or a unique index keeps apart: the values of `keys`, in the rows where none is NULL and `covers` hold. */
export interface UniqueEntries {
  /** Those of the table that the expressions read, under their own names. */
  readonly columns: readonly Column[];
  readonly keys: readonly Expression[];
  readonly covers: readonly Expression[];
}

export interface PartitionToCheck extends Required<RowsToCheck> {
  readonly table: TableName;
  readonly constraints: Required<Constraints>;
}

/** One statement's change to one table. Nothing shows until `commit`, and `close` always follows. */
/** In the warehouse, a write of fewer rows is one file. Keeping one worker's share of it costs next to nothing. */
export const SMALL_WRITE_ROWS = 200_000;

export interface TableWrite {
  /** The table as it will be. The rows to write have these columns. */
  readonly definition: TableDefinition;
  /** The columns whose values decide where a row is kept. */
  readonly distributionKey: readonly string[];
  /** No UPDATE may change those values. */
  readonly hasFixedKey?: boolean;
  /** Where rows must be to be written. `maxRows` is a true bound, if one is known. */
  placement(maxRows?: number): Destination["placement"];
  /** The same, with a handle for the sink. From here on the write may create files. */
  destination(maxRows?: number): Promise<Destination>;
  /** For a connector that leaves unique keys to Skein. Undefined if the written rows cannot have repeated this one. */
  keyCandidates?(results: readonly WriteResult[], key: UniqueKey): KeyCandidates | undefined;
  /** For a connector that leaves its other constraints to Skein. */
  rowsToCheck?(results: readonly WriteResult[]): RowsToCheck;
  /** The commit is to conflict if another has meanwhile added one of the entries that the written rows have. */
  keepUnique?(entries: UniqueEntries): void;
  /** The same for the written partitions that have constraints of their own. */
  partitionsToCheck?(results: readonly WriteResult[]): readonly PartitionToCheck[];
  commit(results: readonly WriteResult[], options?: CommitOptions): Promise<void>;
  /** Removes whatever was written and not committed. The statement's next read sees the latest commit. */
  close(): Promise<void>;
}

export interface TableLoader {
  /** For a connector that reads the properties of a new table or schema itself: all the names that it takes. */
  readonly tableProperties?: readonly string[];
  readonly schemaProperties?: readonly string[];
  /** With `replace` it may wait for other writers, and the statement's next read then sees what they wrote. */
  create(
    context: StatementContext,
    table: TableName,
    definition: TableDefinition,
    replace: boolean,
  ): Promise<TableWrite>;
  /** `columns` are those that the statement lists. A source with defaults of its own defines the write by just these. */
  insert(context: StatementContext, table: TableName, columns?: readonly string[]): Promise<TableWrite>;
  /** For a connector without a manager: makes the changes that it can, and refuses the others. */
  change?(context: StatementContext, change: CatalogChange): Promise<void>;
  /** These two are as a manager's, for a connector that changes rows but has no transactions. */
  modify?(context: StatementContext, table: TableName): Promise<TableModification>;
  describe?(context: StatementContext, table: TableName): Promise<TableDefinition>;
}

/** Stored rows that the commit removes. If `table` has a SLOT_COLUMN, written rows end with that column too. */
export interface ReplacedRows {
  readonly table: TableMetadata;
  readonly rows: number;
}

/** Where to find the single rows that the commit removes. SLOT_COLUMN means what it does for `ReplacedRows`. */
export interface RemovedRows {
  /** The files that hold them. */
  readonly table: TableMetadata;
  /** Their least and greatest ROW_COLUMN. */
  readonly first: number;
  readonly last: number;
}

/** Rows that the statement sets aside, to read them more than once. They are placed like the table's own. */
export interface Scratch {
  readonly destination: Destination;
  read(results: readonly WriteResult[]): TableMetadata;
  /**
   * Has the commit remove the table's rows that these name by FILE_COLUMN and ROW_COLUMN.
   * Undefined if they name none, and `repeated` if they name one twice.
   */
  remove(results: readonly WriteResult[], mayRepeat: boolean): Promise<RemovedRows | "repeated" | undefined>;
}

export interface TableModification extends TableWrite {
  /** The columns must include the distribution key. In a transaction, the rows of a write that commits last to its end. */
  scratch(columns: readonly ColumnDefinition[], maxRows?: number): Promise<Scratch>;
  /** How many rows the table has. Undefined if only reading them would tell. */
  readonly rowCount: number | undefined;
  /** Has the commit remove all the table's rows. */
  removeAll(): void;
  /** The same, for rows that its transaction goes on to read. */
  takeAll?(): ReplacedRows;
  /** Has the commit remove the rows of this scan that meet the predicates, if that reads none. Gives their number. */
  removeWhere?(scan: Scan, predicates: readonly Expression[]): number | undefined;
}

export interface TableRewrite extends TableWrite {
  /** The rows to write again. Absent when the commit alone makes the change. */
  readonly replaced?: ReplacedRows;
}

export type Constraints = Pick<TableDefinition, "keys" | "checks" | "foreignKeys" | "indexes">;
