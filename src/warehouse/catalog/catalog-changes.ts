/** The changes of the statements that write no files. */

import type { CatalogChange } from "../../spi/alterations.ts";
import type { StatementContext } from "../../spi/connector.ts";
import type { TableName } from "../../spi/writes.ts";
import { SkeinError } from "../../types/errors.ts";
import { withoutLayout } from "../layouts/definitions.ts";
import { nameKey, relationsIn, type StoredRelation, type WarehouseSnapshot } from "../model.ts";
import { keepPartLocked } from "../partitions/conflicts.ts";
import { requireWholeTable, sharedWithParent } from "../partitions/partition-tables.ts";
import { findPart, partOf, tablesUnder } from "../partitions/parts.ts";
import {
  addRelation,
  type Change,
  conflict,
  currentVersionOf,
  requireAllSeen,
  requireFreeName,
  requireSameDependencies,
  requireSameRows,
  withRelations,
} from "./changes.ts";
import { newRelationId } from "./definitions.ts";
import { dropRelations, isOwnedBy } from "./dependencies.ts";
import {
  isReservedSchema,
  isTemporary,
  requireRelation,
  requireSchema,
  requireSequence,
  requireTable,
  writableName,
} from "./names.ts";
import { expireSnapshots } from "./notes.ts";
import { changeColumn, moveRelations, renameColumn } from "./renames.ts";
import { END_OF_TIME } from "./stored-history.ts";

function addSchema(snapshot: WarehouseSnapshot, schema: string): WarehouseSnapshot {
  if (isReservedSchema(schema)) {
    throw new SkeinError("NOT_SUPPORTED", `The schema name '${schema}' is reserved for system tables`);
  }
  if (snapshot.schemas.has(schema)) throw new SkeinError("SCHEMA_ALREADY_EXISTS", `Schema '${schema}' already exists`);
  return { ...snapshot, schemas: new Set(snapshot.schemas).add(schema) };
}

function removeSchema(snapshot: WarehouseSnapshot, schema: string): WarehouseSnapshot {
  requireSchema(snapshot, schema);
  return { ...snapshot, schemas: new Set([...snapshot.schemas].filter((other) => other !== schema)) };
}

function rename(snapshot: WarehouseSnapshot, relation: StoredRelation, to: TableName): WarehouseSnapshot {
  const moves = new Map([[nameKey(relation), to]]);
  if (relation.schema !== to.schema) {
    if (relation.kind === "sequence" && relation.sequence.ownedBy) {
      throw new SkeinError(
        "NOT_SUPPORTED",
        "A sequence that a column owns moves to another schema only with its table",
      );
    }
    for (const other of snapshot.relations.values()) {
      if (isOwnedBy(other, relation)) moves.set(nameKey(other), { schema: to.schema, name: other.name });
    }
  }
  for (const name of moves.values()) requireFreeName(snapshot, name);
  return moveRelations(snapshot, (name) => moves.get(nameKey(name)));
}

function withComment(
  relation: StoredRelation,
  column: string | undefined,
  comment: string | undefined,
): StoredRelation {
  if (relation.kind === "table") {
    if (column === undefined) return { ...relation, comment };
    return { ...relation, columns: changeColumn(relation.columns, column, { comment }) };
  }
  if (relation.kind === "sequence") return { ...relation, sequence: { ...relation.sequence, comment } };
  const { view } = relation;
  if (column === undefined) return { ...relation, view: { ...view, comment } };
  return { ...relation, view: { ...view, columns: changeColumn(view.columns, column, { comment }) } };
}

