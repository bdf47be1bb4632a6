/** A table's columns, from those of its files. */
import { mergeTypes } from "../../formats/common/merge-types.ts";
import type { FileMetadata } from "../../formats/format.ts";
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

type NamedMetadata = FileMetadata & { readonly path: string };

/** What the files say of one column. */
interface Occurrences {
  /** The types of its values, each with a file that has it. */
  readonly valueTypes: Map<SqlType, string>;
  readonly declaredTypes: Set<SqlType>;
  isOnlyInJson: boolean;
  unreadable?: string;
}

/** Whatever is NULL in every file has the type that one of them `declares` for it, or else is text. */
export function resolveUnknowns(type: SqlType, declares: readonly SqlType[] = []): SqlType {
  const alike = declares.filter(({ kind }) => kind === type.kind);
  const resolvePart = (part: SqlType, index: number): SqlType =>
    resolveUnknowns(
      part,
      alike.flatMap((other) => typeArguments(other)[index] ?? []),
    );
  switch (type.kind) {
    case "unknown": {
      const merged = declares.reduce((known, other) => mergeTypes(known, other) ?? known, UNKNOWN);
      return merged.kind === "unknown" ? VARCHAR : resolveUnknowns(merged);
    }
    case "array":
      return arrayOf(resolvePart(type.element, 0));
    case "map":
      return mapOf(resolvePart(type.key, 0), resolvePart(type.value, 1));
    case "row": {
      // Objects that are empty in every file.
      if (type.fields.length === 0) return JSON_TYPE;
      const declared = alike.flatMap((other) => (other.kind === "row" ? other.fields : []));
      const typesOf = (name?: string): SqlType[] =>
        declared.flatMap((field) => (field.name === name ? field.type : []));
      return rowOf(type.fields.map((field) => ({ ...field, type: resolveUnknowns(field.type, typesOf(field.name)) })));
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
function fitScale(type: SqlType, name: string, files: readonly NamedMetadata[]): SqlType {
  if (type.kind !== "decimal" || type.precision < MAX_DECIMAL_PRECISION) return type;
  let digits = 0;
  for (const { schema, groups } of files) {
    const place = schema.columns.findIndex((column) => column.name === name);
    for (const { chunks } of groups) {
      for (const bound of [chunks[place]?.min, chunks[place]?.max]) {
        digits = Math.max(digits, /^-?0*(\d*)/.exec(bound ?? "")?.[1]?.length ?? 0);
      }
    }
  }
  return decimal(type.precision, Math.min(type.scale, type.precision - digits));
}

/** The columns of all the files, matched by name. */
export function mergeColumns(files: readonly NamedMetadata[]): ColumnMetadata[] {
  const columns = new Map<string, Occurrences>();
  for (const { schema, valueTypes, path } of files) {
    for (const [place, { name, type, unreadable }] of schema.columns.entries()) {
      const found: Occurrences = columns.get(name) ?? {
        valueTypes: new Map(),
        declaredTypes: new Set(),
        isOnlyInJson: true,
      };
      columns.set(name, found);
      const valueType = valueTypes?.[place] ?? type;
      if (!found.valueTypes.has(valueType)) found.valueTypes.set(valueType, path);
      found.declaredTypes.add(type);
      found.isOnlyInJson &&= schema.reader.format === "json";
      found.unreadable ??= unreadable;
    }
  }
  return [...columns].map(([name, found]) => {
    const merged = mergeOccurrences(found);
    return { ...merged, name, type: resolveUnknowns(fitScale(merged.type, name, files), [...found.declaredTypes]) };
  });
}
