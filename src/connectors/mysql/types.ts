/** The types of MySQL and MariaDB, and Skein's. docs/databases.md has the table. */
import { raiseSql } from "../../kernel/text-rows.ts";
import type { ColumnDefinition } from "../../spi/writes.ts";
import { SkeinError } from "../../types/errors.ts";
import {
  BIGINT,
  BOOLEAN,
  char,
  DATE,
  DOUBLE,
  decimal,
  formatType,
  INTEGER,
  JSON_TYPE,
  MAX_DECIMAL_PRECISION,
  REAL,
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
  varchar,
} from "../../types/sql-type.ts";
import { type DatabaseOptions, whyUnreadable } from "../remote/database-options.ts";
import type { RemoteColumn } from "../remote/sql-connector.ts";
import { quoteName } from "./connection.ts";
import { type TemporalColumn, temporalColumn, validDateTimeSql } from "./temporal.ts";

/** A row of `information_schema.columns`. */
export interface ColumnRow {
  readonly name: string;
  /** Such as `decimal(10,2) unsigned`. */
  readonly declared: string;
  readonly charset: string | null;
  readonly collation: string | null;
  readonly nullable: string;
  readonly fallback: string | null;
  readonly extra: string;
  readonly comment: string;
}

export type ColumnTraits = {
  /** An index starts with the value. */
  readonly isIndexed?: boolean;
  /** For text that an index starts with: the column as the index knows it. */
  readonly lookup?: { readonly sql: string; readonly charset: string; readonly collation: string };
  readonly temporal?: TemporalColumn;
};

export const MAX_SCALE = 30;

/** Each with the type for when it is unsigned. */
const INTEGERS = new Map<string, readonly [SqlType, SqlType]>([
  ["tinyint", [TINYINT, SMALLINT]],
  ["smallint", [SMALLINT, INTEGER]],
  ["mediumint", [INTEGER, INTEGER]],
  ["int", [INTEGER, BIGINT]],
  ["bigint", [BIGINT, decimal(20, 0)]],
]);

/** Bytes compare exactly, and those of UTF-8 sort by code point. No collation does both in every version. */
const asBytes = (sql: string): string => `CAST(CONVERT(${sql} USING utf8mb4) AS BINARY)`;

function mapType(declared: string, sql: string, options: DatabaseOptions): readonly [SqlType | undefined, string] {
  const [, base = "", first = 0, second = 0] = /^(\w+)(?:\((\d+)(?:,(\d+))?\))?/.exec(declared) ?? [];
  const size = Number(first);
  const scale = Number(second);
  if (INTEGERS.has(base)) return [INTEGERS.get(base)?.[declared.includes("unsigned") ? 1 : 0], sql];
  if (/(binary|blob)$/.test(base)) return [VARBINARY, sql];
  if (/(text|^enum|^set)$/.test(base)) return [VARCHAR, asBytes(sql)];
  switch (base) {
    case "bit":
      return [size === 1 ? BOOLEAN : size < 64 ? BIGINT : decimal(20, 0), `CAST(${sql} AS UNSIGNED)`];
    case "year":
      return [SMALLINT, `CAST(${sql} AS SIGNED)`];
    // The server prints a FLOAT with only six digits, and compares a DOUBLE(M,D) by only D of them.
    case "float":
    case "double":
      return [base === "float" ? REAL : DOUBLE, `(${sql} + 0e0)`];
    case "decimal":
      return [size <= MAX_DECIMAL_PRECISION ? decimal(size, scale) : options.wideDecimal, sql];
    case "char":
    case "varchar":
      return [base === "char" ? char(size) : varchar(size), asBytes(sql)];
    case "date":
      return [DATE, sql];
    case "time":
      return [time(size), sql];
    case "datetime":
      return [timestamp(size), sql];
    case "timestamp":
      return [timestamptz(size), sql];
    case "json":
      return [JSON_TYPE, sql];
    case "uuid":
      return [UUID, sql];
    default:
      return [undefined, sql];
  }
}

