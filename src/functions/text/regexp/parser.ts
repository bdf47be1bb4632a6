/** Reads the dialect of Joni, Trino's regular expression library, which is close to Java's. */
import { characterInAnyCase, inAnyCase, textInAnyCase } from "./case-folding.ts";
import { ANY_CHARACTER, codePointOf, complement, range } from "./character-sets.ts";
import { bracketedSet, character, escapedSet, Scanner } from "./scanner.ts";
import { type Anchor, listNode, type Node, type RegexpPattern, setNode, unsupportedError, widthOf } from "./tree.ts";

const MAX_REPEAT = 100_000;
const QUANTIFIER = /(?:([*+?])|\{(\d+)(,(\d*))?\})([?+]?)/y;
const LINE_FEED = 10;

const ESCAPED_ANCHORS: Readonly<Record<string, Anchor>> = {
  A: "start",
  z: "end",
  Z: "lastLineEnd",
  b: "wordEdge",
  B: "notWordEdge",
};

interface Context {
  readonly scanner: Scanner;
  readonly groups: { count: number; readonly names: Map<string, number> };
  /** Those of `i`, `m`, `s` and `x` that are on. */
  readonly flags: string;
  /** Inside a look-behind, whose width must be fixed. */
  readonly behind: boolean;
}

export function parsePattern(source: string): RegexpPattern {
  const scanner = new Scanner(source);
  const groups = { count: 0, names: new Map<string, number>() };
  const root = choice({ scanner, groups, flags: "", behind: false });
  if (!scanner.atEnd) throw scanner.invalid("a parenthesis closes no group");
  return { root, groupCount: groups.count, groupNames: groups.names };
}

function choice(context: Context): Node {
  return context.scanner.withNesting(() => {
    const items = [sequence(context)];
    while (context.scanner.take(/\|/y)) items.push(sequence(context));
    return listNode("choice", items);
  });
}

