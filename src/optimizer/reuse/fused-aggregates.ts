/**
 * Several one-row aggregates of the same tables, which differ only in their filters, are computed in one pass: it reads
 * the rows that pass any of the filters, and each call takes those that pass its own.
 */
import { type Column, type ColumnId, copyColumn, type Expression, nextId, substitute } from "../../plan/expression.ts";
import { and, or } from "../../plan/expression-builders.ts";
import { fingerprint } from "../../plan/expression-traits.ts";
import { asEquality } from "../../plan/joins.ts";
import { filter, join, materialize } from "../../plan/node-builders.ts";
import type { Aggregate, PlanNode, QueryPlan, Scan } from "../../plan/nodes.ts";
import { expressionsOf, mapChildren, mapExpressions, nodesOf, treesOf } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import type { Planning } from "../planning.ts";
import { isMovable } from "../predicates/implied.ts";

const MIN_ROWS = 100_000;
/** Each row is tested against every filter, so past this many that outweighs the scans that are saved. */
const MAX_FUSED = 32;

/** Inner joins of scans, with each column's value in terms of the scans' own. */
interface Flattened {
  readonly aggregate: Aggregate;
  readonly scans: readonly Scan[];
  readonly keys: readonly Expression[];
  readonly predicates: readonly Expression[];
  readonly values: ReadonlyMap<ColumnId, Expression>;
}

function flattened(aggregate: Aggregate): Flattened | undefined {
  const nodes = nodesOf(aggregate.input);
  const isPlain = (node: PlanNode): boolean =>
    (node.kind === "join" ? node.type === "inner" : ["scan", "filter", "project"].includes(node.kind)) &&
    expressionsOf(node).every(isMovable);
  if (aggregate.keys.length > 0 || !nodes.every(isPlain) || !expressionsOf(aggregate).every(isMovable))
    return undefined;
  const values = new Map<ColumnId, Expression>();
  const [keys, predicates]: [Expression[], Expression[]] = [[], []];
  for (const node of nodes.toReversed()) {
    if (node.kind === "project")
      for (const { column, value } of node.assignments) values.set(column.id, substitute(value, values));
    else
      for (const term of expressionsOf(node))
        (node.kind === "join" && asEquality(term) ? keys : predicates).push(substitute(term, values));
  }
  return { aggregate, scans: nodes.filter((node) => node.kind === "scan"), keys, predicates, values };
}

/** Equal for those that join the same tables, as written, on the same keys. */
function shapeOf({ scans, keys }: Flattened): string {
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

function fused(group: readonly Flattened[]): Aggregate {
  const renames = new Map<ColumnId, Expression>();
  const scans = present(group[0]).scans.map(({ table }, position): PlanNode => {
    const columns = new Map<string, Column>();
    for (const { column, field } of group.flatMap((member) => present(member.scans[position]).fields)) {
      if (!columns.has(field)) columns.set(field, copyColumn(column));
      renames.set(column.id, present(columns.get(field)));
    }
    return { kind: "scan", id: nextId(), table, fields: [...columns].map(([field, column]) => ({ field, column })) };
  });
  const renamed = (value: Expression): Expression => substitute(value, renames);
  const conditions = group.map(({ predicates }) => and(predicates.map(renamed)));
  const different = [...new Map(conditions.map((condition) => [fingerprint(condition), condition])).values()];
  const joined = scans.reduce((left, right) => join("inner", left, right));
  const { node: input, columns: tests } = materialize(
    filter(joined, [...present(group[0]).keys.map(renamed), or(different)]),
    different,
  );
  const calls = group.flatMap(({ aggregate, values }, member) => {
    const own =
      different.length > 1
        ? tests.filter(
            (_, index) => fingerprint(present(different[index])) === fingerprint(present(conditions[member])),
          )
        : [];
    const restated = mapExpressions(aggregate, (value) => renamed(substitute(value, values))) as Aggregate;
    return restated.calls.map((call) => ({
      ...call,
      filter: own.length > 0 ? and([...own, ...(call.filter ? [call.filter] : [])]) : call.filter,
    }));
  });
  return { kind: "aggregate", input, keys: [], calls };
}

export function fuseAggregates(plan: QueryPlan, { estimator, settings }: Planning): QueryPlan {
  const aggregates = treesOf(plan)
    .flatMap(nodesOf)
    .filter((node): node is Aggregate => node.kind === "aggregate" && node.keys.length === 0);
  if (aggregates.length < 2 || settings.joinReordering !== "automatic") return plan;
  const byShape = new Map<string, Flattened[]>();
  for (const member of aggregates.flatMap((aggregate) => flattened(aggregate) ?? [])) {
    if (member.scans.some((scan) => (estimator.of(scan)?.rows ?? 0) >= MIN_ROWS))
      byShape.set(shapeOf(member), [...(byShape.get(shapeOf(member)) ?? []), member]);
  }
  const shared = new Map<number, PlanNode>();
  const references = new Map<PlanNode, PlanNode>();
  for (const members of byShape.values()) {
    for (let start = 0; start + 1 < members.length; start += MAX_FUSED) {
      const [id, group] = [nextId(), members.slice(start, start + MAX_FUSED)];
      shared.set(id, fused(group));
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
