/** Finds the table that a statement changes, and the part of its connector that can change it. */

import { catalogNamed, type TableName } from "../../analyzer/names.ts";
import { type LoadedTable, TableLoader } from "../../analyzer/tables.ts";
import { respellColumns } from "../../analyzer/writes/column-spelling.ts";
import { tempCatalogOf } from "../../spi/catalog.ts";
import type { Connector } from "../../spi/connector.ts";
import { TEMP_SCHEMA } from "../../spi/writes.ts";
import type { QualifiedName } from "../../sql/syntax/names.ts";
import type { Statement } from "../../sql/syntax/statements.ts";
import { type ErrorName, type Position, SkeinError } from "../../types/errors.ts";
import type { StatementRun } from "../statement-run.ts";
import { requirePrivileges, type WritePrivilege } from "./rights.ts";

export type RelationKind = "table" | "view" | "materialized view" | "sequence";

export function kindOf({ metadata }: LoadedTable): RelationKind {
  if (metadata.kind === "view") return "view";
  if (metadata.materialized) return "materialized view";
  return metadata.sequence ? "sequence" : "table";
}

const ABSENCES: readonly ErrorName[] = ["TABLE_NOT_FOUND", "SCHEMA_NOT_FOUND", "CATALOG_NOT_FOUND"];

export const fullName = ({ catalog, schema, name }: TableName): string => `${catalog}.${schema}.${name}`;

/** The name as its own connector knows it. */
export const localName = ({ schema, name }: TableName): Omit<TableName, "catalog"> => ({ schema, name });

/** Resolves the name as a query would. */
export async function findRelation(
  run: StatementRun,
  name: QualifiedName,
  kind?: RelationKind,
  otherKind?: RelationKind,
): Promise<LoadedTable> {
  const { environment } = run.context;
  const tables = new TableLoader(run.catalogs, run.context);
  await tables.load({ kind: "table", name }, environment);
  const found = tables.describe(name, environment);
  if (kind === undefined || [kind, otherKind].includes(kindOf(found))) return found;
  throw new SkeinError("NOT_SUPPORTED", `'${fullName(found)}' is a ${kindOf(found)}, not a ${kind}`, name.at);
}

/** These come from other clients, or from what the user did later, and not from the statement's text. */
const INTERRUPTIONS: readonly ErrorName[] = [
  "TRANSACTION_CONFLICT",
  "UNKNOWN_TRANSACTION",
  "USER_CANCELED",
  "ABANDONED_QUERY",
  "ADMINISTRATIVELY_KILLED",
];

/** Asks something of a connector. If it refuses without naming a place in the statement, the place is `at`. */
export async function withErrorPosition<T>(at: Position, request: () => Promise<T>): Promise<T> {
  try {
    return await request();
  } catch (error) {
    const isRefusal =
      error instanceof SkeinError && error.errorType === "USER_ERROR" && !INTERRUPTIONS.includes(error.errorName);
    throw isRefusal && !error.position ? error.at(at) : error;
  }
}

/** For IF EXISTS and IF NOT EXISTS: these errors mean that there is nothing to do. */
export async function ignoreErrors(
  errors: readonly ErrorName[],
  when: boolean,
  work: () => Promise<void>,
): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (!(when && error instanceof SkeinError && errors.includes(error.errorName))) throw error;
  }
}

export const ignoreAbsence = (ifExists: boolean, work: () => Promise<void>): Promise<void> =>
  ignoreErrors(ABSENCES, ifExists, work);

export const isTemporary = ({ catalogs }: StatementRun, { catalog, schema }: TableName): boolean =>
  schema === TEMP_SCHEMA && catalog === tempCatalogOf(catalogs);

/** The caller has checked the user's rights. */
export function catalogWriter<Part extends "loader" | "manager">(
  run: StatementRun,
  catalog: string,
  part: Part,
  changesTempRows = false,
): NonNullable<Connector[Part]> {
  const connector = catalogNamed(run.catalogs, run.context, catalog);
  const writer = connector[part];
  if (!writer) {
    const loads = connector.loader?.modify ? "does not take this statement" : "can only have tables made and added to";
    const limit = connector.loader ? loads : "is read-only";
    throw new SkeinError(
      "NOT_SUPPORTED",
      `Catalog '${catalog}' ${limit}. Tables in the catalog 'warehouse' can be changed`,
    );
  }
  run.transaction.admitWrite(catalog, changesTempRows);
  return writer;
}

export function writerOf<Part extends "loader" | "manager">(
  run: StatementRun,
  table: TableName,
  part: Part,
  needed: readonly WritePrivilege[],
): NonNullable<Connector[Part]> {
  requirePrivileges(run, table, needed);
  return catalogWriter(run, table.catalog, part, isTemporary(run, table) && !needed.includes("OWNERSHIP"));
}

export const withStoredColumnNames = <S extends Statement>(statement: S, run: StatementRun): Promise<S> =>
  respellColumns(statement, run.context.environment.dialect, (name) => findRelation(run, name));
