import type { Json } from "../types/json.ts";
import type { SqlType } from "../types/sql-type.ts";
import type { Column, Expression } from "./expression.ts";

/**
 * Names a connector's own way to map keys to partitions, in place of Skein's. Rows meet only those that were placed by
 * a hash of the same name, and no exchange can place rows by it.
 */
export type ForeignHash = string;

/** Where a table's rows are. Without a layout they can be read on any worker, each split once. */
export type TableLayout =
  | { readonly kind: "hashed"; readonly columns: readonly string[]; readonly hash?: ForeignHash }
  | { readonly kind: "replicated" }
  /** Its one split carries its rows, so the coordinator can read it without a worker. */
  | { readonly kind: "inline" };

/**
 * Another copy of some columns of a table, placed or sorted in another way. A scan of its handle gives exactly the
 * table's rows, under the same field names.
 */
export interface SecondLayout {
  readonly name: string;
  readonly handle: Json;
  readonly columns: readonly string[];
  readonly layout?: TableLayout;
  readonly sortKey: readonly string[];
}

/** A value that one position of the hash key equals. `scattered`: after an outer join, its NULLs are on any worker. */
export interface HashKey {
  readonly value: Expression;
  readonly scattered: boolean;
}

/** Where a node's rows are: in one task, in every task, wherever their keys' hash says, or anywhere. */
export type Distribution =
  | { readonly kind: "single" | "replicated" | "arbitrary" }
  | { readonly kind: "hashed"; readonly keys: readonly (readonly HashKey[])[]; readonly hash?: ForeignHash };

export interface TableReference {
  readonly catalog: string;
  readonly schema: string;
  readonly name: string;
  /** The connector's own description of what to read. */
  readonly handle: Json;
  readonly layout?: TableLayout;
  readonly sortKey?: readonly string[];
  /** Set where `handle`, `layout` and `sortKey` are those of a second layout. Statistics go by the table's handle. */
  readonly secondLayout?: { readonly name: string; readonly tableHandle: Json };
  /** The fields by which it is partitioned. */
  readonly partitionColumns?: readonly string[];
  /** The work that the connector has taken over, for display. */
  readonly description?: string;
}

/** What is certain of a table's rows, by field name. */
export interface TableGuarantees {
  /** No two rows agree on all the fields of one of these, unless they have a NULL there. */
  readonly uniqueKeys: readonly (readonly string[])[];
  readonly notNull: readonly string[];
}

export interface Scan {
  readonly kind: "scan";
  /** Splits are assigned by this id. */
  readonly id: number;
  readonly table: TableReference;
  readonly fields: readonly { readonly column: Column; readonly field: string }[];
  /** The optimizer takes these from the table's statistics, unless they are set already. */
  readonly guarantees?: TableGuarantees;
  /** What it may read in place of the table, until the optimizer has chosen. */
  readonly layouts?: readonly SecondLayout[];
}

export interface Values {
  readonly kind: "values";
  readonly columns: readonly Column[];
  readonly rows: readonly (readonly Expression[])[];
}

/** A predicate that may fail sees only the rows that pass the predicates before it. */
export interface Filter {
  readonly kind: "filter";
  readonly input: PlanNode;
  readonly predicates: readonly Expression[];
}

export interface Assignment {
  readonly column: Column;
  readonly value: Expression;
}

/** Its output is its assignments alone; a column passes through by being assigned to itself. */
export interface Project {
  readonly kind: "project";
  readonly input: PlanNode;
  readonly assignments: readonly Assignment[];
}

/**
 * `semi` and `anti` keep left rows with and without a match, and `right_semi` and `right_anti` right rows. `mark` keeps
 * every left row and adds whether it has a match, which is never NULL.
 */
export type JoinType = "inner" | "left" | "right" | "full" | "semi" | "anti" | "right_semi" | "right_anti" | "mark";

export type JoinDistribution = "colocated" | "replicated" | "repartitioned";

