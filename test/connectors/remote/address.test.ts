import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { addressOf } from "../../../src/connectors/remote/address.ts";
import { startEngine } from "../../support/engine.ts";

const parse = (url, more = {}) =>
  addressOf({ name: "db", properties: { "connection-url": url, ...more } }, { postgresql: 5432, rediss: 6379 });

test("takes the user and password from the properties, or else from the URL", () => {
  expect(parse("jdbc:postgresql://ann:p%40ss@[::1]/shop")).toMatchObject({
    host: "::1",
    port: 5432,
    path: "shop",
    user: "ann",
    password: "p@ss",
  });
  expect(parse("postgresql://h:1/?user=ann&password=a@b", { "connection-user": "bo" })).toMatchObject({
    port: 1,
    user: "bo",
    password: "a@b",
  });
});

test("checks a certificate unless told not to", () => {
  for (const url of [
    "rediss://h",
    "postgresql://h?ssl=true",
    "postgresql://h?sslmode=verify-full",
    "postgresql://h?sslrootcert=system",
  ]) {
    expect(parse(url).tls).toEqual({ rejectUnauthorized: true });
    expect(parse(url).fallback).toBeUndefined();
  }
  expect(parse("postgresql://h?sslMode=REQUIRED").tls.rejectUnauthorized).toBe(false);
});

test.each([
  ["postgresql://h?sslmode=maybe", "one of disable, allow, prefer, require, verify-ca, verify-full"],
  ["rediss://h?sslmode=prefer", "one of disable, require, verify-ca, verify-full"],
  ["postgresql://h?sslmode=verify-ca", "needs a file as sslrootcert"],
  ["postgresql://h?sslmode=require&sslrootcert=system", "use verify-full"],
])("refuses the TLS of %s", (url, message) => {
  expect(() => parse(url)).toThrow(message);
});

test.each([
  "postgresql://ann:hunter2/x@host/db",
  "postgresql://ann:12/hunter2@host/db",
  "postgresql://ann:12#hunter2@host/db",
  "postgresql://ann:12?hunter2@host/db",
  "postgresql://ann:hunter2%@host/db",
  "postgresql://host/db?password=a&hunter2",
  "mysql://ann:hunter2@host",
  "hunter2",
])("refuses %s without repeating it", (url) => {
  expect(() => parse(url)).toThrow(/^Catalog 'db': connection-url(?!.*hunter2)/);
});

/** Each connector, with a server at this port. */
async function expectEachToFail(port) {
  const catalogs = Object.entries({ postgresql: "db", mysql: "", trino: "hive?SSL=true", redis: "0" }).map(
    ([connector, path]) => ({
      name: `my_${connector}`,
      connector,
      properties: { "connection-url": `${connector}://ann:hunter2@127.0.0.1:${port}/${path}` },
    }),
  );
  const { query, stop } = await startEngine({ catalogs });
  onTestFinished(stop);
  const errors = await Promise.all(
    catalogs.map(({ name }) => query(`SELECT * FROM ${name}.default.t`).catch((error) => error)),
  );
  for (const [index, { message, stack, cause }] of errors.entries()) {
    expect(message).toContain(`Catalog '${catalogs[index].name}' cannot connect to 127.0.0.1:${port}`);
    expect(JSON.stringify([stack, cause])).not.toContain("hunter2");
  }
  expect((await query("SELECT count(*) FROM tpch.tiny.region")).rows).toEqual([[5]]);
}

test("a server that is down fails only the queries that use it", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  await expectEachToFail(port);
});

test("so does one that accepts a connection and never answers", async () => {
  const server = createServer((socket) => socket.resume().on("error", () => undefined)).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close());
  await expectEachToFail(server.address().port);
});
