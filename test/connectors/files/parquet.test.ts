import { readFileSync, symlinkSync, utimesSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { filesConnector } from "../../../src/connectors/files/index.ts";
import { kernelType } from "../../../src/kernel/relations.ts";
import { BIGINT, DATE, decimal, timestamp, VARCHAR } from "../../../src/types/sql-type.ts";
import { driveConnector, kernelInFolder } from "../../support/connector.ts";

const { kernel, place, write, parquet } = await kernelInFolder();
const files = driveConnector(filesConnector, kernel, { "files.root": place("root") });

describe("layout", () => {
  test("folders and files are tables, whatever their case", async () => {
    await parquet("root/Loose.PARQUET", "SELECT 1 AS Id");
    await parquet("root/Shop/Orders/000000_0", "SELECT 2 AS id");
    await parquet("root/Shop/Orders/_temporary/x.parquet", "SELECT 3 AS id");
    await parquet("root/Shop/it[e]m*.snappy.parquet", "SELECT 4 AS id");
    for (const name of ["_SUCCESS", ".000000_0.crc", "README.md"]) write(`root/Shop/Orders/${name}`, "x");
    write("root/Shop/Orders/000001_0", "");
    write("root/Shop/notes.docx", "x");
    expect(await files.schemas()).toEqual(expect.arrayContaining(["default", "shop"]));
    expect(await files.tables("shop")).toEqual(["orders", "it[e]m*"]);
    expect(await files.tables("nowhere")).toBeUndefined();
    expect(await files.rows("default.loose")).toEqual([["1"]]);
    expect(await files.rows("shop.orders")).toEqual([["2"]]);
    expect(await files.rows("shop.it[e]m*")).toEqual([["4"]]);
  });

  test("two files of one name are told apart by extension", async () => {
    await parquet("root/twice/a.parquet", "SELECT 1");
    await parquet("root/twice/a.pq", "SELECT 2");
    expect(await files.tables("twice")).toEqual(["a.parquet", "a.pq"]);
    await expect(files.table("twice.a")).rejects.toThrow("could be twice/a.parquet or twice/a.pq");
    expect(await files.rows("twice.a.pq")).toEqual([["2"]]);
  });

  test("links work within the root, and nothing leads out of it", async () => {
    await parquet("outside/secret.parquet", "SELECT 1");
    await parquet("root/links/real.parquet", "SELECT 2");
    symlinkSync(place("root/links/real.parquet"), place("root/links/near.parquet"));
    symlinkSync(place("outside/secret.parquet"), place("root/links/file.parquet"));
    symlinkSync(place("outside"), place("root/links/folder"));
    expect(await files.rows("links.near")).toEqual([["2"]]);
    await expect(files.table("links.file")).rejects.toThrow("leads out of the catalog's folder");
    await expect(files.table("links.folder")).rejects.toThrow("leads out of the catalog's folder");
    await expect(files.table("links.../../outside/secret")).rejects.toThrow("No table");
  });

  test("a folder that links to itself is an error, not an endless table", async () => {
    await parquet("root/s/loop/a.parquet", "SELECT 1");
    for (const name of ["x", "y"]) symlinkSync(place("root/s/loop"), place(`root/s/loop/${name}`));
    await expect(files.table("s.loop")).rejects.toThrow("leads back to a folder that it is in");
  });

  test("a Delta Lake table is refused", async () => {
    await parquet("root/s/delta/a.parquet", "SELECT 1");
    write("root/s/delta/_delta_log/0.json", "{}");
    await expect(files.table("s.delta")).rejects.toThrow("Delta Lake");
  });

  test("a file is read again when it changes, even to the same size and time", async () => {
    for (const value of ["1", "2"]) {
      await parquet("root/changing.parquet", `SELECT ${value} AS v`);
      utimesSync(place("root/changing.parquet"), 1e9, 1e9);
      const table = await files.table("default.changing");
      expect((await table.statistics()).columns.get("v").max).toBe(value);
      expect(await kernel.run(`FROM ${await table.sql()} WHERE v = ${value}`)).toHaveLength(1);
    }
  });
});

describe("types", () => {
  test.each([
    ["255::UTINYINT", "smallint", "255"],
    ["4294967295::UINTEGER", "bigint", "4294967295"],
    ["18446744073709551615::UBIGINT", "decimal(20,0)", "18446744073709551615"],
    ["1.5::FLOAT", "real", "1.5"],
    ["1.5::DECIMAL(30,2)", "decimal(30,2)", "1.50"],
    ["'ab'::BLOB", "varbinary", "ab"],
    ["NULL", "varchar", null],
    ["TIMETZ '10:00:00+00'", "time(6)", "10:00:00"],
    ["'10:00:00.1234561'::TIME_NS", "time(6)", "10:00:00.123456"],
    ["TIMESTAMP_NS '2020-01-01 00:00:00.1234561'", "timestamp(6)", "2020-01-01 00:00:00.123456"],
    [
      "TIMESTAMPTZ '2020-01-01 02:00:00+02'",
      "timestamp(6) with time zone",
      "{'utc': '2020-01-01 00:00:00', 'tz': UTC}",
    ],
    ["NULL::TIMESTAMPTZ", "timestamp(6) with time zone", null],
    [`'{"a": [1, 2]}'::JSON`, "json", '{"a":[1,2]}'],
    ["{'a': 1}::VARIANT", "json", '{"a":1}'],
    ["[{'X y': 1::UINTEGER}, NULL]", 'array(row("x y" bigint))', "[{'f0': 1}, NULL]"],
    ["MAP {'k': {'a': [[1::UTINYINT]]}}", "map(varchar, row(a array(array(smallint))))", "{k={'f0': [[1]]}}"],
  ])("%s is %s", async (value, type, text) => {
    await parquet("root/typed.parquet", `SELECT ${value} AS v`);
    const table = await files.table("default.typed");
    expect(table.types).toEqual({ v: type });
    expect(await table.rows()).toEqual([[text]]);
    const wanted = `typeof(NULL::${kernelType(table.columns[0].type)})`;
    expect(await kernel.run(`SELECT typeof(v) = ${wanted} AS same FROM ${await table.sql()}`)).toEqual([
      { same: true },
    ]);
    expect((await table.statistics()).rows).toBe(1);
  });

  test("columns and fields are matched by name across files", async () => {
    await parquet("root/s/grown/1.parquet", "SELECT 1 AS id, {'a': 1} AS r, 1 AS odd, INTERVAL 1 DAY AS span");
    await parquet("root/s/grown/2.parquet", "SELECT 'x' AS odd, {'b': 'y', 'A': 2} AS R, 'n' AS note, 2::BIGINT AS ID");
    const table = await files.table("s.grown");
    expect(table.types).toMatchObject({ id: "bigint", r: "row(a integer, b varchar)", note: "varchar" });
    expect(table.columns.flatMap((column) => column.unreadable ?? [])).toEqual([
      "it is integer in s/grown/1.parquet but varchar in s/grown/2.parquet",
      "its type, interval, has no counterpart in Skein",
    ]);
    expect(await table.rows()).toEqual([
      ["1", "{'f0': 1, 'f1': NULL}", null],
      ["2", "{'f0': 2, 'f1': y}", "n"],
    ]);
  });
});

describe("partition folders", () => {
  test.each(["v", "file_index"])("are columns beside %s, and are pruned", async (column) => {
    await parquet(`root/hive/${column}/Day=2024-01-01/city=a%2Fb/m=01/0`, `SELECT 7 AS ${column}`);
    await parquet(`root/hive/${column}/Day=2024-01-02/city=__HIVE_DEFAULT_PARTITION__/m=10/0`, `SELECT 8 AS ${column}`);
    const table = await files.table(`hive.${column}`);
    expect(table.types).toEqual({ [column]: "integer", day: "date", city: "varchar", m: "varchar" });
    expect(await table.rows()).toEqual([
      ["7", "2024-01-01", "a/b", "01"],
      ["8", "2024-01-02", null, "10"],
    ]);
    expect(await table.splits({ day: [{ type: DATE, low: "2024-01-02" }] })).toHaveLength(1);
    expect(await table.splits({ city: [{ type: VARCHAR, values: ["z"] }] })).toHaveLength(0);
  });
});

describe("splits", async () => {
  const numbers = (low, high) => `SELECT range AS n FROM range(${low}, ${high}) ORDER BY n`;
  await parquet("root/big/t/1.parquet", numbers(0, 40_960), "ROW_GROUP_SIZE 2048");
  await parquet("root/big/t/2.parquet", numbers(40_960, 400_000), "ROW_GROUP_SIZE 1000000");

  test("all of them together are a plain read of bare columns", async () => {
    const table = await files.table("big.t", 3);
    const splits = await table.splits();
    expect(Math.max(...splits.map(({ weight }) => weight))).toBeLessThan(100_000);
    expect(await table.open(splits)).toEqual([{ from: expect.stringMatching(/^read_parquet/), columns: ['"n"'] }]);
    expect(await table.open(splits.slice(1, 3))).toHaveLength(1);
  });

  test("however they are dealt out, each row that meets the constraint is read once", async () => {
    const table = await files.table("big.t", 3);
    const bound = fc.oneof(fc.nat(50_000), fc.nat(399_999));
    const property = fc.asyncProperty(bound, bound, fc.infiniteStream(fc.nat(2)), async (a, b, dealer) => {
      const [low, high] = [Math.min(a, b), Math.max(a, b)];
      const tasks = [[], [], []];
      for (const split of await table.splits({ n: [{ type: BIGINT, low: `${low}`, high: `${high}` }] })) {
        tasks[dealer.next().value].push(split);
      }
      const reads = await Promise.all(tasks.filter((splits) => splits.length > 0).map(table.sql));
      const counts = "count(*)::INT AS total, count(DISTINCT n)::INT AS different";
      const found = await kernel.run(
        `SELECT ${counts} FROM (${reads.join(" UNION ALL ")}) WHERE n BETWEEN ${low} AND ${high}`,
      );
      expect(found).toEqual([{ total: high - low + 1, different: high - low + 1 }]);
    });
    await fc.assert(property, { seed: 1, numRuns: 15 });
  });

  test("only the row groups that may match have weight", async () => {
    const table = await files.table("big.t", 3);
    const splits = await table.splits({ n: [{ type: decimal(21, 2), values: ["5000.00"] }] });
    expect(splits.map(({ weight }) => weight)).toEqual([2048]);
  });

  test("row groups that only Skein can rule out are left out of the splits", async () => {
    const seconds = "SELECT make_timestamp_ns(range * 1000000000 + 999) AS t FROM range(20480) ORDER BY t";
    await parquet("root/nanos.parquet", seconds, "ROW_GROUP_SIZE 2048");
    const table = await files.table("default.nanos");
    const splits = await table.splits({ t: [{ type: timestamp(6), values: ["1970-01-01 01:00:00"] }] });
    expect(splits.map(({ data }) => [data.start, data.end])).toEqual([[2048, 4096]]);
  });

  test("bounds are compared exactly, and text by code point", async () => {
    await parquet("root/edge.parquet", "SELECT 9007199254740993 AS n, unnest(['\uFF5E', '\u{1F600}']) AS t");
    const table = await files.table("default.edge");
    expect(await table.splits({ n: [{ type: BIGINT, high: "9007199254740992" }] })).toHaveLength(0);
    expect(await table.splits({ t: [{ type: VARCHAR, values: ["\uFF5F"] }] })).toHaveLength(1);
  });

  test("a file with a column named like the row number stays whole", async () => {
    await parquet("root/shadow.parquet", "SELECT -range AS file_row_number FROM range(9000)", "ROW_GROUP_SIZE 2048");
    expect(await (await files.table("default.shadow", 3)).splits()).toHaveLength(1);
  });

  test("a file without rows has columns and no splits", async () => {
    await parquet("root/empty.parquet", "SELECT 1 AS a WHERE false");
    const table = await files.table("default.empty");
    expect([table.types, await table.splits(), (await table.statistics()).rows]).toEqual([{ a: "integer" }, [], 0]);
  });
});

describe("a damaged file is named", () => {
  test.each([
    ["truncated", (bytes) => bytes.subarray(0, bytes.length / 2)],
    ["emptied", () => ""],
    ["overwritten", (bytes) => bytes.fill(0xff, 4, 2000)],
  ])("%s", async (name, damage) => {
    for (const part of [1, 2]) await parquet(`root/bad/${name}/${part}.parquet`, "FROM range(5000)");
    write(`root/bad/${name}/2.parquet`, damage(readFileSync(place(`root/bad/${name}/2.parquet`))));
    await expect(files.rows(`bad.${name}`)).rejects.toMatchObject({
      errorName: "CORRUPT_FILE",
      message: expect.stringContaining(`Cannot read bad/${name}/2.parquet: `),
    });
  });
});
