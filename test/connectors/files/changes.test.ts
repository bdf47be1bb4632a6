import { appendFileSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { Kernel } from "../../../src/kernel/kernel.ts";
import { engineOnFiles } from "../../support/files.ts";

const { query, place, parquet } = await engineOnFiles();

async function parquetBytes(select) {
  await parquet(".scratch/t.parquet", select, "COMPRESSION uncompressed");
  return readFileSync(place(".scratch/t.parquet"));
}

/** Two versions of one size. The sum of `a` is 1 in the first, and 2 in the second. */
const VERSIONS = {
  csv: ["a,b\n1,2\n", "b,a\n1,2\n"],
  jsonl: ['{"a":1,"b":2}', '{"A":2,"b":1}'],
  parquet: [await parquetBytes("SELECT 1 AS a, 2 AS b"), await parquetBytes("SELECT 1 AS b, 2 AS a")],
};

function save(name, content) {
  writeFileSync(place(name), content);
  utimesSync(place(name), 1e9, 1e9);
}

test.each(Object.keys(VERSIONS))(
  "a %s file that is replaced under a query is named, and then read anew",
  async (format) => {
    const [before, after] = VERSIONS[format];
    const name = `swapped.${format}`;
    const sql = `SELECT sum(a) FROM "${name}"`;
    save(name, before);
    expect((await query(sql)).rows).toEqual([[1]]);
    const { texts } = Kernel.prototype;
    const spy = vi.spyOn(Kernel.prototype, "texts").mockImplementationOnce(function (...parameters) {
      save(name, after);
      return texts.apply(this, parameters);
    });
    await expect(query(sql)).rejects.toThrow(`${name} changed while the query ran`);
    spy.mockRestore();
    expect((await query(sql)).rows).toEqual([[2]]);
    save(name, before);
    expect((await query(sql)).rows).toEqual([[1]]);
  },
);

test.each([
  ["csv", "a\n", "1\n"],
  ["jsonl", "", '{"a":1}\n'],
])("a %s log that grows under a query gives the lines that it had", async (format, header, line) => {
  const name = `log.${format}`;
  save(name, header + line.repeat(3));
  // It grows while its columns are inferred, and again under the scan.
  for (const method of ["stream", "texts"]) {
    const original = Kernel.prototype[method];
    vi.spyOn(Kernel.prototype, method).mockImplementation(function (...parameters) {
      appendFileSync(place(name), line);
      return original.apply(this, parameters);
    });
  }
  const { rows } = await query(`SELECT sum(a) FROM "${name}"`).finally(() => vi.restoreAllMocks());
  expect(rows).toEqual([[3]]);
  const lines = (readFileSync(place(name)).length - header.length) / line.length;
  expect(lines).toBeGreaterThan(3);
  expect((await query(`SELECT sum(a) FROM "${name}"`)).rows).toEqual([[lines]]);
});
