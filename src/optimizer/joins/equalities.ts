import type { Expression } from "../../plan/expression.ts";
import { operator } from "../../plan/expression-builders.ts";
import { fingerprint } from "../../plan/expression-traits.ts";
import type { JoinKey } from "../../plan/joins.ts";
import { BOOLEAN } from "../../types/sql-type.ts";
import type { VertexSet } from "./vertex-set.ts";

/** Values of different vertices that must all be equal, so that any two of those vertices can be joined. */
export interface EqualityClass {
  readonly members: readonly { readonly value: Expression; readonly vertex: VertexSet }[];
  readonly vertices: VertexSet;
}

export const equal = (a: Expression, b: Expression): Expression => operator("$equal", [a, b], BOOLEAN);

/** `withinVertices` equates the values that one vertex has in one class, of which only the first is a member. */
export function equalityClasses(
  keys: readonly JoinKey[],
  vertexOf: (value: Expression) => VertexSet,
): { classes: EqualityClass[]; withinVertices: Expression[] } {
  const groups = new Map<string, Expression[]>();
  const groupOf = (value: Expression): Expression[] => groups.get(fingerprint(value)) ?? [value];
  const withinVertices: Expression[] = [];
  for (const { left, right, condition } of keys) {
    if (vertexOf(left) === vertexOf(right)) withinVertices.push(condition);
    else if (groupOf(left) !== groupOf(right)) {
      const merged = [...groupOf(left), ...groupOf(right)];
      for (const value of merged) groups.set(fingerprint(value), merged);
    }
  }
  const classes = [...new Set(groups.values())].map((group) => {
    const byVertex = new Map<VertexSet, Expression>();
    for (const value of group) {
      const first = byVertex.get(vertexOf(value));
      if (first) withinVertices.push(equal(first, value));
      else byVertex.set(vertexOf(value), value);
    }
    const members = [...byVertex].map(([vertex, value]) => ({ vertex, value }));
    return { members, vertices: members.reduce((set, { vertex }) => set | vertex, 0n) };
  });
  return { classes, withinVertices };
}
