/** What happens to the relations that depend on one that is dropped or loses something. */

import type { Alteration, Dependents } from "../../spi/alterations.ts";
import type { ViewDependency } from "../../spi/connector.ts";
import type { ForeignKey } from "../../spi/constraints.ts";
import type { TableName } from "../../spi/writes.ts";
import { SkeinError } from "../../types/errors.ts";
import type { AnyView, Stored, StoredRelation, StoredSequence, StoredTable, WarehouseSnapshot } from "../model.ts";
import { columnNames, hasQuery, kindOf, nameKey } from "../model.ts";
import { withoutDroppedPartitions } from "../partitions/partition-tables.ts";
import { tablesUnder } from "../partitions/parts.ts";
import { withRelations } from "./changes.ts";
import { displayName, publicName, refersTo } from "./names.ts";

/** Trino's way. */
const LEAVE_DEPENDENTS: Dependents = { action: "leave", onFound() {} };

export const isDependencyOn = ({ catalog, schema, name }: ViewDependency, target: TableName): boolean =>
  catalog === "warehouse" && schema === target.schema && name === target.name;

export const isOwnedBy = (relation: StoredRelation, table: TableName): relation is StoredSequence =>
  relation.kind === "sequence" && relation.schema === table.schema && relation.sequence.ownedBy?.table === table.name;

/** With `column`, only the views that use it. */
function viewsOn({ relations }: WarehouseSnapshot, target: TableName, column?: string): AnyView[] {
  const reads = (dependency: ViewDependency): boolean =>
    isDependencyOn(dependency, target) &&
    (column === undefined || dependency.columns.some(({ name, isUsed }) => isUsed && name === column));
  return [...relations.values()].filter(
    (relation): relation is AnyView =>
      hasQuery(relation) && !relation.view.isLateBound && (relation.view.dependencies ?? []).some(reads),
  );
}

/** Lets one dependent go, or throws. */
function release({ action, onFound }: Dependents, owner: TableName, dependent: string, what: string): void {
  onFound(publicName(owner), dependent);
  const reason = `Cannot drop ${what}, because ${dependent} depends on it. CASCADE drops both`;
  if (action !== "drop") throw new SkeinError("CONSTRAINT_VIOLATION", reason);
}

function withoutForeignKeys(
  snapshot: WarehouseSnapshot,
  isLost: (table: StoredTable, key: Stored<ForeignKey>) => boolean,
  dependents: Dependents,
  what: string,
): WarehouseSnapshot {
  const changed = [...snapshot.relations.values()].flatMap((table) => {
    if (table.kind !== "table" || !table.foreignKeys?.some((key) => isLost(table, key))) return [];
    for (const key of table.foreignKeys) {
      if (isLost(table, key))
        release(dependents, table, `constraint '${key.name}' of table ${displayName(table)}`, what);
    }
    return [{ ...table, foreignKeys: table.foreignKeys.filter((key) => !isLost(table, key)) }];
  });
  return changed.length > 0 ? withRelations(snapshot, changed) : snapshot;
}

function withoutDefaultsOn(
  snapshot: WarehouseSnapshot,
  sequence: StoredSequence,
  dependents: Dependents,
): WarehouseSnapshot {
  const changed = [...snapshot.relations.values()].flatMap((table) => {
    if (table.kind !== "table" || !table.columns.some((column) => refersTo(table, column.sequence, sequence)))
      return [];
    const columns = table.columns.map((column) => {
      if (!refersTo(table, column.sequence, sequence)) return column;
      const place = `column '${column.name}' of table ${displayName(table)}`;
      const what = `sequence ${displayName(sequence)}`;
      if (column.identity)
        throw new SkeinError("CONSTRAINT_VIOLATION", `Cannot drop ${what}, because it is the identity of ${place}`);
      release(dependents, table, `the default of ${place}`, what);
      return { ...column, default: undefined, defaultDialect: undefined, sequence: undefined };
    });
    return [{ ...table, columns }];
  });
  return changed.length > 0 ? withRelations(snapshot, changed) : snapshot;
}

