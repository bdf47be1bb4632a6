/** What CREATE and ALTER declare, as a connector takes it. The connector judges keys and distribution. */

import { runStep } from "../../config/planning-budget.ts";
import type { QueryPlan } from "../../plan/nodes.ts";
import type { ViewMetadata } from "../../spi/connector.ts";
import type { ColumnDefinition, TableDefinition } from "../../spi/writes.ts";
import type * as syntax from "../../sql/syntax/definitions.ts";
import type { Query } from "../../sql/syntax/queries.ts";
import type { Position } from "../../types/errors.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { bareType } from "../../types/postgres-coercion.ts";
import { sameType } from "../../types/sql-type.ts";
import type { Analysis } from "../analysis.ts";
import { convert } from "../conversions.ts";
import { storedType } from "../postgres/declared-types.ts";
import { planQuery } from "../queries.ts";
import { Scope } from "../scope.ts";
import { applyColumnAliases } from "../select-items.ts";
import { numberedForSequences } from "../sequence-calls.ts";
import { DependencyRecorder } from "../view-dependencies.ts";
import { PARTITIONING, partitionFields } from "./partition-fields.ts";
import { planOf } from "./rows.ts";

export function refuseProperties([property]: readonly syntax.TableProperty[]): void {
  if (!property) return;
  const reason = `Property '${property.name}' does not exist: a table's layout is set with DISTRIBUTED, SORTKEY and the property partitioning`;
  throw new SkeinError("INVALID_TABLE_PROPERTY", reason, property.at);
}

export function checkColumns(columns: readonly Pick<syntax.ColumnDefinition, "name" | "type" | "at">[]): void {
  const seen = new Set<string>();
  for (const { name, type, at } of columns) {
    if (seen.has(name)) throw new SkeinError("DUPLICATE_COLUMN_NAME", `Column '${name}' is given more than once`, at);
    if (type.kind === "unknown") {
      throw new SkeinError("COLUMN_TYPE_UNKNOWN", `Column '${name}' has no type. CAST its NULL to one`, at);
    }
    seen.add(name);
  }
}

/** A query whose columns are to be stored, and so need names and types. */
function planNamedRows(
  query: Query,
  names: readonly string[] | undefined,
  scope: Scope,
): { columns: ColumnDefinition[]; rows: QueryPlan; queryNames: (string | null)[] } {
  const { at } = query;
  const plan = planQuery(query, scope);
  const { fields } = plan;
  const aliases = names?.map((name) => ({ name, written: name, at }));
  const columns = applyColumnAliases(fields, aliases, at, scope.dialect).map((field, index) => {
    if (field.name !== undefined) return { name: field.name, type: storedType(field, scope) };
    throw new SkeinError("MISSING_COLUMN_NAME", `Column ${index + 1} has no name. Give it one with AS`, at);
  });
  checkColumns(columns.map((column) => ({ ...column, at })));
  const values = fields.map(({ column }, index) => convert(column, present(columns[index]).type, scope));
  const queryNames = fields.map(({ name }) => name ?? null);
  return {
    columns,
    rows: planOf(numberedForSequences(plan.node, plan.orderBy), values, scope.analysis.shared),
    queryNames,
  };
}

/** The table's definition, and the rows that it starts with, if any. */
export function analyzeCreateTableAs(
  statement: syntax.CreateTableAs,
  analysis: Analysis,
): { definition: TableDefinition; rows?: QueryPlan } {
  const { columns, rows } = planNamedRows(statement.query, statement.columnNames, Scope.root(analysis));
  return {
    definition: { ...analyzeTableOptions(statement, columns), columns, keys: [] },
    rows: statement.withData ? rows : undefined,
  };
}

export function analyzeTableOptions(
  options: syntax.TableOptions,
  columns: readonly ColumnDefinition[],
): Omit<TableDefinition, "columns" | "keys"> {
  const [given, second] = options.properties.filter(({ name }) => name === PARTITIONING);
  if (second) throw new SkeinError("INVALID_TABLE_PROPERTY", "The property partitioning is given twice", second.at);
  refuseProperties(options.properties.filter((property) => property !== given));
  const { comment, distribution, sortKey = [], layouts, dropsOnCommit } = options;
  const partitioning = given && ({ kind: "automatic", fields: partitionFields(given.value, { columns }) } as const);
  return { comment, sortKey, distribution, layouts, dropsOnCommit, partitioning };
}

/** The query is analyzed as its readers will analyze it. `fullName` is the view's, which it must not read. */
export async function analyzeView(
  { query, queryText, columnNames, comment, security, isLateBound }: Omit<syntax.CreateView, "kind">,
  fullName: string,
  analysis: Analysis,
  signal: AbortSignal,
): Promise<ViewMetadata> {
  const { catalog, schema, searchPath, user, dialect } = analysis.environment;
  const namespace = {
    kind: "view",
    catalog,
    schema,
    searchPath: searchPath && (await analysis.tables.schemasOf(analysis.environment)),
    dialect,
    owner: security === "invoker" ? undefined : user,
  } as const;
  await analysis.tables.load(query, namespace);
  const { columns, queryNames, dependencies } = await runStep(() => {
    const recorder = new DependencyRecorder();
    const scope = Scope.root({ ...analysis, shared: new Map() }, { ...namespace, recorder }, [fullName]);
    return { ...planNamedRows(query, columnNames, scope), dependencies: recorder.dependencies() };
  }, signal);
  const binding = isLateBound ? { isLateBound } : { isBound: dialect === "postgresql" };
  return { ...namespace, columns, queryNames, sql: queryText, comment, dependencies, ...binding };
}

/** PostgreSQL's rule for CREATE OR REPLACE VIEW, which keeps the views on it readable: columns may only be added. */
export function requireSameColumns(old: ViewMetadata, view: ViewMetadata, at: Position): void {
  for (const [index, { name, type }] of old.columns.entries()) {
    const column = view.columns[index];
    if (column?.name === name && sameType(bareType(column.type), bareType(type))) continue;
    const change = !column ? "drop" : column.name === name ? "change the type of" : "rename or move";
    throw new SkeinError(
      "INVALID_TABLE_PROPERTY",
      `CREATE OR REPLACE VIEW cannot ${change} column '${name}'. Drop the view first`,
      at,
    );
  }
}
