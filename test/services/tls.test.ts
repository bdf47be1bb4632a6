/** Each `sslmode`, against servers whose certificates a test authority has signed. */

import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { MysqlConnection } from "../../src/connectors/mysql/connection.ts";
import { PostgresConnection } from "../../src/connectors/postgresql/connection.ts";
import { addressOf } from "../../src/connectors/remote/address.ts";
import { metadataServerAt } from "../../src/server/catalogs.ts";
import { PostgresDatabase } from "../../src/warehouse/catalog/postgres-database.ts";
import { newAuthority } from "../support/security.ts";
import { NOBODY, PASSWORD, startMysql, startPostgres } from "./servers/databases.ts";

let folder;
const file = (name) => join(folder, name);
beforeAll(async () => {
  folder = mkdtempSync(join(tmpdir(), "skein-tls-"));
  const authority = await newAuthority();
  const contents = {
    ours: authority.certificate,
    theirs: (await newAuthority("Another authority")).certificate,
    "127.0.0.1": await authority.issue("127.0.0.1"),
    localhost: await authority.issue("localhost"),
    hba: `hostssl all encrypted all scram-sha-256\nhostnossl all plain all scram-sha-256\nhost all skein all scram-sha-256\n`,
  };
  for (const [name, text] of Object.entries(contents)) writeFileSync(file(name), text, { mode: 0o600 });
  if (process.getuid() === 0) for (const name of [".", ...Object.keys(contents)]) chownSync(file(name), NOBODY, NOBODY);
});
afterAll(() => rmSync(folder, { recursive: true, force: true }));

function addressFor(server, parameters, user = "skein") {
  const url = `${server.url.split("?")[0]}?${parameters.replace(/(?<=sslrootcert=)\w+/, file)}`;
  const properties = { "connection-url": url, "connection-user": user, "connection-password": PASSWORD };
  return addressOf({ name: "db", properties }, { postgresql: 5432, mysql: 3306, mariadb: 3306 });
}

describe("postgresql, with a certificate for another host", () => {
  const USES_TLS =
    "SELECT CASE WHEN ssl THEN 'TLS' ELSE 'plain' END AS kind FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
  let server;
  beforeAll(async () => {
    const certificate = file("localhost");
    server = await startPostgres([
      "ssl=on",
      `ssl_cert_file=${certificate}`,
      `ssl_key_file=${certificate}`,
      `hba_file=${file("hba")}`,
    ]);
    await server.run(`CREATE USER encrypted PASSWORD '${PASSWORD}'; CREATE USER plain PASSWORD '${PASSWORD}'`);
  });
  afterAll(() => server?.stop());

  async function outcome(open) {
    try {
      const connection = await open();
      return (await connection.query(USES_TLS).finally(() => connection.close()))[0].kind;
    } catch (error) {
      return error.message;
    }
  }

  test.each([
    ["", "skein", /^TLS$/],
    ["", "plain", /^plain$/],
    ["sslmode=disable", "skein", /^plain$/],
    ["sslmode=disable", "encrypted", /no pg_hba.conf entry/],
    ["sslmode=allow", "skein", /^plain$/],
    ["sslmode=allow", "encrypted", /^TLS$/],
    ["sslmode=prefer", "encrypted", /^TLS$/],
    ["sslmode=require", "skein", /^TLS$/],
    ["sslmode=require", "plain", /no pg_hba.conf entry/],
    ["sslmode=require&sslrootcert=ours", "skein", /^TLS$/],
    ["sslmode=require&sslrootcert=theirs", "skein", /certificate/],
    ["sslmode=verify-ca&sslrootcert=ours", "skein", /^TLS$/],
    ["sslmode=verify-ca&sslrootcert=theirs", "skein", /certificate/],
    ["sslmode=verify-full&sslrootcert=ours", "skein", /IP: 127.0.0.1 is not in the cert's list/],
    ["sslrootcert=ours", "skein", /is not in the cert's list/],
  ])("'%s' as %s gives %s, for a catalog and for the warehouse's metadata", async (parameters, user, expected) => {
    const address = addressFor(server, parameters, user);
    expect(await outcome(() => PostgresConnection.open(address))).toMatch(expected);
    expect(await outcome(() => new PostgresDatabase(metadataServerAt(address)))).toMatch(expected);
  });
});

describe.each([
  ["mariadb", "127.0.0.1", /^TLS/],
  ["mysql", "localhost", /IP: 127.0.0.1 is not in the cert's list/],
])("%s, with a certificate for %s", (flavour, host, identityOutcome) => {
  let server;
  beforeAll(async () => {
    server = await startMysql(flavour, [`--ssl-cert=${file(host)}`, `--ssl-key=${file(host)}`]);
  });
  afterAll(() => server?.stop());

  test.each([
    ["", /^TLS/],
    ["sslMode=DISABLED&allowPublicKeyRetrieval=true", /^$/],
    ["sslMode=VERIFY_CA&sslrootcert=ours", /^TLS/],
    ["sslMode=VERIFY_CA&sslrootcert=theirs", /certificate/],
    ["sslMode=VERIFY_IDENTITY&sslrootcert=ours", identityOutcome],
    ["sslMode=VERIFY_IDENTITY", /certificate/],
  ])("'%s' gives %s", async (parameters, expected) => {
    const version = async (connection) =>
      (await connection.query("SHOW STATUS LIKE 'Ssl_version'").finally(() => connection.close()))[0].Value;
    const opened = MysqlConnection.open(addressFor(server, parameters));
    expect(await opened.then(version, ({ message }) => message)).toMatch(expected);
  });
});
