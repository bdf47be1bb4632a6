import { present } from "../types/errors.ts";
import { underlyingColumn } from "./constraint.ts";
import type { Column } from "./expression.ts";
import { isNullExtended } from "./joins.ts";
import type { PlanNode } from "./nodes.ts";
import { childrenOf, outputIds } from "./traversal.ts";

/** The child's column that `column` copies, if a filter on `column` may be pushed down to it. */
export function filterableSource(node: PlanNode, child: number, column: Column): Column | undefined {
  switch (node.kind) {
    case "project": {
      const value = node.assignments.find((assignment) => assignment.column.id === column.id)?.value;
      return value && underlyingColumn(value);
    }
    case "union":
      return node.branches[child]?.columns[node.columns.findIndex(({ id }) => id === column.id)];
    case "join":
      if (isNullExtended(node.type, child === 0 ? "left" : "right")) return undefined;
      break;
    case "window":
      return node.partitionBy.some((key) => key.kind === "column" && key.id === column.id) ? column : undefined;
    case "limit":
      return undefined;
  }
  return outputIds(present(childrenOf(node)[child])).has(column.id) ? column : undefined;
}
