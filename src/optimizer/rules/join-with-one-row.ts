import { hasExactlyOneRow } from "../../plan/cardinality.ts";
import { extend, filter } from "../../plan/node-builders.ts";
import type { Assignment, PlanNode } from "../../plan/nodes.ts";
import { present } from "../../types/errors.ts";
import type { Rule } from "./rule.ts";

function constantRow(node: PlanNode): Assignment[] | undefined {
  const [row, ...others] = node.kind === "values" ? node.rows : [];
  if (node.kind !== "values" || !row || others.length > 0 || row.some(({ kind }) => kind !== "constant"))
    return undefined;
  return node.columns.map((column, index) => ({ column, value: present(row[index]) }));
}

/** A side that always has one row always matches when there is no condition; a constant row needs no join at all. */
export const joinWithOneRow: Rule<"join"> = {
  name: "joinWithOneRow",
  on: "join",
  apply(join) {
    const { type, left, right, conditions } = join;
    if (type === "left" && conditions.length === 0 && hasExactlyOneRow(right)) return { ...join, type: "inner" };
    if (type !== "inner") return undefined;
    const onLeft = constantRow(left);
    const onRight = constantRow(right);
    if (onRight) return filter(extend(left, onRight), conditions);
    return onLeft && !join.dependent ? filter(extend(right, onLeft), conditions) : undefined;
  },
};
