import { once } from "node:events";
import { setFlagsFromString } from "node:v8";
import { readEtcFolder, readSettings } from "../config/etc-folder.ts";
import { pluralize } from "../config/units.ts";
import {
  clusterSecret,
  type EngineFlags,
  engineOptions,
  type NodeFlags,
  nodeOptions,
} from "../server/engine-options.ts";
import { configurationPlaces } from "../server/private-places.ts";
import { SkeinError } from "../types/errors.ts";
import type { ListenFlags } from "./flags.ts";
import { ENDING_SIGNALS, withInterrupts } from "./interrupts.ts";

const DEFAULT_PORT = 8080;
const DEFAULT_HTTPS_PORT = 8443;

/**
 * V8 counts the buffers that pass through a node against the growth that it allows a small heap, and so would collect the
 * whole heap after every few megabytes. With this much room, they go in the young generation's cheap collections.
 */
const HEAP_GROWTH_PERCENT = 300;

/** Announces a node that has started, and closes it when the process is asked to stop. */
async function serveUntilStopped(
  node: { drain?(): Promise<void>; close(): Promise<void> },
  banner: string,
  flags: ListenFlags,
): Promise<void> {
  setFlagsFromString(`--heap-growing-percent=${HEAP_GROWTH_PERCENT}`);
  const interrupted = await withInterrupts(ENDING_SIGNALS, async (signal) => {
    process.stdout.write(`${banner}\n`);
    const stops = [once(signal, "abort")];
    if (flags.endWithStdin) stops.push(once(process.stdin.resume(), "end").catch(() => []));
    await Promise.race(stops);
  });
  if (interrupted) await node.drain?.();
  await node.close();
}

export async function runServer(flags: EngineFlags & ListenFlags): Promise<number> {
  const etc = readEtcFolder(flags.etc);
  const serve = {
    host: flags.host,
    port: flags.port ?? etc.port ?? (etc.security?.tls ? DEFAULT_HTTPS_PORT : DEFAULT_PORT),
    advertise: flags.advertise,
    security: etc.security,
    etc: flags.etc,
    pgPort: flags.pgPort,
    clientTimeoutMs: etc.clientTimeoutMs,
    maxHttpConnections: etc.maxHttpConnections,
    maxPostgresConnections: etc.maxPostgresConnections,
    postgresDialect: etc.postgresDialect,
  };
  const { withWarehouses } = await import("./warehouses.ts");
  const { requireNoLostCommits } = await import("../warehouse/check.ts");
  await withWarehouses(flags, (open) => requireNoLostCommits(open("read")));
  const { startCoordinator } = await import("../server/coordinator-node.ts");
  const node = await startCoordinator({ ...engineOptions(flags, etc), serve });
  if (flags.workers === 0 && clusterSecret() === undefined) {
    process.stderr.write("SKEIN_CLUSTER_SECRET is not set, so no worker can join\n");
  }
  const places = [node.uri, node.postgresUri].filter(Boolean).join(" and ");
  await serveUntilStopped(node, `Skein is ready at ${places} with ${pluralize(flags.workers, "worker")}`, flags);
  return 0;
}

export async function runWorker(flags: NodeFlags & ListenFlags & { readonly coordinator: URL }): Promise<number> {
  const secret = clusterSecret();
  if (secret === undefined) {
    throw new SkeinError("CONFIGURATION_INVALID", "Set SKEIN_CLUSTER_SECRET to the secret that the coordinator has");
  }
  const { host, advertise, port = 0, etc } = flags;
  const { security, maxHttpConnections } = etc === undefined ? {} : readSettings(etc);
  const id = process.env.SKEIN_LOCAL_WORKER_ID;
  const coordinator = flags.coordinator.origin;
  const privatePlaces = configurationPlaces(etc, security);
  const { startWorker } = await import("../server/worker-node.ts");
  const node = await startWorker({
    ...nodeOptions(flags),
    coordinator,
    host,
    advertise,
    port,
    secret,
    security,
    maxHttpConnections,
    id,
    privatePlaces,
  });
  await serveUntilStopped(node, `Skein worker at ${node.uri} is joining ${coordinator}`, flags);
  return 0;
}
