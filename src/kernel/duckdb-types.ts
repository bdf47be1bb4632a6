/** DuckDB's own descriptions of types, for code that maps the types found in files to Skein's. */
export {
  BIGINT,
  BOOLEAN,
  DECIMAL,
  DOUBLE,
  DuckDBStructType,
  type DuckDBType,
  DuckDBTypeId,
  DuckDBVarCharType,
  LIST,
  SQLNULL,
  VARCHAR,
} from "@duckdb/node-api";
