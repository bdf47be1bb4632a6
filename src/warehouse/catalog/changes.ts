import { isDeepStrictEqual } from "node:util";
import type { ViewMetadata } from "../../spi/connector.ts";
import type { TableName } from "../../spi/writes.ts";
import { SkeinError } from "../../types/errors.ts";
import { filesOf, findRelation, kindOf, type StoredRelation, type WarehouseSnapshot } from "../model.ts";
import { partOf } from "../partitions/parts.ts";
import { dropRelations } from "./dependencies.ts";
import { displayName, isTemporary, requireSchema } from "./names.ts";

/**
 * A change is worked out on one snapshot and committed on a later one, so it is a function. It throws if it no longer
 * applies. It finds a table by id, so that it never lands on another that has taken the name.
 */
export type Change = (snapshot: WarehouseSnapshot) => WarehouseSnapshot;

export const conflict = (table: TableName, what: string): SkeinError =>
  new SkeinError("TRANSACTION_CONFLICT", `Table ${displayName(table)} ${what} by a concurrent write`);

export function withRelations(
  snapshot: WarehouseSnapshot,
  put: readonly StoredRelation[],
  drop: readonly StoredRelation[] = [],
): WarehouseSnapshot {
  const relations = new Map(snapshot.relations);
  for (const { id } of drop) relations.delete(id);
  for (const relation of put) relations.set(relation.id, relation);
  return { ...snapshot, relations };
}

/** The relation as it is in a later snapshot. */
export function currentVersionOf<R extends StoredRelation>(snapshot: WarehouseSnapshot, seen: R): R {
  const relation = snapshot.relations.get(seen.id);
  if (!relation) throw conflict(seen, "was dropped");
  return relation as R;
}

/** Fails if the rows changed since `seen`. The statement may have copied the table, so dropping it would lose the new ones. */
export function requireSameRows(snapshot: WarehouseSnapshot, seen: StoredRelation): void {
  const { added, removed, replaced } = filesOf(currentVersionOf(snapshot, seen)).changesSince(filesOf(seen));
  if (added.length + removed.length + replaced.length > 0) throw conflict(seen, "was changed");
}

/** Before the relations in `now` are dropped: fails unless the statement saw each of them, with all its rows. */
export function requireAllSeen(
  snapshot: WarehouseSnapshot,
  now: readonly StoredRelation[],
  seen: readonly StoredRelation[],
): void {
  const byId = new Map(seen.map((relation) => [relation.id, relation]));
  for (const relation of now) {
    const then = byId.get(relation.id);
    if (!then) throw conflict(relation, "was created");
    requireSameRows(snapshot, then);
  }
}

export function requireFreeName(snapshot: WarehouseSnapshot, name: TableName): void {
  if (!isTemporary(name)) requireSchema(snapshot, name.schema);
  const other = findRelation(snapshot, name);
  if (!other) return;
  const what = kindOf(other).replace(/./, (initial) => initial.toUpperCase());
  throw new SkeinError("TABLE_ALREADY_EXISTS", `${what} ${displayName(name)} already exists`);
}

export function addRelation(
  snapshot: WarehouseSnapshot,
  relation: StoredRelation,
  replace: boolean,
): WarehouseSnapshot {
  const old = findRelation(snapshot, relation);
  const replaces = replace && old !== undefined && kindOf(old) === kindOf(relation);
  if (!replaces) requireFreeName(snapshot, relation);
  if (partOf(snapshot, old))
    throw new SkeinError("NOT_SUPPORTED", `Partition ${displayName(relation)} cannot be replaced. Drop it first`);
  const rest = replaces ? dropRelations(snapshot, [old]) : snapshot;
  if (rest.relations.has(relation.id)) throw conflict(relation, "had its id taken");
  // A table keeps the id of the one that it replaces, and so its history. Writes to the old one must still fail.
  const succeeds = relation.kind === "table" && old?.kind === "table" && old.id === relation.id;
  return withRelations(rest, [succeeds ? { ...relation, layoutVersion: old.layoutVersion + 1 } : relation]);
}

/** A bound view must be created on the relations and columns that its statement saw. */
export function requireSameDependencies(
  snapshot: WarehouseSnapshot,
  seen: WarehouseSnapshot,
  view: ViewMetadata,
): void {
  const shapeOf = (relation: StoredRelation | undefined): unknown =>
    relation?.kind === "table" ? relation.columns : relation?.id;
  for (const dependency of view.isBound ? (view.dependencies ?? []) : []) {
    const isSame = isDeepStrictEqual(
      shapeOf(findRelation(snapshot, dependency)),
      shapeOf(findRelation(seen, dependency)),
    );
    if (dependency.catalog === "warehouse" && !isSame) throw conflict(dependency, "was altered");
  }
}
