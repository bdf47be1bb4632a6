/** The tree as a flat list of the rows that are not folded away. */
import {
  type ListedColumn,
  type ListedTable,
  type Listing,
  listCatalogColumns,
  listCatalogs,
  listColumns,
  listSchemas,
  listTables,
} from "./listings.ts";

export interface TreeRow {
  readonly key: string;
  /** A note stands for children that are loading, missing or refused. */
  readonly kind: "catalog" | "schema" | "table" | "column" | "note";
  /** From the catalog's name down to its own. */
  readonly path: readonly string[];
  readonly detail?: string;
  /** Undefined for a row that cannot have children. */
  readonly isOpen?: boolean;
}

export interface TreeState {
  /** In lower case. */
  readonly search: string;
  /** Else columns are searched in the draft's catalog alone, since to list them a catalog may open every table. */
  readonly searchesAllColumns: boolean;
  /** The draft's schema starts out open. */
  readonly place: { readonly catalog: string; readonly schema?: string };
  /** What the user has opened or closed, by key. */
  readonly toggled: ReadonlyMap<string, boolean>;
}

const rowOf = (kind: TreeRow["kind"], path: readonly string[], detail?: string): TreeRow => ({
  key: JSON.stringify([kind, ...path]),
  kind,
  path,
  detail,
});

function groupBy<Row>(rows: readonly Row[], keyOf: (row: Row) => string): Map<string, Row[]> {
  const groups = new Map<string, Row[]>();
  for (const row of rows) {
    const group = groups.get(keyOf(row)) ?? [];
    group.push(row);
    groups.set(keyOf(row), group);
  }
  return groups;
}

function childrenOf<Row>(
  path: readonly string[],
  { rows, error }: Listing<Row>,
  toRows: (rows: readonly Row[]) => TreeRow[],
): TreeRow[] {
  if (error.value === undefined && rows.value) return toRows(rows.value);
  return [rowOf("note", [...path, error.value ?? "Loading…"])];
}

export function treeRows({ search, searchesAllColumns, place, toggled }: TreeState): TreeRow[] {
  const matches = (name: string): boolean => name.toLowerCase().includes(search);

  /** `found` is what the search finds below the row. `all` is asked for only if the row is open. */
  function branch(row: TreeRow, startsOpen: boolean, found: TreeRow[], all: () => TreeRow[]): TreeRow[] {
    const isOpen = toggled.get(row.key) ?? (search === "" ? startsOpen : found.length > 0);
    if (!isOpen) return [{ ...row, isOpen }];
    const children = found.length > 0 ? found : all();
    return [{ ...row, isOpen }, ...(children.length > 0 ? children : [rowOf("note", [...row.path, "Empty"])])];
  }

  function tableRows(table: ListedTable, found: readonly ListedColumn[] = []): TreeRow[] {
    const path = [table.catalog, table.schema, table.name];
    const toRows = (columns: readonly ListedColumn[]): TreeRow[] =>
      columns.map(({ name, type }) => rowOf("column", [...path, name], type));
    const row = rowOf("table", path, table.kind === "VIEW" ? "view" : undefined);
    return branch(row, false, toRows(found), () => childrenOf(path, listColumns(table), toRows));
  }

  function searchSchema(tables: readonly ListedTable[], columns: readonly ListedColumn[] = []): TreeRow[] {
    const found = groupBy(columns, ({ table }) => table);
    return tables.flatMap((table) => {
      if (matches(table.name)) return tableRows(table);
      return found.has(table.name) ? tableRows(table, found.get(table.name)) : [];
    });
  }

  function schemaRows(catalog: string, isSearching: boolean): TreeRow[] {
    const tables = listTables(catalog);
    const bySchema = groupBy(tables.rows.value ?? [], ({ schema }) => schema);
    const searchesColumns = isSearching && (searchesAllColumns || catalog === place.catalog);
    const columns = searchesColumns ? listCatalogColumns(catalog) : undefined;
    const foundColumns = groupBy(
      columns?.rows.value?.filter(({ name }) => matches(name)) ?? [],
      ({ schema }) => schema,
    );
    const rows = childrenOf([catalog], listSchemas(catalog), (schemas) =>
      schemas.flatMap(({ name }) => {
        const own = bySchema.get(name) ?? [];
        const found = isSearching ? searchSchema(own, foundColumns.get(name)) : [];
        if (isSearching && found.length === 0 && !matches(name)) return [];
        const all = (): TreeRow[] =>
          childrenOf([catalog, name], tables, () => own.flatMap((table) => tableRows(table)));
        return branch(rowOf("schema", [catalog, name]), catalog === place.catalog && name === place.schema, found, all);
      }),
    );
    // Without its note, a lookup that is slow or has failed would pass for no match.
    return columns && listSchemas(catalog).rows.value ? [...rows, ...childrenOf([catalog], columns, () => [])] : rows;
  }

  return childrenOf([], listCatalogs(), (catalogs) =>
    catalogs.flatMap(({ name }) => {
      const found = search === "" ? [] : childrenOf([name], listTables(name), () => schemaRows(name, true));
      if (search !== "" && found.length === 0 && !matches(name)) return [];
      return branch(rowOf("catalog", [name]), name === place.catalog, found, () => schemaRows(name, false));
    }),
  );
}
