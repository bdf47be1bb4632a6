/** Where a catalog's server is. The URL may hold a password, so no message repeats it. */
import type { CatalogDefinition } from "../../spi/catalog.ts";
import { misconfigurationError } from "./errors.ts";
import { parseTls, TLS_PARAMETERS, type TlsChoice } from "./tls.ts";

export const CONNECTION_PROPERTIES = ["connection-url", "connection-user", "connection-password"];

/** A server that is down must fail its queries quickly. */
export const CONNECT_TIMEOUT_MS = 5000;

export interface Address extends TlsChoice {
  readonly catalog: string;
  readonly scheme: string;
  readonly host: string;
  readonly port: number;
  /** The URL's path, without slashes at its ends. */
  readonly path: string;
  readonly user: string | undefined;
  readonly password: string | undefined;
  /** For MySQL without TLS: the password may be encrypted with a key that the server sends, and nothing vouches for. */
  readonly allowPublicKeyRetrieval: boolean;
}

const PARAMETERS = ["user", "password", "allowpublickeyretrieval", ...TLS_PARAMETERS];

function parseUrl(text: string): (Pick<Address, "user" | "password" | "path"> & { url: URL }) | undefined {
  try {
    const url = new URL(text.replace(/^jdbc:/i, ""));
    // An @ here is the end of a password, whose start has been taken for the host.
    if (url.hostname === "" || [url.pathname, url.hash, ...url.searchParams.keys()].join().includes("@"))
      return undefined;
    const [user, password, path = ""] = [url.username, url.password, url.pathname].map(decodeURIComponent);
    return { url, user: user || undefined, password: password || undefined, path: path.replace(/^\/|\/$/g, "") };
  } catch {
    return undefined;
  }
}

/** `ports` has the default port of each scheme that the connector takes. */
export function addressOf(
  { name, properties }: CatalogDefinition,
  ports: Readonly<Record<string, number>>,
  urlKey = "connection-url",
): Address {
  const parsed = parseUrl(properties[urlKey] ?? "");
  const scheme = parsed?.url.protocol.slice(0, -1) ?? "";
  if (!parsed || !Object.hasOwn(ports, scheme)) {
    const example = `${Object.keys(ports)[0]}://host:port/...`;
    throw misconfigurationError(
      name,
      `${urlKey} must be a URL such as ${example}, with any password in it percent-encoded`,
    );
  }
  const { url, path } = parsed;
  const parameters = new Map([...url.searchParams].map(([key, value]) => [key.toLowerCase(), value]));
  if ([...parameters.keys()].some((key) => !PARAMETERS.includes(key))) {
    throw misconfigurationError(name, `${urlKey} may have only the parameters ${PARAMETERS.join(", ")}`);
  }
  return {
    catalog: name,
    scheme,
    host: url.hostname.replace(/^\[|\]$/g, ""),
    port: Number(url.port || ports[scheme]),
    path,
    user: properties["connection-user"] ?? parameters.get("user") ?? parsed.user,
    password: properties["connection-password"] ?? parameters.get("password") ?? parsed.password,
    ...parseTls(name, scheme, parameters),
    allowPublicKeyRetrieval: parameters.get("allowpublickeyretrieval") === "true",
  };
}
