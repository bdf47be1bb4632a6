import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { kernelType, packRow } from "../representation.ts";
import { bindOnce, eachElement, filterList, reduceList, type Sql, transformList, unlessNull } from "./lists.ts";

/** One item for each position of the longest array; the shorter ones give NULL. */
function zipArrays(k: FormContext, arrays: readonly Operand[], body: (elements: string[]) => Sql): string {
  const items = transformList(k, `list_zip(${arrays.join(", ")})`, (tuple) =>
    body(arrays.map((_, index) => `struct_extract(${tuple}, ${index + 1})`)),
  );
  return unlessNull(arrays, items);
}

/** OR over the elements. It stops at the first that holds, so a later one cannot make it fail. */
const anyHolds = (k: FormContext, array: Operand, test: (element: string) => string): string =>
  reduceList(k, array, "FALSE", (found, item) => `CASE WHEN ${found} THEN TRUE ELSE ${found} OR ${test(item)} END`);

function reduce(k: FormContext, array: Operand, initial: Operand, step: Operand, finish: Operand): string {
  const state = reduceList(k, array, `CAST(${initial} AS ${kernelType(initial.type)})`, (sum, item) =>
    step.apply(sum, item),
  );
  return unlessNull(
    [array],
    bindOnce(k, state, (last) => finish.apply(last)),
  );
}

const ZIP_VARIABLES = ["A", "B", "C", "D", "E"];

export const LAMBDA_FUNCTIONS: readonly ScalarFunction[] = [
  scalar(
    "transform(array(T), function(T, U)): array(U)",
    "The function's result for each element",
    (k, array, change) => eachElement(k, array, (element) => change.apply(element.sql)),
  ),
  scalar("filter(array(T), function(T, boolean)): array(T)", "The elements that pass the test", (k, array, test) =>
    filterList(k, array, (item) => test.apply(item)),
  ),
  scalar(
    "reduce(array(T), S, function(S, T, S), function(S, R)): R",
    "Folds the elements into a state, from an initial one, and gives the last function's result for it",
    reduce,
    { calledOnNull: true },
  ),
  scalar(
    "any_match(array(T), function(T, boolean)): boolean",
    "Whether some element passes the test",
    (k, array, test) => anyHolds(k, array, (item) => test.apply(item)),
  ),
  scalar(
    "all_match(array(T), function(T, boolean)): boolean",
    "Whether every element passes the test",
    (k, array, test) => `NOT ${anyHolds(k, array, (item) => `NOT ${test.apply(item)}`)}`,
  ),
  scalar(
    "none_match(array(T), function(T, boolean)): boolean",
    "Whether no element passes the test",
    (k, array, test) => `NOT ${anyHolds(k, array, (item) => test.apply(item))}`,
  ),
  scalar(
    "zip_with(array(T), array(U), function(T, U, R)): array(R)",
    "The function's result for each pair of elements; the shorter array gives NULL",
    (k, a, b, combine) => zipArrays(k, [a, b], (pair) => combine.apply(...pair)),
  ),
  ...[2, 3, 4, 5].map((count) => {
    const variables = ZIP_VARIABLES.slice(0, count);
    return scalar(
      `zip(${variables.map((name) => `array(${name})`).join(", ")}): array(row(${variables.join(", ")}))`,
      "A row of the elements at each position; shorter arrays give NULL",
      (k, ...arrays) => zipArrays(k, arrays, packRow),
    );
  }),
];