function releasedViews(views: readonly AnyView[], dependents: Dependents, what: string): readonly AnyView[] {
  if (dependents.action === "leave") return [];
  for (const view of views) release(dependents, view, `${kindOf(view)} ${displayName(view)}`, what);
  return views;
}

/** Drops the relations, with their partitions and the sequences that they own. */
export function dropRelations(
  before: WarehouseSnapshot,
  named: readonly StoredRelation[],
  dependents = LEAVE_DEPENDENTS,
): WarehouseSnapshot {
  const relations = [...named, ...named.flatMap((each) => (each.kind === "table" ? tablesUnder(before, each) : []))];
  const owners = new Set(relations.map(nameKey));
  const isOwned = (other: StoredRelation): boolean =>
    other.kind === "sequence" &&
    owners.has(nameKey({ schema: other.schema, name: other.sequence.ownedBy?.table ?? "" }));
  const pending = [...relations, ...[...before.relations.values()].filter(isOwned)];
  let snapshot = withoutDroppedPartitions(withRelations(before, [], pending), before, named);
  for (const relation of pending) {
    const what = `${kindOf(relation)} ${displayName(relation)}`;
    const views = releasedViews(viewsOn(snapshot, relation), dependents, what);
    if (views.length > 0) snapshot = withRelations(snapshot, [], views);
    pending.push(...views);
    if (relation.kind === "sequence") snapshot = withoutDefaultsOn(snapshot, relation, dependents);
    snapshot = withoutForeignKeys(
      snapshot,
      (table, key) => refersTo(table, key.references, relation),
      dependents,
      what,
    );
  }
  return snapshot;
}

function afterDroppedColumn(
  snapshot: WarehouseSnapshot,
  table: StoredTable,
  column: string,
  dependents = LEAVE_DEPENDENTS,
): WarehouseSnapshot {
  const what = `column '${column}' of table ${displayName(table)}`;
  const views = releasedViews(viewsOn(snapshot, table, column), dependents, what);
  const sequences = [...snapshot.relations.values()].filter(
    (other) => isOwnedBy(other, table) && other.sequence.ownedBy?.column === column,
  );
  const rest = withoutForeignKeys(
    dropRelations(snapshot, [...views, ...sequences], dependents),
    (owner, key) => refersTo(owner, key.references, table) && key.referencedColumns.includes(column),
    dependents,
    what,
  );
  const forget = (dependency: ViewDependency): ViewDependency =>
    isDependencyOn(dependency, table)
      ? { ...dependency, columns: dependency.columns.filter(({ name, isUsed }) => isUsed || name !== column) }
      : dependency;
  const remaining = viewsOn(rest, table).map((stored) => ({
    ...stored,
    view: { ...stored.view, dependencies: stored.view.dependencies?.map(forget) },
  }));
  return withRelations(rest, remaining);
}

/** `snapshot` has the table as the alteration has left it. */
export function afterAlteration(
  snapshot: WarehouseSnapshot,
  table: StoredTable,
  alteration: Alteration,
): WarehouseSnapshot {
  if (alteration.kind === "dropColumn")
    return afterDroppedColumn(snapshot, table, alteration.column, alteration.dependents);
  if (alteration.kind === "dropConstraint") {
    const keys = table.keys.map(({ columns }) => columnNames(table, columns).sort().join());
    const isLost = (owner: StoredTable, key: Stored<ForeignKey>): boolean =>
      refersTo(owner, key.references, table) && !keys.includes([...key.referencedColumns].sort().join());
    return withoutForeignKeys(snapshot, isLost, alteration.dependents, `constraint '${alteration.name}'`);
  }
  if (alteration.kind !== "changeColumn" || !alteration.to.type) return snapshot;
  if (!viewsOn(snapshot, table, alteration.column).some(({ view }) => view.isBound)) return snapshot;
  throw new SkeinError(
    "NOT_SUPPORTED",
    `Cannot change the type of column '${alteration.column}', because a view uses it. Drop the view first`,
  );
}
