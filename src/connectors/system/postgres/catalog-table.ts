/** How the tables of `pg_catalog` and of PostgreSQL's `information_schema` are declared. */

import type { Constraint } from "../../../plan/constraint.ts";
import type { StatementContext } from "../../../spi/connector.ts";
import type { FunctionListing } from "../../../types/catalog-types.ts";
import { CATALOG_TYPES, NAME, OID, QUOTED_CHAR, UNSIZED_VARCHAR } from "../../../types/catalog-types.ts";
import { present } from "../../../types/errors.ts";
import type { QueryRecord } from "../../../types/query-records.ts";
import type { SqlType } from "../../../types/sql-type.ts";
import {
  arrayOf,
  BIGINT,
  BOOLEAN,
  INTEGER,
  MAX_TIME_PRECISION,
  REAL,
  SMALLINT,
  timestamptz,
  VARCHAR,
} from "../../../types/sql-type.ts";
import type { Value } from "../../../types/values.ts";
import type { InlineRow, InlineTable } from "../../inline-tables.ts";
import { admitted } from "../../inline-tables.ts";
import type { Database, Relation } from "./database.ts";
import type { PgIndex } from "./shapes.ts";

/** What the server knows beyond one catalog. */
export interface CatalogHost {
  readonly catalogs: readonly string[];
  functions(): readonly FunctionListing[];
  queries(): readonly QueryRecord[];
}

export interface CatalogSource extends CatalogHost {
  readonly catalog: string;
  schemas(context: StatementContext): Promise<readonly string[]>;
  database(context: StatementContext): Promise<Database>;
}

type Rows = readonly InlineRow[] | Promise<readonly InlineRow[]>;

export interface CatalogTable {
  /**
   * Such as `relname relam:oid=0`: a name, a type unless that is `name`, and the value in rows that give none. A leading
   * underscore makes an array's type.
   */
  readonly columns: string;
  readonly keys?: InlineTable["keys"];
  readonly rows?: (source: CatalogSource, context: StatementContext, constraint: Constraint) => Rows;
}

const COLUMN_TYPES: Readonly<Record<string, SqlType>> = {
  ...Object.fromEntries(CATALOG_TYPES),
  name: NAME,
  char: QUOTED_CHAR,
  text: VARCHAR,
  varchar: UNSIZED_VARCHAR,
  bool: BOOLEAN,
  int2: SMALLINT,
  int4: INTEGER,
  int8: BIGINT,
  float4: REAL,
  timestamptz: timestamptz(MAX_TIME_PRECISION),
};

export function inlineTable(
  { columns: list, keys, rows }: CatalogTable,
  tableId: number,
  source: CatalogSource,
): InlineTable {
  const columns: Record<string, SqlType> = {};
  const defaults: Record<string, Value> = {};
  for (const [, name = "", isArray, type = "name", value] of list.matchAll(/(\w+)(?::(_?)(\w+))?(?:=(\S*))?/g)) {
    const element = present(COLUMN_TYPES[type], `the type ${type}`);
    columns[name] = isArray ? arrayOf(element) : element;
    if (value !== undefined) defaults[name] = type === "bool" ? value === "t" : value;
  }
  const hidden = "oid" in columns ? ["tableoid"] : [];
  for (const name of hidden) {
    columns[name] = OID;
    defaults[name] = String(tableId);
  }
  return { columns, hidden, defaults, keys, rows: (context, constraint) => rows?.(source, context, constraint) ?? [] };
}

/** The columns that say which relation a row is of. A condition on one spares the work for all other relations. */
export interface RelationColumns {
  readonly oid?: string;
  readonly schema?: string;
  readonly name?: string;
  /** The rows need the shapes of tables that Skein does not store, which may take a look at each. */
  readonly describes?: boolean;
}

export function perRelation(
  columns: string,
  { oid = "", schema = "", name = "", describes }: RelationColumns,
  rowsOf: (relation: Relation, database: Database) => readonly InlineRow[],
): CatalogTable {
  return {
    columns,
    keys: [oid, name],
    async rows(source, context, constraint) {
      const database = await source.database(context);
      const hasOid = admitted(constraint, oid);
      const hasSchema = admitted(constraint, schema);
      const hasName = admitted(constraint, name);
      const isNamed = (object: Relation | PgIndex): boolean => hasName(object.name) && hasOid(object.oid);
      const isWanted = (relation: Relation): boolean =>
        hasSchema(relation.schema) && (isNamed(relation) || relation.shape.indexes.some(isNamed));
      const relations = describes ? await database.describe(isWanted) : database.relations.filter(isWanted);
      return relations.flatMap((relation) => rowsOf(relation, database));
    },
  };
}

/** An array's value in a row. */
export const list = (items: readonly (number | string)[]): string => JSON.stringify(items);
