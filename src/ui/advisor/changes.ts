import type { Advice, LayoutAdvice, OrderAdvice, TableAdvice } from "../../advisor/answer/advice.ts";

const isReordered = ({ current, advised }: OrderAdvice): boolean => JSON.stringify(current) !== JSON.stringify(advised);

export const isChanged = ({ keep, sortKey, partitioning, layouts }: TableAdvice): boolean =>
  !keep || isReordered(sortKey) || isReordered(partitioning) || layouts.some(({ action }) => action !== "keep");

const LAYOUT_VERBS = { add: "Add", keep: "Keep", drop: "Drop" } as const;

/** Its reasons say "it", which among a table's would mean the table. */
const explainLayout = ({ action, name, reasons }: LayoutAdvice): string =>
  [`${LAYOUT_VERBS[action]} the second layout ${name}.`, ...reasons].join(" ");

export const reasonsOf = ({ reasons, sortKey, partitioning, layouts }: TableAdvice): string[] => [
  ...reasons,
  ...sortKey.reasons,
  ...partitioning.reasons,
  ...layouts.map(explainLayout),
];

/** A reason may quote a value, and a line break in that must not end the comment. */
const toComment = (text: string): string => `-- ${text.replace(/[\s\p{Cc}]+/gu, " ")}`;

/** The changes as one transaction. With `hasReasons`, each group of them follows its tables' reasons. */
export function scriptOf({ groups, tables }: Pick<Advice, "groups" | "tables">, hasReasons = false): string {
  const byName = new Map(tables.map((table) => [table.table, table]));
  const commentsOn = (name: string): string[] => {
    const table = byName.get(name);
    return table && hasReasons ? [`${name}:`, ...reasonsOf(table)].map(toComment) : [];
  };
  const parts = groups.map((group) =>
    [...group.tables.flatMap(commentsOn), ...group.statements.map((statement) => `${statement};`)].join("\n"),
  );
  return ["START TRANSACTION;", ...parts, "COMMIT;"].join("\n\n");
}
