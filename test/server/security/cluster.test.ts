import { rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import pg from "pg";
import { BasicAuth, Trino } from "trino-client";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startNodeProcess } from "../../../bench/server-process.ts";
import { open } from "../../../src/library/index.ts";
import { int32 } from "../../../src/server/postgres/replies.ts";
import { skein } from "../../support/command.ts";
import { ask, basic, newAuthority, passwordLines, passwordOf, writeEtc } from "../../support/security.ts";

const env = { SKEIN_CLUSTER_SECRET: "a secret of the whole cluster", SKEIN_LOG_LEVEL: "debug" };
const JOIN = "SELECT count(*) AS n FROM tpch.tiny.orders JOIN tpch.tiny.customer ON o_custkey = c_custkey";
const SMALL = ["--threads", "1", "--memory", "1GB"];

let authority, etc, server, caFile;

// The certificate names only `localhost`. Nodes go by their addresses, and know each other by sharing it.
const byName = (url) => url.replace("127.0.0.1", "localhost");

beforeAll(async () => {
  authority = await newAuthority();
  etc = writeEtc({
    keystore: await authority.issue("localhost", "key's password"),
    config: ["http-server.https.keystore.key=key's password"],
    passwords: passwordLines("ann"),
    rules: { catalogs: [{ catalog: "tpch", allow: "read-only" }] },
  });
  caFile = path.join(etc, "authority.pem");
  writeFileSync(caFile, authority.certificate);
  const exposed = ["--host", "0.0.0.0", "--advertise", "127.0.0.1", "--pg-port", "0"];
  server = await startNodeProcess(["server", "--workers", "2", "--etc", etc, ...exposed, ...SMALL], env);
});

afterAll(async () => {
  await server.stop();
  rmSync(etc, { recursive: true });
});

const command = (sql, password, flags = ["--ca-file", caFile]) =>
  skein(["--server", byName(server.url), "--user", "ann", "--output-format", "csv", ...flags, "-e", sql], {
    env: { SKEIN_PASSWORD: password },
  });

async function postgres(options = {}) {
  const client = new pg.Client({
    ...{ host: "localhost", port: Number(new URL(server.postgresUrl).port), database: "tpch" },
    ...{ user: "ann", password: passwordOf("ann"), ssl: { ca: authority.certificate }, ...options },
  });
  await client.connect();
  onTestFinished(() => client.end());
  return client;
}

test("the command logs in, and the nodes exchange rows over TLS", async () => {
  const sql = `SET SESSION join_distribution_type = 'repartitioned'; ${JOIN};
    SELECT count(*) AS secure FROM system.runtime.nodes WHERE http_uri LIKE 'https://127.0.0.1:%';
    SELECT max(exchanged_bytes) > 0 AS exchanged FROM system.runtime.queries`;
  const { stdout } = await command(sql, passwordOf("ann"));
  expect(stdout.trim().split(/\s+/)).toEqual(["n", "15000", "secure", "3", "exchanged", "true"]);
});

test("the command says what is missing", async () => {
  expect((await command("SELECT 1", "")).stderr).toContain("Set SKEIN_PASSWORD");
  expect((await command("SELECT 1", "hunter2")).stderr).toContain("refused the password of the user ann");
  expect((await command("SELECT 1", passwordOf("ann"), [])).stderr).toContain("--ca-file");
});

test("Trino's JavaScript client logs in", async () => {
  const auth = new BasicAuth("ann", passwordOf("ann"));
  const trino = Trino.create({ server: byName(server.url), auth, ssl: { ca: authority.certificate } });
  const pages = await trino.query("SELECT current_user");
  expect(await pages.fold([], (page, rows) => [...rows, ...(page.data ?? [])])).toEqual([["ann"]]);
});

test("the library logs in", async () => {
  const database = await open({ server: byName(server.url), user: "ann", password: passwordOf("ann"), caFile });
  onTestFinished(() => database.close());
  expect((await database.query("SELECT current_user AS name")).rows).toEqual([{ name: "ann" }]);
});

test("the port speaks no plain HTTP", async () => {
  await expect(ask(`${server.url.replace("https", "http")}/health`)).rejects.toThrow();
});

test("the PostgreSQL port needs TLS and the password, and applies the rules", async () => {
  const client = await postgres();
  expect((await client.query(JOIN)).rows).toEqual([{ n: "15000" }]);
  expect((await client.query("SELECT * FROM tiny.orders")).rowCount).toBe(15_000);
  await expect(client.query("CREATE TABLE warehouse.public.t (a int)")).rejects.toMatchObject({ code: "42501" });
  await expect(postgres({ ssl: false })).rejects.toThrow("This server needs TLS");
  await expect(postgres({ password: "hunter2", database: "none" })).rejects.toMatchObject({ code: "28P01" });
  await expect(postgres({ user: "hunter2" })).rejects.toMatchObject({ code: "28P01" });
  await expect(postgres({ database: "warehouse" })).rejects.toThrow(/is a catalog: system, tpch$/);
});

test("the PostgreSQL port refuses plain bytes after the request for TLS, and outlives a failed handshake", async () => {
  const socket = () => connect(Number(new URL(server.postgresUrl).port), "127.0.0.1");
  const request = Buffer.concat([int32(8), int32(80877103)]);
  const early = socket();
  early.write(Buffer.concat([request, Buffer.from("more")]));
  expect(String(await buffer(early))).toContain("Unencrypted data");
  const garbled = socket().on("error", () => {});
  garbled.once("data", () => garbled.write("this is no handshake")).write(request);
  await new Promise((resolve) => garbled.once("close", resolve));
  expect((await (await postgres()).query("SELECT 1 AS a")).rows).toEqual([{ a: 1 }]);
});

test("the log is JSON, and holds no password, literal, key or secret", async () => {
  const client = await postgres();
  await client.query("SELECT CAST('hunter2' AS int), 424242424 -- hunter2").catch(() => {});
  await client.query("SELECT 'a'hunter2 hunter2'b'").catch(() => {});
  const options = { ca: authority.certificate, headers: basic("ann") };
  const { body } = await ask(`${byName(server.url)}/v1/statement`, {
    ...options,
    method: "POST",
    body: "SELECT 7 last",
  });
  const { nextUri, id } = JSON.parse(body);
  await ask(nextUri, options);
  await expect.poll(() => server.log()).toContain(id);
  const log = server.log();
  const entries = log
    .split("\n")
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  expect(entries).toContainEqual(
    expect.objectContaining({ user: "ann", errorName: "INVALID_CAST_ARGUMENT", query: "SELECT CAST(? AS int), ?" }),
  );
  expect(entries).toContainEqual(expect.objectContaining({ level: "warn", user: "ann", msg: "login failed" }));
  const encoded = options.headers.authorization.slice("Basic ".length);
  for (const secret of ["hunter2", "424242424", "pässword", encoded, "whole cluster", nextUri.split("/").at(-2)]) {
    expect(log).not.toContain(secret);
  }
});

test("a changed password file locks out the old password", async () => {
  const status = async (user) =>
    (await ask(`${byName(server.url)}/v1/query/none`, { ca: authority.certificate, headers: basic(user) })).status;
  expect([await status("ann"), await status("bob")]).toEqual([410, 401]);
  const connected = (await postgres()).on("error", () => {});
  writeFileSync(path.join(etc, "password.db"), passwordLines("bob"));
  await expect(connected.query("SELECT 1")).rejects.toMatchObject({ code: "28000" });
  expect([await status("ann"), await status("bob")]).toEqual([401, 410]);
});
