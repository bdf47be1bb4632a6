import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { engineOnFiles } from "../support/files.ts";

const { query, save, read, write, contents } = await engineOnFiles();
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
  ['{"a": 1, "A": 2}\n', "a record has both the keys 'a' and 'A'"],
  ['{"a": 9007199254740993}\n{"a": 0.5}', /t\d+\.jsonl: .*holds 9007199254740993, which does not fit double/],
  ['{"a": [{"b": [1.5, -18446744073709551617]}]}', "holds -18446744073709551617, which does not fit double"],
  ["[]", "it is empty"],
])("%j is refused", (content, message) => expect(read(content, JSONL)).rejects.toThrow(message));

test("each integer column gets the narrowest type that keeps its digits", async () => {
  const [widest, tooWide] = ["9".repeat(38), `1${"0".repeat(37)}1`];
  const table = save(
    `{"a": 9223372036854775807, "b": 9223372036854775808, "c": [1, -${widest}], "d": ${tooWide}, "e": 0.5, "s": ":${tooWide},"}
     {"a": -9223372036854775808, "b": -1, "d": 1, "e": 123456789012345680000}`,
    JSONL,
  );
  const { types } = await query(`SELECT * FROM ${table}`);
  expect(types).toEqual(["bigint", "decimal(38,0)", "array(decimal(38,0))", "json", "double", "varchar"]);
  expect((await query(`SELECT CAST(a AS varchar), b, c, d, e FROM ${table} ORDER BY a`)).rows).toEqual([
    ["-9223372036854775808", "-1", null, "1", 123456789012345680000],
    ["9223372036854775807", "9223372036854775808", ["1", `-${widest}`], tooWide, 0.5],
  ]);
});

test("a key in two letter cases blocks only its own column, and only within one record", async () => {
  const table = save('{"id": 1, "a": 1, "A": 2}', JSONL);
  expect((await query(`SELECT id FROM ${table}`)).rows).toEqual([[1]]);
});

test.each([
  ["at the top", '{"a": 1, "b": "x", "a": 2}', [2, "x"]],
  ["with spaces", '{"a" : 1, "a" : 2}', [2]],
  ["as null", '{"a": 1, "a": null, "b": {"c": [1], "c": null}}', [null, [null]]],
  [
    "in an array",
    '{"o": [{"k": "x", "k": "y"}, null, {}], "j": [1, "x", null]}',
    [
      [["y"], null, [null]],
      ["1", '"x"', null],
    ],
  ],
])("of a key that is repeated %s, the last value counts", async (_, content, row) => {
  expect((await read(content, JSONL)).rows).toEqual([row]);
});

test("an empty key is named by its place", async () => {
  expect(await read('{"": 1, "json": 2}', JSONL)).toEqual({ columns: ["_col0 bigint", "json bigint"], rows: [[1, 2]] });
});

test.each([
  [['"v": {}', '"v": {"plan": "pro"}'], "row(plan varchar)", [[null], ["pro"]]],
  [
    ['"v": [{}]', '"v": [{"a": {}}]', '"v": [{"a": {"b": 1}}]'],
    "array(row(a row(b bigint)))",
    [[[null]], [[[null]]], [[[1]]]],
  ],
  [['"v": {}', '"v": 1'], "json", ["{}", "1"]],
  [['"v": [{}, 1]', '"v": [{"a": 1}]'], "array(json)", [["{}", "1"], ['{"a":1}']]],
  [['"v": {"a": 1}', '"v": {"b": 2}', '"v": "x"'], "json", ['{"a":1}', '{"b":2}', '"x"']],
  [['"v": {"Id": 1}', '"V": {"ID": 2}', '"v": null'], "row(id bigint)", [[1], [2], null]],
  [['"v": 9007199254740992', '"v": 0.5'], "double", [9007199254740992, 0.5]],
])("%j read the same from one file and from several", async (members, type, values) => {
  const records = members.map((member, id) => `{"id": ${id}, ${member}}`);
  const whole = save(records.join("\n"), JSONL);
  for (const [place, record] of records.entries()) write(`parts/${whole}/day=${place}/part.jsonl`, record);
  const rows = values.map((value, id) => [id, value]);
  expect(await contents(whole)).toEqual({ columns: ["id bigint", `v ${type}`], rows });
  expect(await contents(`(SELECT id, v FROM parts.${whole} WHERE day = id)`)).toEqual(await contents(whole));
});
