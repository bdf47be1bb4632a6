import { createHash, randomBytes } from "node:crypto";
import { hostname } from "node:os";
import type { FastifyInstance } from "fastify";
import type { Addresses } from "../config/addresses.ts";
import type { Resources } from "../config/resources.ts";
import type { SecuritySettings } from "../config/security-settings.ts";
import { SkeinError } from "../types/errors.ts";
import { CLUSTER_PATH, ClusterClient, transportRefusal } from "../wire/cluster-client.ts";
import { requireSecret } from "../worker/cluster-access.ts";
import { taskRoutes } from "../worker/task-routes.ts";
import { Worker } from "../worker/worker.ts";
import { createHttpServer, listen } from "./http.ts";
import { mountOperatorRoutes } from "./operator-routes.ts";
import { openRuntime, type RuntimeOptions } from "./runtime.ts";
import { openSecurity } from "./security/security.ts";

export interface WorkerNodeOptions extends Resources, Addresses, Pick<RuntimeOptions, "privatePlaces"> {
  readonly coordinator: string;
  readonly port: number;
  readonly dataFolder: string;
  readonly secret: string;
  readonly security?: SecuritySettings;
  readonly maxHttpConnections?: number;
  /** Chosen by the coordinator that started it, if one did. */
  readonly id?: string;
}

export interface WorkerProcess {
  readonly uri: string;
  /** Resolves when no query needs the worker any more. */
  drain(): Promise<void>;
  close(): Promise<void>;
}

/** Partitions are assigned in the order of ids. So after a restart, a worker gets those whose files it has cached. */
function newWorkerId(dataFolder: string): string {
  const cache = createHash("sha256").update(`${hostname()}:${dataFolder}`).digest("hex").slice(0, 4);
  return `worker-${cache}${randomBytes(4).toString("hex")}`;
}

/** Starts a worker that listens at once, and joins its coordinator as soon as that answers. */
export async function startWorker({
  coordinator,
  host,
  advertise,
  security: settings,
  port,
  secret,
  dataFolder,
  privatePlaces,
  threads,
  memoryBytes,
  maxHttpConnections,
  id = newWorkerId(dataFolder),
}: WorkerNodeOptions): Promise<WorkerProcess> {
  const security = await openSecurity({ role: "worker", host, secret }, settings);
  const refusal = transportRefusal(coordinator, security.transport);
  if (refusal) throw new SkeinError("CONFIGURATION_INVALID", refusal);
  const client = new ClusterClient(secret, security.transport);
  const app = createHttpServer(security, maxHttpConnections);
  const worker = new Worker({
    id,
    coordinator,
    client,
    memoryBytes,
    threads,
    open: ({ definitions, exchangeBase }) =>
      openRuntime({ nodeId: id, dataFolder, privatePlaces, definitions, exchangeBase, client, threads, memoryBytes }),
    warn: (message) => app.log.warn(message),
  });
  const cluster = async (routes: FastifyInstance): Promise<void> => {
    requireSecret(routes, secret);
    taskRoutes(routes, () => worker.runner);
  };
  await app.register(cluster, { prefix: CLUSTER_PATH });
  mountOperatorRoutes(app, {
    notReadyReason: () => (worker.isAdmitted ? undefined : "Not among the coordinator's active workers"),
    metrics: async () => (await import("./metrics.ts")).processMetrics(),
  });
  const uri = await listen(app, { host, advertise, port });
  worker.join(uri);
  const close = async (): Promise<void> => {
    await app.close();
    await worker.close();
  };
  return { uri, drain: () => worker.drain(), close };
}
