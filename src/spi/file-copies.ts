/** What COPY asks of a catalog of files. Paths are under its root, as the statement spells them. */
import type { SqlType } from "../types/sql-type.ts";
import type { StatementContext, TableMetadata } from "./connector.ts";
import type { ColumnDefinition, Destination, TableName } from "./writes.ts";

export interface NewFile {
  readonly columns: readonly ColumnDefinition[];
  /** If so, each row ends with one more value: its place in the file. */
  readonly isOrdered: boolean;
  readonly overwrite: boolean;
}

/** Nothing shows until `commit`. What is left over goes when the statement ends. */
export interface FileWrite {
  readonly destination: Destination;
  commit(): Promise<void>;
}

export interface FileCopies {
  /** The names of the table at the path, whether or not there is one. The user needs the right on each. */
  tableNames(path: string): readonly [TableName, ...TableName[]];
  /** Where the format has no types of its own, columns are read as `types` says. */
  read(context: StatementContext, path: string, types: ReadonlyMap<string, SqlType>): Promise<TableMetadata>;
  write(context: StatementContext, path: string, file: NewFile): Promise<FileWrite>;
}
