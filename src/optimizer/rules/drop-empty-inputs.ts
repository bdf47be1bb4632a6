import { FALSE, nullOf } from "../../plan/expression-builders.ts";
import { keepsUnmatched } from "../../plan/joins.ts";
import { noRows, passThrough, project } from "../../plan/node-builders.ts";
import type { Join, PlanNode } from "../../plan/nodes.ts";
import { outputIds, outputsOf } from "../../plan/traversal.ts";
import type { Rule } from "./rule.ts";

const isEmpty = (node: PlanNode): boolean => node.kind === "values" && node.rows.length === 0;

function withoutMatches(join: Join, side: "left" | "right"): PlanNode {
  if (!keepsUnmatched(join.type, side)) return noRows(outputsOf(join));
  const assignments = outputsOf(join).map((column) =>
    outputIds(join[side]).has(column.id)
      ? passThrough(column)
      : { column, value: column === join.mark ? FALSE : nullOf(column.type) },
  );
  return project(join[side], assignments);
}

/** No rows in, no rows out; except for a global aggregate, and the other side of an outer join. */
export const dropEmptyInputs: Rule = {
  name: "dropEmptyInputs",
  on: "any",
  apply(node) {
    if (node.kind === "join") {
      if (isEmpty(node.left)) return withoutMatches(node, "right");
      return isEmpty(node.right) ? withoutMatches(node, "left") : undefined;
    }
    if (node.kind === "union") {
      const branches = node.branches.filter(({ input }) => !isEmpty(input));
      if (branches.length === 0) return noRows(node.columns);
      return branches.length < node.branches.length ? { ...node, branches } : undefined;
    }
    if (!("input" in node) || (node.kind === "aggregate" && node.keys.length === 0)) return undefined;
    return isEmpty(node.input) || (node.kind === "limit" && node.count === 0) ? noRows(outputsOf(node)) : undefined;
  },
};
