/** A table or view as the statement that would make it. */

import type { TableName } from "../../analyzer/names.ts";
import type { TableMetadata, ViewMetadata } from "../../spi/connector.ts";
import type { Constraint, ConstraintSuffix, ForeignKey } from "../../spi/constraints.ts";
import { defaultName } from "../../spi/constraints.ts";
import type { LayoutDefinition } from "../../spi/layouts.ts";
import {
  type ColumnDefinition,
  type Distribution,
  type TableDefinition,
  TEMP_SCHEMA,
  type UniqueKey,
} from "../../spi/writes.ts";
import { quoteIdentifier, quoteString } from "../../sql/quoting.ts";
import type { ShowCreate } from "../../sql/syntax/statements.ts";
import { formatType, VARCHAR } from "../../types/sql-type.ts";
import { ownPropertiesSql } from "../definitions/own-properties.ts";
import { forValuesSql, partitionByLines, partitioningProperty } from "../partitions/show-create.ts";
import type { StatementRun } from "../statement-run.ts";
import { findRelation, localName } from "./targets.ts";

const nameList = (names: readonly string[]): string => `(${names.map(quoteIdentifier).join(", ")})`;

const nameSql = ({ catalog, schema, name }: TableName): string =>
  [catalog, schema, name].map(quoteIdentifier).join(".");

const commentSql = (comment: string | undefined): string[] =>
  comment === undefined ? [] : [`COMMENT ${quoteString(comment)}`];

function defaultSql({ identity, default: given }: ColumnDefinition): string[] {
  if (identity) return [`GENERATED ${identity === "always" ? "ALWAYS" : "BY DEFAULT"} AS IDENTITY`];
  return given === undefined ? [] : [`DEFAULT ${given}`];
}

function columnSql(column: ColumnDefinition): string {
  return [
    quoteIdentifier(column.name),
    formatType(column.type),
    ...defaultSql(column),
    ...(column.notNull ? ["NOT NULL"] : []),
    ...commentSql(column.comment),
  ].join(" ");
}

function foreignKeySql({ columns, references, referencedColumns, onDelete, onUpdate }: ForeignKey): string {
  const target = `${quoteIdentifier(references.schema)}.${quoteIdentifier(references.name)} ${nameList(referencedColumns)}`;
  const actions = Object.entries({ UPDATE: onUpdate, DELETE: onDelete }).filter(([, action]) => action !== "no action");
  return [
    `FOREIGN KEY ${nameList(columns)} REFERENCES ${target}`,
    ...actions.map(([event, action]) => `ON ${event} ${action.toUpperCase()}`),
  ].join(" ");
}

function constraintsSql(table: string, { keys, checks = [], foreignKeys = [] }: TableDefinition): string[] {
  const named = ({ name, columns }: Constraint, suffix: ConstraintSuffix, body: string): string =>
    name === undefined || name === defaultName(table, columns, suffix)
      ? body
      : `CONSTRAINT ${quoteIdentifier(name)} ${body}`;
  return [
    ...keys.map((key) =>
      key.kind === "unique"
        ? named(key, "key", `UNIQUE ${nameList(key.columns)}`)
        : named(key, "pkey", `PRIMARY KEY ${nameList(key.columns)}`),
    ),
    ...checks.map((check) => named(check, "check", `CHECK (${check.sql})${check.notValid ? " NOT VALID" : ""}`)),
    ...foreignKeys.map((key) => named(key, "fkey", foreignKeySql(key))),
  ];
}

const STYLES = { random: "DISTRIBUTED RANDOMLY", replicated: "DISTRIBUTED REPLICATED", auto: "DISTSTYLE AUTO" };

function distributionSql(distribution: Distribution, keys: readonly UniqueKey[]): string[] {
  const { kind, origin } = distribution;
  if (kind !== "hash") return [kind === "random" && origin && keys.length > 0 ? "DISTSTYLE EVEN" : STYLES[kind]];
  if (origin === "redshift") return [`DISTKEY ${nameList(distribution.columns)}`];
  // DISTRIBUTED BY would refuse a key that lacks one of these columns.
  const fits = keys.every(({ columns }) => distribution.columns.every((name) => columns.includes(name)));
  return fits ? [`DISTRIBUTED BY ${nameList(distribution.columns)}`] : [];
}

