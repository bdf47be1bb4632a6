/** JSON read and written as Trino does. The built-in parser would round numbers, reorder keys and drop repeated ones. */

export type JsonNode =
  | { readonly kind: "null" | "boolean" | "number"; readonly text: string }
  | { readonly kind: "string"; readonly text: string }
  | { readonly kind: "array"; readonly items: readonly JsonNode[] }
  | { readonly kind: "object"; readonly members: readonly Member[] };

export type Member = readonly [key: string, value: JsonNode];

/** Trino's limit. */
const MAX_DEPTH = 1000;

const TOKEN = /[ \t\r\n]*([[\]{}:,"]|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null|$)/y;

/** Reads a text from left to right. Its methods throw a SyntaxError where the text is not JSON. */
export class JsonReader {
  private readonly text: string;
  private offset = 0;

  constructor(text: string) {
    this.text = text;
  }

  /** The next token: only the opening quote of a string, and nothing at the end of the text. */
  token(): string {
    TOKEN.lastIndex = this.offset;
    const token = TOKEN.exec(this.text)?.[1];
    if (token === undefined) throw new SyntaxError();
    this.offset = TOKEN.lastIndex;
    return token;
  }

  /** The value that starts with `first`. */
  value(first = this.token(), depth = 1): JsonNode {
    if (first === '"') return { kind: "string", text: this.restOfString() };
    if (first === "null") return { kind: "null", text: first };
    if (first === "true" || first === "false") return { kind: "boolean", text: first };
    if (/\d/.test(first)) return { kind: "number", text: first };
    if (depth > MAX_DEPTH) throw new SyntaxError();
    if (first === "[") return { kind: "array", items: Array.from(this.items(), (next) => this.value(next, depth + 1)) };
    if (first !== "{") throw new SyntaxError();
    return { kind: "object", members: Array.from(this.keys(), (key) => [key, this.value(this.token(), depth + 1)]) };
  }

  /** After `[`: the first token of each item, whose rest the caller reads. */
  *items(close = "]"): Generator<string> {
    let token = this.token();
    if (token === close) return;
    for (;;) {
      yield token;
      token = this.token();
      if (token === close) return;
      if (token !== ",") throw new SyntaxError();
      token = this.token();
    }
  }

  /** After `{`: the key of each member, whose value the caller reads. */
  *keys(): Generator<string> {
    for (const token of this.items("}")) {
      if (token !== '"') throw new SyntaxError();
      const key = this.restOfString();
      if (this.token() !== ":") throw new SyntaxError();
      yield key;
    }
  }

  private restOfString(): string {
    const { text } = this;
    const start = this.offset - 1;
    let end = this.offset;
    while (end < text.length && text[end] !== '"') end += text[end] === "\\" ? 2 : 1;
    this.offset = end + 1;
    return JSON.parse(text.slice(start, end + 1));
  }
}

/** What `read` finds in the text, or undefined if it meets something that is not JSON. */
export function reading<T>(text: string, read: (reader: JsonReader) => T): T | undefined {
  try {
    return read(new JsonReader(text));
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Undefined unless the text is one JSON value. */
export const parseJson = (text: string): JsonNode | undefined =>
  reading(text, (reader) => {
    const value = reader.value();
    return reader.token() === "" ? value : undefined;
  });

/** A double as Java prints it: `100.0`, `1.0E-7`. */
export function javaDouble(value: number): string {
  if (!Number.isFinite(value)) return String(value);
  if (value === 0) return Object.is(value, -0) ? "-0.0" : "0.0";
  const isPlain = Math.abs(value) >= 1e-3 && Math.abs(value) < 1e7;
  const text = isPlain ? String(value) : value.toExponential().replace(/e\+?/, "E");
  return text.includes(".") ? text : text.replace(/E|$/, ".0$&");
}

export const isIntegerText = (text: string): boolean => !/[.eE]/.test(text);

function numberJson(text: string): string {
  if (isIntegerText(text)) return text === "-0" ? "0" : text;
  const value = Number(text);
  return Number.isFinite(value) ? javaDouble(value) : `"${value}"`;
}

const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}`;

/** Trino's escapes have capital digits, and cover the characters that take two UTF-16 units. */
export const stringJson = (text: string): string =>
  JSON.stringify(text).replace(/\\u(\w{4})|\\.|[\ud800-\udfff]/g, (match, digits: string | undefined) => {
    if (digits) return `\\u${digits.toUpperCase()}`;
    return match.length === 1 ? escaped(match) : match;
  });

type Arrangement = (members: readonly Member[]) => readonly Member[];

/** Compact text, with the members of each object as `arrange` gives them. */
export function writeJson(node: JsonNode, arrange: Arrangement = (members) => members): string {
  switch (node.kind) {
    case "array":
      return `[${node.items.map((item) => writeJson(item, arrange)).join(",")}]`;
    case "object": {
      const members = arrange(node.members).map(([key, value]) => `${stringJson(key)}:${writeJson(value, arrange)}`);
      return `{${members.join(",")}}`;
    }
    case "string":
      return stringJson(node.text);
    case "number":
      return numberJson(node.text);
    default:
      return node.text;
  }
}

/** The text that a json value is kept as: compact, with keys in order, and the last of a repeated key. */
export function canonicalJson(text: string): string | undefined {
  const node = parseJson(text);
  return node && writeJson(node, (members) => [...new Map(members)].sort(([a], [b]) => (a < b ? -1 : 1)));
}
