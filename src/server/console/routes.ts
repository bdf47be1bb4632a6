/** The web console's files, and the little that it cannot ask for in SQL. */
import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import path from "node:path";
import type { FastifyInstance, FastifyRequest } from "fastify";
import { type Identity, LOOKUP_SOURCE, type QueryDetail } from "../../client/console-messages.ts";
import { readCaller } from "../../client/headers.ts";
import { CONSOLE_FOLDER } from "../../config/package-files.ts";
import { loginName } from "../../config/resources.ts";
import type { Coordinator } from "../../coordinator/coordinator.ts";
import type { Query } from "../../coordinator/query.ts";
import { MAX_STAGE_RECORDS } from "../../types/query-records.ts";

export interface ConsoleOptions {
  readonly coordinator: Pick<Coordinator, "find" | "queries">;
}

const FILES = [
  { url: "/ui/", file: "index.html", type: "text/html" },
  { url: "/ui/console.js", file: "console.js", type: "text/javascript" },
  { url: "/ui/console.css", file: "console.css", type: "text/css" },
  { url: "/ui/icon.svg", file: "icon.svg", type: "image/svg+xml" },
];

/** With Trusted Types and no policy, the browser refuses to parse any string as markup. */
const CONTENT_SECURITY_POLICY = [
  "default-src 'none'",
  ...["script", "style", "img", "connect"].map((kind) => `${kind}-src 'self'`),
  ...["base-uri", "form-action", "frame-ancestors", "trusted-types"].map((directive) => `${directive} 'none'`),
  "require-trusted-types-for 'script'",
].join("; ");

const HEADERS = {
  "content-security-policy": CONTENT_SECURITY_POLICY,
  "x-content-type-options": "nosniff",
  "referrer-policy": "no-referrer",
  "cache-control": "no-store",
};

function detailOf(query: Query): QueryDetail {
  const { sql, state, createdAt, endedAt, planningMs, exchangedBytes, stages, error } = query;
  return {
    sql,
    state,
    createdAt,
    endedAt,
    planningMs,
    ...(query.hidesSizes ? { exchangedBytes: undefined, stages: [] } : { exchangedBytes, stages }),
    now: Date.now(),
    hasMoreStages: stages.length === MAX_STAGE_RECORDS,
    error: error && `${error.errorName}: ${error.message}`,
  };
}

export async function consoleRoutes(app: FastifyInstance, { coordinator }: ConsoleOptions): Promise<void> {
  app.addHook("onRequest", async (_request, reply) => void reply.headers(HEADERS));
  const userOf = (request: FastifyRequest): string => readCaller(request.headers, request.login).session.user;

  for (const url of ["/", "/ui"]) app.get(url, (_request, reply) => reply.redirect("/ui/"));
  for (const { url, file, type } of FILES) {
    app.get(url, async (_request, reply) =>
      reply.type(`${type}; charset=utf-8`).send(await readFile(path.join(CONSOLE_FOLDER, file))),
    );
  }

  app.get(
    "/ui/api/identity",
    async ({ login }): Promise<Identity> => ({
      user: login ?? loginName() ?? "skein",
      isSignedIn: login !== undefined,
    }),
  );

  // A page that polled by SQL would fill the bounded history with its own lookups, so it asks only when this changes.
  app.get("/ui/api/activity", async (request) => {
    const user = userOf(request);
    const own = coordinator
      .queries()
      .filter(({ session }) => session.user === user && session.source !== LOOKUP_SOURCE);
    const states = own.map(({ id, state }) => id + state);
    return { digest: createHash("sha256").update(states.join()).digest("hex") };
  });

  app.get<{ Params: { id: string } }>("/ui/api/queries/:id", async (request, reply) => {
    const user = userOf(request);
    const query = coordinator.find(request.params.id);
    if (!query) return reply.code(404).send("There is no such query. It may have left the history");
    return query.session.user === user ? detailOf(query) : reply.code(403).send("This is another user's query");
  });
}
