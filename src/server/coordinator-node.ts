import { randomBytes } from "node:crypto";
import type { Addresses } from "../config/addresses.ts";
import type { Resources } from "../config/resources.ts";
import type { SecuritySettings } from "../config/security-settings.ts";
import type { PropertyValues } from "../config/session-properties.ts";
import { pluralize } from "../config/units.ts";
import type { Coordinator } from "../coordinator/coordinator.ts";
import type { CatalogDefinition } from "../spi/catalog.ts";
import type { Dialect } from "../types/dialect.ts";
import { type Engine, type EngineOptions, openEngine } from "./engine.ts";
import type { LocalWorkers } from "./local-workers.ts";
import type { Security } from "./security/security.ts";

export interface CoordinatorOptions
  extends Resources,
    Pick<EngineOptions, "distortion" | "queue" | "transactionIdleMs" | "privatePlaces" | "exchangeBase"> {
  readonly dataFolder: string;
  readonly catalogs: readonly CatalogDefinition[];
  readonly sessionDefaults: PropertyValues;
  /** 1 runs the tasks in this process; more start that many processes; with 0, workers must come from elsewhere. */
  readonly workers: number;
  readonly secret?: string;
  /** Where to serve clients. Without it, the coordinator is reached only from this process and its workers. */
  readonly serve?: ServeOptions;
}

export interface ServeOptions extends Addresses {
  readonly port: number;
  readonly pgPort?: number;
  readonly clientTimeoutMs?: number;
  readonly maxHttpConnections?: number;
  readonly maxPostgresConnections?: number;
  readonly postgresDialect?: Dialect;
  readonly security?: SecuritySettings;
  /** The folder that those settings came from, for local workers to read too. */
  readonly etc?: string;
}

const LOOPBACK: ServeOptions = { host: "127.0.0.1", port: 0 };

export interface CoordinatorNode {
  readonly coordinator: Coordinator;
  /** Absent when it has neither clients nor workers to listen for. */
  readonly uri: string | undefined;
  /** Set if it serves PostgreSQL's protocol. */
  readonly postgresUri?: string;
  close(): Promise<void>;
}

/** What has been opened, to be closed in reverse. */
type Closers = (() => Promise<unknown>)[];

interface NodeStatus {
  isStarting: boolean;
  isStopping: boolean;
  local?: LocalWorkers;
}

function notReadyReason({ isStarting, local }: NodeStatus, { nodes }: Coordinator): string | undefined {
  if (isStarting || nodes.workerCount === 0) return "Waiting for workers";
  return local?.missing ? `Waiting for ${pluralize(local.missing, "local worker")} to return` : undefined;
}

async function keepQueries(coordinator: Coordinator, dataFolder: string, closers: Closers): Promise<void> {
  const { QueryArchive } = await import("./query-archive.ts");
  const archive = new QueryArchive(dataFolder);
  coordinator.restore(await archive.load());
  coordinator.observers.push((query) => archive.add(query));
  closers.push(() => archive.save());
}

async function startListening(
  engine: Engine,
  serve: ServeOptions | undefined,
  security: Security,
  status: NodeStatus,
  closers: Closers,
): Promise<string> {
  const { createHttpServer, listen } = await import("./http.ts");
  const { mountClusterRoutes } = await import("./cluster-routes.ts");
  const app = createHttpServer(security, serve?.maxHttpConnections);
  closers.push(() => app.close());
  await mountClusterRoutes(app, engine, () => status.isStopping);
  if (serve) {
    const { clientProtocol } = await import("./trino/routes.ts");
    const { coordinator } = engine;
    const isStarting = (): boolean => status.isStarting;
    await app.register(clientProtocol, { coordinator, isStarting, clientTimeoutMs: serve.clientTimeoutMs });
    const { mountOperatorRoutes } = await import("./operator-routes.ts");
    mountOperatorRoutes(app, {
      notReadyReason: () => notReadyReason(status, coordinator),
      metrics: async () => (await import("./metrics.ts")).coordinatorMetrics(coordinator),
    });
    coordinator.observers.push((await import("./query-log.ts")).logQuery);
    await app.register((await import("./console/routes.ts")).consoleRoutes, { signIns: security.signIns, coordinator });
  }
  return listen(app, serve ?? LOOPBACK);
}

/** Opens an engine with the server and the worker processes that it needs, and resolves once those have joined. */
export async function startCoordinator(options: CoordinatorOptions): Promise<CoordinatorNode> {
  const { dataFolder, workers, threads, serve } = options;
  const secret = options.secret ?? randomBytes(32).toString("hex");
  const children = workers > 1 ? workers : 0;
  // The coordinator has a kernel too, for the last stage of each query.
  const memoryBytes = Math.floor(options.memoryBytes / (children + 1));
  const runsTasks = workers === 1;
  const { host, advertise } = serve ?? LOOPBACK;
  const security =
    serve || children > 0
      ? await (await import("./security/security.ts")).openSecurity(
          { role: "coordinator", host, secret },
          serve?.security,
        )
      : undefined;
  const { accessOf, transport } = security ?? {};
  const engine = await openEngine({
    ...options,
    accessOf,
    transport,
    runsTasks,
    isServer: serve !== undefined,
    memoryBytes,
    secret,
  });
  const { coordinator } = engine;
  const closers: Closers = [() => engine.close()];
  const status: NodeStatus = { isStarting: true, isStopping: false };
  const close = async (): Promise<void> => {
    status.isStopping = true;
    // Queries end first, or they would take the stopping workers for lost ones, and retry.
    await coordinator.close();
    for (const closer of closers.splice(0).reverse()) await closer();
  };
  if (!security) return { coordinator, uri: undefined, close };

  try {
    if (serve) await keepQueries(coordinator, dataFolder, closers);
    const uri = await startListening(engine, serve, security, status, closers);
    coordinator.nodes.uri = uri;
    if (children > 0) {
      // Workers would be refused for ever if the warehouse cannot be reached.
      await engine.runtime.probe();
      const { LocalWorkers } = await import("./local-workers.ts");
      const share = { threads: Math.ceil(threads / children), memoryBytes };
      const local = new LocalWorkers(children, coordinator.nodes, {
        coordinator: uri,
        dataFolder,
        secret,
        host,
        advertise,
        etc: serve?.etc,
        ...share,
      });
      closers.push(() => local.stop());
      status.local = local;
      await local.start();
    }
    let postgresUri: string | undefined;
    if (serve?.pgPort !== undefined) {
      const { listenForPostgres } = await import("./postgres/listener.ts");
      const { catalogs } = engine.runtime;
      const { pgPort: port, clientTimeoutMs, maxPostgresConnections: maxConnections } = serve;
      const postgres = await listenForPostgres({
        coordinator,
        catalogs,
        security,
        host,
        port,
        clientTimeoutMs,
        maxConnections,
        dialect: serve.postgresDialect ?? "postgresql",
      });
      closers.push(postgres.close);
      postgresUri = postgres.uri;
    }
    status.isStarting = false;
    return { coordinator, uri, postgresUri, close };
  } catch (error) {
    await close();
    throw error;
  }
}
