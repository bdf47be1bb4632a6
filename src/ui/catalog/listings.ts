/** The names that the tree, the choices and completion show. Each list is looked up when it is first wanted. */
import { type Signal, signal } from "@preact/signals";
import { cellsOf, fetchAll } from "../../client/client.ts";
import { quoteIdentifier, quoteString } from "../../sql/quoting.ts";
import { connection } from "../requests.ts";
import { lookups } from "../user.ts";

export interface Listing<Row> {
  /** Those from before a refresh stay until it is done. */
  readonly rows: Signal<readonly Row[] | undefined>;
  readonly error: Signal<string | undefined>;
  /** Empty if the lookup failed. */
  readonly loaded: Promise<readonly Row[]>;
}

export type ListedTable = Record<"catalog" | "schema" | "name" | "kind", string>;
export type ListedColumn = Record<"schema" | "table" | "name" | "type", string>;

const generation = signal(0);
let hasFailures = false;

/** Whatever is in sight is looked up again now, and the rest when it is next wanted. */
export function refreshCatalogs(): void {
  hasFailures = false;
  generation.value = generation.peek() + 1;
}

connection.subscribe((state) => {
  if (state === "open" && hasFailures) refreshCatalogs();
});

/** Gives the function that looks up rows of one kind, and remembers them by their statement. */
function lister<Row>(toRow: (cells: string[]) => Row): (sql: string) => Listing<Row> {
  const listings = new Map<string, Listing<Row> & { readonly generation: number }>();
  return (sql) => {
    const current = generation.value;
    const known = listings.get(sql);
    if (known?.generation === current) return known;
    const rows = signal(known?.rows.peek());
    const error = signal<string | undefined>(undefined);
    const loaded = fetchAll(lookups, sql).then(
      (result) => {
        rows.value = result.rows.map((row) => toRow(cellsOf(row).map(String)));
        return rows.value;
      },
      (failure) => {
        hasFailures = true;
        error.value = failure.reason ?? failure.message;
        return [];
      },
    );
    const listing = { rows, error, loaded, generation: current };
    listings.set(sql, listing);
    return listing;
  };
}

const names = lister(([name = ""]) => ({ name }));
const tables = lister(([catalog = "", schema = "", name = "", kind = ""]) => ({ catalog, schema, name, kind }));
const columns = lister(([schema = "", table = "", name = "", type = ""]) => ({ schema, table, name, type }));

export const listCatalogs = (): Listing<{ name: string }> => names("SHOW CATALOGS");

export const listSchemas = (catalog: string): Listing<{ name: string }> =>
  names(`SHOW SCHEMAS FROM ${quoteIdentifier(catalog)}`);

export const listTables = (catalog: string): Listing<ListedTable> =>
  tables(`SELECT table_catalog, table_schema, table_name, table_type
    FROM ${quoteIdentifier(catalog)}.information_schema.tables ORDER BY table_name`);

const listColumnsWhere = (catalog: string, condition: string): Listing<ListedColumn> =>
  columns(`SELECT table_schema, table_name, column_name, data_type
    FROM ${quoteIdentifier(catalog)}.information_schema.columns WHERE ${condition} ORDER BY ordinal_position`);

export const listColumns = ({ catalog, schema, name }: ListedTable): Listing<ListedColumn> =>
  listColumnsWhere(catalog, `table_schema = ${quoteString(schema)} AND table_name = ${quoteString(name)}`);

export const listCatalogColumns = (catalog: string): Listing<ListedColumn> =>
  listColumnsWhere(catalog, "table_schema <> 'information_schema'");
