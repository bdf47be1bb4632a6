/** CREATE TABLE, with a list of columns or with a query. */

import { isDeepStrictEqual } from "node:util";
import { resolveNewName } from "../../analyzer/name-resolution.ts";
import type { TableName } from "../../analyzer/names.ts";
import { analyzeCreateTableAs, analyzeTableOptions, checkColumns } from "../../analyzer/writes/definitions.ts";
import { accessDenied } from "../../spi/access.ts";
import { tempCatalogOf } from "../../spi/catalog.ts";
import type { Constraint } from "../../spi/constraints.ts";
import type { OwnProperties, TableDefinition, UniqueKey } from "../../spi/writes.ts";
import { TEMP_SCHEMA } from "../../spi/writes.ts";
import { noEffectNotice } from "../../sql/grammar/maintenance.ts";
import type { CreateTable, CreateTableAs, LikeClause } from "../../sql/syntax/definitions.ts";
import type { PartitionOf } from "../../sql/syntax/partitions.ts";
import { notSupported } from "../../sql/syntax-errors.ts";
import type { Position } from "../../types/errors.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { alterPartitions } from "../partitions/alterations.ts";
import { withDeclaredPartitions } from "../partitions/definitions.ts";
import type { StatementRun } from "../statement-run.ts";
import { addRows } from "../writes/data-changes.ts";
import {
  findRelation,
  fullName,
  ignoreErrors,
  kindOf,
  localName,
  withErrorPosition,
  writerOf,
} from "../writes/targets.ts";
import { closeAfter, maintain, retryOnConflict } from "../writes/write-rows.ts";
import { changeTable } from "./alter-table.ts";
import { atomically } from "./changes.ts";
import type { NewColumn } from "./columns.ts";
import { defineColumn } from "./columns.ts";
import { defineConstraints } from "./constraints.ts";
import { takeOwnProperties } from "./own-properties.ts";
import { sequencesOwnedBy, withOwnSequence } from "./sequences.ts";

export async function newTableName(
  { name, temporary }: Pick<CreateTable, "name" | "temporary">,
  run: StatementRun,
): Promise<TableName> {
  const { environment } = run.context;
  const namespace = temporary
    ? { catalog: tempCatalogOf(run.catalogs), schema: TEMP_SCHEMA, dialect: environment.dialect }
    : environment;
  const table = await withErrorPosition(name.at, () => resolveNewName(run, name.parts, namespace));
  if (!temporary || table.schema === TEMP_SCHEMA) return table;
  throw new SkeinError("NOT_SUPPORTED", "A TEMP table has a schema of its own, so its name takes none", name.at);
}

interface Copied extends Omit<TableDefinition, "columns"> {
  readonly columns: readonly NewColumn[];
}

