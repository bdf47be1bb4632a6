/** The health, readiness and metrics routes of every node. */
import type { FastifyInstance } from "fastify";
import type { Registry } from "prom-client";
import { PUBLIC } from "./security/authentication.ts";

export interface OperatorOptions {
  /** Why the node should be sent no work, if it should not. */
  notReadyReason(): string | undefined;
  /** Called by the first request for metrics, so that a node that nobody watches never loads them. */
  metrics(): Promise<Registry>;
}

export function mountOperatorRoutes(
  app: FastifyInstance,
  { notReadyReason: unreadiness, metrics }: OperatorOptions,
): void {
  app.get("/health", PUBLIC, async () => "alive");

  app.get("/ready", PUBLIC, (_request, reply) => {
    const reason = unreadiness();
    return reply.code(reason === undefined ? 200 : 503).send(reason ?? "ready");
  });

  let loading: Promise<Registry> | undefined;
  app.get("/metrics", async ({ access }, reply) => {
    if (!access.mayReadMetrics()) return reply.code(403).send("Access Denied: Cannot read system information");
    loading ??= metrics();
    const registry = await loading;
    return reply.type(registry.contentType).send(await registry.metrics());
  });
}
