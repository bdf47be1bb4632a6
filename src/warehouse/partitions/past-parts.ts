/** Declared partitions in a table's past. Their history is that of their root. */

import type { Dependents } from "../../spi/alterations.ts";
import { declaredLevel, partitionsUnder } from "../../spi/partitions.ts";
import type { TableName } from "../../spi/writes.ts";
import { SkeinError } from "../../types/errors.ts";
import { withRelations } from "../catalog/changes.ts";
import { allConstraints, mapConstraints } from "../catalog/constraints.ts";
import { newRelationId } from "../catalog/definitions.ts";
import { dropRelations } from "../catalog/dependencies.ts";
import { displayName } from "../catalog/names.ts";
import { FileList } from "../file-list/file-list.ts";
import type { StoredRelation, StoredTable, WarehouseSnapshot } from "../model.ts";
import { findRelation, NEW_WAREHOUSE } from "../model.ts";
import type { StoredPartition } from "./levels.ts";
import { pathTo } from "./levels.ts";
import { NO_LAYOUT } from "./partition-tables.ts";
import type { Part } from "./parts.ts";
import { asTable, columnsOfPart, demandOf, lastStep, partitionTables } from "./parts.ts";

export const historyOfParent = (name: TableName): SkeinError =>
  new SkeinError(
    "NOT_SUPPORTED",
    `Table ${displayName(name)} is or was a partition, whose history is its parent's. Read or restore the parent`,
  );

/** The partition as a table, when its root was like `past`. */
export function pastPart(past: StoredTable, part: Part): StoredTable {
  const path = pathTo(past, lastStep(part).partition.id);
  if (path.length === 0)
    throw new SkeinError("INVALID_ARGUMENTS", `Table ${displayName(part.name)} was not a partition then`);
  return asTable(NEW_WAREHOUSE, { ...part, root: past, path });
}

/** With its root's columns and constraints. The restored rows were never checked against any others. */
function matchingRoot(part: Required<Part>): StoredTable {
  const { root, own } = part;
  const inherited = new Set(allConstraints(root).map(demandOf));
  const isNotNull = (id: number): boolean | undefined => root.columns.find((column) => column.id === id)?.notNull;
  return {
    ...own,
    columns: columnsOfPart(part).map((column) => ({ ...column, notNull: isNotNull(column.id) })),
    ...mapConstraints(own, (each) => (inherited.has(demandOf(each)) ? each : undefined)),
  };
}

function newPartitionTable(root: StoredTable, { id, name }: StoredPartition): StoredTable {
  const { schema, nextColumnId } = root;
  const columns = root.columns.map((column) =>
    column.identity ? { id: column.id, name: column.name, type: column.type, notNull: true } : column,
  );
  const partitionOf = { table: root.id, partition: id };
  return {
    kind: "table",
    id: newRelationId(),
    schema,
    name,
    columns,
    nextColumnId,
    keys: [],
    ...NO_LAYOUT,
    layoutVersion: 1,
    files: FileList.EMPTY,
    partitionOf,
  };
}

/**
 * After RESTORE or UNDROP of `root`: the tables of partitions that it now lacks go, and those that have come back get
 * one again, if their first name is free.
 */
export function withPartitionTablesRestored(
  snapshot: WarehouseSnapshot,
  root: StoredTable,
  dependents?: Dependents,
): WarehouseSnapshot {
  const kept = partitionTables(snapshot, root);
  const held = new Set(kept.map((part) => lastStep(part).partition.id));
  const isStale = (relation: StoredRelation): boolean =>
    relation.kind === "table" && relation.partitionOf?.table === root.id && !held.has(relation.partitionOf.partition);
  const rest = dropRelations(snapshot, [...snapshot.relations.values()].filter(isStale), dependents);
  const missing = partitionsUnder(declaredLevel(root.partitioning)).filter(
    ({ id, name, isTable }) => isTable && !held.has(id) && !findRelation(rest, { ...root, name }),
  );
  const added = new Map(missing.map((partition) => [partition.name, newPartitionTable(root, partition)]));
  return withRelations(rest, [...kept.map(matchingRoot), ...added.values()]);
}
