import { Text } from "@codemirror/state";
import { expect, test } from "vitest";
import { contextAt } from "../../src/ui/editor/mentions.ts";
import { offsetAt, statementAt } from "../../src/ui/editor/statements.ts";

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
