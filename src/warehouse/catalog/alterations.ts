/** What ALTER TABLE makes of a table's definition. */

import type { Alteration } from "../../spi/alterations.ts";
import { declaredLevel } from "../../spi/partitions.ts";
import type { ColumnDefinition, Constraints } from "../../spi/writes.ts";
import { SkeinError, withPosition } from "../../types/errors.ts";
import { isHashable, isOrderable } from "../../types/sql-type.ts";
import { layoutsWithoutColumn, requireLayoutsTake } from "../layouts/definitions.ts";
import type { WarehouseSnapshot } from "../model.ts";
import { hashColumns, type StoredTable, type TablePlacement } from "../model.ts";
import { requireOutsidePartitioning, storedPartitioning, withPartitionsChanged } from "../partitions/definition.ts";
import { requireLocalKeys } from "../partitions/level-rules.ts";
import { mapConstraints, withConstraintChanged, withConstraints } from "./constraints.ts";
import {
  checkColumnCount,
  checkNewColumnName,
  defaultPlacement,
  definitionOf,
  keyColumnIds,
  originOf,
  placementOf,
} from "./definitions.ts";
import { requireColumn } from "./names.ts";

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
