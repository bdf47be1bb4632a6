/** The web console's files, and the little that it cannot ask for in SQL. */

import { readFile } from "node:fs/promises";
import path from "node:path";
import type { FastifyInstance } from "fastify";
import type { Identity } from "../../client/console-messages.ts";
import { CONSOLE_FOLDER } from "../../config/package-files.ts";
import { loginName } from "../../config/resources.ts";
import type { Coordinator } from "../../coordinator/coordinator.ts";
import { mountMonitoringRoutes } from "./monitoring-routes.ts";

export interface ConsoleOptions {
  readonly coordinator: Coordinator;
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

export async function consoleRoutes(app: FastifyInstance, { coordinator }: ConsoleOptions): Promise<void> {
  app.addHook("onRequest", async (_request, reply) => void reply.headers(HEADERS));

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

  mountMonitoringRoutes(app, coordinator);
}
