import { rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import bcrypt from "bcrypt";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { RemoteClient } from "../../../src/client/remote.ts";
import { readSettings } from "../../../src/config/etc-folder.ts";
import { newSession } from "../../../src/config/session.ts";
import { createHttpServer, listen } from "../../../src/server/http.ts";
import { listenForPostgres } from "../../../src/server/postgres/listener.ts";
import { withoutLiterals } from "../../../src/server/query-log.ts";
import { ruleAccess } from "../../../src/server/security/rule-access.ts";
import { parseRules } from "../../../src/server/security/rules-file.ts";
import { openSecurity } from "../../../src/server/security/security.ts";
import { ClusterClient, transportRefusal } from "../../../src/wire/cluster-client.ts";
import { ask, basic, type EtcChoices, newAuthority, passwordLines, writeEtc } from "../../support/security.ts";
import { temporaryFolder } from "../../support/temporary-folder.ts";

const secret = "sixteen or more characters";
const passwords = passwordLines("ann");
const PROXY = "http-server.process-forwarded=true";
const authority = await newAuthority();
const keystore = await authority.issue();

async function opened(choices: EtcChoices, node = {}) {
  const etc = writeEtc(choices);
  onTestFinished(() => rmSync(etc, { recursive: true }));
  return openSecurity({ role: "coordinator", host: "127.0.0.1", secret, ...node }, readSettings(etc).security);
}

/** Whatever address the node takes itself to have, this listens on loopback. */
async function served(choices: EtcChoices, node = {}) {
  const app = createHttpServer(await opened(choices, node));
  app.get("/", async ({ protocol, host }) => `${protocol}://${host}`);
  app.get("/v1/cluster/ping", async () => ({}));
  onTestFinished(() => app.close());
  return listen(app, { host: "127.0.0.1", port: 0 });
}

test.each(["0.0.0.0", "::", ""])("the address '%s' needs TLS, passwords and a long secret", async (host) => {
  await expect(opened({}, { host })).rejects.toThrow(/https.enabled=true.*\n.*authentication.type=PASSWORD/);
  await expect(opened({ keystore }, { host })).rejects.toThrow(/\):\n {2}passwords: [^\n]*$/);
  await expect(opened({ passwords }, { host })).rejects.toThrow(/\):\n {2}TLS: [^\n]*$/);
  await expect(opened({ keystore, passwords }, { host, secret: "short" })).rejects.toThrow("at least 16 characters");
  await expect(opened({}, { host, role: "worker" })).rejects.toThrow("TLS: ");
  expect(await opened({ keystore }, { host, role: "worker" })).toMatchObject({ isExposed: true });
  const security = await opened({ passwords, config: [PROXY] }, { host });
  const door = { security, host: "127.0.0.1", port: 0, coordinator: undefined, catalogs: undefined };
  await expect(listenForPostgres(door)).rejects.toThrow("An HTTP proxy does not cover --pg-port");
});

test("a node behind a proxy needs a long secret even on loopback", async () => {
  await expect(opened({ passwords, config: [PROXY] }, { secret: "short" })).rejects.toThrow("at least 16 characters");
});

test("an exposed worker without passwords serves no user", async () => {
  const url = await served({ keystore }, { host: "0.0.0.0", role: "worker" });
  expect((await ask(url, { ca: authority.certificate })).status).toBe(403);
});

test("behind a proxy, a password counts only if it came over HTTPS, and links point at the proxy", async () => {
  const url = await served({ passwords, config: [PROXY] });
  const headers = { ...basic("ann"), "x-forwarded-host": "sql.example" };
  expect((await ask(url, { headers })).status).toBe(403);
  expect((await ask(url, { headers: { ...headers, "x-forwarded-proto": "https" } })).body).toBe("https://sql.example");
  const open = await served({ config: [PROXY] });
  expect((await ask(open, { headers: { host: "site.example", "x-forwarded-host": "localhost" } })).status).toBe(403);
});

test("a node calls only those whose certificate it can check", async () => {
  const { transport } = await opened({ keystore, truststore: authority.certificate });
  const client = new ClusterClient(secret, transport);
  onTestFinished(() => client.close());
  const ping = async (choices) => client.call("GET", await served(choices), "/ping", AbortSignal.timeout(30_000));
  expect(await ping({ keystore: await authority.issue() })).toEqual({});
  await expect(ping({ keystore: await authority.issue("other.example") })).rejects.toThrow("does not match");
  await expect(ping({ keystore: await (await newAuthority("Other")).issue() })).rejects.toThrow("issuer certificate");
  await expect(ping({})).rejects.toThrow("is not encrypted");
});

test("neither the cluster's secret nor a password is sent in the clear to another machine", () => {
  const url = "http://node.example:8080";
  expect(transportRefusal(url, {})).toContain("is not encrypted");
  expect(transportRefusal(url, { behindProxy: true })).toBeUndefined();
  expect(() => new RemoteClient(new URL(url), newSession(), { password: "x" })).toThrow("only over TLS");
});

