/** The web console's files, and the little that it cannot ask for in SQL. */

import { readFile } from "node:fs/promises";
import path from "node:path";
import type { FastifyInstance } from "fastify";
import { CONSOLE_FOLDER } from "../../config/package-files.ts";
import type { Coordinator } from "../../coordinator/coordinator.ts";
import { PUBLIC } from "../security/authentication.ts";
import type { SignIns } from "../security/sign-ins.ts";
import { mountMonitoringRoutes } from "./monitoring-routes.ts";
import { mountSignInRoutes } from "./sign-in-routes.ts";

export interface ConsoleOptions {
  readonly coordinator: Coordinator;
  readonly signIns: SignIns | undefined;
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

export async function consoleRoutes(app: FastifyInstance, { coordinator, signIns }: ConsoleOptions): Promise<void> {
  app.addHook("onRequest", async (_request, reply) => void reply.headers(HEADERS));

  // The files hold no data, and the form that asks for a password is among them.
  for (const url of ["/", "/ui"]) app.get(url, PUBLIC, (_request, reply) => reply.redirect("/ui/"));
  for (const { url, file, type } of FILES) {
    app.get(url, PUBLIC, async (_request, reply) =>
      reply.type(`${type}; charset=utf-8`).send(await readFile(path.join(CONSOLE_FOLDER, file))),
    );
  }

  mountSignInRoutes(app, signIns);

  mountMonitoringRoutes(app, coordinator);
}
