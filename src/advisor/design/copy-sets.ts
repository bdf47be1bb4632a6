/** Adds second layouts to a design and takes them out, and says what they take of the budgets and cost to keep. */

import { present } from "../../types/errors.ts";
import { sum } from "../figures.ts";
import { type Copy, keyOf, shapeOf } from "../layout.ts";
import { READ_COST, STORAGE_COST, TASK_BYTES, type Write } from "../scoring/costs.ts";
import type { Model } from "../scoring/model.ts";
import type { TableLayoutOptions } from "../scoring/options.ts";
import { tableId, widthOf } from "../tables.ts";
import { type Design, withTable } from "./design.ts";
import { storedBytesOfCopy, uncompressedBytes } from "./storage.ts";

export interface Addition {
  readonly table: string;
  readonly copy: Copy;
}

/** `stored` is on disk. `replicated` is uncompressed. */
export interface Budgets {
  readonly stored: number;
  readonly replicated: number;
}

/** A new layout must save this share of what its table's statements cost today. */
const MIN_GAIN = 0.005;

/** A layout takes room for good, on disk and in the cache, so a byte of it costs more than one that is rewritten. */
const BUILDING_COST = 3 * STORAGE_COST;

/** The copy with only these columns, and those of its keys. */
export const narrowed = ({ layout, sortKey }: Copy, columns: readonly string[]): Copy => ({
  layout,
  sortKey,
  columns: [...new Set([...keyOf(layout), ...sortKey, ...columns])],
});

export const covers = (copy: Copy, wanted: Copy): boolean =>
  wanted.columns.every((name) => copy.columns.includes(name)) && shapeOf(copy) === shapeOf(wanted);

/** A statement that reads `t$layout_name` would fail without it. */
export function isReadByName({ inputs }: Model, { table, copy }: Addition): boolean {
  const { catalog, schema, name } = present(inputs.facts.get(table));
  const { existing } = copy;
  return (
    existing !== undefined && inputs.facts.has(tableId({ catalog, schema, name: `${name}$layout_${existing.name}` }))
  );
}

/** Without `next`, the copy is taken out. */
export function withCopyReplaced(design: Design, { table, copy }: Addition, next?: Copy): Design {
  const old = present(design.get(table));
  return withTable(design, { ...old, copies: old.copies.flatMap((each) => (each === copy ? (next ?? []) : each)) });
}

/** A copy of the same shape is widened, since a scan reads only its own columns. One that exists is then built anew. */
export function withAdditions(start: Design, additions: readonly Addition[]): Design {
  return additions.reduce((design, { table, copy }) => {
    const old = present(design.get(table));
    if (old.copies.some((each) => covers(each, copy))) return design;
    const alike = old.copies.find((each) => shapeOf(each) === shapeOf(copy));
    if (!alike) return withTable(design, { ...old, copies: [...old.copies, copy] });
    return withCopyReplaced(design, { table, copy: alike }, narrowed(copy, [...alike.columns, ...copy.columns]));
  }, start);
}

/** Those of the tables that are advised on. */
export const copiesIn = ({ tables }: Model, design: Design): Addition[] =>
  tables.flatMap(({ table: { id } }) => present(design.get(id)).copies.map((copy) => ({ table: id, copy })));

export function sizeOfCopies({ tables }: Model, design: Design): Budgets {
  let stored = 0;
  let replicated = 0;
  for (const { table } of tables) {
    const own = present(design.get(table.id));
    for (const copy of own.copies) {
      stored += storedBytesOfCopy(own, copy);
      if (copy.layout.kind === "replicated") replicated += uncompressedBytes(table, copy);
    }
  }
  return { stored, replicated };
}

export function fitsIn(model: Model, design: Design, budgets: Budgets): boolean {
  const { stored, replicated } = sizeOfCopies(model, design);
  return stored <= budgets.stored && replicated <= budgets.replicated;
}

/** An update of other columns leaves a copy as it is. */
export const writesToCopy = ({ writes }: TableLayoutOptions, { columns }: Copy): Write[] =>
  writes.filter(
    ({ kind, updatedColumns }) => kind !== "update" || updatedColumns.some((name) => columns.includes(name)),
  );

/** Written rows are sent to the copy and stored there. A statement that changes rows also has to find them in it. */
function writingCost(options: TableLayoutOptions, copy: Copy, nodes: number): number {
  const { table } = options;
  const rowCost = (copy.layout.kind === "replicated" ? nodes : 2) * widthOf(table, copy.columns);
  const finding = READ_COST * uncompressedBytes(table, copy);
  const costs = writesToCopy(options, copy).map(
    ({ kind, runs, rows }) => rows * rowCost + runs * (nodes * TASK_BYTES + (kind === "insert" ? 0 : finding)),
  );
  return sum(costs);
}

/** What the design's copies cost apart from the scans that read them. */
export function upkeepOf({ tables, inputs: { nodes } }: Model, design: Design): number {
  const costs = tables.flatMap((options) =>
    present(design.get(options.table.id)).copies.map((copy) => {
      const hurdle = Math.max(nodes * TASK_BYTES, MIN_GAIN * options.presentCost);
      const building = copy.existing ? 0 : hurdle + BUILDING_COST * uncompressedBytes(options.table, copy);
      return building + writingCost(options, copy, nodes);
    }),
  );
  return sum(costs);
}
