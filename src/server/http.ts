import fastify, { type FastifyInstance } from "fastify";
import { isLoopback, listenOnLoopback } from "./listening.ts";

/** Clients send every prepared statement of their session, whole, in a header. */
const MAX_HEADER_BYTES = 4 * 2 ** 20;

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
  await listenOnLoopback(host, port, "--port", () => app.listen({ host, port }));
  return app.listeningOrigin;
}
