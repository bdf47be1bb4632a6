import { expect, test } from "vitest";
import { csvLines } from "../../src/ui/results/csv.ts";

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
