import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { applyChanges, newSession, type Session } from "../../src/config/session.ts";
import { type CoordinatorOptions, startCoordinator } from "../../src/server/coordinator-node.ts";
import { startWorker } from "../../src/server/worker-node.ts";
import { present } from "../../src/types/errors.ts";
import { parseRow } from "../../src/types/json-text.ts";
import { formatType } from "../../src/types/sql-type.ts";

const RESOURCES = { threads: 1, memoryBytes: 2 ** 29 };

/**
 * A coordinator in this process. With several workers, they are here too, but each has its own kernel and spool and is
 * reached over HTTP. So is a single worker with `isRemote`. `startCluster` gives real processes.
 */
export async function startEngine({
  workers = 1,
  isRemote = false,
  dataFolder = undefined,
  catalogs = [],
  session = {},
  ...others
}: Partial<CoordinatorOptions> & { session?: Partial<Session>; isRemote?: boolean } = {}) {
  const folder = dataFolder ?? mkdtempSync(join(tmpdir(), "skein-test-"));
  const secret = "test";
  const hasOwnWorker = workers === 1 && !isRemote;
  const node = await startCoordinator({
    ...{ ...RESOURCES, dataFolder: folder, catalogs, sessionDefaults: {}, secret, ...others },
    ...(hasOwnWorker ? { workers } : { workers: 0, serve: { host: "127.0.0.1", port: 0 } }),
  });
  const { coordinator } = node;
  const addWorker = () =>
    startWorker({
      ...RESOURCES,
      threads: others.threads ?? RESOURCES.threads,
      coordinator: present(node.uri),
      host: "127.0.0.1",
      port: 0,
      dataFolder: folder,
      secret,
    });
  const started = await Promise.all(Array.from({ length: hasOwnWorker ? 0 : workers }, addWorker));
  await coordinator.nodes.waitForWorkers(workers, AbortSignal.timeout(60_000));

  /** A session: a function that runs one statement. */
  function connect(choices: Partial<Session> = {}) {
    let current = newSession({ user: "test", ...choices });
    return async (sql: string) => {
      const query = coordinator.submit(sql, current);
      const rows = [];
      while (!query.done) for (const row of await query.take(1000)) rows.push(parseRow(row));
      current = applyChanges(current, query.changes);
      if (query.error) throw query.error;
      const { columns = [] } = query;
      const [names, types] = [columns.map(({ name }) => name), columns.map(({ type }) => formatType(type))];
      return { query, names, types, rows };
    };
  }

  async function stop() {
    // Together, so that the coordinator does not take the workers' end for a failure.
    await Promise.all([node.close(), ...started.map((worker) => worker.close())]);
    if (!dataFolder) rmSync(folder, { recursive: true, force: true });
  }
  return {
    coordinator,
    uri: node.uri,
    workers: started,
    addWorker,
    dataFolder: folder,
    connect,
    query: connect(session),
    stop,
  };
}
