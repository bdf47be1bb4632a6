/** Taking maps apart, building them, and looking up their keys. */
import type { ErrorName } from "../../types/errors.ts";
import { arrayOf, isFloating, type SqlType } from "../../types/sql-type.ts";
import { type FormContext, type Operand, operand } from "../definition.ts";
import { keyForm, needsKeyForm } from "../representation.ts";
import { firstPositions, keyForms, positionGroups } from "./equality.ts";
import { bindOnce, bindOperandOnce, filterList, hasNullItem, innerType, type Sql, transformList } from "./lists.ts";

export const keysOf = (map: Operand): Operand => operand(`map_keys(${map})`, arrayOf(innerType(map.type, 0)));
export const valuesOf = (map: Operand): Operand => operand(`map_values(${map})`, arrayOf(innerType(map.type, 1)));

type EntryBody = (key: Operand, value: Operand) => Sql;

const onEntry = (map: Operand, body: EntryBody) => (entry: string) =>
  body(
    operand(`struct_extract(${entry}, 'key')`, innerType(map.type, 0)),
    operand(`struct_extract(${entry}, 'value')`, innerType(map.type, 1)),
  );

/** A list with one item for each entry. */
export const eachEntry = (k: FormContext, map: Operand, body: EntryBody): string =>
  transformList(k, `map_entries(${map})`, onEntry(map, body));

export const filterMap = (k: FormContext, map: Operand, body: EntryBody): string =>
  `map_from_entries(${filterList(k, `map_entries(${map})`, onEntry(map, body))})`;

/** A map of type `type`, from lists of equal length. It fails if a key is NULL or repeated. */
export function buildMap(k: FormContext, type: SqlType, keys: Sql, values: Sql, error: ErrorName): string {
  return bindOnce(k, keys, (list) => {
    const repeats = `list_unique(${keyForms(k, operand(list, arrayOf(innerType(type))))}) < len(${list})`;
    return `CASE WHEN ${hasNullItem(list)} THEN ${k.fail(error, "'map key cannot be null'")}
      WHEN ${repeats} THEN ${k.fail(error, "'Duplicate map keys are not allowed'")} ELSE map(${list}, ${values}) END`;
  });
}

/** A map of the distinct keys, in order of first appearance, each with a value made from the list of its positions. */
export function groupIntoMap(k: FormContext, allKeys: Operand, value: (group: string, keys: Operand) => Sql): string {
  return bindOperandOnce(k, allKeys, (keys) =>
    bindOnce(k, positionGroups(k, keys), (groups) => {
      const values = transformList(k, groups, (group) => value(group, keys));
      return `map(list_select(${keys}, ${firstPositions(k, groups)}), ${values})`;
    }),
  );
}

/** Where the key is among the map's entries, or NULL. */
const positionOfKey = (k: FormContext, map: Operand, key: Operand): string =>
  `list_position(${keyForms(k, keysOf(map))}, ${keyForm(k, key)})`;

/** NaN equals no key. */
const lookupKey = (key: Operand): string =>
  isFloating(key.type) ? `CASE WHEN NOT isnan(${key}) THEN ${key} END` : key.sql;

/** NULL where the map lacks the key. */
export function valueAt(k: FormContext, map: Operand, key: Operand): string {
  if (needsKeyForm(key.type)) return `list_extract(${valuesOf(map)}, ${positionOfKey(k, map, key)})`;
  return `map_extract_value(${map}, ${lookupKey(key)})`;
}

export function lacksKey(k: FormContext, map: Operand, key: Operand): string {
  const lacks = `NOT list_contains(${keyForms(k, keysOf(map))}, ${keyForm(k, key)})`;
  return isFloating(key.type) ? `(${lacks} OR isnan(${key}) AND ${map} IS NOT NULL)` : lacks;
}
