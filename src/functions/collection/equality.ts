/** Finding values in lists. The kernel takes NULL as equal to NULL and NaN to NaN, as IS NOT DISTINCT FROM does. */
import { containsType, isFloating, isNested, type SqlType, typeArguments } from "../../types/sql-type.ts";
import { type FormContext, type Operand, operand } from "../definition.ts";
import { keyForm, needsKeyForm } from "../representation.ts";
import { eachElement, fieldOf, innerType } from "./lists.ts";

/** Whether the kernel's own comparison of two values that are not NULL is that of `=`. */
export const hasPlainEquality = (type: SqlType): boolean =>
  !isNested(type) && !needsKeyForm(type) && !containsType(type, isFloating);

/** The elements in the form that they are matched and sorted by. */
export const keyForms = (k: FormContext, array: Operand): string => `(${keyForm(k, array)})`;

/** Whether the value is NULL or has a NULL anywhere inside it. */
export function holdsNull(k: FormContext, value: Operand): string {
  const { type } = value;
  const inAny = (array: Operand): string =>
    `list_contains(${eachElement(k, array, (element) => holdsNull(k, element))}, TRUE)`;
  const tests = [`${value} IS NULL`];
  if (type.kind === "array") tests.push(inAny(value));
  if (type.kind === "map")
    tests.push(inAny(operand(`map_values(${value})`, { kind: "array", element: innerType(type, 1) })));
  if (type.kind === "row") tests.push(...typeArguments(type).map((_, index) => holdsNull(k, fieldOf(value, index))));
  return `(${tests.join(" OR ")})`;
}
