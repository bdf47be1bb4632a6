import { describe, expect, test } from "vitest";
import { parseExpression, parseStatement, parseType } from "../../src/sql/parser.ts";
import { splitStatements } from "../../src/sql/script.ts";
import { formatType } from "../../src/types/sql-type.ts";
import { SAMPLES } from "./samples.ts";

describe.each(Object.entries(SAMPLES))("%s", (kind, samples) => {
  for (const [sql, tree] of samples) test(sql, () => expect(parseStatement(sql)).toMatchObject({ kind, ...tree }));
});

const unplaced = (sql) => JSON.stringify(parseExpression(sql), (key, value) => (key === "at" ? undefined : value));

test.each([
  ["a + b * c", "a + (b * c)"],
  ["a - b - c", "(a - b) - c"],
  ["a || b + c", "a || (b + c)"],
  ["-a[1]", "-(a[1])"],
  ["a OR b AND NOT c = d", "a OR (b AND (NOT (c = d)))"],
  ["a BETWEEN b AND c AND d", "(a BETWEEN b AND c) AND d"],
  ["a + b::bigint", "a + (b::int8)"],
  ["a != /* no */ b -- more", "a <> b"],
  ["$x$it's$x$", "'it''s'"],
  [String.raw`E'\x41\''`, String.raw`U&'\0041'''`],
])("%s reads as %s", (sql, same) => expect(unplaced(sql)).toBe(unplaced(same)));

test.each([
  ["int8", "bigint"],
  ["character varying(3)", "varchar(3)"],
  ["integer[]", "array(integer)"],
  ['row(userId date, "itemId" date)', "row(userid date, itemId date)"],
])("the type %s is %s", (sql, type) => expect(formatType(parseType(sql))).toBe(type));

describe("errors", () => {
  test.each([
    ["", "line 1:1: Expected a statement, but found the end of the statement"],
    ["SELECT 1 +", "line 1:11: Expected an expression"],
    ["SELECT a,\r\n  FROM t", "line 2:3: "],
    ["SELECT /* one\ntwo */ '😀' )", "line 2:12: "],
    ["\ufeffSELECT )", "line 1:8: "],
    ["SELECT 'open", "line 1:8: Unterminated string"],
    ["SELECT 1 /* open", "line 1:10: Unterminated comment"],
    ["SELECT `a`", "line 1:8: Names are quoted with double quotes"],
    ["SELECT 1a", "line 1:8: A name that starts with a digit"],
    ["SELECT 1; SELECT 2", "line 1:11: Expected one statement"],
    ["SELEC 1", "Did you mean 'SELECT'?"],
    ["SELECT a FORM t", /^line 1:10: 'FORM' is not a keyword.* Did you mean 'FROM'\?$/],
    ["SELECT a FROM t WHER (a = 1)", /^line 1:17: 'WHER' .* Did you mean 'WHERE'\?$/],
    ["SELECT a FROM t\nJION orders ON true", /^line 2:1: 'JION' .* Did you mean 'JOIN'\?$/],
    ["SELECT a FROM t x\nJION u ON true", /^line 2:1: .* Did you mean 'JOIN'\?$/],
    ["SELECT a FROM t JOIN u ON a = b\nJION v ON true", /^line 2:1: .* Did you mean 'JOIN'\?$/],
    ["SELECT a FROM t LEFT JION u ON true", /^line 1:22: .* Did you mean 'JOIN'\?$/],
    ["SELECT a FROM t ODER BY a", /^line 1:17: .* Did you mean 'ORDER'\?$/],
    ["SELECT count(*) orders FROM )", /^line 1:29: Expected .* but found '\)'$/],
    ["SELECT a FROM t WHERE a BETWEN 1 AND 2", "Did you mean 'BETWEEN'?"],
    ["CREATE TABEL t (a int)", "Did you mean 'TABLE'?"],
    ["SELECT CAST(a AS varchr)", "Did you mean 'varchar'?"],
    ["CREATE TABLE t (order int)", "this reserved word needs double quotes"],
    ["GRANT SELECT ON t TO u", "line 1:1: GRANT is not supported"],
    ["SELECT * FROM t MATCH_RECOGNIZE (PATTERN (a))", "line 1:17: MATCH_RECOGNIZE is not supported"],
    ["CREATE TRIGGER g BEFORE INSERT ON t", "CREATE TRIGGER is not supported"],
    ["SELECT json_value(j, 'lax $' PASSING 1 AS x)", "PASSING is not supported"],
  ])("%j", (sql, message) => expect(() => parseStatement(sql)).toThrow(message));

  test("a misplaced string, which may be a secret, is not repeated", () => {
    expect(() => parseStatement("SHOW TABLES 'secret'")).toThrow(/but found a string$/);
  });
});

describe("scripts", () => {
  const script = splitStatements("SELECT ';' -- ;\n;;\n  SELECT ) /* ; */; SELECT 'a;");

  test("are cut outside quotes and comments", () => {
    expect(script.statements.map(({ text }) => text)).toEqual(["SELECT ';'", "SELECT )"]);
    expect(script.rest).toBe("SELECT 'a;");
  });

  test("keep their own positions in errors", () => {
    const { text, at } = script.statements[1];
    expect(() => parseStatement(text, { origin: at })).toThrow("line 3:10: ");
  });
});
