import { spend } from "../config/planning-budget.ts";
import { newColumn, nextId } from "../plan/expression.ts";
import { call, constant } from "../plan/expression-builders.ts";
import { filter, ONE_ROW } from "../plan/node-builders.ts";
import type { Scan } from "../plan/nodes.ts";
import type { TableMetadata, ViewMetadata } from "../spi/connector.ts";
import type { AliasedRelation, FromItem, Query, SampledRelation, Table } from "../sql/syntax/queries.ts";
import { canCoerce } from "../types/coercion.ts";
import { type Position, present, SkeinError } from "../types/errors.ts";
import { bareType } from "../types/postgres-coercion.ts";
import type { SqlType } from "../types/sql-type.ts";
import { DOUBLE, isNumeric, sameType, VARCHAR } from "../types/sql-type.ts";
import { convert, isUntyped } from "./conversions.ts";
import { translateConstant } from "./expressions.ts";
import { planJoin } from "./joins.ts";
import type { TableName } from "./names.ts";
import { planSource } from "./queries.ts";
import { type Field, orderColumns, type RelationPlan, Scope } from "./scope.ts";
import { applyColumnAliases } from "./select-items.ts";
import { withTypes } from "./set-operations.ts";
import { noHistory } from "./table-versions.ts";
import type { LoadedTable } from "./tables.ts";
import { planUnnest } from "./unnest.ts";
import { asSeenBy, corresponds } from "./view-dependencies.ts";

/** `lateral` is what LATERAL and UNNEST see: `scope`, and the relations to their left. */
export function planRelation(relation: FromItem, scope: Scope, lateral: Scope = scope): RelationPlan {
  switch (relation.kind) {
    case "table":
      return planTable(relation, scope);
    case "derived":
      return planSource(relation.query, relation.lateral ? lateral : scope);
    case "unnest":
    case "tableFunction":
      return planUnnest(relation, ONE_ROW, lateral, false);
    case "join":
      return planJoin(relation, scope, lateral);
    case "aliased":
      return applyAlias(planRelation(relation.relation, scope, lateral), relation, scope);
    case "clientRows": {
      const { catalog, handle } = relation;
      const columns = relation.columns.map((name) => ({ name, type: VARCHAR }));
      return planScan({ catalog, schema: "runtime", name: "stdin" }, { kind: "table", columns, handle });
    }
    case "sampled":
      return applySample(planRelation(relation.relation, scope, lateral), relation, scope);
  }
}

export function applyAlias(
  { node, fields, order }: RelationPlan,
  { relation, alias, columns, at }: AliasedRelation,
  { dialect }: Scope,
): RelationPlan {
  const [only, ...others] = fields.filter(({ hidden }) => !hidden);
  const visible = only
    ? [only.takesAlias ? { ...only, name: alias, alias: only.name, takesAlias: false } : only, ...others]
    : [];
  const hidden = fields.filter((field) => field.hidden && !field.qualifiedOnly);
  return {
    node,
    order,
    fields: [...applyColumnAliases(visible, columns, at, dialect), ...hidden].map((field) => ({
      ...field,
      qualifier: [alias],
      ...(relation.kind === "join" && { presence: undefined, isWholeRow: false }),
    })),
  };
}

function planTable({ name, asOf, at }: Table, scope: Scope): RelationPlan {
  const namedQuery = name.parts.length === 1 && scope.namedQuery(present(name.parts[0]));
  if (namedQuery && asOf) throw noHistory("A WITH query", asOf);
  if (namedQuery) return namedQuery(at);
  const table = scope.analysis.tables.get(name, scope.namespace, asOf);
  const { metadata } = table;
  const plan =
    metadata.kind === "table" ? planScan(table, metadata) : planView(table, metadata, present(table.query), scope, at);
  return asSeenBy(scope.namespace, name.parts, table, plan, asOf !== undefined);
}

