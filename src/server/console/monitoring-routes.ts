/** The routes that the console polls. They run no SQL, so they answer with a full queue, and without workers. */
import type { FastifyInstance, FastifyRequest } from "fastify";
import { z } from "zod";
import { readCaller } from "../../client/headers.ts";
import { STATUSES } from "../../client/monitoring-messages.ts";
import type { Coordinator } from "../../coordinator/coordinator.ts";
import { type Access, accessDenied } from "../../spi/access.ts";
import type { QueryRecord } from "../../types/query-records.ts";
import { SYSTEM_CATALOG } from "../catalogs.ts";
import { ClusterMonitor } from "./cluster-monitor.ts";
import { listQueries, queryDetail } from "./query-summaries.ts";

/** They come from the page's address, which a user may have edited. */
const filterSchema = z.object({
  search: z.string().catch(""),
  status: z.enum(STATUSES).optional().catch(undefined),
  page: z.coerce.number().int().min(1).catch(1),
});
const stageSchema = z.object({ stage: z.coerce.number().int().min(0).optional().catch(undefined) });

const mayRead = (access: Access, table: string): boolean =>
  access.seesCatalog(SYSTEM_CATALOG) && access.privileges(SYSTEM_CATALOG, "runtime", table).includes("SELECT");

/** Another user's query takes the same rights as its row of `system.runtime.queries`. */
function visibilityFor({ headers, login, access }: FastifyRequest): (query: QueryRecord) => boolean {
  const { user } = readCaller(headers, login).session;
  const seesOthers = mayRead(access, "queries");
  return ({ session }) => session.user === user || (seesOthers && access.mayViewQueryOf(session.user));
}

export function mountMonitoringRoutes(app: FastifyInstance, coordinator: Coordinator): void {
  const monitor = new ClusterMonitor(coordinator);

  app.get("/ui/api/cluster", async () => monitor.status());

  app.get("/ui/api/nodes", async ({ access }, reply) =>
    mayRead(access, "nodes")
      ? monitor.nodes()
      : reply.code(403).send(accessDenied("select from table system.runtime.nodes").reason),
  );

  app.get("/ui/api/queries", async (request) =>
    listQueries(
      coordinator.records().filter(visibilityFor(request)),
      filterSchema.parse(request.query),
      request.access,
    ),
  );

  app.get<{ Params: { id: string } }>("/ui/api/queries/:id", async (request, reply) => {
    const isVisible = visibilityFor(request);
    const query = coordinator.findRecord(request.params.id);
    if (!query) return reply.code(404).send("There is no such query. It may have left the history");
    if (!isVisible(query)) return reply.code(403).send("This is another user's query");
    return queryDetail(query, stageSchema.parse(request.query).stage, request.access);
  });
}