/** What `(LIKE source)` adds to the table. */
async function copyDefinition(
  run: StatementRun,
  table: TableName,
  { name, including }: LikeClause,
  taken: Set<string>,
): Promise<Copied> {
  const source = await findRelation(run, name);
  if (source.metadata.deniesRows) throw accessDenied(`select from table ${fullName(source)}`).at(name.at);
  const manager = kindOf(source) === "table" ? run.catalogs.get(source.catalog)?.manager : undefined;
  const plain: TableDefinition = {
    columns: source.metadata.columns.filter(({ hidden }) => !hidden),
    keys: [],
    sortKey: [],
  };
  const definition = (await manager?.describe(run.context, localName(source))) ?? plain;
  const sequences = await sequencesOwnedBy(run, source);
  const commentOf = ({ comment }: { readonly comment?: string }): string | undefined =>
    including.includes("comments") ? comment : undefined;
  const columns: NewColumn[] = [];
  for (const old of definition.columns) {
    const column = { name: old.name, type: old.type, notNull: old.notNull, comment: commentOf(old) };
    const sequence =
      old.identity && including.includes("identity") && sequences.find((each) => each.name === old.sequence?.name);
    if (sequence) {
      const { start, increment, min, max, cache, cycles } = sequence;
      const identity = { when: old.identity, options: { start, increment, min, max, cache, cycles } };
      columns.push(await withOwnSequence(run, table, column, identity, name.at, taken));
    } else if (manager && including.includes("defaults") && !old.identity) {
      columns.push({
        column: { ...column, default: old.default, defaultDialect: old.defaultDialect, sequence: old.sequence },
      });
    } else columns.push({ column });
  }
  const unnamed = <C extends Constraint>(list: readonly C[] = []): C[] =>
    including.includes("indexes") ? list.map((each) => ({ ...each, name: undefined, comment: commentOf(each) })) : [];
  const checks = including.includes("constraints")
    ? definition.checks?.map((check) => ({ ...check, notValid: undefined, comment: commentOf(check) }))
    : [];
  const { distribution, sortKey } = definition;
  const isChosen = distribution?.kind !== "auto" && distribution?.origin === "chosen";
  return {
    columns,
    keys: unnamed(definition.keys),
    indexes: unnamed(definition.indexes),
    checks,
    sortKey,
    distribution: isChosen ? undefined : distribution,
    layouts: including.includes("indexes") ? definition.layouts : undefined,
  };
}

/** As in PostgreSQL, a unique key without a name adds nothing to an equal one. */
function withoutRepeats(keys: readonly UniqueKey[]): UniqueKey[] {
  const outranks = (other: UniqueKey, key: UniqueKey): boolean =>
    other.kind === "primaryKey" || other.name !== undefined || keys.indexOf(other) < keys.indexOf(key);
  const repeats = (key: UniqueKey): boolean =>
    keys.some((other) => isDeepStrictEqual(other.columns, key.columns) && outranks(other, key));
  return keys.filter((key) => key.kind === "primaryKey" || key.name !== undefined || !repeats(key));
}

async function defineTable(
  run: StatementRun,
  table: TableName,
  statement: CreateTable,
): Promise<{ definition: TableDefinition; columns: NewColumn[] }> {
  checkColumns(statement.columns);
  const taken = new Set([table.name]);
  const columns: NewColumn[] = [];
  const copies: Copied[] = [];
  for (const [position, declared] of [...statement.columns, undefined].entries()) {
    for (const like of statement.likes?.filter((each) => each.position === position) ?? []) {
      copies.push(await copyDefinition(run, table, like, taken));
      columns.push(...present(copies.at(-1)).columns);
    }
    if (declared) columns.push(await defineColumn(run, table, declared, taken));
  }
  const shape = { columns: columns.map(({ column }) => column), keys: copies.flatMap(({ keys }) => keys) };
  const options = analyzeTableOptions(statement, shape.columns);
  const own = await defineConstraints(run, table, shape, statement.constraints);
  const [model] = run.catalogs.get(table.catalog)?.manager ? copies : [];
  const definition: TableDefinition = {
    ...options,
    // As in Greenplum and Redshift, a table is laid out like its model.
    distribution: options.distribution ?? (own.keys.length === 0 ? model?.distribution : undefined),
    sortKey: statement.sortKey ?? model?.sortKey ?? [],
    layouts: options.layouts ?? model?.layouts,
    columns: shape.columns,
    keys: withoutRepeats([...own.keys, ...shape.keys]),
    checks: [
      ...own.checks.map((check) => ({ ...check, notValid: undefined })),
      ...copies.flatMap(({ checks = [] }) => checks),
    ],
    foreignKeys: own.foreignKeys,
    indexes: copies.flatMap(({ indexes = [] }) => indexes),
  };
  return { definition: await withDeclaredPartitions(run, definition, statement), columns };
}

