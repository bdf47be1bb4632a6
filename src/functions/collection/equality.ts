/** Matching values in lists. The kernel takes NULL as equal to NULL and NaN to NaN, as IS NOT DISTINCT FROM does. */
import { arrayOf, isFloating, isNested, type SqlType, typeArguments } from "../../types/sql-type.ts";
import { type FormContext, type Operand, operand } from "../definition.ts";
import { keyForm, needsKeyForm, packRow, rowField } from "../representation.ts";
import { bindOnce, eachElement, fieldOf, filterList, innerType, transformList } from "./lists.ts";

/** Whether the kernel's own comparison of two values that are not NULL is that of `=`. */
export const hasPlainEquality = (type: SqlType): boolean => !isNested(type) && !needsKeyForm(type) && !isFloating(type);

/** The elements' comparison keys. */
export const keyForms = (k: FormContext, array: Operand): string => keyForm(k, array);

/** Whether the value is NULL or has a NULL anywhere inside it. */
export function holdsNull(k: FormContext, value: Operand): string {
  const { type } = value;
  const inAny = (array: Operand): string =>
    `list_contains(${eachElement(k, array, (element) => holdsNull(k, element))}, TRUE)`;
  const tests = [`${value} IS NULL`];
  if (type.kind === "array") tests.push(inAny(value));
  if (type.kind === "map") tests.push(inAny(operand(`map_values(${value})`, arrayOf(innerType(type, 1)))));
  if (type.kind === "row") tests.push(...typeArguments(type).map((_, index) => holdsNull(k, fieldOf(value, index))));
  return `(${tests.join(" OR ")})`;
}

/**
 * For each distinct element, in order of first appearance, the list of its positions. It sorts, because the kernel's
 * own set functions promise no order and drop NULLs, and a search for each element would take quadratic time.
 */
export function positionGroups(k: FormContext, array: Operand): string {
  const numbered = transformList(k, keyForms(k, array), (key, position) => packRow([key, position]));
  return bindOnce(k, `list_sort(${numbered})`, (sorted) => {
    const keyAt = (index: string): string => rowField(`list_extract(${sorted}, ${index})`, 0);
    const startsRun = (index: string): string =>
      `${index} = 1 OR ${keyAt(index)} IS DISTINCT FROM ${keyAt(`${index} - 1`)}`;
    return bindOnce(k, filterList(k, `generate_series(1, len(${sorted}))`, startsRun), (starts) => {
      const runs = transformList(k, starts, (start, run) => {
        const indexes = `range(${start}, coalesce(list_extract(${starts}, ${run} + 1), len(${sorted}) + 1))`;
        return transformList(k, indexes, (index) => rowField(`list_extract(${sorted}, ${index})`, 1));
      });
      return `list_sort(${runs})`;
    });
  });
}

export const firstOf = (group: string): string => `list_extract(${group}, 1)`;
export const lastOf = (group: string): string => `list_extract(${group}, -1)`;

/** The first position of each group. */
export const firstPositions = (k: FormContext, groups: string): string => transformList(k, groups, firstOf);
