/** From the types that the kernel finds in files to Skein's types and their representation. */
import { type DuckDBType, DuckDBTypeId } from "@duckdb/node-api";
import { kernelLiteral, kernelType, packRow, quoteName } from "../../functions/representation.ts";
import {
  arrayOf,
  BIGINT,
  BOOLEAN,
  DATE,
  DOUBLE,
  decimal,
  INTEGER,
  JSON_TYPE,
  MAX_TIME_PRECISION,
  mapOf,
  REAL,
  type RowField,
  rowOf,
  SMALLINT,
  type SqlType,
  TINYINT,
  time,
  timestamp,
  timestamptz,
  UNKNOWN,
  UUID,
  VARBINARY,
  VARCHAR,
} from "../../types/sql-type.ts";
import type { FileColumn } from "./shape.ts";

const SCALAR_TYPES: Partial<Record<DuckDBTypeId, SqlType>> = {
  [DuckDBTypeId.SQLNULL]: UNKNOWN,
  [DuckDBTypeId.BOOLEAN]: BOOLEAN,
  [DuckDBTypeId.TINYINT]: TINYINT,
  [DuckDBTypeId.SMALLINT]: SMALLINT,
  [DuckDBTypeId.INTEGER]: INTEGER,
  [DuckDBTypeId.BIGINT]: BIGINT,
  [DuckDBTypeId.UTINYINT]: SMALLINT,
  [DuckDBTypeId.USMALLINT]: INTEGER,
  [DuckDBTypeId.UINTEGER]: BIGINT,
  [DuckDBTypeId.UBIGINT]: decimal(20, 0),
  [DuckDBTypeId.FLOAT]: REAL,
  [DuckDBTypeId.DOUBLE]: DOUBLE,
  [DuckDBTypeId.VARCHAR]: VARCHAR,
  [DuckDBTypeId.BLOB]: VARBINARY,
  [DuckDBTypeId.UUID]: UUID,
  [DuckDBTypeId.DATE]: DATE,
  [DuckDBTypeId.TIME]: time(MAX_TIME_PRECISION),
  [DuckDBTypeId.TIME_NS]: time(MAX_TIME_PRECISION),
  // Older writers mark every time as adjusted to UTC, which is how the kernel comes to see a zone.
  [DuckDBTypeId.TIME_TZ]: time(MAX_TIME_PRECISION),
  [DuckDBTypeId.TIMESTAMP]: timestamp(MAX_TIME_PRECISION),
  [DuckDBTypeId.TIMESTAMP_NS]: timestamp(MAX_TIME_PRECISION),
  [DuckDBTypeId.TIMESTAMP_TZ]: timestamptz(MAX_TIME_PRECISION),
  [DuckDBTypeId.TIMESTAMP_TZ_NS]: timestamptz(MAX_TIME_PRECISION),
  [DuckDBTypeId.VARIANT]: JSON_TYPE,
};

function sqlTypeOf(stored: DuckDBType): SqlType | undefined {
  switch (stored.typeId) {
    case DuckDBTypeId.DECIMAL:
      return decimal(stored.width, stored.scale);
    case DuckDBTypeId.LIST: {
      const element = sqlTypeOf(stored.valueType);
      return element && arrayOf(element);
    }
    case DuckDBTypeId.MAP: {
      const [key, value] = [sqlTypeOf(stored.keyType), sqlTypeOf(stored.valueType)];
      return key && value && mapOf(key, value);
    }
    case DuckDBTypeId.STRUCT: {
      const fields: RowField[] = [];
      for (const [index, entry] of stored.entryTypes.entries()) {
        const type = sqlTypeOf(entry);
        if (!type) return undefined;
        fields.push({ name: stored.entryNames[index]?.toLowerCase(), type });
      }
      return fields.length > 0 ? rowOf(fields) : undefined;
    }
    default:
      return stored.alias === "JSON" ? JSON_TYPE : SCALAR_TYPES[stored.typeId];
  }
}

/** Returns `sql` itself if it is already in the representation of `target`. `depth` keeps lambdas' variables apart. */
function convert(sql: string, stored: DuckDBType, target: SqlType, depth: number): string {
  const item = `item${depth}`;
  const inner = (value: string, from: DuckDBType, to: SqlType): string => convert(value, from, to, depth + 1);
  if (stored.typeId === DuckDBTypeId.SQLNULL) return kernelLiteral(null, target);
  if (stored.typeId === DuckDBTypeId.LIST && target.kind === "array") {
    const element = inner(item, stored.valueType, target.element);
    return element === item ? sql : `list_transform(${sql}, lambda ${item}: ${element})`;
  }
  if (stored.typeId === DuckDBTypeId.MAP && target.kind === "map") {
    const [key, value] = [`struct_extract(${item}, 'key')`, `struct_extract(${item}, 'value')`];
    const [newKey, newValue] = [inner(key, stored.keyType, target.key), inner(value, stored.valueType, target.value)];
    if (newKey === key && newValue === value) return sql;
    return `map_from_entries(list_transform(map_entries(${sql}), lambda ${item}: ${packRow([newKey, newValue])}))`;
  }
  if (stored.typeId === DuckDBTypeId.STRUCT && target.kind === "row") {
    const fields = target.fields.map(({ name, type }) => {
      const index = stored.entryNames.findIndex((entry) => entry.toLowerCase() === name);
      const entry = stored.entryTypes[index];
      return entry ? inner(`struct_extract_at(${sql}, ${index + 1})`, entry, type) : kernelLiteral(null, type);
    });
    return `(CASE WHEN ${sql} IS NOT NULL THEN ${packRow(fields)} END)`;
  }
  if (target.kind === "timestamptz") return inUtc(sql);
  if (target.kind === "json") return `CAST(json(CAST(${sql} AS JSON)) AS VARCHAR)`;
  return stored.toString() === kernelType(target) ? sql : `CAST(${sql} AS ${kernelType(target)})`;
}

/** An instant as a timestamp with time zone. The kernel's own zone is UTC. */
export const inUtc = (instant: string): string =>
  `(CASE WHEN ${instant} IS NOT NULL THEN struct_pack(utc := CAST(${instant} AS TIMESTAMP), tz := 'UTC') END)`;

export function storedColumn(name: string, stored: DuckDBType): FileColumn {
  const type = sqlTypeOf(stored);
  return {
    name: name.toLowerCase(),
    type: type ?? UNKNOWN,
    unreadable: type ? undefined : `its type, ${stored.toString().toLowerCase()}, has no counterpart in Skein`,
    read: (target) => convert(quoteName(name), stored, target, 0),
  };
}
