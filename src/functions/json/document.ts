/** JSON read as Trino does. The built-in parser would round numbers, reorder keys and drop repeated ones. */

export type JsonNode =
  | { readonly kind: "null" | "boolean" | "number" | "string"; readonly text: string }
  | { readonly kind: "array"; readonly items: readonly JsonNode[] }
  | { readonly kind: "object"; readonly members: readonly Member[] };

export type Member = readonly [key: string, value: JsonNode];

/** Trino's limit. */
const MAX_DEPTH = 1000;

const NUMBER = /-?(?:0|[1-9]\d*)(?!\d)(?:\.\d+(?!\d)|(?!\.))(?:[eE][+-]?\d+|(?![eE]))/;
const TOKEN = new RegExp(`[ \\t\\r\\n]*([[\\]{}:,"]|${NUMBER.source}|(?:true|false|null)\\b|$)`, "y");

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
    const isBareNumber = this.offset === 0 && /\d/.test(token);
    this.offset = TOKEN.lastIndex;
    if (isBareNumber && this.text.charAt(this.offset).trim() !== "") throw new SyntaxError();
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
export function tryReadJson<T>(text: string, read: (reader: JsonReader) => T): T | undefined {
  try {
    return read(new JsonReader(text));
  } catch (error) {
    if (error instanceof SyntaxError) return undefined;
    throw error;
  }
}

/** Undefined unless the text is one JSON value. */
export const parseJson = (text: string): JsonNode | undefined =>
  tryReadJson(text, (reader) => {
    const value = reader.value();
    return reader.token() === "" ? value : undefined;
  });

export const isIntegerText = (text: string): boolean => !/[.eE]/.test(text);

/** The items of an array, or the values of an object. */
export function childrenOf(node: JsonNode): readonly JsonNode[] {
  if (node.kind === "object") return node.members.map(([, value]) => value);
  return node.kind === "array" ? node.items : [];
}
