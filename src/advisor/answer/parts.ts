/** The parts of a table's advice beside its distribution, in words. The command and the rows of SQL share them. */
import { formatBytes } from "../../config/units.ts";
import type { LayoutAdvice, TableAdvice } from "./advice.ts";

export interface AdvicePart {
  readonly title: string;
  readonly reasons: readonly string[];
}

const VERBS = { add: "Add", keep: "Keep", drop: "Drop" } as const;

function layoutTitle({ action, name, columns, distribution, sortKey, bytes }: LayoutAdvice): string {
  const sorted = sortKey.length > 0 ? ` SORTKEY (${sortKey.join(", ")})` : "";
  const size = `${action === "add" ? "about " : ""}${formatBytes(bytes)}`;
  return `${VERBS[action]} layout ${name} (${columns.join(", ")}) ${distribution}${sorted}, ${size}`;
}

export const partsOf = ({ partitioning, sortKey, layouts }: TableAdvice): AdvicePart[] =>
  [
    { title: `Partition by ${partitioning.advised.join(", ")}`, reasons: partitioning.reasons },
    { title: `Sort by ${sortKey.advised.join(", ")}`, reasons: sortKey.reasons },
    ...layouts.map((layout) => ({ title: layoutTitle(layout), reasons: layout.reasons })),
  ].filter(({ reasons }) => reasons.length > 0);
