import { DuckDBInstance } from "@duckdb/node-api";
import { expect, test } from "vitest";
import { textColumn } from "../../src/kernel/text-column.ts";

test.each([
  "repeat('a', i % 30) || i",
  "repeat('é😀', i % 7)",
  "CASE WHEN i % 3 = 0 THEN 'a constant, which rows share' ELSE repeat('ab' || chr(0), i % 900) END",
  "'a constant for all of the rows'",
])("reads what the library reads: %s", async (text) => {
  const instance = await DuckDBInstance.create();
  const connection = await instance.connect();
  let rows = 0;
  for await (const chunk of await connection.stream(`SELECT ${text} FROM range(5000) t (i) WHERE i % 10 > 0`)) {
    expect(textColumn(chunk)).toEqual(chunk.getColumnValues(0));
    rows += chunk.rowCount;
  }
  expect(rows).toBe(4500);
  connection.closeSync();
  instance.closeSync();
});
