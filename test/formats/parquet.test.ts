import { readFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { engineOnFiles } from "../support/files.ts";
import { parquetFile, TYPES } from "../support/parquet-writer.ts";

const { query, save, write, parquet, contents } = await engineOnFiles();
const table = (...file) => save(parquetFile(...file), { extension: "parquet" });
const column = async (sql) => (await query(sql)).rows.map(([value]) => value);
const texts = (name, value = "v") => column(`SELECT CAST(${value} AS varchar) FROM ${name} ORDER BY ${value}`);
const PLACES = [
  [undefined, "v"],
  ["row", "v.a"],
  ["list", "v[1]"],
];

describe("nanoseconds are cut, and never rounded", () => {
  const LAST = 2n ** 63n - 1n;
  const nanos = [-LAST, -1001n, -1000n, -1n, 999n, 1_704_067_199_999_999_999n, LAST];
  const cut = [
    "1677-09-21 00:12:43.145224",
    "1969-12-31 23:59:59.999998",
    "1969-12-31 23:59:59.999999",
    "1969-12-31 23:59:59.999999",
    "1970-01-01 00:00:00.000000",
    "2023-12-31 23:59:59.999999",
    "2262-04-11 23:47:16.854775",
  ];

  test.each(PLACES)("within %s", async (nesting, value) => {
    const read = (type, values) => texts(table(type, values, { nesting }), value);
    expect(await read(TYPES.timestampNanos, nanos)).toEqual(cut);
    expect(await read(TYPES.instantNanos, nanos)).toEqual(cut.map((text) => `${text} UTC`));
    expect(await read(TYPES.int96, [[-1, 86_399_999_999_999n]])).toEqual(["1969-12-31 23:59:59.999999"]);
    for (const type of [TYPES.timeNanos, TYPES.utcTimeNanos]) {
      expect(await read(type, [999n, 86_399_999_999_999n])).toEqual(["00:00:00.000000", "23:59:59.999999"]);
    }
  });

  test("within a map", async () => {
    await parquet(
      "map.parquet",
      "SELECT MAP {TIMESTAMP_NS '2020-12-31 23:59:59.9999999': '23:59:59.9999999'::TIME_NS} AS v",
    );
    expect(await texts("map", "map_keys(v)[1]")).toEqual(["2020-12-31 23:59:59.999999"]);
    expect(await texts("map", "map_values(v)[1]")).toEqual(["23:59:59.999999"]);
  });

  test("a filter finds the value that is shown", async () => {
    for (const [index, value] of nanos.entries()) {
      const name = table(TYPES.timestampNanos, [value, null], { statistics: { min: value, max: value } });
      expect(await column(`SELECT count(*) FROM ${name} WHERE v = TIMESTAMP '${cut[index]}'`)).toEqual([1]);
      expect(await column(`SELECT count(*) FROM ${name} WHERE v IS NULL`)).toEqual([1]);
    }
  });
});

describe("statistics that cannot be trusted hide no row", () => {
  const deprecated = (min, max) => ({ statistics: { min, max, isDeprecated: true } });
  const by = (createdBy, statistics) => ({ createdBy, statistics });
  const money = TYPES.decimal(18, 0, 8);
  const cases = [
    ["unsigned, compared as signed", TYPES.uint32, [1, 5, 4e9], deprecated(4e9, 5), "1"],
    ["unsigned, of one sign in the bounds", TYPES.uint64, [1, 5, 9], deprecated(5, 9), "1"],
    ["text, compared as signed", TYPES.text, ["aé", "az", "b"], deprecated("aé", "b"), "'az'"],
    ["decimals, compared as signed bytes", money, [1, 100, 128, 300], deprecated(128, 300), "100"],
    ["doubles of a page that starts with NaN", TYPES.double, [5, Number.NaN, 1], deprecated(5, 5), "1"],
    ["a NaN for a bound", TYPES.double, [5, Number.NaN, 1], { statistics: { min: 5, max: Number.NaN } }, "1"],
    ["reversed", TYPES.int32, [1, 5], { statistics: { min: 5, max: 1 } }, "5"],
    [
      "without an order",
      TYPES.text,
      ["aé", "az", "b"],
      { hasOrders: false, statistics: { min: "aé", max: "b" } },
      "'az'",
    ],
    ["cut short", TYPES.text, ["abc", "abz"], { statistics: { min: "ab", max: "ab", isExact: false } }, "'abz'"],
    ["by an old parquet-mr", TYPES.text, ["a", "b"], by("parquet-mr version 1.6.0", { min: "b", max: "b" }), "'a'"],
    ["by an old parquet-cpp", money, [1, 100, 200], by("parquet-cpp version 1.5.1", { min: 1, max: 100 }), "200"],
    ["by an old Arrow", TYPES.text, ["a", "z"], by("parquet-cpp-arrow version 10.0.1", { min: "a", max: "a" }), "'z'"],
    [
      "of INT96",
      TYPES.int96,
      [
        [1, 9000n],
        [2, 0n],
        [3, 5000n],
      ],
      { statistics: { min: [2, 0n], max: [3, 5000n] } },
      "TIMESTAMP '1970-01-02 00:00:00.000009'",
    ],
  ];

  test.each(cases)("%s", async (_, type, values, options, wanted) => {
    for (const [nesting, value] of PLACES) {
      const name = table(type, values, { ...options, nesting });
      const honest = table(type, values, { nesting });
      expect(await column(`SELECT count(*) FROM ${name} WHERE ${value} = ${wanted}`)).toEqual([1]);
      for (const sql of [
        `SELECT min(${value}), max(${value}) FROM $`,
        `SELECT ${value}, count(*) FROM $ GROUP BY 1 ORDER BY 1`,
        `SELECT count(*) FROM $ WHERE ${value} IN (SELECT min(${value}) FROM ${honest})`,
      ]) {
        expect((await query(sql.replace("$", name))).rows).toEqual((await query(sql.replace("$", honest))).rows);
      }
    }
  });

  test("Trino's bounds are used, although it states no order", async () => {
    const options = { createdBy: "parquet-mr-trino version 434", hasOrders: false, statistics: { min: 1, max: 300 } };
    const { rows } = await query(`SHOW STATS FOR ${table(money, [1, 100, 300], options)}`);
    expect(rows[0].slice(-2)).toEqual(["1", "300"]);
  });

  test("a count of NULLs by an old Arrow", async () => {
    const name = table(
      TYPES.text,
      ["a", null],
      by("parquet-cpp-arrow version 5.0.0", { min: "a", max: "a", nulls: 0 }),
    );
    expect(await column(`SELECT count(*) FROM ${name} WHERE v IS NULL`)).toEqual([1]);
    expect(await column(`SELECT count(v) FROM ${name}`)).toEqual([1]);
  });

  test("a product of decimals is not narrowed by them", async () => {
    const name = table(money, [1, 10n ** 17n], by("parquet-cpp version 1.5.1", { min: 1, max: 2 }));
    expect(await column(`SELECT sum(v * v) FROM ${name}`)).toEqual([String(10n ** 34n + 1n)]);
  });

  test("NaN is in no bounds", async () => {
    const name = table(TYPES.double, [1, Number.NaN], { statistics: { min: 1, max: 1 } });
    expect(await column(`SELECT count(*) FROM ${name} WHERE v <> 1`)).toEqual([1]);
    expect(await column(`SELECT count(*) FROM ${name} WHERE NOT v < 2`)).toEqual([1]);
    expect(await column(`SELECT count(*) FROM ${name} WHERE v IS NOT DISTINCT FROM nan()`)).toEqual([1]);
    expect(await column(`SELECT count(DISTINCT v) FROM ${name}`)).toEqual([2]);
  });

  test("a Bloom filter of 16-bit floats", async () => {
    // pyarrow 25 wrote 0.25, 2.5, 2.5 and 7.
    write("halves.parquet", readFileSync(new URL("fixtures/float16-bloom-filter.parquet", import.meta.url)));
    expect(await column("SELECT count(*) FROM halves WHERE v = REAL '2.5'")).toEqual([2]);
    expect(await column("SELECT count(*) FROM halves WHERE v IN (REAL '0.25', REAL '7')")).toEqual([2]);
  });

  test("those of a sound writer are used", async () => {
    const name = table(money, [1, 200], { statistics: { min: 1, max: 200 } });
    expect((await query(`SHOW STATS FOR ${name}`)).rows[0].slice(-2)).toEqual(["1", "200"]);
  });
});

describe("the legacy calendar", () => {
  const spark = (version, ...marks) => ({
    "org.apache.spark.version": version,
    ...Object.fromEntries(marks.map((mark) => [`org.apache.spark.${mark}`, ""])),
  });
  const JULIAN_YEAR_1 = -719_164;
  const DAY = 86_400_000_000n;

  test("each Julian day gets the Gregorian day of its name", async () => {
    const days = [];
    const names = [];
    for (let year = 1, day = JULIAN_YEAR_1; year <= 1582; day += year++ % 4 === 0 ? 366 : 365) {
      days.push(day + 58, day + (year % 4 === 0 ? 60 : 59));
      names.push(...["02-28", "03-01"].map((rest) => `${String(year).padStart(4, "0")}-${rest}`));
    }
    const name = table(TYPES.date, [...days, -141_428, -141_427, 0], { metadata: spark("3.5.1", "legacyDateTime") });
    expect(await texts(name)).toEqual([...names, "1582-10-04", "1582-10-15", "1970-01-01"]);
  });

  test.each([
    [spark("2.4.8"), "0001-01-01", "0001-01-01"],
    [spark("3.0.3"), "0000-12-30", "0001-01-01"],
    [spark("3.5.1"), "0000-12-30", "0000-12-30"],
    [spark("3.5.1", "legacyDateTime"), "0001-01-01", "0000-12-30"],
    [spark("3.5.1", "legacyINT96"), "0000-12-30", "0001-01-01"],
  ])("%o", async (metadata, ofDate, ofInt96) => {
    const count = (name, value, day) =>
      column(`SELECT count(*) FROM ${name} WHERE CAST(${value} AS date) = DATE '${day}'`);
    for (const [nesting, value] of PLACES) {
      const stored = (type, only) => table(type, [only], { metadata, nesting, statistics: { min: only, max: only } });
      expect(await count(stored(TYPES.date, JULIAN_YEAR_1), value, ofDate)).toEqual([1]);
      for (const type of [TYPES.instantMicros, TYPES.oldInstantMicros]) {
        expect(await count(stored(type, BigInt(JULIAN_YEAR_1) * DAY + 1n), value, ofDate)).toEqual([1]);
      }
      expect(await count(stored(TYPES.int96, [JULIAN_YEAR_1, 1000n]), value, ofInt96)).toEqual([1]);
    }
  });

  test("each file of a table has its own", async () => {
    write(
      "s/days/1.parquet",
      parquetFile(TYPES.date, [JULIAN_YEAR_1], { metadata: { "writer.date.proleptic": "false" } }),
    );
    write("s/days/2.parquet", parquetFile(TYPES.date, [JULIAN_YEAR_1 + 2]));
    expect(await texts("s.days")).toEqual(["0001-01-01", "0001-01-01"]);
  });

  test("an old instant of another zone is refused", async () => {
    const metadata = { ...spark("3.5.1", "legacyDateTime"), "org.apache.spark.timeZone": "Europe/Paris" };
    expect(await texts(table(TYPES.instantMicros, [0n], { metadata }))).toEqual(["1970-01-01 00:00:00.000000 UTC"]);
    const name = table(TYPES.instantMicros, [-30_000n * DAY], { metadata });
    await expect(texts(name)).rejects.toThrow(new RegExp(`${name}.parquet: Column 'v' .* Spark's legacy calendar`));
  });
});

test.each(PLACES)("a decimal of over 38 digits is refused within %s", async (nesting) => {
  const name = table(TYPES.decimal(50, 2, 21), [10n ** 45n + 1n], { nesting });
  await expect(query(`SELECT v FROM ${name}`)).rejects.toThrow(
    "Column 'v' cannot be read: it has a decimal of 50 digits",
  );
  expect(await column(`SELECT count(*) FROM ${name}`)).toEqual([1]);
});

test.each(["DATE 'infinity'", "TIMESTAMP '-infinity'", "[TIMESTAMPTZ 'infinity']"])("%s is refused", async (value) => {
  await parquet("endless.parquet", `SELECT ${value} AS v`);
  await expect(query("SELECT v FROM endless")).rejects.toThrow(/endless.parquet: Column 'v' holds -?infinity/);
});

describe("types are merged across files", () => {
  let tables = 0;
  async function merged(...values) {
    const name = `m${tables++}`;
    for (const [id, value] of values.entries())
      await parquet(`s/${name}/${id}.parquet`, `SELECT ${id} AS id, ${value} AS v`);
    const { columns, rows } = await contents(`s.${name}`);
    return [columns[1].slice(2), ...rows.map((row) => row[1])];
  }

  test.each([
    ["NULL::DOUBLE", "'x'", "varchar", null, "x"],
    ["NULL::DOUBLE", "7::BIGINT", "bigint", null, 7],
    ["NULL::INT", "NULL::BIGINT", "bigint", null, null],
    ["NULL::INT[]", "'x'", "varchar", null, "x"],
    ["NULL::VARCHAR", "[1]", "array(integer)", null, [1]],
    ["[NULL::DOUBLE]", "['x']", "array(varchar)", [null], ["x"]],
    ["{a: NULL::INT, b: NULL::DATE}", "{a: 'x'}", "row(a varchar, b date)", [null, null], ["x", null]],
    ["MAP {'k': NULL::INT}", "MAP {'k': true}", "map(varchar, boolean)", { k: null }, { k: true }],
    ["3::BIGINT", "0.5::DOUBLE", "double", 3, 0.5],
    ["0.1::DECIMAL(38,20)", "0.5::FLOAT", "double", 0.1, 0.5],
    ["1.25::DECIMAL(38,2)", "0.5::DECIMAL(38,4)", "decimal(38,4)", "1.2500", "0.5000"],
    [`${10n ** 35n}::DECIMAL(38,0)`, "0.5::DECIMAL(38,18)", "decimal(38,2)", `${10n ** 35n}.00`, "0.50"],
  ])("%s and %s are %s", async (a, b, type, first, second) => {
    expect(await merged(a, b)).toEqual([type, first, second]);
  });

  test.each([
    ["9007199254740993", "0.5::DOUBLE", "9007199254740993"],
    ["[{a: 9007199254740993}]", "[{a: 0.5::DOUBLE}]", "9007199254740993"],
    ["18446744073709551615::UBIGINT", "0.5::FLOAT", "18446744073709551615"],
    ["0.12345678901234567891", "0.5::DOUBLE", "0.12345678901234567891"],
    ["0.125::DECIMAL(38,3)", `${10n ** 35n}::DECIMAL(38,0)`, "0.125"],
    [`[${10n ** 35n}::DECIMAL(38,0)]`, "[0.125::DECIMAL(38,3)]", String(10n ** 35n)],
  ])("%s beside %s would lose digits", async (a, b, value) => {
    await expect(merged(a, b)).rejects.toThrow(`/0.parquet: Column 'v' holds ${value}, which does not fit`);
  });

  test("a bigint beside a double is read exactly, or not at all", async () => {
    const sized = fc
      .integer({ min: 1, max: 63 })
      .chain((bits) => fc.bigInt(-(2n ** BigInt(bits)), 2n ** BigInt(bits) - 1n));
    const property = fc.asyncProperty(sized, async (value) => {
      const reading = merged(`'${value}'::BIGINT`, "0.5::DOUBLE");
      if (BigInt(Number(value)) === value) expect(Number((await reading)[1])).toBe(Number(value));
      else await expect(reading).rejects.toThrow("does not fit double");
    });
    await fc.assert(property, { seed: 1, numRuns: 10, examples: [[2n ** 63n - 1n], [-(2n ** 63n)]] });
  });
});