/** The left input is the probe side, and the right one the build side. */
export interface Join {
  readonly kind: "join";
  readonly type: JoinType;
  readonly left: PlanNode;
  readonly right: PlanNode;
  readonly conditions: readonly Expression[];
  readonly mark?: Column;
  /** The right input may read the left's columns. Decorrelation, the first phase, removes this. */
  readonly dependent?: boolean;
  readonly placement?: { readonly distribution: JoinDistribution; readonly reason: string };
  /** The position of the key by which the kernel is to filter the probe side's scan, where it would not by itself. */
  readonly filteringKey?: number;
  /** What was decided about it while the query ran, for EXPLAIN ANALYZE. */
  readonly revisions?: readonly string[];
}

export interface SortKey {
  readonly value: Expression;
  readonly descending: boolean;
  readonly nullsFirst: boolean;
}

/** `partial` turns rows into a state, `intermediate` merges states, and `final` merges and finishes them. */
export type AggregateStep = "single" | "partial" | "intermediate" | "final";

export interface FunctionUse {
  readonly output: Column;
  readonly name: string;
  readonly overload: number;
  /** It has a few hundred results at most. */
  readonly fewRows?: boolean;
  readonly args: readonly Expression[];
  readonly filter?: Expression;
}

export interface AggregateCall extends FunctionUse {
  readonly step: AggregateStep;
  /** The function's own argument types; after a partial step, `args` is the state. */
  readonly argumentTypes: readonly SqlType[];
  readonly distinct: boolean;
  readonly orderBy: readonly SortKey[];
}

/** Without keys it gives exactly one row. Without calls it is DISTINCT. */
export interface Aggregate {
  readonly kind: "aggregate";
  readonly input: PlanNode;
  readonly keys: readonly Column[];
  readonly calls: readonly AggregateCall[];
  /** Its groups are merged again later, so it can run wherever its rows are. */
  readonly partial?: boolean;
  /** Its input comes from its own partial step. */
  readonly merging?: boolean;
  /** Why its rows are gathered on one worker, for EXPLAIN. */
  readonly gathered?: string;
}

export type FrameBound =
  | { readonly kind: "unboundedPreceding" | "currentRow" | "unboundedFollowing" }
  | { readonly kind: "preceding" | "following"; readonly offset: Expression };

export interface Frame {
  readonly unit: "rows" | "range" | "groups";
  readonly start: FrameBound;
  readonly end: FrameBound;
  readonly exclusion?: "current row" | "group" | "ties";
}

export interface WindowCall extends FunctionUse {
  readonly orderBy: readonly SortKey[];
  readonly frame?: Frame;
  readonly ignoreNulls?: boolean;
}

export interface Window {
  readonly kind: "window";
  readonly input: PlanNode;
  readonly partitionBy: readonly Expression[];
  readonly calls: readonly WindowCall[];
  /** Each task computes it over its own rows alone, as when a filter is to drop some of them early. */
  readonly partial?: boolean;
  /** Why its rows are gathered on one worker, for EXPLAIN. */
  readonly gathered?: string;
}

/**
 * Adds a number that never falls along the order, and that cuts the rows into about equal ranges, one for each worker.
 * It becomes a projection once a sample has given the bounds.
 */
export interface RangeNumbering {
  readonly kind: "ranges";
  readonly input: PlanNode;
  readonly orderBy: readonly SortKey[];
  readonly column: Column;
  /** Rows that tie may get different numbers. */
  readonly spreadsTies: boolean;
}

/** With `orderBy` it is a top-N. It chooses rows; only the query's own ORDER BY orders them. */
export interface Limit {
  readonly kind: "limit";
  readonly input: PlanNode;
  readonly orderBy: readonly SortKey[];
  readonly offset: number;
  readonly count?: number;
  /** Another limit follows, so each worker may apply this one to its own rows. */
  readonly partial?: boolean;
  /** Each worker has applied it to its own rows. */
  readonly merging?: boolean;
}

