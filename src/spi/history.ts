/** What the coordinator asks of a connector that keeps its tables' past. `Metadata.getTableAt` reads that past. */

import type { Json } from "../types/json.ts";
import type { Dependents } from "./alterations.ts";
import type { StatementContext, TableMetadata, TableVersion } from "./connector.ts";
import type { TableName, TableRewrite } from "./writes.ts";

export interface Erasure {
  /** A table without rows. Each worker that scans it drops its cached copies of the erased table's files. */
  readonly eviction: TableMetadata;
  /** False if files stay for now, because queries or transactions that began earlier may read them. */
  readonly isComplete: boolean;
}

export interface TableHistory {
  /** Gives the table the rows and the definition that it had. `dependents` are those of the columns that it loses. */
  restore(context: StatementContext, table: TableName, version: TableVersion, dependents: Dependents): Promise<void>;
  /** Brings back the table that was last dropped under this name. */
  undrop(context: StatementContext, table: TableName): Promise<void>;
  /** The rewrites of the files that still hold deleted rows or dropped columns. Each is closed before the next is taken. */
  rewriteForErasure(context: StatementContext, table: TableName): AsyncIterable<TableRewrite>;
  /**
   * Lets the snapshots expire that were superseded at least this long ago, by default the catalog's retention, and deletes
   * what only they had. The handle's table may have been dropped. Afterwards the statement can read only the `eviction`.
   */
  erase(context: StatementContext, handle: Json, retentionMs?: number): Promise<Erasure>;
}

/** A table that describes another is named after it, as in `orders$files`, and needs the rights on that one. */
export function splitSuffix(name: string): { readonly base: string; readonly suffix?: string } {
  const at = name.lastIndexOf("$");
  return at > 0 ? { base: name.slice(0, at), suffix: name.slice(at + 1) } : { base: name };
}

/** The operation of a commit that moves rows to other files, and changes none. */
export const COMPACTION = "COMPACTION";
