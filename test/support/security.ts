import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import http from "node:http";
import https from "node:https";
import { tmpdir } from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import bcrypt from "bcrypt";
import { generate } from "selfsigned";

const KEY = { keyType: "ec", algorithm: "sha256" } as const;

export async function newAuthority(name = "Test authority") {
  const ca = await generate([{ name: "commonName", value: name }], {
    ...KEY,
    extensions: [{ name: "basicConstraints", cA: true }],
  });
  /** A keystore's text, for a host's name or an IPv4 address. */
  async function issue(host = "127.0.0.1", passphrase = undefined) {
    const name = /^\d/.test(host) ? ({ type: 7, ip: host } as const) : ({ type: 2, value: host } as const);
    const issued = await generate([{ name: "commonName", value: "Test node" }], {
      ...{ ...KEY, passphrase, ca: { key: ca.private, cert: ca.cert } },
      extensions: [{ name: "subjectAltName", altNames: [name] }],
    });
    return `${issued.private}\n${issued.cert}\n`;
  }
  return { certificate: ca.cert, issue };
}

export const passwordOf = (user) => `${user}'s: pässword`;

export const passwordLines = (...users) =>
  users.map((user) => `${user}:${bcrypt.hashSync(passwordOf(user), 8)}\n`).join("");

export const basic = (user, password = passwordOf(user)) => ({
  authorization: `Basic ${Buffer.from(`${user}:${password}`).toString("base64")}`,
});

export interface EtcChoices {
  readonly keystore?: string;
  readonly truststore?: string;
  readonly passwords?: string;
  readonly groups?: string;
  readonly rules?: object;
  /** More lines of config.properties. */
  readonly config?: string[];
}

/** An `etc` folder, for the caller to remove. Changes to its passwords, groups and rules take effect at once. */
export function writeEtc({ keystore, truststore, passwords, groups, rules, config = [] }: EtcChoices): string {
  const folder = mkdtempSync(path.join(tmpdir(), "skein-etc-"));
  mkdirSync(path.join(folder, "catalog"));
  const file = (name, content) => {
    writeFileSync(path.join(folder, name), content);
    return path.join(folder, name).replaceAll("\\", "/");
  };
  const plugin = (name, key, data) =>
    file(`${name}.properties`, `${name}.name=file\n${key}=${data}\n${key.split(".")[0]}.refresh-period=0s`);
  const lines = [...config];
  if (keystore)
    lines.push("http-server.https.enabled=true", `http-server.https.keystore.path=${file("node.pem", keystore)}`);
  if (truststore) lines.push(`internal-communication.https.truststore.path=${file("ca.pem", truststore)}`);
  if (passwords) lines.push("http-server.authentication.type=PASSWORD");
  if (passwords) plugin("password-authenticator", "file.password-file", file("password.db", passwords));
  if (groups) plugin("group-provider", "file.group-file", file("groups.txt", groups));
  if (rules) plugin("access-control", "security.config-file", file("rules.json", JSON.stringify(rules)));
  file("config.properties", lines.join("\n"));
  return folder;
}

export async function ask(url, { body = undefined, ...options } = {} as https.RequestOptions & { body?: string }) {
  const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
    const transport = url.startsWith("https") ? https : http;
    transport
      .request(url, { agent: false, ...options }, resolve)
      .on("error", reject)
      .end(body);
  });
  return { status: response.statusCode, headers: response.headers, body: await text(response) };
}
