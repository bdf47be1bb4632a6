/** What Skein assumes of DuckDB's internals. Where it can, a test also shows what happens without the internal. */

import { createHash } from "node:crypto";
import { readFileSync, statSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { encodeError } from "../../src/kernel/errors.ts";
import {
  barrier,
  catchableError,
  combineStates,
  exportDigest,
  exportSketch,
  exportState,
  joinBy,
  MARK_JOIN_COLUMN,
  RETURN_STATS,
  readProfile,
  readWrittenFile,
  withPushdownFence,
} from "../../src/kernel/internals.ts";
import { quoteText, readParquet } from "../../src/kernel/relations.ts";
import { SkeinError } from "../../src/types/errors.ts";
import { SLOT_COUNT, slotOfInteger } from "../../src/types/slots.ts";
import { estimateDistinct, packSketch } from "../../src/warehouse/files/sketch.ts";
import { kernelInFolder } from "../support/connector.ts";

const { kernel, parquet, place } = await kernelInFolder();

const rowsOf = async (sql) => (await kernel.run(sql)).map((row) => Object.values(row));
const numbersOf = async (sql) => (await rowsOf(sql)).flat().map(Number);
const writeCall = (name, ...args) => `${name}(${args.join(", ")})`;

async function profileOf(sql) {
  const profileFile = place("profile.json");
  await kernel.run(sql, { profileFile });
  return readProfile(readFileSync(profileFile, "utf8"));
}

function operatorsOf(operator) {
  return [operator, ...operator.children.flatMap(operatorsOf)];
}

const findOperator = async (sql, kind) => operatorsOf((await profileOf(sql)).root).find((found) => found.kind === kind);

/** How many rows the probe side and the build side of the top join gave it. */
const joinInputs = async (sql) => (await findOperator(sql, "join")).children.map(({ rows }) => rows);

/** A sum, which the kernel cannot turn into a filter on the scan. */
const keys = (count, alias) => `(SELECT range + range AS k FROM range(${count})) ${alias}`;

describe("the optimizer", () => {
  test("keeps the build side that is written, even if it is the larger", async () => {
    expect(await joinInputs(`SELECT count(*) FROM ${keys(10, "a")} JOIN ${keys(5000, "b")} ON a.k = b.k`)).toEqual([
      10, 5000,
    ]);
  });

  test("keeps the join order that is written, even with a cross product first", async () => {
    const from = `${keys(100, "a")} CROSS JOIN ${keys(100, "b")} JOIN ${keys(100, "c")} ON a.k = c.k AND b.k = c.k + c.k`;
    expect(await joinInputs(`SELECT count(*) FROM ${from}`)).toEqual([10_000, 100]);
  });

  test("adds no aggregate below a join", async () => {
    await kernel.run(`CREATE TABLE facts AS SELECT range % 10 AS k, range AS v FROM range(1000000);
      CREATE TABLE names AS SELECT range AS k, 'a' || range AS a, 'b' || range AS b, range * 2 AS c, range * 3 AS d
      FROM range(1000)`);
    const sql = "SELECT a, b, c, d, sum(v) FROM facts JOIN names ON facts.k = names.k GROUP BY ALL";
    const join = await findOperator(sql, "join");
    expect(operatorsOf(join).map(({ kind }) => kind)).not.toContain("aggregate");
  });

  test("does not push a barrier below the join that removes its failing rows", async () => {
    const query = (predicate) =>
      `SELECT count(*) FROM (VALUES (1, '1'), (2, 'x'), (3, '3')) a(k, text) JOIN (VALUES (1), (3)) b(k) USING (k)
       WHERE ${predicate}`;
    const predicate = "CAST(text AS INTEGER) > 0";
    await expect(kernel.run(query(predicate))).rejects.toMatchObject({ errorName: "INVALID_CAST_ARGUMENT" });
    expect(await numbersOf(query(barrier(predicate)))).toEqual([2]);
  });

  test("plans a comparison of a text that statistics show to be NULL, if that is behind a barrier", async () => {
    await parquet("small.parquet", "SELECT range AS k FROM range(3)", "COMPRESSION uncompressed");
    const query = (value) => `SELECT ${value} = 'b' FROM ${readParquet([place("small.parquet")])}`;
    const value = "CASE WHEN k > 99 THEN 'a' ELSE CAST(NULL AS VARCHAR) END";
    // Once this no longer fails, CASE needs no barrier.
    await expect(kernel.run(query(value))).rejects.toThrow("BindBuiltinScalarFunction");
    expect(await rowsOf(query(barrier(value)))).toEqual([[null], [null], [null]]);
  });

  test.each([
    ["file_row_number <> 1 ORDER BY k LIMIT 2", [0, 0, 2, -2]],
    ["file_row_number >= 4 AND file_row_number < 8 ORDER BY k DESC LIMIT 1", [7, -7]],
    ["file_index = 0 LIMIT 1 OFFSET 3", [3, -3]],
  ])("takes a few rows of a file WHERE %s", async (rest, expected) => {
    await parquet("ten.parquet", "SELECT range AS k, -range AS v FROM range(10)", "COMPRESSION uncompressed");
    expect(await numbersOf(`SELECT k, v FROM ${readParquet([place("ten.parquet")])} WHERE ${rest}`)).toEqual(expected);
  });

  test("pushes no filter through a fence", async () => {
    const groups = "SELECT range % 100 AS k, count(*) AS n FROM range(1000) GROUP BY k";
    const groupsMade = async (query) => (await findOperator(`SELECT * FROM (${query}) WHERE k = 7`, "aggregate")).rows;
    expect(await groupsMade(groups)).toBe(1);
    expect(await groupsMade(withPushdownFence(groups))).toBe(100);
  });
});

describe("JOIN BY", () => {
  const join = (type) =>
    `(VALUES (1), (2), (2), (NULL)) a(k) ${joinBy(type)} (VALUES (2), (2), (3), (NULL)) b(k) ON a.k = b.k`;

  test("a right semi join gives each matched right row once, and a right anti join the others", async () => {
    expect(await rowsOf(`SELECT b.k FROM ${join("right_semi")}`)).toEqual([[2], [2]]);
    expect(await rowsOf(`SELECT b.k FROM ${join("right_anti")} ORDER BY 1`)).toEqual([[3], [null]]);
  });

  test("a mark join gives each left row once, with whether it has a match", async () => {
    expect(await rowsOf(`SELECT a.k, coalesce(${MARK_JOIN_COLUMN}, FALSE) FROM ${join("mark")} ORDER BY 1`)).toEqual([
      [1, false],
      [2, true],
      [2, true],
      [null, false],
    ]);
  });

  test.each(["right_semi", "right_anti", "mark"])("a %s join builds on its right input", async (type) => {
    const sql = `SELECT * FROM ${keys(10, "a")} ${joinBy(type)} ${keys(50, "b")} ON a.k = b.k`;
    expect(await joinInputs(sql)).toEqual([10, 50]);
  });
});

describe("aggregate states", () => {
  const POINTS =
    "(VALUES (0, 1e0, 10e0), (0, 2e0, 40e0), (1, 4e0, 20e0), (1, 9e0, 50e0), (1, NULL, 7e0)) t(part, y, x)";
  const closeTo = (values) => values.map((value) => expect.closeTo(value, 9));

  describe.each([
    ["var_pop", ["y"], [4, 4, 38]],
    ["corr", ["y", "x"], [4, 4, 30, 38, 1000, 140]],
  ])("%s", (name, args, expected) => {
    const moments = exportState(writeCall, name, args);

    test("exports its moments", async () => {
      expect(await numbersOf(`SELECT ${moments} FROM ${POINTS}`)).toEqual(closeTo(expected));
    });

    test("combines the moments of parts into those of the whole", async () => {
      const names = moments.map((_, index) => `m${index}`);
      const parts = `(SELECT ${moments} FROM ${POINTS} GROUP BY part) p(${names})`;
      expect(await numbersOf(`SELECT ${combineStates(writeCall, name, names)} FROM ${parts}`)).toEqual(
        closeTo(expected),
      );
    });
  });

  test("a t-digest has few centroids, which account for every value", async () => {
    const [[digest]] = await rowsOf(
      `SELECT ${exportDigest(writeCall, "CAST(range AS DOUBLE)", "c")} FROM range(10001)`,
    );
    const total = (term) => digest.reduce((sum, { f0: mean, f1: weight }) => sum + term(mean, weight), 0);
    expect(digest.length).toBeLessThan(1000);
    expect(total((_, weight) => weight)).toBe(10_001);
    expect(total((mean, weight) => mean * weight) / 10_001).toBeCloseTo(5000, 3);
  });

  const sketchOf = async (value, from) => (await rowsOf(`SELECT ${exportSketch(value)} FROM ${from}`))[0][0];

  test("sketches merge into an estimate of the distinct values", async () => {
    const sketches = [await sketchOf("range", "range(60000)"), await sketchOf("range", "range(40000, 100000)")];
    expect(estimateDistinct(sketches.map(packSketch)) / 100_000).toBeCloseTo(1, 0.7);
  });

  test("a sketch has the registers that stored tables have for the same values", async () => {
    const sketches = [await sketchOf("range", "range(5000)"), await sketchOf("'text ' || range", "range(5000)")];
    expect(sketches[0]).toHaveLength(2 * 1024);
    expect(createHash("sha256").update(sketches.join()).digest("hex").slice(0, 16)).toBe("f178646f9a71a7ea");
  });
});

describe("RETURN_STATS", () => {
  const copy = async (query, name, options = "") =>
    (await kernel.run(`COPY (${query}) TO ${quoteText(place(name))} (FORMAT parquet, ${RETURN_STATS}${options})`)).map(
      readWrittenFile,
    );

  test("tells each file's path, rows, size and partition", async () => {
    const files = await copy("SELECT range AS n, range // 7 AS p FROM range(10)", "parts", ", PARTITION_BY (p)");
    expect(files.map((file) => [file.partitionKeys.get("p"), file.rows]).sort()).toEqual([
      ["0", 7],
      ["1", 3],
    ]);
    for (const { path, bytes } of files) expect(bytes).toBe(statSync(path).size);
  });

  test("gives bounds only where they are exact", async () => {
    const [file] = await copy(
      `SELECT range - 1 AS number, DATE '2001-02-03' + CAST(range AS INTEGER) AS date, 'a' || range AS short,
         repeat('a', 1000) || range AS long, IF(range = 1, CAST('NaN' AS DOUBLE), range) AS nan,
         CAST(NULL AS BIGINT) AS nothing, [range] AS list FROM range(3)`,
      "bounds.parquet",
    );
    expect(file.column("number").bounds).toEqual(["-1", "1"]);
    expect(file.column("date").bounds).toEqual(["2001-02-03", "2001-02-05"]);
    expect(file.column("short").bounds).toEqual(["a0", "a2"]);
    for (const name of ["long", "nan", "nothing", "list"]) expect(file.column(name).bounds, name).toBeUndefined();
  });

  test("gives each column's size, with all the leaves of a nested one", async () => {
    const [file] = await copy(
      "SELECT hash(range) AS flat, {a: hash(range), b: hash(-range)} AS nested FROM range(10000)",
      "sizes.parquet",
      ", COMPRESSION uncompressed",
    );
    expect(file.column("flat").bytes / 80_000).toBeCloseTo(1, 1);
    expect(file.column("nested").bytes / 160_000).toBeCloseTo(1, 1);
  });
});

describe("the profile", () => {
  test.each([
    ["join", "SELECT * FROM range(6) a JOIN range(4) b ON a.range = b.range", 4],
    ["join", "SELECT * FROM range(6) a, range(4) b", 24],
    ["aggregate", "SELECT range % 3 AS k, count(*) FROM range(9) GROUP BY k", 3],
    ["aggregate", "SELECT sum(range) FROM range(9)", 1],
    ["window", "SELECT rank() OVER (ORDER BY -range) FROM range(9)", 9],
    ["limit", "SELECT * FROM range(9) ORDER BY -range LIMIT 2", 2],
    ["union", "SELECT * FROM range(2) UNION ALL SELECT * FROM range(3)", 5],
    ["unnest", "SELECT unnest([range, 1]) FROM range(4)", 8],
  ])("shows the %s of %s", async (kind, sql, rows) => {
    const operator = await findOperator(sql, kind);
    expect(operator.rows).toBe(rows);
    expect(operator.bytes).toBeGreaterThanOrEqual(rows);
    expect(operator.seconds).toBeGreaterThanOrEqual(0);
  });

  test("has the query below a COPY, and its WITH queries by name", async () => {
    const query = `WITH first AS MATERIALIZED (FROM range(5)), second AS MATERIALIZED (FROM range(3))
      FROM first UNION ALL FROM first UNION ALL FROM second`;
    const { root, ctes } = await profileOf(`COPY (${query}) TO ${quoteText(place("profiled.parquet"))}`);
    expect(root).toMatchObject({ kind: "union", rows: 13 });
    expect(Object.fromEntries([...ctes].map(([name, { rows }]) => [name, rows]))).toEqual({ first: 5, second: 3 });
  });
});

test("the lists that an aggregate collects count as unspillable, and a table does not", async () => {
  const MEGABYTE = 2 ** 20;
  await kernel.run("CREATE TABLE spillable AS SELECT hash(range) AS n FROM range(2000000)");
  expect(await kernel.unspillableBytes()).toBeLessThan(4 * MEGABYTE);
  // The result is not read to its end, so the statement still holds its lists.
  const lists = "SELECT CAST(list(n) AS VARCHAR) FROM spillable GROUP BY n % 200000";
  for await (const _ of kernel.stream(lists)) {
    expect(await kernel.unspillableBytes()).toBeGreaterThan(12 * MEGABYTE);
    break;
  }
  expect.assertions(2);
});

test("a catchable error fails only the rows that reach it, keeps its text, and is caught by TRY", async () => {
  const error = new SkeinError("INVALID_FUNCTION_ARGUMENT", "Too large");
  const value = `CASE WHEN range < 2 THEN range ELSE ${catchableError(quoteText(encodeError(error)), "v")} END`;
  expect(await numbersOf(`SELECT ${value} FROM range(2)`)).toEqual([0, 1]);
  await expect(kernel.run(`SELECT ${value} FROM range(3)`)).rejects.toMatchObject({
    errorName: error.errorName,
    reason: error.reason,
  });
  expect(await rowsOf(`SELECT TRY(${value}) FROM range(3)`)).toEqual([[0n], [1n], [null]]);
});

test("the slots that are computed for whole numbers are the kernel's", async () => {
  const keys = [
    0n,
    1n,
    -1n,
    -(2n ** 63n),
    ...fc.sample(fc.bigInt(-(2n ** 63n), 2n ** 63n - 1n), { seed: 1, numRuns: 200 }),
  ];
  const slots = keys.map((key) => `hash(hash('${key}'::BIGINT)) % ${SLOT_COUNT}`);
  const [row] = await kernel.run(`SELECT [${slots.join(", ")}] AS slots`);
  expect(row.slots.map(Number)).toEqual(keys.map(slotOfInteger));
});
