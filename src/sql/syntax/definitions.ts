import type { SqlType } from "../../types/sql-type.ts";
import type { Identity, KeptExpression, SequenceClauses, TableConstraint } from "./constraints.ts";
import type { Expression } from "./expressions.ts";
import type { HistoryStatement } from "./history.ts";
import type { Located, QualifiedName } from "./names.ts";
import type { PartitionAction, PartitionBy, PartitionOf } from "./partitions.ts";
import type { Query } from "./queries.ts";

/** The statements that create, change and drop schemas, tables, views, indexes and sequences. */
export type Definition =
  | CreateSchema
  | DropSchema
  | RenameSchema
  | CreateTable
  | CreateTableAs
  | CreateView
  | CreateMaterializedView
  | RefreshMaterializedView
  | CreateIndex
  | CreateSequence
  | AlterSequence
  | Unneeded
  | Drop
  | Truncate
  | HistoryStatement
  | AlterTable
  | Comment;

export interface TableProperty extends Located {
  readonly name: string;
  readonly value: Expression;
}

export interface CreateSchema extends Located {
  readonly kind: "createSchema";
  readonly name: QualifiedName;
  readonly ifNotExists: boolean;
  readonly owner?: string;
  readonly properties: readonly TableProperty[];
}

export interface DropSchema extends Located {
  readonly kind: "dropSchema";
  readonly names: readonly QualifiedName[];
  readonly ifExists: boolean;
  readonly cascade: boolean;
}

export interface RenameSchema extends Located {
  readonly kind: "renameSchema";
  readonly name: QualifiedName;
  readonly to: string;
}

export type DistributedClause = Located &
  ({ readonly kind: "hash"; readonly columns: readonly string[] } | { readonly kind: "random" | "replicated" });

/** Greenplum's DISTRIBUTED clause, or Redshift's DISTSTYLE and DISTKEY. */
export type DistributionClause = (DistributedClause | (Located & { readonly kind: "auto" })) & {
  readonly origin?: "redshift";
};

/** A second layout of a table. */
export interface LayoutClause extends Located {
  readonly name: string;
  readonly columns?: readonly string[];
  readonly distribution: DistributedClause;
  readonly sortKey: readonly string[];
}

export interface ColumnDefinition extends Located {
  readonly name: string;
  readonly type: SqlType;
  /** Whether NOT NULL was written; a primary key does not set it. */
  readonly notNull: boolean;
  readonly default?: KeptExpression;
  /** `serial` and its kin. */
  readonly isSerial?: boolean;
  readonly identity?: Identity;
  readonly comment?: string;
}

/** `(LIKE t INCLUDING ...)`, which stands before the column at `position`. */
export interface LikeClause {
  readonly kind: "table";
  readonly name: QualifiedName;
  readonly position: number;
  readonly including: readonly string[];
}

export interface TableOptions {
  readonly comment?: string;
  readonly properties: readonly TableProperty[];
  readonly distribution?: DistributionClause;
  readonly sortKey?: readonly string[];
  readonly partitionBy?: PartitionBy;
  readonly layouts?: readonly LayoutClause[];
  readonly dropsOnCommit?: boolean;
  /** The options that make no difference here, by name. */
  readonly ignored?: readonly string[];
}

interface NewTable extends Located, TableOptions {
  readonly name: QualifiedName;
  readonly orReplace: boolean;
  readonly temporary: boolean;
  readonly ifNotExists: boolean;
}

export interface CreateTable extends NewTable {
  readonly kind: "createTable";
  readonly columns: readonly ColumnDefinition[];
  /** Those written on a column too. */
  readonly constraints: readonly TableConstraint[];
  readonly likes?: readonly LikeClause[];
  /** Its parent is also its one model in `likes`. */
  readonly partitionOf?: PartitionOf;
}

export interface CreateTableAs extends NewTable {
  readonly kind: "createTableAs";
  readonly columnNames?: readonly string[];
  readonly query: Query;
  readonly withData: boolean;
}

export interface CreateView extends Located {
  readonly kind: "createView";
  readonly name: QualifiedName;
  readonly orReplace: boolean;
  readonly columnNames?: readonly string[];
  readonly comment?: string;
  readonly security?: "definer" | "invoker";
  readonly query: Query;
  readonly queryText: string;
  /** Redshift's WITH NO SCHEMA BINDING. */
  readonly isLateBound?: boolean;
}

export interface CreateMaterializedView extends Omit<CreateTableAs, "kind"> {
  readonly kind: "createMaterializedView";
  readonly queryText: string;
}

export interface RefreshMaterializedView extends Located {
  readonly kind: "refreshMaterializedView";
  readonly name: QualifiedName;
  readonly isConcurrent: boolean;
  readonly withData: boolean;
}

