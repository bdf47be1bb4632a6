import { once } from "node:events";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { startNodeProcess } from "../../bench/server-process.ts";
import { fetchAll } from "../../src/client/client.ts";
import { RemoteClient } from "../../src/client/remote.ts";
import { backgroundFailures } from "../../src/config/background-failures.ts";
import { newSession } from "../../src/config/session.ts";
import { startCoordinator } from "../../src/server/coordinator-node.ts";
import { ClusterClient } from "../../src/wire/cluster-client.ts";
import { startCluster } from "../support/cluster.ts";
import { temporaryFolder } from "../support/temporary-folder.ts";

test("a shutdown during a query logs only the end of that query", async () => {
  const cluster = await startCluster({ workers: 2 });
  onTestFinished(cluster.stop);
  const pages = cluster.client().execute("SELECT max(l_comment) FROM tpch.sf1000.lineitem");
  while ((await pages.next()).value.progress.totalSplits === 0);
  await cluster.stop();
  const entries = cluster
    .log()
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(entries).toMatchObject([{ msg: "query ended", errorName: "SERVER_SHUTTING_DOWN" }]);
  await pages.return(undefined);
});

test.each([
  ["is no failure during a shutdown", true, 0],
  ["is a failure at any other time", false, 1],
])("a worker that ends before it has removed a query's files %s", async (_, shutsDown, failures) => {
  const failuresSoFar = () => backgroundFailures.get("removing a query's files") ?? 0;
  const before = failuresSoFar();
  const secret = "a secret for this test";
  const node = await startCoordinator({
    dataFolder: temporaryFolder(),
    catalogs: [],
    sessionDefaults: {},
    threads: 1,
    memoryBytes: 2 ** 28,
    workers: 0,
    secret,
    serve: { host: "127.0.0.1", port: 0 },
  });
  onTestFinished(node.close);
  const worker = await startNodeProcess(["worker", "--coordinator", node.uri], { SKEIN_CLUSTER_SECRET: secret });
  onTestFinished(worker.stop);

  // Holds the request to remove the files until the worker has ended.
  const { call } = ClusterClient.prototype;
  const workerEnded = once(worker.process, "close");
  let removal;
  const spy = vi.spyOn(ClusterClient.prototype, "call").mockImplementation(function (method, ...rest) {
    if (method !== "DELETE") return call.call(this, method, ...rest);
    removal = workerEnded.then(() => call.call(this, method, ...rest));
    return removal;
  });
  onTestFinished(() => spy.mockRestore());

  await fetchAll(new RemoteClient(new URL(node.uri), newSession()), "SELECT count(*) FROM tpch.tiny.orders");
  if (shutsDown) await node.close();
  await worker.stop();
  await expect(removal).rejects.toThrow();
  await setImmediate();
  expect(failuresSoFar() - before).toBe(failures);
});
