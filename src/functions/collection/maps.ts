import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { packRow } from "../representation.ts";
import { eachEntry, lacksKey, valueAt } from "./entries.ts";
import { checked, shown } from "./lists.ts";

const subscript = (k: FormContext, map: Operand, key: Operand): string =>
  checked(k, [[lacksKey(k, map, key), `concat('Key not present in map: ', ${shown(k, key)})`]], valueAt(k, map, key));

export const MAP_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("$subscript(map(K, V), K): V", "map[key]", subscript, { mayFail: true }),
  scalar("cardinality(map(K, V)): bigint", "The number of entries", (_, map) => `cardinality(${map})`),
  scalar("map_entries(map(K, V)): array(row(K, V))", "The entries, as rows of a key and a value", (k, map) =>
    eachEntry(k, map, (key, value) => packRow([key, value])),
  ),
];
