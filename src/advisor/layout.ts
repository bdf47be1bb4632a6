import type { TableLayout } from "../plan/nodes.ts";
import type { PartitionField } from "../spi/partitions.ts";
import { quoteIdentifier } from "../sql/quoting.ts";

/** The columns of a distribution key, in order. */
export type Key = readonly string[];

export type Layout = { readonly kind: "hashed"; readonly columns: Key } | { readonly kind: "replicated" | "random" };

export const RANDOM: Layout = { kind: "random" };
export const REPLICATED: Layout = { kind: "replicated" };
export const hashLayout = (columns: Key): Layout => ({ kind: "hashed", columns });

export const keyOf = (layout: Layout): Key => (layout.kind === "hashed" ? layout.columns : []);

/** The key as SQL. Also serves as its identity in maps and comparisons. */
export const keyText = (key: Key, quote = quoteIdentifier): string => `(${key.map(quote).join(", ")})`;

/** The layout's DISTRIBUTED clause. Also serves as its identity in maps and comparisons. */
export function clauseOf(layout: Layout, quote = quoteIdentifier): string {
  if (layout.kind === "hashed") return `DISTRIBUTED BY ${keyText(layout.columns, quote)}`;
  return layout.kind === "random" ? "DISTRIBUTED RANDOMLY" : "DISTRIBUTED REPLICATED";
}

export const sameLayout = (a: Layout, b: Layout): boolean => clauseOf(a) === clauseOf(b);

export function asTableLayout(layout: Layout): TableLayout | undefined {
  if (layout.kind === "hashed") return layout;
  return layout.kind === "replicated" ? { kind: "replicated" } : undefined;
}

export function fromTableLayout(layout: TableLayout | undefined): Layout {
  if (layout?.kind === "hashed") return layout;
  return layout ? REPLICATED : RANDOM;
}

/** A second layout: some of a table's columns, placed or sorted in another way. */
export interface Copy {
  readonly layout: Layout;
  readonly sortKey: Key;
  readonly columns: readonly string[];
  /** Set for one that the table has now. `bytes` is its size on disk. */
  readonly existing?: { readonly name: string; readonly bytes: number };
}

export const sortClauseOf = (sortKey: Key, quote = quoteIdentifier): string =>
  sortKey.length > 0 ? ` SORTKEY ${keyText(sortKey, quote)}` : "";

/** The clauses of a copy. Copies of one shape differ only in their columns. */
export const shapeOf = ({ layout, sortKey }: Copy): string => clauseOf(layout) + sortClauseOf(sortKey);

/** What lets a scan skip rows. Partitions that are declared one by one count as partitions by their columns' values. */
export interface Order {
  readonly sortKey: Key;
  readonly partitioning: readonly PartitionField[];
}

export const NO_ORDER: Order = { sortKey: [], partitioning: [] };

/** As the property `partitioning` has it: `month(day)`. */
export const fieldText = ({ column, period }: PartitionField): string =>
  period ? `${period}(${quoteIdentifier(column)})` : quoteIdentifier(column);

export const sameSortKey = (a: Order, b: Order): boolean => keyText(a.sortKey) === keyText(b.sortKey);

export const samePartitioning = (a: Order, b: Order): boolean =>
  a.partitioning.map(fieldText).join() === b.partitioning.map(fieldText).join();
