/** What the connector asks of `information_schema`. The parameters are a schema and a table. */

export const SCHEMAS = `
  SELECT schema_name AS name FROM information_schema.schemata
  WHERE schema_name NOT IN ('information_schema', 'mysql', 'sys')`;

export const TABLES = "SELECT table_name AS name FROM information_schema.tables WHERE table_schema = ?";

export const COLUMNS = `
  SELECT column_name AS name, CAST(column_type AS CHAR) AS declared, character_set_name AS charset,
    collation_name AS \`collation\`, is_nullable AS nullable, CAST(column_default AS CHAR) AS fallback, extra AS extra,
    CAST(column_comment AS CHAR) AS comment
  FROM information_schema.columns WHERE table_schema = ? AND table_name = ? ORDER BY ordinal_position`;

/** The first column of each index, with its count of distinct values. */
export const INDEX_HEADS = `
  SELECT max(IF(seq_in_index = 1, column_name, NULL)) AS name, max(IF(seq_in_index = 1, cardinality, NULL)) AS \`values\`,
    count(*) = 1 AND max(non_unique) = 0 AS isKey
  FROM information_schema.statistics WHERE table_schema = ? AND table_name = ? AND index_type IN ('BTREE', 'HASH')
  GROUP BY index_name HAVING name IS NOT NULL ORDER BY isKey`;

/** The columns of each unique index, in order. A part that is an expression has no name. */
export const UNIQUE_KEY_PARTS = `
  SELECT index_name AS \`index\`, column_name AS name FROM information_schema.statistics
  WHERE table_schema = ? AND table_name = ? AND non_unique = 0 ORDER BY index_name, seq_in_index`;

export const PRIMARY_HEAD = `
  SELECT column_name AS name FROM information_schema.statistics
  WHERE table_schema = ? AND table_name = ? AND index_name = 'PRIMARY' AND seq_in_index = 1`;

/** A view has no row. */
export const STORAGE = `
  SELECT t.engine AS engine, e.transactions AS transactions, t.avg_row_length AS rowBytes
  FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
  WHERE t.table_schema = ? AND t.table_name = ?`;