/** UNION ALL. Each branch names the columns of its input that feed `columns`, in order. */
export interface Union {
  readonly kind: "union";
  readonly columns: readonly Column[];
  readonly branches: readonly { readonly input: PlanNode; readonly columns: readonly Column[] }[];
}

/**
 * The rows of its first branch, and then those of the second, the step, again and again until that gives none. It runs
 * in one task.
 */
export interface Recursion {
  readonly kind: "recursion";
  readonly id: number;
  readonly columns: readonly Column[];
  readonly branches: Union["branches"];
  /** A row that it has given before is dropped, and so is not followed again. */
  readonly distinct: boolean;
}

/** In the step of a recursion: the rows that the last round gave, with all the recursion's columns in their order. */
export interface WorkingTable {
  readonly kind: "workingTable";
  readonly recursion: number;
  readonly columns: readonly Column[];
}

/** Repeats each row for the elements of its arrays, side by side; shorter arrays give NULL. */
export interface Unnest {
  readonly kind: "unnest";
  readonly input: PlanNode;
  /** Each column gets the elements of the array `value`. */
  readonly elements: readonly Assignment[];
  readonly ordinality?: Column;
  /** A row without elements is kept once. */
  readonly outer: boolean;
}

/** Reads a shared subplan, which runs once. Each field renames one of its columns. */
export interface Reference {
  readonly kind: "reference";
  readonly shared: number;
  readonly fields: readonly { readonly column: Column; readonly source: Column }[];
  /** That of the shared subplan, over its own columns. Known once exchanges are placed. */
  readonly distribution?: Distribution;
}

export interface Exchange {
  readonly kind: "exchange";
  readonly input: PlanNode;
  readonly type: "gather" | "repartition" | "broadcast";
  /** What a repartition hashes; without keys it deals rows out evenly. */
  readonly keys: readonly Expression[];
  /** Set where a repartition deals them out by ranges of this order. */
  readonly order?: readonly SortKey[];
}

/** Reads the pieces that a stage wrote. */
export interface Remote {
  readonly kind: "remote";
  readonly stage: number;
  readonly fields: Reference["fields"];
  /** That of the pieces, over the stage's own columns. */
  readonly distribution: Distribution;
  /**
   * Which pieces a task reads. `own`: those of its partition. `gather`, `broadcast`, and `merged` for a skipped
   * repartition: all. `slices` and `copies`: its own, and a share or the whole of each `hot` partition.
   */
  readonly delivery: "own" | "gather" | "broadcast" | "merged" | "slices" | "copies";
  readonly hot?: readonly number[];
}

export type PlanNode =
  | Scan
  | Values
  | Filter
  | Project
  | Join
  | Aggregate
  | Window
  | RangeNumbering
  | Limit
  | Union
  | Recursion
  | WorkingTable
  | Unnest
  | Reference
  | Exchange
  | Remote;

/** A table that takes a plan's rows in place of the client. */
export interface WriteTarget {
  readonly catalog: string;
  /** For display. */
  readonly table: string;
  readonly handle: Json;
  /**
   * `hashed`: rows meet by the outputs at these positions. `single`: one task writes. `coordinator`: one task writes, in
   * the process that commits. `anywhere`: rows stay put.
   */
  readonly placement:
    | { readonly kind: "hashed"; readonly outputs: readonly number[] }
    | { readonly kind: "single" | "coordinator" | "anywhere" };
}

export interface QueryPlan {
  readonly root: PlanNode;
  readonly outputs: readonly { readonly name: string; readonly column: Column; readonly isComputed?: boolean }[];
  /** Only a target that is not hashed can have one. */
  readonly orderBy: readonly SortKey[];
  /** By id; each comes after those that it reads. */
  readonly shared: ReadonlyMap<number, PlanNode>;
  readonly target?: WriteTarget;
}
