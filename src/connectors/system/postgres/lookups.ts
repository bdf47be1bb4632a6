/** The answers of the functions that look something up in the catalog. Each kind is worked out when it is first wanted. */

import { accessOf } from "../../../spi/access.ts";
import type { CatalogLookups, LookupName } from "../../../spi/catalog-lookups.ts";
import { columnKey } from "../../../spi/catalog-lookups.ts";
import { nameKey } from "../../../types/catalog-types.ts";
import { present } from "../../../types/errors.ts";
import { quoteIdent } from "../../../types/postgres-keywords.ts";
import { formatPostgresType, POSTGRES_TYPES, PSEUDO_TYPES } from "../../../types/postgres-types.ts";
import type { CatalogHost } from "./catalog-table.ts";
import type { Relation } from "./database.ts";
import { type Database, qualifiedName } from "./database.ts";
import { constraintSql, indexSql, viewSql } from "./definitions.ts";
import { databaseIdOf, OWNER, PG_CATALOG, schemaIdOf } from "./object-ids.ts";
import { databasePrivileges, relationPrivileges, schemaPrivileges } from "./privileges.ts";
import { ruleIdOf } from "./relations.ts";
import type { PgConstraint, PgIndex } from "./shapes.ts";
import type { PgFunction } from "./types.ts";
import { functionsOf } from "./types.ts";

type Entry = readonly [key: string | number, value: string | number | boolean | undefined];

function typeText(oid: number): string {
  const type = POSTGRES_TYPES.get(oid);
  return type ? formatPostgresType(type, -1) : (Object.entries(PSEUDO_TYPES).find(([, id]) => id === oid)?.[0] ?? "");
}

const argumentsText = ({ parameters, isVariadic }: PgFunction): string =>
  parameters
    .map((oid, index) => (isVariadic && index === parameters.length - 1 ? "VARIADIC " : "") + typeText(oid))
    .join(", ");

