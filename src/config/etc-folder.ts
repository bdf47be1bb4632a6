import { existsSync, readdirSync, statSync } from "node:fs";
import path from "node:path";
import { configurationError, type Property, parseProperties, refuseUnknownKeys } from "./properties.ts";
import { type PropertyValues, SESSION_PROPERTIES } from "./session-properties.ts";
import { fileText } from "./text-file.ts";
import { parseDuration, parsePort } from "./units.ts";

/** One `ETC/catalog/NAME.properties`. Only its connector knows which keys it may hold. */
export interface CatalogFile {
  readonly name: string;
  readonly connector: Property;
  readonly properties: readonly Property[];
}

/** How many short queries, and how many long ones, may run at once, and how many of each may wait. */
export interface QueueLimits {
  readonly running?: number;
  readonly queued?: number;
}

export interface Configuration {
  readonly queue?: QueueLimits;
  readonly port?: number;
  /** How long a query waits for a client that has stopped asking for its results. */
  readonly clientTimeoutMs?: number;
  readonly sessionDefaults: PropertyValues;
  readonly catalogs: readonly CatalogFile[];
}

const PORT = "http-server.http.port";
const CLIENT_TIMEOUT = "query.client.timeout";
const MAX_RUNNING = "query.max-concurrent-queries";
const MAX_QUEUED = "query.max-queued-queries";
const CONNECTOR = "connector.name";
const EXTENSION = ".properties";
/** Longer timers overflow in Node, and fire at once. */
const MAX_TIMEOUT_MS = 24 * 86_400_000;

export const isFolder = (name: string): boolean => existsSync(name) && statSync(name).isDirectory();

const readProperties = (file: string): Property[] => parseProperties(fileText(file), file);

function checked<T>({ key, value, place }: Property, expected: string, parse: (text: string) => T | undefined): T {
  const parsed = parse(value);
  if (parsed === undefined) throw configurationError(place, `${key} must be ${expected}`);
  return parsed;
}

function parseTimeout(text: string): number | undefined {
  const milliseconds = parseDuration(text) ?? 0;
  return milliseconds > 0 && milliseconds <= MAX_TIMEOUT_MS ? milliseconds : undefined;
}

function readSettings(file: string): Omit<Configuration, "catalogs"> {
  const properties = existsSync(file) ? readProperties(file) : [];
  refuseUnknownKeys(properties, [
    PORT,
    CLIENT_TIMEOUT,
    MAX_RUNNING,
    MAX_QUEUED,
    ...SESSION_PROPERTIES.map(({ configKey }) => configKey),
  ]);
  const sessionDefaults: Record<string, string> = {};
  for (const property of properties) {
    const session = SESSION_PROPERTIES.find(({ configKey }) => configKey === property.key);
    if (!session) continue;
    checked(property, session.expected, session.parse);
    sessionDefaults[session.name] = property.value;
  }
  const [port, timeout] = [PORT, CLIENT_TIMEOUT].map((wanted) => properties.find(({ key }) => key === wanted));
  const count = (wanted: string, least: number): number | undefined => {
    const property = properties.find(({ key }) => key === wanted);
    const parse = (text: string): number | undefined =>
      /^\d{1,6}$/.test(text) && Number(text) >= least ? Number(text) : undefined;
    return property && checked(property, `a whole number from ${least} to 999999`, parse);
  };
  return {
    sessionDefaults,
    queue: { running: count(MAX_RUNNING, 1), queued: count(MAX_QUEUED, 0) },
    port: port && checked(port, "a number from 0 to 65535", parsePort),
    clientTimeoutMs: timeout && checked(timeout, "a duration such as 30s or 5m, of at most 24d", parseTimeout),
  };
}

function readCatalog(file: string): CatalogFile {
  const name = path.basename(file).slice(0, -EXTENSION.length).toLowerCase();
  const properties = readProperties(file);
  const connector = properties.find(({ key }) => key === CONNECTOR);
  if (connector) return { name, connector, properties: properties.filter((property) => property !== connector) };
  // The warehouse is always there, so its file only adds settings.
  if (name === "warehouse") return { name, connector: { key: CONNECTOR, value: name, place: file }, properties };
  throw configurationError(file, `${CONNECTOR} is missing`);
}

function readCatalogs(folder: string): CatalogFile[] {
  const catalogs = new Map<string, CatalogFile>();
  for (const entry of isFolder(folder) ? readdirSync(folder).sort() : []) {
    // Hidden files are editors' locks and macOS's metadata.
    if (entry.startsWith(".") || !entry.toLowerCase().endsWith(EXTENSION)) continue;
    const file = path.join(folder, entry);
    const catalog = readCatalog(file);
    if (catalogs.has(catalog.name)) throw configurationError(file, `Another file defines the catalog ${catalog.name}`);
    catalogs.set(catalog.name, catalog);
  }
  return [...catalogs.values()];
}

/** Reads `config.properties` and `catalog/*.properties`; either may be absent. */
export function readEtcFolder(folder: string | undefined): Configuration {
  if (folder === undefined) return { sessionDefaults: {}, catalogs: [] };
  if (!isFolder(folder)) throw configurationError(folder, "There is no such folder");
  return {
    ...readSettings(path.join(folder, "config.properties")),
    catalogs: readCatalogs(path.join(folder, "catalog")),
  };
}
