/** Searches for the cheapest bushy tree: exactly for few parts, and greedily until there are few. */
import { present } from "../../types/errors.ts";
import type { Alternatives, JoinCandidate, JoinCandidates } from "./candidates.ts";
import { type Allowance, Shortlist } from "./shortlist.ts";

/** The exact search looks at 3 to the power of this many pairs. */
const MAX_EXACT_PARTS = 9;

/** The best trees without a cross join for each subset of the parts that has one, by the subset's bits. */
function bestOfSubsets(parts: readonly Alternatives[], newShortlist: () => Shortlist): (Alternatives | undefined)[] {
  const best: (Alternatives | undefined)[] = new Array(1 << parts.length).fill(undefined);
  for (const [position, part] of parts.entries()) best[1 << position] = part;
  for (let subset = 3; subset < best.length; subset++) {
    const shortlist = newShortlist();
    for (let high = (subset - 1) & subset; high > (subset ^ high); high = (high - 1) & subset) {
      const a = best[subset ^ high];
      const b = best[high];
      if (a && b) shortlist.consider(a, b);
    }
    best[subset] ??= shortlist.toAlternatives();
  }
  return best;
}

const sizeOf = (subset: number): number => subset.toString(2).replaceAll("0", "").length;

function joinLargestSubset(parts: readonly Alternatives[], newShortlist: () => Shortlist): Alternatives | undefined {
  const best = bestOfSubsets(parts, newShortlist);
  const largest = best.reduce((found, tree, subset) => (tree && sizeOf(subset) > sizeOf(found) ? subset : found), 1);
  return largest === 1 ? undefined : best[largest];
}

/** Finds the connected pair that gives the fewest rows, as in Fegaras's greedy operator ordering (1998). */
function greedySearch(
  candidates: JoinCandidates,
  newShortlist: () => Shortlist,
): (parts: readonly Alternatives[]) => Alternatives | undefined {
  const known = new Map<Alternatives, Map<Alternatives, Alternatives | undefined>>();
  const pair = (a: Alternatives, b: Alternatives): Alternatives | undefined => {
    const pairs = known.get(a) ?? new Map<Alternatives, Alternatives | undefined>();
    known.set(a, pairs);
    if (!pairs.has(b)) {
      const shortlist = newShortlist();
      if (candidates.areConnected(a[0], b[0])) shortlist.consider(a, b);
      pairs.set(b, shortlist.toAlternatives());
    }
    return pairs.get(b);
  };
  return (parts) => {
    let best: Alternatives | undefined;
    for (const [position, a] of parts.entries()) {
      for (const b of parts.slice(position + 1)) {
        const joined = pair(a, b);
        if (joined && (!best || joined[0].rows < best[0].rows)) best = joined;
      }
    }
    return best;
  };
}

function smallestCrossJoin(parts: readonly Alternatives[], candidates: JoinCandidates): Alternatives {
  const [a, b] = parts
    .map(([cheapest]) => cheapest)
    .filter(({ attachment }) => !attachment)
    .sort((x, y) => x.rows - y.rows);
  return [candidates.toCandidate(present(candidates.cheapestOption(present(b), present(a))))];
}

export function cheapestTree(
  leaves: readonly Alternatives[],
  candidates: JoinCandidates,
  allowance: Allowance,
): JoinCandidate {
  const own = leaves.some(({ length }) => length > 1) ? allowance : { pairs: 0 };
  const newShortlist = (): Shortlist => new Shortlist(candidates, own);
  const greedily = greedySearch(candidates, newShortlist);
  let parts = leaves;
  while (parts.length > 1) {
    const connected = parts.length > MAX_EXACT_PARTS ? greedily(parts) : joinLargestSubset(parts, newShortlist);
    const joined = connected ?? smallestCrossJoin(parts, candidates);
    parts = [...parts.filter(([{ set }]) => !(set & joined[0].set)), joined];
  }
  return present(parts[0])[0];
}
