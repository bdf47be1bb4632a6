/** Keeps the tables that stand for partitions in step with their root. */

import type { Alteration } from "../../spi/alterations.ts";
import type { Constraint } from "../../spi/constraints.ts";
import type { TableName } from "../../spi/writes.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { applyAlteration } from "../catalog/alterations.ts";
import { conflict, currentVersionOf, withRelations } from "../catalog/changes.ts";
import { allConstraints, constraintsOf, mapConstraints, withConstraints } from "../catalog/constraints.ts";
import { afterAlteration } from "../catalog/dependencies.ts";
import { displayName, isTemporary, requireColumn, requireTable } from "../catalog/names.ts";
import { expireSnapshots } from "../catalog/notes.ts";
import { END_OF_TIME } from "../catalog/stored-history.ts";
import type { FileList } from "../file-list/file-list.ts";
import { layoutTable, mapLayoutFiles } from "../layouts/layout-tables.ts";
import type { Stored, StoredRelation, StoredTable, WarehouseSnapshot } from "../model.ts";
import { columnNames } from "../model.ts";
import { withPartitionsChanged } from "./definition.ts";
import { filesOfPartition, pathTo } from "./levels.ts";
import type { Part } from "./parts.ts";
import { columnsOfPart, demandOf, findPart, lastStep, partOf, tablesUnder } from "./parts.ts";

/** For the table of a partition. Its root's layout is the one that counts, and this one allows any key. */
export const NO_LAYOUT = {
  placement: { kind: "replicated" },
  automatic: false,
  sortKey: [],
  partitioning: undefined,
  layouts: undefined,
} as const;

/** Turns an emptied table into a partition. Its own partitions, if they are tables, get the new root too. */
export function attach(
  snapshot: WarehouseSnapshot,
  root: StoredTable,
  seen: StoredTable,
  partition: number,
): WarehouseSnapshot {
  const table = currentVersionOf(snapshot, seen);
  if (table.files.count > 0 || table.layoutVersion !== seen.layoutVersion) throw conflict(seen, "was changed");
  if (isTemporary(table) !== isTemporary(root))
    throw new SkeinError("NOT_SUPPORTED", "A partition must be a TEMP table exactly if its parent is");
  const attached = (own: StoredTable, id: number): StoredTable => {
    const idOf = (old: number): number => requireColumn(root.columns, present(columnNames(own, [old])[0])).id;
    const isInherited = (each: Stored<Constraint>): boolean =>
      Boolean(root.checks?.some(({ name }) => name === each.name));
    const constraints = mapConstraints(own, (each) => ({ ...each, columns: each.columns.map(idOf) }));
    return {
      ...own,
      ...constraints,
      checks: constraints.checks.filter((check) => !isInherited(check)),
      columns: own.columns.map((column) => ({ ...column, id: idOf(column.id) })),
      nextColumnId: root.nextColumnId,
      ...NO_LAYOUT,
      partitionOf: { table: root.id, partition: id },
      layoutVersion: own.layoutVersion + 1,
    };
  };
  const below = tablesUnder(snapshot, table).map((own) => attached(own, present(own.partitionOf).partition));
  // A partition's history is its root's, so nothing could read or erase what the table had before.
  return expireSnapshots([table.id], END_OF_TIME)(withRelations(snapshot, [attached(table, partition), ...below]));
}

/** Makes the partition's table an ordinary one without rows, which keeps the constraints that it inherited. */
export function detach(snapshot: WarehouseSnapshot, part: Required<Part>): WarehouseSnapshot {
  const { root, own } = part;
  const { placement, origin, automatic, sortKey } = root;
  const table = {
    ...own,
    columns: columnsOfPart(part),
    placement,
    origin,
    automatic,
    sortKey,
    partitioning: lastStep(part).partition.level,
    partitionOf: undefined,
  };
  const held = new Set(allConstraints(own).map(demandOf));
  const inherited = constraintsOf({
    ...root,
    ...mapConstraints(root, (each) => (held.has(demandOf(each)) ? undefined : each)),
  });
  const unnamed = <C extends Constraint>(list: readonly C[]): C[] => list.map((each) => ({ ...each, name: undefined }));
  const detached = withConstraints(snapshot, table, {
    ...inherited,
    keys: unnamed(inherited.keys),
    indexes: unnamed(inherited.indexes),
  });
  const below = tablesUnder(snapshot, own).map((each) => ({
    ...each,
    partitionOf: { ...present(each.partitionOf), table: own.id },
  }));
  return withRelations(snapshot, [detached, ...below]);
}

