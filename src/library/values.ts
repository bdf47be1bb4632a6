/** Rows of Trino's protocol as JavaScript values. They are read from the text, since `JSON.parse` would round a bigint. */

import type { ClientColumn } from "../client/client.ts";
import { distinctNames } from "../client/columns.ts";
import { present } from "../types/errors.ts";
import { jsonItems, jsonMembers, plainText } from "../types/json-text.ts";
import type { Row, Value } from "./api.ts";

interface Signature {
  readonly rawType: string;
  readonly arguments: readonly { readonly value: unknown }[];
}

interface Field {
  readonly fieldName?: { readonly name: string };
  readonly typeSignature: Signature;
}

type Reader = (text: string) => Value;

const read = (reader: Reader | undefined, json: string): Value => {
  const text = plainText(json);
  return text === null ? null : present(reader)(text);
};

function recordReader(names: readonly string[], readers: readonly Reader[]): (text: string) => Row {
  return (text) => Object.fromEntries(jsonItems(text).map((item, index) => [names[index], read(readers[index], item)]));
}

function fieldsReader(fields: readonly Field[]): Reader {
  const readers = fields.map(({ typeSignature }) => readerOf(typeSignature));
  const names = fields.flatMap(({ fieldName }) => fieldName ?? []);
  if (names.length === fields.length) return recordReader(distinctNames(names), readers);
  return (text) => jsonItems(text).map((item, index) => read(readers[index], item));
}

/** The protocol sends a key that is itself nested as text that cannot be taken apart. */
const keyReader = (key: Signature): Reader => (["array", "map", "row"].includes(key.rawType) ? String : readerOf(key));

function readerOf({ rawType, arguments: args }: Signature): Reader {
  const inner = (index: number): Signature => args[index]?.value as Signature;
  switch (rawType) {
    case "boolean":
      return (text) => text === "true";
    case "tinyint":
    case "smallint":
    case "integer":
    case "real":
    case "double":
      return Number;
    case "bigint":
      return BigInt;
    case "varbinary":
      return (text) => Buffer.from(text, "base64");
    case "array": {
      const element = readerOf(inner(0));
      return (text) => jsonItems(text).map((item) => read(element, item));
    }
    case "map": {
      const key = keyReader(inner(0));
      const value = readerOf(inner(1));
      return (text) => new Map(jsonMembers(text).map(([name, item]) => [key(name), read(value, item)]));
    }
    case "row":
      return fieldsReader(args.map(({ value }) => value as Field));
    default:
      return String;
  }
}

export const rowReader = (columns: readonly ClientColumn[]): ((row: string) => Row) =>
  recordReader(
    distinctNames(columns),
    columns.map(({ typeSignature }) => readerOf(typeSignature as Signature)),
  );
