/** The changes that bring a past table back. What it referred to may be gone by now, and others may depend on the present. */

import { randomUUID } from "node:crypto";
import type { Dependents } from "../../spi/alterations.ts";
import type { ForeignKey } from "../../spi/constraints.ts";
import { sameType } from "../../types/sql-type.ts";
import type { Change } from "../catalog/changes.ts";
import { addRelation, currentVersionOf, requireSameRows, withRelations } from "../catalog/changes.ts";
import { withFreeIndexNames } from "../catalog/constraints.ts";
import { afterAlteration } from "../catalog/dependencies.ts";
import { refersTo } from "../catalog/names.ts";
import { withNote } from "../catalog/notes.ts";
import { renameColumn } from "../catalog/renames.ts";
import type { Stored, StoredColumn, StoredRelation, StoredTable, WarehouseSnapshot } from "../model.ts";
import { withPartitionTablesRestored } from "../partitions/past-parts.ts";
import type { PastTable } from "./past-tables.ts";

const relationsOf = ({ relations }: WarehouseSnapshot): StoredRelation[] => [...relations.values()];

/** A default draws from the sequence that the column has now, else from its old one, else it goes. */
function withPresentSequence(
  snapshot: WarehouseSnapshot,
  table: StoredTable,
  column: StoredColumn,
  now: StoredColumn | undefined,
): StoredColumn {
  const exists = (): boolean =>
    relationsOf(snapshot).some((other) => other.kind === "sequence" && refersTo(table, column.sequence, other));
  if (!column.sequence || (!now?.sequence && exists())) return column;
  const source = now?.sequence ? now : undefined;
  return {
    ...column,
    default: source?.default,
    defaultDialect: source?.defaultDialect,
    sequence: source?.sequence,
    identity: source?.identity,
  };
}

function withPresentReferences(
  snapshot: WarehouseSnapshot,
  table: StoredTable,
  now: readonly StoredColumn[],
): StoredTable {
  const hasTarget = ({ references, referencedColumns }: Stored<ForeignKey>): boolean =>
    [table, ...relationsOf(snapshot)].some(
      (other) =>
        other.kind === "table" &&
        refersTo(table, references, other) &&
        referencedColumns.every((name) => other.columns.some((column) => column.name === name)),
    );
  const sameAs = ({ name }: StoredColumn): StoredColumn | undefined => now.find((column) => column.name === name);
  return {
    ...table,
    columns: table.columns.map((column) => withPresentSequence(snapshot, table, column, sameAs(column))),
    foreignKeys: table.foreignKeys?.filter(hasTarget),
  };
}

/** The past's column for one of the present: the same under another name, or else its namesake. */
function counterpartOf(column: StoredColumn, now: StoredTable, past: StoredTable): StoredColumn | undefined {
  const isSame = (a: StoredColumn, b: StoredColumn): boolean => a.id === b.id && now.lineage === past.lineage;
  return (
    past.columns.find((old) => isSame(old, column)) ??
    past.columns.find((old) => old.name === column.name && !now.columns.some((other) => isSame(old, other)))
  );
}

/** Drops, retypes and renames the present columns until they are the past's, with what that does to their dependents. */
function withColumnsOf(
  past: StoredTable,
  now: StoredTable,
  before: WarehouseSnapshot,
  dependents: Dependents,
): WarehouseSnapshot {
  const pairs = now.columns.map((column) => ({ column, old: counterpartOf(column, now, past) }));
  const kept = { ...now, columns: pairs.flatMap(({ column, old }) => (old ? column : [])) };
  let snapshot = withRelations(before, [kept]);
  for (const { column, old } of pairs) {
    if (!old) snapshot = afterAlteration(snapshot, kept, { kind: "dropColumn", column: column.name, dependents });
    else if (!sameType(column.type, old.type))
      snapshot = afterAlteration(snapshot, kept, { kind: "changeColumn", column: column.name, to: { type: old.type } });
  }
  // Two columns may have swapped their names, so each goes by way of a third.
  const moves = pairs.flatMap(({ column, old }) =>
    old && old.name !== column.name ? { from: column.name, via: randomUUID(), to: old.name } : [],
  );
  const steps = [
    ...moves.map(({ from, via }) => [from, via] as const),
    ...moves.map(({ via, to }) => [via, to] as const),
  ];
  return steps.reduce(
    (next, [column, to]) =>
      renameColumn(next, currentVersionOf(next, now), { kind: "renameColumn", table: now, column, to }),
    snapshot,
  );
}

/** The table keeps its name, and its foreign keys follow the tables that have been renamed since. */
export function restoreTable(seen: StoredTable, { table: past, commit }: PastTable, dependents: Dependents): Change {
  return (snapshot) => {
    requireSameRows(snapshot, seen);
    const released = withColumnsOf(past, currentVersionOf(snapshot, seen), snapshot, dependents);
    const now = currentVersionOf(released, seen);
    const withPresentTarget = (key: Stored<ForeignKey>): Stored<ForeignKey> => {
      const same = now.foreignKeys?.find(
        ({ name, columns }) => name === key.name && String(columns) === String(key.columns),
      );
      return same ? { ...key, references: same.references, referencedColumns: same.referencedColumns } : key;
    };
    const renamed = {
      ...past,
      schema: now.schema,
      name: now.name,
      foreignKeys: past.foreignKeys?.map(withPresentTarget),
      nextColumnId: Math.max(past.nextColumnId, now.nextColumnId),
      layoutVersion: now.layoutVersion + 1,
    };
    const restored = withPresentReferences(released, withFreeIndexNames(released, renamed), now.columns);
    const next = withRelations(released, [restored]);
    // Other tables' foreign keys may refer to a key that the past lacks.
    const checked = now.keys.reduce(
      (each, { name = "" }) => afterAlteration(each, restored, { kind: "dropConstraint", name, dependents }),
      next,
    );
    return withNote(withPartitionTablesRestored(checked, restored, dependents), now.id, { restores: commit });
  };
}

export function undropTable({ table, commit }: PastTable, sequences: readonly StoredRelation[]): Change {
  return (snapshot) => {
    const withSequences = sequences.reduce((next, sequence) => addRelation(next, sequence, false), snapshot);
    const restored = {
      ...withPresentReferences(withSequences, withFreeIndexNames(withSequences, table), []),
      layoutVersion: table.layoutVersion + 1,
    };
    return withNote(withPartitionTablesRestored(addRelation(withSequences, restored, false), restored), table.id, {
      restores: commit,
    });
  };
}
