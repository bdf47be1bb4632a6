import { isFloating, isOrderable, type SqlType } from "../../types/sql-type.ts";
import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { needsKeyForm } from "../representation.ts";
import { keyForms } from "./equality.ts";
import { bindOnce, elementAt, hasNullItem, reduceList, type Sql, transformList, withChecks } from "./lists.ts";

const sortBy = (list: Sql, keys: Sql): string => `list_select(${list}, list_grade_up(${keys}, 'ASC', 'NULLS LAST'))`;

const sort = (k: FormContext, array: Operand): string =>
  needsKeyForm(array.type) ? sortBy(array, keyForms(k, array)) : `list_sort(${array}, 'ASC', 'NULLS LAST')`;

function extreme(k: FormContext, array: Operand, name: "min" | "max"): string {
  let value: Sql = `list_${name}(${array})`;
  if (needsKeyForm(array.type)) {
    const keys = keyForms(k, array);
    value = elementAt(array, `list_position(${keys}, list_${name}(${keys}))`);
  } else if (name === "max" && isFloating(k.result)) {
    // NaN is the greatest only when there is nothing else.
    value = `-list_min(${transformList(k, array, (item) => `-${item}`)})`;
  }
  return `CASE WHEN NOT ${hasNullItem(array)} THEN ${value} END`;
}

/** Whether the later of two elements must move ahead of the earlier. */
type Overtakes = (later: string, earlier: string) => string;

/**
 * One pass of a merge sort: merges each pair of sorted runs of 2^level elements. An element's new place is its place in
 * its own run plus the number of the other run's elements that precede it, which a binary search finds.
 */
function mergePass(k: FormContext, list: string, level: string, overtakes: Overtakes): string {
  const width = `(CAST(1 AS BIGINT) << ${level})`;
  const places = transformList(k, list, (item, position) => {
    const run = `((${position} - 1) >> ${level})`;
    const isEarlier = `(${run} % 2 = 0)`;
    const preceding = reduceList(k, `generate_series(${level}, 0, -1)`, "CAST(0 AS BIGINT)", (count, bit) => {
      const probe = `(${count} + (CAST(1 AS BIGINT) << ${bit}))`;
      const index = `(xor(${run}, 1) * ${width} + ${probe})`;
      const pick = (first: string, second: string): string => `CASE WHEN ${isEarlier} THEN ${first} ELSE ${second} END`;
      const other = `list_extract(${list}, ${index})`;
      return `CASE WHEN ${probe} > ${width} OR ${index} > len(${list}) THEN ${count}
        WHEN ${overtakes(pick(other, item), pick(item, other))} = ${isEarlier} THEN ${probe} ELSE ${count} END`;
    });
    return `${position} - (${run} % 2) * ${width} + ${preceding}`;
  });
  return sortBy(list, places);
}

/** The kernel sorts only by keys, so a comparator needs a sort that is written out. It is stable, as Trino's is. */
function sortWith(k: FormContext, array: Operand, comparator: Operand): string {
  const isNegative = (order: string): string =>
    withChecks(
      k,
      [[`coalesce(${order} NOT BETWEEN -1 AND 1, TRUE)`, "'Lambda comparator must return either -1, 0, or 1'"]],
      `${order} < 0`,
    );
  const overtakes: Overtakes = (later, earlier) =>
    bindOnce(k, later, (a) => bindOnce(k, earlier, (b) => bindOnce(k, comparator.apply(a, b), isNegative)));
  const levels = `range(CAST(ceil(log2(greatest(len(${array}), 1))) AS BIGINT))`;
  return reduceList(k, levels, array, (list, level) => mergePass(k, list, level, overtakes));
}

const ORDERED = { accepts: (types: readonly SqlType[]) => types.every(isOrderable) };

export const ORDERING_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("array_sort(array(T)): array(T)", "The elements in ascending order, NULLs last", sort, ORDERED),
  scalar(
    "array_sort(array(T), function(T, T, integer)): array(T)",
    "The elements in the order of a comparator that gives -1, 0 or 1",
    sortWith,
    { mayFail: true },
  ),
  scalar(
    "array_min(array(T)): T",
    "The smallest element; NULL if any is",
    (k, array) => extreme(k, array, "min"),
    ORDERED,
  ),
  scalar(
    "array_max(array(T)): T",
    "The largest element; NULL if any is",
    (k, array) => extreme(k, array, "max"),
    ORDERED,
  ),
  scalar("reverse(array(T)): array(T)", "The elements from last to first", (_, array) => `list_reverse(${array})`),
  scalar(
    "shuffle(array(T)): array(T)",
    "The elements in a random order",
    (k, array) =>
      sortBy(
        array,
        transformList(k, array, () => "random()"),
      ),
    { volatile: true },
  ),
];
