/** The rules on a table's columns, keys and distribution. They are Greenplum's where its syntax is used. */

import { randomInt } from "node:crypto";
import {
  type Distribution,
  FILE_COLUMN,
  ROW_COLUMN,
  SLOT_COLUMN,
  type TableDefinition,
  type TableName,
} from "../../spi/writes.ts";
import { present, SkeinError, withPosition } from "../../types/errors.ts";
import { formatType, isHashable, isOrderable, type SqlType } from "../../types/sql-type.ts";
import { FileList } from "../file-list/file-list.ts";
import { layoutDefinition, newLayout, withLayout } from "../layouts/definitions.ts";
import type { WarehouseSnapshot } from "../model.ts";
import { columnNames, type StoredColumn, type StoredTable, type TablePlacement } from "../model.ts";
import { partitioningOf, storedPartitioning } from "../partitions/definition.ts";
import { requireLocalKeys } from "../partitions/level-rules.ts";
import { constraintsOf, withConstraints } from "./constraints.ts";
import { requireColumn } from "./names.ts";

/** Every file carries statistics for each column, so very wide tables make commits and planning slow. */
const MAX_COLUMNS = 4000;

/** DISTSTYLE AUTO replicates a table up to this many rows. */
const AUTO_REPLICATED_ROWS = 100_000;

const KEY_WORDS = { primaryKey: "PRIMARY KEY", unique: "UNIQUE" } as const;

/** In the range of PostgreSQL's user object ids. Random, so that coordinators need not agree on a counter. */
export const newRelationId = (): number => randomInt(16_384, 2 ** 31);

export function checkNewColumnName(columns: readonly { readonly name: string }[], name: string): void {
  if (name === FILE_COLUMN || name === ROW_COLUMN || name === SLOT_COLUMN) {
    throw new SkeinError("COLUMN_ALREADY_EXISTS", `The name '${name}' belongs to a hidden column`);
  }
  if (columns.some((column) => column.name === name)) {
    throw new SkeinError("COLUMN_ALREADY_EXISTS", `Column '${name}' already exists`);
  }
}

export function checkColumnCount(count: number): void {
  if (count < 1 || count > MAX_COLUMNS) {
    throw new SkeinError("NOT_SUPPORTED", `A table must have between 1 and ${MAX_COLUMNS} columns`);
  }
}

export function keyColumnIds(
  columns: readonly StoredColumn[],
  names: readonly string[],
  role: string,
  accepts: (type: SqlType) => boolean,
): number[] {
  return names.map((name, index) => {
    const { id, type } = requireColumn(columns, name);
    if (names.indexOf(name) < index) {
      throw new SkeinError("DUPLICATE_COLUMN_NAME", `Column '${name}' appears twice in the ${role}`);
    }
    if (accepts(type)) return id;
    throw new SkeinError("NOT_SUPPORTED", `Column '${name}' of type ${formatType(type)} cannot be a ${role}`);
  });
}

type Shape = Pick<StoredTable, "columns" | "keys" | "files">;

function sharedKeyColumns({ keys }: Shape): readonly number[] {
  return keys[0]?.columns.filter((id) => keys.every(({ columns }) => columns.includes(id))) ?? [];
}

export function defaultPlacement(table: Shape): TablePlacement {
  if (table.keys.length === 0) {
    const first = table.columns.find(({ type, hidden }) => !hidden && isHashable(type));
    return first ? { kind: "hash", columns: [first.id] } : { kind: "random" };
  }
  const shared = sharedKeyColumns(table);
  const main = table.keys.find(({ kind }) => kind === "primaryKey") ?? present(table.keys[0]);
  return { kind: "hash", columns: shared.length > 0 ? shared : main.columns };
}

export const originOf = (distribution: Distribution | undefined): StoredTable["origin"] =>
  !distribution || distribution.kind === "auto" ? "chosen" : distribution.origin;

