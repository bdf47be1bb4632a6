import { type Access, accessOf } from "./access.ts";
import type { Connector } from "./connector.ts";

/** A catalog as its properties file defines it. Workers get these from the coordinator. */
export interface CatalogDefinition {
  readonly name: string;
  readonly connector: string;
  /** Without `connector.name`. */
  readonly properties: Readonly<Record<string, string>>;
}

export type Catalogs = ReadonlyMap<string, Connector>;

export const visibleCatalogs = (catalogs: Catalogs, context: { readonly access?: Access }): Catalogs =>
  new Map([...catalogs].filter(([name]) => accessOf(context).seesCatalog(name)));

/** The name of the catalog that holds TEMP tables and system views, if there is one. */
export const tempCatalogOf = (catalogs: Catalogs): string | undefined =>
  [...catalogs].find(([, connector]) => connector.holdsTempTables)?.[0];
