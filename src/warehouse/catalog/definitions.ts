/** The rules on a table's columns, keys and distribution. They are Greenplum's where its syntax is used. */

import { randomInt } from "node:crypto";
import type { Alteration } from "../../spi/alterations.ts";
import { declaredLevel } from "../../spi/partitions.ts";
import type { ColumnDefinition, Constraints } from "../../spi/writes.ts";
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
import {
  layoutDefinition,
  layoutsWithoutColumn,
  newLayout,
  requireLayoutsTake,
  withLayout,
} from "../layouts/definitions.ts";
import type { WarehouseSnapshot } from "../model.ts";
import { columnNames, hashColumns, type StoredColumn, type StoredTable, type TablePlacement } from "../model.ts";
import {
  partitioningOf,
  requireOutsidePartitioning,
  storedPartitioning,
  withPartitionsChanged,
} from "../partitions/definition.ts";
import { requireLocalKeys } from "../partitions/level-rules.ts";
import { constraintsOf, mapConstraints, withConstraintChanged, withConstraints } from "./constraints.ts";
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

function checkColumnCount(count: number): void {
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

function defaultPlacement(table: Shape): TablePlacement {
  if (table.keys.length === 0) {
    const first = table.columns.find(({ type, hidden }) => !hidden && isHashable(type));
    return first ? { kind: "hash", columns: [first.id] } : { kind: "random" };
  }
  const shared = sharedKeyColumns(table);
  const main = table.keys.find(({ kind }) => kind === "primaryKey") ?? present(table.keys[0]);
  return { kind: "hash", columns: shared.length > 0 ? shared : main.columns };
}

const originOf = (distribution: Distribution | undefined): StoredTable["origin"] =>
  !distribution || distribution.kind === "auto" ? "chosen" : distribution.origin;

export function automaticPlacement(table: Shape): TablePlacement {
  if (table.files.liveRows <= AUTO_REPLICATED_ROWS) return { kind: "replicated" };
  if (table.keys.length === 0) return { kind: "random" };
  const columns = sharedKeyColumns(table);
  return columns.length > 0 ? { kind: "hash", columns } : { kind: "replicated" };
}

function placementOf(table: Shape, distribution: Distribution | undefined): TablePlacement {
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

/** As in Greenplum, the keys that hold the column go with it, and a table that was hashed on it becomes random. */
function withoutColumn(table: StoredTable, name: string): StoredTable {
  const { id } = requireColumn(table.columns, name);
  checkColumnCount(table.columns.length - 1);
  requireOutsidePartitioning(table, name, "drop");
  const wasHashed = table.placement.kind === "hash" && table.placement.columns.includes(id);
  return {
    ...table,
    columns: table.columns.filter((column) => column.id !== id),
    ...mapConstraints(table, (constraint) => (constraint.columns.includes(id) ? undefined : constraint)),
    sortKey: table.sortKey.filter((other) => other !== id),
    placement: wasHashed ? { kind: "random" } : table.placement,
    layouts: layoutsWithoutColumn(table, id),
  };
}

function withColumnChanged(table: StoredTable, name: string, to: Partial<ColumnDefinition>): StoredTable {
  const old = requireColumn(table.columns, name);
  if (to.type) requireOutsidePartitioning(table, name, "change the type of");
  if (to.type) requireLayoutsTake(table, old, to.type);
  const holds = (ids: readonly number[]): boolean => ids.includes(old.id);
  if (to.notNull === false && table.keys.some((key) => key.kind === "primaryKey" && holds(key.columns))) {
    throw new SkeinError("INVALID_TABLE_PROPERTY", `Column '${name}' is in the primary key, so it cannot be NULL`);
  }
  const columns = table.columns.map((column) => (column === old ? { ...old, ...to } : column));
  if (table.keys.some((key) => holds(key.columns))) keyColumnIds(columns, [name], "primary or unique key", isHashable);
  if (holds(table.sortKey)) keyColumnIds(columns, [name], "sort key", isOrderable);
  const losesHash = to.type && !isHashable(to.type) && hashColumns(table).includes(old);
  return { ...table, columns, placement: losesHash ? { kind: "random" } : table.placement };
}

function withConstraintsAdded(snapshot: WarehouseSnapshot, table: StoredTable, added: Constraints): StoredTable {
  for (const key of added.keys)
    withPosition(key.at, () => keyColumnIds(table.columns, key.columns, "primary or unique key", isHashable));
  const next = requireLocalKeys(withConstraints(snapshot, table, added));
  const [primary, second] = next.keys.filter(({ kind }) => kind === "primaryKey");
  if (second) throw new SkeinError("INVALID_TABLE_PROPERTY", "A table can have only one primary key");
  const columns = next.columns.map((column) =>
    primary?.columns.includes(column.id) ? { ...column, notNull: true } : column,
  );
  return added.keys.length === 0 ? next : { ...next, columns, placement: placementForKeys(next) };
}

/** A table whose key Skein chose gets one that all its unique keys hold, if there is one. */
function placementForKeys(table: StoredTable): TablePlacement {
  const { placement, keys, automatic, origin } = table;
  const fits =
    placement.kind === "hash" && keys.every(({ columns }) => placement.columns.every((id) => columns.includes(id)));
  if (fits || placement.kind === "replicated") return placement;
  return origin === "chosen" && !automatic
    ? defaultPlacement(table)
    : placementOf(table, definitionOf(table).distribution);
}

export function applyAlteration(snapshot: WarehouseSnapshot, table: StoredTable, alteration: Alteration): StoredTable {
  switch (alteration.kind) {
    case "changeColumn":
      return withColumnChanged(table, alteration.column, alteration.to);
    case "addConstraints":
      return withConstraintsAdded(snapshot, table, alteration.constraints);
    case "changeConstraint":
      return withConstraintChanged(table, alteration.name, alteration.to);
    case "dropConstraint":
      return withConstraintChanged(table, alteration.name);
    case "addColumn": {
      checkNewColumnName(table.columns, alteration.column.name);
      checkColumnCount(table.columns.length + 1);
      const id = table.nextColumnId;
      return {
        ...table,
        columns: [...table.columns, { ...alteration.column, id, wasAdded: true }],
        nextColumnId: id + 1,
      };
    }
    case "dropColumn":
      return withoutColumn(table, alteration.column);
    case "changePartitions":
      return withPartitionsChanged(table, alteration);
    case "partition":
      if (declaredLevel(table.partitioning))
        throw new SkeinError(
          "NOT_SUPPORTED",
          "A table with declared partitions cannot be partitioned anew. Copy it with CREATE TABLE AS",
        );
      return {
        ...table,
        partitioning: storedPartitioning(table.columns, { kind: "automatic", fields: alteration.fields }),
      };
    case "sort":
      return { ...table, sortKey: keyColumnIds(table.columns, alteration.columns, "sort key", isOrderable) };
    case "distribute": {
      const { distribution } = alteration;
      if (!distribution) return table;
      return {
        ...table,
        placement: placementOf(table, distribution),
        origin: originOf(distribution),
        automatic: distribution.kind === "auto",
      };
    }
  }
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
