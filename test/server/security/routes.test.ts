import { subscribe } from "node:diagnostics_channel";
import { rmSync, writeFileSync } from "node:fs";
import type { FastifyInstance } from "fastify";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readSettings } from "../../../src/config/etc-folder.ts";
import { newSession } from "../../../src/config/session.ts";
import { startCoordinator } from "../../../src/server/coordinator-node.ts";
import { startWorker } from "../../../src/server/worker-node.ts";
import { ask, basic, newAuthority, passwordLines, passwordOf, writeEtc } from "../../support/security.ts";

const SECRET = "the cluster's own secret";
const RULES = {
  queries: [{ user: "admin", allow: ["execute", "view", "kill"] }, { allow: ["execute"] }],
  system_information: [{ user: "admin", allow: ["read"] }],
};
const ENDLESS = "SELECT * FROM tpch.sf1000.nation, UNNEST(sequence(1, 10000)) a, UNNEST(sequence(1, 10000)) b";

const PUBLIC = ["/health", "/ready", "/v1/info", "/v1/info/state"];
/** Public too, but only the build has them, so the console's own tests fetch them. */
const CONSOLE_FILES = ["/", "/ui", "/ui/", "/ui/console.js", "/ui/console.css", "/ui/icon.svg"];
/** Any user may call these. What they give is filtered by the user's rights. */
const FOR_EVERY_USER = [
  "/v1/statement",
  "/ui/api/sign-in",
  "/ui/api/identity",
  "/ui/api/cluster",
  "/ui/api/nodes",
  "/ui/api/queries",
];

/** The routes of each server that is made, as it registers them. */
const servers: { method: string; url: string }[][] = [];
subscribe("fastify.initialization", (message) => {
  const routes = [];
  servers.push(routes);
  (message as { fastify: FastifyInstance }).fastify.addHook("onRoute", ({ method, url }) => {
    if (CONSOLE_FILES.includes(url)) return;
    for (const one of [method].flat()) routes.push({ method: one, url });
  });
});

let ca, etc, node, worker, result;
const call = (url, method, headers = {}, body = undefined) => ask(url, { ca, method, headers, body });
const submit = async (user, sql) => JSON.parse((await call(`${node.uri}/v1/statement`, "POST", basic(user), sql)).body);

beforeAll(async () => {
  const authority = await newAuthority();
  ca = authority.certificate;
  etc = writeEtc({ keystore: await authority.issue(), passwords: passwordLines("admin", "ann", "bob"), rules: RULES });
  const place = { host: "127.0.0.1", port: 0, security: readSettings(etc).security };
  const common = { threads: 1, memoryBytes: 2 ** 29, dataFolder: etc, secret: SECRET };
  node = await startCoordinator({ ...common, catalogs: [], sessionDefaults: {}, workers: 0, serve: place });
  expect(await call(`${node.uri}/ready`, "GET")).toMatchObject({ status: 503, body: "Waiting for workers" });
  worker = await startWorker({ ...common, ...place, coordinator: node.uri });
  await node.coordinator.nodes.waitForWorkers(1, AbortSignal.timeout(60_000));
  result = await submit("ann", ENDLESS);
});

afterAll(async () => {
  await worker.close();
  await node.close();
  rmSync(etc, { recursive: true });
});

/** Every route of both nodes, aimed at a query of Ann's that is running. */
function everyRoute() {
  const values = { id: result.id, key: result.nextUri.split("/").at(-2), page: "0" };
  expect(servers.map((routes) => routes.length > 5)).toEqual([true, true]);
  return servers.flatMap((routes, index) =>
    routes.map(({ method, url }) => {
      const target = [node, worker][index].uri + url.replace(/:(\w+)|\*/g, (_, name) => values[name] ?? "x");
      const status = async (headers) => (await call(target, method, headers)).status;
      return { url, name: `${method} ${url}`, isInternal: url.startsWith("/v1/cluster/"), status };
    }),
  );
}

test("every route but the public ones refuses a caller without good credentials", async () => {
  const strangers = [{}, { "x-trino-user": "ann" }, basic("ann", "wrong"), basic("eve", passwordOf("admin"))];
  for (const { url, name, status } of everyRoute()) {
    for (const headers of [...strangers, { authorization: "Bearer wrong" }, { "x-skein-console": "1" }]) {
      if (PUBLIC.includes(url)) await expect.poll(() => status(headers), { message: name }).toBe(200);
      else expect(await status(headers), name).toBe(401);
    }
  }
});

test("every route refuses a caller without the right", async () => {
  for (const { url, name, isInternal, status } of everyRoute().filter(({ url }) => !PUBLIC.includes(url))) {
    if (isInternal) {
      expect(await status(basic("admin")), name).toBe(401);
      continue;
    }
    expect(await status({ authorization: `Bearer ${encodeURIComponent(SECRET)}` }), name).toBe(401);
    expect(await status({ ...basic("bob"), "x-trino-user": "ann" }), name).toBe(403);
    expect(await status({ ...basic("bob"), "x-presto-user": "ann" }), name).toBe(403);
    if (!FOR_EVERY_USER.includes(url)) expect(await status(basic("bob")), name).toBe(403);
  }
  expect(node.coordinator.find(result.id).endedAt).toBeUndefined();
});

