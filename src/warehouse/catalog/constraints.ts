/** A table's constraints and indexes, between their stored form and their definitions. */

import { type Constraint, type ConstraintSuffix, defaultName } from "../../spi/constraints.ts";
import type { Constraints, TableName, UniqueKey } from "../../spi/writes.ts";
import type { Position } from "../../types/errors.ts";
import { SkeinError, withPosition } from "../../types/errors.ts";
import type { StoredKey } from "../model.ts";
import {
  columnNames,
  findRelation,
  relationsIn,
  type Stored,
  type StoredTable,
  type WarehouseSnapshot,
} from "../model.ts";
import { withRelations } from "./changes.ts";
import { displayName, requireColumn } from "./names.ts";

type StoredConstraints = Required<Pick<StoredTable, "keys" | "checks" | "foreignKeys" | "indexes">>;

/** Changes the items of all four lists, and leaves out those for which `change` gives nothing. */
export function mapConstraints(
  { keys, checks = [], foreignKeys = [], indexes = [] }: StoredTable,
  change: <C extends Stored<Constraint>>(constraint: C) => C | undefined,
): StoredConstraints {
  const each = <C extends Stored<Constraint>>(list: readonly C[]): C[] => list.flatMap((item) => change(item) ?? []);
  return { keys: each(keys), checks: each(checks), foreignKeys: each(foreignKeys), indexes: each(indexes) };
}

export const allConstraints = ({
  keys,
  checks = [],
  foreignKeys = [],
  indexes = [],
}: StoredTable): Stored<Constraint>[] => [...keys, ...checks, ...foreignKeys, ...indexes];

const keySuffix = ({ kind, isIndex }: Pick<UniqueKey, "kind" | "isIndex">): ConstraintSuffix =>
  kind === "primaryKey" ? "pkey" : isIndex ? "idx" : "key";

/** A key of format version 1 may have no name. */
export const namedKeys = (table: StoredTable): StoredKey[] =>
  table.keys.map((key) => ({
    ...key,
    name: key.name ?? defaultName(table.name, columnNames(table, key.columns), keySuffix(key)),
  }));

export function constraintsOf(table: StoredTable): Required<Constraints> {
  const { checks = [], foreignKeys = [], indexes = [] } = table;
  const defined = <C extends Stored<Constraint>>(stored: C): Omit<C, "columns"> & { columns: string[] } => ({
    ...stored,
    columns: columnNames(table, stored.columns),
  });
  return {
    keys: namedKeys(table).map(defined),
    checks: checks.map(defined),
    foreignKeys: foreignKeys.map(defined),
    indexes: indexes.map(defined),
  };
}

export function tableOfIndex(snapshot: WarehouseSnapshot, { schema, name }: TableName): StoredTable | undefined {
  return relationsIn(snapshot, schema).find(
    (table): table is StoredTable =>
      table.kind === "table" && [...namedKeys(table), ...(table.indexes ?? [])].some((index) => index.name === name),
  );
}

/** Keys and indexes share their names with those of the schema's other tables, and with its relations. */
function isTakenInSchema(snapshot: WarehouseSnapshot, table: StoredTable, name: string): boolean {
  const other = tableOfIndex(snapshot, { ...table, name });
  return (other !== undefined && other.name !== table.name) || findRelation(snapshot, { ...table, name }) !== undefined;
}

/** For a table that comes back from the past. A key or an index whose name has been taken since gets a number. */
export function withFreeIndexNames(snapshot: WarehouseSnapshot, table: StoredTable): StoredTable {
  const others = withRelations(snapshot, [], [table]);
  const own = new Set(allConstraints(table).map(({ name }) => name));
  const renamed = <C extends Stored<Constraint>>(index: C): C => {
    if (index.name === undefined || !isTakenInSchema(others, table, index.name)) return index;
    for (let number = 1; ; number++) {
      const name = `${index.name}${number}`;
      if (own.has(name) || isTakenInSchema(others, table, name)) continue;
      own.add(name);
      return { ...index, name };
    }
  };
  return { ...table, keys: table.keys.map(renamed), indexes: table.indexes?.map(renamed) };
}

function requireFreeConstraintName(table: StoredTable, name: string, at?: Position): void {
  if (!allConstraints(table).some((other) => other.name === name)) return;
  throw new SkeinError("ALREADY_EXISTS", `Constraint '${name}' of table ${displayName(table)} already exists`, at);
}

/** Adds the constraints under their own names, or under PostgreSQL's defaults. The caller judges the keys' types. */
export function withConstraints(snapshot: WarehouseSnapshot, table: StoredTable, added: Constraints): StoredTable {
  let next: StoredTable = { ...table, keys: namedKeys(table) };
  const given = [...added.keys, ...(added.checks ?? []), ...(added.foreignKeys ?? [])].map(({ name }) => name);
  const stored = <C extends Constraint>(
    { at, ...constraint }: C,
    suffix: ConstraintSuffix,
    nameParts = constraint.columns,
  ): Stored<C> => {
    const isIndexed = suffix !== "check" && suffix !== "fkey";
    const isTaken = (name: string): boolean =>
      allConstraints(next).some((other) => other.name === name) ||
      (isIndexed && isTakenInSchema(snapshot, table, name));
    const name =
      constraint.name ?? defaultName(table.name, nameParts, suffix, (one) => given.includes(one) || isTaken(one));
    if (suffix === "idx" && isTaken(name))
      throw new SkeinError("TABLE_ALREADY_EXISTS", `The name '${name}' is taken in its schema`, at);
    requireFreeConstraintName(next, name, at);
    const columns = withPosition(at, () => constraint.columns.map((column) => requireColumn(table.columns, column).id));
    return { ...constraint, name, columns } as Stored<C>;
  };
  for (const key of added.keys) next = { ...next, keys: [...next.keys, stored(key, keySuffix(key))] };
  for (const check of added.checks ?? []) next = { ...next, checks: [...(next.checks ?? []), stored(check, "check")] };
  for (const key of added.foreignKeys ?? [])
    next = { ...next, foreignKeys: [...(next.foreignKeys ?? []), stored(key, "fkey")] };
  for (const index of added.indexes ?? []) {
    const parts = index.elements.map(({ sql }) => /^"?([^"(]+)/.exec(sql)?.[1]?.trim() ?? "expr");
    next = { ...next, indexes: [...(next.indexes ?? []), stored(index, "idx", parts)] };
  }
  return next;
}

/** Without `to`, it drops the constraint. */
export function withConstraintChanged(
  table: StoredTable,
  name: string,
  to?: Partial<Pick<Constraint, "name" | "comment">>,
): StoredTable {
  const named = { ...table, keys: namedKeys(table) };
  if (!allConstraints(named).some((constraint) => constraint.name === name)) {
    throw new SkeinError("NOT_FOUND", `Constraint '${name}' of table ${displayName(table)} does not exist`);
  }
  if (to?.name !== undefined) requireFreeConstraintName(named, to.name);
  return {
    ...table,
    ...mapConstraints(named, (constraint) => (constraint.name === name ? to && { ...constraint, ...to } : constraint)),
  };
}
