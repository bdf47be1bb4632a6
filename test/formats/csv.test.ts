import { gzipSync } from "node:zlib";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { engineOnFiles } from "../support/files.ts";

const { kernel, place, write, parquet, query, save, contents, read } = await engineOnFiles();

const HEADER = "id,full name,zip,amount,born";
const ROWS = ['1,"Zoë, ""Z""",01234,1234.5,1990-01-02', "2,Bob,98765,-3.75,1985-12-25", "3,,00501,,2001-07-04"];
const csv = (...lines) => `${lines.join("\n")}\n`;
const CLEAN = csv(HEADER, ...ROWS);
const EXPECTED = {
  columns: ["id bigint", "full name varchar", "zip varchar", "amount double", "born date"],
  rows: [
    [1, 'Zoë, "Z"', "01234", 1234.5, "1990-01-02"],
    [2, "Bob", "98765", -3.75, "1985-12-25"],
    [3, null, "00501", null, "2001-07-04"],
  ],
};
const delimited = (delimiter) => CLEAN.replace(/,(?! )/g, delimiter);
const dated = (order) => CLEAN.replace(/(\d{4})-(\d\d)-(\d\d)/g, order);

describe("a file as people save it reads like the clean one", () => {
  test.each([
    ["clean", CLEAN],
    ["byte order mark and CRLF", `\uFEFF${CLEAN.replaceAll("\n", "\r\n")}`],
    ["CR", CLEAN.replaceAll("\n", "\r")],
    ["mixed line ends, and none at the end", CLEAN.replace("\n", "\r\n").trim()],
    ["tabs", delimited("\t")],
    ["bars", delimited("|")],
    ["spaces after commas", delimited(", ")],
    ["semicolons and decimal commas", delimited(";").replace("1234.5", "1.234,5").replace("3.75", "3,75")],
    ["Excel's sep line", `sep=;\n${delimited(";")}`],
    ["a title", csv("People", "", HEADER, ...ROWS)],
    ["a spreadsheet's title", csv('"People,\nall of them",,,,', ",,,,", HEADER, ...ROWS)],
    ["export details", csv("Exported,2024-01-01", "By,Ann", "", HEADER, ...ROWS)],
    ["blank rows", csv(HEADER, "", ROWS[0], "   ", ROWS[1], ",,,,", ROWS[2], ",,,,", "")],
    ["an untidy header", csv(' ID,"Full\nName", Zip ,AMOUNT ,Born', ...ROWS)],
    ["a delimiter at the end of each row", CLEAN.replaceAll("\n", ",\n")],
    ["accountants' numbers", CLEAN.replace("1234.5", '"1,234.50"').replace("-3.75", "(3.75)")],
    ["a trailing minus", CLEAN.replace("-3.75", "3.75-")],
    ["a typographic minus", CLEAN.replace("-3.75", " \u22123.75 ")],
    ["days first", dated("$3.$2.$1")],
    ["months first", dated("$2/$3/$1")],
    ["gzip", gzipSync(CLEAN), { extension: "CSV.GZ" }],
    ["UTF-16", Buffer.from(`\uFEFF${delimited("\t")}`, "utf16le"), { extension: "txt", options: "encoding=utf-16" }],
  ])("%s", async (_, content, how) => expect(await read(content, how)).toEqual(EXPECTED));

  test("zstd", async () => {
    await kernel.run(`COPY (SELECT 7 AS n, 'x' AS t) TO '${place("packed.csv.zst")}'`);
    expect((await contents("packed")).rows).toEqual([[7, "x"]]);
  });

  test("any text comes back, with any delimiter and line end", async () => {
    const text = fc.string({ unit: fc.constantFrom(...'ab ,;|\t"\n\\é') }).map((rest) => `x${rest}`);
    const rows = fc.array(fc.tuple(text, text), { minLength: 1, maxLength: 6 });
    const property = fc.asyncProperty(
      rows,
      fc.constantFrom(...",;\t|"),
      fc.constantFrom("\n", "\r\n"),
      async (pairs, delimiter, end) => {
        const numbered = pairs.map((pair, index) => [index, ...pair]);
        const cell = (value) =>
          /["\n]/.test(value) || `${value}`.includes(delimiter) ? `"${value.replaceAll('"', '""')}"` : value;
        const lines = [["n", "a", "b"], ...numbered].map((row) => row.map(cell).join(delimiter));
        expect((await read(lines.join(end))).rows).toEqual(numbered);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 40 });
  });
});

describe("types", () => {
  test.each([
    [["TRUE", "false"], "boolean", [true, false]],
    [["1", "2.5e3", "NaN"], "double", [1, 2500, "NaN"]],
    [["1", "007"], "varchar", ["1", "007"]],
    [["1", "+4930123"], "varchar", ["1", "+4930123"]],
    [["1", "12345678901234567890"], "varchar", ["1", "12345678901234567890"]],
    [["1", "n/a"], "varchar", ["1", "n/a"]],
    [["2 Jan 2024", "31-DEC-2024"], "date", ["2024-01-02", "2024-12-31"]],
    [
      ["2024-01-02", "2024-01-02T03:04:05.5"],
      "timestamp(6)",
      ["2024-01-02 00:00:00.000000", "2024-01-02 03:04:05.500000"],
    ],
    [["13/1/2024 3:04"], "timestamp(6)", ["2024-01-13 03:04:00.000000"]],
    [["2024-01-02T03:04:05+02:00"], "timestamp(6) with time zone", ["2024-01-02 01:04:05.000000 UTC"]],
    [[""], "varchar", [null]],
  ])("%j is %s", async (values, type, expected) => {
    const { columns, rows } = await read(csv("n,v", ...values.map((value, index) => `${index},${value}`)));
    expect([columns[1], rows.map((row) => row[1])]).toEqual([`v ${type}`, expected]);
  });

  test("a stated decimal is exact, and a stated NULL may follow a space", async () => {
    const content = csv("n, v", "1, 1.500", "2, 1.255e1", "3, 12345678901234567.89", "4, n/a");
    const { rows } = await read(content, { options: "types=v: decimal(20,2)\nnull=n/a" });
    expect(rows.map((row) => row[1])).toEqual(["1.50", "12.55", "12345678901234567.89", null]);
  });

  test("a header alone is a table without rows, and every column gets a name of its own", async () => {
    expect(await read(",a,A,a_2\n")).toEqual({
      columns: ["_col0", "a", "a_3", "a_2"].map((name) => `${name} varchar`),
      rows: [],
    });
  });

  test("one column with commas in a few of its values", async () => {
    expect((await read(csv("name", '"a, b"', "", "c; d", "e", "f", "g"))).rows.flat()).toEqual([
      "a, b",
      "c; d",
      "e",
      "f",
      "g",
    ]);
  });
});

describe("what is in doubt is refused, and the option named settles it", () => {
  test.each([
    [
      "n,d\n1,01/02/2024",
      /'01\/02\/2024' on line 2 of t\d+\.csv .* In t\d+\.properties set date-order=dmy or/,
      "date-order=mdy",
      [[1, "2024-01-02"]],
    ],
    [
      'n,v\n1,"1,234"',
      /'1,234' on line 2 .* decimal-mark=point or decimal-mark=comma/,
      "decimal-mark=point",
      [[1, 1234]],
    ],
    ["n;v\n1;1.234", /'1.234' on line 2 .* decimal-mark/, "decimal-mark=comma", [[1, 1234]]],
    ["n\tv\n1,5\t1.234", /'1.234' on line 2 .* decimal-mark/, "decimal-mark=comma", [[1.5, 1234]]],
    ["n,v\nn,v", /line 2: this row repeats the header.* header-line=1/, "header-line=1", [["n", "v"]]],
    ['n,v\n1,"1,5"', /types=v: varchar/, "types=v: varchar, n: decimal(4, 1)", [["1.0", "1,5"]]],
    [
      "1,a\n2,b",
      /t\d+\.csv: line 1: .*'1' looks like data.* header-line=0/,
      "header-line=0\ncolumns=n,t",
      [
        [1, "a"],
        [2, "b"],
      ],
    ],
    ["n,w\n,kg\n1,2", /line 2: .*'kg'.* data-line=3/, "data-line=3", [[1, 2]]],
    ["Report,Sales\n\nn,v\n1,2", /line 3: .* header-line=3/, "header-line=3", [[1, 2]]],
    ["who,,size,\nn,t,w,h\n1,a,2,3", /line 1: .* header-line=2/, "header-line=2", [[1, "a", 2, 3]]],
    [
      "t,v\na,1\nb,2\nTotal,3",
      /line 4 looks like the total .* total-rows=skip/,
      "total-rows=skip",
      [
        ["a", 1],
        ["b", 2],
      ],
    ],
    [
      "n,v\n1,2\n3\n5,6",
      /line 3: the table has 2 columns, but this row has 1.* short-rows=pad/,
      "short-rows=pad",
      [
        [1, 2],
        [3, null],
        [5, 6],
      ],
    ],
    [
      "name\nDoe, Jo\nRoe, Al",
      /line 1: this row or the next could be the header/,
      "delimiter=tab",
      [["Doe, Jo"], ["Roe, Al"]],
    ],
    ["a,b;c\nx,y;z", /line 1: both ',' and ';'/, "delimiter=;", [["x,y", "z"]]],
    [
      'n,t\n1,"a\\"b"\n2,c',
      /line 2: a quoted value .* quoting=backslash/,
      "quoting=backslash",
      [
        [1, 'a"b'],
        [2, "c"],
      ],
    ],
    [
      'n,t\n1,"a\n2,c',
      /line 2: a quoted value .* quoting=none/,
      "quoting=none",
      [
        [1, '"a'],
        [2, "c"],
      ],
    ],
    [
      Buffer.from("n,t\n1,é", "latin1"),
      /line 2: the text is not UTF-8.* encoding=windows-1252/,
      "encoding=latin-1",
      [[1, "é"]],
    ],
  ])("%j", async (content, message, options, rows) => {
    await expect(read(content)).rejects.toThrow(message);
    expect((await read(content, { options })).rows).toEqual(rows);
  });

  test.each([
    ["n,v\n1,2\n3,4,5\n6,7", "", "line 3: the table has 2 columns, but this row has 3"],
    ["n,d\n1,2024-02-30", "", "line 2: '2024-02-30' does not fit column 'd', which is date"],
    ["n,v\n1,1.005", "types=v: decimal(9,2)", "line 2: '1.005' does not fit column 'v'"],
    ["n,v\n1,1e-3", "types=v: decimal(9,2)", "line 2: '1e-3' does not fit column 'v'"],
    ["n;v\n1;1,005", "types=v: decimal(9,2)\ndecimal-mark=comma", "line 2: '1,005' does not fit column 'v'"],
    ["", "", "it is empty"],
    [CLEAN, "delimeter=;", ".properties:1: Unknown key 'delimeter'. Did you mean 'delimiter'?"],
    [CLEAN, "types=amont: double", "'amont', which is no column"],
    [CLEAN, `null=\${ENV:PATH}`, "PATH, which is not set"],
  ])("%j with %j fails", (content, options, message) => expect(read(content, { options })).rejects.toThrow(message));
});

describe("past the part that was surveyed", () => {
  const COUNT = 5000;
  const start =
    csv("n,v,d,t", "", '0,0.5,2024-01-01,"two\nlines"') + `1,1.5,2024-01-01,${"x".repeat(1000)}\n`.repeat(COUNT);
  const total = (table) => query(`SELECT count(*), sum(n), sum(v), max(d) FROM ${table}`);

  test.each([
    ["1.5,1,2024-01-01,x", "line 5005: '1.5' does not fit column 'n', which is bigint"],
    ["007,1,2024-01-01,x", "line 5005: '007' does not fit column 'n'"],
    ["1,007,2024-01-01,x", "line 5005: '007' does not fit column 'v'"],
    ["1,n/a,2024-01-01,x", "or null=n/a"],
    ["1,1,2024-01-01 10:00:00,x", "does not fit column 'd'"],
    ["1,1", "the table has 4 columns, but this row has 2"],
    ["1,1,2024-01-01,x,y", "the table has 4 columns, but this row has more"],
    ['1,1,2024-01-01,"x', "a quoted value does not end"],
    ["Total,1,,", "its last line looks like the total"],
  ])("%s is an error", async (line, message) => {
    const table = save(`${start}${line}\n`);
    await expect(total(table)).rejects.toThrow(new RegExp(`Cannot read ${table}.csv: .*${message}`));
  });

  test.each([
    ["bigint", ["+49", "1_000", "0xFFFFF", "0b1", "15e-1", "-07", " 07"]],
    [
      "double",
      ["+4930123", "2024_01", "1.2_3", "-007", " 007", "00.5", "123e456", "1e-999", "nan(1)", "1234567890123456"],
    ],
    ["date", ["24-01-02  ", "1-2-3 4:05", "infinity  ", "epoch     ", "12024-1-12", "-024-01-02"]],
    ["timestamp", ["-024-01-02 03:04:05", "2024-01-02 03:04:5Z"]],
  ])("what only the kernel's cast takes for a %s is an error", async (type, texts) => {
    for (const text of texts) {
      await expect(read(`n,v\n1,${text}`, { options: `types=v: ${type}\ndata-line=2` })).rejects.toThrow(
        `'${text}' does not fit`,
      );
    }
  });

  test("a row of bare delimiters is skipped, however large the file", async () => {
    const rows = `1,${"x".repeat(10_000)}\n`.repeat(1800);
    expect((await query(`SELECT count(*) FROM ${save(`n,t\n${rows},\n${rows}`)}`)).rows).toEqual([[3600]]);
  });

  test.each([
    [",\n", 0],
    [",\n", 1],
    ['"",""\n', 1],
    ['" ", \n', 2],
    ["", 0],
  ])("%j, starting %i bytes before a multiple of 4 MB, adds no row", async (blank, before) => {
    const rows = `1,${"x".repeat(1021)}\n`.repeat(8191);
    const head = `n,t\n${rows}2,${"y".repeat(1024 - 7 - before)}\n`;
    expect(head).toHaveLength(8 * 2 ** 20 - before);
    expect((await query(`SELECT count(*) FROM ${save(`${head}${blank}3,z\n`)}`)).rows).toEqual([[8193]]);
  });

  test("numbers of every size and sign come back", async () => {
    const pairs = fc.sample(fc.tuple(fc.integer(), fc.integer({ min: -9, max: 5 })), { seed: 1, numRuns: 300 });
    const rows = pairs.map(([n, power], index) => [index, n, n * 10 ** power]);
    expect((await read(csv("i,n,v", ...rows.map(String)))).rows).toEqual(rows);
  });

  test("a column that seemed empty is not rounded to the type of another file's", async () => {
    write("s/mixed/a.csv", `t,n\n${`${"x".repeat(1000)},\n`.repeat(COUNT)}x,1.5\n`);
    await parquet("s/mixed/b.parquet", "SELECT 1 AS n");
    await expect(query("SELECT sum(n) FROM s.mixed")).rejects.toThrow(
      /a\.csv: Column 'n' holds a value that is no integer/,
    );
  });

  test("TRY does not hide it, and options mend it", async () => {
    const table = save(`${start},,,\n1.5,n/a,,x\n`);
    await expect(query(`SELECT sum(try(n + 1)) FROM ${table}`)).rejects.toThrow("'1.5' does not fit");
    write(`${table}.properties`, "types=n: double\nnull=n/a");
    expect((await total(table)).rows).toEqual([[COUNT + 2, COUNT + 1.5, COUNT * 1.5 + 0.5, "2024-01-01"]]);
  });
});

describe("a folder of files", () => {
  test("has its columns matched by name, with one type for all", async () => {
    write("s/sales/day=2024-01-01/a.csv", "id,code,price\n1,7,2\n");
    write("s/sales/day=2024-01-02/b.tsv.gz", gzipSync("Price\tNote\tCode\tID\n2.5\tx\t007\t2\n"));
    write("s/sales/day=2024-01-02/empty.csv", "");
    write("s/sales/day=2024-01-03/c.jsonl", '{"id": 3, "code": "9"}');
    await parquet("s/sales/day=2024-01-04/d", "SELECT 4 AS id");
    expect(await contents("s.sales")).toEqual({
      columns: ["id bigint", "code varchar", "price double", "note varchar", "day date"],
      rows: [
        [1, "7", 2, null, "2024-01-01"],
        [2, "007", 2.5, "x", "2024-01-02"],
        [3, "9", null, null, "2024-01-03"],
        [4, null, null, null, "2024-01-04"],
      ],
    });
  });

  test("of one layout keeps each file's partition", async () => {
    for (const key of [1, 2]) write(`s/parts/k=${key}/a.csv`, `v,w\n${key}0,x\n,\n`);
    expect((await contents("s.parts")).rows).toEqual([
      [10, "x", 1],
      [20, "x", 2],
    ]);
  });

  test("as Hive writes text", async () => {
    write("s/hive/000000_0", '1\x01"a\n2\x01\\N\n');
    write("s/hive/000001_0.gz", gzipSync("3\x01\n"));
    write("s/hive.properties", "columns=n,t");
    expect(await contents("s.hive")).toEqual({
      columns: ["n bigint", "t varchar"],
      rows: [
        [1, '"a'],
        [2, null],
        [3, ""],
      ],
    });
  });

  test("is read again when a file changes", async () => {
    for (const value of [1, "x"]) {
      write("s/changing/a.csv", `v\n${value}\n`);
      expect((await contents("s.changing")).rows).toEqual([[value]]);
    }
  });
});

test.each([
  ["windows-1252", [0x80, 0x20, 0x96, 0x84], "€ –„"],
  ["latin-1", [0xe4], "ä"],
  ["shift_jis", [0x93, 0xfa, 0x96, 0x7b], "日本"],
  ["windows-1251", [0xc4, 0xe0], "Да"],
])("encoding=%s", async (encoding, bytes, text) => {
  const content = Buffer.concat([Buffer.from("n,t\n1,"), Buffer.from(bytes)]);
  const options = `encoding=${encoding}`;
  expect((await read(content, { options })).rows).toEqual([[1, text]]);
  expect((await read(gzipSync(content), { options, extension: "csv.gz" })).rows).toEqual([[1, text]]);
});

test("bytes that are not of the encoding, and an unknown one, are refused", async () => {
  const content = Buffer.from([0x74, 0x0a, 0x93]);
  await expect(read(content, { options: "encoding=shift_jis" })).rejects.toThrow(
    /t\d+\.csv: the text is not shift_jis/,
  );
  await expect(read(content, { options: "encoding=morse" })).rejects.toThrow("encoding must be");
});

test("quotes make an empty text, unless the file quotes everything", async () => {
  expect((await read('n,t,v\n1,"",""\n2,,3\n4,x,"n/a"', { options: "null=n/a" })).rows).toEqual([
    [1, "", null],
    [2, null, 3],
    [4, "x", null],
  ]);
  expect((await read('"n","t"\n"1",""\n"2","x"')).rows).toEqual([
    [1, null],
    [2, "x"],
  ]);
});

test("nanoseconds are cut, and never rounded", async () => {
  const { rows } = await read("t,z\n2024-12-31 23:59:59.999999999,1960-12-31T23:59:59.9999999Z");
  expect(rows).toEqual([["2024-12-31 23:59:59.999999", "1960-12-31 23:59:59.999999 UTC"]]);
});
