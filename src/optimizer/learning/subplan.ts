/** What a node gives, and nothing of how. Two nodes with the same signature have the same number of rows. */

import type { ColumnId } from "../../plan/expression.ts";
import { combine, type Hash, hashBag } from "./hashes.ts";
import { hashRows, type RowSet, rowsOfRelation } from "./row-sets.ts";
import type { ColumnTerms } from "./terms.ts";

/** A table as a statement reads it. */
export interface TableState {
  readonly id: Hash;
  readonly rows: number;
  readonly removedRows: number;
}

/** Why a node has other rows than its row set, until an operator above makes up for that. */
export interface Cut {
  readonly hash: Hash;
  /** The final step of a partial one, or the join on this column of a dynamic filter's build side. */
  readonly endsAt?: "aggregate" | "limit" | ColumnId;
}

export interface Subplan {
  readonly rows: RowSet;
  readonly column: ColumnTerms;
  /** In the order of their ids. */
  readonly tables: readonly TableState[];
  readonly cuts: readonly Cut[];
  /** Of a partial aggregate: the subplan that has each of its groups once. */
  readonly merged?: Subplan;
}

/** A subplan that is cut has a signature of its own, so its size is never taken for that of the whole. */
export function signatureOf({ rows, cuts }: Subplan): Hash {
  const whole = hashRows(rows);
  return cuts.length === 0 ? whole : combine(whole, hashBag(cuts.map(({ hash }) => hash)));
}

/** Whether its size depends on how its rows fell to the tasks. */
export const dependsOnTasks = ({ cuts }: Subplan): boolean => cuts.some(({ endsAt }) => typeof endsAt !== "number");

export function mergeTables(parts: readonly Pick<Subplan, "tables">[]): TableState[] {
  const all = parts.flatMap(({ tables }) => tables).sort((a, b) => a.id - b.id);
  return all.filter(({ id }, index) => id !== all[index - 1]?.id);
}

/** Each once, or a chain of shared subplans that are read twice would double them at every link. */
export const mergeCuts = (parts: readonly Subplan[]): Cut[] => [...new Set(parts.flatMap(({ cuts }) => cuts))];

let lastRelation = 0;

/** A relation that is made of `inputs`. `column` gives a hash that tells each of its columns from the others. */
export function relationOver(
  inputs: readonly Subplan[],
  hash: Hash,
  column: (id: ColumnId) => Hash | undefined,
): Subplan {
  const id = ++lastRelation;
  return {
    rows: rowsOfRelation({ id, hash }),
    column: remember((columnId) => {
      const own = column(columnId);
      return own === undefined ? undefined : { hash: combine(hash, own), relations: [id] };
    }),
    tables: mergeTables(inputs),
    cuts: mergeCuts(inputs),
  };
}

/** Columns are named only when a condition or a key reads them, and then once. */
export function remember(compute: ColumnTerms): ColumnTerms {
  const known = new Map<ColumnId, ReturnType<ColumnTerms>>();
  return (id) => {
    if (!known.has(id)) known.set(id, compute(id));
    return known.get(id);
  };
}

export const withCut = (subplan: Subplan, cut: Cut): Subplan => ({
  ...subplan,
  cuts: [...subplan.cuts, cut],
});

export const endingCuts = (subplan: Subplan, ends: (cut: Cut) => boolean): Subplan =>
  subplan.cuts.length === 0 ? subplan : { ...subplan, cuts: subplan.cuts.filter((cut) => !ends(cut)) };
