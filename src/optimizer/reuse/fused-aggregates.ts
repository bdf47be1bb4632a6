/**
 * Several one-row aggregates of the same tables, which differ only in their filters, are computed in one pass: it reads
 * the rows that pass any of the filters, and each call takes those that pass its own.
 */
import { isSplittable, splitCall } from "../../plan/aggregates.ts";
import {
  type Column,
  type ColumnId,
  copyColumn,
  type Expression,
  inline,
  nextId,
  substitute,
  uniqueColumns,
} from "../../plan/expression.ts";
import { and, or, TRUE } from "../../plan/expression-builders.ts";
import { fingerprint } from "../../plan/expression-traits.ts";
import { asEquality } from "../../plan/joins.ts";
import { filter, join, materialize } from "../../plan/node-builders.ts";
import type { Aggregate, AggregateCall, PlanNode, QueryPlan, Scan } from "../../plan/nodes.ts";
import { expressionsOf, mapChildren, mapExpressions, nodesOf, treesOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import type { Planning } from "../planning.ts";
import { isMovable } from "../predicates/implied.ts";

const MIN_ROWS = 100_000;
/** Each row is tested against every filter, so past this many that outweighs the scans that are saved. */
const MAX_FUSED = 32;

/** Inner joins of scans, with each column's value in terms of the scans' own. */
interface FlatAggregate {
  readonly aggregate: Aggregate;
  readonly scans: readonly Scan[];
  readonly keys: readonly Expression[];
  readonly predicates: readonly Expression[];
  readonly values: ReadonlyMap<ColumnId, Expression>;
}

function flatten(aggregate: Aggregate): FlatAggregate | undefined {
  const nodes = nodesOf(aggregate.input);
  const isPlain = (node: PlanNode): boolean =>
    (node.kind === "join" ? node.type === "inner" : ["scan", "filter", "project"].includes(node.kind)) &&
    expressionsOf(node).every(isMovable);
  if (
    aggregate.keys.length > 0 ||
    !aggregate.calls.every(isSplittable) ||
    !nodes.every(isPlain) ||
    !expressionsOf(aggregate).every(isMovable)
  )
    return undefined;
  const values = new Map<ColumnId, Expression>();
  const keys: Expression[] = [];
  const predicates: Expression[] = [];
  for (const node of nodes.toReversed()) {
    if (!expressionsOf(node).every((value) => inline(value, values))) return undefined;
    if (node.kind === "project")
      for (const { column, value } of node.assignments) values.set(column.id, substitute(value, values));
    else
      for (const term of expressionsOf(node))
        (node.kind === "join" && asEquality(term) ? keys : predicates).push(substitute(term, values));
  }
  return { aggregate, scans: nodes.filter((node) => node.kind === "scan"), keys, predicates, values };
}

/** Equal for those that join the same tables, as written, on the same keys. */
function shapeOf({ scans, keys }: FlatAggregate): string {
  const named = scans.flatMap(({ fields }, position) =>
    fields.map(({ column, field }): [ColumnId, Expression] => [
      column.id,
      { kind: "constant", value: `${position}.${field}`, type: column.type },
    ]),
  );
  return JSON.stringify([
    scans.map(({ table }) => table),
    keys.map((key) => fingerprint(substitute(key, new Map(named)))).sort(),
  ]);
}

function fuse(group: readonly FlatAggregate[]): Aggregate {
  const renames = new Map<ColumnId, Expression>();
  const scans = present(group[0]).scans.map(({ table, layouts }, position): PlanNode => {
    const columns = new Map<string, Column>();
    for (const { column, field } of group.flatMap((member) => present(member.scans[position]).fields)) {
      if (!columns.has(field)) columns.set(field, copyColumn(column));
      renames.set(column.id, present(columns.get(field)));
    }
    return {
      kind: "scan",
      id: nextId(),
      table,
      layouts,
      fields: [...columns].map(([field, column]) => ({ field, column })),
    };
  });
  const rename = (value: Expression): Expression => substitute(value, renames);
  const conditions = group.map(({ predicates }) => and(predicates.map(rename)));
  const different = [...new Map(conditions.map((condition) => [fingerprint(condition), condition])).values()];
  const joined = scans.reduce((left, right) => join("inner", left, right));
  const { node: input, columns: tests } = materialize(
    filter(joined, [...present(group[0]).keys.map(rename), or(different)]),
    different,
  );
  const testOf = new Map(different.map((condition, index) => [fingerprint(condition), present(tests[index])]));
  // Rows are first grouped by the tests that they pass, so that each call is made once for a row, and not once a filter.
  const lower = new Map<string, AggregateCall>();
  const calls = group.flatMap(({ aggregate, values }, member) => {
    const restated = mapExpressions(aggregate, (value) => rename(substitute(value, values))) as Aggregate;
    return restated.calls.map((call): AggregateCall => {
      const steps = splitCall(call);
      const key = [call.name, ...[call.filter ?? TRUE, ...call.args].map(fingerprint)].join();
      if (!lower.has(key)) lower.set(key, steps.lower);
      const filter = testOf.get(fingerprint(present(conditions[member])));
      return { ...steps.upper, args: [present(lower.get(key)).output], filter };
    });
  });
  const byTests: Aggregate = {
    kind: "aggregate",
    input,
    keys: uniqueColumns(tests),
    calls: [...lower.values()],
    partial: true,
  };
  return { kind: "aggregate", input: byTests, keys: [], calls };
}

export function fuseAggregates(plan: QueryPlan, { estimator, settings }: Planning): QueryPlan {
  const aggregates = treesOf(plan)
    .flatMap(nodesOf)
    .filter((node): node is Aggregate => node.kind === "aggregate" && node.keys.length === 0);
  if (aggregates.length < 2 || settings.joinReordering !== "automatic") return plan;
  const byShape = new Map<string, FlatAggregate[]>();
  for (const member of aggregates.flatMap((aggregate) => flatten(aggregate) ?? [])) {
    if (member.scans.some((scan) => (estimator.of(scan)?.rows ?? 0) >= MIN_ROWS))
      byShape.set(shapeOf(member), [...(byShape.get(shapeOf(member)) ?? []), member]);
  }
  const shared = new Map<number, PlanNode>();
  const references = new Map<PlanNode, PlanNode>();
  for (const members of byShape.values()) {
    for (let start = 0; start + 1 < members.length; start += MAX_FUSED) {
      const id = nextId();
      const group = members.slice(start, start + MAX_FUSED);
      shared.set(id, fuse(group));
      for (const { aggregate } of group) {
        references.set(aggregate, {
          kind: "reference",
          shared: id,
          fields: aggregate.calls.map(({ output }) => ({ column: output, source: output })),
        });
      }
    }
  }
  if (shared.size === 0) return plan;
  const rewrite = (node: PlanNode): PlanNode => references.get(node) ?? mapChildren(node, rewrite);
  for (const [id, tree] of plan.shared) shared.set(id, rewrite(tree));
  return { ...plan, root: rewrite(plan.root), shared };
}
