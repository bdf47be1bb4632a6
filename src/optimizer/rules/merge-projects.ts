import { type ColumnId, type Expression, substitute } from "../../plan/expression.ts";
import { fingerprint, isVolatile } from "../../plan/expression-traits.ts";
import { project } from "../../plan/node-builders.ts";
import type { Assignment } from "../../plan/nodes.ts";
import type { Rule } from "./rule.ts";

/** Merging stops at this size, so that a long chain of projections does not become one deep expression. */
const MAX_INLINED_SIZE = 1000;

export const substitutionOf = (assignments: readonly Assignment[]): Map<ColumnId, Expression> =>
  new Map(assignments.map(({ column, value }) => [column.id, value]));

/** Whether the values can stand in for their columns in `uses` without being computed more often, or under TRY. */
export function canInline(uses: readonly Expression[], values: ReadonlyMap<ColumnId, Expression>): boolean {
  const seen = new Set<ColumnId>();
  const fits = (expression: Expression, isEnclosed: boolean): boolean => {
    if (expression.kind === "lambda") return fits(expression.body, true);
    if (expression.kind === "call")
      return expression.args.every((argument) => fits(argument, isEnclosed || expression.name === "try"));
    const value = expression.kind === "column" ? values.get(expression.id) : undefined;
    if (expression.kind !== "column" || value?.kind !== "call") return true;
    if (isEnclosed || seen.has(expression.id)) return false;
    seen.add(expression.id);
    return !isVolatile(value) && fingerprint(value).length <= MAX_INLINED_SIZE;
  };
  return uses.every((use) => fits(use, false));
}

/** A value that is used once can be computed where it is used. */
export const mergeProjects: Rule<"project"> = {
  name: "mergeProjects",
  on: "project",
  apply({ input, assignments }) {
    if (project(input, assignments) === input) return input;
    if (input.kind !== "project") return undefined;
    const values = substitutionOf(input.assignments);
    if (
      !canInline(
        assignments.map(({ value }) => value),
        values,
      )
    )
      return undefined;
    return project(
      input.input,
      assignments.map(({ column, value }) => ({ column, value: substitute(value, values) })),
    );
  },
};
