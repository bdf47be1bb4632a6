/** Aggregates that collect values. Those that keep every value have no steps: states would be as large as the rows. */
import { SkeinError } from "../../types/errors.ts";
import { BIGINT, isFloating, mapOf, type SqlType, VARCHAR } from "../../types/sql-type.ts";
import type { Value } from "../../types/values.ts";
import { innerType } from "../collection/lists.ts";
import { type AggregateContext, type AggregateFunction, aggregate, type Operand } from "../definition.ts";
import { needsKeyForm } from "../representation.ts";
import { byKey, entry, mapByKey } from "./entry-groups.ts";
import { type AggregateForm, concatLists, firstType, resultAsState } from "./steps.ts";

const entriesOf = (k: AggregateContext, key: Operand, value: string | Operand): string =>
  k.aggregateWhere(`${key} IS NOT NULL`, "list", entry(key, value));

export function arrayAgg(k: AggregateContext, value: Operand): string {
  if (!k.distinct || !needsKeyForm(value.type)) return k.aggregate("list", value);
  const entries = k.withDistinct(false).aggregate("list", entry(value, "TRUE"));
  return byKey(k, entries, value.type, ({ first }) => `${first}.key`);
}

const firstValues = (k: AggregateContext, entries: string): string =>
  mapByKey(k, entries, innerType(k.result), ({ first }) => `${first}.value`);

const mapAgg: AggregateForm = (k, key, value) => firstValues(k, entriesOf(k.withDistinct(false), key, value));
const mapUnion: AggregateForm = (k, map) =>
  firstValues(k, concatLists(k.withDistinct(false), `CASE WHEN cardinality(${map}) > 0 THEN map_entries(${map}) END`));

const sumCounts = (k: AggregateContext, entries: string, keyType: SqlType): string =>
  mapByKey(k, entries, keyType, ({ values }) => `list_sum(${values})`);

export const mergeHistograms: AggregateForm = (k, map) =>
  sumCounts(k, concatLists(k, `map_entries(${map})`), innerType(map.type));

export function histogram(k: AggregateContext, value: Operand): string {
  // The kernel's own histogram misplaces NaN, and takes values that look different for different.
  if (!isFloating(value.type) && !needsKeyForm(value.type)) return k.aggregate("histogram", value);
  return sumCounts(k, entriesOf(k, value, "1"), value.type);
}

function withConstantSeparator(_: readonly SqlType[], [, separator]: readonly (Value | undefined)[]): SqlType {
  if (separator === undefined) throw new SkeinError("NOT_SUPPORTED", "The separator must be a constant");
  return VARCHAR;
}

export const COLLECTING_AGGREGATES: readonly AggregateFunction[] = [
  aggregate("array_agg(T): array(T)", "An array of the values", { sql: arrayAgg }),
  ...Object.entries({ $least_by: "arg_min_nulls_last", $greatest_by: "arg_max_nulls_last" }).map(([name, heap]) =>
    aggregate(`${name}(T, K, bigint): array(T)`, "The first values in the order of a key that has NULL last", {
      sql: (k, value, key, count) => k.aggregate(heap, value, key, count),
    }),
  ),
  aggregate("map_agg(K, V): map(K, V)", "A map from each key to its first value", {
    steps: resultAsState((types) => mapOf(firstType(types), firstType(types.slice(1))), mapAgg, mapUnion),
  }),
  aggregate("map_union(map(K, V)): map(K, V)", "A map from each key of the maps to its first value", {
    steps: resultAsState(firstType, mapUnion),
  }),
  aggregate("multimap_agg(K, V): map(K, array(V))", "A map from each key to all its values", {
    sql: (k, key, value) => mapByKey(k, entriesOf(k, key, value), key.type, ({ values }) => values),
  }),
  aggregate("histogram(T): map(T, bigint)", "A map from each value to how often it occurs", {
    steps: resultAsState((types) => mapOf(firstType(types), BIGINT), histogram, mergeHistograms),
  }),
  aggregate("listagg(varchar, varchar): varchar", "The values joined by a separator", {
    returns: withConstantSeparator,
    sql: (k, text, separator) => k.aggregate("string_agg", text, separator.constant === null ? "''" : separator),
  }),
];
