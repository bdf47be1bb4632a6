/** Keys and their values, as the rows of tables. */
import { isUtf8 } from "node:buffer";
import { jsonMembers, plainText } from "../sdk.ts";
import type { RedisConnection } from "./connection.ts";

export const SEPARATOR = ":";

export interface RedisRecord {
  readonly key: string;
  /** As they are spelled. A nested JSON value is its text. */
  readonly fields: readonly (readonly [name: string, value: string | null])[];
  /** The whole value, as a JSON object. */
  json(): string;
}

/** How much of the key space one SCAN looks at. */
const SCAN_COUNT = "1000";
/** How many values are held at once. */
const FETCH_COUNT = 250;

/** A table's name is in lower case, and its keys need not be. */
export const belongsTo = (table: string, key: string): boolean => key.toLowerCase().startsWith(table + SEPARATOR);

/** Matches at least the table's keys. Patterns work on bytes, so only an ASCII letter can be given in both cases. */
function patternOf(table: string): string {
  const parts = [...table].map((letter) =>
    /[a-z]/.test(letter) ? `[${letter}${letter.toUpperCase()}]` : /[\d_:.-]/.test(letter) ? letter : "*",
  );
  return `${parts.join("").replace(/\*+/g, "*")}${SEPARATOR}*`;
}

/** The keys of a table, or all keys, in batches. A key may come more than once. */
export async function* scan(connection: RedisConnection, table?: string): AsyncGenerator<Buffer[]> {
  const pattern = table === undefined ? "*" : patternOf(table);
  let cursor = "0";
  do {
    const [next, keys] = await connection.send<[Buffer, Buffer[]]>(
      "SCAN",
      cursor,
      "MATCH",
      pattern,
      "COUNT",
      SCAN_COUNT,
    );
    cursor = next.toString();
    yield table === undefined ? keys : keys.filter((key) => belongsTo(table, key.toString()));
  } while (cursor !== "0");
}

function textOf(bytes: Buffer, key: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  throw new Error(`the key '${key}' holds bytes that are not UTF-8 text`);
}

function hashRecord(key: Buffer, flat: readonly Buffer[]): RedisRecord | undefined {
  const texts = flat.map((bytes) => textOf(bytes, key));
  const fields = texts.flatMap((name, index) => (index % 2 === 0 ? [[name, texts[index + 1] ?? null] as const] : []));
  return fields.length > 0
    ? { key: textOf(key, key), fields, json: () => JSON.stringify(Object.fromEntries(fields)) }
    : undefined;
}

/** Values are taken from the text, since parsing would round long numbers. */
function jsonRecord(key: Buffer, bytes: Buffer | null): RedisRecord | undefined {
  if (!bytes?.toString().trimStart().startsWith("{")) return undefined;
  const json = textOf(bytes, key).trim();
  try {
    JSON.parse(json);
  } catch {
    throw new Error(`the key '${key}' holds a value that starts like a JSON object but is not valid JSON`);
  }
  const fields = jsonMembers(json).map(([name, value]) => [name, plainText(value)] as const);
  return { key: textOf(key, key), fields, json: () => json };
}

/** Undefined for a key that has gone, and for a value that is no record: a list, a set or a counter. */
export async function recordAt({ send }: RedisConnection, key: Buffer): Promise<RedisRecord | undefined> {
  switch (await send<string>("TYPE", key)) {
    case "hash":
      return hashRecord(key, await send<Buffer[]>("HGETALL", key));
    case "string":
      return jsonRecord(key, await send<Buffer | null>("GET", key));
    case "ReJSON-RL":
      return jsonRecord(key, await send<Buffer | null>("JSON.GET", key));
    default:
      return undefined;
  }
}

export async function* recordsAt(connection: RedisConnection, keys: readonly Buffer[]): AsyncGenerator<RedisRecord[]> {
  for (let start = 0; start < keys.length; start += FETCH_COUNT) {
    const records = await Promise.all(keys.slice(start, start + FETCH_COUNT).map((key) => recordAt(connection, key)));
    yield records.filter((record) => record !== undefined);
  }
}

/** The value of the field that a column stands for. Of several spellings, the one in lower case is meant. */
export function fieldValue({ key, fields }: RedisRecord, column: string): string | null {
  const exact = fields.findLast(([name]) => name === column);
  const found = exact ? [exact] : fields.filter(([name]) => name.toLowerCase() === column);
  if (found.length > 1) throw new Error(`the key '${key}' has several fields that column '${column}' could mean`);
  return found[0]?.[1] ?? null;
}
