/** Second layouts: further copies of a table's columns, which its connector keeps in step with every write. */

import type { Position } from "../types/errors.ts";
import type { TableMetadata, WriteResult } from "./connector.ts";
import type { ColumnDefinition, Destination } from "./writes.ts";

export interface LayoutDefinition {
  readonly name: string;
  /** Without a list it has all, also those that are added later. */
  readonly columns?: readonly string[];
  readonly distribution:
    | { readonly kind: "hash"; readonly columns: readonly string[] }
    | { readonly kind: "random" | "replicated" };
  readonly sortKey: readonly string[];
  /** Where the statement has it, for errors. */
  readonly at?: Position;
}

/** Has the workers write these columns of stored rows to a destination. */
export type CopyRows = (
  source: TableMetadata,
  columns: readonly ColumnDefinition[],
  destination: Destination,
) => Promise<readonly WriteResult[]>;

/** What a commit needs to bring the table's layouts along. Both only save work. */
export interface CommitOptions {
  readonly copyRows?: CopyRows;
  /** The write only updates rows, and only these columns. */
  readonly updated?: readonly string[];
}
