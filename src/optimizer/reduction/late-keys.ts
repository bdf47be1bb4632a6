/**
 * A key that is costly to compute from few different values is computed once for each: the rows are grouped by those
 * values first, and the groups then by the key. It sees the same values as before, so it fails only where it did.
 */

import { hasEqualVariants } from "../../functions/representation.ts";
import { isSplittable, splitCall } from "../../plan/aggregates.ts";
import {
  type Column,
  columnsIn,
  type Expression,
  idsOf,
  mapArguments,
  newColumn,
  uniqueColumns,
} from "../../plan/expression.ts";
import { operator, text } from "../../plan/expression-builders.ts";
import { asArgument, definitionOf, isVolatile } from "../../plan/expression-traits.ts";
import { passThrough, project } from "../../plan/node-builders.ts";
import type { Aggregate, Assignment, PlanNode, Project, QueryPlan } from "../../plan/nodes.ts";
import { expressionsOf, mapTrees, transformUp } from "../../plan/traversal.ts";
import type { Planning } from "../planning.ts";
import { combinationsOf, estimateOf } from "../stats/estimate.ts";
import type { Estimator } from "../stats/estimator.ts";

const MIN_ROWS = 200_000;
const MIN_ROWS_PER_GROUP = 50;

/** More groups than this outgrow the processor's cache, and then cost as much as a function of text does. */
const MAX_GROUPS = 50_000;

const isTextual = ({ type }: Expression): boolean => ["varchar", "varbinary", "json", "jsonb"].includes(type.kind);

/** Operators on text, and these functions, take little longer than grouping by it does. */
const CHEAP_NAME = /^\$|(^|\.)(coalesce|nullif|if|substr|substring|length)$/;

function isCostly(value: Expression): boolean {
  if (value.kind !== "call") return false;
  const works = !CHEAP_NAME.test(value.name) && [value, ...value.args].some(isTextual);
  return works || value.args.some(isCostly);
}

/** Where a function sees only the period of a moment, it reads a new column of `starts` instead. */
function withPeriodStarts(value: Expression, starts: Assignment[]): Expression {
  if (value.kind !== "call") return value;
  const [moment, ...rest] = value.args;
  const period = definitionOf(value).period?.(value.args.map(asArgument));
  if (!period || moment?.kind !== "column") return mapArguments(value, (each) => withPeriodStarts(each, starts));
  const column = newColumn(period.unit, period.type);
  starts.push({ column, value: operator("$period_start", [moment, text(period.unit)], period.type) });
  return { ...value, args: [column, ...rest] };
}

function groupFirst(node: Aggregate, { input, assignments }: Project, estimator: Estimator): PlanNode {
  const read = idsOf(expressionsOf(node).flatMap(columnsIn));
  const keys = idsOf(node.keys);
  const costly = assignments.filter(
    ({ column, value }) => keys.has(column.id) && !read.has(column.id) && isCostly(value),
  );
  const estimate = costly.length > 0 ? estimator.of(input) : undefined;
  if (!estimate || estimate.rows < MIN_ROWS || costly.some(({ value }) => isVolatile(value))) return node;

  const starts: Assignment[] = [];
  const late = costly.map(({ column, value }) => ({ column, value: withPeriodStarts(value, starts) }));
  const early = [...assignments.filter((each) => !costly.includes(each)), ...starts];
  const otherKeys = node.keys.filter(({ id }) => !late.some(({ column }) => column.id === id));
  const operands = late.flatMap(({ value }) => columnsIn(value));
  const firstKeys = uniqueColumns([...otherKeys, ...operands]);
  const sourceOf = (key: Column): Assignment => early.find(({ column }) => column.id === key.id) ?? passThrough(key);
  const estimates = firstKeys.map((key) => estimateOf(sourceOf(key).value, estimate));
  const pays = combinationsOf(estimates, estimate.rows) <= Math.min(MAX_GROUPS, estimate.rows / MIN_ROWS_PER_GROUP);
  if (!pays || operands.length === 0 || firstKeys.some(({ type }) => hasEqualVariants(type))) return node;

  const steps = node.calls.map(splitCall);
  const calls = steps.map(({ lower }) => lower);
  const rows = project(input, [...new Set([...early, ...firstKeys.map(sourceOf)])]);
  const groups: PlanNode = { kind: "aggregate", input: rows, keys: firstKeys, calls, partial: true };
  const kept = [...otherKeys, ...calls.map(({ output }) => output)].map(passThrough);
  return { ...node, input: project(groups, [...kept, ...late]), calls: steps.map(({ upper }) => upper) };
}

export function computeKeysLate(plan: QueryPlan, { estimator }: Planning): QueryPlan {
  const rewrite = (node: PlanNode): PlanNode =>
    node.kind === "aggregate" && node.input.kind === "project" && node.calls.every(isSplittable)
      ? groupFirst(node, node.input, estimator)
      : node;
  return mapTrees(plan, (tree) => transformUp(tree, rewrite));
}