function entryMakers(database: Database, host: CatalogHost): Record<LookupName, () => readonly Entry[]> {
  const { relations, schemas, user } = database;
  const catalogs = host.catalogs.filter(accessOf(database.context).seesCatalog);
  const classes = (entries: (oid: number, schema: string, name: string) => Entry[]): Entry[] =>
    relations.flatMap(({ oid, schema, name, shape }) => [
      ...entries(oid, schema, name),
      ...shape.indexes.flatMap((index) => entries(index.oid, schema, index.name)),
    ]);
  const ofRelations = (value: (relation: Relation) => Entry[1]): Entry[] =>
    relations.map((relation) => [relation.oid, value(relation)]);
  const ofIndexes = (value: (index: PgIndex, table: Relation) => Entry[1]): Entry[] =>
    relations.flatMap((table) => table.shape.indexes.map((index): Entry => [index.oid, value(index, table)]));
  const ofConstraints = (value: (constraint: PgConstraint) => Entry[1]): Entry[] =>
    relations.flatMap(({ shape }) => shape.constraints.map((each): Entry => [each.oid, value(each)]));
  const ofColumns = (field: "name" | "comment"): Entry[] =>
    relations.flatMap(({ oid, shape }) =>
      shape.columns.flatMap((column, index): Entry[] =>
        column[field] === undefined ? [] : [[columnKey(oid, index + 1), column[field]]],
      ),
    );
  const ofFunctions = (value: (each: PgFunction) => Entry[1]): Entry[] =>
    functionsOf(host).map((each) => [each.oid, value(each)]);
  return {
    regclassNames: () => classes((oid, schema, name) => [[oid, database.displayName(schema, name)]]),
    regclassIds: () =>
      classes((oid, schema, name) => [
        [nameKey(schema, name), oid],
        [name, database.isVisible(schema, name) ? oid : undefined],
      ]),
    regnamespaceNames: () => schemas.map((schema) => [schemaIdOf(schema), quoteIdent(schema)]),
    regnamespaceIds: () => schemas.map((schema) => [schema, schemaIdOf(schema)]),
    regprocNames: () => ofFunctions(({ name }) => quoteIdent(name)),
    regprocIds: () =>
      functionsOf(host).flatMap(({ name, oid }): Entry[] => [
        [name, oid],
        [nameKey(PG_CATALOG, name), oid],
      ]),
    regroleNames: () => [[OWNER, quoteIdent(user)]],
    regroleIds: () => [[user, OWNER]],
    roleNames: () => [[OWNER, user]],
    databaseIds: () => catalogs.map((catalog) => [catalog, databaseIdOf(catalog)]),
    isVisible: () => classes((oid, schema, name) => [[oid, database.isVisible(schema, name)]]),
    bytes: () => [
      ...ofRelations(({ bytes, kind }) => (kind === "view" || kind === "sequence" ? 0 : bytes)),
      ...ofIndexes(() => 0),
    ],
    layoutBytes: () => [...ofRelations(({ layoutBytes = 0 }) => layoutBytes), ...ofIndexes(() => 0)],
    databaseBytes: () => [
      [
        databaseIdOf(database.catalog),
        relations.reduce((sum, { bytes = 0, layoutBytes = 0 }) => sum + bytes + layoutBytes, 0),
      ],
    ],
    viewDefinitions: () => ofRelations(viewSql),
    ruleDefinitions: () =>
      relations
        .filter(({ shape }) => shape.view)
        .map((view) => [
          ruleIdOf(view.oid),
          `CREATE RULE "_RETURN" AS\n    ON SELECT TO ${qualifiedName(view.schema, view.name)} DO INSTEAD ${viewSql(view)}`,
        ]),
    indexDefinitions: () => ofIndexes((index, table) => indexSql(index, table, database, false)),
    prettyIndexDefinitions: () => ofIndexes((index, table) => indexSql(index, table, database, true)),
    indexColumns: () =>
      relations.flatMap(({ shape }) =>
        shape.indexes.flatMap(({ oid, elements }) =>
          elements.map(({ sql }, index): Entry => [columnKey(oid, index + 1), sql]),
        ),
      ),
    constraintDefinitions: () => ofConstraints((constraint) => constraintSql(constraint, database, false)),
    prettyConstraintDefinitions: () => ofConstraints((constraint) => constraintSql(constraint, database, true)),
    functionArguments: () => ofFunctions(argumentsText),
    functionResults: () => ofFunctions(({ result, returnsSet }) => (returnsSet ? "SETOF " : "") + typeText(result)),
    relationComments: () => [...ofRelations(({ shape }) => shape.comment), ...ofIndexes(({ comment }) => comment)],
    constraintComments: () => ofConstraints(({ source }) => source.comment),
    functionComments: () => ofFunctions(({ description }) => description),
    columnComments: () => ofColumns("comment"),
    columnNames: () => ofColumns("name"),
    serialSequences: () =>
      relations.flatMap(({ schema, name, sequence }): Entry[] => {
        const table = sequence?.ownedBy && database.find(schema, sequence.ownedBy.table);
        return table ? [[`${table.oid} ${sequence.ownedBy?.column}`, qualifiedName(schema, name)]] : [];
      }),
    tablePrivileges: () => [
      ...ofRelations((relation) => relationPrivileges(relation, database).join()),
      ...ofIndexes((_, table) => relationPrivileges(table, database).join()),
    ],
    schemaPrivileges: () => schemas.map((schema) => [schemaIdOf(schema), schemaPrivileges(schema, database).join()]),
    databasePrivileges: () =>
      catalogs.map((catalog) => [databaseIdOf(catalog), databasePrivileges(catalog, database).join()]),
  };
}

type Known = Map<LookupName, Map<string, string>>;

/** These follow from the relations and the search path alone, and tools ask for them in statement after statement. */
const LASTING: readonly LookupName[] = [
  "regclassNames",
  "regclassIds",
  "isVisible",
  "indexDefinitions",
  "prettyIndexDefinitions",
  "indexColumns",
  "constraintDefinitions",
  "prettyConstraintDefinitions",
];

function isSameAs(a: Database, b: Database): boolean {
  const pathOf = ({ context: { environment } }: Database): string =>
    JSON.stringify([environment.schema, environment.searchPath]);
  return (
    pathOf(a) === pathOf(b) &&
    a.relations.length === b.relations.length &&
    a.relations.every(({ oid, schema, name, shape }, index) => {
      const other = present(b.relations[index]);
      return (
        oid === other.oid &&
        schema === other.schema &&
        name === other.name &&
        shape.indexes === other.shape.indexes &&
        shape.constraints === other.shape.constraints
      );
    })
  );
}

/** Returns what makes the lookups of each statement in one catalog. */
export function createLookups(host: CatalogHost): (database: Database) => CatalogLookups {
  let last: { database: Database; known: Known } | undefined;
  return (database) => {
    const lasting: Known = last && isSameAs(last.database, database) ? last.known : new Map();
    last = { database, known: lasting };
    const own: Known = new Map();
    const makers = entryMakers(database, host);
    return (name) => {
      const known = LASTING.includes(name) ? lasting : own;
      const found = known.get(name);
      if (found) return found;
      const entries = new Map<string, string>();
      for (const [key, value] of makers[name]()) if (value !== undefined) entries.set(String(key), String(value));
      known.set(name, entries);
      return entries;
    };
  };
}
