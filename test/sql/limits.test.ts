import { describe, expect, test } from "vitest";
import {
  MAX_CHAIN_LENGTH,
  MAX_NESTING_DEPTH,
  MAX_NUMBER_LENGTH,
  MAX_PARAMETER_NUMBER,
  MAX_STATEMENT_LENGTH,
} from "../../src/sql/limits.ts";
import { parseStatement } from "../../src/sql/parser.ts";

const FAR_TOO_MANY = 100_000;

const tooLarge = (limit) =>
  expect.objectContaining({
    errorName: "QUERY_TEXT_TOO_LARGE",
    message: expect.stringMatching(`^line 1:.* ${limit}\\b`),
  });

describe.each([
  ["SELECT ", "(", "1", ")"],
  ["SELECT ", "f(", "1", ")"],
  ["SELECT ", "ARRAY[", "1", "]"],
  ["SELECT ", "NOT ", "a", ""],
  ["SELECT ", "- ", "a", ""],
  ["SELECT ", "CASE WHEN a THEN ", "1", " END"],
  ["SELECT f(", "x -> ", "1", "", ")"],
  ["SELECT ", "(SELECT ", "1", ")"],
  ["SELECT ", "json_array(", "1", ")"],
  ["SELECT a::", "array(", "date", ")"],
  ["SELECT a::", "array<", "date", " >"],
  ["SELECT * FROM ", "(", "t", ")"],
  ["SELECT * FROM ", "(SELECT * FROM ", "t", ")"],
  ["SELECT * FROM t", " JOIN t", "", " ON a"],
  ["", "(", "SELECT 1", ")"],
  ["", "WITH w AS (", "SELECT 1", ") TABLE w"],
  ["", "EXPLAIN ", "SELECT 1", ""],
])("nesting of %s%s", (start, open, inner, close, end = "") => {
  const parse = (depth) => parseStatement(start + open.repeat(depth) + inner + close.repeat(depth) + end);
  test("is read up to the limit", () => expect(() => parse(MAX_NESTING_DEPTH - 1)).not.toThrow());
  test("is refused past it", () => expect(() => parse(FAR_TOO_MANY)).toThrow(tooLarge(MAX_NESTING_DEPTH)));
});

describe.each([
  ["SELECT a", " + a"],
  ["SELECT a", " || a"],
  ["SELECT a", "[1]"],
  ["SELECT f()", ".b"],
  ["SELECT a", "::date"],
  ["SELECT CAST(a AS date", "[]", ")"],
  ["SELECT a", " AT TIME ZONE 'UTC'"],
  ["SELECT * FROM t", " CROSS JOIN t"],
  ["SELECT * FROM t", ", t"],
])("a chain of %s%s", (start, link, end = "") => {
  const parse = (length) => parseStatement(start + link.repeat(length) + end);
  test("is read up to the limit", () => expect(() => parse(MAX_CHAIN_LENGTH)).not.toThrow());
  test("is refused past it", () => expect(() => parse(MAX_CHAIN_LENGTH + 1)).toThrow(tooLarge(MAX_CHAIN_LENGTH)));
});

test("chains inside one another count together", () => {
  const chain = " + a".repeat(MAX_CHAIN_LENGTH * 0.6);
  expect(() => parseStatement(`SELECT (a${chain})${chain}`)).toThrow(tooLarge(MAX_CHAIN_LENGTH));
});

test("set operations that take turns are a chain", () => {
  const sql = `SELECT 1${" UNION SELECT 1 EXCEPT SELECT 1".repeat(MAX_CHAIN_LENGTH)}`;
  expect(() => parseStatement(sql)).toThrow(tooLarge(MAX_CHAIN_LENGTH));
});

test.each([
  ["SELECT a", ", a", ""],
  ["SELECT a", " OR a", ""],
  ["SELECT a IN (1", ", 1", ")"],
  ["SELECT CASE", " WHEN a THEN 1", " END"],
  ["SELECT 1", " UNION ALL SELECT 1", ""],
  ["VALUES (1, 'a')", ", (1, 'a')", ""],
])("the list %s%s has no limit", (start, item, end) => {
  expect(parseStatement(start + item.repeat(20 * MAX_CHAIN_LENGTH) + end).kind).toBe("query");
});

test("a statement, a number and a parameter's number have limits", () => {
  expect(() => parseStatement("SELECT 1".padEnd(MAX_STATEMENT_LENGTH + 1))).toThrow(tooLarge(MAX_STATEMENT_LENGTH));
  expect(() => parseStatement(`SELECT ${"1".repeat(MAX_NUMBER_LENGTH + 1)}`)).toThrow(`${MAX_NUMBER_LENGTH}`);
  expect(() => parseStatement(`SELECT $${MAX_PARAMETER_NUMBER + 1}`)).toThrow(`${MAX_PARAMETER_NUMBER}`);
});