/** Whether what comes next, past any space that the `x` flag ignores, is `token`. */
function lookingAt({ scanner, flags }: Context, token: RegExp): boolean {
  if (flags.includes("x")) scanner.take(/(?:[ \t\n\r\f]|#[^\n]*)*/y);
  return scanner.peek(token) !== null;
}

function sequence(context: Context): Node {
  const items: Node[] = [];
  // Plain characters are gathered, because their case is folded together.
  let text: string[] = [];
  while (!lookingAt(context, /[|)]|$/y)) {
    const next = atom(context);
    if (Array.isArray(next)) for (const plain of next) text.push(plain);
    const isRepeated = lookingAt(context, QUANTIFIER);
    if (Array.isArray(next) && !isRepeated) continue;
    const last = Array.isArray(next) ? literal(context, next.length > 0 ? text.splice(-1) : []) : next;
    if (text.length > 0) items.push(literal(context, text));
    items.push(quantifier(context, last));
    text = [];
  }
  if (text.length > 0) items.push(literal(context, text));
  return listNode("sequence", items);
}

function literal({ flags, behind }: Context, characters: readonly string[]): Node {
  if (flags.includes("i") && !behind) return textInAnyCase(characters);
  const one = flags.includes("i") ? characterInAnyCase : (plain: string) => setNode(range(codePointOf(plain)));
  return listNode("sequence", characters.map(one));
}

function quantifier(context: Context, body: Node): Node {
  const { scanner } = context;
  if (!lookingAt(context, QUANTIFIER)) return body;
  const [, symbol, least, comma, most, mode] = scanner.take(QUANTIFIER) ?? [];
  const min = symbol ? Number(symbol === "+") : Number(least);
  const isOpen = symbol ? symbol !== "?" : comma === ",";
  const limit = symbol ? 1 : Number(most || least);
  if (Math.max(min, limit) > MAX_REPEAT) throw scanner.invalid(`a count is above ${MAX_REPEAT}`);
  if (limit < min) throw scanner.invalid("a count's upper limit is below its lower");
  const repeat: Node = { kind: "repeat", body, min, max: isOpen ? Infinity : limit, lazy: mode === "?" };
  return scanner.withNesting(() => quantifier(context, mode === "+" ? { kind: "atomic", body: repeat } : repeat));
}

function atom(context: Context): Node | string[] {
  const { scanner, flags } = context;
  if (scanner.peek(QUANTIFIER)) throw scanner.invalid("there is nothing to repeat");
  switch (scanner.take(/[([.^$]/y)?.[0]) {
    case "(":
      return group(context);
    case "[":
      return setNode(bracketedSet(scanner, flags.includes("i") ? inAnyCase : (set) => set));
    case ".":
      return setNode(flags.includes("s") ? ANY_CHARACTER : complement(range(LINE_FEED)));
    case "^":
      return { kind: "anchor", anchor: flags.includes("m") ? "lineStart" : "start" };
    case "$":
      return { kind: "anchor", anchor: flags.includes("m") ? "lineEnd" : "lastLineEnd" };
  }
  if (scanner.peek(/\\G/y)) throw unsupportedError("\\G");
  const anchor = ESCAPED_ANCHORS[scanner.take(/\\([AzZbB])/y)?.[1] ?? ""];
  if (anchor) return { kind: "anchor", anchor };
  const quoted = scanner.take(/\\Q(.*?)(?:\\E|$)/sy);
  if (quoted) return [...(quoted[1] ?? "")];
  const set = escapedSet(scanner);
  return set ? setNode(set) : (reference(context) ?? [String.fromCodePoint(character(scanner))]);
}

/** A number above 9 that names no group is an octal escape. */
function reference({ scanner, groups, flags }: Context): Node | undefined {
  const token = /\\(?:([1-9]\d*)|k<(\w+)>)/y;
  const [written, digits, name = ""] = scanner.peek(token) ?? [];
  if (!written || Number(digits) > Math.max(9, groups.count)) return undefined;
  scanner.take(token);
  const index = digits ? Number(digits) : groups.names.get(name);
  if (index === undefined) throw scanner.invalid(`there is no group named ${name}`);
  if (flags.includes("i")) throw unsupportedError("A back-reference that ignores case");
  return { kind: "reference", index };
}

function group(context: Context): Node {
  const { scanner, groups } = context;
  const inside = (inner: Context): Node => {
    const body = choice(inner);
    scanner.expect(/\)/y, "a group is not closed");
    return body;
  };
  const named = scanner.take(/\?<([A-Za-z_]\w*)>/y)?.[1];
  if (named !== undefined || !scanner.take(/\?/y)) {
    const index = ++groups.count;
    if (named !== undefined && groups.names.has(named)) throw scanner.invalid(`two groups are named ${named}`);
    if (named !== undefined) groups.names.set(named, index);
    return { kind: "group", index, body: inside(context) };
  }
  const operator = scanner.take(/>|<?[=!]/y)?.[0];
  if (operator === ">") return { kind: "atomic", body: inside(context) };
  if (operator === "=" || operator === "!") return { kind: "look", operator, body: inside(context) };
  if (operator === "<=" || operator === "<!") {
    const body = inside({ ...context, behind: true });
    const widths = (body.kind === "choice" ? body.items : [body]).map(widthOf);
    if (widths.some(([min, max]) => min !== max)) throw scanner.invalid("a look-behind has no fixed length");
    return { kind: "look", operator, body };
  }
  const [, on, off = "", end] = scanner.expect(
    /(?!\))([imsx]*)(?:-([imsx-]*))?([:)])/y,
    "a group has an unknown option",
  );
  const flags = [...new Set(context.flags + on)].filter((flag) => !off.includes(flag)).join("");
  // Flags on their own take in the rest of the enclosing group, alternatives too: `a(?i)b|c` is `a(?i:b|c)`.
  return end === ":" ? inside({ ...context, flags }) : choice({ ...context, flags });
}
