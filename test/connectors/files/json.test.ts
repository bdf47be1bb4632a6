import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { engineOnFiles } from "../../support/files.ts";

const { query, save, read } = await engineOnFiles();
const JSONL = { extension: "jsonl" };

const RECORDS = [
  { Id: 1, zip: "01234", price: 2, tags: ["a"], home: { City: "Köln" }, "it's": null },
  { Id: -2, zip: "2024-01-01", price: 2.5, tags: [], home: null },
];
const LINES = RECORDS.map((record) => JSON.stringify(record));

test.each([
  ["lines", LINES.join("\n")],
  ["a byte order mark, CRLF and blank lines", `\uFEFF${LINES.join("\r\n  \r\n")}\r\n\r\n`],
  ["an array", JSON.stringify(RECORDS, null, 2), "json"],
  ["an array behind a byte order mark", `\uFEFF${JSON.stringify(RECORDS)}`, "json"],
  ["indented objects", RECORDS.map((record) => JSON.stringify(record, null, 2)).join("\n"), "json"],
  ["gzip", gzipSync(LINES.join("\n")), "ndjson.gz"],
])("%s", async (_, content, extension = "jsonl") => {
  expect(await read(content, { extension })).toEqual({
    columns: [
      "id bigint",
      "zip varchar",
      "price double",
      "tags array(varchar)",
      "home row(city varchar)",
      "it's varchar",
    ],
    rows: [
      [-2, "2024-01-01", 2.5, [], null, null],
      [1, "01234", 2, ["a"], ["Köln"], null],
    ],
  });
});

test("a key or a type that first comes in the last record counts", async () => {
  const table = save(`${'{"n": 1, "v": 1}\n'.repeat(50_000)}{"n": 0.5, "v": "x", "late": true}`, JSONL);
  const { types, rows } = await query(`SELECT n, v, late FROM ${table} WHERE n < 1`);
  expect([types, rows]).toEqual([["double", "json", "boolean"], [[0.5, '"x"', true]]]);
});

test("large integers stay exact, and objects that are no rows stay JSON", async () => {
  expect(await read('{"n": 18446744073709551615, "o": {"a": 1, "A": 2}, "e": {}}', JSONL)).toEqual({
    columns: ["n decimal(38,0)", "o json", "e json"],
    rows: [["18446744073709551615", '{"a":1,"A":2}', "{}"]],
  });
});

test.each([
  ['{"a": 1}\n{"a": 2}\n{"a": x}\n', /t\d+\.jsonl: record 3 is not valid JSON/],
  ['{"a": 1}\n{"a":', "record 2 is not valid JSON"],
  ['{"a": 1}\n2\n', "must be JSON objects"],
  ['{"a": 1}\n null\n', "must be JSON objects"],
  ['{"a": 1}\n{"A": 2}\n', "'A' is also written in another letter case"],
  ['{"a": 1, "a": 2}\n', /t\d+\.jsonl: .*duplicate key/i],
  ["[]", "it is empty"],
])("%j is refused", (content, message) => expect(read(content, JSONL)).rejects.toThrow(message));
