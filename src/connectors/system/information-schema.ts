import type { Constraint } from "../../plan/constraint.ts";
import type { Connector, Metadata, StatementContext } from "../../spi/connector.ts";
import { BIGINT, formatType, VARCHAR } from "../../types/sql-type.ts";
import type { InlineRow, InlineTable } from "../inline-tables.ts";
import { withSchema } from "./added-schema.ts";
import { describeTables, type ListedTable, listMatchingTables } from "./catalog-listing.ts";

const TABLE_NAME = { table_catalog: VARCHAR, table_schema: VARCHAR, table_name: VARCHAR };

function informationTables(catalog: string, metadata: Metadata): Record<string, InlineTable> {
  const listMatching = (context: StatementContext, constraint: Constraint): Promise<ListedTable[]> =>
    listMatchingTables(metadata, context, constraint, { schema: "table_schema", table: "table_name" });
  const nameColumns = ({ schema, name }: ListedTable): InlineRow => ({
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
        (await listMatching(context, constraint)).map((table) => ({
          ...nameColumns(table),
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
        comment: VARCHAR,
        extra_info: VARCHAR,
      },
      hidden: ["comment", "extra_info"],
      rows: async (context, constraint) =>
        (await describeTables(metadata, context, await listMatching(context, constraint))).flatMap((table) =>
          table.columns.map((column, index) => ({
            ...nameColumns(table),
            column_name: column.name,
            ordinal_position: index + 1,
            column_default: column.default,
            is_nullable: column.notNull ? "NO" : "YES",
            data_type: formatType(column.type),
            comment: column.comment,
          })),
        ),
    },
    views: {
      columns: { ...TABLE_NAME, view_definition: VARCHAR },
      async rows(context, constraint) {
        const views = await describeTables(
          metadata,
          context,
          (await listMatching(context, constraint)).filter(({ kind }) => kind === "view"),
        );
        return views.map((view) => ({
          ...nameColumns(view),
          view_definition: view.metadata.kind === "view" ? view.metadata.sql : null,
        }));
      },
    },
  };
}

/** The catalog with an `information_schema` that describes it. */
export const withInformationSchema = (catalog: string, inner: Connector): Connector =>
  withSchema(inner, {
    name: "information_schema",
    isListed: true,
    tables: (metadata) => informationTables(catalog, metadata),
  });
