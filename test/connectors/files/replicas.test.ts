import { readFileSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { filesConnector } from "../../../src/connectors/files/index.ts";
import { kernelInFolder, statementContext } from "../../support/connector.ts";

const { kernel, place, write, parquet } = await kernelInFolder();
const connectorAt = (root) =>
  filesConnector.create(
    { name: "files", connector: "files", properties: { "files.root": place(root) } },
    { kernel, isCoordinator: false, cacheFolder: "", privatePlaces: [] },
  );
const coordinator = connectorAt("coordinator");
const worker = connectorAt("worker");

/** Plans a scan on the coordinator's files, and returns the steps of a task that reads the worker's. */
async function planScan(name, startTime = Date.now()) {
  const base = statementContext();
  const context = { ...base, environment: { ...base.environment, startTime } };
  const { handle, columns } = await coordinator.metadata.getTable(context, "default", name);
  const splits = (await coordinator.splits.splits(context, handle, new Map())).map(({ data }) => data);
  const request = { handle, splits, fields: columns.filter((column) => column.name === "a"), partition: 0 };
  return {
    async sum() {
      const [{ from, columns }] = await worker.source.open(context, request);
      return Number((await kernel.run(`SELECT sum(${columns[0]}) AS total FROM ${from}`))[0].total);
    },
    verify: () => worker.source.verify(context, request),
  };
}

function saveOnBoth(name, content) {
  write(`coordinator/${name}`, content);
  write(`worker/${name}`, content);
}

await parquet("source.parquet", "SELECT 1 AS a");

test.each([
  ["t.csv", "a,b\n1,2\n"],
  ["t.jsonl", '{"a":1}'],
  ["t.parquet", readFileSync(place("source.parquet"))],
])("a worker reads its own copy of %s, whatever its time of modification", async (name, content) => {
  saveOnBoth(name, content);
  utimesSync(place(`worker/${name}`), 1e9, 1e9);
  const task = await planScan(name);
  expect(await task.sum()).toBe(1);
  await task.verify();
});

test("a copy of the same size with another header is refused", async () => {
  write("coordinator/other.csv", "a,b\n1,2\n");
  write("worker/other.csv", "b,a\n1,2\n");
  await expect((await planScan("other.csv")).sum()).rejects.toThrow("a worker's copy of it differs");
});

/** Only the middle of the file tells its versions apart. */
const withMiddle = (value) => `a,b\n${"0,0\n".repeat(10_000)}${value},0\n${"0,0\n".repeat(10_000)}`;

test("a copy that was replaced after the query started is refused", async () => {
  saveOnBoth("early.csv", withMiddle(1));
  const task = await planScan("early.csv", Date.now() - 1000);
  write("worker/early.csv", withMiddle(2));
  await expect(task.sum()).rejects.toThrow("early.csv changed while the query ran");
});

test("a copy that is replaced while it is read is refused, even if the worker's clock is behind", async () => {
  saveOnBoth("late.csv", withMiddle(1));
  const task = await planScan("late.csv", Date.now() + 60_000);
  expect(await task.sum()).toBe(1);
  write("worker/late.csv", withMiddle(2));
  await expect(task.verify()).rejects.toThrow("late.csv changed while the query ran");
});
