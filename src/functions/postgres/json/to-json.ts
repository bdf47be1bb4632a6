/** SQL values as JSON, in the layout of json or of jsonb. */

import { categoryOf } from "../../../types/postgres-coercion.ts";
import type { RowField } from "../../../types/sql-type.ts";
import { isInteger } from "../../../types/sql-type.ts";
import { eachEntry } from "../../collection/entries.ts";
import type { Sql } from "../../collection/lists.ts";
import { bindOnce, eachElement, fieldOf, innerType, transformList, unlessNull } from "../../collection/lists.ts";
import type { FormContext, Operand } from "../../definition.ts";
import { packRow, quoteText, rowField } from "../../representation.ts";
import { outputText } from "../family.ts";
import { sortedMembers } from "./document.ts";
import { jsonbScript, jsonString, kernelJsonOr, unquoted } from "./kernel-text.ts";

export type JsonKind = "json" | "jsonb";

export const JSON_KINDS: readonly JsonKind[] = ["json", "jsonb"];

/** NaN and the infinities become strings. A float may have an exponent, which jsonb spells out. */
function numberJson(k: FormContext, value: Operand, kind: JsonKind): string {
  const text = outputText(k, value).sql;
  if (isInteger(value.type) || value.type.kind === "decimal") return text;
  return k.bind(text, (digits) => {
    const spelledOut =
      kind === "jsonb" ? `WHEN contains(${digits}, 'e') OR ${digits} = '-0' THEN ${jsonbScript(digits)}` : "";
    return `CASE WHEN ${digits} IN ('NaN', 'Infinity', '-Infinity') THEN '"' || ${digits} || '"' ${spelledOut} ELSE ${digits} END`;
  });
}

/** As in ISO 8601: with a T, and with the minutes of an offset. */
function timestampJson(k: FormContext, value: Operand): string {
  const text = `regexp_replace(${outputText(k, value)}, ' ', 'T')`;
  const zoned = String.raw`regexp_replace(${text}, '([+-]\d\d)( BC)?$', '\1:00\2')`;
  return `'"' || ${value.type.kind === "timestamptz" ? zoned : text} || '"'`;
}

export const orNull = (json: Sql): string => `coalesce(${json}, 'null')`;

/** An object whose keys are known while planning. Each value is the SQL of its JSON. */
export function objectOf(
  members: readonly (readonly [string, string])[],
  kind: JsonKind,
  colon: string,
  comma: string,
): string {
  const arranged = kind === "jsonb" ? sortedMembers(new Map(members)) : members;
  const parts = arranged.flatMap(([key, json], index) => [
    quoteText(`${index > 0 ? comma : ""}${JSON.stringify(key)}${colon}`),
    orNull(json),
  ]);
  return `concat(${["'{'", ...parts, "'}'"].join(", ")})`;
}

/** A list of JSON texts between brackets; NULL for NULL. */
export const enclosed = (open: string, texts: string, separator: string, close: string): string =>
  `'${open}' || array_to_string(${texts}, ${quoteText(separator)}) || '${close}'`;

/** A jsonb object from a list of rows of a key and its JSON. Of two members with one key the last wins. */
export function jsonbOfMembers(k: FormContext, members: string): string {
  const ranked = transformList(k, members, (member, place) =>
    packRow([`strlen(${rowField(member, 0)})`, rowField(member, 0), place, rowField(member, 1)]),
  );
  return bindOnce(k, `list_sort(${ranked})`, (sorted) => {
    const texts = transformList(k, sorted, (member, place) => {
      const key = rowField(member, 1);
      const isLast = `${key} IS DISTINCT FROM ${rowField(`list_extract(${sorted}, ${place} + 1)`, 1)}`;
      return `CASE WHEN ${isLast} THEN ${jsonString(k, key)} || ': ' || ${rowField(member, 3)} END`;
    });
    return enclosed("{", texts, ", ", "}");
  });
}

/** The text of a scalar as a key. */
export const keyText = (k: FormContext, key: Operand): Sql =>
  key.type.kind === "varchar" ? key : k.bind(jsonOf(k, key, "json"), unquoted);

function mapJson(k: FormContext, map: Operand, kind: JsonKind): string {
  const json = (value: Operand): string => orNull(jsonOf(k, value, kind));
  if (kind === "jsonb")
    return jsonbOfMembers(
      k,
      eachEntry(k, map, (key, value) => packRow([keyText(k, key), json(value)])),
    );
  return enclosed(
    "{",
    eachEntry(k, map, (key, value) => `${jsonString(k, keyText(k, key))} || ':' || ${json(value)}`),
    ",",
    "}",
  );
}

function arrayJson(k: FormContext, array: Operand, kind: JsonKind, comma: string): string {
  const element = innerType(array.type);
  const general = enclosed(
    "[",
    eachElement(k, array, (item) => orNull(jsonOf(k, item, kind))),
    comma,
    "]",
  );
  const isPlain = comma === "," && (isInteger(element) || element.kind === "varchar");
  return isPlain ? kernelJsonOr(k, array, general) : general;
}

export const fieldName = ({ name }: RowField, index: number): string => name ?? `f${index + 1}`;

/** NULL for NULL. `comma` stands between the outermost items. */
export function jsonOf(k: FormContext, value: Operand, kind: JsonKind, comma = kind === "jsonb" ? ", " : ","): string {
  const { type } = value;
  if (categoryOf(type.kind) === "number") return numberJson(k, value, kind);
  switch (type.kind) {
    case "json":
      return kind === "jsonb" ? jsonbScript(value) : value.sql;
    case "jsonb":
      return value.sql;
    case "unknown":
    case "boolean":
      return `CAST(${value} AS VARCHAR)`;
    case "timestamp":
    case "timestamptz":
      return timestampJson(k, value);
    case "array":
      return arrayJson(k, value, kind, comma);
    case "map":
      return mapJson(k, value, kind);
    case "row": {
      const members = type.fields.map(
        (field, index) => [fieldName(field, index), jsonOf(k, fieldOf(value, index), kind)] as const,
      );
      return unlessNull([value], objectOf(members, kind, kind === "jsonb" ? ": " : ":", comma));
    }
    default:
      return jsonString(k, type.kind === "varchar" ? value : outputText(k, value));
  }
}
