/** The advised design, with what its explanations share. */
import { present } from "../../types/errors.ts";
import type { AdvisedDesign } from "../design/advised-design.ts";
import { type Copy, keyOf, samePartitioning, sameSortKey } from "../layout.ts";
import type { NamedCopy, TableChange } from "../target-engines.ts";
import type { InPlaceUse } from "./in-place.ts";

export interface Findings extends AdvisedDesign {
  readonly inPlace: readonly InPlaceUse[];
  /** Else its statements only stand for foreign keys. */
  readonly hasWorkload: boolean;
}

function nameFor({ layout, sortKey }: Copy, taken: readonly string[]): string {
  const placed =
    layout.kind === "hashed" ? ["by", ...layout.columns] : layout.kind === "replicated" ? ["replicated"] : [];
  const isSortedApart = sortKey.some((name) => !keyOf(layout).includes(name));
  const base = [...placed, ...(isSortedApart ? ["sorted", ...sortKey] : [])].join("_");
  let name = base;
  for (let number = 2; taken.includes(name); number++) name = `${base}_${number}`;
  return name;
}

export function changeOf({ model, choice, before, design }: AdvisedDesign, position: number): TableChange {
  const { table, canKeep } = present(model.tables[position]);
  const old = present(before.get(table.id));
  const { layout, order, copies } = present(design.get(table.id));
  const taken = copies.flatMap(({ existing }) => existing?.name ?? []);
  const added: NamedCopy[] = [];
  for (const copy of copies.filter(({ existing }) => !existing)) {
    const name = nameFor(copy, taken);
    const columns = table.columns.flatMap((column) => (copy.columns.includes(column.name) ? column.name : []));
    taken.push(name);
    added.push({ ...copy, name, columns });
  }
  return {
    table,
    layout,
    keepsLayout: canKeep && choice[position] === model.current[position],
    sortKey: sameSortKey(order, old.order) ? undefined : order.sortKey,
    partition: samePartitioning(order, old.order) ? undefined : order.partitioning[0],
    added,
    dropped: old.copies.flatMap((copy) => (copies.includes(copy) ? [] : present(copy.existing).name)),
  };
}

export const isChanged = ({ keepsLayout, sortKey, partition, added, dropped }: TableChange): boolean =>
  !keepsLayout || sortKey !== undefined || partition !== undefined || added.length + dropped.length > 0;