export function columnOf(row: ColumnRow, isIndexed: boolean, options: DatabaseOptions): RemoteColumn {
  const { name, declared, charset, collation } = row;
  const raw = `t.${quoteName(name)}`;
  const [type, sql] = mapType(declared, raw, options);
  const lookup =
    isIndexed && charset && collation && /^(var)?char/.test(declared) ? { sql: raw, charset, collation } : undefined;
  const traits: ColumnTraits = { isIndexed: isIndexed && sql === raw, lookup };
  // MariaDB spells a default of NULL out.
  const hasDefault = (row.fallback ?? "NULL") !== "NULL" || /auto_increment|generated/i.test(row.extra);
  const column = { name, notNull: row.nullable === "NO", hasDefault, comment: row.comment || undefined };
  const temporal = type && temporalColumn(name, raw, type);
  if (temporal) {
    const field = { sql: validDateTimeSql(temporal), stored: raw, traits: { temporal } };
    return { ...column, type, field };
  }
  if (type) return { ...column, type, field: { sql, traits } };
  if (options.readsUnknownAsText) return { ...column, type: VARCHAR, field: { sql: asBytes(raw) } };
  return {
    ...column,
    type: UNKNOWN,
    field: { sql },
    unreadable: whyUnreadable(declared, declared.startsWith("decimal")),
  };
}

/** A row holds at most 65,535 bytes of VARCHARs, so longer text is kept outside it. */
const MAX_INLINE_LENGTH = 255;
const TEXT = "CHARACTER SET utf8mb4 COLLATE utf8mb4_bin";

const DECLARED: Partial<Record<SqlType["kind"], string>> = {
  boolean: "bit(1)",
  tinyint: "tinyint",
  smallint: "smallint",
  integer: "int",
  bigint: "bigint",
  real: "float",
  double: "double",
  varbinary: "longblob",
  date: "date",
  json: "json",
};

export function declaredType(type: SqlType): string | undefined {
  switch (type.kind) {
    case "decimal":
      return type.scale <= MAX_SCALE ? formatType(type) : undefined;
    case "varchar":
      return `${(type.length ?? Infinity) <= MAX_INLINE_LENGTH ? formatType(type) : "longtext"} ${TEXT}`;
    case "char":
      return type.length <= MAX_INLINE_LENGTH ? `${formatType(type)} ${TEXT}` : undefined;
    case "time":
      return formatType(type);
    case "timestamp":
      return `datetime(${type.precision})`;
    // Without NULL and a default, some servers make the column take the time of each update.
    case "timestamptz":
      return `timestamp(${type.precision}) NULL DEFAULT NULL`;
    default:
      return DECLARED[type.kind];
  }
}

/** Kernel SQL for the value as a literal. Text goes as hexadecimal, which no character of it can escape from. */
export function literalText(sql: string, { name, type }: ColumnDefinition): string {
  switch (type.kind) {
    case "varchar":
    case "char":
    case "json":
      return `'_utf8mb4 x''' || hex(encode(${sql})) || ''''`;
    case "varbinary":
      return `'x''' || hex(${sql}) || ''''`;
    case "real":
    case "double": {
      const refusal = new SkeinError("NUMERIC_VALUE_OUT_OF_RANGE", `Column '${name}' cannot hold NaN or an infinity`);
      return `CASE WHEN NOT isfinite(${sql}) THEN ${raiseSql(refusal)} ELSE printf('%.17e', CAST(${sql} AS DOUBLE)) END`;
    }
    case "timestamptz":
      return `'''' || CAST(struct_extract(${sql}, 'utc') AS VARCHAR) || ''''`;
    case "date":
    case "time":
    case "timestamp":
    case "uuid":
      return `'''' || CAST(${sql} AS VARCHAR) || ''''`;
    default:
      return `CAST(${sql} AS VARCHAR)`;
  }
}
