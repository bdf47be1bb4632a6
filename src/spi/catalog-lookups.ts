/** What PostgreSQL's functions and casts look up in a catalog. The analyzer builds the answers into the plan. */

/** Keys are OIDs, unless a comment says otherwise. */
export type LookupName =
  | `${"regclass" | "regnamespace" | "regproc" | "regrole"}Names`
  /** By `nameKey`. */
  | `${"regclass" | "regnamespace" | "regproc" | "regrole" | "database"}Ids`
  | "isVisible"
  | "bytes"
  | "layoutBytes"
  | "databaseBytes"
  | "roleNames"
  | "viewDefinitions"
  | "ruleDefinitions"
  | "indexDefinitions"
  | "prettyIndexDefinitions"
  | "constraintDefinitions"
  | "prettyConstraintDefinitions"
  | "functionArguments"
  | "functionResults"
  | "relationComments"
  | "constraintComments"
  | "functionComments"
  /** These three by `columnKey`. */
  | "indexColumns"
  | "columnComments"
  | "columnNames"
  /** By the table's OID, a space and the column's name. */
  | "serialSequences"
  /** The names of those that the user has, such as `SELECT,INSERT`. */
  | "tablePrivileges"
  | "schemaPrivileges"
  | "databasePrivileges";

export type CatalogLookups = (name: LookupName) => ReadonlyMap<string, string>;

export const COLUMN_KEY_FACTOR = 65_536;

export const columnKey = (oid: number, position: number): number => oid * COLUMN_KEY_FACTOR + position;
