/** How a session travels in headers: to the server with each statement, and its changes back with the last page. */

import type { IncomingHttpHeaders } from "node:http";
import { newSession, type Session, type SessionChanges, sessionSchema } from "../config/session.ts";

export type HeaderFamily = "X-Trino-" | "X-Presto-";

/** What the headers of a statement say about who sent it. */
export interface Caller {
  readonly family: HeaderFamily;
  readonly session: Session;
  readonly readsPrecision: boolean;
  readonly tracksTransactions: boolean;
}

/** A request that the protocol does not allow. It is answered with this status, in plain text. */
export class ProtocolError extends Error {
  readonly statusCode: number;

  constructor(statusCode: number, message: string) {
    super(message);
    this.statusCode = statusCode;
  }
}

const FAMILIES: readonly HeaderFamily[] = ["X-Trino-", "X-Presto-"];
const PRECISION_CAPABILITY = "PARAMETRIC_DATETIME";
const NO_TRANSACTION = "NONE";

type ReadHeader = (name: string) => string | undefined;

const headerReader =
  (headers: IncomingHttpHeaders, family: HeaderFamily): ReadHeader =>
  (name) =>
    String(headers[(family + name).toLowerCase()] ?? "").trim() || undefined;

const splitList = (header: string | undefined): string[] =>
  (header ?? "")
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);

/** Java's URLEncoder, which Trino uses, writes the same as a form does. */
const encodeText = (text: string): string => new URLSearchParams({ "": text }).toString().slice(1);
const decodeText = (text: string): string => decodeURIComponent(text.replaceAll("+", " "));
const encodePair = ([name, value]: readonly [string, string]): string => `${encodeText(name)}=${encodeText(value)}`;

function decodePairs(read: ReadHeader, header: string): [string, string][] {
  return splitList(read(header)).map((pair) => {
    const cut = pair.indexOf("=");
    try {
      if (cut > 0) return [decodeText(pair.slice(0, cut).trim()), decodeText(pair.slice(cut + 1).trim())];
    } catch {
      // A bad escape gets the same answer as a missing `=`.
    }
    throw new ProtocolError(400, `The ${header} header must be a list of name=value, URL-encoded`);
  });
}

/** Clients send a name back as they got it, so only what a header cannot hold is escaped. */
const encodeName = (name: string): string => name.replace(/[^ -$&-~]+|^ | $/g, encodeURIComponent);

