/** A table's columns, from those of its files. */
import { mergeTypes } from "../../formats/merge-types.ts";
import type { Footer } from "../../formats/parquet.ts";
import type { ColumnMetadata } from "../../spi/connector.ts";
import {
  arrayOf,
  decimal,
  formatType,
  isNested,
  JSON_TYPE,
  MAX_DECIMAL_PRECISION,
  mapOf,
  rowOf,
  type SqlType,
  typeArguments,
  UNKNOWN,
  VARCHAR,
} from "../../types/sql-type.ts";

type NamedFooter = Footer & { readonly path: string };

/** What the files say of one column. */
interface Occurrences {
  /** The types of its values, each with a file that has it. */
  readonly valueTypes: Map<SqlType, string>;
  readonly declaredTypes: Set<SqlType>;
  isOnlyInJson: boolean;
  unreadable?: string;
}

/** Whatever is NULL in every file has the type that one of them `declares` for it, or else is text. */
export function settledType(type: SqlType, declares: readonly SqlType[] = []): SqlType {
  const alike = declares.filter(({ kind }) => kind === type.kind);
  const settlePart = (part: SqlType, index: number): SqlType =>
    settledType(
      part,
      alike.flatMap((other) => typeArguments(other)[index] ?? []),
    );
  switch (type.kind) {
    case "unknown": {
      const merged = declares.reduce((known, other) => mergeTypes(known, other) ?? known, UNKNOWN);
      return merged.kind === "unknown" ? VARCHAR : settledType(merged);
    }
    case "array":
      return arrayOf(settlePart(type.element, 0));
    case "map":
      return mapOf(settlePart(type.key, 0), settlePart(type.value, 1));
    case "row": {
      // Objects that are empty in every file.
      if (type.fields.length === 0) return JSON_TYPE;
      const declared = alike.flatMap((other) => (other.kind === "row" ? other.fields : []));
      const typesOf = (name?: string): SqlType[] =>
        declared.flatMap((field) => (field.name === name ? field.type : []));
      return rowOf(type.fields.map((field) => ({ ...field, type: settledType(field.type, typesOf(field.name)) })));
    }
    default:
      return type;
  }
}

const hasValues = (type: SqlType): boolean =>
  isNested(type) ? typeArguments(type).some(hasValues) : type.kind !== "unknown";

function mergeOccurrences({ valueTypes, isOnlyInJson, unreadable }: Occurrences): Omit<ColumnMetadata, "name"> {
  let type = UNKNOWN;
  let example = "";
  const valuesFirst = [...valueTypes].sort(([a], [b]) => Number(hasValues(b)) - Number(hasValues(a)));
  for (const [other, path] of valuesFirst) {
    const merged = mergeTypes(type, other, isOnlyInJson ? JSON_TYPE : undefined);
    if (!merged && hasValues(other)) {
      return { type, unreadable: `it is ${formatType(type)} in ${example} but ${formatType(other)} in ${path}` };
    }
    type = merged ?? type;
    example ||= path;
  }
  return unreadable ? { type, unreadable } : { type };
}

/** Where 38 digits are too few for all the files' types, the scale gives way to the largest value in their bounds. */
function fitScale(type: SqlType, name: string, files: readonly NamedFooter[]): SqlType {
  if (type.kind !== "decimal" || type.precision < MAX_DECIMAL_PRECISION) return type;
  let digits = 0;
  for (const { shape, groups } of files) {
    const place = shape.columns.findIndex((column) => column.name === name);
    for (const { chunks } of groups) {
      for (const bound of [chunks[place]?.min, chunks[place]?.max]) {
        digits = Math.max(digits, /^-?0*(\d*)/.exec(bound ?? "")?.[1]?.length ?? 0);
      }
    }
  }
  return decimal(type.precision, Math.min(type.scale, type.precision - digits));
}

/** The columns of all the files, matched by name. */
export function mergeColumns(files: readonly NamedFooter[]): ColumnMetadata[] {
  const columns = new Map<string, Occurrences>();
  for (const { shape, valueTypes, path } of files) {
    for (const [place, { name, type, unreadable }] of shape.columns.entries()) {
      const found: Occurrences = columns.get(name) ?? {
        valueTypes: new Map(),
        declaredTypes: new Set(),
        isOnlyInJson: true,
      };
      columns.set(name, found);
      const valueType = valueTypes?.[place] ?? type;
      if (!found.valueTypes.has(valueType)) found.valueTypes.set(valueType, path);
      found.declaredTypes.add(type);
      found.isOnlyInJson &&= shape.reader.format === "json";
      found.unreadable ??= unreadable;
    }
  }
  return [...columns].map(([name, found]) => {
    const merged = mergeOccurrences(found);
    return { ...merged, name, type: settledType(fitScale(merged.type, name, files), [...found.declaredTypes]) };
  });
}
