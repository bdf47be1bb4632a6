import { type CharacterSet, codePointOf, includes, range, union } from "./character-sets.ts";
import { listNode, type Node, setNode } from "./tree.ts";

const LAST_CASED_CODE_POINT = 0x1e943;
/** The most characters that one folds to, as ﬃ does. */
const LONGEST_FOLD = 3;
/** The case variants of a run such as `sssss` grow exponentially, so it is cut into pieces. */
const LONGEST_RUN = 8;

/** Unicode's full case folding, in which the dotless i stands alone. */
const fold = (character: string): string =>
  character === "ı" ? character : [...character.toLowerCase().toUpperCase()].map((part) => part.toLowerCase()).join("");

let variantsByFold: Map<string, CharacterSet> | undefined;

/** The characters that fold to each text, for those that have another case. */
function caseVariants(): ReadonlyMap<string, CharacterSet> {
  if (variantsByFold) return variantsByFold;
  variantsByFold = new Map();
  for (let codePoint = 0; codePoint <= LAST_CASED_CODE_POINT; codePoint++) {
    const character = String.fromCodePoint(codePoint);
    if (!/\p{Changes_When_Casemapped}/u.test(character)) continue;
    const folded = fold(character);
    variantsByFold.set(folded, union([variantsByFold.get(folded) ?? [], range(codePoint)]));
  }
  return variantsByFold;
}

export function inAnyCase(set: CharacterSet): CharacterSet {
  const touched = [...caseVariants().values()].filter((variants) =>
    variants.some(([low, high]) => includes(set, low) || includes(set, high)),
  );
  return union([set, ...touched]);
}

export const characterInAnyCase = (character: string): Node =>
  setNode(caseVariants().get(fold(character)) ?? range(codePointOf(character)));

/** Matches the text in any case, where one character can stand for several: `ss` matches ß. */
export function textInAnyCase(characters: readonly string[]): Node {
  const folded = characters.flatMap((character) => [...fold(character)]);
  const ligaturesAt = (start: number, limit: number): { end: number; set: CharacterSet }[] =>
    [start + 2, start + LONGEST_FOLD].flatMap((end) => {
      const set = end <= limit ? caseVariants().get(folded.slice(start, end).join("")) : undefined;
      return set ? [{ end, set }] : [];
    });
  const foldedVariants = (start: number, limit: number): Node => {
    if (start === limit) return listNode("sequence", []);
    const single = listNode("sequence", [characterInAnyCase(folded[start] ?? ""), foldedVariants(start + 1, limit)]);
    const joined = ligaturesAt(start, limit).map(({ end, set }) =>
      listNode("sequence", [setNode(set), foldedVariants(end, limit)]),
    );
    return listNode("choice", [single, ...joined]);
  };
  const runs: Node[] = [];
  for (let start = 0, end = 1; start < folded.length; start = end++) {
    const limit = Math.min(folded.length, start + LONGEST_RUN);
    for (let at = start; at < end; at++) end = Math.max(end, ligaturesAt(at, limit).at(-1)?.end ?? 0);
    runs.push(foldedVariants(start, end));
  }
  return listNode("sequence", runs);
}
