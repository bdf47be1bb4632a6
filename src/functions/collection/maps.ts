import { present } from "../../types/errors.ts";
import { arrayOf, isNested } from "../../types/sql-type.ts";
import { type FormContext, type Operand, operand, type ScalarFunction, scalar } from "../definition.ts";
import { packRow } from "../representation.ts";
import { buildMap, eachEntry, filterMap, groupIntoMap, keysOf, lacksKey, valueAt, valuesOf } from "./entries.ts";
import { firstOf, holdsNull, lastOf } from "./equality.ts";
import {
  bindOperandOnce,
  type Check,
  eachElement,
  elementAt,
  fieldOf,
  hasNullItem,
  innerType,
  type Sql,
  toDisplayText,
  transformList,
  unlessNull,
  withChecks,
} from "./lists.ts";

const subscript = (k: FormContext, map: Operand, key: Operand): string =>
  withChecks(
    k,
    [[lacksKey(k, map, key), `concat('Key not present in map: ', ${toDisplayText(k, key)})`]],
    valueAt(k, map, key),
  );

const resultMap = (k: FormContext, keys: Sql, values: Sql): string =>
  buildMap(k, k.result, keys, values, "INVALID_FUNCTION_ARGUMENT");

function fromArrays(k: FormContext, keys: Operand, values: Operand): string {
  const checks: Check[] = [[`len(${keys}) <> len(${values})`, "'Key and value arrays must be the same length'"]];
  if (isNested(innerType(keys.type))) checks.push([holdsNull(k, keys), "'map key cannot be null or hold a null'"]);
  return unlessNull([keys, values], withChecks(k, checks, resultMap(k, keys, values)));
}

/** Gives `build` the keys and the values of an array of rows. */
function fromEntries(k: FormContext, entries: Operand, build: (keys: Operand, values: Operand) => string): string {
  const column = (index: number): Operand =>
    operand(
      eachElement(k, entries, (entry) => fieldOf(entry, index)),
      arrayOf(innerType(innerType(entries.type), index)),
    );
  return withChecks(k, [[hasNullItem(entries), "'map entry cannot be null'"]], build(column(0), column(1)));
}

const multimap = (k: FormContext, keys: Operand, allValues: Operand): string =>
  withChecks(
    k,
    [[hasNullItem(keys), "'map key cannot be null'"]],
    bindOperandOnce(k, allValues, (values) =>
      groupIntoMap(k, keys, (group) => transformList(k, group, (position) => elementAt(values, position))),
    ),
  );

/** As in Trino, the last map's entries come first. */
function concatenate(k: FormContext, maps: readonly Operand[]): string {
  const all = (part: (map: Operand) => Operand): Operand => {
    const lists = maps.map(part).reverse();
    return operand(`(${lists.join(" || ")})`, present(lists[0]).type);
  };
  return bindOperandOnce(k, all(valuesOf), (values) =>
    groupIntoMap(k, all(keysOf), (group) => elementAt(values, firstOf(group))),
  );
}

function zipWith(k: FormContext, a: Operand, b: Operand, combine: Operand): string {
  const allKeys = operand(`(${keysOf(a)} || ${keysOf(b)})`, keysOf(a).type);
  return bindOperandOnce(k, valuesOf(a), (left) =>
    bindOperandOnce(k, valuesOf(b), (right) =>
      groupIntoMap(k, allKeys, (group, keys) =>
        combine.apply(
          elementAt(keys, firstOf(group)).sql,
          elementAt(left, firstOf(group)).sql,
          elementAt(right, `greatest(${lastOf(group)} - len(${left}), 0)`).sql,
        ),
      ),
    ),
  );
}

const applyToEntries = (k: FormContext, map: Operand, change: Operand): string =>
  eachEntry(k, map, (key, value) => change.apply(key.sql, value.sql));

const MAY_FAIL = { mayFail: true };

export const MAP_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("map(): map(unknown, unknown)", "An empty map", () => "map()"),
  scalar("map(array(K), array(V)): map(K, V)", "A map of these keys and values", fromArrays, MAY_FAIL),
  scalar(
    "map_from_entries(array(row(K, V))): map(K, V)",
    "A map of these rows of a key and a value",
    (k, entries) => fromEntries(k, entries, (keys, values) => resultMap(k, keys, values)),
    MAY_FAIL,
  ),
  scalar(
    "multimap_from_entries(array(row(K, V))): map(K, array(V))",
    "A map from each key of these rows to all its values",
    (k, entries) => fromEntries(k, entries, (keys, values) => multimap(k, keys, values)),
    MAY_FAIL,
  ),
  scalar("$subscript(map(K, V), K): V", "map[key]", subscript, MAY_FAIL),
  scalar("element_at(map(K, V), K): V", "The key's value, or NULL", valueAt),
  scalar("cardinality(map(K, V)): bigint", "The number of entries", (_, map) => `cardinality(${map})`),
  scalar("map_keys(map(K, V)): array(K)", "The keys", (_, map) => keysOf(map).sql),
  scalar("map_values(map(K, V)): array(V)", "The values", (_, map) => valuesOf(map).sql),
  scalar("map_entries(map(K, V)): array(row(K, V))", "The entries, as rows of a key and a value", (k, map) =>
    eachEntry(k, map, (key, value) => packRow([key, value])),
  ),
  scalar(
    "map_concat(map(K, V), map(K, V)...): map(K, V)",
    "The entries of all the maps; the last value of a key wins",
    (k, ...maps) => concatenate(k, maps),
  ),
  scalar(
    "map_filter(map(K, V), function(K, V, boolean)): map(K, V)",
    "The entries that pass the test",
    (k, map, test) => filterMap(k, map, (key, value) => test.apply(key.sql, value.sql)),
  ),
  scalar(
    "transform_keys(map(K, V), function(K, V, R)): map(R, V)",
    "The map with the function's result for each key",
    (k, map, change) => resultMap(k, applyToEntries(k, map, change), valuesOf(map)),
    MAY_FAIL,
  ),
  scalar(
    "transform_values(map(K, V), function(K, V, R)): map(K, R)",
    "The map with the function's result for each value",
    (k, map, change) => `map(${keysOf(map)}, ${applyToEntries(k, map, change)})`,
  ),
  scalar(
    "map_zip_with(map(K, V), map(K, W), function(K, V, W, R)): map(K, R)",
    "The function's result for each key of either map and its two values",
    zipWith,
  ),
];
