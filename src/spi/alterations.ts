/** The changes of definitions that a connector is asked for. */

import type { Dialect } from "../types/dialect.ts";
import type { ViewMetadata } from "./connector.ts";
import type { Check } from "./constraints.ts";
import type { Partition, PartitionField } from "./partitions.ts";
import type { SequenceDefinition } from "./sequences.ts";
import type { ColumnDefinition, Constraints, Distribution, OwnProperties, TableName, TablePart } from "./writes.ts";

/** What becomes of the views and foreign keys that depend on something that is dropped. */
export interface Dependents {
  /** `leave`: a view stays, and fails when it is read. */
  readonly action: "refuse" | "drop" | "leave";
  /** Called for each that is dropped or refused for, which is `relation` or a part of it. It may throw. */
  onFound(relation: TableName, description: string): void;
}

/** A change to the declared partitions directly under a table, or under its partition `parent`. */
export interface PartitionChange {
  readonly kind: "changePartitions";
  readonly parent?: number;
  readonly drop?: number;
  readonly add?: readonly Partition[];
  readonly rename?: Pick<Partition, "id" | "name">;
  /** The rows of the dropped partition, and those of the default that belong in a new one, move to where they belong. */
  readonly movesRows?: boolean;
  /** The table that becomes the one added partition. It loses its own rows. */
  readonly attaches?: TableName;
  /** The dropped partition's table stays, without rows. */
  readonly detaches?: boolean;
  readonly dependents?: Dependents;
}

export type Alteration =
  | { readonly kind: "addColumn"; readonly column: ColumnDefinition }
  | { readonly kind: "dropColumn"; readonly column: string; readonly dependents?: Dependents }
  | {
      readonly kind: "changeColumn";
      readonly column: string;
      readonly to: Partial<Omit<ColumnDefinition, "name">>;
      /** Its values are computed anew. */
      readonly rewrites?: boolean;
    }
  | { readonly kind: "addConstraints"; readonly constraints: Constraints }
  /** These two also find an index. */
  | { readonly kind: "dropConstraint"; readonly name: string; readonly dependents: Dependents }
  | {
      readonly kind: "changeConstraint";
      readonly name: string;
      readonly to: Partial<Pick<Check, "name" | "comment" | "notValid">>;
    }
  /** With no fields, the table is no longer partitioned. */
  | { readonly kind: "partition"; readonly fields: readonly PartitionField[] }
  | PartitionChange
  /** With no columns, the table has no sort key, and its rows stay as they are. */
  | { readonly kind: "sort"; readonly columns: readonly string[] }
  | { readonly kind: "distribute"; readonly distribution?: Distribution; readonly reorganize: boolean };

/** A change that touches no rows. */
export type CatalogChange =
  | { readonly kind: "createSchema"; readonly schema: string; readonly properties?: OwnProperties }
  | {
      readonly kind: "dropSchema";
      readonly schema: string;
      readonly cascade: boolean;
      readonly dependents?: Dependents;
    }
  | { readonly kind: "renameSchema"; readonly schema: string; readonly to: string }
  | { readonly kind: "createView"; readonly table: TableName; readonly view: ViewMetadata; readonly replace: boolean }
  | { readonly kind: "createSequence"; readonly table: TableName; readonly sequence: SequenceDefinition }
  /** With `restart`, that is its next value. */
  | {
      readonly kind: "alterSequence";
      readonly table: TableName;
      readonly sequence: SequenceDefinition;
      readonly restart?: string;
    }
  /** The relations of `along` are dropped with it, so that they may depend on each other. */
  | {
      readonly kind: "drop";
      readonly table: TableName;
      readonly along?: readonly TableName[];
      /** Their history ends with them. Only for a connector with a `history`. */
      readonly purges?: boolean;
      readonly dependents?: Dependents;
    }
  /** Of two concurrent transactions that make this change to one table, the second to commit fails. */
  | { readonly kind: "countTruncation"; readonly table: TablePart }
  | { readonly kind: "dropLayout"; readonly table: TableName; readonly name: string }
  | { readonly kind: "rename"; readonly table: TableName; readonly to: TableName }
  | {
      readonly kind: "renameColumn";
      readonly table: TableName;
      readonly column: string;
      readonly to: string;
      /** Gives an expression of the table's, such as that of a check, with the new name. */
      readonly rewrite?: (sql: string, dialect: Dialect) => string;
    }
  | { readonly kind: "comment"; readonly table: TableName; readonly column?: string; readonly comment?: string };