/** The change for a statement, with its names resolved in the snapshot `seen`. */
export function catalogChange(context: StatementContext, seen: WarehouseSnapshot, change: CatalogChange): Change {
  switch (change.kind) {
    case "createSchema":
      return (snapshot) => addSchema(snapshot, change.schema);
    case "dropSchema":
      return (snapshot) => {
        const contents = relationsIn(snapshot, change.schema);
        if (contents.length > 0 && !change.cascade) {
          throw new SkeinError("SCHEMA_NOT_EMPTY", `Cannot drop non-empty schema '${change.schema}' without CASCADE`);
        }
        if (context.transactionId !== undefined) requireAllSeen(snapshot, contents, relationsIn(seen, change.schema));
        return dropRelations(removeSchema(snapshot, change.schema), contents, change.dependents);
      };
    case "renameSchema":
      return (snapshot) => {
        const renamed = removeSchema(addSchema(snapshot, change.to), change.schema);
        return moveRelations(renamed, ({ schema, name }) =>
          schema === change.schema ? { schema: change.to, name } : undefined,
        );
      };
    case "createView": {
      const name = writableName(context, change.table);
      const view: StoredRelation = { kind: "view", id: newRelationId(), ...name, view: change.view };
      return (snapshot) => {
        requireSameDependencies(snapshot, seen, change.view);
        return addRelation(snapshot, view, change.replace);
      };
    }
    case "createSequence": {
      const { sequence } = change;
      const start = { state: { last: sequence.start, isCalled: false }, version: 1, startedIn: context.transactionId };
      const stored: StoredRelation = {
        kind: "sequence",
        id: newRelationId(),
        ...writableName(context, change.table),
        sequence,
        ...start,
      };
      return (snapshot) => addRelation(snapshot, stored, false);
    }
    case "alterSequence": {
      const stored = requireSequence(seen, writableName(context, change.table));
      const { sequence, restart } = change;
      const start =
        restart === undefined ? {} : { state: { last: restart, isCalled: false }, startedIn: context.transactionId };
      return (snapshot) => {
        const now = currentVersionOf(snapshot, stored);
        return withRelations(snapshot, [{ ...now, sequence, ...start, version: now.version + 1 }]);
      };
    }
    case "drop": {
      const relations = [change.table, ...(change.along ?? [])].map((name) =>
        requireRelation(seen, writableName(context, name)),
      );
      return (snapshot) => {
        if (context.transactionId !== undefined) for (const relation of relations) requireSameRows(snapshot, relation);
        const current = relations.map((relation) => currentVersionOf(snapshot, relation));
        const purged = change.purges ? relations.map(({ id }) => id) : [];
        return expireSnapshots(purged, END_OF_TIME)(dropRelations(snapshot, current, change.dependents));
      };
    }
    case "countTruncation": {
      const part = findPart(seen, { ...change.table, ...writableName(context, change.table) });
      if (part) return keepPartLocked(part);
      const table = requireTable(seen, writableName(context, change.table));
      return (snapshot) => {
        const now = currentVersionOf(snapshot, table);
        if (now.truncations !== table.truncations) throw conflict(table, "was truncated");
        return withRelations(snapshot, [{ ...now, truncations: (now.truncations ?? 0) + 1 }]);
      };
    }
    case "dropLayout": {
      const table = requireWholeTable(seen, writableName(context, change.table));
      return (snapshot) => withRelations(snapshot, [withoutLayout(currentVersionOf(snapshot, table), change.name)]);
    }
    case "rename": {
      const relation = requireRelation(seen, writableName(context, change.table));
      const to = writableName(context, change.to);
      if (isTemporary(to) !== isTemporary(relation)) {
        throw new SkeinError("NOT_SUPPORTED", "A table cannot be moved into or out of the TEMP schema");
      }
      return (snapshot) => rename(snapshot, currentVersionOf(snapshot, relation), to);
    }
    case "renameColumn": {
      const relation = requireRelation(seen, writableName(context, change.table));
      if (partOf(seen, relation)) throw sharedWithParent(relation);
      return (snapshot) =>
        [
          relation,
          ...(relation.kind === "table" ? tablesUnder(snapshot, currentVersionOf(snapshot, relation)) : []),
        ].reduce((renamed, each) => renameColumn(renamed, currentVersionOf(renamed, each), change), snapshot);
    }
    case "comment": {
      const relation = requireRelation(seen, writableName(context, change.table));
      return (snapshot) =>
        withRelations(snapshot, [withComment(currentVersionOf(snapshot, relation), change.column, change.comment)]);
    }
  }
}
