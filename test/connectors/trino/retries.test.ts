/** A gateway in front of a real server gives the answers that gateways do under load. */
import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { afterAll, beforeAll, beforeEach, expect, test } from "vitest";
import { newSession } from "../../../src/config/session.ts";
import { startEngine } from "../../support/engine.ts";
import { eventually } from "../../support/eventually.ts";

const SQL = "SELECT count(*) FROM far.tiny.region";

let peer, gateway, engine, refusals, arrivals;
beforeAll(async () => {
  peer = await startEngine({ workers: 2 });
  gateway = createServer(async (request, response) => {
    const { method, url } = request;
    const body = await buffer(request);
    arrivals.push({ method, at: Date.now() });
    if (refusals[0]?.method === method) {
      const { status, headers } = refusals.shift();
      return response.writeHead(status, headers).end();
    }
    const answer = await fetch(peer.uri + url, {
      method,
      headers: { "X-Trino-User": "test" },
      body: method === "POST" ? body : undefined,
    });
    response.writeHead(answer.status).end((await answer.text()).replaceAll(peer.uri, `http://${request.headers.host}`));
  }).listen(0, "127.0.0.1");
  await once(gateway, "listening");
  const properties = { "connection-url": `trino://127.0.0.1:${gateway.address().port}/tpch` };
  engine = await startEngine({ catalogs: [{ name: "far", connector: "trino", properties }] });
});
beforeEach(() => {
  arrivals = [];
});
afterAll(async () => {
  await engine?.stop();
  gateway?.close();
  await peer?.stop();
});

test.each(["POST", "GET"])("repeats a %s after each passing fault", async (method) => {
  refusals = [502, 503, 504, 429, 200].map((status) => ({ method, status }));
  expect((await engine.query(SQL)).rows).toEqual([[5]]);
  expect(refusals).toEqual([]);
});

test.each([
  [429, "seconds", () => "1"],
  [503, "a date", () => new Date(Date.now() + 2500).toUTCString()],
])("waits as long as a %i asks in %s", async (status, _, retryAfter) => {
  refusals = [{ method: "POST", status, headers: { "Retry-After": retryAfter() } }];
  expect((await engine.query(SQL)).rows).toEqual([[5]]);
  expect(arrivals[1].at - arrivals[0].at).toBeGreaterThan(900);
});

test.each([400, 401, 404, 500])("does not repeat a request after a %i", async (status) => {
  refusals = [{ method: "POST", status }];
  await expect(engine.query(SQL)).rejects.toThrow(`HTTP ${status}`);
  expect(arrivals).toHaveLength(1);
});

test("fails at once if the wait is too long", async () => {
  refusals = [{ method: "POST", status: 429, headers: { "Retry-After": "3600" } }];
  await expect(engine.query(SQL)).rejects.toThrow("busy for too long (Retry-After: 3600), HTTP 429");
});

test("a cancel ends the wait, and reaches the server through a busy gateway", async () => {
  refusals = [
    { method: "GET", status: 429, headers: { "Retry-After": "100" } },
    { method: "DELETE", status: 503 },
  ];
  const query = engine.coordinator.submit(SQL, newSession({ user: "test" }));
  await eventually(() => expect(refusals).toHaveLength(1));
  query.cancel();
  await eventually(() => expect(arrivals.map(({ method }) => method)).toEqual(["POST", "GET", "DELETE", "DELETE"]));
  expect(query.error.errorName).toBe("USER_CANCELED");
});
