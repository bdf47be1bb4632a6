/**
 * What a connector gives Skein. The coordinator uses metadata, statistics and splits; a worker uses the data source.
 * Handles and splits are JSON that only their connector reads.
 */

import type { Caching } from "../config/session-properties.ts";
import type { Constraint } from "../plan/constraint.ts";
import type { SecondLayout, TableLayout } from "../plan/nodes.ts";
import type { Dialect } from "../types/dialect.ts";
import type { Json } from "../types/json.ts";
import type { SqlType } from "../types/sql-type.ts";
import type { Environment, Value } from "../types/values.ts";
import type { Access } from "./access.ts";
import type { CatalogLookups } from "./catalog-lookups.ts";
import type { FileCopies } from "./file-copies.ts";
import type { TableHistory } from "./history.ts";
import type { MaterializedViewState } from "./materialized-views.ts";
import type { Pushdown } from "./pushdown.ts";
import type { SequenceDefinition, SequenceListing } from "./sequences.ts";
import type { Snapshot, SnapshotSource } from "./snapshots.ts";
import type { TableManager } from "./table-manager.ts";
import type { TableLoader } from "./writes.ts";

export interface Connector {
  readonly metadata: Metadata;
  readonly statistics?: Statistics;
  readonly snapshots?: SnapshotSource;
  readonly splits: SplitSource;
  readonly source: DataSource;
  readonly pushdown?: Pushdown;
  readonly sink?: DataSink;
  readonly loader?: TableLoader;
  readonly manager?: TableManager;
  readonly history?: TableHistory;
  readonly copies?: FileCopies;
  /** Within one statement a split gives the same rows each time that it is read, so a lost task can be run again. */
  readonly hasRepeatableSplits?: boolean;
  /** It holds TEMP tables and the system views that a bare name finds. Only the built-in storage sets this. */
  readonly holdsTempTables?: boolean;
  /** Of the built-in storage: other coordinators may serve it too. */
  readonly isShared?: boolean;
  /** Only a connector that has this may have capitals in its names. */
  readonly spellings?: Spellings;
  /** For PostgreSQL's catalog functions. The server adds this to every connector. */
  lookups?(context: StatementContext, withDetails: boolean): Promise<CatalogLookups>;
  /** For storage that all nodes must share: what this node finds there. A worker must find what its coordinator does. */
  probe?(): Promise<readonly string[]>;
  close?(): Promise<void>;
}

/** The statement that a call is made for. */
export interface StatementContext {
  readonly queryId: string;
  readonly environment: Environment;
  /** How many workers the statement runs on. */
  readonly partitions: number;
  /** The transaction that the statement is part of, if the client started one. */
  readonly transactionId?: string;
  /** In a statement that changes something: its kind, such as `INSERT`, for the history of its tables. */
  readonly operation?: string;
  /** How long a write may wait for another to finish. */
  readonly lockTimeoutMs?: number;
  /** The client's connection, if it has a lasting one. */
  readonly connectionId?: string;
  /** What its user may do. Absent where nothing is restricted, and in a task, which the coordinator has checked. */
  readonly access?: Access;
  /** Aborts when the statement ends, for any reason. */
  readonly signal: AbortSignal;
  /** In a task: the same for all of this node's tasks of one attempt at a plan, and aborts when that is over. */
  readonly executionSignal?: AbortSignal;
}

export interface ColumnMetadata {
  /** In lower case, unless the connector has `spellings`. */
  readonly name: string;
  readonly type: SqlType;
  readonly comment?: string;
  readonly notNull?: boolean;
  /** An expression, as SQL. */
  readonly default?: string;
  /** Trino's if absent. */
  readonly defaultDialect?: Dialect;
  /** It is younger than every view of format version 1. */
  readonly wasAdded?: boolean;
  /** Left out of `*` and of DESCRIBE. */
  readonly hidden?: boolean;
  /** Another name that queries may use. */
  readonly alias?: string;
  /** Why the column cannot be read. A query that uses it fails with this reason. */
  readonly unreadable?: string;
}

