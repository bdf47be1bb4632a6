/** The statements that an Iceberg catalog takes, from their names to its tables and namespaces. */

import type { CatalogChange } from "../../../spi/alterations.ts";
import type { StatementContext } from "../../../spi/connector.ts";
import { splitSuffix } from "../../../spi/history.ts";
import type { OwnProperties, TableLoader, TableModification, TableName } from "../../../spi/writes.ts";
import { SkeinError } from "../../../types/errors.ts";
import type { LoadedTable, Namespace } from "../catalogs/catalog.ts";
import { tableExists } from "../catalogs/catalog.ts";
import { findNamespace, findTable } from "../catalogs/lookups.ts";
import { beginCreation } from "./creation.ts";
import { definitionOf, TABLE_PROPERTIES } from "./definitions.ts";
import { beginInsert } from "./modification.ts";
import { dropTable } from "./purge.ts";
import type { WriteAccess } from "./workspace.ts";

export function icebergLoader(
  access: WriteAccess,
  modify: (context: StatementContext, table: LoadedTable) => Promise<TableModification>,
): TableLoader {
  const { catalog } = access;

  async function requireNamespace(schema: string, signal: AbortSignal): Promise<Namespace> {
    const namespace = await findNamespace(catalog, schema, signal);
    if (namespace) return namespace;
    throw new SkeinError("SCHEMA_NOT_FOUND", `Schema '${schema}' does not exist`);
  }

  function refuseMetadataTable(name: string): void {
    if (splitSuffix(name).suffix)
      throw new SkeinError("NOT_SUPPORTED", `'${name}' is the name of a metadata table, which cannot be written`);
  }

  async function requireTable({ signal }: StatementContext, { schema, name }: TableName): Promise<LoadedTable> {
    refuseMetadataTable(name);
    const table = await findTable(catalog, schema, name, signal);
    if (table) return table;
    throw new SkeinError("TABLE_NOT_FOUND", `Table '${schema}.${name}' does not exist`);
  }

  async function createSchema(schema: string, { location }: OwnProperties, signal: AbortSignal): Promise<void> {
    if (await findNamespace(catalog, schema, signal))
      throw new SkeinError("SCHEMA_ALREADY_EXISTS", `Schema '${schema}' already exists`);
    await catalog.createNamespace(
      schema.split("."),
      location === undefined ? {} : { location: String(location) },
      signal,
    );
  }

  async function change(context: StatementContext, what: CatalogChange): Promise<void> {
    const { signal } = context;
    if (what.kind === "createSchema") return createSchema(what.schema, what.properties ?? {}, signal);
    if (what.kind === "drop") return dropTable(access, await requireTable(context, what.table), signal);
    if (what.kind !== "dropSchema" || what.cascade) {
      const reason =
        "An Iceberg catalog takes CREATE and DROP of tables and of schemas, without CASCADE, but not this change";
      throw new SkeinError("NOT_SUPPORTED", reason);
    }
    await catalog.dropNamespace(await requireNamespace(what.schema, signal), signal);
  }

  return {
    tableProperties: TABLE_PROPERTIES,
    schemaProperties: ["location"],
    async create(context, { schema, name }, definition, replace) {
      refuseMetadataTable(name);
      const namespace = await requireNamespace(schema, context.signal);
      const old = await findTable(catalog, schema, name, context.signal);
      if (old && !replace) throw tableExists(old.id);
      return beginCreation(access, context, old?.id ?? { namespace, name }, definition, old);
    },
    insert: async (context, table) => beginInsert(access, context, await requireTable(context, table)),
    modify: async (context, table) => modify(context, await requireTable(context, table)),
    describe: async (context, table) => definitionOf((await requireTable(context, table)).metadata),
    change,
  };
}
