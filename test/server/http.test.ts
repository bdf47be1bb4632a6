import dns from "node:dns";
import { get } from "node:http";
import { expect, onTestFinished, test, vi } from "vitest";
import { createHttpServer, listen } from "../../src/server/http.ts";
import { PUBLIC } from "../../src/server/security/authentication.ts";
import { openSecurity } from "../../src/server/security/security.ts";

const host = "127.0.0.1";

async function server(maxConnections?) {
  const app = createHttpServer(await openSecurity({ role: "worker", host, secret: "" }), maxConnections);
  app.get("/", async () => "hello");
  onTestFinished(() => app.close());
  return app;
}

const statusOf = (url, headers) =>
  new Promise((resolve, reject) => {
    get(url, { headers }, (response) => resolve(response.resume().statusCode)).on("error", reject);
  });

test("answers only to loopback names", async () => {
  const url = await listen(await server(), { host, port: 0 });
  for (const host of ["localhost:1", "LOCALHOST", "127.0.0.1:80", "[::1]:8080"]) {
    expect(await statusOf(url, { host }), host).toBe(200);
  }
  for (const host of ["site.example", "127.0.0.1.site.example", "localhost.site.example:8080"]) {
    expect(await statusOf(url, { host }), host).toBe(403);
  }
});

test("takes large headers", async () => {
  const url = await listen(await server(), { host, port: 0 });
  expect(await statusOf(url, { "x-large": "x".repeat(1_000_000) })).toBe(200);
});

test("names a port that is in use", async () => {
  const { port } = new URL(await listen(await server(), { host, port: 0 }));
  await expect(listen(await server(), { host, port: Number(port) })).rejects.toThrow(`${port}: the port is in use`);
});

test("closes while a request is waiting", async () => {
  const app = await server();
  const arrived = new Promise((resolve) => app.get("/never", () => new Promise(() => resolve(undefined))));
  const request = statusOf(`${await listen(app, { host, port: 0 })}/never`, {}).catch((error) => error.code);
  await arrived;
  await app.close();
  expect(await request).toBe("ECONNRESET");
});

test("past the limit of busy connections, a client is told to retry and a probe is answered", async () => {
  const app = await server(1);
  app.get("/health", PUBLIC, async () => "alive");
  const arrived = new Promise((resolve) => app.get("/slow", () => new Promise((answer) => resolve(answer))));
  const url = await listen(app, { host, port: 0 });
  const slow = statusOf(`${url}/slow`, {});
  const answer = await arrived;
  expect([await statusOf(url, {}), await statusOf(`${url}/health`, {})]).toEqual([503, 200]);
  answer("done");
  expect([await slow, await statusOf(url, {})]).toEqual([200, 200]);
});

// Only Linux answers on all of 127.0.0.0/8.
test.runIf(process.platform === "linux")("the limit covers every address of localhost", async () => {
  const addresses = ["127.0.0.1", "127.0.0.2"].map((address) => ({ address, family: 4 }));
  const { lookup } = dns;
  vi.spyOn(dns.promises, "lookup").mockResolvedValue(addresses);
  vi.spyOn(dns, "lookup").mockImplementation((name, options, done) =>
    name === "localhost" && options.all ? done(null, addresses) : lookup(name, options, done),
  );
  onTestFinished(() => void vi.restoreAllMocks());
  const app = await server(1);
  const arrived = new Promise((resolve) => app.get("/slow", () => new Promise((answer) => resolve(answer))));
  const { port } = new URL(await listen(app, { host: "localhost", port: 0 }));
  const [first, second] = addresses.map(({ address }) => `http://${address}:${port}`);
  const slow = statusOf(`${first}/slow`, {});
  const answer = await arrived;
  expect(await statusOf(second, {})).toBe(503);
  answer("done");
  expect([await slow, await statusOf(second, {})]).toEqual([200, 200]);
  await app.close();
  await expect(statusOf(second, { connection: "close" })).rejects.toThrow(/ECONNREFUSED|ECONNRESET|hang up/);
});
