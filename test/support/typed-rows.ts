/** Queries for small tables of awkward values. */
import fc from "fast-check";

const WORDS = [
  "",
  " ",
  " a ",
  "\\N",
  "NULL",
  "\\.",
  "c0",
  "Total",
  "007",
  "1,5",
  "sep=;",
  '"',
  '""',
  "\\",
  "a;b",
  "a|b",
  "#",
  "\t",
  "\n",
  "\r",
  "\r\n",
  "é😀",
  "\ufeff",
  "\x01",
];
const text = fc.array(fc.constantFrom(...WORDS), { minLength: 1, maxLength: 2 }).map((words) => words.join(""));
const of = (...values) => fc.constantFrom(...values);
const number = (arbitrary) => arbitrary.map((value) => (Object.is(value, -0) ? "-0.0" : String(value)));

const TEXTS = {
  varchar: text,
  "char(3)": of("", "a", " a"),
  boolean: of("true", "false"),
  tinyint: of("-128", "127"),
  bigint: of("0", "-9223372036854775808", "9223372036854775807", "9007199254740993"),
  double: number(fc.oneof(fc.double(), of(Number.NaN, -Infinity, -0, 5e-324, Number.MAX_VALUE, 1e15, 0.1))),
  real: number(fc.oneof(fc.float(), of(Number.NaN, Infinity, 0.1))),
  "decimal(5,2)": of("-999.99", "0.01", "1.10"),
  "decimal(15,15)": of("0.000000000000001", "-0.999999999999999"),
  "decimal(38,0)": of("9".repeat(38), "-1"),
  "decimal(38,38)": of(`0.${"9".repeat(38)}`, "0"),
  date: of("0001-01-01", "1970-01-01", "9999-12-31"),
  "time(6)": of("00:00:00", "23:59:59.999999"),
  "timestamp(3)": of("0001-01-01 00:00:00", "1969-12-31 23:59:59.999"),
  "timestamp(6)": of("1970-01-01 00:00:00", "9999-12-31 23:59:59.999999"),
  "timestamp(6) with time zone": of("1500-01-01 00:00:00 UTC", "2024-12-31 23:59:59.999999 UTC"),
  uuid: of("12151fd2-7586-11e9-8f9e-2a86e4085a59"),
  json: of('"1"', '""', "1", '{"A":1,"b":null}', "{}", '[1,"x"]'),
};
const TYPES = Object.keys(TEXTS);

function valueOfType(type) {
  const literal = (written) => `from_utf8(X'${Buffer.from(written).toString("hex")}')`;
  const typed = (written) =>
    type === "json" ? `json_parse(${literal(written)})` : `CAST(${literal(written)} AS ${type})`;
  return fc.option(TEXTS[type].map(typed), { nil: `CAST(NULL AS ${type})`, freq: 3 });
}

export const tables = fc
  .array(fc.oneof(of("varchar"), of(...TYPES), of(...TYPES)), { minLength: 1, maxLength: 5 })
  .chain((types) => fc.array(fc.tuple(...types.map(valueOfType)), { minLength: 1, maxLength: 5 }))
  .map((rows) => {
    const names = rows[0].map((_, place) => `c${place}`);
    return `SELECT * FROM (VALUES ${rows.map((row) => `ROW(${row.join(", ")})`).join(", ")}) t (${names.join(", ")})`;
  });
