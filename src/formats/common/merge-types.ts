/** The one rule for values of different types in a column, whether they lie in one file or in several. */
import { commonType } from "../../types/coercion.ts";
import { arrayOf, DOUBLE, mapOf, type RowField, rowOf, type SqlType } from "../../types/sql-type.ts";

/**
 * A type for the values of both. Unlike in a UNION, the fields of rows are matched by name. `unknown` stands for
 * nothing but NULL, and takes the other type. Where two kinds do not go together, at any depth, the type there is
 * `mixed`; without one there is no result.
 *
 * A `double` does not hold every exact number, nor a decimal of 38 digits every value of another scale. So whatever
 * reads a value as the merged type must fail if it would lose a digit.
 */
export function mergeTypes(a: SqlType, b: SqlType, mixed?: SqlType): SqlType | undefined {
  if (a.kind === "unknown") return b;
  if (b.kind === "unknown") return a;
  if (a.kind === "array" && b.kind === "array") {
    const element = mergeTypes(a.element, b.element, mixed);
    return element && arrayOf(element);
  }
  if (a.kind === "map" && b.kind === "map") {
    const key = mergeTypes(a.key, b.key, mixed);
    const value = mergeTypes(a.value, b.value, mixed);
    return key && value && mapOf(key, value);
  }
  if (a.kind === "row" && b.kind === "row") return mergeRows(a.fields, b.fields, mixed);
  const common = commonType(a, b);
  return common?.kind === "real" && a.kind !== b.kind ? DOUBLE : (common ?? mixed);
}

function mergeRows(a: readonly RowField[], b: readonly RowField[], mixed?: SqlType): SqlType | undefined {
  const fields = new Map(a.map((field) => [field.name, field]));
  for (const { name, type } of b) {
    const merged = mergeTypes(fields.get(name)?.type ?? type, type, mixed);
    if (!merged) return undefined;
    fields.set(name, { name, type: merged });
  }
  return rowOf([...fields.values()]);
}