export function planScan(
  { catalog, schema, name, ignoresCase }: Omit<LoadedTable, "metadata">,
  { columns, handle, layout, sortKey, layouts, primaryKey, partitionColumns }: TableMetadata,
): RelationPlan & { node: Scan } {
  const fields = columns.map((column) => ({
    ...column,
    column: newColumn(column.name, column.type),
    qualifier: [catalog, schema, name],
    ignoresCase,
    isDeclared: true,
  }));
  const key = primaryKey && fields.flatMap((field) => (primaryKey.includes(field.name) ? [field.column] : []));
  const read = fields
    .filter(({ unreadable }) => unreadable === undefined)
    .map(({ column, name: field }) => ({ column, field }));
  return {
    node: {
      kind: "scan",
      id: nextId(),
      table: { catalog, schema, name, handle, layout, sortKey, partitionColumns },
      fields: read,
      ...(layouts?.length ? { layouts } : {}),
    },
    fields: key ? fields.map((field) => (field.hidden ? field : { ...field, primaryKey: key })) : fields,
  };
}

/** A view is planned anew at each use, so views that each read the last twice grow exponentially. */
const UNITS_PER_VIEW = 500;

export function planView(
  { catalog, schema, name }: TableName,
  view: ViewMetadata,
  query: Query,
  scope: Scope,
  at: Position,
): RelationPlan {
  const qualifier = [catalog, schema, name];
  const fullName = qualifier.join(".");
  if (scope.views.includes(fullName)) throw new SkeinError("VIEW_IS_RECURSIVE", `View '${fullName}' is recursive`, at);
  spend(UNITS_PER_VIEW);
  let plan: RelationPlan;
  try {
    plan = planSource(query, Scope.root(scope.analysis, view, [...scope.views, fullName]));
  } catch (error) {
    if (!(error instanceof SkeinError)) throw error;
    throw new SkeinError(error.errorName, `View '${fullName}' cannot be read: ${error.reason}`, at);
  }
  // A view under a bound one may have been replaced by one that computes with another length or scale.
  const types = view.columns.map(({ type }, index) => {
    const given = plan.fields[index]?.column.type;
    // Some functions have lost the length of their result since format version 1.
    const mayDiffer = view.isBound || (!view.dialect && type.kind === "varchar" && !(given && canCoerce(given, type)));
    return mayDiffer && given && sameType(bareType(given), bareType(type)) ? given : type;
  });
  const isReadable = (type: SqlType, stored: SqlType): boolean =>
    canCoerce(type, stored) || (!view.dialect && corresponds(type, stored));
  const isAsCreated = (field: Field, index: number): boolean =>
    (field.name ?? null) === view.queryNames[index] && isReadable(field.column.type, present(types[index]));
  if (plan.fields.length !== types.length || !plan.fields.every(isAsCreated)) {
    throw new SkeinError(
      "TYPE_MISMATCH",
      `View '${fullName}' is stale: its query no longer gives the columns that it was created with`,
      at,
    );
  }
  const { node, columns } = withTypes(plan, types, scope, orderColumns(plan));
  return {
    node,
    order: scope.dialect === "postgresql" ? plan.order : undefined,
    fields: view.columns.map(
      (column, index): Field => ({
        name: column.name,
        qualifier,
        column: present(columns[index]),
        isDeclared: plan.fields[index]?.isDeclared,
      }),
    ),
  };
}

/** SYSTEM may choose rows in any way, so it too takes each with the given chance. */
function applySample({ node, fields }: RelationPlan, { percentage }: SampledRelation, scope: Scope): RelationPlan {
  const given = translateConstant(percentage, "TABLESAMPLE clause", scope);
  const value = isUntyped(given) ? convert(given, DOUBLE, scope) : given;
  const share =
    value.kind === "constant" && isNumeric(value.type) && value.value !== null ? Number(value.value) / 100 : Number.NaN;
  if (!(share >= 0 && share <= 1)) {
    throw new SkeinError(
      "NUMERIC_VALUE_OUT_OF_RANGE",
      "A sample's percentage must be a constant from 0 to 100",
      percentage.at,
    );
  }
  return { node: filter(node, [call("$less", call("random"), constant(String(share), DOUBLE))]), fields };
}
