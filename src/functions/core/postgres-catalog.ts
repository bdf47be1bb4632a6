/** What PostgreSQL's clients call in their queries on `pg_catalog`. Those that read it are subqueries, in the grammar. */
import { formatPostgresType, POSTGRES_TYPES } from "../../types/postgres-types.ts";
import { type ScalarFunction, scalar } from "../definition.ts";
import { scriptFunction } from "../script-function.ts";

const formatType = scriptFunction("format_type", ["bigint", "bigint"], "varchar", (oid, modifier) => {
  const type = POSTGRES_TYPES.get(Number(oid));
  return type ? formatPostgresType(type, Number(modifier)) : "???";
});

const SIZE_UNITS = ["bytes", "kB", "MB", "GB", "TB", "PB"];

/** A unit is used until there are 10,240 of it. */
function prettySize(bytes: string): string {
  const steps = SIZE_UNITS.map((unit, power) => {
    const count = `CAST(round(${bytes} / ${1024 ** power}) AS BIGINT)`;
    return `WHEN abs(${count}) < 10240 THEN ${count} || ' ${unit}'`;
  });
  return `CASE ${steps.join(" ")} END`;
}

export const POSTGRES_CATALOG_FUNCTIONS: readonly ScalarFunction[] = [
  scalar(
    "format_type(bigint, bigint): varchar",
    "The name of the PostgreSQL type with this OID and modifier",
    (_, oid, modifier) => formatType(oid, `coalesce(${modifier}, -1)`),
    { calledOnNull: true, javascript: true },
  ),
  ...["", ", boolean"].map((pretty) =>
    scalar(
      `pg_get_expr(varchar, bigint${pretty}): varchar`,
      "The SQL of an expression in pg_catalog, which keeps it as SQL",
      (_, expression) => expression.sql,
    ),
  ),
  scalar(
    "pg_encoding_to_char(bigint): varchar",
    "UTF8 for 6, the number of Skein's only encoding",
    (_, number) => `CASE WHEN ${number} = 6 THEN 'UTF8' WHEN ${number} <> 6 THEN '' END`,
  ),
  scalar(
    "pg_relation_is_publishable(any): boolean",
    "False: Skein has no logical replication",
    (_, table) => `CASE WHEN ${table} IS NOT NULL THEN FALSE END`,
  ),
  scalar("pg_size_pretty(bigint): varchar", "A number of bytes in a fitting unit", (_, bytes) => prettySize(bytes.sql)),
  scalar(
    "$json_texts(varchar): array(varchar)",
    "The elements of a JSON array that is known to be well formed, as text",
    (_, json) => `from_json(${json}, '["VARCHAR"]')`,
    { mayFail: true },
  ),
];
