import { type ColumnId, columnsIn, type Expression } from "../../plan/expression.ts";
import { isNullWhen, rejectsNulls } from "../../plan/expression-traits.ts";
import { keepsUnmatched } from "../../plan/joins.ts";
import type { JoinType, PlanNode } from "../../plan/nodes.ts";
import { mapChildren, outputIds } from "../../plan/traversal.ts";

type Columns = ReadonlySet<ColumnId>;

const NONE: Columns = new Set();

/** The join's type, given that rows with a NULL-padded left side, or right side, are dropped above it. */
export function narrowJoinType(type: JoinType, leftNeeded: boolean, rightNeeded: boolean): JoinType {
  if (type !== "left" && type !== "right" && type !== "full") return type;
  const keepsLeft = type !== "right" && !rightNeeded;
  const keepsRight = type !== "left" && !leftNeeded;
  if (keepsLeft) return keepsRight ? "full" : "left";
  return keepsRight ? "right" : "inner";
}

function columnsWhere(
  expressions: readonly Expression[],
  test: (expression: Expression, ids: Columns) => boolean,
): ColumnId[] {
  return expressions.flatMap((expression) =>
    columnsIn(expression).flatMap(({ id }) => (test(expression, new Set([id])) ? [id] : [])),
  );
}

/** Makes outer joins inner where something above drops their unmatched rows. A row with a NULL in `required` is dropped. */
export function narrowOuterJoins(node: PlanNode, required: Columns = NONE): PlanNode {
  const below = (ids: Iterable<ColumnId>): PlanNode =>
    mapChildren(node, (child) => narrowOuterJoins(child, new Set(ids)));
  switch (node.kind) {
    case "filter":
      return below([...required, ...columnsWhere(node.predicates, rejectsNulls)]);
    case "project":
      return below(
        columnsWhere(
          node.assignments.flatMap(({ column, value }) => (required.has(column.id) ? [value] : [])),
          isNullWhen,
        ),
      );
    case "aggregate":
      return below(node.keys.flatMap(({ id }) => (required.has(id) ? [id] : [])));
    case "join": {
      const isNeeded = (side: PlanNode): boolean => [...required].some((id) => outputIds(side).has(id));
      const type = narrowJoinType(node.type, isNeeded(node.left), isNeeded(node.right));
      const matched = columnsWhere(node.conditions, rejectsNulls);
      const side = (name: "left" | "right"): PlanNode => {
        const ids = [...required, ...(keepsUnmatched(type, name) ? [] : matched)];
        return narrowOuterJoins(node[name], new Set(ids.filter((id) => outputIds(node[name]).has(id))));
      };
      return { ...node, type, left: side("left"), right: side("right") };
    }
    default:
      return below(NONE);
  }
}
