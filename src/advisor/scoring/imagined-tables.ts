/** Shows the optimizer a table as a design would have it, so that it chooses among imaginary layouts as among real ones. */

import type { QueryPlan, Scan, SecondLayout, TableLayout } from "../../plan/nodes.ts";
import { mapTrees, nodesOf, transformUp, treesOf } from "../../plan/traversal.ts";
import { asTableLayout, type Copy, type Key, type Layout, shapeOf } from "../layout.ts";
import { tableId } from "../tables.ts";
import type { ScanUse } from "../workload/usage.ts";
import { usesKey } from "../workload/usage.ts";
import type { WorkloadQuery } from "../workload/workload.ts";

/** What a table has besides its distribution. */
export interface Offer {
  readonly sortKey: Key;
  readonly copies: readonly Copy[];
}

/** Only what can matter to one statement, so that designs which differ elsewhere share a plan. */
export interface ImaginedTable {
  readonly layout?: TableLayout;
  readonly sortKey: Key;
  readonly layouts: readonly SecondLayout[];
}

/** A statement that changes rows finds them in the table itself. */
export const mayReadCopies = ({ write }: WorkloadQuery, table: string): boolean =>
  write?.table !== table || write.kind === "insert";

/** It has the scan's columns, and is placed or sorted in a way that the scan has a use for. */
function mayServe({ columns, layout, sortKey: [first], existing }: Copy, use: ScanUse): boolean {
  const isPlaced = layout.kind === "hashed" ? usesKey(use, layout.columns) : layout.kind === "replicated";
  const isSorted = first !== undefined && use.constraint.has(first);
  return use.fields.every((name) => columns.includes(name)) && (isPlaced || isSorted || existing !== undefined);
}

/** Each layout is named by its shape. Its handle is never read. */
export function imagineTable(query: WorkloadQuery, table: string, layout: Layout, offer?: Offer): ImaginedTable {
  const scans = query.scans.filter((use) => use.table === table);
  const read = [...new Set(scans.flatMap(({ fields }) => fields))];
  const layouts = (offer && mayReadCopies(query, table) ? offer.copies : [])
    .filter((copy) => scans.some((use) => mayServe(copy, use)))
    .map((copy) => ({
      name: shapeOf(copy),
      handle: null,
      columns: read.filter((name) => copy.columns.includes(name)),
      layout: asTableLayout(copy.layout),
      sortKey: copy.sortKey,
    }))
    .sort((a, b) => a.name.localeCompare(b.name));
  return { layout: asTableLayout(layout), sortKey: offer && layouts.length > 0 ? offer.sortKey : [], layouts };
}

export const withImaginedTables = (plan: QueryPlan, tables: ReadonlyMap<string, ImaginedTable>): QueryPlan =>
  mapTrees(plan, (tree) =>
    transformUp(tree, (node) => {
      const imagined = node.kind === "scan" && tables.get(tableId(node.table));
      if (!imagined) return node;
      const { layout, sortKey, layouts } = imagined;
      return { ...node, table: { ...node.table, layout, sortKey }, layouts: layouts.length > 0 ? layouts : undefined };
    }),
  );

export const layoutScansOf = (plan: QueryPlan): Scan[] =>
  treesOf(plan)
    .flatMap(nodesOf)
    .flatMap((node) => (node.kind === "scan" && node.table.secondLayout ? [node] : []));
