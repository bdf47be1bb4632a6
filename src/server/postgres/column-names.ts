import type { Expression } from "../../sql/syntax/expressions.ts";
import type { QueryBody, SelectItem } from "../../sql/syntax/queries.ts";
import type { Statement } from "../../sql/syntax/statements.ts";
import { postgresType } from "../../types/postgres-types.ts";
import type { ResultColumn } from "../../types/query-records.ts";

const NAMELESS = "?column?";

function itemsOf(body: QueryBody | undefined): readonly SelectItem[] {
  if (body?.kind === "select") return body.items;
  if (body?.kind === "query") return itemsOf(body.body);
  return body?.kind === "setOperation" ? itemsOf(body.inputs[0]) : [];
}

function nameOf(node: Expression | undefined): string | undefined {
  switch (node?.kind) {
    case "name":
      return node.parts.at(-1);
    case "call":
      return node.name.startsWith("$") ? undefined : node.name;
    case "cast":
      return nameOf(node.value) ?? postgresType(node.type).scalar;
    case "subquery": {
      const [item] = itemsOf(node.query);
      return item?.kind === "expression" ? (item.alias?.written ?? nameOf(item.expression)) : undefined;
    }
    case "case":
    case "exists":
    case "array":
    case "row":
      return node.kind;
    default:
      return undefined;
  }
}

/** Where Trino numbers a column, PostgreSQL names it after its function, and programs read it by that name. */
export function withPostgresNames(columns: readonly ResultColumn[], statement: Statement): ResultColumn[] {
  const items = statement.kind === "query" ? itemsOf(statement) : [];
  const isStar = ({ kind }: SelectItem): boolean => kind === "all";
  const firstStar = items.findIndex(isStar);
  const lastStar = items.findLastIndex(isStar);
  return columns.map((column, index) => {
    if (column.name !== `_col${index}`) return column;
    // A star stands for any number of columns, so the items after it are counted from the end.
    const fromEnd = items.length - columns.length + index;
    const item = firstStar < 0 || index < firstStar ? items[index] : fromEnd > lastStar ? items[fromEnd] : undefined;
    if (item?.kind !== "expression") return { ...column, name: NAMELESS };
    return item.alias ? column : { ...column, name: nameOf(item.expression) ?? NAMELESS };
  });
}
