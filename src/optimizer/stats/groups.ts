import type { Value } from "../../types/values.ts";
import { type ColumnEstimate, combinationsOf, type Estimate } from "./estimate.ts";

/** How many groups the keys make, and what the keys are like in those. Grouping sets are counted one by one. */
export function groupsOf(
  keys: readonly ColumnEstimate[],
  input: Estimate,
): { rows: number; estimates: readonly ColumnEstimate[] } {
  const count = keys.find(({ sets }) => sets)?.sets?.count;
  const setNumber = keys.findLast(({ sets, source, domain }) => !sets && !source && domain === count);
  if (!count || !setNumber) return { rows: Math.max(1, combinationsOf(keys, input.rows)), estimates: keys };
  const groupsIn = (set: Value): number =>
    combinationsOf(
      keys.filter((key) => key !== setNumber && (key.sets?.members.has(set) ?? true)),
      input.rows / count,
    );
  const groups = new Map(
    [...new Set(keys.flatMap(({ sets }) => [...(sets?.members ?? [])]))].map((set) => [set, groupsIn(set)]),
  );
  const total = (sets: Iterable<Value>): number => [...sets].reduce((sum, set) => sum + (groups.get(set) ?? 0), 0);
  // The sets that are left have only the keys that every set has.
  const rows = Math.max(1, total(groups.keys()) + Math.max(0, count - groups.size) * groupsIn(null));
  const estimates = keys.map(({ sets, ...key }) =>
    sets ? { ...key, nullFraction: 1 - ((1 - key.nullFraction) * total(sets.members)) / rows } : key,
  );
  return { rows, estimates };
}
