import { createHash, timingSafeEqual } from "node:crypto";
import type { FastifyInstance } from "fastify";

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

/** Refuses every caller of these routes who lacks the cluster's secret, before its body is read. */
export function requireSecret(routes: FastifyInstance, secret: string): void {
  const expected = digest(`Bearer ${encodeURIComponent(secret)}`);
  routes.addHook("onRequest", (request, reply, next) => {
    if (timingSafeEqual(digest(request.headers.authorization ?? ""), expected)) next();
    else reply.code(401).send("SKEIN_CLUSTER_SECRET differs from this node's");
  });
}
