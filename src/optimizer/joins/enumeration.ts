/** Searches for the cheapest bushy tree: exactly for few parts, and greedily until there are few. */
import { present } from "../../types/errors.ts";
import type { JoinCandidate, JoinCandidates, JoinOption } from "./candidates.ts";
import { isCrossJoin, stepBetween } from "./steps.ts";

/** The exact search looks at 3 to the power of this many pairs. */
const MAX_EXACT_PARTS = 9;

/** The best tree without a cross join for each subset of the parts that has one, by the subset's bits. */
function bestOfSubsets(parts: readonly JoinCandidate[], candidates: JoinCandidates): (JoinCandidate | undefined)[] {
  const best: (JoinCandidate | undefined)[] = new Array(1 << parts.length).fill(undefined);
  for (const [position, part] of parts.entries()) best[1 << position] = part;
  for (let subset = 3; subset < best.length; subset++) {
    let cheapest: JoinOption | undefined;
    for (let high = (subset - 1) & subset; high > (subset ^ high); high = (high - 1) & subset) {
      const a = best[subset ^ high];
      const b = best[high];
      const option = a && b && candidates.cheapestOption(a, b, cheapest?.cost);
      if (option && !isCrossJoin(option.step)) cheapest = option;
    }
    if (cheapest) best[subset] = candidates.toCandidate(cheapest);
  }
  return best;
}

const sizeOf = (subset: number): number => subset.toString(2).replaceAll("0", "").length;

function joinLargestSubset(parts: readonly JoinCandidate[], candidates: JoinCandidates): JoinCandidate | undefined {
  const best = bestOfSubsets(parts, candidates);
  const largest = best.reduce((found, tree, subset) => (tree && sizeOf(subset) > sizeOf(found) ? subset : found), 1);
  return largest === 1 ? undefined : best[largest];
}

/** Finds the connected pair that gives the fewest rows, as in Fegaras's greedy operator ordering (1998). */
function greedySearch(candidates: JoinCandidates): (parts: readonly JoinCandidate[]) => JoinCandidate | undefined {
  const known = new Map<JoinCandidate, Map<JoinCandidate, JoinCandidate | undefined>>();
  const pair = (a: JoinCandidate, b: JoinCandidate): JoinCandidate | undefined => {
    const pairs = known.get(a) ?? new Map<JoinCandidate, JoinCandidate | undefined>();
    known.set(a, pairs);
    if (!pairs.has(b)) {
      const step = a.attachment ? stepBetween(candidates.graph, b, a) : stepBetween(candidates.graph, a, b);
      const option = step && !isCrossJoin(step) ? candidates.cheapestOption(a, b) : undefined;
      pairs.set(b, option && candidates.toCandidate(option));
    }
    return pairs.get(b);
  };
  return (parts) => {
    let best: JoinCandidate | undefined;
    for (const [position, a] of parts.entries()) {
      for (const b of parts.slice(position + 1)) {
        const joined = pair(a, b);
        if (joined && (!best || joined.rows < best.rows)) best = joined;
      }
    }
    return best;
  };
}

function smallestCrossJoin(parts: readonly JoinCandidate[], candidates: JoinCandidates): JoinCandidate {
  const [a, b] = parts.filter(({ attachment }) => !attachment).sort((x, y) => x.rows - y.rows);
  return candidates.toCandidate(present(candidates.cheapestOption(present(b), present(a))));
}

export function cheapestTree(leaves: readonly JoinCandidate[], candidates: JoinCandidates): JoinCandidate {
  const greedily = greedySearch(candidates);
  let parts = leaves;
  while (parts.length > 1) {
    const connected = parts.length > MAX_EXACT_PARTS ? greedily(parts) : joinLargestSubset(parts, candidates);
    const joined = connected ?? smallestCrossJoin(parts, candidates);
    parts = [...parts.filter(({ set }) => !(set & joined.set)), joined];
  }
  return present(parts[0]);
}