export interface CreateIndex extends Located {
  readonly kind: "createIndex";
  readonly name?: string;
  readonly table: QualifiedName;
  readonly ifNotExists: boolean;
  readonly isUnique: boolean;
  readonly method: string;
  /** These stay text: an index that is not unique may use what Skein cannot read. */
  readonly elements: readonly { readonly sql: string; readonly options?: string; readonly column?: string }[];
  readonly where?: string;
}

export interface CreateSequence extends Located {
  readonly kind: "createSequence";
  readonly name: QualifiedName;
  readonly temporary: boolean;
  readonly ifNotExists: boolean;
  readonly options: SequenceClauses;
}

export interface AlterSequence extends Located {
  readonly kind: "alterSequence";
  readonly name: QualifiedName;
  readonly ifExists: boolean;
  readonly options: SequenceClauses;
}

/** A statement that other engines need and Skein does not, such as REINDEX. */
export interface Unneeded extends Located {
  readonly kind: "unneeded";
  /** What clients are told has run. */
  readonly command: string;
  readonly notice: string;
  /** They must exist all the same. */
  readonly tables: readonly QualifiedName[];
}

export type ObjectKind = "table" | "view" | "materialized view" | "sequence" | "index";

export interface Drop extends Located {
  readonly kind: "drop";
  readonly target: ObjectKind;
  readonly names: readonly QualifiedName[];
  readonly ifExists: boolean;
  readonly cascade: boolean;
  /** The tables' history goes too. */
  readonly purges?: boolean;
}

export interface Truncate extends Located {
  readonly kind: "truncate";
  readonly names: readonly QualifiedName[];
  readonly restartsIdentity: boolean;
  readonly cascade: boolean;
}

/** Also of a view, a sequence or an index, which take few of the changes. */
export interface AlterTable extends Located {
  readonly kind: "alterTable";
  readonly target: ObjectKind;
  readonly name: QualifiedName;
  readonly ifExists: boolean;
  readonly changes: readonly TableChange[];
}

export type ColumnChange =
  | { readonly kind: "setType"; readonly type: SqlType; readonly using?: Expression }
  | { readonly kind: "setDefault"; readonly default?: KeptExpression }
  | { readonly kind: "setNotNull"; readonly notNull: boolean }
  | { readonly kind: "addIdentity"; readonly identity: Identity }
  | { readonly kind: "setIdentity"; readonly when?: Identity["when"]; readonly options: SequenceClauses }
  | { readonly kind: "dropIdentity"; readonly ifExists: boolean };

export type TableChange = Located &
  (
    | { readonly kind: "rename"; readonly to: QualifiedName }
    | { readonly kind: "setSchema"; readonly schema: string }
    | {
        readonly kind: "addColumn";
        readonly column: ColumnDefinition;
        readonly constraints: readonly TableConstraint[];
        readonly ifNotExists: boolean;
      }
    | { readonly kind: "dropColumn"; readonly column: string; readonly ifExists: boolean; readonly cascade: boolean }
    | { readonly kind: "renameColumn"; readonly column: string; readonly to: string; readonly ifExists: boolean }
    | { readonly kind: "alterColumn"; readonly column: string; readonly change: ColumnChange }
    | { readonly kind: "addConstraint"; readonly constraint: TableConstraint }
    | { readonly kind: "dropConstraint"; readonly name: string; readonly ifExists: boolean; readonly cascade: boolean }
    | { readonly kind: "renameConstraint"; readonly name: string; readonly to: string }
    | { readonly kind: "validateConstraint"; readonly name: string }
    /** `SET WITH (REORGANIZE=true)` alone has no distribution: it rewrites the table under the one it has. */
    | { readonly kind: "setDistribution"; readonly distribution?: DistributionClause; readonly reorganize: boolean }
    | { readonly kind: "setSortKey"; readonly columns: readonly string[] }
    | { readonly kind: "setProperties"; readonly properties: readonly TableProperty[] }
    | { readonly kind: "changePartitions"; readonly action: PartitionAction }
    | { readonly kind: "addLayout"; readonly layout: LayoutClause; readonly ifNotExists: boolean }
    | { readonly kind: "dropLayout"; readonly name: string; readonly ifExists: boolean }
    | { readonly kind: "optimize" }
    | { readonly kind: "ignored"; readonly what: string }
  );

export interface Comment extends Located {
  readonly kind: "comment";
  readonly target: ObjectKind | "column" | "constraint";
  /** For a column or a constraint, the last part is its name, after that of its table. */
  readonly name: QualifiedName;
  /** Absent for IS NULL. */
  readonly comment?: string;
}
