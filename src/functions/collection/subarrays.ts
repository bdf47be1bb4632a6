import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { bindOnce, type Check, reduceList, transformList, unlessNull, withChecks } from "./lists.ts";

/** Trino's limits. */
const MAX_COMBINATION_SIZE = 5;
const MAX_COMBINED_ELEMENTS = 100_000;

function slice(k: FormContext, array: Operand, start: Operand, length: Operand): string {
  const first = `(CASE WHEN ${start} < 0 THEN len(${array}) + ${start} + 1 ELSE least(${start}, len(${array}) + 1) END)`;
  const checks: Check[] = [
    [`${length} < 0`, "'length must be greater than or equal to 0'"],
    [`${start} = 0`, "'SQL array indices start at 1'"],
  ];
  const part = `list_slice(${array}, ${first}, ${first} + least(${length}, len(${array})) - 1)`;
  return unlessNull([array, start, length], withChecks(k, checks, `CASE WHEN ${first} < 1 THEN [] ELSE ${part} END`));
}

function trim(k: FormContext, array: Operand, count: Operand): string {
  const checks: Check[] = [
    [`${count} < 0 AND ${array} IS NOT NULL`, `concat('size must not be negative: ', ${count})`],
    [`${count} > len(${array})`, `concat('size must not exceed array cardinality ', len(${array}), ': ', ${count})`],
  ];
  return withChecks(k, checks, `list_slice(${array}, 1, len(${array}) - ${count})`);
}

/** The elements at the positions, for use inside a lambda, where the kernel's own functions would copy the array. */
const selectPositions = (k: FormContext, list: string, positions: string): string =>
  transformList(k, positions, (position) => `list_extract(${list}, ${position})`);

function ngrams(k: FormContext, array: Operand, size: Operand): string {
  const grams = bindOnce(k, array, (list) => {
    const length = `least(${size}, len(${list}))`;
    const starts = `generate_series(1, len(${list}) - ${length} + 1)`;
    return transformList(k, starts, (start) => selectPositions(k, list, `range(${start}, ${start} + ${length})`));
  });
  return unlessNull([array, size], withChecks(k, [[`${size} < 1`, "'N must be positive'"]], grams));
}

function combinations(k: FormContext, array: Operand, size: Operand): string {
  const all = bindOnce(k, array, (list) => {
    // Each round puts every smaller position in front of each choice so far, which gives Trino's order.
    const extend = (choice: string): string =>
      transformList(
        k,
        `range(1, coalesce(list_extract(${choice}, 1), len(${list}) + 1))`,
        (first) => `[${first}] || ${choice}`,
      );
    const choices = reduceList(
      k,
      `range(${size})`,
      "CAST([[]] AS BIGINT[][])",
      (shorter) => `flatten(${transformList(k, shorter, extend)})`,
    );
    const count = reduceList(
      k,
      `range(${size})`,
      "CAST(1 AS DOUBLE)",
      (ways, taken) => `${ways} * (len(${list}) - ${taken}) / (${taken} + 1)`,
    );
    const checks: Check[] = [
      [`${size} < 0`, `concat('combination size must not be negative: ', ${size})`],
      [
        `${size} > ${MAX_COMBINATION_SIZE}`,
        `concat('combination size must not exceed ${MAX_COMBINATION_SIZE}: ', ${size})`,
      ],
      [`${count} * ${size} > ${MAX_COMBINED_ELEMENTS}`, "'combinations exceed max size'"],
    ];
    return withChecks(
      k,
      checks,
      transformList(k, choices, (choice) => selectPositions(k, list, choice)),
    );
  });
  return unlessNull([array, size], all);
}

export const SUBARRAY_FUNCTIONS: readonly ScalarFunction[] = [
  scalar(
    "slice(array(T), bigint, bigint): array(T)",
    "Up to this many elements from a start, which counts from the end if negative",
    slice,
    { mayFail: ([, start, length]) => !(Number(start?.constant) && Number(length?.constant) >= 0) },
  ),
  scalar("trim_array(array(T), bigint): array(T)", "The array without this many of its last elements", trim, {
    mayFail: true,
  }),
  scalar("ngrams(array(T), integer): array(array(T))", "Every run of this many adjacent elements", ngrams, {
    mayFail: ([, size]) => !(Number(size?.constant) > 0),
  }),
  scalar("combinations(array(T), integer): array(array(T))", "Every choice of this many elements", combinations, {
    mayFail: true,
  }),
];
