/** The keys about TLS, passwords and access rules, under Trino's names. The files that they name are read by servers. */
import { existsSync } from "node:fs";
import path from "node:path";
import {
  type ConfigProperty,
  configurationError,
  parseProperty,
  readProperties,
  refuseUnknownKeys,
} from "./properties.ts";
import { parseDuration } from "./units.ts";

export interface SettingsFile {
  readonly path: string;
  /** How soon a change takes effect. Without it, the file is read once. */
  readonly refreshMs?: number;
}

export interface TlsSettings {
  /** A PEM file with the key and its certificates. */
  readonly keystore: string;
  readonly passphrase?: string;
  /** A PEM file with the authorities that other nodes' certificates come from. */
  readonly truststore?: string;
}

export interface SecuritySettings {
  readonly tls?: TlsSettings;
  /** The operator has declared that a proxy encrypts all that reaches this node. */
  readonly behindProxy?: true;
  readonly passwords?: SettingsFile;
  readonly groups?: SettingsFile;
  readonly rules?: SettingsFile;
}

export const HTTPS = "http-server.https.enabled";
export const KEYSTORE = "http-server.https.keystore.path";
export const AUTHENTICATION = "http-server.authentication.type";
export const PROXY = "http-server.process-forwarded";
const PASSPHRASE = "http-server.https.keystore.key";
const TRUSTSTORE = "internal-communication.https.truststore.path";

export const SECURITY_KEYS = [HTTPS, KEYSTORE, PASSPHRASE, TRUSTSTORE, AUTHENTICATION, PROXY];

/** Each has a properties file of its own, which says where its data is. */
const PLUGINS = {
  "password-authenticator": { file: "file.password-file", refresh: "file.refresh-period", refreshMs: 5000 },
  "group-provider": { file: "file.group-file", refresh: "file.refresh-period", refreshMs: 5000 },
  "access-control": { file: "security.config-file", refresh: "security.refresh-period", refreshMs: undefined },
};

const findProperty = (properties: readonly ConfigProperty[], wanted: string): ConfigProperty | undefined =>
  properties.find(({ key }) => key === wanted);

const oneOf = (property: ConfigProperty, ...choices: string[]): string =>
  parseProperty(property, choices.join(" or "), (text) =>
    choices.find((one) => one.toLowerCase() === text.toLowerCase()),
  );

const isOn = (property: ConfigProperty | undefined): property is ConfigProperty =>
  property !== undefined && oneOf(property, "true", "false") === "true";

function readPlugin(folder: string, plugin: keyof typeof PLUGINS): SettingsFile | undefined {
  const place = path.join(folder, `${plugin}.properties`);
  if (!existsSync(place)) return undefined;
  const { file, refresh, refreshMs } = PLUGINS[plugin];
  const properties = readProperties(place);
  const requireProperty = (key: string): ConfigProperty => {
    const property = findProperty(properties, key);
    if (!property) throw configurationError(place, `${key} is missing`);
    return property;
  };
  oneOf(requireProperty(`${plugin}.name`), "file");
  refuseUnknownKeys(properties, [`${plugin}.name`, file, refresh]);
  const period = findProperty(properties, refresh);
  return {
    path: requireProperty(file).value,
    refreshMs: period ? parseProperty(period, "a duration such as 5s or 1m", parseDuration) : refreshMs,
  };
}

function readTls(properties: readonly ConfigProperty[]): TlsSettings | undefined {
  const enabled = findProperty(properties, HTTPS);
  const keystore = findProperty(properties, KEYSTORE);
  const passphrase = findProperty(properties, PASSPHRASE);
  const truststore = findProperty(properties, TRUSTSTORE);
  if (isOn(enabled)) {
    if (!keystore) throw configurationError(enabled.place, `${HTTPS} needs ${KEYSTORE}`);
    return { keystore: keystore.value, passphrase: passphrase?.value, truststore: truststore?.value };
  }
  const stray = keystore ?? passphrase ?? truststore;
  if (stray && !enabled) throw configurationError(stray.place, `${stray.key} needs ${HTTPS}=true`);
  return undefined;
}

/** A half-configured setting is an error, or an operator could rely on protection that is not there. */
function readPasswords(folder: string, type: ConfigProperty | undefined): SettingsFile | undefined {
  const file = readPlugin(folder, "password-authenticator");
  const place = path.join(folder, "password-authenticator.properties");
  if (file && !type) throw configurationError(place, `It needs ${AUTHENTICATION}=PASSWORD in config.properties`);
  if (type && oneOf(type, "PASSWORD") && !file)
    throw configurationError(type.place, `Passwords need the file ${place}`);
  return file;
}

/** `properties` are those of `config.properties`. Undefined if nothing is set. */
export function readSecurity(folder: string, properties: readonly ConfigProperty[]): SecuritySettings | undefined {
  const settings: SecuritySettings = {
    tls: readTls(properties),
    behindProxy: isOn(findProperty(properties, PROXY)) || undefined,
    passwords: readPasswords(folder, findProperty(properties, AUTHENTICATION)),
    groups: readPlugin(folder, "group-provider"),
    rules: readPlugin(folder, "access-control"),
  };
  return Object.values(settings).some(Boolean) ? settings : undefined;
}
