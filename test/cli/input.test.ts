import { expect, test } from "vitest";
import { inputsOf } from "../../src/cli/input.ts";
import { oneLine } from "../../src/cli/shell/history.ts";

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

test("a statement of several lines is remembered as one that means the same", () => {
  expect(oneLine("SELECT 'a  b', -- first\n  t.x\nFROM t;")).toBe("SELECT 'a  b', t.x FROM t;");
});
