/** What a connector with transactions gives beyond CREATE TABLE and INSERT. */

import type { Alteration, CatalogChange } from "./alterations.ts";
import type { StatementContext } from "./connector.ts";
import type { CopyRows, LayoutDefinition } from "./layouts.ts";
import type { ViewRefresh } from "./materialized-views.ts";
import type { SequenceValues } from "./sequences.ts";
import type { TableDefinition, TableModification, TableName, TablePart, TableRewrite } from "./writes.ts";

/** The rows that a table has now, or also any that might be added. */
export type LockScope = "rows" | "table";

/** `due`: the next step that is worth its cost. `all`: whatever gains anything, at once. */
export type CompactionEffort = "due" | "all";

export interface TableManager {
  readonly sequences: SequenceValues;
  /** The table that has an index or a key of this name. */
  tableOfIndex(context: StatementContext, index: TableName): Promise<TableName | undefined>;
  /** The tables with a foreign key to this one. */
  referencingTables(context: StatementContext, table: TableName): Promise<TableName[]>;
  /**
   * Outside a transaction, makes all the changes that `work` makes with the context that it is given, or none. The
   * other writers of `table` wait meanwhile.
   */
  atomically<T>(
    context: StatementContext,
    work: (context: StatementContext) => Promise<T>,
    table?: TableName,
  ): Promise<T>;
  describe(context: StatementContext, table: TableName): Promise<TableDefinition>;
  change(context: StatementContext, change: CatalogChange): Promise<void>;
  modify(context: StatementContext, table: TablePart): Promise<TableModification>;
  refresh(context: StatementContext, view: TableName): Promise<ViewRefresh>;
  alter(context: StatementContext, table: TableName, alteration: Alteration): Promise<TableRewrite>;
  /** The change of layout that the table has grown into, if any. It never waits for a writer. */
  maintain(context: StatementContext, table: TableName): Promise<TableRewrite | undefined>;
  /** Builds a second layout, while the table is read and written. */
  addLayout(context: StatementContext, table: TableName, layout: LayoutDefinition, copyRows: CopyRows): Promise<void>;
  /**
   * The rewrites that would make the table and its layouts faster to scan. Each must be closed before the next is
   * taken. Where a user's write might conflict, one of these does.
   */
  compact(context: StatementContext, table: TableName, effort: CompactionEffort): AsyncIterable<TableRewrite>;
  /**
   * Waits for other writes to these tables, and keeps new ones waiting until the context's transaction ends. With a
   * scope, that transaction cannot commit after another has changed what the scope covers.
   */
  lock(context: StatementContext, tables: readonly TableName[], scope?: LockScope): Promise<void>;
  /** A transaction begins with the first statement that carries its id. If the commit fails, it is rolled back. */
  endTransaction(transactionId: string, outcome: "commit" | "rollback"): Promise<void>;
  /** Resolves with the function that undoes what the transaction does from here on. It may be called more than once. */
  savepoint(transactionId: string): Promise<() => Promise<void>>;
  /** Drops the connection's TEMP tables. */
  endConnection(connectionId: string): Promise<void>;
}
