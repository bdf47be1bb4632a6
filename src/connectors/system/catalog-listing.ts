/** Walks a catalog's metadata, no further than a query's conditions on the names require. */
import type { Constraint } from "../../plan/constraint.ts";
import { type Catalogs, visibleCatalogs } from "../../spi/catalog.ts";
import type {
  ColumnMetadata,
  Metadata,
  StatementContext,
  TableListing,
  TableMetadata,
  ViewMetadata,
} from "../../spi/connector.ts";
import { admits, type InlineRow, type InlineTable, parseColumns } from "../inline-tables.ts";

/** The columns that hold the schema's and the table's name. */
export interface NameColumns {
  readonly schema: string;
  readonly table: string;
}

export interface ListedTable extends TableListing {
  readonly schema: string;
}

export async function listMatchingTables(
  metadata: Metadata,
  context: StatementContext,
  constraint: Constraint,
  names: NameColumns,
): Promise<ListedTable[]> {
  const schemas = (await metadata.listSchemas(context)).filter((schema) => admits(constraint, names.schema, schema));
  const listings = await Promise.all(
    schemas.map(async (schema) =>
      ((await metadata.listTables(context, schema)) ?? []).map((table) => ({ ...table, schema })),
    ),
  );
  return listings.flat().filter(({ name }) => admits(constraint, names.table, name));
}

export interface DescribedTable extends ListedTable {
  readonly metadata: TableMetadata | ViewMetadata;
  readonly columns: readonly ColumnMetadata[];
}

/** As in Trino, a table that cannot be read is left out, so that it does not hide the others. A query on it says why. */
export async function describeTables<T extends ListedTable>(
  metadata: Metadata,
  context: StatementContext,
  tables: readonly T[],
): Promise<(T & DescribedTable)[]> {
  const described: (T & DescribedTable)[] = [];
  for (const table of tables) {
    const found = await metadata
      .getTable(context, table.schema, table.name)
      .catch(() => context.signal.throwIfAborted());
    if (found) described.push({ ...table, metadata: found, columns: found.columns.filter(({ hidden }) => !hidden) });
  }
  return described;
}

export interface CatalogScan {
  readonly catalog: string;
  readonly metadata: Metadata;
  readonly context: StatementContext;
  readonly constraint: Constraint;
}

/** A table with rows for each catalog that the query's condition on `catalogColumn` leaves. */
export function acrossCatalogs(
  catalogs: () => Catalogs,
  columns: string,
  catalogColumn: string,
  rowsOf: (place: CatalogScan) => Promise<InlineRow[]>,
): InlineTable {
  return {
    columns: parseColumns(columns),
    async rows(context, constraint) {
      const chosen = [...visibleCatalogs(catalogs(), context)].filter(([catalog]) =>
        admits(constraint, catalogColumn, catalog),
      );
      const listings = chosen.map(async ([catalog, { metadata }]) => {
        const rows = await rowsOf({ catalog, metadata, context, constraint });
        return rows.map((row) => ({ ...row, [catalogColumn]: catalog }));
      });
      return (await Promise.all(listings)).flat();
    },
  };
}