/** The root without the partition and its rows. */
export function withoutPartition(root: StoredTable, id: number): StoredTable {
  const path = pathTo(root, id);
  const step = path.at(-1);
  if (!step) return root;
  const parent = path.at(-2);
  if (step.level.kind === "hash" && (parent ? filesOfPartition(root, parent).length : root.files.count) > 0) {
    throw new SkeinError(
      "NOT_SUPPORTED",
      `Hash partition '${step.partition.name}' cannot be dropped by itself, since its rows are kept with the others'`,
    );
  }
  const table = withPartitionsChanged(root, { kind: "changePartitions", parent: parent?.partition.id, drop: id });
  const keptBy = (holder: StoredTable): FileList => holder.files.with({ removed: filesOfPartition(holder, step) });
  return mapLayoutFiles({ ...table, files: keptBy(root) }, (layout) => keptBy(layoutTable(root, layout)));
}

/** `snapshot` has lost the relations that `before` had. The partitions that they stood for go too. */
export function withoutDroppedPartitions(
  snapshot: WarehouseSnapshot,
  before: WarehouseSnapshot,
  dropped: readonly StoredRelation[],
): WarehouseSnapshot {
  const parts = dropped
    .flatMap((relation) => partOf(before, relation) ?? [])
    .sort((a, b) => a.path.length - b.path.length);
  return parts.reduce((current, part) => {
    const root = current.relations.get(part.root.id);
    return root?.kind === "table"
      ? withRelations(current, [withoutPartition(root, lastStep(part).partition.id)])
      : current;
  }, snapshot);
}

/** What an alteration of `table` means for one of the partitions under it. */
function inheritedAlteration(table: StoredTable, own: StoredTable, alteration: Alteration): Alteration | undefined {
  switch (alteration.kind) {
    case "addColumn":
      return { ...alteration, column: { ...alteration.column, identity: undefined } };
    case "dropColumn":
      return alteration;
    case "changeColumn":
      return "identity" in alteration.to ? undefined : alteration;
    case "dropConstraint": {
      const dropped = allConstraints(table).find(({ name }) => name === alteration.name);
      const name = dropped && allConstraints(own).find((each) => demandOf(each) === demandOf(dropped))?.name;
      return name === undefined ? undefined : { ...alteration, name };
    }
    default:
      return undefined;
  }
}

/** Carries an alteration down. `table` is as it was in `before`, and `snapshot` has it altered. */
export function alterTablesUnder(
  snapshot: WarehouseSnapshot,
  before: WarehouseSnapshot,
  table: StoredTable,
  alteration: Alteration,
): WarehouseSnapshot {
  return tablesUnder(before, table).reduce((current, own) => {
    const inherited = inheritedAlteration(table, own, alteration);
    if (!inherited) return current;
    const altered = applyAlteration(current, { ...own, nextColumnId: table.nextColumnId }, inherited);
    return afterAlteration(withRelations(current, [altered]), altered, inherited);
  }, snapshot);
}

export const sharedWithParent = (name: TableName): SkeinError =>
  new SkeinError(
    "NOT_SUPPORTED",
    `Partition ${displayName(name)} has the columns and the layout of its parent. Alter that instead`,
  );

/** For what a partition shares with its parent. */
export function requireWholeTable(snapshot: WarehouseSnapshot, name: TableName): StoredTable {
  if (findPart(snapshot, name)) throw sharedWithParent(name);
  return requireTable(snapshot, name);
}
