import { arrayOf, UNKNOWN } from "../../types/sql-type.ts";
import { type FormContext, type Operand, type ScalarFunction, scalar } from "../definition.ts";
import { type Check, checked, elementAt } from "./lists.ts";

function subscript(k: FormContext, array: Operand, index: Operand): string {
  const checks: Check[] = [
    [
      `${index} > len(${array})`,
      `concat('Array subscript must be less than or equal to array length: ', ${index}, ' > ', len(${array}))`,
    ],
  ];
  if (!(Number(index.constant) > 0)) {
    checks.push(
      [`${index} = 0 AND ${array} IS NOT NULL`, "'SQL array indices start at 1'"],
      [`${index} < 0 AND ${array} IS NOT NULL`, `concat('Array subscript is negative: ', ${index})`],
    );
  }
  return checked(k, checks, elementAt(array, index));
}

export const ARRAY_FUNCTIONS: readonly ScalarFunction[] = [
  scalar("$array(): any", "ARRAY[]", () => "[]", { returns: () => arrayOf(UNKNOWN) }),
  scalar("$array(T...): array(T)", "ARRAY[...]", (_, ...elements) => `list_value(${elements.join(", ")})`, {
    calledOnNull: true,
  }),
  scalar("$subscript(array(T), bigint): T", "array[index]", subscript, { mayFail: true }),
  scalar("cardinality(array(T)): bigint", "The number of elements", (_, array) => `len(${array})`),
];
