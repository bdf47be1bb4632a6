/** The layouts that each target engine allows, and the DDL that sets them. */
import { TEMP_SCHEMA } from "../spi/writes.ts";
import { quoteIdentifier, quoteString } from "../sql/quoting.ts";
import type { DialectName } from "../sql/syntax/advice.ts";
import { present } from "../types/errors.ts";
import { clauseOf, type Layout } from "./layout.ts";
import type { TableFacts } from "./tables.ts";

export interface TargetEngine {
  readonly engine: string;
  readonly maxKeyColumns: number;
  /** The key must be part of every primary and unique key, so a table that has one cannot be random. */
  readonly enforcesUniqueKeys: boolean;
  readonly updatesKeys: boolean;
  readonly hashesNull: boolean;
  readonly hasRandom: boolean;
  /** The DDL for a layout. Tables may share the first statement (CREATE SCHEMA), which should then run once. */
  statements(table: TableFacts, layout: Layout): string[];
}

/** Reserved by PostgreSQL, Greenplum or Redshift, and not by Trino. A needless quote does no harm. */
const ALSO_RESERVED = new Set(
  `aes128 aes256 all allowoverwrite analyse analyze any array asc asymmetric authorization az64 backup binary
  blanksasnull both bytedict bzip2 check collate collation column concurrently credentials current_user_id decode
  default deferrable deflate defrag delta delta32k desc disable distributed do emptyasnull enable encode encrypt
  encryption exclude explicit fetch following foreign freeze globaldict256 globaldict64k grant gzip identity ignore ilike
  initially interval isnull language lateral leading limit log lun luns lzo lzop minus mostly16 mostly32 mostly8 new
  notnull nulls off offline offset oid old only open overlaps parallel partition percent permissions pivot placing
  preceding primary raw readratio recover references rejectlog resort respect restore returning scatter session_user
  similar snapshot some symmetric sysdate system system_user tablesample tag tdes text255 text32k timestamp to top
  trailing truncatecolumns unbounded unique unpivot user variadic verbose wallet window without`.split(/\s+/),
);

const quoteForeignName = (name: string): string => (ALSO_RESERVED.has(name) ? `"${name}"` : quoteIdentifier(name));

/** Files that are directly in a catalog's folder have no schema of their own. */
const hasSchema = ({ schema }: TableFacts): boolean => schema !== "default" && schema !== TEMP_SCHEMA;

const foreignName = (table: TableFacts): string =>
  [...(hasSchema(table) ? [table.schema] : []), table.name].map(quoteForeignName).join(".");

/** A table of another catalog gets a layout by being copied into the warehouse. */
function skeinStatements(table: TableFacts, layout: Layout): string[] {
  if (table.isManaged) return [`ALTER TABLE ${table.id} SET ${clauseOf(layout)}`];
  const schema = `warehouse.${hasSchema(table) ? quoteIdentifier(table.schema) : "public"}`;
  return [
    ...(schema === "warehouse.public" ? [] : [`CREATE SCHEMA IF NOT EXISTS ${schema}`]),
    `CREATE TABLE ${schema}.${quoteIdentifier(table.name)} AS SELECT * FROM ${table.id} ${clauseOf(layout)}`,
  ];
}

/** Greenplum leaves the rows of a table where they are when it becomes random, unless it is told to move them. */
const greenplumStatements = (table: TableFacts, layout: Layout): string[] => [
  `ALTER TABLE ${foreignName(table)} SET ${layout.kind === "random" ? "WITH (REORGANIZE=true) " : ""}${clauseOf(layout, quoteForeignName)}`,
];

function redshiftStatements(table: TableFacts, layout: Layout): string[] {
  const keyless = layout.kind === "random" ? "EVEN" : "ALL";
  const style = layout.kind === "hashed" ? `KEY DISTKEY ${quoteForeignName(present(layout.columns[0]))}` : keyless;
  return [`ALTER TABLE ${foreignName(table)} ALTER DISTSTYLE ${style}`];
}

function citusStatements(table: TableFacts, layout: Layout): string[] {
  const name = quoteString(foreignName(table));
  return layout.kind === "hashed"
    ? [`SELECT create_distributed_table(${name}, ${quoteString(present(layout.columns[0]))})`]
    : [`SELECT create_reference_table(${name})`];
}

const GREENPLUM_RULES = {
  maxKeyColumns: Infinity,
  enforcesUniqueKeys: true,
  updatesKeys: false,
  hashesNull: true,
  hasRandom: true,
};

export const TARGET_ENGINES: Readonly<Record<DialectName, TargetEngine>> = {
  skein: { ...GREENPLUM_RULES, engine: "Skein", statements: skeinStatements },
  greenplum: { ...GREENPLUM_RULES, engine: "Greenplum", statements: greenplumStatements },
  redshift: {
    ...GREENPLUM_RULES,
    engine: "Redshift",
    maxKeyColumns: 1,
    enforcesUniqueKeys: false,
    updatesKeys: true,
    statements: redshiftStatements,
  },
  citus: {
    ...GREENPLUM_RULES,
    engine: "Citus",
    maxKeyColumns: 1,
    hashesNull: false,
    hasRandom: false,
    statements: citusStatements,
  },
};
