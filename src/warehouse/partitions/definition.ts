/** The rules on what a table may be partitioned by. */

import type { PartitionChange } from "../../spi/alterations.ts";
import type { PartitionField, Partitioning } from "../../spi/partitions.ts";
import { declaredLevel, mapLevelColumns, mapPartitionColumns, partitionColumns } from "../../spi/partitions.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { SqlType } from "../../types/sql-type.ts";
import { formatType, isInteger, isText } from "../../types/sql-type.ts";
import { conflict } from "../catalog/changes.ts";
import { requireColumn } from "../catalog/names.ts";
import type { StoredColumn, StoredTable } from "../model.ts";
import { columnNames } from "../model.ts";
import { checkedLevel, requireLocalKeys } from "./level-rules.ts";
import { pathTo, withLevelChanged } from "./levels.ts";

const TEMPORAL: readonly SqlType["kind"][] = ["date", "timestamp", "timestamptz"];

/** Equal values of these have the same bytes, or for a zoned timestamp the same instant. */
const hasOneForm = (type: SqlType): boolean =>
  isInteger(type) || isText(type) || [...TEMPORAL, "boolean", "decimal", "time", "uuid"].includes(type.kind);

function storedField(columns: readonly StoredColumn[], { column, period }: PartitionField): PartitionField<number> {
  const { id, type } = requireColumn(columns, column);
  const fits = period ? TEMPORAL.includes(type.kind) && !(period === "hour" && type.kind === "date") : hasOneForm(type);
  if (fits) return { column: id, period };
  const reason = `A table cannot be partitioned by the ${period ?? "value"} of column '${column}' of type ${formatType(type)}`;
  throw new SkeinError("INVALID_TABLE_PROPERTY", reason);
}

export function storedPartitioning(
  columns: readonly StoredColumn[],
  partitioning: Partitioning | undefined,
): StoredTable["partitioning"] {
  if (!partitioning) return undefined;
  if (partitioning.kind !== "automatic")
    return checkedLevel(
      mapLevelColumns(partitioning, (name) => requireColumn(columns, name).id),
      columns,
    );
  const fields = partitioning.fields.map((field) => storedField(columns, field));
  if (new Set(fields.map(({ column, period }) => `${column} ${period}`)).size < fields.length) {
    throw new SkeinError("INVALID_TABLE_PROPERTY", "The partitioning has the same field twice");
  }
  return fields.length > 0 ? { kind: "automatic", fields } : undefined;
}

export const partitioningOf = (table: StoredTable): Partitioning | undefined =>
  table.partitioning && mapPartitionColumns(table.partitioning, (id) => present(columnNames(table, [id])[0]));

export function requireOutsidePartitioning(table: StoredTable, name: string, action: string): void {
  if (!partitionColumns(table.partitioning).includes(requireColumn(table.columns, name).id)) return;
  throw new SkeinError(
    "INVALID_TABLE_PROPERTY",
    `Cannot ${action} column '${name}', because the table is partitioned by it`,
  );
}

export function withPartitionsChanged(
  table: StoredTable,
  { parent, drop, add = [], rename }: PartitionChange,
): StoredTable {
  const path = parent === undefined ? [] : pathTo(table, parent);
  const isGone = (id: number | undefined): boolean => id !== undefined && pathTo(table, id).length === 0;
  if ([parent, drop, rename?.id].some(isGone)) throw conflict(table, "lost a partition");
  const idOf = (name: string): number => requireColumn(table.columns, name).id;
  const changed = withLevelChanged(present(declaredLevel(table.partitioning)), path, (level) => {
    const kept = level.partitions
      .filter(({ id }) => id !== drop)
      .map((each) => (each.id === rename?.id ? { ...each, ...rename } : each));
    const added = add.map((each) => ({ ...each, level: each.level && mapLevelColumns(each.level, idOf) }));
    return { ...level, partitions: [...kept, ...added] };
  });
  return requireLocalKeys({ ...table, partitioning: checkedLevel(changed, table.columns) });
}
