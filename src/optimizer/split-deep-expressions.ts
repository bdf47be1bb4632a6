/**
 * The kernel's time to bind an expression grows with the square of its depth, and it cannot be interrupted meanwhile. So
 * the inner parts of a deep one are computed by projections below it. That is sound for parts that every row evaluates.
 */

import { type Expression, expressionSize, mapArguments, newColumn } from "../plan/expression.ts";
import { definitionOf } from "../plan/expression-traits.ts";
import { extend, filter, keepColumns } from "../plan/node-builders.ts";
import type { Assignment, PlanNode, QueryPlan } from "../plan/nodes.ts";
import { expressionsOf, mapTrees, outputsOf, transformUp } from "../plan/traversal.ts";
import { present } from "../types/errors.ts";
import { isMovable } from "./predicates/implied.ts";

const MAX_DEPTH = 32;

const isDeep = (expression: Expression): boolean => expressionSize(expression).depth > MAX_DEPTH;

const evaluatesAllArguments = (expression: Expression): boolean =>
  expression.kind === "call" && !definitionOf(expression).lazy && !["$and", "$or", "try"].includes(expression.name);

/** Collects the parts that are cut off. Those of one level read only the levels before it. */
class Levels {
  private readonly levels: Assignment[][] = [];

  shorten = (expression: Expression): Expression => {
    if (!isDeep(expression) || !evaluatesAllArguments(expression)) return expression;
    const level = Math.floor((expressionSize(expression).depth - 1) / MAX_DEPTH);
    return mapArguments(expression, (argument) => {
      const value = this.shorten(argument);
      const own = Math.floor((expressionSize(argument).depth - 1) / MAX_DEPTH);
      if (argument.kind !== "call" || own === level) return value;
      const column = newColumn("part", value.type);
      this.levels[own] ??= [];
      this.levels[own].push({ column, value });
      return column;
    });
  };

  over(input: PlanNode): PlanNode {
    return this.levels.reduce(extend, input);
  }
}

function split(node: PlanNode): PlanNode {
  if (!expressionsOf(node).some(isDeep)) return node;
  const levels = new Levels();
  switch (node.kind) {
    case "project": {
      const assignments = node.assignments.map(({ column, value }) => ({ column, value: levels.shorten(value) }));
      return { ...node, assignments, input: levels.over(node.input) };
    }
    case "aggregate": {
      // With DISTINCT, the kernel needs the sort keys to be written just as the arguments are.
      const calls = node.calls.map((call) =>
        call.filter || (call.distinct && call.orderBy.length > 0)
          ? call
          : { ...call, args: call.args.map(levels.shorten) },
      );
      return { ...node, calls, input: levels.over(node.input) };
    }
    case "filter": {
      const position = node.predicates.findIndex(isDeep);
      const isGuard = (predicate: Expression, index: number): boolean =>
        index < position || (!isDeep(predicate) && isMovable(predicate));
      const [deep, ...later] = node.predicates.filter((predicate, index) => !isGuard(predicate, index));
      const shortened = levels.shorten(present(deep));
      const checked = filter(levels.over(filter(node.input, node.predicates.filter(isGuard))), [shortened]);
      return keepColumns(later.length > 0 ? split(filter(checked, later)) : checked, outputsOf(node));
    }
    default:
      return node;
  }
}

export const splitDeepExpressions = (plan: QueryPlan): QueryPlan => mapTrees(plan, (tree) => transformUp(tree, split));