export interface TableMetadata {
  readonly kind: "table";
  readonly columns: readonly ColumnMetadata[];
  readonly handle: Json;
  readonly layout?: TableLayout;
  readonly sortKey?: readonly string[];
  /** Its second layouts that are complete in the version that is read. */
  readonly layouts?: readonly SecondLayout[];
  /** Its columns, where it is enforced. */
  readonly primaryKey?: readonly string[];
  readonly materialized?: MaterializedViewState;
  /** Set for a sequence, whose one row is its state. */
  readonly sequence?: SequenceDefinition;
  readonly comment?: string;
  /** For a table that answers to several names, the one that access rules always go by. */
  readonly usualName?: string;
  /** A scan that is limited to some of their values skips whole partitions. */
  readonly partitionColumns?: readonly string[];
  /** Its rows are in declared partitions, which PostgreSQL's ONLY would leave out. */
  readonly hasChildren?: boolean;
  /** Set for a declared partition: the table that holds its rows. A user needs each right on both. */
  readonly partitionOf?: { readonly schema: string; readonly name: string };
  /** The user may see its columns, but not read it. */
  readonly deniesRows?: boolean;
}

export interface ViewMetadata {
  readonly kind: "view";
  readonly columns: readonly ColumnMetadata[];
  /** What the query itself called them. Once it gives other names, its `*` stands for other columns. */
  readonly queryNames: readonly (string | null)[];
  readonly sql: string;
  /** Of its SQL; Trino's if absent. */
  readonly dialect?: Dialect;
  /** Where the view's unqualified names are looked up. */
  readonly catalog: string | undefined;
  readonly schema: string | undefined;
  /** In place of `schema`: the schemas of its creator's search path that existed then. */
  readonly searchPath?: readonly string[];
  readonly comment?: string;
  /** The user with whose rights its query runs. Without one (SECURITY INVOKER), that is whoever reads it. */
  readonly owner?: string;
  readonly deniesRows?: boolean;
  /** The tables and views that its text names. A view of format version 1 has none. */
  readonly dependencies?: readonly ViewDependency[];
  /** It follows those of its own catalog through renames, and keeps them from being dropped. Otherwise it goes by name. */
  readonly isBound?: boolean;
  /** WITH NO SCHEMA BINDING: not even CASCADE drops it. */
  readonly isLateBound?: boolean;
}

export interface ViewDependency {
  /** The name in the view's text. */
  readonly written: readonly string[];
  readonly catalog: string;
  readonly schema: string;
  readonly name: string;
  /** Those that it had when the view was created. `written` is what it was called then. */
  readonly columns: readonly { readonly name: string; readonly written: string; readonly isUsed: boolean }[];
}

/** The stored names that equal the given ones but for case. */
export interface Spellings {
  ofSchema(context: StatementContext, schema: string): Promise<readonly string[]>;
  ofTable(context: StatementContext, schema: string, table: string): Promise<readonly string[]>;
}

/** What FOR VERSION AS OF or FOR TIMESTAMP AS OF asks for. */
export type TableVersion =
  /** A whole number, as text, since it may not fit a double. */
  | { readonly kind: "number"; readonly number: string }
  /** A branch or tag. PostgreSQL's drivers also send numbers this way. */
  | { readonly kind: "name"; readonly name: string }
  /** Milliseconds since 1970, rounded down, and not in the future. It stands for the last commit up to then. */
  | { readonly kind: "time"; readonly time: number };

/** All names are in lower case, unless the connector has `spellings`. */
export interface Metadata {
  listSchemas(context: StatementContext): Promise<readonly string[]>;
  /** Undefined if there is no such schema. */
  listTables(context: StatementContext, schema: string): Promise<readonly TableListing[] | undefined>;
  getTable(context: StatementContext, schema: string, table: string): Promise<TableMetadata | ViewMetadata | undefined>;
  /** The table as it was, with the columns that it had. Undefined if it keeps no history. Throws if it lacks that version. */
  getTableAt?(
    context: StatementContext,
    schema: string,
    table: string,
    version: TableVersion,
  ): Promise<TableMetadata | undefined>;
  /** `listTables` leaves these out. */
  listSequences?(context: StatementContext, schema: string): Promise<readonly SequenceListing[]>;
}

export interface TableListing {
  readonly name: string;
  readonly kind: "table" | "view";
  /** These are given only where they cost nothing to find. */
  readonly objectId?: number;
  readonly bytes?: number;
  /** Of its second layouts, which `bytes` leaves out. */
  readonly layoutBytes?: number;
  readonly rows?: number;
  /** Given where a description is cheap too: the same object for as long as the table is unchanged. */
  readonly version?: object;
}

