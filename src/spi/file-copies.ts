/** What COPY asks of a catalog of files. Paths are under its root, as the statement spells them. */
import type { SqlType } from "../types/sql-type.ts";
import type { StatementContext, TableMetadata, WriteResult } from "./connector.ts";
import type { ColumnDefinition, Destination, TableName } from "./writes.ts";

export interface NewFile {
  readonly columns: readonly ColumnDefinition[];
  /** If so, each row ends with one more value: its place in the file. */
  readonly isOrdered: boolean;
  readonly overwrite: boolean;
  /** For a folder, the extension of its files. */
  readonly format?: string;
}

/** Nothing shows until `commit`. `close` always follows, and removes what is left over. */
export interface FileWrite {
  readonly destination: Destination;
  commit(results: readonly WriteResult[]): Promise<void>;
  close(): Promise<void>;
}

export interface FileCopies {
  /** The names of the table at the path, whether or not there is one. The user needs the right on each. */
  tableNames(path: string): readonly [TableName, ...TableName[]];
  /** Where the format has no types of its own, columns are read as `types` says. */
  read(context: StatementContext, path: string, types: ReadonlyMap<string, SqlType>): Promise<TableMetadata>;
  write(context: StatementContext, path: string, file: NewFile): Promise<FileWrite>;
}
