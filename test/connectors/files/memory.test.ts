import { afterAll, expect, test } from "vitest";
import { kernelInFolder } from "../../support/connector.ts";
import { startEngine } from "../../support/engine.ts";

const { kernel, folder, place } = await kernelInFolder();
const { query, stop } = await startEngine({
  memoryBytes: 250 * 2 ** 20,
  catalogs: [{ name: "files", connector: "files", properties: { "files.root": folder } }],
  session: { catalog: "warehouse", schema: "public" },
});
afterAll(stop);

test("JSON's columns are found without holding its records", async () => {
  await kernel.run(
    `COPY (SELECT i AS id, {a: i, b: 'x'} AS props, [i] AS tags FROM range(600000) t (i)) TO '${place("logs.jsonl")}'`,
  );
  expect((await query("SELECT count(*), max(props.a) FROM files.default.logs")).rows).toEqual([[600_000, 599_999]]);
}, 120_000);

test("more wide rows than fit in memory are loaded", async () => {
  await kernel.run(
    `COPY (SELECT i AS id, repeat(md5(i::VARCHAR), 320) AS body FROM range(25000) t (i)) TO '${place("wide.csv")}'`,
  );
  await query("CREATE TABLE wide AS SELECT * FROM files.default.wide");
  expect((await query("SELECT count(*), sum(length(body)) FROM wide")).rows).toEqual([[25_000, 256_000_000]]);
}, 120_000);