export function automaticPlacement(table: Shape): TablePlacement {
  if (table.files.liveRows <= AUTO_REPLICATED_ROWS) return { kind: "replicated" };
  if (table.keys.length === 0) return { kind: "random" };
  const columns = sharedKeyColumns(table);
  return columns.length > 0 ? { kind: "hash", columns } : { kind: "replicated" };
}

export function placementOf(table: Shape, distribution: Distribution | undefined): TablePlacement {
  if (!distribution) return defaultPlacement(table);
  if (distribution.kind === "auto") return automaticPlacement(table);
  if (distribution.kind === "replicated") return { kind: "replicated" };
  const names = distribution.kind === "hash" ? distribution.columns : [];
  const columns = withPosition(distribution.at, () =>
    keyColumnIds(table.columns, names, "distribution key", isHashable),
  );
  const broken = table.keys.find((key) => columns.length === 0 || columns.some((id) => !key.columns.includes(id)));
  if (!broken || distribution.origin) return columns.length > 0 ? { kind: "hash", columns } : { kind: "random" };
  const clash =
    columns.length > 0 ? "DISTRIBUTED BY definitions incompatible" : "DISTRIBUTED RANDOMLY are incompatible";
  throw new SkeinError(
    "INVALID_TABLE_PROPERTY",
    `${KEY_WORDS[broken.kind]} and ${clash}: the distribution key must be part of every primary or unique key`,
    distribution.at,
  );
}

export function newTable(snapshot: WarehouseSnapshot, name: TableName, definition: TableDefinition): StoredTable {
  checkColumnCount(definition.columns.length);
  const [primary, second] = definition.keys.filter(({ kind }) => kind === "primaryKey");
  if (second) throw new SkeinError("INVALID_TABLE_PROPERTY", "A table can have only one primary key", second.at);
  const columns: StoredColumn[] = [];
  for (const column of definition.columns) {
    checkNewColumnName(columns, column.name);
    columns.push({
      ...column,
      id: columns.length + 1,
      notNull: column.notNull || primary?.columns.includes(column.name),
    });
  }
  const keys = definition.keys.map(({ at, ...key }) => ({
    ...key,
    columns: withPosition(at, () => keyColumnIds(columns, key.columns, "primary or unique key", isHashable)),
  }));
  const shape = { columns, keys, files: FileList.EMPTY };
  const table: StoredTable = {
    kind: "table",
    id: newRelationId(),
    ...name,
    ...shape,
    nextColumnId: columns.length + 1,
    placement: placementOf(shape, definition.distribution),
    origin: originOf(definition.distribution),
    automatic: definition.distribution?.kind === "auto",
    sortKey: keyColumnIds(columns, definition.sortKey, "sort key", isOrderable),
    partitioning: storedPartitioning(columns, definition.partitioning),
    layoutVersion: 1,
    comment: definition.comment,
    view: definition.materialized?.view,
  };
  const laidOut = (definition.layouts ?? []).reduce(
    (each, layout) => withPosition(layout.at, () => withLayout(each, newLayout(each, layout))),
    table,
  );
  return requireLocalKeys(withConstraints(snapshot, { ...laidOut, keys: [] }, definition));
}

export const isSamePlacement = (a: TablePlacement, b: TablePlacement): boolean =>
  JSON.stringify(a) === JSON.stringify(b);

export function definitionOf(table: StoredTable): TableDefinition {
  const { columns, placement, sortKey, comment } = table;
  const stated: Distribution =
    placement.kind === "hash" ? { kind: "hash", columns: columnNames(table, placement.columns) } : placement;
  return {
    columns,
    ...constraintsOf(table),
    materialized: table.view && { view: table.view, refreshed: table.refresh },
    distribution: table.automatic ? { kind: "auto" } : { ...stated, origin: table.origin },
    sortKey: columnNames(table, sortKey),
    partitioning: partitioningOf(table),
    layouts: table.layouts?.map((layout) => layoutDefinition(table, layout)),
    comment,
  };
}
