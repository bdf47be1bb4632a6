/** Definitions refer to each other by name, so a rename changes all that refer to what is renamed. */

import { isDeepStrictEqual } from "node:util";
import type { CatalogChange } from "../../spi/alterations.ts";
import type { ViewDependency } from "../../spi/connector.ts";
import { withSequenceName } from "../../spi/sequences.ts";
import type { TableName } from "../../spi/writes.ts";
import { TEMP_SCHEMA } from "../../spi/writes.ts";
import { SkeinError } from "../../types/errors.ts";
import type { StoredRelation, WarehouseSnapshot } from "../model.ts";
import { hasQuery } from "../model.ts";
import { withRelations } from "./changes.ts";
import { namedKeys } from "./constraints.ts";
import { checkNewColumnName } from "./definitions.ts";
import { isDependencyOn, isOwnedBy } from "./dependencies.ts";
import { publicName, refersTo, requireColumn } from "./names.ts";

function mapRelations(
  snapshot: WarehouseSnapshot,
  change: (relation: StoredRelation) => StoredRelation,
): WarehouseSnapshot {
  return withRelations(snapshot, [...snapshot.relations.values()].map(change));
}

/** The same relation unless `changed` differs, so that it is not stored again. */
const patched = <R extends StoredRelation>(relation: R, changed: Partial<R>): R =>
  Object.entries(changed).every(([key, value]) => isDeepStrictEqual(relation[key as keyof R], value))
    ? relation
    : { ...relation, ...changed };

function mapDependencies(
  stored: StoredRelation,
  change: (dependency: ViewDependency) => ViewDependency,
): StoredRelation {
  if (!hasQuery(stored) || !stored.view.isBound) return stored;
  return patched(stored, { view: { ...stored.view, dependencies: stored.view.dependencies?.map(change) } });
}

/** `newName` gives that of each stored name that changes. */
export function moveRelations(
  snapshot: WarehouseSnapshot,
  newName: (name: TableName) => TableName | undefined,
): WarehouseSnapshot {
  const withNewReferences = (stored: StoredRelation): StoredRelation => {
    const follow = (reference: TableName): TableName | undefined => {
      const to = newName(reference.schema === TEMP_SCHEMA ? { ...reference, schema: stored.schema } : reference);
      return to && publicName(to);
    };
    const relation = mapDependencies(stored, (dependency) => ({
      ...dependency,
      ...(dependency.catalog === "warehouse" && follow(dependency)),
    }));
    if (relation.kind === "view") return relation;
    if (relation.kind === "sequence") {
      const { sequence, schema } = relation;
      const owner = sequence.ownedBy && newName({ schema, name: sequence.ownedBy.table });
      return owner
        ? { ...relation, sequence: { ...sequence, ownedBy: { ...sequence.ownedBy, table: owner.name } } }
        : relation;
    }
    return patched(relation, {
      columns: relation.columns.map((column) => {
        const sequence = column.sequence && follow(column.sequence);
        return sequence ? { ...column, sequence, default: withSequenceName(column.default ?? "", sequence) } : column;
      }),
      foreignKeys: relation.foreignKeys?.map((key) => ({
        ...key,
        references: follow(key.references) ?? key.references,
      })),
    });
  };
  return mapRelations(snapshot, (relation) => {
    const to = newName(relation);
    const next = withNewReferences(relation);
    if (!to) return next;
    return next.kind === "table" ? { ...next, keys: namedKeys(next), ...to } : { ...next, ...to };
  });
}

export function changeColumn<C extends { readonly name: string }>(
  columns: readonly C[],
  name: string,
  to: Partial<C>,
): C[] {
  const changed = requireColumn(columns, name);
  return columns.map((column) => (column === changed ? { ...column, ...to } : column));
}

type RenameColumn = Extract<CatalogChange, { kind: "renameColumn" }>;

function withColumnName(
  relation: StoredRelation,
  { column, to, rewrite = (sql) => sql }: RenameColumn,
): StoredRelation {
  if (relation.kind === "sequence") throw new SkeinError("NOT_SUPPORTED", "A sequence's columns cannot be renamed");
  const old = relation.kind === "view" ? relation.view.columns : relation.columns;
  requireColumn<{ readonly name: string }>(old, column);
  checkNewColumnName(old, to);
  if (relation.kind === "view")
    return {
      ...relation,
      view: { ...relation.view, columns: changeColumn(relation.view.columns, column, { name: to }) },
    };
  return {
    ...relation,
    columns: changeColumn(relation.columns, column, { name: to }),
    keys: namedKeys(relation),
    checks: relation.checks?.map((check) => ({ ...check, sql: rewrite(check.sql, check.dialect) })),
    indexes: relation.indexes?.map((index) => ({
      ...index,
      elements: index.elements.map((element) => ({ ...element, sql: rewrite(element.sql, index.dialect) })),
      where: index.where && rewrite(index.where, index.dialect),
    })),
  };
}

export function renameColumn(
  snapshot: WarehouseSnapshot,
  target: StoredRelation,
  change: RenameColumn,
): WarehouseSnapshot {
  const follow = (name: string): string => (name === change.column ? change.to : name);
  return mapRelations(withRelations(snapshot, [withColumnName(target, change)]), (relation) => {
    if (hasQuery(relation)) {
      return mapDependencies(relation, (dependency) =>
        isDependencyOn(dependency, target)
          ? { ...dependency, columns: dependency.columns.map((column) => ({ ...column, name: follow(column.name) })) }
          : dependency,
      );
    }
    if (relation.kind === "table") {
      const foreignKeys = relation.foreignKeys?.map((key) =>
        refersTo(relation, key.references, target)
          ? { ...key, referencedColumns: key.referencedColumns.map(follow) }
          : key,
      );
      return patched(relation, { foreignKeys });
    }
    const { sequence } = relation;
    if (!sequence.ownedBy || !isOwnedBy(relation, target)) return relation;
    return {
      ...relation,
      sequence: { ...sequence, ownedBy: { ...sequence.ownedBy, column: follow(sequence.ownedBy.column) } },
    };
  });
}