test("another site's page cannot use a password that the browser remembers", async () => {
  const headers = { ...basic("ann"), origin: "https://site.example" };
  expect((await call(`${node.uri}/v1/statement`, "POST", headers, "SELECT 1")).status).toBe(401);
});

test("the console's cookie counts only with its header, and until a sign-out or a new password", async () => {
  const marked = { "x-skein-console": "1" };
  const signIn = (credentials) => call(`${node.uri}/ui/api/sign-in`, "PUT", { ...marked, ...credentials });
  const cookieOf = async (user) => (await signIn(basic(user))).headers["set-cookie"][0].split(";")[0];
  const status = async (headers) => (await call(`${node.uri}/ui/api/identity`, "GET", headers)).status;

  const refusal = await signIn(basic("bob", "wrong"));
  expect([refusal.status, refusal.headers["www-authenticate"]]).toEqual([401, undefined]);
  expect((await signIn(basic("bob"))).headers["set-cookie"][0]).toMatch(/; HttpOnly; SameSite=Strict; Secure$/);
  const cookie = await cookieOf("bob");
  expect(await status({ ...marked, cookie })).toBe(200);
  expect(await status({ cookie })).toBe(401);
  expect(await status({ ...marked, cookie, "x-trino-user": "ann" })).toBe(403);
  expect((await signIn({ cookie })).status).toBe(401);
  await call(`${node.uri}/ui/api/sign-in`, "DELETE", { ...marked, cookie });
  expect(await status({ ...marked, ...basic("bob"), cookie })).toBe(401);

  const later = await cookieOf("bob");
  writeFileSync(`${etc}/password.db`, passwordLines("admin", "ann", "bob"));
  await expect.poll(() => status({ ...marked, cookie: later })).toBe(401);
});

test("the owner reads a result; an administrator may see and cancel the query, but not read it", async () => {
  expect((await call(result.nextUri, "GET", basic("ann"))).status).toBe(200);
  expect((await call(result.nextUri, "GET", basic("admin"))).status).toBe(403);
  expect(JSON.parse((await call(result.infoUri, "GET", basic("admin"))).body).session.user).toBe("ann");
  expect((await call(result.infoUri, "DELETE", basic("admin"))).status).toBe(204);
  await expect.poll(() => node.coordinator.find(result.id).state).toBe("FAILED");
});

test("metrics count the queries before and after the first request", async () => {
  const metrics = async (uri) => (await call(`${uri}/metrics`, "GET", basic("admin"))).body;
  const first = await metrics(node.uri);
  expect(first).toContain('skein_queries_total{state="failed",error="USER_CANCELED"} 1\n');
  expect(first).toContain('skein_workers{state="active"} 1\n');
  await submit("bob", "SELEC");
  await expect.poll(() => metrics(node.uri)).toContain("skein_query_duration_seconds_count 2\n");
  expect(await metrics(worker.uri)).toContain("process_resident_memory_bytes");
});

test("a worker that has drained is alive, but not ready", async () => {
  await worker.drain();
  expect((await call(`${worker.uri}/ready`, "GET")).status).toBe(503);
  expect((await call(`${worker.uri}/health`, "GET")).status).toBe(200);
});

test("a finished result that its client closes is not kept", async () => {
  const { id, nextUri } = await submit("ann", "SHOW CATALOGS");
  const query = node.coordinator.find(id);
  await expect.poll(() => query.state).toBe("FINISHED");
  await call(nextUri, "DELETE", basic("ann"));
  expect(await query.take(0)).toEqual([]);
  expect((await call(nextUri, "GET", basic("ann"))).status).toBe(404);
});

test("a query that is cancelled after its last row, and loses it, does not pass for finished", async () => {
  const query = node.coordinator.submit("SELECT 1", newSession({ user: "ann" }));
  const addTask = query.tasks.push.bind(query.tasks);
  query.tasks.push = (task) => addTask(Object.defineProperty(task, "endedAt", { set: () => query.cancel() }));
  await expect.poll(() => query.state).toBe("FAILED");
  expect([query.tasks[0].state, query.error.errorName]).toEqual(["FINISHED", "USER_CANCELED"]);
});

test("a statement that arrives twice under one request id runs once, for each user", async () => {
  const send = async (user, id) => {
    const headers = { ...basic(user), "x-skein-request-id": id };
    return JSON.parse((await call(`${node.uri}/v1/statement`, "POST", headers, "SHOW CATALOGS")).body).id;
  };
  const ids = [await send("ann", "a"), await send("ann", "a"), await send("ann", "b"), await send("bob", "a")];
  expect(ids.map((id) => ids.indexOf(id))).toEqual([0, 0, 2, 3]);
});
