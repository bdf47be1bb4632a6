/**
 * Any write but a plain INSERT is first worked out as a list of changes, a row for each row that it touches. The list is
 * set aside, so the statement's expressions run once, and rewrites.ts makes the rows to write from it.
 */

import { type Column, type Expression, newColumn } from "../../plan/expression.ts";
import { caseWhen, cast, FALSE, nullOf, or, TRUE } from "../../plan/expression-builders.ts";
import { extend, materialize } from "../../plan/node-builders.ts";
import type { PlanNode, QueryPlan } from "../../plan/nodes.ts";
import type { TableMetadata } from "../../spi/connector.ts";
import { type ColumnDefinition, FILE_COLUMN, ROW_COLUMN, type TableWrite } from "../../spi/writes.ts";
import type { Select } from "../../sql/syntax/queries.ts";
import type { Write } from "../../sql/syntax/statements.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { ResultColumn } from "../../types/query-records.ts";
import { BIGINT, INTEGER, VARCHAR } from "../../types/sql-type.ts";
import { applySteps, clause } from "../clause.ts";
import { settled } from "../conversions.ts";
import type { TableName } from "../names.ts";
import type { OrderedPlan } from "../ordering.ts";
import { hasDeclaredType } from "../postgres/declared-types.ts";
import type { Field, RelationPlan, Scope } from "../scope.ts";
import { expandItems } from "../select-items.ts";
import { checkFailures } from "./constraints.ts";
import { planOf, scanStoredRows } from "./rows.ts";

/** No table's column can have a NUL in its name. */
const ownName = (name: string): string => `\0${name}`;

export const DELETED_COLUMN = ownName("deleted");
export const ORDINAL_COLUMN = ownName("ordinal");
/** Under its own name, a column of the distribution key has the value that finds the row. This is the new one. */
export const movedColumn = (name: string): string => ownName(`new ${name}`);
export const returnedColumn = (index: number): string => ownName(`returned ${index}`);

export type WrittenTable = Pick<TableWrite, "definition" | "distributionKey" | "hasFixedKey">;

/** What the statement does to the rows for which `applies` holds. */
export interface Action {
  readonly kind: "insert" | "update" | "delete";
  readonly applies: Expression;
  readonly values: ReadonlyMap<string, Expression>;
}

/** The rows that a statement touches. */
export interface TouchedRows {
  readonly node: PlanNode;
  readonly actions: readonly Action[];
  /** The table's columns as they are. In a new row they are NULL, or missing if all rows are new. */
  readonly target: readonly Field[];
  /** What RETURNING sees besides the table. */
  readonly others?: readonly Field[];
  /** The order in which RETURNING gives the rows. */
  readonly ordinal?: Column;
  /** Whether a join could have listed a row twice. */
  readonly mayRepeat: boolean;
}

export interface Changes {
  readonly plan: QueryPlan;
  /** The plan's outputs: where the row is, whether it goes, its distribution key, its new values, and what it returns. */
  readonly columns: readonly ColumnDefinition[];
  /** The columns that get new values, in old rows or in new ones. */
  readonly assigned: ReadonlySet<string>;
  /** Those of the distribution key that get new values in old rows. */
  readonly moved: ReadonlySet<string>;
  readonly kinds: ReadonlySet<Action["kind"]>;
  readonly mayRepeat: boolean;
  /** The outputs of RETURNING, which are the plan's last. */
  readonly returned: readonly Field[];
}

export const columnNamed = (fields: readonly Field[], name: string): Column =>
  present(fields.find((field) => field.name === name)?.column, `column ${name}`);

function planReturning({ returning, table, at }: Write, input: PlanNode, scope: Scope): RelationPlan {
  if (!returning) return { node: input, fields: [] };
  // It shows what a query would, and so needs the right to one.
  scope.analysis.tables.get(table.name, scope.namespace);
  const select: Select = { kind: "select", distinct: false, items: returning, from: table, windows: [], at };
  const items = expandItems(select, scope);
  const where = clause("RETURNING clause", scope);
  const values = items.map((item) => settled(item.translate(where)));
  if (where.steps.some(({ kind }) => kind === "unnest")) {
    throw new SkeinError("NOT_SUPPORTED", "RETURNING cannot call a function that returns a set", at);
  }
  const storable = values.map((value) => (value.type.kind === "unknown" ? cast(value, VARCHAR) : value));
  const { node, columns } = materialize(applySteps(input, where.steps), storable);
  const fields = items.map(({ name, written, node: item, isDeclared }, index) => ({
    name,
    written,
    isDeclared: item ? hasDeclaredType(item, present(columns[index]).type, scope) : isDeclared,
    column: present(columns[index]),
    qualifier: [],
  }));
  return { node, fields };
}

