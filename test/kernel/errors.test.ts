/** Skein tells DuckDB's errors apart by their wording, so each is provoked here. */
import { expect, test } from "vitest";
import { parseReaderError } from "../../src/kernel/errors.ts";
import { quoteText } from "../../src/kernel/relations.ts";
import { kernelInFolder } from "../support/connector.ts";

const { kernel, place, write } = await kernelInFolder();

const errorOf = (sql) =>
  kernel.run(sql).then(
    () => expect.unreachable(),
    (error) => error,
  );

write("broken.parquet", "This is no Parquet file");

test.each([
  ["DIVISION_BY_ZERO", "SELECT 1 // range FROM range(1)"],
  ["NUMERIC_VALUE_OUT_OF_RANGE", "SELECT 9223372036854775807 + range FROM range(2)"],
  ["NUMERIC_VALUE_OUT_OF_RANGE", "SELECT CAST(range AS TINYINT) FROM range(200)"],
  ["INVALID_CAST_ARGUMENT", "SELECT CAST('x' AS INTEGER)"],
  ["INVALID_FUNCTION_ARGUMENT", "SELECT unhex('xy')"],
  ["PERMISSION_DENIED", `FROM read_text(${quoteText(import.meta.filename)})`],
  ["STORAGE_ERROR", `FROM read_parquet(${quoteText(place("absent.parquet"))})`],
  ["CORRUPT_FILE", `FROM read_parquet(${quoteText(place("broken.parquet"))})`],
])("%s is recognized (%#)", async (errorName, sql) => {
  expect(await errorOf(sql)).toMatchObject({ errorName });
});

const CSV = "auto_detect = false, header = false, quote = '\"', columns = {a: 'VARCHAR', b: 'VARCHAR'}";

test.each([
  [{ kind: "columnCount", line: 2, expected: 2, found: 1 }, "1,2\n3\n"],
  [{ kind: "columnCount", line: 2, expected: 2, found: 3 }, "1,2\n3,4,5\n"],
  [{ kind: "invalidUtf8", line: 2 }, Buffer.from("1,2\n3,caf\xe9\n", "latin1")],
  [{ kind: "unterminatedQuote", line: 2 }, '1,2\n3,"4"x\n'],
  [{ kind: "lineTooLong", line: 2 }, `1,2\n3,${"x".repeat(2 ** 21)}\n`],
  [{ kind: "invalidState" }, "1,2\n3,4\r\n5,6\r7,8\n"],
])("the CSV reader's %o is recognized", async (expected, content) => {
  const name = `${Object.values(expected).join("-")}.csv`;
  write(name, content);
  const error = await errorOf(`FROM read_csv(${quoteText(place(name))}, ${CSV})`);
  expect(error.errorName).toBe("CORRUPT_FILE");
  expect(parseReaderError(error)).toMatchObject(expected);
});

test("the JSON reader's error gives the number of the malformed record", async () => {
  write("broken.json", '{"a": 1}\n{"a": 2}\n{"a": }\n{"a": 4}\n');
  const options = "format = 'newline_delimited', columns = {a: 'INTEGER'}";
  const error = await errorOf(`FROM read_json(${quoteText(place("broken.json"))}, ${options})`);
  expect(error.errorName).toBe("CORRUPT_FILE");
  expect(parseReaderError(error)).toMatchObject({ kind: "malformedJson", record: 3 });
});
