/** Queries on TPC-H's tables, one for each kind of operator and expression, that a server can be given whole. */
export const WHOLE_QUERIES = [
  "SELECT n_name, r_name FROM nation JOIN region ON n_regionkey = r_regionkey WHERE r_name LIKE 'A%' ORDER BY 1 DESC OFFSET 1 LIMIT 4",
  "SELECT 1 FROM (SELECT count(*) FROM nation GROUP BY n_regionkey)",
  "SELECT n_name, r_name FROM nation FULL JOIN region ON n_nationkey = r_regionkey + 22",
  "SELECT n_name FROM nation WHERE n_nationkey NOT IN (SELECT nullif(r_regionkey, 9) FROM region)",
  "SELECT n_name FROM nation JOIN region ON nullif(n_nationkey, 0) IS NOT DISTINCT FROM nullif(r_regionkey, r_regionkey)",
  "SELECT r_name, EXISTS (SELECT 1 FROM nation WHERE n_regionkey = r_regionkey AND n_name < r_name) FROM region",
  "SELECT r_name, (SELECT n_name FROM nation WHERE n_nationkey = r_regionkey) FROM region",
  "WITH c AS (SELECT n_regionkey k, sum(n_nationkey) s FROM nation GROUP BY 1) SELECT k FROM c WHERE s = (SELECT max(s) FROM c)",
  "SELECT n_regionkey, count(DISTINCT n_name) FILTER (WHERE n_nationkey > 3), array_agg(n_name ORDER BY n_name) FROM nation GROUP BY ROLLUP (n_regionkey)",
  "SELECT rank() OVER (PARTITION BY n_regionkey ORDER BY n_name), sum(n_nationkey) OVER (ORDER BY n_name ROWS 2 PRECEDING) FROM nation",
  "SELECT n_name FROM nation UNION SELECT r_name FROM region EXCEPT SELECT * FROM (VALUES 'ASIA', 'PERU')",
  "SELECT word, place FROM region CROSS JOIN UNNEST(split(r_name, ' ')) WITH ORDINALITY u (word, place)",
  "SELECT a, b FROM region CROSS JOIN UNNEST(ARRAY[ROW(r_regionkey, r_name)]) u (a, b)",
  "SELECT transform(ARRAY[1, 2], x -> x * r_regionkey)[2], ROW(r_name, 1.50)[1], try(1 / r_regionkey), r_name || '''\\' FROM region",
  `SELECT o_orderdate + INTERVAL '1' MONTH - INTERVAL '2' DAY, year(o_orderdate), CAST(o_orderdate AS timestamp with time zone)
    FROM orders WHERE o_orderkey < 5 AND o_orderdate < now()`,
];

/** A value of each type, and a row of NULLs. `p` is the second 02:30 of its day. */
export const KINDS = `SELECT true a, TINYINT '-128' b, -9223372036854775807 c, REAL '0.1' d, ARRAY[nan(), -infinity(), 4.9e-324, -0e0] e,
  CAST('-0.12345678901234567890' AS decimal(38,20)) f, 'a' || chr(10) || '\\n"''😀' g, CAST('x' AS char(3)) j, X'005CFF' k,
  DATE '0001-01-01' m, TIME '23:59:59.999999' n, TIMESTAMP '2024-03-31 02:30:00.000001' o,
  TIMESTAMP '2024-10-27 01:30:00.000 UTC' AT TIME ZONE 'Europe/Oslo' p, JSON '{"a":[1,"null"]}' q,
  UUID '12151fd2-7586-11e9-8f9e-2a86e4085a59' r, MAP(ARRAY[1, 2], ARRAY[ARRAY['[', NULL], NULL]) s,
  CAST(ROW(1, ROW('null', X'00')) AS row("order" bigint, "b c" row(x varchar, y varbinary))) t
  UNION ALL SELECT ${Array(17).fill("NULL")}`;
