/** A declared partition, read and written as if it were a table. */

import type { Constraint } from "../../spi/constraints.ts";
import { declaredLevel, partitionsUnder } from "../../spi/partitions.ts";
import type { TableDefinition, TableName, TablePart } from "../../spi/writes.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { conflict } from "../catalog/changes.ts";
import { allConstraints, mapConstraints } from "../catalog/constraints.ts";
import { definitionOf } from "../catalog/definitions.ts";
import { displayName, publicName, requireTable } from "../catalog/names.ts";
import { FileList } from "../file-list/file-list.ts";
import type { Stored, StoredColumn, StoredRelation, StoredTable, WarehouseSnapshot } from "../model.ts";
import { columnNames, findRelation } from "../model.ts";
import type { Step } from "./levels.ts";
import { filesOfPartition, narrowedTo, pathTo } from "./levels.ts";

/** A declared partition in one snapshot. */
export interface Part {
  /** The table that holds its rows. */
  readonly root: StoredTable;
  readonly path: readonly Step[];
  /** What stands for it among the relations, if it was made as a table. */
  readonly own?: StoredTable;
  readonly name: TableName;
}

export const lastStep = ({ path }: Part): Step => present(path.at(-1));

/** Undefined for an ordinary table. */
export function partOf(snapshot: WarehouseSnapshot, own: StoredRelation | undefined): Required<Part> | undefined {
  if (own?.kind !== "table" || !own.partitionOf) return undefined;
  const root = snapshot.relations.get(own.partitionOf.table);
  if (root?.kind !== "table") return undefined;
  const path = pathTo(root, own.partitionOf.partition);
  return path.length > 0 ? { root, path, own, name: { schema: own.schema, name: own.name } } : undefined;
}

/** The partitions of a table that are tables too, at any depth. With `ids`, only those. */
export function partitionTables(
  snapshot: WarehouseSnapshot,
  root: StoredTable,
  ids?: ReadonlySet<number>,
): Required<Part>[] {
  if (!declaredLevel(root.partitioning)) return [];
  return [...snapshot.relations.values()].flatMap((own) => {
    if (own.kind !== "table" || own.partitionOf?.table !== root.id || ids?.has(own.partitionOf.partition) === false)
      return [];
    return partOf(snapshot, own) ?? [];
  });
}

/** The same for the partitions under a table, which may be a partition itself. */
export function tablesUnder(snapshot: WarehouseSnapshot, table: StoredTable): StoredTable[] {
  const part = partOf(snapshot, table);
  const ids = part && new Set(partitionsUnder(lastStep(part).partition.level).map(({ id }) => id));
  return ids?.size === 0 ? [] : partitionTables(snapshot, part?.root ?? table, ids).map(({ own }) => own);
}

/** Greenplum calls a partition `sales_1_prt_jan`, and a subpartition `sales_1_prt_jan_2_prt_east`. */
function greenplumPart(snapshot: WarehouseSnapshot, name: TableName): Part | undefined {
  const [table = "", ...names] = name.name.split(/_\d+_prt_/);
  const root = findRelation(snapshot, { ...name, name: table });
  if (root?.kind !== "table") return undefined;
  const path: Step[] = [];
  let level = declaredLevel(root.partitioning);
  for (const wanted of names) {
    const partition = level?.partitions.find((each) => each.name === wanted);
    if (!level || !partition) return undefined;
    path.push({ level, partition });
    level = partition.level;
  }
  return { root, path, name };
}

export function findPart(snapshot: WarehouseSnapshot, { partition, ...name }: TablePart): Part | undefined {
  const relation = findRelation(snapshot, name);
  const named = relation ? partOf(snapshot, relation) : greenplumPart(snapshot, name);
  if (partition === undefined) return named;
  const root = named?.root ?? requireTable(snapshot, name);
  const path = pathTo(root, partition);
  if (path.length === 0) throw conflict(root, "lost a partition");
  return { root, path, name };
}

type OwnConstraints = Required<Pick<StoredTable, "keys" | "checks" | "indexes">>;

/** What a constraint demands, whatever it is called. */
export const demandOf = ({ name, comment, ...demand }: Stored<Constraint>): string =>
  JSON.stringify(
    Object.entries(demand)
      .filter(([, value]) => value !== undefined)
      .sort(),
  );

