/** The TLS parameters of a connection URL, in the spellings of libpq, MySQL's client and the JDBC drivers. */
import { readFileSync } from "node:fs";
import { misconfigurationError } from "./errors.ts";

/** Options of `tls.connect`. */
export interface TlsOptions {
  readonly rejectUnauthorized: boolean;
  readonly ca?: string;
  /** Set where the certificate may be for any host. */
  readonly checkServerIdentity?: () => undefined;
}

export interface TlsChoice {
  readonly tls: TlsOptions | undefined;
  /** What to try if the server does not take `tls`. */
  readonly fallback?: { readonly tls: TlsOptions | undefined };
}

type Mode = "disable" | "allow" | "prefer" | "require" | "verify-ca" | "verify-full";

const MODES = new Map<string, Mode>([
  ["disable", "disable"],
  ["disabled", "disable"],
  ["false", "disable"],
  ["allow", "allow"],
  ["prefer", "prefer"],
  ["preferred", "prefer"],
  ["require", "require"],
  ["required", "require"],
  ["verify-ca", "verify-ca"],
  ["verify_ca", "verify-ca"],
  ["verify-full", "verify-full"],
  ["verify_identity", "verify-full"],
  ["true", "verify-full"],
]);

const SWITCHES = ["sslmode", "ssl", "usessl"];
export const TLS_PARAMETERS = ["sslrootcert", ...SWITCHES];

const TLS_SCHEMES = ["https", "rediss"];
const POSTGRES_SCHEMES = ["postgresql", "postgres"];
const MYSQL_SCHEMES = ["mysql", "mariadb"];
/** As `sslrootcert`, it stands for the authorities that Node trusts. */
const SYSTEM_ROOTS = "system";

/** Only a protocol that agrees on TLS as it connects can go either way. */
function modesOf(scheme: string): Mode[] {
  const optional: Mode[] = POSTGRES_SCHEMES.includes(scheme)
    ? ["allow", "prefer"]
    : MYSQL_SCHEMES.includes(scheme)
      ? ["prefer"]
      : [];
  return ["disable", ...optional, "require", "verify-ca", "verify-full"];
}

function defaultMode(scheme: string, roots: string | undefined): Mode {
  if (roots !== undefined || TLS_SCHEMES.includes(scheme)) return "verify-full";
  return modesOf(scheme).includes("prefer") ? "prefer" : "disable";
}

function readRoots(catalog: string, file: string): string {
  try {
    return readFileSync(file, "utf8");
  } catch (error) {
    throw misconfigurationError(catalog, `sslrootcert cannot be read: ${(error as Error).message}`);
  }
}

export function parseTls(catalog: string, scheme: string, parameters: ReadonlyMap<string, string>): TlsChoice {
  const given = SWITCHES.map((name) => parameters.get(name)).find((value) => value !== undefined);
  const roots = parameters.get("sslrootcert");
  const mode = given === undefined ? defaultMode(scheme, roots) : MODES.get(given.toLowerCase());
  if (!mode || !modesOf(scheme).includes(mode))
    throw misconfigurationError(catalog, `sslmode must be one of ${modesOf(scheme).join(", ")}`);
  if (mode === "disable") return { tls: undefined };

  const ca = roots === undefined || roots === SYSTEM_ROOTS ? undefined : readRoots(catalog, roots);
  // Anybody can get a certificate from a public authority, so one for another host proves nothing.
  if (mode !== "verify-full" && ca === undefined && (mode === "verify-ca" || roots === SYSTEM_ROOTS))
    throw misconfigurationError(
      catalog,
      `sslmode=${mode} needs a file as sslrootcert. For public authorities use verify-full`,
    );
  // With a file of authorities, libpq's weaker modes check the signature as verify-ca does.
  const takesAnyHost = mode === "verify-ca" || (mode !== "verify-full" && POSTGRES_SCHEMES.includes(scheme));
  const tls: TlsOptions = {
    rejectUnauthorized: mode === "verify-full" || ca !== undefined,
    ca,
    ...(takesAnyHost && { checkServerIdentity: () => undefined }),
  };
  if (mode === "allow") return { tls: undefined, fallback: { tls } };
  return mode === "prefer" ? { tls, fallback: { tls: undefined } } : { tls };
}