function decodeName(text: string | undefined): string | undefined {
  try {
    return text && decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** Trino has no search path, so these headers are Skein's own. Each name has a mark before it, since it may be empty. */
const encodePath = (names: readonly string[]): string => names.map((name) => `/${encodeText(name)}`).join("");

const decodePath = (header: string | undefined): string[] | undefined =>
  header
    ?.split("/")
    .slice(1)
    .map((name) => decodeName(name.replaceAll("+", " ")) ?? "");

export const claimedUserOf = (headers: IncomingHttpHeaders): string | undefined =>
  decodeName(FAMILIES.map((family) => headerReader(headers, family)("User")).find(Boolean));

/**
 * Requiring a user header prevents CSRF: a browser does not let another site's page add one, even when it sends a
 * remembered password. An authenticated caller that is not a web page, such as curl, may omit it.
 */
export function familyOf(headers: IncomingHttpHeaders, login?: string): HeaderFamily {
  const family = FAMILIES.find((candidate) => headerReader(headers, candidate)("User"));
  if (family) return family;
  if (login !== undefined && headers.origin === undefined) return "X-Trino-";
  throw new ProtocolError(401, "X-Trino-User or X-Presto-User must be sent");
}

/** `login` is the user that a password has proved. */
export function readCaller(headers: IncomingHttpHeaders, login?: string): Caller {
  const family = familyOf(headers, login);
  const read = headerReader(headers, family);
  const transaction = read("Transaction-Id");
  const properties = Object.fromEntries(decodePairs(read, "Session"));
  const session = newSession({
    user: login ?? claimedUserOf(headers),
    source: read("Source"),
    catalog: decodeName(read("Catalog"))?.toLowerCase(),
    schema: sessionSchema(decodeName(read("Schema")), properties),
    searchPath: decodePath(read("Search-Path")),
    timeZone: read("Time-Zone"),
    properties,
    prepared: new Map(decodePairs(read, "Prepared-Statement")),
    transactionId: transaction?.toUpperCase() === NO_TRANSACTION ? undefined : transaction,
  });
  const readsPrecision = splitList(read("Client-Capabilities")).includes(PRECISION_CAPABILITY);
  return { family, session, readsPrecision, tracksTransactions: transaction !== undefined };
}

export function sessionHeaders(session: Session): Record<string, string> {
  return {
    "X-Trino-User": encodeName(session.user),
    "X-Trino-Source": session.source ?? "",
    "X-Trino-Catalog": encodeName(session.catalog),
    "X-Trino-Schema": encodeName(session.schema ?? ""),
    ...(session.searchPath && { "X-Trino-Search-Path": encodePath(session.searchPath) }),
    "X-Trino-Time-Zone": session.timeZone,
    "X-Trino-Session": Object.entries(session.properties).map(encodePair).join(","),
    "X-Trino-Prepared-Statement": [...session.prepared].map(encodePair).join(","),
    "X-Trino-Transaction-Id": session.transactionId ?? NO_TRANSACTION,
    "X-Trino-Client-Capabilities": PRECISION_CAPABILITY,
  };
}

export function changeHeaders(family: HeaderFamily, changes: SessionChanges): Record<string, string[]> {
  const headers: Record<string, string[]> = {};
  const add = (name: string, value: string): void => {
    headers[family + name] = [...(headers[family + name] ?? []), value];
  };
  const addEntries = (entries: SessionChanges["properties"], set: string, clear: string): void => {
    for (const [name, value] of entries ?? []) {
      if (value === undefined) add(clear, encodeText(name));
      else add(set, encodePair([name, value]));
    }
  };
  if (changes.use) {
    add("Set-Catalog", encodeName(changes.use.catalog));
    add("Set-Schema", encodeName(changes.use.schema));
  }
  if (changes.searchPath) add("Set-Search-Path", encodePath(changes.searchPath));
  addEntries(changes.properties, "Set-Session", "Clear-Session");
  addEntries(changes.prepared, "Added-Prepare", "Deallocated-Prepare");
  if (changes.transaction?.id !== undefined) add("Started-Transaction-Id", changes.transaction.id);
  else if (changes.transaction) add("Clear-Transaction-Id", "true");
  return headers;
}

export function readChanges(headers: IncomingHttpHeaders): SessionChanges {
  const read = headerReader(headers, "X-Trino-");
  const entries = (set: string, clear: string): Map<string, string | undefined> =>
    new Map<string, string | undefined>([
      ...splitList(read(clear)).map((name) => [decodeText(name), undefined] as const),
      ...decodePairs(read, set),
    ]);
  const catalog = decodeName(read("Set-Catalog"));
  const schema = decodeName(read("Set-Schema"));
  const id = read("Started-Transaction-Id");
  return {
    use: catalog && schema ? { catalog, schema } : undefined,
    searchPath: decodePath(read("Set-Search-Path")),
    properties: entries("Set-Session", "Clear-Session"),
    prepared: entries("Added-Prepare", "Deallocated-Prepare"),
    transaction: id || read("Clear-Transaction-Id") ? { id } : undefined,
  };
}

/** Skein's own. A statement that arrives again with the same value is not run again, while its result is kept. */
export const REQUEST_ID_HEADER = "x-skein-request-id";

/** Skein's own. It marks the console's requests, and a browser lets no other site's page add it. */
export const CONSOLE_HEADER = "x-skein-console";
