/** Statements as large as programs generate them, at any size, each with its answer. */
export interface SizeCase {
  readonly name: string;
  readonly fullSize: number;
  /** Statements to run first. */
  setup?(size: number): string[];
  sql(size: number): string;
  /** Its only row. */
  answer(size: number): readonly number[];
}

const ROWS = 100;

const range = (count: number): number[] => Array.from({ length: count }, (_, index) => index);

export const each = (count: number, separator: string, text: (index: number) => string): string =>
  range(count).map(text).join(separator);

const sumBelow = (count: number): number => (count * (count - 1)) / 2;

/** `k` counts from 0, and `next` is the following `k`, round in a ring. */
export const SIZE_TABLES = [
  "CREATE TABLE ring (k integer, next integer) DISTRIBUTED BY (k)",
  `INSERT INTO ring VALUES ${each(ROWS, ", ", (k) => `(${k}, ${(k + 1) % ROWS})`)}`,
];

export const SIZE_CASES: readonly SizeCase[] = [
  {
    name: "tables joined in a chain",
    fullSize: 64,
    sql: (n) =>
      `SELECT count(*), max(t${n - 1}.k) FROM ring t0 ${each(n - 1, " ", (i) => `JOIN ring t${i + 1} ON t${i}.next = t${i + 1}.k`)} WHERE t0.k < 10`,
    answer: (n) => [10, n + 8],
  },
  {
    name: "tables joined on one key",
    fullSize: 64,
    sql: (n) =>
      `SELECT count(*), sum(t${n - 1}.next) FROM ${each(n, ", ", (i) => `ring t${i}`)} WHERE ${each(n - 1, " AND ", (i) => `t0.k = t${i + 1}.k`)}`,
    answer: () => [ROWS, sumBelow(ROWS)],
  },
  {
    name: "items of IN",
    fullSize: 10_000,
    sql: (n) => `SELECT count(*) FROM ring WHERE k IN (${each(n, ", ", (i) => String(2 * i))})`,
    answer: () => [ROWS / 2],
  },
  {
    name: "ORs",
    fullSize: 1000,
    sql: (n) => `SELECT count(*) FROM ring WHERE ${each(n, " OR ", (i) => `(k = ${2 * i} AND next > ${i})`)}`,
    answer: () => [ROWS / 2],
  },
  {
    name: "UNION ALL branches",
    fullSize: 500,
    sql: (n) =>
      `SELECT count(*), sum(b) FROM (${each(n, " UNION ALL ", (i) => `SELECT ${i} AS b FROM ring WHERE next = ${i % ROWS}`)})`,
    answer: (n) => [n, sumBelow(n)],
  },
  {
    name: "UNION ALL of aggregates",
    fullSize: 500,
    sql: (n) =>
      `SELECT count(*), sum(c) FROM (${each(n, " UNION ALL ", (i) => `SELECT count(*) + ${i} AS c FROM ring WHERE next <> ${i % ROWS}`)})`,
    answer: (n) => [n, n * (ROWS - 1) + sumBelow(n)],
  },
  {
    name: "computed columns",
    fullSize: 2000,
    sql: (n) =>
      `SELECT * FROM (SELECT ${each(n, ", ", (i) => `k + ${i} AS c${i}`)} FROM ring) ORDER BY c0 DESC LIMIT 1`,
    answer: (n) => range(n).map((i) => ROWS - 1 + i),
  },
  {
    name: "stored columns, aggregated",
    fullSize: 2000,
    setup: (n) => [`CREATE TABLE wide${n} AS SELECT ${each(n, ", ", (i) => `k + ${i} AS c${i}`)} FROM ring`],
    sql: (n) => `SELECT ${each(n, ", ", (i) => `min(c${i})`)} FROM wide${n}`,
    answer: range,
  },
  {
    name: "rows of VALUES",
    fullSize: 100_000,
    sql: (n) =>
      `SELECT count(*), sum(id), count(DISTINCT tag) FROM (VALUES ${each(n, ", ", (i) => `(${i}, ${i % ROWS}, 'tag ${i % 7}')`)}) v(id, r, tag) JOIN ring ON r = k`,
    answer: (n) => [n, sumBelow(n), 7],
  },
  {
    name: "chained CTEs",
    fullSize: 200,
    sql: (n) =>
      `WITH w0 AS (SELECT k FROM ring), ${each(n, ", ", (i) => `w${i + 1} AS (SELECT k + 1 AS k FROM w${i} WHERE k >= ${i})`)} SELECT count(*), min(k) FROM w${n}`,
    answer: (n) => [ROWS, n],
  },
];
