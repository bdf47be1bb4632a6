import { isNested } from "../../types/sql-type.ts";
import {
  type FormContext,
  type KnownArgument,
  type Operand,
  operand,
  type ScalarFunction,
  scalar,
} from "../definition.ts";
import { hasPlainEquality, keyForms } from "./equality.ts";
import {
  bindOnce,
  bindOperandOnce,
  eachElement,
  elementAt,
  filterList,
  hasNullItem,
  transformList,
  unlessNull,
} from "./lists.ts";

const failOnUnknownEquality = (k: FormContext): string =>
  k.fail("NOT_SUPPORTED", "'Cannot search an array for a value when a NULL inside them leaves their equality unknown'");

/** False for a NULL element, and unknown only where a NULL inside the values decides. */
const matches = (k: FormContext, element: Operand, value: Operand): string =>
  `(${element} IS NOT NULL AND ${k.call("$equal", element, value)})`;

/** Like `matches`, but an unknown result is an error. */
function matchesOrFails(k: FormContext, element: Operand, value: Operand): string {
  const match = matches(k, element, value);
  return isNested(value.type) ? `coalesce(${match}, ${failOnUnknownEquality(k)})` : match;
}

/** Where the value first occurs, or NULL. */
function firstPosition(k: FormContext, array: Operand, sought: Operand): string {
  if (hasPlainEquality(sought.type)) return `list_position(${array}, ${sought})`;
  return bindOperandOnce(k, sought, (value) => {
    const candidates = eachElement(k, array, (element) => `coalesce(${matches(k, element, value)}, TRUE)`);
    return bindOnce(
      k,
      `list_position(${candidates}, TRUE)`,
      (position) => `CASE WHEN ${matchesOrFails(k, elementAt(array, position), value)} THEN ${position} END`,
    );
  });
}

function contains(k: FormContext, array: Operand, value: Operand): string {
  const found = `${firstPosition(k, array, value)} IS NOT NULL`;
  return unlessNull([value], `CASE WHEN ${found} THEN TRUE WHEN NOT ${hasNullItem(array)} THEN FALSE END`);
}

const remove = (k: FormContext, array: Operand, unwanted: Operand): string =>
  bindOperandOnce(k, unwanted, (value) =>
    unlessNull(
      [value],
      filterList(k, array, (item) => `NOT ${matchesOrFails(k, operand(item, value.type), value)}`),
    ),
  );

const containsSequence = (k: FormContext, array: Operand, sequence: Operand): string =>
  bindOnce(k, keyForms(k, array), (all) =>
    bindOnce(k, keyForms(k, sequence), (part) => {
      const matchesAt = transformList(
        k,
        `range(len(${all}) - len(${part}) + 1)`,
        (skipped) => `list_slice(${all}, ${skipped} + 1, ${skipped} + len(${part})) IS NOT DISTINCT FROM ${part}`,
      );
      return `list_contains(${matchesAt}, TRUE)`;
    }),
  );

const SEARCH = { mayFail: ([, value]: readonly KnownArgument[]) => value !== undefined && isNested(value.type) };

export const SEARCH_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("contains(array(T), T): boolean", "Whether the array has the element", contains, SEARCH),
  scalar(
    "array_position(array(T), T): bigint",
    "Where the element first occurs, counted from 1, or 0",
    (k, array, value) => unlessNull([array, value], `coalesce(${firstPosition(k, array, value)}, 0)`),
    SEARCH,
  ),
  scalar("array_remove(array(T), T): array(T)", "The array without the elements that equal the value", remove, SEARCH),
  scalar(
    "contains_sequence(array(T), array(T)): boolean",
    "Whether the second array occurs, unbroken, in the first",
    containsSequence,
  ),
];
