/** Edits needed to turn one word into the other; swapping two neighbours counts as one. */
function editDistance(from: string, to: string): number {
  let twoBack: number[] = [];
  let previous = Array.from({ length: to.length + 1 }, (_, index) => index);
  for (let i = 1; i <= from.length; i++) {
    const row = [i];
    for (let j = 1; j <= to.length; j++) {
      const swapped = from[i - 1] === to[j - 2] && from[i - 2] === to[j - 1];
      row[j] = Math.min(
        (previous[j] ?? 0) + 1,
        (row[j - 1] ?? 0) + 1,
        (previous[j - 1] ?? 0) + (from[i - 1] === to[j - 1] ? 0 : 1),
        swapped ? (twoBack[j - 2] ?? Infinity) + 1 : Infinity,
      );
    }
    twoBack = previous;
    previous = row;
  }
  return previous[to.length] ?? 0;
}

/** The candidate within `maxEdits` of `word` that is most like it, ignoring case. */
export function nearest(
  word: string,
  candidates: Iterable<string>,
  maxEdits = Math.min(4, Math.max(1, Math.floor(word.length / 3))),
): string | undefined {
  let best: string | undefined;
  let limit = maxEdits;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - word.length) > limit) continue;
    const distance = editDistance(word.toLowerCase(), candidate.toLowerCase());
    if (distance <= limit) {
      best = candidate;
      limit = distance - 1;
    }
  }
  return best;
}

/** The end of an error message: `. Did you mean 'x'?`, or nothing when no candidate is close. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const suggestion = nearest(word, candidates);
  return suggestion === undefined ? "" : `. Did you mean '${suggestion}'?`;
}
