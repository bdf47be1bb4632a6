/** Trino's regular expression functions in JavaScript, for what the kernel's RE2 cannot do exactly. */
import { LRUCache } from "lru-cache";
import { characterCount, invalidArgument } from "../forms.ts";
import { javaScriptGroupName, toJavaScript } from "./dialects.ts";
import { type Divergences, EMPTY_LOOP, findDivergences } from "./divergences.ts";
import { parsePattern } from "./parser.ts";
import { type RegexpPattern, unsupportedError } from "./tree.ts";

export interface CompiledPattern extends RegexpPattern {
  readonly divergences: Divergences;
  readonly regExp: RegExp;
}

const MAX_CACHED_PATTERNS = 1000;
const cache = new LRUCache<string, CompiledPattern>({ max: MAX_CACHED_PATTERNS });

export function compile(source: string): CompiledPattern {
  let compiled = cache.get(source);
  if (!compiled) {
    const pattern = parsePattern(source);
    compiled = { ...pattern, divergences: findDivergences(pattern), regExp: toJavaScript(pattern.root) };
    cache.set(source, compiled);
  }
  return compiled;
}

/** Throws unless the engine gives Trino's text for these groups, of which 0 is the whole match. */
export function checkGroups(
  { groupCount, divergences }: CompiledPattern,
  groups: readonly number[],
  engine: "re2" | "js",
): void {
  for (const group of groups) {
    if (group < 0) throw invalidArgument("Group cannot be negative");
    if (group > groupCount) throw invalidArgument(`Pattern has ${groupCount} groups. Cannot access group ${group}`);
    if (divergences.extent || divergences.groups.has(group)) throw unsupportedError(EMPTY_LOOP);
    if (engine === "js" && divergences.groupsInJavaScript.has(group)) {
      throw unsupportedError("Reading an optional group inside a repeated one");
    }
  }
}

/** The matches from an offset on, once it is known that `groups` can be read from them. */
function* matches(
  text: string,
  pattern: CompiledPattern,
  groups: readonly number[],
  from = 0,
): Generator<RegExpExecArray> {
  checkGroups(pattern, groups, "js");
  const { regExp } = pattern;
  const isPairAt = (offset: number): boolean => (text.codePointAt(offset) ?? 0) > 0xffff;
  for (let offset = from; offset <= text.length; ) {
    regExp.lastIndex = offset;
    const match = regExp.exec(text);
    if (!match) return;
    // V8 also finds empty matches between the halves of a surrogate pair.
    if (!isPairAt(match.index - 1)) yield match;
    offset = match.index + (match[0].length || (isPairAt(match.index) ? 2 : 1));
  }
}

const groupText = (match: RegExpExecArray, group: number): string | null =>
  group === 0 ? match[0] : (match.groups?.[javaScriptGroupName(group)] ?? null);

export const isMatch = (text: string, source: string): boolean => !matches(text, compile(source), []).next().done;

export function extract(text: string, source: string, group: bigint): string | null {
  const [match] = matches(text, compile(source), [Number(group)]);
  return match ? groupText(match, Number(group)) : null;
}

export const extractAll = (text: string, source: string, group: bigint): (string | null)[] =>
  Array.from(matches(text, compile(source), [Number(group)]), (match) => groupText(match, Number(group)));

export function position(text: string, source: string, start: bigint, occurrence: bigint): bigint {
  if (start < 1) throw invalidArgument("start position cannot be smaller than 1");
  if (occurrence < 1) throw invalidArgument("occurrence cannot be smaller than 1");
  const pattern = compile(source);
  const characters = [...text];
  if (start > characters.length) return -1n;
  let remaining = occurrence;
  for (const match of matches(text, pattern, [0], characters.slice(0, Number(start) - 1).join("").length)) {
    if (--remaining === 0n) return BigInt(characterCount(text.slice(0, match.index)) + 1);
  }
  return -1n;
}

/** Each match with the text before it, and at last the text that is left. */
function pieces(text: string, pattern: CompiledPattern, groups: readonly number[]): [string, RegExpExecArray?][] {
  const found: [string, RegExpExecArray?][] = [];
  let offset = 0;
  for (const match of matches(text, pattern, groups)) {
    found.push([text.slice(offset, match.index), match]);
    offset = match.index + match[0].length;
  }
  return [...found, [text.slice(offset)]];
}

export const split = (text: string, source: string): string[] =>
  pieces(text, compile(source), [0]).map(([before]) => before);

export const allGroups = ({ groupCount }: RegexpPattern): number[] =>
  Array.from({ length: groupCount + 1 }, (_, at) => at);

/** The pieces as JSON, for a replacement that the kernel computes from each match's groups. */
export function piecesAsJson(text: string, source: string): string {
  const pattern = compile(source);
  const groups = allGroups(pattern);
  return JSON.stringify(
    pieces(text, pattern, groups).map(([before, match]) => ({
      before,
      groups: match && groups.slice(1).map((group) => groupText(match, group)),
    })),
  );
}

/** A replacement as plain text and the numbers of groups. */
export function parseReplacement(replacement: string, { groupCount, groupNames }: RegexpPattern): (string | number)[] {
  const illegal = (what: string): Error => invalidArgument(`Illegal replacement sequence: ${what}`);
  return [...replacement.matchAll(/\\(.)|\$\{([^}]*)\}|\$(\d+)|([^\\$]+)|./gsu)].flatMap(
    ([, escaped, name, digits, plain]) => {
      if (name !== undefined) {
        const group = groupNames.get(name);
        if (group === undefined) throw illegal(`unknown group { ${name} }`);
        return group;
      }
      if (digits === undefined) {
        const text = escaped ?? plain;
        if (text === undefined) throw illegal(replacement);
        return text;
      }
      // Digits belong to the number for as long as it names a group.
      let length = 0;
      while (length < digits.length && Number(digits.slice(0, length + 1)) <= groupCount) length++;
      if (length === 0) throw illegal(`unknown group ${digits[0]}`);
      return [Number(digits.slice(0, length)), digits.slice(length)];
    },
  );
}

export const groupsRead = (parts: readonly (string | number)[]): number[] => [
  0,
  ...parts.filter((part) => typeof part === "number"),
];

export function replace(text: string, source: string, replacement: string): string {
  // As in Trino, a faulty replacement is an error only where it is needed.
  if (!isMatch(text, source)) return text;
  const pattern = compile(source);
  const parts = parseReplacement(replacement, pattern);
  const expand = (match: RegExpExecArray): string =>
    parts.map((part) => (typeof part === "string" ? part : groupText(match, part))).join("");
  return pieces(text, pattern, groupsRead(parts))
    .map(([before, match]) => (match ? before + expand(match) : before))
    .join("");
}
