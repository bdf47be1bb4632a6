import dns from "node:dns";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import fastify, { type FastifyBaseLogger, type FastifyInstance, type FastifyRequest, LogController } from "fastify";
import { type Addresses, advertisedHost } from "../config/addresses.ts";
import { log } from "../config/log.ts";
import { CLUSTER_PATH } from "../wire/cluster-client.ts";
import { ConnectionLimit } from "./connection-limit.ts";
import { listenOrExplain } from "./listening.ts";
import { mountAuthentication } from "./security/authentication.ts";
import type { Security } from "./security/security.ts";

/** Clients send every prepared statement of their session, whole, in a header. */
const MAX_HEADER_BYTES = 4 * 2 ** 20;

const DEFAULT_MAX_CONNECTIONS = 2000;

const TIMEOUTS = { handshakeTimeout: 20_000, headersTimeout: 20_000, connectionsCheckingInterval: 5000 };
/** For a request with its body. */
const REQUEST_TIMEOUT_MS = 120_000;
/** For a socket on which nothing moves. No route is silent for this long. */
const IDLE_SOCKET_TIMEOUT_MS = 60_000;

/** Under TLS a request has a different socket from the accepted one, but the same endpoints. */
const endpointsOf = ({ remoteAddress, remotePort, localAddress }: Socket): string =>
  `${remoteAddress} ${remotePort} ${localAddress}`;

/** Other nodes are not counted, and probes are answered however many clients there are. */
function limitConnections(app: FastifyInstance, limit: ConnectionLimit): void {
  const accepted = new Map<string, Socket>();
  const socketOf = ({ socket }: FastifyRequest): Socket => accepted.get(endpointsOf(socket)) ?? socket;
  app.server.on("connection", (socket: Socket) => {
    const ends = endpointsOf(socket);
    accepted.set(ends, socket);
    socket.once("close", () => accepted.get(ends) === socket && accepted.delete(ends));
    limit.accept(socket);
  });
  // By now the caller has shown the cluster's secret.
  app.addHook("preParsing", (request, _reply, payload, next) => {
    if (request.routeOptions.url?.startsWith(`${CLUSTER_PATH}/`)) limit.exempt(socketOf(request));
    next(null, payload);
  });
  app.addHook("preHandler", (request, reply, next) => {
    if (request.routeOptions.config.isPublic || limit.markBusy(socketOf(request))) return next();
    const reason = `Too many connections: http-server.max-connections is ${limit.max}. Try again`;
    reply.code(503).headers({ "retry-after": "1", connection: "close" }).send(reason);
  });
  app.addHook("onSend", (request, _reply, payload, next) => {
    limit.markIdle(socketOf(request));
    next(null, payload);
  });
}

/** The HTTP server of any node. */
export function createHttpServer(security: Security, maxConnections = DEFAULT_MAX_CONNECTIONS): FastifyInstance {
  const { tls, behindProxy, passwords } = security;
  const limits = { maxHeaderSize: MAX_HEADER_BYTES, ...TIMEOUTS };
  const app = fastify({
    ...(tls ? { https: { ...limits, ...tls.server } } : { http: limits }),
    loggerInstance: log as FastifyBaseLogger,
    logController: new LogController({ disableRequestLogging: !log.isLevelEnabled("debug") }),
    // Without passwords, only the true Host header keeps web pages out.
    trustProxy: behindProxy && passwords !== undefined,
    requestTimeout: REQUEST_TIMEOUT_MS,
    connectionTimeout: IDLE_SOCKET_TIMEOUT_MS,
    forceCloseConnections: true,
  });
  // Fastify logs a route's errors only when request logging is on.
  app.addHook("onError", async (request, _reply, error) => {
    if ((error.statusCode ?? 500) >= 500 && !log.isLevelEnabled("debug")) request.log.error(error);
  });
  limitConnections(app, new ConnectionLimit(maxConnections));
  mountAuthentication(app, security);
  app.setNotFoundHandler((_request, reply) => reply.code(404).send("Not found"));
  return app;
}

/**
 * Accepts connections on one more address, and hands them to the app's own server. Fastify would start a second server
 * there, outside the connection limit.
 */
async function forwardConnections(app: FastifyInstance, host: string, port: number): Promise<void> {
  // The socket options of Node's own HTTP and HTTPS servers.
  const options = { noDelay: true, allowHalfOpen: !app.initialConfig.https };
  const listener = createServer(options, (socket) => app.server.emit("connection", socket));
  app.server.once("close", () => listener.close());
  // `localhost` may name ::1 on a machine that has IPv6 turned off.
  await once(listener.listen(port, host), "listening").catch((error) => log.debug({ host }, error.message));
}

async function bind(app: FastifyInstance, host: string, port: number): Promise<void> {
  const resolved = host === "localhost" ? await dns.promises.lookup(host, { all: true }) : [];
  const [first = host, ...others] = new Set(resolved.map(({ address }) => address));
  await app.listen({ host: first, port });
  for (const address of others) await forwardConnections(app, address, (app.server.address() as AddressInfo).port);
}

/** Starts listening, and gives the URL at which other nodes reach the server. Port 0 picks a free port. */
export async function listen(app: FastifyInstance, place: Addresses & { readonly port: number }): Promise<string> {
  const { host, port } = place;
  await listenOrExplain(host, port, "--port", () => bind(app, host, port));
  const bound = app.server.address() as AddressInfo;
  return `${app.initialConfig.https ? "https" : "http"}://${advertisedHost(place)}:${bound.port}`;
}
