import { expect, test } from "vitest";
import { parsePostgresStatement } from "../../src/sql/parser.ts";
import { mayWrite } from "../../src/sql/statement-traits.ts";

test.each([
  ["INSERT INTO t VALUES 1", true],
  ["COPY t FROM STDIN", true],
  ["COMMENT ON TABLE t IS NULL", true],
  ["EXECUTE IMMEDIATE 'DELETE FROM t'", true],
  ["EXPLAIN ANALYZE DELETE FROM t", true],
  ["EXPLAIN DELETE FROM t", false],
  ["EXPLAIN ANALYZE SELECT 1", false],
  ["PREPARE p FROM DELETE FROM t", false],
  ["COPY t TO STDOUT", false],
  ["SHOW CREATE TABLE t", false],
])("whether %s may write: %s", async (sql, expected) => {
  expect(mayWrite(await parsePostgresStatement(sql))).toBe(expected);
});
