/** What the connector asks of the server's own catalog. `$1` is a table's quoted name, unless said otherwise. */

export const SCHEMAS = `
  SELECT nspname AS name FROM pg_catalog.pg_namespace
  WHERE nspname !~ '^pg_(toast|temp)' AND nspname <> 'information_schema'`;

/** `$1` is a schema. */
export const TABLES = `
  SELECT relname AS name FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n ON n.oid = c.relnamespace
  WHERE nspname = $1 AND relkind IN ('r', 'p', 'v', 'm', 'f')`;

/** Follows each column's type through domains and one array, to the type at the bottom. */
export const ATTRIBUTES = `
  WITH RECURSIVE resolved (attnum, type, modifier, is_array, depth, has_default) AS (
    SELECT attnum, atttypid, atttypmod, false, 0, atthasdef OR attidentity <> ''
    FROM pg_catalog.pg_attribute WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT attnum, CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, greatest(modifier, typtypmod),
      is_array OR typtype <> 'd', depth + 1, has_default OR typdefault IS NOT NULL
    FROM resolved JOIN pg_catalog.pg_type t ON t.oid = type
    WHERE typtype = 'd' OR (typcategory = 'A' AND typelem <> 0 AND NOT is_array)
  )
  SELECT DISTINCT ON (attnum) attname AS name, format_type(atttypid, atttypmod) AS declared,
    CASE WHEN typtype = 'e' THEN 'enum' WHEN typtype = 'b' THEN typname ELSE '' END AS base, modifier,
    is_array AS "isArray", attcollation NOT IN (0, 100) AS "hasOwnCollation", attnotnull AS "notNull",
    has_default AS "hasDefault", col_description(attrelid, attnum) AS comment
  FROM resolved JOIN pg_catalog.pg_attribute a USING (attnum) JOIN pg_catalog.pg_type t ON t.oid = type
  WHERE attrelid = to_regclass($1) ORDER BY attnum, depth DESC`;

/** `$1` is a schema, and `$2` a table. Figures that cover the table's children come last. */
export const COLUMN_STATISTICS = `
  SELECT attname AS name, null_frac AS nulls, n_distinct AS distinct, avg_width AS width
  FROM pg_catalog.pg_stats WHERE schemaname = $1 AND tablename = $2 ORDER BY inherited`;

/** The unique indexes that hold for all the rows that a query sees. Those of a table do not cover its inheritors. */
export const UNIQUE_KEYS = `
  SELECT ARRAY(
    SELECT CAST(attname AS text) FROM unnest(indkey) WITH ORDINALITY AS k (number, place)
    JOIN pg_catalog.pg_attribute ON attrelid = indrelid AND attnum = number WHERE place <= indnkeyatts ORDER BY place
  ) AS columns
  FROM pg_catalog.pg_index JOIN pg_catalog.pg_class c ON c.oid = indrelid
  WHERE indrelid = to_regclass($1) AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
    AND (relkind = 'p' OR NOT relhassubclass)`;

/** By its name, the server would refuse a view, which has none. */
const CTID_COLUMN = -1;

/**
 * The sizes of the table and its partitions, if it can be read by ranges of pages: all of it is in the server's own heap
 * files, the server has the TID range scan of version 14, and the user's rights are not just to some of the columns.
 */
export const HEAP_SIZES = `
  WITH RECURSIVE family (id) AS (
    SELECT CAST(to_regclass($1) AS oid)
    UNION SELECT inhrelid FROM pg_catalog.pg_inherits JOIN family ON inhparent = id
  )
  SELECT CAST(sum(pg_relation_size(id)) AS float8) AS total, CAST(max(pg_relation_size(id)) AS float8) AS largest,
    CAST(current_setting('block_size') AS integer) AS page
  FROM family JOIN pg_catalog.pg_class c ON c.oid = id LEFT JOIN pg_catalog.pg_am am ON am.oid = c.relam
  HAVING bool_and(relkind = 'p' OR amname IS NOT DISTINCT FROM 'heap')
    AND CAST(current_setting('server_version_num') AS integer) >= 140000
    AND has_column_privilege(to_regclass($1), CAST(${CTID_COLUMN} AS smallint), 'SELECT')`;

/** `$1` is an array of quoted names. LOCK TABLE takes only some kinds of table, and needs a right to all columns. */
export const LOCKABLE_TABLES = `
  SELECT name FROM unnest(CAST($1 AS text[])) AS name JOIN pg_catalog.pg_class c ON c.oid = to_regclass(name)
  WHERE relkind IN ('r', 'p', 'v') AND has_table_privilege(c.oid, 'SELECT')`;

/**
 * The tables that this transaction has read, and that are not what they were in its snapshot. The rows of `pg_class` are
 * those of the snapshot, while the functions tell how things are now.
 */
export const CHANGED_TABLES = `
  SELECT CAST(CAST(relation AS regclass) AS text) AS name
  FROM pg_catalog.pg_locks LEFT JOIN pg_catalog.pg_class c ON c.oid = relation
  WHERE locktype = 'relation' AND pid = pg_backend_pid() AND (c.oid IS NULL
    OR relkind IN ('r', 'm') AND relfilenode NOT IN (0, pg_relation_filenode(relation))
    OR relkind IN ('r', 'p', 'f') AND NOT relispartition AND pg_get_partition_constraintdef(relation) IS NOT NULL)`;
