import type { AddressInfo } from "node:net";
import fastify, { type FastifyBaseLogger, type FastifyInstance, LogController } from "fastify";
import { type Addresses, advertisedHost } from "../config/addresses.ts";
import { log } from "../config/log.ts";
import { explainingFailure } from "./listening.ts";
import { mountGate } from "./security/gate.ts";
import type { Security } from "./security/security.ts";

/** Clients send every prepared statement of their session, whole, in a header. */
const MAX_HEADER_BYTES = 4 * 2 ** 20;

/** The HTTP server of any node. */
export function createHttpServer(security: Security): FastifyInstance {
  const { tls, behindProxy, passwords } = security;
  const limits = { maxHeaderSize: MAX_HEADER_BYTES };
  const app = fastify({
    ...(tls ? { https: { ...limits, ...tls.server } } : { http: limits }),
    loggerInstance: log as FastifyBaseLogger,
    logController: new LogController({ disableRequestLogging: !log.isLevelEnabled("debug") }),
    // Without passwords, only the true Host header keeps web pages out.
    trustProxy: behindProxy && passwords !== undefined,
    forceCloseConnections: true,
  });
  // Fastify logs a route's faults only along with each request.
  app.addHook("onError", async (request, _reply, error) => {
    if ((error.statusCode ?? 500) >= 500 && !log.isLevelEnabled("debug")) request.log.error(error);
  });
  mountGate(app, security);
  app.setNotFoundHandler((_request, reply) => reply.code(404).send("Not found"));
  return app;
}

/** Starts listening, and gives the URL at which other nodes reach the server. Port 0 picks a free port. */
export async function listen(app: FastifyInstance, place: Addresses & { readonly port: number }): Promise<string> {
  const { host, port } = place;
  await explainingFailure(host, port, "--port", () => app.listen({ host, port }));
  const bound = app.server.address() as AddressInfo;
  return `${app.initialConfig.https ? "https" : "http"}://${advertisedHost(place)}:${bound.port}`;
}
