import { EXCHANGE_BASE } from "../config/etc-folder.ts";
import { configurationError } from "../config/properties.ts";
import type { Resources } from "../config/resources.ts";
import type { PropertyValues } from "../config/session-properties.ts";
import type { ClusterView } from "../connectors/system/index.ts";
import { Coordinator, type CoordinatorParts } from "../coordinator/coordinator.ts";
import { StoreKeeper } from "../exchange/store-keeper.ts";
import { ObservedSizes } from "../optimizer/learning/observed-sizes.ts";
import { Membership } from "../scheduler/membership.ts";
import type { CatalogDefinition } from "../spi/catalog.ts";
import { ClusterClient, type Transport } from "../wire/cluster-client.ts";
import { advisorStatements } from "./advisor-statements.ts";
import { allCatalogs, SYSTEM_CATALOG } from "./catalogs.ts";
import { HistoryFile } from "./history-file.ts";
import { HistoryLog } from "./history-log.ts";
import { QueryHistory } from "./query-history.ts";
import { openRuntime, type Runtime, type RuntimeOptions } from "./runtime.ts";

/** A process reads both files of observed sizes before its first join, so they are kept small. */
const SIZE_FILE_BYTES = 2 ** 19;

export interface EngineOptions
  extends Resources,
    Pick<RuntimeOptions, "privatePlaces" | "exchangeBase">,
    Pick<CoordinatorParts, "distortion" | "queue" | "transactionIdleMs" | "accessOf"> {
  readonly dataFolder: string;
  readonly catalogs: readonly CatalogDefinition[];
  readonly sessionDefaults: PropertyValues;
  /** Whether the coordinator is also a worker. */
  readonly runsTasks: boolean;
  /** A server makes the data folder for its query history. Other engines leave no trace where there is none. */
  readonly isServer: boolean;
  readonly secret: string;
  readonly transport?: Transport;
}

export interface Engine {
  readonly coordinator: Coordinator;
  readonly runtime: Runtime;
  readonly definitions: readonly CatalogDefinition[];
  readonly exchangeBase: string | undefined;
  readonly client: ClusterClient;
  readonly secret: string;
  close(): Promise<void>;
}

/** A coordinator with its kernel and catalogs. It opens no port: the protocol servers are added on top. */
export async function openEngine(options: EngineOptions): Promise<Engine> {
  const { secret, memoryBytes, threads, sessionDefaults, distortion, queue } = options;
  const definitions = allCatalogs(options.catalogs, options.dataFolder);
  // An engine that no worker can join has no use for the store.
  const exchangeBase = options.runsTasks && !options.isServer ? undefined : options.exchangeBase;
  const nodes = new Membership("coordinator");
  const client = new ClusterClient(secret, options.transport);
  const cluster: ClusterView = {
    nodes: () => nodes.list(),
    queries: () => coordinator.records(),
    catalogs: [...definitions, { name: SYSTEM_CATALOG, connector: SYSTEM_CATALOG, properties: {} }],
  };
  const runtime = await openRuntime({
    nodeId: nodes.id,
    dataFolder: options.dataFolder,
    privatePlaces: options.privatePlaces,
    definitions,
    exchangeBase,
    client,
    cluster,
    threads,
    memoryBytes,
  });
  const { catalogs, runner } = runtime;
  const { store } = runner.spool;
  const storeKeeper =
    store &&
    (await StoreKeeper.open(store).catch(async ({ message }: Error) => {
      await runtime.close();
      throw configurationError(EXCHANGE_BASE, message);
    }));
  if (options.runsTasks) nodes.recordHeartbeat({ id: nodes.id, uri: undefined, memoryBytes, threads, tasks: runner });
  const history = new QueryHistory(options.dataFolder, options.isServer);
  const sizeLog = new HistoryLog(options.dataFolder, options.isServer, "sizes", SIZE_FILE_BYTES);
  const coordinator: Coordinator = new Coordinator({
    observedSizes: new ObservedSizes(sizeLog),
    accessOf: options.accessOf,
    advise: advisorStatements(history, new HistoryFile(options.dataFolder, "promises")),
    succeeded: (query, statement, parameters) =>
      history.record(query, statement, parameters, Math.max(1, nodes.workerCount)),
    catalogs,
    nodes,
    runner,
    storeKeeper,
    sessionDefaults,
    memoryBytes,
    threads,
    queue,
    transactionIdleMs: options.transactionIdleMs,
    distortion,
  });
  const close = async (): Promise<void> => {
    await coordinator.close();
    await history.save();
    await sizeLog.save();
    client.close();
    await storeKeeper?.close();
    await runtime.close();
  };
  return { coordinator, runtime, definitions, exchangeBase, client, secret, close };
}
