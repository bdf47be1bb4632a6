import { expect, test } from "vitest";
import { inputsOf, isComplete } from "../../src/cli/input.ts";

const outline = (script) =>
  [...inputsOf(script)].map(({ kind, text, at }) => `${kind} ${at.line}:${at.column} ${text}`);

test("a script is cut into statements and commands, each with its place", () => {
  expect(outline("-- note\nSELECT 1; SELECT\n  2;\n \\d t\nSELECT ';\n\\q'; SELECT 3\n")).toEqual([
    "sql 2:1 SELECT 1",
    "sql 2:11 SELECT\n  2",
    "command 4:1 \\d t",
    "sql 5:1 SELECT ';\n\\q'",
    "sql 6:6 SELECT 3",
  ]);
});

test("comments alone are no statement", () => {
  expect(outline("/* a;\nb */\n\\q\n;\n-- end")).toEqual(["command 3:1 \\q"]);
});

test.each([
  ["", true],
  ["\\dt", true],
  ["SELECT 1", false],
  ["SELECT\n1; -- one\n-- done", true],
  ["SELECT ';\n;", false],
  ["SELECT 1;\nSELECT 2", false],
])("whether the shell runs %j at Enter is %s", (text, expected) => {
  expect(isComplete(text.split("\n"))).toBe(expected);
});
