import type { SqlType } from "../../types/sql-type.ts";
import { bindOnce, filterList, type Sql, transformList } from "../collection/lists.ts";
import { type FormContext, operand } from "../definition.ts";
import { keyForm } from "../representation.ts";

/** Entries with equal keys, in their order. Each is a struct of `key` and `value`. */
interface EntryGroup {
  readonly first: string;
  /** A list of all their values. */
  readonly values: string;
}

/**
 * One item for each key in a list of entries, in the order in which the keys first appear.
 * The kernel copies a whole list for each slice that a lambda takes of it, so this reads single items only.
 */
export function byKey(k: FormContext, entries: string, keyType: SqlType, item: (group: EntryGroup) => string): string {
  const withSortKey = (entry: string, position: string): string =>
    `{key: ${keyForm(k, operand(`${entry}.key`, keyType))}, position: ${position}, entry: ${entry}}`;
  return bindOnce(k, `list_sort(${transformList(k, entries, withSortKey)})`, (sorted) => {
    const startsGroup = (index: string): string =>
      `${index} = 1 OR ${sorted}[${index}].key IS DISTINCT FROM ${sorted}[${index} - 1].key`;
    return bindOnce(k, filterList(k, `range(1, len(${sorted}) + 1)`, startsGroup), (starts) => {
      const spans = transformList(k, starts, (start, number) => {
        const end = `coalesce(${starts}[${number} + 1], len(${sorted}) + 1)`;
        return `{position: ${sorted}[${start}].position, low: ${start}, high: ${end}}`;
      });
      return transformList(k, `list_sort(${spans})`, (span) =>
        item({
          first: `${sorted}[${span}.low].entry`,
          values: transformList(k, `range(${span}.low, ${span}.high)`, (index) => `${sorted}[${index}].entry.value`),
        }),
      );
    });
  });
}

export const entry = (key: Sql, value: Sql): string => `{key: ${key}, value: ${value}}`;

/** A map with one entry for each key in a list of entries. */
export const mapByKey = (
  k: FormContext,
  entries: string,
  keyType: SqlType,
  value: (group: EntryGroup) => string,
): string => `map_from_entries(${byKey(k, entries, keyType, (group) => entry(`${group.first}.key`, value(group)))})`;
