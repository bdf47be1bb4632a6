/** Hashes of 48 bits that combine as plain numbers, since the search for a join order makes thousands of them. */

export type Hash = number;

const WORD = 2 ** 32;
const RANGE = 2 ** 48;

function scramble(word: number): number {
  const once = Math.imul(word ^ (word >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

/** Depends on the order of the two. */
export function combine(a: Hash, b: Hash): Hash {
  const first = scramble(scramble(a ^ 0x9e3779b9) + Math.floor(a / WORD));
  const low = scramble(scramble(first ^ b) + Math.floor(b / WORD));
  const high = scramble(low + scramble(a + Math.floor(a / WORD)) + Math.imul(b, 0x27d4eb2f));
  return (high & 0xffff) * WORD + (low >>> 0);
}

export const hashList = (parts: readonly Hash[]): Hash => parts.reduce(combine, parts.length);

/** Does not depend on the order of the parts, but counts those that repeat. */
export const hashBag = (parts: readonly Hash[]): Hash =>
  parts.reduce((sum, part) => (sum + combine(1, part)) % RANGE, 0);

export function hashText(text: string): Hash {
  let hash = text.length;
  for (let index = 0; index < text.length; index += 2)
    hash = combine(hash, text.charCodeAt(index) * 2 ** 16 + (text.charCodeAt(index + 1) || 0));
  return hash;
}

export const hashTagged = (tag: string, ...parts: readonly Hash[]): Hash => parts.reduce(combine, hashText(tag));
