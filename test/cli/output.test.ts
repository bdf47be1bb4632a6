import fc from "fast-check";
import { expect, test } from "vitest";
import { createFormatter } from "../../src/cli/output/formats.ts";
import { describeError } from "../../src/client/error-text.ts";
import { escapeControls, widthOf, wrap } from "../../src/client/terminal-text.ts";
import { SkeinError } from "../../src/types/errors.ts";
import { jsonItems } from "../../src/types/json-text.ts";

const columnsOf = (...specs) => specs.map((spec) => ({ name: spec.split(" ")[0], type: spec.split(" ")[1] }));
const anyText = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ unit: fc.constantFrom(...'"\\,[]{}\n 日\x1b\x9b') }),
);

function format(name, columns, rows, width?) {
  const formatter = createFormatter(name, columns, width);
  return formatter.add(rows.map((row) => (typeof row === "string" ? row : JSON.stringify(row)))) + formatter.end();
}

test("an array is cut into the text of its elements", () => {
  fc.assert(
    fc.property(fc.array(fc.oneof(fc.jsonValue(), anyText)), (values) => {
      expect(jsonItems(JSON.stringify(values))).toEqual(values.map((value) => JSON.stringify(value)));
    }),
    { seed: 1 },
  );
});

test("CSV and TSV tell NULL from an empty string, and keep each value in its field", () => {
  const columns = columnsOf("a,b varchar", "c varchar");
  const rows = [
    [null, ""],
    ['say "hi"', "x\ty\nz\\N"],
  ];
  expect(format("csv", columns, rows)).toBe('"a,b",c\n,""\n"say ""hi""","x\ty\nz\\N"\n');
  expect(format("tsv", columns, rows)).toBe('a,b\tc\n\\N\t\nsay "hi"\tx\\ty\\nz\\\\N\n');
  expect(format("csv", columns, [])).toBe('"a,b",c\n');
});

test("JSON keeps every digit, and every column of a repeated name", () => {
  const columns = columnsOf("a bigint", "a array(bigint)", "a_2 varchar");
  expect(format("json", columns, ['[9007199254740993,[9007199254740995],"x"]'])).toBe(
    '{"a":9007199254740993,"a_3":[9007199254740995],"a_2":"x"}\n',
  );
});

test("a table aligns numbers, wide characters and values of several lines", () => {
  const rows = [
    ["日本", 1],
    ["two\nlines", 250],
    [null, null],
  ];
  expect(format("table", columnsOf("name varchar", "n integer"), rows).split("\n")).toEqual([
    " name  |    n",
    "-------+------",
    " 日本  |    1",
    " two   |  250",
    " lines |",
    " NULL  | NULL",
    "(3 rows)",
    "",
  ]);
});

test("a table that is too wide wraps its text, or else shows records", () => {
  const row = [1, "the quick brown fox jumps over the lazy dog"];
  expect(format("table", columnsOf("n integer", "text varchar"), [row], 32)).toContain(
    " 1 | the quick brown fox jumps\n   | over the lazy dog\n",
  );
  expect(format("table", columnsOf("n integer", "text varchar"), [[1, "a".repeat(30)]], 24)).toBe(
    `-[ row 1 ]--------------\n n    | 1\n text | ${"a".repeat(16)}\n      | ${"a".repeat(14)}\n(1 row)\n`,
  );
});

test("a table stays within the terminal, and holds no control character", () => {
  const columns = columnsOf("a varchar", "b varchar", "c varchar");
  fc.assert(
    fc.property(fc.array(fc.tuple(anyText, anyText, anyText)), fc.integer({ min: 20, max: 100 }), (rows, width) => {
      for (const line of format("table", columns, rows, width).split("\n")) {
        expect(widthOf(line)).toBeLessThanOrEqual(width);
        expect(line).not.toMatch(/\p{Cc}/u);
      }
    }),
    { seed: 1 },
  );
});

test("wrapping loses nothing, and escaping leaves JSON what it was", () => {
  fc.assert(
    fc.property(anyText, fc.integer({ min: 1, max: 9 }), (text, width) => {
      expect(wrap(text, width).join("")).toBe(text);
      expect(JSON.parse(escapeControls(JSON.stringify(text)))).toBe(text);
    }),
    { seed: 1 },
  );
});

test("a long table starts before its last row has arrived", () => {
  const table = createFormatter("table", columnsOf("n integer"));
  expect(table.add(Array(1000).fill("[1]"))).toMatch(/^ n\n---\n 1\n/);
  expect(table.add(["[100]"]) + table.end()).toBe("\n   n\n-----\n 100\n(1001 rows)\n");
});

test("the caret stands under the place of an error", () => {
  const errorAt = (line, column) => new SkeinError("SYNTAX_ERROR", "Bad \x1b[2J", { line, column });
  expect(describeError(errorAt(2, 7), { file: "a.sql", text: "SELECT\n\t'日本' ?" })).toBe(
    "Error: a.sql: line 2:7: Bad \\u001b[2J\n   '日本' ?\n          ^\n",
  );
  const [, line, caret] = describeError(errorAt(1, 501), { text: `${"a".repeat(500)}?${"b".repeat(500)}` }).split("\n");
  expect(line.length).toBeLessThan(120);
  expect(line[caret.indexOf("^")]).toBe("?");
});
