import { get } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { createHttpServer, listen } from "../../src/server/http.ts";

async function server() {
  const app = await createHttpServer();
  app.get("/", async () => "hello");
  onTestFinished(() => app.close());
  return app;
}

const statusOf = (url, headers) =>
  new Promise((resolve, reject) => {
    get(url, { headers }, (response) => resolve(response.resume().statusCode)).on("error", reject);
  });

test("answers only to loopback names", async () => {
  const url = await listen(await server(), "127.0.0.1", 0);
  for (const host of ["localhost:1", "LOCALHOST", "127.0.0.1:80", "[::1]:8080"]) {
    expect(await statusOf(url, { host }), host).toBe(200);
  }
  for (const host of ["site.example", "127.0.0.1.site.example", "localhost.site.example:8080"]) {
    expect(await statusOf(url, { host }), host).toBe(403);
  }
});

test("takes large headers", async () => {
  const url = await listen(await server(), "127.0.0.1", 0);
  expect(await statusOf(url, { "x-large": "x".repeat(1_000_000) })).toBe(200);
});

test.each(["0.0.0.0", "::", ""])("refuses to listen on '%s'", async (host) => {
  await expect(listen(await server(), host, 0)).rejects.toThrow("only a loopback address");
});

test("names a port that is in use", async () => {
  const { port } = new URL(await listen(await server(), "127.0.0.1", 0));
  await expect(listen(await server(), "127.0.0.1", Number(port))).rejects.toThrow(`${port}: the port is in use`);
});

test("closes while a request is waiting", async () => {
  const app = await server();
  const arrived = new Promise((resolve) => app.get("/never", () => new Promise(() => resolve(undefined))));
  const request = statusOf(`${await listen(app, "127.0.0.1", 0)}/never`, {}).catch((error) => error.code);
  await arrived;
  await app.close();
  expect(await request).toBe("ECONNRESET");
});
