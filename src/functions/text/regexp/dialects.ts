/** Writes a pattern for the kernel's RE2 and for JavaScript. */
import { type CharacterSet, WORD_CHARACTERS } from "./character-sets.ts";
import { type Anchor, childrenOf, type Node, nodesIn, type Repeat } from "./tree.ts";

interface Dialect {
  readonly codePointEscape: string;
  readonly anchors: Readonly<Record<Anchor, string>>;
  readonly groupOpening: (index: number) => string;
}

const RE2: Dialect = {
  codePointEscape: "\\x",
  anchors: {
    start: "^",
    end: "$",
    lastLineEnd: "$",
    lineStart: "(?m:^)",
    lineEnd: "(?m:$)",
    wordEdge: "\\b",
    notWordEdge: "\\B",
  },
  groupOpening: () => "(",
};

const WORD = `[${WORD_CHARACTERS}]`;

export const javaScriptGroupName = (index: number): string => `g${index}`;

const JAVASCRIPT: Dialect = {
  codePointEscape: "\\u",
  anchors: {
    start: "^",
    end: "$",
    lastLineEnd: "(?=\\n?$)",
    lineStart: "(?:^|(?<=\\n)(?!$))",
    lineEnd: "(?=\\n|$)",
    wordEdge: `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`,
    notWordEdge: `(?:(?<=${WORD})(?=${WORD})|(?<!${WORD})(?!${WORD}))`,
  },
  groupOpening: (index) => `(?<${javaScriptGroupName(index)}>`,
};

function writeSet(set: CharacterSet, { codePointEscape }: Dialect): string {
  const spell = (codePoint: number): string => {
    const plain = String.fromCodePoint(codePoint);
    return /\w/.test(plain) ? plain : `${codePointEscape}{${codePoint.toString(16)}}`;
  };
  const [first] = set;
  if (!first) return "[^\\s\\S]";
  if (set.length === 1 && first[0] === first[1]) return spell(first[0]);
  return `[${set.map(([low, high]) => (low === high ? spell(low) : `${spell(low)}-${spell(high)}`)).join("")}]`;
}

function writeRepeat({ body, min, max, lazy }: Repeat, inner: string): string {
  // JavaScript's `?` would reject an empty match of the body.
  if (min === 0 && max === 1 && body.kind !== "set") return lazy ? `(?:|${inner})` : `(?:${inner}|)`;
  return `(?:${inner}){${min},${max === Infinity ? "" : max}}${lazy ? "?" : ""}`;
}

function write(root: Node, dialect: Dialect): string {
  let atomics = 0;
  const text = (node: Node, behind: boolean): string => {
    const inner = childrenOf(node).map((child) =>
      text(child, node.kind === "look" ? node.operator[0] === "<" : behind),
    );
    switch (node.kind) {
      case "set":
        return writeSet(node.set, dialect);
      case "sequence":
        return inner.join("");
      case "choice":
        return `(?:${inner.join("|")})`;
      case "repeat":
        return writeRepeat(node, inner.join(""));
      case "group":
        return `${dialect.groupOpening(node.index)}${inner})`;
      case "anchor":
        return dialect.anchors[node.anchor];
      case "look":
        return `(?${node.operator}${inner})`;
      case "reference":
        return `\\k<${javaScriptGroupName(node.index)}>`;
      case "atomic":
        // A look-ahead is never backtracked into. In a look-behind the width is fixed, so there is nothing to give back.
        return behind ? inner.join("") : `(?=(?<a${++atomics}>${inner}))\\k<a${atomics}>`;
    }
  };
  return text(root, false);
}

export const toJavaScript = (root: Node): RegExp => new RegExp(write(root, JAVASCRIPT), "gu");

/** RE2 refuses counts that multiply to more than this. */
const RE2_MAX_REPEAT = 1000;
/** Ranges of characters, with repeats written out, that stay well within RE2's 8 MB for a program. */
const RE2_MAX_RANGES = 20_000;

const copiesOf = (node: Node): number =>
  node.kind === "repeat" ? Math.max(1, node.max === Infinity ? node.min : node.max) : 1;

const repeatCount = (node: Node): number =>
  copiesOf(node) * childrenOf(node).reduce((most, child) => Math.max(most, repeatCount(child)), 1);

const rangeCount = (node: Node): number =>
  node.kind === "set"
    ? node.set.length
    : copiesOf(node) * childrenOf(node).reduce((sum, child) => sum + rangeCount(child), 1);

export interface Re2Pattern {
  readonly source: string;
  /** It is exact only for a text that does not end in a line feed. */
  readonly mindsFinalLineFeed: boolean;
  /** It is exact only for ASCII text. */
  readonly mindsUnicode: boolean;
}

export function toRe2(root: Node): Re2Pattern | undefined {
  const nodes = nodesIn(root);
  const backtracks = nodes.some(({ kind }) => kind === "look" || kind === "reference" || kind === "atomic");
  if (backtracks || repeatCount(root) > RE2_MAX_REPEAT || rangeCount(root) > RE2_MAX_RANGES) return undefined;
  const anchors = new Set(nodes.map((node) => node.kind === "anchor" && node.anchor));
  return {
    source: write(root, RE2),
    mindsFinalLineFeed: anchors.has("lastLineEnd") || anchors.has("lineStart"),
    mindsUnicode: anchors.has("wordEdge") || anchors.has("notWordEdge"),
  };
}
