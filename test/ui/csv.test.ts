import { expect, test } from "vitest";
import { csvLines, tabSeparated } from "../../src/ui/results/csv.ts";

test.each([
  [null, ""],
  ["", '""'],
  ["-12.50", "-12.50"],
  ['say "a",\nb', '"say ""a"",\nb"'],
  ["a;=1", '"a;=1"'],
  ["=1+1", `"'=1+1"`],
  [" +A1", `"' +A1"`],
  ["-1+A1", `"'-1+A1"`],
  ["\tx", `"'\tx"`],
  [[1, "a"], '"[1,""a""]"'],
])("%j is written %s", (value, expected) => {
  const [, line] = csvLines([{ name: "x", type: "varchar" }], [JSON.stringify([value])]);
  expect(line).toBe(`${expected}\r\n`);
});

test("copied cells keep their rows and columns, and one alone is not changed", () => {
  expect(
    tabSeparated([
      ["a\tb", 'c"'],
      ["=1", null],
      ["-1", "x\ny"],
    ]),
  ).toBe(`"a\tb"\t"c"""\n'=1\t\n-1\t"x\ny"`);
  expect(tabSeparated([["=a\tb"]])).toBe("=a\tb");
});
