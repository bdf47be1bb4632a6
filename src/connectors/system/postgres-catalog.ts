/** `pg_catalog`: a catalog as PostgreSQL's clients expect to find it described. */
import { accessOf } from "../../spi/access.ts";
import type { Connector, Metadata, StatementContext } from "../../spi/connector.ts";
import { formatPostgresType, POSTGRES_TYPES } from "../../types/postgres-types.ts";
import { emptyTable, type InlineRow, type InlineTable, parseColumns } from "../inline-tables.ts";
import { withSchema } from "./added-schema.ts";
import { OWNER, objectIdOf, PG_CATALOG, relationTables, schemasOf } from "./postgres-relations.ts";

const UTF8 = 6;

const inlineTable = (
  columns: string,
  rows: (context: StatementContext) => InlineRow[] | Promise<InlineRow[]>,
): InlineTable => ({
  columns: parseColumns(columns),
  rows,
});

/** What Skein has none of. psql asks about each when it describes a table. */
const EMPTY_TABLES = {
  pg_am: "oid:int amname amtype",
  pg_auth_members: "roleid:int member:int",
  pg_collation: "oid:int collname collnamespace:int",
  pg_inherits: "inhrelid:int inhparent:int inhseqno:int inhdetachpending:bool",
  pg_policy: "oid:int polname polrelid:int polcmd polpermissive:bool polroles:int[] polqual polwithcheck",
  pg_publication: "oid:int pubname puballtables:bool",
  pg_publication_rel: "oid:int prpubid:int prrelid:int",
  pg_statistic_ext: "oid:int stxrelid:int stxname stxnamespace:int stxstattarget:int stxkeys stxkind:text[]",
};

const typeRows = (): InlineRow[] =>
  [...POSTGRES_TYPES.values()].map((type, _, all) => ({
    oid: type.oid,
    typname: type.element ? `_${type.scalar}` : type.scalar,
    typnamespace: objectIdOf(PG_CATALOG),
    typowner: OWNER,
    typlen: type.size,
    typtype: "b",
    typdelim: ",",
    typelem: type.element?.oid ?? 0,
    typarray: all.find(({ element }) => element === type)?.oid ?? 0,
    typrelid: 0,
    typbasetype: 0,
    typtypmod: -1,
    typcollation: 0,
    typnotnull: false,
    $name: formatPostgresType(type, -1),
  }));

function generalTables(metadata: Metadata, catalogs: readonly string[]): Record<string, InlineTable> {
  return {
    ...Object.fromEntries(Object.entries(EMPTY_TABLES).map(([name, columns]) => [name, emptyTable(columns)])),

    pg_database: inlineTable(
      "oid:int datname datdba:int encoding:int datcollate datctype datistemplate:bool datallowconn:bool datacl:text[]",
      (context) =>
        catalogs.filter(accessOf(context).seesCatalog).map((datname) => ({
          oid: objectIdOf("", datname),
          datname,
          datdba: OWNER,
          encoding: UTF8,
          datcollate: "C",
          datctype: "C",
          datistemplate: false,
          datallowconn: true,
        })),
    ),
    pg_namespace: inlineTable("oid:int nspname nspowner:int nspacl:text[]", async (context) =>
      (await schemasOf(metadata, context)).map((nspname) => ({ oid: objectIdOf(nspname), nspname, nspowner: OWNER })),
    ),
    // Tables have no owners, so each user is shown as the owner of all.
    pg_roles: inlineTable(
      `oid:int rolname rolsuper:bool rolinherit:bool rolcreaterole:bool rolcreatedb:bool rolcanlogin:bool
      rolreplication:bool rolbypassrls:bool rolconnlimit:int rolvaliduntil`,
      ({ environment }) => [
        {
          oid: OWNER,
          rolname: environment.user,
          rolinherit: true,
          rolcanlogin: true,
          rolconnlimit: -1,
          rolsuper: false,
          rolcreaterole: false,
          rolcreatedb: false,
          rolreplication: false,
          rolbypassrls: false,
        },
      ],
    ),
    pg_type: inlineTable(
      `oid:int typname typnamespace:int typowner:int typlen:int typtype typdelim typrelid:int typelem:int typarray:int
      typnotnull:bool typbasetype:int typtypmod:int typcollation:int $name`,
      typeRows,
    ),
  };
}

/** `catalogs` are the names of all of them, which are the databases. */
export const withPostgresCatalog = (inner: Connector, catalogs: readonly string[]): Connector =>
  withSchema(inner, {
    name: PG_CATALOG,
    isListed: false,
    tables: (metadata) => ({ ...generalTables(metadata, catalogs), ...relationTables(metadata, inner.manager) }),
  });
