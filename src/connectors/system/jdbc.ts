/** `system.jdbc`, which Trino's JDBC driver answers DatabaseMetaData from. */
import type { Catalogs } from "../../spi/catalog.ts";
import { formatType, isFloating, isNumeric, isOrderable, type SqlType, type TypeKind } from "../../types/sql-type.ts";
import { emptyTable, type InlineRow, type InlineTable, parseColumns } from "../inline-tables.ts";
import {
  acrossCatalogs,
  type CatalogScan,
  describeTables,
  listMatchingTables,
  type NameColumns,
} from "./catalog-listing.ts";

const UNBOUNDED = 2 ** 31 - 1;
const JAVA_OBJECT = 2000;

/** Each kind's number in java.sql.Types, and its size where that is fixed. A time's is without its fraction. */
const JDBC_TYPES: Partial<Record<TypeKind, readonly [code: number, size?: number]>> = {
  boolean: [16],
  tinyint: [-6, 3],
  smallint: [5, 5],
  integer: [4, 10],
  bigint: [-5, 19],
  real: [7, 24],
  double: [8, 53],
  decimal: [3],
  varchar: [12, UNBOUNDED],
  char: [1],
  varbinary: [-3, UNBOUNDED],
  date: [91, 14],
  time: [92, 8],
  timestamp: [93, 25],
  timestamptz: [2014, 55],
  array: [2003],
};

function sizeOf(type: SqlType): number | undefined {
  const size = JDBC_TYPES[type.kind]?.[1];
  if (type.kind === "decimal") return type.precision;
  if ("precision" in type) return (size ?? 0) + (type.precision > 0 ? type.precision + 1 : 0);
  return ("length" in type ? type.length : undefined) ?? size;
}

const typeFacts = (type: SqlType): InlineRow => ({
  data_type: JDBC_TYPES[type.kind]?.[0] ?? JAVA_OBJECT,
  num_prec_radix: isNumeric(type) ? (isFloating(type) ? 2 : 10) : null,
});

const LISTED_TYPES = [
  "boolean",
  "tinyint",
  "smallint",
  "integer",
  "bigint",
  "real",
  "double",
  "varchar",
  "varbinary",
  "date",
  "intervalDay",
  "intervalYear",
  "uuid",
  "json",
].map((kind) => ({ kind }) as SqlType);

const WIDEST_TYPES: readonly SqlType[] = [
  { kind: "decimal", precision: 38, scale: 0 },
  { kind: "char", length: 65_536 },
  ...(["time", "timestamp", "timestamptz"] as const).map((kind) => ({ kind, precision: 6 })),
];

const typeRow = (type: SqlType): InlineRow => ({
  ...typeFacts(type),
  type_name: formatType(type).replace(/\(.*\)/, ""),
  precision: sizeOf(type),
  searchable: isOrderable(type) ? 3 : 2,
  nullable: 1,
  case_sensitive: false,
  fixed_prec_scale: false,
  minimum_scale: 0,
  maximum_scale: "precision" in type ? type.precision : 0,
});

const NAMES: NameColumns = { schema: "table_schem", table: "table_name" };
const TABLE = "table_cat table_schem table_name";
const TYPE = "type_cat type_schem type_name";
const PROCEDURE = "procedure_cat procedure_schem procedure_name";
const VALUE_DETAILS = "sql_data_type:int sql_datetime_sub:int char_octet_length:int ordinal_position:int is_nullable";
const SCOPE = "scope_catalog scope_schema scope_table source_data_type:int";

async function columnRows({ metadata, context, constraint }: CatalogScan): Promise<InlineRow[]> {
  const tables = await describeTables(
    metadata,
    context,
    await listMatchingTables(metadata, context, constraint, NAMES),
  );
  return tables.flatMap(({ schema, name, columns }) =>
    columns.map(({ type, ...column }, index) => ({
      table_schem: schema,
      table_name: name,
      column_name: column.name,
      ordinal_position: index + 1,
      ...typeFacts(type),
      type_name: formatType(type),
      column_size: sizeOf(type),
      buffer_length: 0,
      decimal_digits: "scale" in type ? type.scale : "precision" in type ? type.precision : null,
      char_octet_length: ["varchar", "char", "varbinary"].includes(type.kind) ? sizeOf(type) : null,
      nullable: column.notNull ? 0 : 1,
      is_nullable: column.notNull ? "NO" : "YES",
      remarks: column.comment,
      column_def: column.default,
    })),
  );
}

export const jdbcTables = (catalogs: () => Catalogs): Record<string, InlineTable> => ({
  catalogs: acrossCatalogs(catalogs, "table_cat", "table_cat", async () => [{}]),
  schemas: acrossCatalogs(catalogs, "table_schem table_catalog", "table_catalog", async ({ metadata, context }) =>
    (await metadata.listSchemas(context)).map((schema) => ({ table_schem: schema })),
  ),
  tables: acrossCatalogs(
    catalogs,
    `${TABLE} table_type remarks ${TYPE} self_referencing_col_name ref_generation`,
    "table_cat",
    async ({ metadata, context, constraint }) =>
      (await listMatchingTables(metadata, context, constraint, NAMES)).map(({ schema, name, kind }) => ({
        table_schem: schema,
        table_name: name,
        table_type: kind.toUpperCase(),
      })),
  ),
  columns: acrossCatalogs(
    catalogs,
    `${TABLE} column_name data_type:int type_name column_size:int buffer_length:int decimal_digits:int
    num_prec_radix:int nullable:int remarks column_def ${VALUE_DETAILS} ${SCOPE} is_autoincrement is_generatedcolumn`,
    "table_cat",
    columnRows,
  ),
  table_types: { columns: parseColumns("table_type"), rows: () => [{ table_type: "TABLE" }, { table_type: "VIEW" }] },
  types: {
    columns: parseColumns(
      `type_name data_type:int precision:int literal_prefix literal_suffix create_params nullable:int
      case_sensitive:bool searchable:int unsigned_attribute:bool fixed_prec_scale:bool auto_increment:bool
      local_type_name minimum_scale:int maximum_scale:int sql_data_type:int sql_datetime_sub:int num_prec_radix:int`,
    ),
    rows: () => [...LISTED_TYPES, ...WIDEST_TYPES].map(typeRow),
  },
  // These are empty in Trino too.
  attributes: emptyTable(
    `${TYPE} attr_name data_type:int attr_type_name attr_size:int decimal_digits:int num_prec_radix:int nullable:int
    remarks attr_def ${VALUE_DETAILS} ${SCOPE}`,
  ),
  procedures: emptyTable(`${PROCEDURE} remarks procedure_type:int specific_name`),
  procedure_columns: emptyTable(
    `${PROCEDURE} column_name column_type:int data_type:int type_name precision:int length:int scale:int radix:int
    nullable:int remarks column_def ${VALUE_DETAILS} specific_name`,
  ),
  pseudo_columns: emptyTable(
    `${TABLE} column_name data_type:int column_size:int decimal_digits:int num_prec_radix:int column_usage remarks
    char_octet_length:int is_nullable:int`,
  ),
  super_tables: emptyTable(`${TABLE} supertable_name`),
  super_types: emptyTable(`${TYPE} supertype_cat supertype_schem supertype_name`),
  udts: emptyTable(`${TYPE} class_name data_type remarks base_type`),
});
