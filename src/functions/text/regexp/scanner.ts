/** The pieces of a pattern that stand for one character: literals, escapes and classes. */
import { invalidArgument } from "../forms.ts";
import {
  type CharacterSet,
  codePointOf,
  complement,
  intersection,
  isPosixClass,
  namedSet,
  range,
  SHORTHANDS,
  union,
} from "./character-sets.ts";
import { unsupportedError } from "./tree.ts";

const MAX_DEPTH = 100;

export class Scanner {
  private position = 0;
  private depth = 0;
  private readonly source: string;

  constructor(source: string) {
    this.source = source;
  }

  get atEnd(): boolean {
    return this.position === this.source.length;
  }

  /** `token` must be sticky. */
  peek(token: RegExp): RegExpExecArray | null {
    token.lastIndex = this.position;
    return token.exec(this.source);
  }

  take(token: RegExp): RegExpExecArray | null {
    const match = this.peek(token);
    this.position += match?.[0].length ?? 0;
    return match;
  }

  expect(token: RegExp, problem: string): RegExpExecArray {
    const match = this.take(token);
    if (!match) throw this.invalid(problem);
    return match;
  }

  withNesting<T>(parse: () => T): T {
    if (++this.depth > MAX_DEPTH) throw unsupportedError(`Nesting deeper than ${MAX_DEPTH} levels`);
    const result = parse();
    this.depth--;
    return result;
  }

  invalid(problem: string): Error {
    return invalidArgument(`Invalid regular expression: ${problem}, after character ${this.position}`);
  }
}

const CONTROL_ESCAPES: Readonly<Record<string, number>> = { a: 7, b: 8, t: 9, n: 10, v: 11, f: 12, r: 13, e: 27 };

/** A character, written as itself or as an escape. An unknown escape is the character after the backslash. */
export function character(scanner: Scanner): number {
  if (!scanner.take(/\\/y)) return codePointOf(scanner.expect(/./suy, "a class is not closed")[0]);
  const wide = scanner.take(/u([\da-fA-F]{4})|x\{([\da-fA-F]{1,8})\}/y);
  if (wide) {
    const codePoint = Number.parseInt(wide[1] ?? wide[2] ?? "", 16);
    if (codePoint > 0x10ffff || (codePoint >= 0xd800 && codePoint <= 0xdfff)) throw unsupportedError(`\\${wide[0]}`);
    return codePoint;
  }
  const byte = scanner.take(/x([\da-fA-F]{1,2})|[0-7]{1,3}/y);
  if (byte) {
    const value = byte[1] ? Number.parseInt(byte[1], 16) : Number.parseInt(byte[0], 8);
    // Trino takes it for one byte of a character's UTF-8.
    if (value > 0x7f) throw unsupportedError(`The byte \\${byte[0]} (write a character as \\uXXXX)`);
    return value;
  }
  const control = scanner.take(/c([@-[\]-_a-z])/y)?.[1];
  if (control) return codePointOf(control) & 0x1f;
  const [escaped] = scanner.expect(/./suy, "it ends in a backslash");
  if ("cux".includes(escaped)) throw unsupportedError(`An incomplete \\${escaped}`);
  return CONTROL_ESCAPES[escaped] ?? codePointOf(escaped);
}

/** A set such as `\d` or `\p{Lu}`, if one comes next. */
export function escapedSet(scanner: Scanner): CharacterSet | undefined {
  const match = scanner.take(/\\([dws])|\\(p)(?:\{([^}]*)\}|(.))/iy);
  if (!match) return undefined;
  const letter = match[1] ?? match[2] ?? "";
  const set = SHORTHANDS.get(letter.toLowerCase()) ?? namedSet(match[3] ?? match[4] ?? "");
  return letter === letter.toLowerCase() ? set : complement(set);
}

function innerSet(scanner: Scanner): CharacterSet | undefined {
  const posix = scanner.take(/\[:(\^?)(\w*):\]/y);
  if (posix) {
    const [, negated, name = ""] = posix;
    if (!isPosixClass(name)) throw scanner.invalid(`there is no class [:${name}:]`);
    return negated ? complement(namedSet(name)) : namedSet(name);
  }
  return scanner.take(/\[/y) ? bracketedSet(scanner, (set) => set) : escapedSet(scanner);
}

const RANGE_DASH = /-(?!\]|&&)/y;

function classMember(scanner: Scanner): CharacterSet {
  if (scanner.peek(/\\Q/y)) throw unsupportedError("\\Q inside a class");
  const set = innerSet(scanner);
  if (set) return set;
  const low = character(scanner);
  if (!scanner.take(RANGE_DASH)) return range(low);
  if (scanner.peek(/\[/y)) throw unsupportedError("A range that ends in a class");
  if (escapedSet(scanner)) throw scanner.invalid("a range ends in a class");
  const high = character(scanner);
  if (high < low) throw scanner.invalid("a range is empty");
  return range(low, high);
}

/** A class, after its `[`. `widen` adds the other cases of its letters, which comes before any negation. */
export function bracketedSet(scanner: Scanner, widen: (set: CharacterSet) => CharacterSet): CharacterSet {
  return scanner.withNesting(() => {
    const negated = scanner.take(/\^/y);
    let members = scanner.peek(/\]/y) ? [classMember(scanner)] : [];
    const operands = [members];
    while (!scanner.take(/\]/y)) {
      if (scanner.take(/&&/y)) {
        members = [];
        operands.push(members);
      } else members.push(classMember(scanner));
    }
    const set = widen(intersection(operands.map(union)));
    return negated ? complement(set) : set;
  });
}
