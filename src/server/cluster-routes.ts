import { createHash } from "node:crypto";
import type { FastifyInstance } from "fastify";
import { PRODUCT_VERSION } from "../config/version.ts";
import { remoteWorker } from "../scheduler/remote-worker.ts";
import { CLUSTER_PATH, refusesConnections, transportRefusal } from "../wire/cluster-client.ts";
import { announcementSchema, type Welcome } from "../wire/membership.ts";
import type { TaskService } from "../wire/tasks.ts";
import { requireSecret } from "../worker/cluster-access.ts";
import { taskRoutes } from "../worker/task-routes.ts";
import type { Engine } from "./engine.ts";

const UNSHARED_WAREHOUSE =
  "This worker cannot read the coordinator's warehouse. warehouse.location must be in S3, or a folder that all nodes share";
const UNSHARED_STORAGE =
  "This worker cannot read the coordinator's warehouse or exchange store. warehouse.location and exchange.base-directories must be in S3, or folders that all nodes share";

/** A shutdown cuts off requests to remove a query's files. A worker removes them anyway, when it ends or next joins. */
function withQuietShutdown(tasks: TaskService, isStopping: () => boolean): TaskService {
  const unlessStopping = (error: unknown): void => {
    if (!isStopping()) throw error;
  };
  return {
    ...tasks,
    discard: (execution, output) => tasks.discard(execution, output).catch(unlessStopping),
    release: (execution) => tasks.release(execution).catch(unlessStopping),
  };
}

/** What a coordinator serves to its workers: discovery, and the pieces of the tasks that it ran itself. */
export async function mountClusterRoutes(
  app: FastifyInstance,
  engine: Engine,
  isStopping: () => boolean,
): Promise<void> {
  const { coordinator, runtime, definitions, exchangeBase, client, secret } = engine;
  const digest = createHash("sha256")
    .update(JSON.stringify([definitions, exchangeBase]))
    .digest("hex");
  const cluster = async (routes: FastifyInstance): Promise<void> => {
    requireSecret(routes, secret);
    taskRoutes(routes, () => runtime.runner);
    routes.post("/announcements", async ({ body }, reply): Promise<Welcome> => {
      const { id, uri, version, catalogs, fingerprint, found, memoryBytes, threads, draining } =
        announcementSchema.parse(body);
      if (version !== PRODUCT_VERSION)
        return reply.code(409).send(`The coordinator runs Skein ${PRODUCT_VERSION}, and this worker ${version}`);
      const refusal = transportRefusal(uri, client.transport);
      if (refusal) return reply.code(409).send(refusal);
      if (catalogs !== digest)
        return { catalogs: { digest, definitions: [...definitions], exchangeBase }, executions: [] };
      if (fingerprint !== (await runtime.fingerprint()))
        return reply.code(409).send("This worker's kernel hashes rows differently from the coordinator's");
      if (!coordinator.nodes.has(id) && String(found) !== String(await runtime.probe()))
        return reply.code(409).send(exchangeBase === undefined ? UNSHARED_WAREHOUSE : UNSHARED_STORAGE);
      const tasks = withQuietShutdown(remoteWorker(client, id, uri), isStopping);
      const isGone = (): Promise<boolean> => refusesConnections(uri);
      const node = coordinator.nodes.recordHeartbeat({ id, uri, memoryBytes, threads, tasks, isGone }, draining);
      return { executions: [...node.executions] };
    });
  };
  await app.register(cluster, { prefix: CLUSTER_PATH });
}