/** What a partition's own definition demands of rows beyond its root's. */
export function ownConstraints(root: StoredTable, own: StoredTable): OwnConstraints {
  const inherited = new Set(allConstraints(root).map(demandOf));
  const { keys, checks, indexes } = mapConstraints(own, (each) => (inherited.has(demandOf(each)) ? undefined : each));
  const notNull = root.columns
    .filter(
      ({ id, notNull: isInherited }) =>
        !isInherited && own.columns.some((column) => column.id === id && column.notNull),
    )
    .map(({ id, name }) => ({
      name: `${name}_not_null`,
      columns: [id],
      sql: `"${name.replaceAll('"', '""')}" IS NOT NULL`,
      dialect: "postgresql" as const,
    }));
  return { keys, checks: [...checks, ...notNull], indexes: indexes.filter(({ isUnique }) => isUnique) };
}

/** The root's columns, in the partition's own order and with its own defaults. */
export function columnsOfPart({ root, own }: Part): StoredColumn[] {
  const positionOf = ({ id }: StoredColumn): number => own?.columns.findIndex((column) => column.id === id) ?? -1;
  const merged = root.columns.map((column) => {
    const mine = own?.columns[positionOf(column)] ?? column;
    return { ...mine, name: column.name, type: column.type, notNull: column.notNull || mine.notNull };
  });
  return merged.sort((a, b) => positionOf(a) - positionOf(b));
}

/** For a result of `asTable` that is to be read or emptied. */
export function refuseHashPartition(table: StoredTable): void {
  if (!table.partitionOf || pathTo(table, table.partitionOf.partition).at(-1)?.level.kind !== "hash") return;
  const reason = `Hash partition ${displayName(table)} only takes new rows. Use its parent, which keeps the rows of all together`;
  throw new SkeinError("NOT_SUPPORTED", reason);
}

/** The root under the partition's name, with only its rows, and with all the constraints that hold for them. */
export function asTable(snapshot: WarehouseSnapshot, part: Part): StoredTable {
  const { root, path, own, name } = part;
  const step = lastStep(part);
  const above = partitionTables(snapshot, root, new Set(path.map(({ partition }) => partition.id)));
  const table: StoredTable = {
    ...root,
    ...name,
    columns: columnsOfPart(part),
    comment: own?.comment,
    layouts: undefined,
    partitioning: narrowedTo(path),
    partitionOf: { table: root.id, partition: step.partition.id },
    files: step.level.kind === "hash" ? root.files : FileList.of(filesOfPartition(root, step)),
  };
  const all = [root, ...above.map((each) => ownConstraints(root, each.own))];
  return {
    ...table,
    keys: all.flatMap(({ keys }) => keys),
    checks: all.flatMap(({ checks = [] }) => checks),
    indexes: all.flatMap(({ indexes = [] }) => indexes),
  };
}

/** The table of this name, or the one that holds the partition of this name. */
export const requireRoot = (snapshot: WarehouseSnapshot, name: TableName): StoredTable =>
  findPart(snapshot, name)?.root ?? requireTable(snapshot, name);

/** A table, or a partition as a table. */
export function requireTableOrPart(snapshot: WarehouseSnapshot, name: TablePart): StoredTable {
  const part = findPart(snapshot, name);
  return part ? asTable(snapshot, part) : requireTable(snapshot, name);
}

export function describePart(snapshot: WarehouseSnapshot, part: Part): TableDefinition {
  const { root, path, own } = part;
  const { level, partition } = lastStep(part);
  const { placement, origin, automatic, sortKey } = root;
  const table = {
    ...(own ?? root),
    columns: columnsOfPart(part),
    placement,
    origin,
    automatic,
    sortKey,
    partitioning: partition.level,
    layouts: undefined,
  };
  const above = path.at(-2)?.partition;
  const parent = above ? partitionTables(snapshot, root, new Set([above.id]))[0]?.own : root;
  const definition = definitionOf(table);
  const bounded = { ...partition, level: declaredLevel(definition.partitioning) };
  return {
    ...definition,
    partitionOf: {
      parent: own && parent && { ...publicName(parent), objectId: parent.id },
      key: columnNames(root, level.columns),
      partition: bounded,
    },
  };
}
