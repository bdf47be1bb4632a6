import { Text } from "@codemirror/state";
import { expect, test } from "vitest";
import { contextAt } from "../../src/ui/editor/mentions.ts";
import { isQuery, offsetAt, statementAt } from "../../src/ui/editor/statements.ts";

const docOf = (text) => Text.of(text.split("\n"));

test.each([
  ["a|; b", "a"],
  ["a;| b", "a"],
  ["a; |b", "b"],
  ["a;\n|  b", "b"],
  ["a\n|\nb; c", "a\n\nb"],
  ["'😀;😀';|b", "b"],
  ["a;\n|\nb", undefined],
  ["a;\n-- c|\nb", undefined],
  ["a;\nb\n\n|", undefined],
])("the statement at the cursor of %j", (text, expected) => {
  expect(statementAt(docOf(text.replace("|", "")), text.indexOf("|"), "trino")?.text).toBe(expected);
});

test("a column counts characters", () => {
  expect(offsetAt(docOf("a\n'😀' b"), { line: 2, column: 5 })).toBe(7);
});

test("completion reads the names of the cursor's statement alone", () => {
  const text = 'TABLE before; SELECT s."T". FROM c.s."T" AS x, U y; TABLE after';
  const { qualifier, mentions } = contextAt(text, text.indexOf(" FROM"), "trino");
  expect(qualifier).toEqual(["s", "T"]);
  expect(mentions.filter(({ alias }) => alias)).toEqual([
    { parts: ["c", "s", "T"], alias: "x" },
    { parts: ["u"], alias: "y" },
  ]);
  expect(mentions.flatMap(({ parts }) => parts).join()).not.toMatch(/before|after/);
});

test("only a query may be run twice in a moment", () => {
  const queries = ["SELECT now(), updated FROM t", "(select 1)", "WITH a AS (TABLE t) TABLE a", "SHOW TABLES"];
  const writes = [
    "INSERT INTO t VALUES (1) RETURNING *",
    "WITH a AS (DELETE FROM t RETURNING *) TABLE a",
    "SELECT 1 INTO t",
    "EXPLAIN ANALYZE CREATE TABLE t AS SELECT 1",
    "EXECUTE p",
  ];
  expect([...queries, ...writes].filter(isQuery)).toEqual(queries);
});
