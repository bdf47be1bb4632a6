import { type Column, type ColumnId, type Expression, substitute } from "../../plan/expression.ts";
import { fingerprint, isVolatile } from "../../plan/expression-traits.ts";
import type { PlanNode } from "../../plan/nodes.ts";
import { childrenOf, expressionsOf, mapExpressions, outputsOf } from "../../plan/traversal.ts";

/** An expression's text, with each column named by its position among `columns`. */
export function createPositionalPrinter(columns: readonly Column[]): (value: Expression) => string {
  const numbered = new Map(columns.map((column, position) => [column.id, { ...column, id: position as ColumnId }]));
  return (value) => fingerprint(substitute(value, numbered));
}

/** The node as text, without its inputs and the names of its outputs. */
function ownText(node: PlanNode): string {
  if (node.kind === "scan") return JSON.stringify([node.table, node.fields.map(({ field }) => field)]);
  if (node.kind === "reference") return JSON.stringify([node.shared, node.fields.map(({ source }) => source.id)]);
  const textOf = createPositionalPrinter(childrenOf(node).flatMap(outputsOf));
  const asText = (value: Expression): Expression => ({ kind: "constant", value: textOf(value), type: value.type });
  return JSON.stringify(mapExpressions(node, asText), (key, value) => {
    if (key === "input" || key === "left" || key === "right") return undefined;
    if (value?.kind !== "column") return value;
    return childrenOf(node).some((child) => outputsOf(child).some(({ id }) => id === value.id))
      ? textOf(value)
      : value.type;
  });
}

/** Gives trees the same number if they compute the same columns, in the same order, in the same way. */
export function createTreeNumberer(): (node: PlanNode) => number {
  const numbers = new Map<string | PlanNode, number>();
  const intern = (key: string | PlanNode, make: () => number): number => {
    const number = numbers.get(key) ?? make();
    numbers.set(key, number);
    return number;
  };
  let last = 0;
  const numberOf = (node: PlanNode): number =>
    intern(node, () =>
      expressionsOf(node).some(isVolatile)
        ? ++last
        : intern(`${childrenOf(node).map(numberOf)} ${ownText(node)}`, () => ++last),
    );
  return numberOf;
}
