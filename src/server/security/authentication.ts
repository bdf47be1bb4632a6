/** The check before every HTTP route. A route needs a user unless it says otherwise, so a new one is closed by default. */
import type { FastifyInstance, FastifyReply, FastifyRequest } from "fastify";
import { CONSOLE_HEADER, claimedUserOf, ProtocolError } from "../../client/headers.ts";
import { isLoopback } from "../../config/addresses.ts";
import { type Access, FULL_ACCESS } from "../../spi/access.ts";
import { CLUSTER_PATH } from "../../wire/cluster-client.ts";
import type { Passwords } from "./passwords.ts";
import { logIn, type Security } from "./security.ts";

declare module "fastify" {
  interface FastifyContextConfig {
    /** Anyone who can reach the port may call the route. */
    isPublic?: boolean;
    /** The console calls the route with a password, and not with its cookie. */
    isSignIn?: boolean;
  }
  interface FastifyRequest {
    /** Who the password proved the caller to be. Absent on a node without passwords. */
    login?: string;
    /** What the caller may do. */
    access: Access;
  }
}

export const PUBLIC = { config: { isPublic: true } };

const isFromConsole = ({ headers }: FastifyRequest): boolean => headers[CONSOLE_HEADER] !== undefined;

/** A password that the browser remembers from another address does not count, or it would outlast a sign-out. */
function signedInUser(request: FastifyRequest, { signIns }: Security): string {
  const user = signIns?.userOf(request);
  if (user === undefined) throw new ProtocolError(401, "You are not signed in");
  return user;
}

async function authenticate(request: FastifyRequest, reply: FastifyReply, passwords: Passwords): Promise<string> {
  const [, encoded = ""] = /^Basic +(\S+)$/i.exec(request.headers.authorization ?? "") ?? [];
  const bytes = Buffer.from(encoded, "base64");
  // Trino's own clients send Latin-1; browsers and curl send UTF-8.
  const credentials = bytes.toString(bytes.equals(Buffer.from(bytes.toString())) ? "utf8" : "latin1");
  const [, user, password = ""] = /^([^:]+):(.*)$/s.exec(credentials) ?? [];
  const verdict = user === undefined ? "absent" : await logIn(passwords, { user, password, address: request.ip });
  if (user !== undefined && verdict === "accepted") return user;
  if (verdict === "busy") throw new ProtocolError(429, "Too many logins are being checked. Try again");
  // The challenge would make a browser ask for the password itself, and remember it.
  if (!isFromConsole(request)) reply.header("www-authenticate", 'Basic realm="Skein", charset="UTF-8"');
  throw new ProtocolError(401, verdict === "absent" ? "A user and password are needed" : "Wrong user or password");
}

/** Guards against DNS rebinding, where a web page points its own host name at 127.0.0.1. */
function requireLocalCaller({ hostname, routeOptions }: FastifyRequest, { isExposed }: Security): void {
  if (!isExposed && !isLoopback(hostname)) {
    throw new ProtocolError(403, "The Host header must be localhost or a loopback address");
  }
  if (isExposed && !routeOptions.config.isPublic) throw new ProtocolError(403, "This node has no password file");
}

async function checkRequest(request: FastifyRequest, reply: FastifyReply, security: Security): Promise<void> {
  const { passwords, accessOf, behindProxy, tls } = security;
  const { url, config } = request.routeOptions;
  // These ask for the cluster's secret themselves.
  if (url?.startsWith(`${CLUSTER_PATH}/`)) return;
  if (!passwords) requireLocalCaller(request, security);
  if (config.isPublic) return;
  const claimed = claimedUserOf(request.headers);
  if (passwords) {
    if (behindProxy && !tls && request.protocol !== "https") {
      throw new ProtocolError(403, "Passwords need HTTPS, and the proxy did not send X-Forwarded-Proto: https");
    }
    const usesCookie = isFromConsole(request) && !config.isSignIn;
    request.login = usesCookie ? signedInUser(request, security) : await authenticate(request, reply, passwords);
    if (claimed !== undefined && claimed !== request.login) {
      throw new ProtocolError(403, `Access Denied: User ${request.login} cannot impersonate user ${claimed}`);
    }
  }
  request.access = accessOf?.(request.login ?? claimed ?? "") ?? FULL_ACCESS;
}

export function mountAuthentication(app: FastifyInstance, security: Security): void {
  app.decorateRequest("login");
  app.decorateRequest("access");
  app.addHook("onRequest", async (request, reply) => {
    try {
      await checkRequest(request, reply, security);
    } catch (error) {
      if (!(error instanceof ProtocolError)) throw error;
      return reply.code(error.statusCode).send(error.message);
    }
  });
}
