/** The rights that each kind of write needs. */

import type { TableName } from "../../analyzer/names.ts";
import type { LoadedTable } from "../../analyzer/tables.ts";
import { accessDenied, accessOf, type Privilege } from "../../spi/access.ts";
import type { CatalogChange } from "../../spi/alterations.ts";
import { tempCatalogOf } from "../../spi/catalog.ts";
import type { Truncate } from "../../sql/syntax/definitions.ts";
import type { Write } from "../../sql/syntax/statements.ts";
import type { StatementRun } from "../statement-run.ts";

const ACTIONS = { INSERT: "insert into", DELETE: "delete from", UPDATE: "update", OWNERSHIP: "create, change or drop" };
const ROW_PRIVILEGES = { insert: "INSERT", update: "UPDATE", delete: "DELETE", truncate: "DELETE" } as const;

export type WritePrivilege = Privilege & keyof typeof ACTIONS;

export function privilegesFor(statement: Write | Truncate): WritePrivilege[] {
  if (statement.kind === "insert" && statement.onConflict?.assignments) return ["INSERT", "UPDATE"];
  const parts = statement.kind === "merge" ? statement.clauses : [statement];
  return parts.flatMap(({ kind }) => (kind === "nothing" ? [] : [ROW_PRIVILEGES[kind]]));
}

export function requirePrivileges(
  run: StatementRun,
  table: TableName & Partial<LoadedTable>,
  needed: readonly WritePrivilege[],
): void {
  const { catalog, schema, name, metadata } = table;
  const held = accessOf(run.context).privileges(catalog, schema, name);
  const missing = needed.find((privilege) => !held.includes(privilege));
  if (missing) throw accessDenied(`${ACTIONS[missing]} table ${catalog}.${schema}.${name}`);
  if (metadata?.kind === "table" && metadata.partitionOf)
    requirePrivileges(run, { catalog, ...metadata.partitionOf }, needed);
}

/** Rules go by name, so a schema that is moved or dropped must not take along a table that the user does not own. */
async function requireSchemas(run: StatementRun, catalog: string, from: string, to = from): Promise<void> {
  const { access, ...unrestricted } = run.context;
  if (!access) return;
  for (const schema of [from, to]) {
    if (!access.ownsSchema(catalog, schema)) throw accessDenied(`rename or drop schema ${catalog}.${schema}`);
  }
  const metadata = run.catalogs.get(catalog)?.metadata;
  const sequences = (await metadata?.listSequences?.(unrestricted, from)) ?? [];
  const tables = [
    ...((await metadata?.listTables(unrestricted, from)) ?? []),
    ...sequences.filter(({ ownedBy }) => !ownedBy),
  ];
  const isOwned = ({ name }: { name: string }): boolean =>
    [from, to].every((schema) => access.privileges(catalog, schema, name).includes("OWNERSHIP"));
  if (!tables.every(isOwned)) throw accessDenied(`change schema ${catalog}.${from} without owning all of its tables`);
  for (const { name } of catalog === tempCatalogOf(run.catalogs) ? tables : []) {
    const table = await metadata?.getTable(unrestricted, from, name);
    const root = table?.kind === "table" && table.partitionOf;
    if (root && root.schema !== from) requirePrivileges(run, { catalog, ...root }, ["OWNERSHIP"]);
  }
}

export async function requireRightTo(run: StatementRun, catalog: string, change: CatalogChange): Promise<void> {
  switch (change.kind) {
    case "createSchema":
      if (accessOf(run.context).ownsSchema(catalog, change.schema)) return;
      throw accessDenied(`create schema ${catalog}.${change.schema}`);
    case "dropSchema":
      return requireSchemas(run, catalog, change.schema);
    case "renameSchema":
      return requireSchemas(run, catalog, change.schema, change.to);
    case "drop":
      for (const table of [change.table, ...(change.along ?? [])])
        requirePrivileges(run, { catalog, ...table }, ["OWNERSHIP"]);
      return;
    default:
      for (const table of change.kind === "rename" ? [change.table, change.to] : [change.table]) {
        requirePrivileges(run, { catalog, ...table }, ["OWNERSHIP"]);
      }
  }
}