/** Whatever is unknown is left out. */
export interface ColumnStatistics {
  readonly distinctValues?: number;
  readonly nullFraction?: number;
  /** Certain, not an estimate: the optimizer drops tests for NULL on the strength of it. */
  readonly isNeverNull?: boolean;
  /** True bounds of every value, not estimates. */
  readonly min?: Value;
  readonly max?: Value;
  /** Uncompressed bytes of a value, for types whose size varies. */
  readonly averageSize?: number;
  readonly mostCommon?: readonly { readonly value: Value; readonly fraction: number }[];
}

/** Tells for how long the observed sizes of a table's subplans hold. Its layout and its compaction must not show here. */
export interface DataVersion {
  /** Whatever was observed under another id is void. */
  readonly id: string;
  /** If the id outlasts writes: how many rows they have deleted or updated so far. */
  readonly removedRows?: number;
}

export interface TableStatistics {
  readonly rows: number;
  /** Without it, nothing is learned of the table. */
  readonly version?: DataVersion;
  readonly columns: ReadonlyMap<string, ColumnStatistics>;
  /** The size of its files, with all their columns. */
  readonly storedBytes?: number;
  /** Enforced: no two rows agree on all the columns of one of these, unless they have a NULL there. Answers rest on it. */
  readonly uniqueKeys?: readonly (readonly string[])[];
}

export interface Statistics {
  /** `columns` are those that the caller needs. */
  tableStatistics(
    context: StatementContext,
    handle: Json,
    columns: readonly string[],
  ): Promise<TableStatistics | undefined>;
  /** By column: the bytes that a row takes in the table's files. It reads a sample, so it is not for planning. */
  storedWidths?(context: StatementContext, handle: Json): Promise<ReadonlyMap<string, number>>;
}

export interface Split {
  readonly data: Json;
  /** Its share of the work, in any unit that the table's splits have in common. */
  readonly weight: number;
  /** About how many rows it has. Only splits that say so are dealt out to more tasks than there are workers. */
  readonly rows?: number;
  /** The partition that must read it. Without one, the scheduler chooses. */
  readonly partition?: number;
}

export interface SplitSource {
  splits(
    context: StatementContext,
    handle: Json,
    constraint: Constraint,
    snapshot?: Snapshot,
    /** Those that the scan reads. */
    fields?: readonly string[],
  ): Promise<readonly Split[]>;
  /** For an inline table: at least the values that the field has within the constraint, if they are cheap to find. */
  valuesOf?(
    context: StatementContext,
    handle: Json,
    constraint: Constraint,
    field: string,
  ): Promise<readonly Value[] | undefined>;
  /** A split as two, the first of about this many rows; undefined if it cannot be cut. It lets a result start early. */
  divide?(handle: Json, split: Split, rows: number): readonly [Split, Split] | undefined;
}

export interface ScanRequest {
  readonly handle: Json;
  /** There is at least one. */
  readonly splits: readonly Json[];
  readonly fields: readonly { readonly name: string; readonly type: SqlType }[];
  readonly partition: number;
  readonly caching: Caching;
}

/** Rows as kernel SQL: `SELECT columns FROM from WHERE where`. */
export interface SourceRelation {
  readonly from: string;
  /** One for each field asked for, in its type's kernel representation. */
  readonly columns: readonly string[];
  readonly where?: string;
}

export interface DataSource {
  /** The scan reads all the rows of all the relations. */
  open(context: StatementContext, request: ScanRequest): Promise<readonly SourceRelation[]>;
  /** Called when reading has ended, well or not: throws if the data changed meanwhile. */
  verify?(context: StatementContext, request: ScanRequest): Promise<void>;
  /** Called when reading failed and the kernel did not say where: throws an error that names the place, if it can. */
  diagnose?(context: StatementContext, request: ScanRequest): Promise<void>;
}

export interface WriteRequest {
  /** The handle of the plan's write target. */
  readonly handle: Json;
  /** A kernel query for this task's rows. Its columns are `f0`, `f1`, ... A second run may give other rows. */
  readonly rows: string;
  readonly types: readonly SqlType[];
  /** An estimate of a row's size. */
  readonly rowBytes?: number;
  readonly partition: number;
}

export interface WriteResult {
  readonly rows: number;
  /** What the coordinator needs to commit the rows. Nothing may be visible until it does. */
  readonly written: Json;
  /** The coordinator sets it if no task of the statement has failed or been stopped, so that none has left files behind. */
  readonly isOnlyAttempt?: boolean;
}

/** Runs on a worker, once for each task of a write. A task may be attempted twice; only one result is committed. */
export interface DataSink {
  write(context: StatementContext, request: WriteRequest): Promise<WriteResult>;
}
