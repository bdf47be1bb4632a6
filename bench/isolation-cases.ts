/** Statements at or past a stated limit, and ones that would run for ever. They read the table `ring`. */
import { MAX_CHAIN_LENGTH, MAX_STATEMENT_LENGTH } from "../src/sql/limits.ts";
import { each } from "./size-cases.ts";

export interface IsolationCase {
  readonly name: string;
  sql(): string;
}

/** As many items as the longest statement holds. */
function fillStatement(before: string, item: (index: number) => string, separator: string, after: string): string {
  const items: string[] = [];
  let length = before.length + after.length;
  for (let next = item(0); length + next.length <= MAX_STATEMENT_LENGTH; next = item(items.length)) {
    items.push(next);
    length += next.length + separator.length;
  }
  return before + items.join(separator) + after;
}

const chainedQueries = (count: number, first: string, next: (previous: string) => string): string =>
  `WITH w0 AS (${first}), ${each(count, ", ", (i) => `w${i + 1} AS (${next(`w${i}`)})`)}`;

export const ISOLATION_CASES: readonly IsolationCase[] = [
  {
    name: "200 CTEs that each read a value twice",
    sql: () =>
      `${chainedQueries(200, "SELECT k, CAST(next AS double) AS v FROM ring", (w) => `SELECT k, v + v * 0.01 AS v FROM ${w}`)}
       SELECT k, sum(v) FROM w200 GROUP BY k`,
  },
  {
    name: "40 correlated CTEs that each read the last twice",
    sql: () =>
      `SELECT (${chainedQueries(40, "SELECT next AS v", (w) => `SELECT v FROM ${w} UNION ALL SELECT v FROM ${w}`)}
       SELECT max(v) FROM w40) FROM ring`,
  },
  {
    name: "the longest chain of casts",
    sql: () => `SELECT max(k${each(MAX_CHAIN_LENGTH, "", (i) => (i % 2 ? "::bigint" : "::varchar"))}) FROM ring`,
  },
  {
    name: "the longest chain of joins",
    sql: () =>
      `SELECT count(*) FROM ring t0 ${each(MAX_CHAIN_LENGTH, " ", (i) => `JOIN ring t${i + 1} ON t${i}.next = t${i + 1}.k`)}`,
  },
  {
    name: "80 tables joined on one key",
    sql: () => `SELECT count(*) FROM ring t0 ${each(79, " ", (i) => `JOIN ring t${i + 1} ON t0.k = t${i + 1}.k`)}`,
  },
  { name: "16 MB of IN items", sql: () => fillStatement("SELECT count(*) FROM ring WHERE k IN (", String, ",", ")") },
  {
    name: "16 MB of INSERT",
    sql: () =>
      fillStatement("INSERT INTO events VALUES ", (i) => `(${i}, 'tag ${i % 97}', '2024-01-01 10:00:00')`, ", ", ""),
  },
  {
    name: "16 MB of ORs",
    sql: () => fillStatement("SELECT count(*) FROM ring WHERE ", (i) => `(k = ${i} AND next > ${i})`, " OR ", ""),
  },
  { name: "16 MB of columns", sql: () => fillStatement("SELECT ", (i) => `k + ${i}`, ", ", " FROM ring") },
  { name: "a text of 16 MB", sql: () => fillStatement("SELECT length('", () => "x".repeat(1000), "", "')") },
  {
    name: "2,000 aggregates in a UNION ALL",
    sql: () => each(2000, " UNION ALL ", (i) => `SELECT count(*) FROM ring WHERE next <> ${i}`),
  },
  {
    name: "2,048 grouping sets",
    sql: () => `SELECT count(*) FROM ring GROUP BY CUBE (${each(11, ", ", (i) => `k % ${i + 2}`)})`,
  },
  {
    name: "an exact percentile of 80M rows",
    sql: () => "SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY n) FROM generate_series(1, 80000000) t (n)",
  },
  {
    name: "a cross join that never ends",
    sql: () => `SELECT max(${each(8, " + ", (i) => `t${i}.k`)}) FROM ${each(8, ", ", (i) => `ring t${i}`)}`,
  },
  {
    name: "a regular expression that backtracks",
    sql: () => "SELECT count(*) FROM ring WHERE regexp_like(rpad('a', 60 + k, 'a') || '!', '^(?=a)(a+)+\\1$')",
  },
];
