/** Syntax that Trino, PostgreSQL or Redshift has and Skein refuses by name. Each phrase is a run of keywords. */

const phrases = (list: string): readonly string[] => list.split(/,\s*/);

/** Looked for wherever the grammar is stuck. */
export const UNSUPPORTED_CLAUSES = phrases(`MATCH_RECOGNIZE, MEASURES, FOR UPDATE, FOR SHARE, FOR NO KEY UPDATE,
  FOR KEY SHARE, COLLATE,
  WITHIN GROUP, OVERLAPS, REPEATABLE, EXCLUDE, PIVOT, UNPIVOT, CONNECT BY, WITH CHECK OPTION,
  AT LOCAL, VARIADIC`);

export const UNSUPPORTED_OPERATORS = ["^", "&", "|", "->"];

export const UNSUPPORTED_STATEMENTS = phrases(`GRANT, REVOKE, DENY, UNLOAD,
  CHECKPOINT, DECLARE, FETCH, MOVE, CLOSE, LISTEN, UNLISTEN, NOTIFY, DO,
  DISCARD, LOAD, IMPORT FOREIGN SCHEMA, REASSIGN OWNED, SECURITY LABEL`);

/** After CREATE, ALTER, DROP, COMMENT ON or SHOW CREATE. */
export const UNSUPPORTED_OBJECTS = phrases(`INDEX, UNIQUE INDEX, MATERIALIZED VIEW, RECURSIVE VIEW, FUNCTION, PROCEDURE,
  ROUTINE, AGGREGATE, OPERATOR, CAST, TRIGGER, RULE, SEQUENCE, TYPE, DOMAIN, EXTENSION, DATABASE, CATALOG, TABLESPACE,
  ROLE, USER, GROUP, POLICY, SERVER, STATISTICS, PUBLICATION, SUBSCRIPTION, COLLATION, EXTERNAL TABLE, EXTERNAL SCHEMA,
  FOREIGN TABLE, CONSTRAINT TRIGGER, EVENT TRIGGER, TEXT SEARCH, RESOURCE QUEUE, RESOURCE GROUP, DEFAULT PRIVILEGES, SYSTEM, SCHEMA`);

export const UNSUPPORTED_TABLE_OPTIONS = phrases("INHERITS");

/** After ALTER TABLE, ALTER VIEW or ALTER SCHEMA and a name. */
export const UNSUPPORTED_ALTERATIONS = phrases(`ALTER SORTKEY AUTO, ALTER CONSTRAINT,
  SET AUTHORIZATION, EXECUTE, SET SUBPARTITION TEMPLATE, EXPAND TABLE, INHERIT, NO INHERIT, APPEND FROM,
  ENABLE ROW LEVEL SECURITY, DISABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY, NO FORCE ROW LEVEL SECURITY,
  ENABLE TRIGGER, DISABLE TRIGGER, ENABLE RULE, DISABLE RULE, ENABLE ALWAYS, ENABLE REPLICA`);

export const UNSUPPORTED_SHOWS = phrases(`GRANTS, ROLES, CURRENT ROLES, ROLE GRANTS, ALL, TIME ZONE, TIMEZONE,
  TRANSACTION, SEARCH_PATH, SERVER_VERSION`);

export const UNSUPPORTED_SETTINGS = phrases("ROLE, PATH, SESSION AUTHORIZATION, TRANSACTION, LOCAL, CONSTRAINTS, ALL");

export const UNSUPPORTED_TYPES: ReadonlySet<string> = new Set(
  phrases(`geometry, geography, sphericalgeography, bingtile, point, line, polygon, box, circle, ipaddress, inet, cidr,
    macaddr, hyperloglog, p4hyperloglog, setdigest, qdigest, tdigest, timetz, serial, smallserial, bigserial, money,
    jsonpath, xml, bit, varbit, hstore, tsvector, tsquery, regprocedure, regoper, regoperator, regconfig,
    regdictionary, regcollation, aclitem, xid, tid, pg_lsn, int4range, int8range, numrange, daterange, tsrange,
    tstzrange, int4multirange, int8multirange, nummultirange, datemultirange, tsmultirange, tstzmultirange, lseg, path,
    macaddr8, citext`),
);
