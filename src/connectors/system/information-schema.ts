import type { Constraint } from "../../plan/constraint.ts";
import type { Connector, Metadata, StatementContext } from "../../spi/connector.ts";
import type { Json } from "../../types/json.ts";
import { BIGINT, formatType, VARCHAR } from "../../types/sql-type.ts";
import { type InlineRow, type InlineTable, inlineConnector, isInlineHandle } from "../inline-tables.ts";
import { describedTables, type ListedTable, listedTables } from "./catalog-listing.ts";

const SCHEMA = "information_schema";

const TABLE_NAME = { table_catalog: VARCHAR, table_schema: VARCHAR, table_name: VARCHAR };

function informationTables(catalog: string, metadata: Metadata): Record<string, InlineTable> {
  const listed = (context: StatementContext, constraint: Constraint): Promise<ListedTable[]> =>
    listedTables(metadata, context, constraint, { schema: "table_schema", table: "table_name" });
  const named = ({ schema, name }: ListedTable): InlineRow => ({
    table_catalog: catalog,
    table_schema: schema,
    table_name: name,
  });
  return {
    schemata: {
      columns: { catalog_name: VARCHAR, schema_name: VARCHAR },
      rows: async (context) =>
        (await metadata.listSchemas(context)).map((name) => ({ catalog_name: catalog, schema_name: name })),
    },
    tables: {
      columns: { ...TABLE_NAME, table_type: VARCHAR },
      rows: async (context, constraint) =>
        (await listed(context, constraint)).map((table) => ({
          ...named(table),
          table_type: table.kind === "view" ? "VIEW" : "BASE TABLE",
        })),
    },
    columns: {
      columns: {
        ...TABLE_NAME,
        column_name: VARCHAR,
        ordinal_position: BIGINT,
        column_default: VARCHAR,
        is_nullable: VARCHAR,
        data_type: VARCHAR,
      },
      rows: async (context, constraint) =>
        (await describedTables(metadata, context, await listed(context, constraint))).flatMap((table) =>
          table.columns.map((column, index) => ({
            ...named(table),
            column_name: column.name,
            ordinal_position: index + 1,
            column_default: column.default,
            is_nullable: column.notNull ? "NO" : "YES",
            data_type: formatType(column.type),
          })),
        ),
    },
    views: {
      columns: { ...TABLE_NAME, view_definition: VARCHAR },
      async rows(context, constraint) {
        const views = await describedTables(
          metadata,
          context,
          (await listed(context, constraint)).filter(({ kind }) => kind === "view"),
        );
        return views.map((view) => ({
          ...named(view),
          view_definition: view.metadata.kind === "view" ? view.metadata.sql : null,
        }));
      },
    },
  };
}

/** The catalog with an `information_schema` that describes it. */
export function withInformationSchema(catalog: string, inner: Connector): Connector {
  const inSchema = (schema: string): Metadata => (schema === SCHEMA ? own : inner).metadata;
  const metadata: Metadata = {
    listSchemas: async (context) => [...new Set([...(await inner.metadata.listSchemas(context)), SCHEMA])],
    listTables: (context, schema) => inSchema(schema).listTables(context, schema),
    getTable: (context, schema, table) => inSchema(schema).getTable(context, schema, table),
  };
  const own: Connector = inlineConnector({ [SCHEMA]: informationTables(catalog, metadata) });
  const ownerOf = (handle: Json): Connector => (isInlineHandle(handle, SCHEMA) ? own : inner);
  return {
    ...inner,
    metadata,
    statistics: {
      ...inner.statistics,
      tableStatistics: async (context, handle, columns) =>
        ownerOf(handle).statistics?.tableStatistics(context, handle, columns),
    },
    splits: { splits: (context, handle, constraint) => ownerOf(handle).splits.splits(context, handle, constraint) },
    source: {
      open: (context, request) => ownerOf(request.handle).source.open(context, request),
      diagnose: async (context, request) => ownerOf(request.handle).source.diagnose?.(context, request),
    },
  };
}