test.each([
  [{ config: ["http-server.https.enabled=true"] }, "needs http-server.https.keystore.path"],
  [{ config: ["http-server.https.keystore.path=x"] }, "needs http-server.https.enabled=true"],
  [{ config: ["http-server.https.enabled=yes"] }, "must be true or false"],
  [{ config: ["http-server.authentication.type=PASSWORD"] }, "Passwords need the file"],
  [{ config: ["http-server.authentication.type=OAUTH2"] }, "must be PASSWORD"],
  [{ keystore, config: ["http-server.http.port=80"] }, "set http-server.https.port"],
  [{ keystore: authority.certificate }, "Expected a private key"],
  [{ keystore: "hunter2" }, "Expected a PEM file"],
  [{ passwords: "\nann:hunter2" }, /password.db:2: Expected user:hash(?!.*hunter2)/],
  [{ passwords: `ann:${bcrypt.hashSync("x", 5)}` }, "cost 8 or more"],
  [{ passwords: passwords + passwords }, "password.db:2: The user ann is listed twice"],
  [{ rules: { table: [] } }, "rules.json: 'table' is not supported"],
  [{ rules: { tables: [{ privileges: [], filter: "a = 1" }] } }, "tables[0]: 'filter' is not supported"],
  [{ rules: { catalogs: [{ role: "admin", allow: "all" }] } }, "catalogs[0]: 'role' is not supported"],
  [{ rules: { tables: [{ privileges: ["READ"] }] } }, "tables[0].privileges[0]: "],
  [{ rules: { schemas: [{ user: "a)|(b" }] } }, "schemas[0].user: Invalid regular expression"],
  [{ rules: { schemas: [{ user: "\\Qa\\E" }] } }, "schemas[0].user: Invalid regular expression"],
])("refuses the settings %#", async (choices, reason) => {
  await expect(opened(choices)).rejects.toThrow(reason);
});

test("a password file that nothing turns on is an error", () => {
  const folder = temporaryFolder();
  const text = "password-authenticator.name=file\nfile.password-file=x";
  writeFileSync(path.join(folder, "password-authenticator.properties"), text);
  expect(() => readSettings(folder)).toThrow("It needs http-server.authentication.type=PASSWORD");
});

test("reads a password file as htpasswd and Windows save it, and bounds the logins that wait", async () => {
  const hash = bcrypt.hashSync("right", 8).replace("$2b", "$2y");
  const { passwords: known, accessOf } = await opened({ passwords: `\ufeff# Users\r\n\r\nann:${hash}\r\n` });
  const same = await Promise.all(Array.from({ length: 200 }, () => known.check("ann", "right")));
  expect(new Set(same)).toEqual(new Set(["accepted"]));
  const guesses = Array.from({ length: 101 }, (_, index) => known.check("ann", `guess ${index}`));
  expect([await guesses[100], await known.check("ann", "right")]).toEqual(["busy", "accepted"]);
  expect([await guesses[99], await known.check("eve", "right")]).toEqual(["refused", "refused"]);
  expect(["ann", "bob"].map(accessOf("ann").mayViewQueryOf)).toEqual([true, false]);
});

test("a pattern matches whole names", () => {
  const rules = parseRules(JSON.stringify({ catalogs: [{ user: "ann|a\\-b", catalog: "lake.*", allow: true }] }), "f");
  const sees = (user, catalog) => ruleAccess(rules, new Map(), user).seesCatalog(catalog);
  expect([sees("ann", "lake"), sees("a-b", "lake\nside"), sees("eve", "system")]).toEqual([true, true, true]);
  expect([sees("anna", "lake"), sees("Ann", "lake"), sees("ann", "flake")]).toEqual([false, false, false]);
});

test("a database's own statistics are open only by a rule that names their schema", () => {
  const tables = [
    { table: "salaries", privileges: [] },
    { schema: ".*", privileges: ["SELECT"] },
    { user: "admin", schema: "pg_catalog|performance_schema", privileges: ["SELECT"] },
  ];
  const reads = (user, schema, rules: object = { tables }) =>
    ruleAccess(parseRules(JSON.stringify(rules), "f"), new Map(), user)
      .privileges("db", schema, "t")
      .includes("SELECT");
  for (const schema of ["pg_catalog", "performance_schema"]) {
    expect([reads("ann", schema), reads("admin", schema), reads("ann", schema, {})]).toEqual([false, true, true]);
  }
  expect(reads("ann", "public")).toBe(true);
});

test("a logged statement does not depend on its literals and comments", () => {
  fc.assert(
    fc.property(fc.string(), fc.nat(), (text, number) => {
      const sql = `SELECT '${text.replaceAll("'", "''")}', ${number} -- ${text}\nFROM "t"`;
      expect(withoutLiterals(sql)).toBe('SELECT ?, ? FROM "t"');
    }),
    { seed: 1 },
  );
});