export function listChanges(statement: Write, touched: TouchedRows, table: WrittenTable, root: Scope): Changes {
  const { actions, target, others = [], ordinal, mayRepeat } = touched;
  const { definition, distributionKey } = table;
  const byName = new Map(target.map(({ name, column }) => [name, column]));
  const oldValue = ({ name, type }: ColumnDefinition): Expression => byName.get(name) ?? nullOf(type);
  const valueAfter = (chosen: readonly Action[], column: ColumnDefinition): Expression =>
    caseWhen(
      chosen.flatMap(({ applies, values }) =>
        values.has(column.name) ? [[applies, present(values.get(column.name))] as const] : [],
      ),
      oldValue(column),
    );
  const inserts = actions.filter(({ kind }) => kind === "insert");
  const assigned = new Set(actions.flatMap(({ values }) => [...values.keys()]));
  const moved = new Set(
    distributionKey.filter((name) => actions.some(({ kind, values }) => kind === "update" && values.has(name))),
  );

  const carried = definition.columns.filter(({ name }) => assigned.has(name) || distributionKey.includes(name));
  const assignments = carried.map((column) => ({
    column: newColumn(column.name, column.type),
    value: valueAfter(actions, column),
  }));
  const after = new Map(assignments.map(({ column }) => [column.name, column]));
  const qualifier = target[0]?.qualifier ?? qualifierOf(statement, root);
  const visible = definition.columns.map(({ name }) => ({
    name,
    qualifier,
    column: present(after.get(name) ?? byName.get(name)),
  }));
  const returned = planReturning(statement, extend(touched.node, assignments), root.inner([...visible, ...others]));

  // A changed row must pass a NOT VALID check even if none of the check's columns is assigned.
  const failures = checkFailures(
    root.analysis.tables.describe(statement.table.name, root.namespace),
    (definition.checks ?? []).filter(({ notValid }) => notValid),
    (name) => columnNamed(visible, name),
    root.analysis,
  );
  const isDeleted = or(actions.flatMap(({ kind, applies }) => (kind === "delete" ? [applies] : [])));
  const outputs: (readonly [string, Expression])[] = [
    [FILE_COLUMN, oldValue({ name: FILE_COLUMN, type: INTEGER })],
    [ROW_COLUMN, oldValue({ name: ROW_COLUMN, type: BIGINT })],
    [DELETED_COLUMN, failures.length > 0 ? caseWhen([[isDeleted, TRUE], ...failures], FALSE) : isDeleted],
    ...carried.flatMap((column): (readonly [string, Expression])[] => {
      const { name } = column;
      const value = present(after.get(name));
      if (!moved.has(name)) return [[name, value]];
      const place = caseWhen(
        inserts.map(({ applies }) => [applies, value] as const),
        oldValue(column),
      );
      return [
        [name, place],
        [movedColumn(name), value],
      ];
    }),
    ...(ordinal && statement.returning ? [[ORDINAL_COLUMN, ordinal] as const] : []),
    ...returned.fields.map(({ column }, index) => [returnedColumn(index), column] as const),
  ];
  return {
    plan: planOf(
      returned.node,
      outputs.map(([, value]) => value),
      root.analysis.shared,
    ),
    columns: outputs.map(([name, { type }]) => ({ name, type })),
    assigned,
    moved,
    kinds: new Set(actions.map(({ kind }) => kind)),
    mayRepeat,
    returned: returned.fields,
  };
}

function qualifierOf({ alias, table }: Write, { analysis, namespace }: Scope): string[] {
  const { catalog, schema, name } = analysis.tables.describe(table.name, namespace);
  return alias === undefined ? [catalog, schema, name] : [alias];
}

/** What RETURNING gives, read from the rows that an INSERT has written. */
export function planReturnedFrom(statement: Write, table: TableName, written: TableMetadata, root: Scope): OrderedPlan {
  const { node, column } = scanStoredRows(table, "written", written);
  const qualifier = qualifierOf(statement, root);
  const visible = written.columns.flatMap(({ name, hidden }) =>
    hidden ? [] : [{ name, qualifier, column: column(name) }],
  );
  return { ...planReturning(statement, node, root.inner(visible)), orderBy: [] };
}

export const returnedColumns = ({ returned }: Changes): ResultColumn[] =>
  returned.map(({ name, written, column, isDeclared }, index) => ({
    name: written ?? name ?? `_col${index}`,
    type: column.type,
    isComputed: isDeclared === false,
  }));

/** What RETURNING gives, straight from the plan that finds the changes. */
export function returnedRelation({ plan, returned }: Changes): RelationPlan {
  const outputs = plan.outputs.slice(plan.outputs.length - returned.length);
  return {
    node: plan.root,
    fields: returned.map((field, index) => ({ ...field, column: present(outputs[index]).column })),
  };
}

/** What RETURNING gives, read from the list that was set aside. */
export function planReturnedRows(table: TableName, listed: TableMetadata, { returned }: Changes): OrderedPlan {
  const { node, column, has } = scanStoredRows(table, "changes", listed);
  return {
    node,
    fields: returned.map((field, index) => ({ ...field, column: column(returnedColumn(index)) })),
    orderBy: has(ORDINAL_COLUMN) ? [{ value: column(ORDINAL_COLUMN), descending: false, nullsFirst: false }] : [],
  };
}
