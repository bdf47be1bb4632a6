/** A table's columns, from those of its files. */
import type { FileShape } from "../../kernel/files/shape.ts";
import type { ColumnMetadata } from "../../spi/connector.ts";
import { commonType, isLosslessCast } from "../../types/coercion.ts";
import { arrayOf, formatType, mapOf, type RowField, rowOf, type SqlType, VARCHAR } from "../../types/sql-type.ts";

/** A type for the values of both. Unlike in a UNION, the fields of rows are matched by name. */
function mergedType(a: SqlType, b: SqlType): SqlType | undefined {
  if (a.kind === "array" && b.kind === "array") {
    const element = mergedType(a.element, b.element);
    return element && arrayOf(element);
  }
  if (a.kind === "map" && b.kind === "map") {
    const [key, value] = [mergedType(a.key, b.key), mergedType(a.value, b.value)];
    return key && value && mapOf(key, value);
  }
  if (a.kind === "row" && b.kind === "row") return mergedRow(a.fields, b.fields);
  const common = commonType(a, b);
  if (common?.kind === "real" && a.kind !== b.kind && a.kind !== "unknown" && b.kind !== "unknown")
    return { kind: "double" };
  const fits = (type: SqlType): boolean =>
    type.kind === "unknown" || common?.kind !== "decimal" || isLosslessCast(type, common);
  return fits(a) && fits(b) ? common : undefined;
}

function mergedRow(a: readonly RowField[], b: readonly RowField[]): SqlType | undefined {
  const fields = new Map(a.map((field) => [field.name, field]));
  for (const { name, type } of b) {
    const merged = mergedType(fields.get(name)?.type ?? type, type);
    if (!merged) return undefined;
    fields.set(name, { name, type: merged });
  }
  return rowOf([...fields.values()]);
}

/** Whatever is NULL in every file is text. */
export function settledType(type: SqlType): SqlType {
  switch (type.kind) {
    case "unknown":
      return VARCHAR;
    case "array":
      return arrayOf(settledType(type.element));
    case "map":
      return mapOf(settledType(type.key), settledType(type.value));
    case "row":
      return rowOf(type.fields.map((field) => ({ ...field, type: settledType(field.type) })));
    default:
      return type;
  }
}

/** The columns of all the shapes, matched by name. `examples` has a file of each shape. */
export function mergeColumns(examples: ReadonlyMap<FileShape, string>): ColumnMetadata[] {
  const merged = new Map<string, { type: SqlType; unreadable?: string; path: string }>();
  for (const [shape, path] of examples) {
    for (const column of shape.columns) {
      const known = merged.get(column.name);
      if (known?.unreadable) continue;
      if (!known || known.type.kind === "unknown" || column.unreadable) {
        merged.set(column.name, { type: column.type, unreadable: column.unreadable, path });
        continue;
      }
      const type = mergedType(known.type, column.type);
      const conflict = `it is ${formatType(known.type)} in ${known.path} but ${formatType(column.type)} in ${path}`;
      merged.set(column.name, type ? { ...known, type } : { ...known, unreadable: conflict });
    }
  }
  return [...merged].map(([name, { type, unreadable }]) => ({
    name,
    type: settledType(type),
    ...(unreadable && { unreadable }),
  }));
}