const sortKeySql = (sortKey: readonly string[]): string[] =>
  sortKey.length > 0 ? [`SORTKEY ${nameList(sortKey)}`] : [];

const secondLayoutSql = ({ name, columns, distribution, sortKey }: LayoutDefinition): string =>
  [
    `LAYOUT ${quoteIdentifier(name)}`,
    ...(columns ? [nameList(columns)] : []),
    ...distributionSql(distribution, []),
    ...sortKeySql(sortKey),
  ].join(" ");

function layoutSql(definition: TableDefinition): string[] {
  const { keys, distribution, sortKey, layouts = [], comment } = definition;
  return [
    ...commentSql(comment),
    ...partitioningProperty(definition),
    ...(distribution ? distributionSql(distribution, keys) : []),
    ...sortKeySql(sortKey),
    ...partitionByLines(definition),
    ...layouts.map(secondLayoutSql),
  ];
}

function tableSql(table: TableName, definition: TableDefinition): string {
  const { columns } = definition;
  const head = table.schema === TEMP_SCHEMA ? `TEMP TABLE ${quoteIdentifier(table.name)}` : `TABLE ${nameSql(table)}`;
  const { partitionOf } = definition;
  if (partitionOf?.parent) {
    const own = constraintsSql(table.name, definition);
    return [
      `CREATE ${head} PARTITION OF ${nameSql({ ...table, ...partitionOf.parent })}`,
      ...(own.length > 0 ? [`(${own.join(", ")})`] : []),
      forValuesSql(definition, partitionOf),
      ...commentSql(definition.comment),
      ...partitionByLines(definition),
    ].join("\n");
  }
  return [
    `CREATE ${head} (`,
    [...columns.map(columnSql), ...constraintsSql(table.name, definition)]
      .map((element) => `   ${element}`)
      .join(",\n"),
    ")",
    ...layoutSql(definition),
    ...(definition.properties ? [ownPropertiesSql(definition.properties)] : []),
  ].join("\n");
}

function viewSql(name: TableName, { columns, comment, sql, owner, isLateBound }: ViewMetadata): string {
  const head = ["CREATE VIEW", nameSql(name), nameList(columns.map((column) => column.name)), ...commentSql(comment)];
  return `${head.join(" ")}${owner === undefined ? " SECURITY INVOKER" : ""} AS\n${sql}${isLateBound ? "\nWITH NO SCHEMA BINDING" : ""}`;
}

function materializedViewSql(name: TableName, definition: TableDefinition, { sql }: ViewMetadata): string {
  const head = `CREATE MATERIALIZED VIEW ${nameSql(name)} ${nameList(definition.columns.map((column) => column.name))}`;
  return [head, ...layoutSql({ ...definition, keys: [] }), "AS", sql].join("\n");
}

const plainDefinition = ({ columns, comment }: TableMetadata): TableDefinition => ({
  columns: columns.filter(({ hidden }) => !hidden),
  keys: [],
  sortKey: [],
  comment,
});

async function createStatementOf({ target, name }: ShowCreate, run: StatementRun): Promise<string> {
  const table = await findRelation(run, name, target);
  const { metadata } = table;
  if (metadata.kind === "view") return viewSql(table, metadata);
  const connector = run.catalogs.get(table.catalog);
  const described = await (connector?.manager ?? connector?.loader)?.describe?.(run.context, localName(table));
  if (described?.materialized) return materializedViewSql(table, described, described.materialized.view);
  return tableSql(table, described ?? plainDefinition(metadata));
}

export async function showCreate(statement: ShowCreate, run: StatementRun): Promise<void> {
  const name = { table: "Create Table", view: "Create View", "materialized view": "Create Materialized View" }[
    statement.target
  ];
  await run.reply([{ name, type: VARCHAR }], [[await createStatementOf(statement, run)]]);
}
