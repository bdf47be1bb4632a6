/** How one query uses its tables' columns: its share of the join graph, and its groupings and filters. */
import { isStoredTable } from "../../optimizer/exchanges/placement.ts";
import { type Constraint, constraintOf, underlyingColumn } from "../../plan/constraint.ts";
import type { ColumnId, Expression } from "../../plan/expression.ts";
import { splitConditions } from "../../plan/joins.ts";
import type { PlanNode, QueryPlan, Scan } from "../../plan/nodes.ts";
import { nodesOf, treesOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import type { Key } from "../layout.ts";
import { tableId } from "../tables.ts";

export interface ScanUse {
  readonly table: string;
  readonly scan: Scan;
  readonly fields: readonly string[];
  /** The columns that are joined on, each with a number that equal columns of other scans have too. */
  readonly joined: ReadonlyMap<string, number>;
  readonly grouped: readonly string[];
  /** The columns that are restricted to a list of constants, with its length. */
  readonly lookups: ReadonlyMap<string, number>;
  readonly ranges: readonly string[];
  readonly constraint: Constraint;
}

/** Equivalence classes of columns, as a union-find. */
class EqualColumns {
  private readonly parents = new Map<ColumnId, ColumnId>();

  classOf(id: ColumnId): ColumnId {
    let root = id;
    while (this.parents.has(root)) root = present(this.parents.get(root));
    if (root !== id) this.parents.set(id, root);
    return root;
  }

  unite(a: Expression, b: Expression): void {
    const [first, second] = [a, b].map(underlyingColumn).map((column) => column && this.classOf(column.id));
    if (first !== undefined && second !== undefined && first !== second) this.parents.set(first, second);
  }

  classesOf(values: readonly Expression[]): Set<ColumnId> {
    return new Set(values.flatMap((value) => underlyingColumn(value) ?? []).map(({ id }) => this.classOf(id)));
  }
}

function equalPairs(node: PlanNode): (readonly [Expression, Expression])[] {
  switch (node.kind) {
    case "project":
      return node.assignments.map(({ column, value }) => [column, value]);
    case "reference":
      return node.fields.map(({ column, source }) => [column, source]);
    case "union":
      return node.branches.flatMap(({ columns }) =>
        columns.map((column, index) => [column, present(node.columns[index])] as const),
      );
    case "join":
      return splitConditions(node).keys.map(({ left, right }) => [left, right]);
    default:
      return [];
  }
}

function groupingOf(node: PlanNode): readonly Expression[] {
  if (node.kind === "window") return node.partitionBy;
  if (node.kind !== "aggregate") return [];
  return [...node.keys, ...node.calls.flatMap(({ distinct, args }) => (distinct ? args : []))];
}

function filtersIn(constraint: Constraint): Pick<ScanUse, "lookups" | "ranges" | "constraint"> {
  const lookups = new Map<string, number>();
  const ranges: string[] = [];
  for (const [field, domains] of constraint) {
    const lengths = domains.flatMap(({ values }) => values?.length ?? []);
    if (lengths.length > 0) lookups.set(field, Math.min(...lengths));
    else ranges.push(field);
  }
  return { lookups, ranges, constraint };
}

/** Whether the scan's statement joins on the key, groups by it or looks it up. */
export const usesKey = ({ joined, grouped, lookups }: ScanUse, key: Key): boolean =>
  key.every((name) => joined.has(name) || grouped.includes(name) || lookups.has(name));

/** The plan's predicates have been pushed down. */
export function scanUses(plan: QueryPlan): ScanUse[] {
  const nodes = treesOf(plan).flatMap(nodesOf);
  const equal = new EqualColumns();
  for (const [a, b] of nodes.flatMap(equalPairs)) equal.unite(a, b);
  const joins = equal.classesOf(nodes.flatMap((node) => (node.kind === "join" ? equalPairs(node).flat() : [])));
  const groups = equal.classesOf(nodes.flatMap(groupingOf));
  const filters = new Map(nodes.flatMap((node) => (node.kind === "filter" ? [[node.input, node.predicates]] : [])));
  return nodes.flatMap((scan): ScanUse[] => {
    if (scan.kind !== "scan" || !isStoredTable(scan)) return [];
    const classes = scan.fields.map(({ field, column }) => [field, equal.classOf(column.id)] as const);
    return [
      {
        table: tableId(scan.table),
        scan,
        fields: classes.map(([field]) => field),
        joined: new Map(classes.filter(([, id]) => joins.has(id))),
        grouped: classes.flatMap(([field, id]) => (groups.has(id) ? [field] : [])),
        ...filtersIn(constraintOf(scan, filters.get(scan) ?? [])),
      },
    ];
  });
}
