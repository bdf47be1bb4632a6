import { randomBytes } from "node:crypto";
import type { FastifyInstance } from "fastify";
import type { Resources } from "../config/resources.ts";
import { CLUSTER_PATH, ClusterClient } from "../wire/cluster-client.ts";
import { requireSecret } from "../worker/cluster-access.ts";
import { taskRoutes } from "../worker/task-routes.ts";
import { Worker } from "../worker/worker.ts";
import { createHttpServer, listen } from "./http.ts";
import { openRuntime } from "./runtime.ts";

export interface WorkerNodeOptions extends Resources {
  readonly coordinator: string;
  readonly host: string;
  readonly port: number;
  readonly dataFolder: string;
  readonly secret: string;
}

export interface WorkerProcess {
  readonly uri: string;
  /** Resolves when no query needs the worker any more. */
  drain(): Promise<void>;
  close(): Promise<void>;
}

/** Starts a worker that listens at once, and joins its coordinator as soon as that answers. */
export async function startWorker({
  coordinator,
  host,
  port,
  secret,
  dataFolder,
  threads,
  memoryBytes,
}: WorkerNodeOptions): Promise<WorkerProcess> {
  const id = `worker-${randomBytes(4).toString("hex")}`;
  const client = new ClusterClient(secret);
  const app = await createHttpServer();
  const worker = new Worker({
    ...{ id, coordinator, client, memoryBytes },
    open: (definitions) => openRuntime({ nodeId: id, dataFolder, definitions, client, threads, memoryBytes }),
    warn: (message) => app.log.warn(message),
  });
  const cluster = async (routes: FastifyInstance): Promise<void> => {
    requireSecret(routes, secret);
    taskRoutes(routes, () => worker.runner);
  };
  await app.register(cluster, { prefix: CLUSTER_PATH });
  const uri = await listen(app, host, port);
  worker.join(uri);
  const close = async (): Promise<void> => {
    await app.close();
    await worker.close();
  };
  return { uri, drain: () => worker.drain(), close };
}