async function createListed(
  statement: CreateTable,
  run: StatementRun,
  table: TableName,
  properties?: OwnProperties,
): Promise<void> {
  const { name, orReplace } = statement;
  const loader = await withErrorPosition(name.at, async () => writerOf(run, table, "loader", ["OWNERSHIP"]));
  const { definition, columns } = await defineTable(run, table, statement);
  const { checks = [], foreignKeys = [], indexes = [] } = definition;
  if (!run.catalogs.get(table.catalog)?.manager && checks.length + foreignKeys.length + indexes.length > 0) {
    throw notSupported(`A check, foreign key or index in catalog '${table.catalog}'`, name.at);
  }
  const begun = await withErrorPosition(name.at, () =>
    loader.create(run.context, localName(table), { ...definition, properties }, orReplace),
  );
  await closeAfter(begun, (write) => write.commit([]));
  for (const column of columns) await column.createSequence?.();
  if (statement.partitionOf) await attachCreated(run, table, statement.partitionOf, name.at);
}

async function attachCreated(
  run: StatementRun,
  table: TableName,
  { parent, bounds, changes }: PartitionOf,
  at: Position,
): Promise<void> {
  const other = { parts: [table.catalog, table.schema, table.name], at };
  for (const change of changes) await changeTable(run, await findRelation(run, other), change);
  await alterPartitions(run, await findRelation(run, parent, "table"), { kind: "attach", other, bounds }, bounds.at);
}

async function createFromQuery(
  statement: CreateTableAs,
  run: StatementRun,
  table: TableName,
  properties?: OwnProperties,
): Promise<number> {
  const { name, orReplace } = statement;
  const loader = await withErrorPosition(name.at, async () => writerOf(run, table, "loader", ["OWNERSHIP"]));
  const first = await run.analyze(statement, (analysis) => analyzeCreateTableAs(statement, analysis));
  const partitioned = await withDeclaredPartitions(run, first.definition, statement);
  const begun = await withErrorPosition(name.at, () =>
    loader.create(run.context, localName(table), { ...partitioned, properties }, orReplace),
  );
  return closeAfter(begun, async (write) => {
    // The query may read the table that it replaces, and must see what was written while it waited for the lock.
    const { definition, rows } = orReplace
      ? await run.analyze(statement, (analysis) => analyzeCreateTableAs(statement, analysis))
      : first;
    if (!isDeepStrictEqual(definition, first.definition)) {
      throw new SkeinError("TRANSACTION_CONFLICT", "The query's columns were changed by a concurrent write");
    }
    if (rows) return addRows(run, table, write, rows);
    await write.commit([]);
    return 0;
  });
}

export async function createTable(given: CreateTable | CreateTableAs, run: StatementRun): Promise<number | undefined> {
  const table = await newTableName(given, run);
  const { own, others } = takeOwnProperties(given.properties, run.catalogs.get(table.catalog)?.loader?.tableProperties);
  const statement = { ...given, properties: others };
  const [layout] = statement.layouts ?? [];
  if (layout && !run.catalogs.get(table.catalog)?.manager)
    throw notSupported(`A layout in catalog '${table.catalog}'`, layout.at);
  let count = 0;
  const create = async (inner: StatementRun): Promise<void> => {
    if (statement.kind === "createTable") await createListed(statement, inner, table, own);
    else count = await createFromQuery(statement, inner, table, own);
  };
  const hasSequences =
    statement.kind === "createTable" &&
    (statement.likes || statement.columns.some(({ isSerial, identity }) => isSerial || identity));
  await ignoreErrors(["TABLE_ALREADY_EXISTS"], statement.ifNotExists, async () => {
    await (hasSequences || statement.dropsOnCommit
      ? atomically(run, table.catalog, create)
      : retryOnConflict(run, () => create(run)));
    if (!statement.dropsOnCommit) await maintain(run, table);
  });
  for (const option of statement.ignored ?? []) run.client.notify(noEffectNotice(option));
  return statement.kind === "createTableAs" ? count : undefined;
}
