import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { filesConnector } from "../../../src/connectors/files/index.ts";
import { driveConnector } from "../../support/connector.ts";
import { engineOnFiles } from "../../support/files.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";

const LINES = Array.from({ length: 200_000 }, (_, n) => `${n},${n % 7},${"x".repeat(20)}\n`);
const CSV = `n,k,t\n${LINES.join("")}`;

describe.each([1, 3])("on %i workers", async (workers) => {
  const { folder, place, write, parquet, query } = await engineOnFiles(workers);

  test.each([
    ["pages.parquet", (bytes) => bytes.fill(0xff, 4, 2000)],
    ["cut.parquet", (bytes) => bytes.subarray(0, 5000)],
    ["cut.csv.gz", () => gzipSync(CSV).subarray(0, 300_000)],
    ["late.csv", () => `${CSV}oops,1,x\n`],
    ["binary.csv", (bytes) => bytes],
    ["cut.jsonl", () => '{"n": 1}\n{"n":'],
  ])("a damaged %s is named, without the folder", async (name, damage) => {
    const table = name.replaceAll(".", "_");
    for (const part of ["a", "b", "c"])
      await parquet(`bad/${table}/${part}.parquet`, "SELECT range AS n FROM range(5000)");
    write(`bad/${table}/${name}`, damage(readFileSync(place(`bad/${table}/a.parquet`))));
    const error = await query(`SELECT sum(n) FROM bad.${table}`).catch((thrown) => thrown);
    expect(error).toMatchObject({
      errorName: "CORRUPT_FILE",
      message: expect.stringContaining(`Cannot read bad/${table}/${name}: `),
    });
    expect(error.message).not.toContain(folder);
  });

  test("files of every format join", async () => {
    for (const part of ["a", "b", "c"]) write(`s/facts/${part}.csv`, `k,v\n1,10\n2,20\n`);
    write("names.json", '[{"k": 1, "name": "one"}, {"k": 2, "name": "two"}]');
    await parquet("rates.parquet", "SELECT 2 AS k, 3 AS rate");
    const { rows } = await query(
      "SELECT name, sum(v * rate) FROM s.facts JOIN names USING (k) JOIN rates USING (k) GROUP BY 1",
    );
    expect(rows).toEqual([["two", 180]]);
  });

  test("nothing outside the root is read, by name or by link", async () => {
    const outside = temporaryFolder({ "secret.csv": "secret\nx\n", "secret.properties": "secret=x" });
    symlinkSync(join(outside, "secret.csv"), place("linked.csv"));
    symlinkSync(join(outside, "secret.csv"), place("s/within/linked.csv"));
    symlinkSync(outside, place("away"));
    write("plain.csv", "a\nb\n");
    symlinkSync(join(outside, "secret.properties"), place("plain.properties"));
    for (const table of ["linked", "s.within", "away.secret", "plain"]) {
      await expect(query(`SELECT * FROM ${table}`)).rejects.toMatchObject({ errorName: "PERMISSION_DENIED" });
    }
    for (const table of [`"${outside}/secret.csv"`, `"..".secret`, `"${outside}".secret`]) {
      await expect(query(`SELECT * FROM ${table}`)).rejects.toThrow("does not exist");
    }
  });
});

describe("statistics of text", async () => {
  const { kernel, folder, write } = await engineOnFiles();

  test("come from its size and its first rows", async () => {
    write("big.csv", CSV);
    const table = await driveConnector(filesConnector, kernel, { "files.root": folder }).table("default.big");
    const { rows, columns } = await table.statistics();
    expect(rows / LINES.length).toBeCloseTo(1, 1);
    expect(columns.get("n").distinctValues / LINES.length).toBeCloseTo(1, 1);
    expect(columns.get("k")).toMatchObject({ distinctValues: 7, nullFraction: 0 });
    expect(columns.get("n").max).toBeUndefined();
  });
});
