import { rowBounds } from "../../plan/cardinality.ts";
import { type Expression, readsOnly, substitute } from "../../plan/expression.ts";
import type { Limit, PlanNode } from "../../plan/nodes.ts";
import { outputIds } from "../../plan/traversal.ts";
import { present } from "../../types/errors.ts";
import { substitutionOf } from "./merge-projects.ts";
import type { Rule } from "./rule.ts";

/** Whether a limit of at most `rows` has been put below already. */
function isLimited(node: PlanNode, rows: number): boolean {
  if (node.kind === "limit" && node.count !== undefined && node.count <= rows) return true;
  return node.kind === "project" ? isLimited(node.input, rows) : rowBounds(node).max <= rows;
}

/** A limit that each worker can apply to its share of `input` ahead of `limit`; undefined if that would cut nothing. */
export function partialLimit(
  limit: Limit,
  input: PlanNode,
  restate = (key: Expression): Expression => key,
): PlanNode | undefined {
  if (limit.count === undefined || isLimited(input, limit.offset + limit.count)) return undefined;
  const orderBy = limit.orderBy.map((key) => ({ ...key, value: restate(key.value) }));
  return { kind: "limit", input, orderBy, offset: 0, count: limit.offset + limit.count, partial: true };
}

/** The first rows of a union or of a left join come from the first rows of its branches, or of its left side. */
export const limitEarly: Rule<"limit"> = {
  name: "limitEarly",
  on: "limit",
  apply(limit) {
    const { input, orderBy } = limit;
    if (limit.offset === 0 && rowBounds(input).max <= (limit.count ?? Infinity)) return input;
    if (input.kind === "project") {
      const values = substitutionOf(input.assignments);
      const keys = orderBy.map((key) => ({ ...key, value: substitute(key.value, values) }));
      return keys.every(({ value }) => value.kind === "column")
        ? { ...input, input: { ...limit, orderBy: keys, input: input.input } }
        : undefined;
    }
    if (
      input.kind === "join" &&
      input.type === "left" &&
      orderBy.every(({ value }) => readsOnly(value, outputIds(input.left)))
    ) {
      const left = partialLimit(limit, input.left);
      return left && { ...limit, input: { ...input, left } };
    }
    if (input.kind !== "union") return undefined;
    const branches = input.branches.map((branch) => {
      const own = new Map(input.columns.map(({ id }, index) => [id, present(branch.columns[index])]));
      const limited = partialLimit(limit, branch.input, (key) => substitute(key, own));
      return limited ? { ...branch, input: limited } : branch;
    });
    return branches.some((branch, index) => branch !== input.branches[index])
      ? { ...limit, input: { ...input, branches } }
      : undefined;
  },
};
