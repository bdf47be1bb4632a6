import type { StatementContext } from "../../spi/connector.ts";
import type { CatalogChange, TableName } from "../../spi/writes.ts";
import { SkeinError } from "../../types/errors.ts";
import { filesNotIn, filesOf, findRelation, type Relation, relationsIn, type Snapshot } from "../model.ts";
import { checkNewColumnName, newRelationId } from "./definitions.ts";
import {
  isReservedSchema,
  isTemporary,
  requireColumn,
  requireRelation,
  requireSchema,
  requireTable,
  shownName,
  writableName,
} from "./names.ts";

/**
 * A change is worked out on one snapshot and committed on a later one, so it is a function. It throws if it no longer
 * applies. It finds a table by id, so that it never lands on another that has taken the name.
 */
export type Change = (snapshot: Snapshot) => Snapshot;

export const conflict = (table: TableName, what: string): SkeinError =>
  new SkeinError("TRANSACTION_CONFLICT", `Table ${shownName(table)} ${what} by a concurrent write`);

export function edited(snapshot: Snapshot, put: readonly Relation[], drop: readonly Relation[] = []): Snapshot {
  const relations = new Map(snapshot.relations);
  for (const { id } of drop) relations.delete(id);
  for (const relation of put) relations.set(relation.id, relation);
  return { ...snapshot, relations };
}

/** The relation as it is in a later snapshot. */
export function current<R extends Relation>(snapshot: Snapshot, seen: R): R {
  const relation = snapshot.relations.get(seen.id);
  if (!relation) throw conflict(seen, "was dropped");
  return relation as R;
}

/** Rows that arrived unseen must not vanish with a table whose other rows the statement may have copied. */
export function requireSameRows(snapshot: Snapshot, seen: Relation): void {
  const [now, then] = [filesOf(current(snapshot, seen)), filesOf(seen)];
  if (now.length !== then.length || filesNotIn(now, then).length > 0) throw conflict(seen, "was changed");
}

/** `now` are about to go: the statement must have seen each of them, with all its rows. */
export function requireAllSeen(snapshot: Snapshot, now: readonly Relation[], seen: readonly Relation[]): void {
  const byId = new Map(seen.map((relation) => [relation.id, relation]));
  for (const relation of now) {
    const then = byId.get(relation.id);
    if (!then) throw conflict(relation, "was created");
    requireSameRows(snapshot, then);
  }
}

function requireFreeName(snapshot: Snapshot, name: TableName): void {
  if (!isTemporary(name)) requireSchema(snapshot, name.schema);
  const other = findRelation(snapshot, name);
  if (!other) return;
  const what = other.kind === "table" ? "Table" : "View";
  throw new SkeinError("TABLE_ALREADY_EXISTS", `${what} ${shownName(name)} already exists`);
}

export function addRelation(snapshot: Snapshot, relation: Relation, replace: boolean): Snapshot {
  const old = findRelation(snapshot, relation);
  const replaces = replace && old?.kind === relation.kind;
  if (!replaces) requireFreeName(snapshot, relation);
  if (snapshot.relations.has(relation.id)) throw conflict(relation, "had its id taken");
  return edited(snapshot, [relation], replaces ? [old] : []);
}

function addSchema(snapshot: Snapshot, schema: string): Snapshot {
  if (isReservedSchema(schema)) {
    throw new SkeinError("NOT_SUPPORTED", `The schema name '${schema}' is reserved for system tables`);
  }
  if (snapshot.schemas.has(schema)) throw new SkeinError("SCHEMA_ALREADY_EXISTS", `Schema '${schema}' already exists`);
  return { ...snapshot, schemas: new Set(snapshot.schemas).add(schema) };
}

function removeSchema(snapshot: Snapshot, schema: string): Snapshot {
  requireSchema(snapshot, schema);
  const schemas = new Set([...snapshot.schemas].filter((other) => other !== schema));
  return edited({ ...snapshot, schemas }, [], relationsIn(snapshot, schema));
}

function changeColumn<C extends { readonly name: string }>(columns: readonly C[], name: string, to: Partial<C>): C[] {
  const changed = requireColumn(columns, name);
  return columns.map((column) => (column === changed ? { ...column, ...to } : column));
}

function commented(relation: Relation, column: string | undefined, comment: string | undefined): Relation {
  if (relation.kind === "table") {
    if (column === undefined) return { ...relation, comment };
    return { ...relation, columns: changeColumn(relation.columns, column, { comment }) };
  }
  const { view } = relation;
  if (column === undefined) return { ...relation, view: { ...view, comment } };
  return { ...relation, view: { ...view, columns: changeColumn(view.columns, column, { comment }) } };
}

/** The change that a statement means, having seen `seen`. */
export function catalogChange(context: StatementContext, seen: Snapshot, change: CatalogChange): Change {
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
        return removeSchema(snapshot, change.schema);
      };
    case "renameSchema":
      return (snapshot) => {
        const moved = relationsIn(snapshot, change.schema).map((relation) => ({ ...relation, schema: change.to }));
        return edited(removeSchema(addSchema(snapshot, change.to), change.schema), moved);
      };
    case "createView": {
      const name = writableName(context, change.table);
      const view: Relation = { kind: "view", id: newRelationId(), ...name, view: change.view };
      return (snapshot) => addRelation(snapshot, view, change.replace);
    }
    case "drop": {
      const relation = requireRelation(seen, writableName(context, change.table));
      return (snapshot) => {
        if (context.transactionId !== undefined) requireSameRows(snapshot, relation);
        return edited(snapshot, [], [current(snapshot, relation)]);
      };
    }
    case "rename": {
      const relation = requireRelation(seen, writableName(context, change.table));
      const to = writableName(context, change.to);
      if (isTemporary(to) !== isTemporary(relation)) {
        throw new SkeinError("NOT_SUPPORTED", "A table cannot be moved into or out of the TEMP schema");
      }
      return (snapshot) => {
        requireFreeName(snapshot, to);
        return edited(snapshot, [{ ...current(snapshot, relation), ...to }]);
      };
    }
    case "renameColumn": {
      const table = requireTable(seen, writableName(context, change.table));
      return (snapshot) => {
        const now = current(snapshot, table);
        const columns = changeColumn(now.columns, change.column, { name: change.to });
        checkNewColumnName(now.columns, change.to);
        return edited(snapshot, [{ ...now, columns }]);
      };
    }
    case "comment": {
      const relation = requireRelation(seen, writableName(context, change.table));
      return (snapshot) => edited(snapshot, [commented(current(snapshot, relation), change.column, change.comment)]);
    }
  }
}
