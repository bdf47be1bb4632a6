import { isIPv4 } from "node:net";
import fastify, { type FastifyInstance } from "fastify";
import { SkeinError } from "../types/errors.ts";

/** Clients send every prepared statement of their session, whole, in a header. */
const MAX_HEADER_BYTES = 4 * 2 ** 20;

const isLoopback = (host: string): boolean =>
  ["localhost", "::1", "[::1]"].includes(host.toLowerCase()) || (isIPv4(host) && host.startsWith("127."));

/** The HTTP server of any node. It logs to stderr, at the level that `SKEIN_LOG_LEVEL` names. */
export async function createHttpServer(): Promise<FastifyInstance> {
  const app = fastify({
    http: { maxHeaderSize: MAX_HEADER_BYTES },
    logger: {
      level: process.env.SKEIN_LOG_LEVEL ?? "warn",
      stream: process.stderr,
      // The route, not the URL: the URL of a result is the key to it.
      serializers: { req: (request) => ({ method: request.method, url: request.routeOptions.url }) },
    },
    forceCloseConnections: true,
  });
  // A web page can point a name of its own at 127.0.0.1, and the browser then takes us for that page's site.
  app.addHook("onRequest", (request, reply, next) => {
    if (isLoopback(request.hostname)) next();
    else reply.code(403).send("The Host header must be localhost or a loopback address");
  });
  app.setNotFoundHandler((_request, reply) => reply.code(404).send("Not found"));
  return app;
}

/** Starts listening, and gives the server's URL. Port 0 picks a free port. */
export async function listen(app: FastifyInstance, host: string, port: number): Promise<string> {
  if (!isLoopback(host)) {
    const reason = `Cannot listen on ${host}: Skein has no authentication, so it accepts only a loopback address`;
    throw new SkeinError("CONFIGURATION_INVALID", reason);
  }
  try {
    await app.listen({ host, port });
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code === undefined || code.startsWith("FST_")) throw error;
    const cause = code === "EADDRINUSE" ? "the port is in use. Choose another with --port" : message;
    throw new SkeinError("CONFIGURATION_INVALID", `Cannot listen on ${host}:${port}: ${cause}`);
  }
  return app.listeningOrigin;
}
