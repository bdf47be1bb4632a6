import { accessDenied, accessOf } from "../spi/access.ts";
import { type Catalogs, visibleCatalogs } from "../spi/catalog.ts";
import type { Connector, StatementContext, ViewMetadata } from "../spi/connector.ts";
import { quoteIdentifier } from "../sql/quoting.ts";
import type { Dialect } from "../types/dialect.ts";
import { SkeinError } from "../types/errors.ts";
import { didYouMean } from "../types/suggestions.ts";
import type { DependencyRecorder } from "./view-dependencies.ts";

/** Where names without a catalog or schema are looked up. */
export interface Namespace extends Partial<Pick<ViewMetadata, "dependencies" | "isBound" | "queryNames">> {
  readonly catalog: string | undefined;
  readonly schema: string | undefined;
  /** The schemas in which bare names are looked up, in place of `schema`. */
  readonly searchPath?: readonly string[];
  /** A view means the same to every reader, so its bare names are never TEMP tables. */
  readonly kind?: "view";
  /** Set in a view whose tables are read with its owner's rights. */
  readonly owner?: string;
  /** Set while a view is created. */
  readonly recorder?: DependencyRecorder;
  /** Trino's if absent. */
  readonly dialect?: Dialect;
}

export interface SchemaName {
  readonly catalog: string;
  readonly schema: string;
}

export interface TableName extends SchemaName {
  readonly name: string;
}

export function qualifySchema(parts: readonly string[], namespace: Namespace): SchemaName {
  if (parts.length > 2) throw new SkeinError("SYNTAX_ERROR", `Too many dots in name: ${parts.join(".")}`);
  const schema = parts.at(-1) ?? namespace.schema;
  const catalog = parts.at(-2) ?? namespace.catalog;
  if (schema === undefined) {
    throw new SkeinError("MISSING_SCHEMA_NAME", "Schema must be specified when session schema is not set");
  }
  if (catalog === undefined) {
    throw new SkeinError("MISSING_CATALOG_NAME", "Catalog must be specified when session catalog is not set");
  }
  return { catalog: catalog.toLowerCase(), schema };
}

export function qualify(parts: readonly string[], namespace: Namespace): TableName {
  if (parts.length > 3) throw new SkeinError("SYNTAX_ERROR", `Too many dots in table name: ${parts.join(".")}`);
  return { ...qualifySchema(parts.slice(0, -1), namespace), name: parts.at(-1) ?? "" };
}

export function catalogNamed(catalogs: Catalogs, context: StatementContext, name: string): Connector {
  if (!accessOf(context).seesCatalog(name)) throw accessDenied(`access catalog ${name}`);
  const connector = catalogs.get(name);
  if (connector) return connector;
  const suggestion = didYouMean(name, visibleCatalogs(catalogs, context).keys());
  throw new SkeinError("CATALOG_NOT_FOUND", `Catalog '${name}' does not exist${suggestion}`);
}

export async function missingSchema(
  catalogs: Catalogs,
  context: StatementContext,
  { catalog, schema }: SchemaName,
): Promise<SkeinError> {
  const { metadata } = catalogNamed(catalogs, context, catalog);
  if (!accessOf(context).seesSchema(catalog, schema)) return accessDenied(`access schema ${catalog}.${schema}`);
  const suggestion = visibleCatalogs(catalogs, context).has(schema)
    ? `. '${schema}' is a catalog: add one of its schemas, which SHOW SCHEMAS FROM ${quoteIdentifier(schema)} lists`
    : suggestName(schema, await metadata.listSchemas(context));
  return new SkeinError("SCHEMA_NOT_FOUND", `Schema '${schema}' does not exist in catalog '${catalog}'${suggestion}`);
}

export async function missingTable(
  catalogs: Catalogs,
  context: StatementContext,
  table: TableName,
): Promise<SkeinError> {
  const { catalog, schema, name } = table;
  const listing = await catalogNamed(catalogs, context, catalog).metadata.listTables(context, schema);
  if (!listing) return missingSchema(catalogs, context, table);
  const suggestion = suggestName(
    name,
    listing.map((entry) => entry.name),
  );
  return new SkeinError("TABLE_NOT_FOUND", `Table '${catalog}.${schema}.${name}' does not exist${suggestion}`);
}

/** As `didYouMean`, and it says so where only the case differs. */
export function suggestName(name: string, candidates: readonly string[]): string {
  const namesake = candidates.find((other) => other !== name && other.toLowerCase() === name.toLowerCase());
  if (namesake === undefined) return didYouMean(name, candidates);
  return `. Did you mean "${namesake}"? A name keeps its capitals only in double quotes`;
}
