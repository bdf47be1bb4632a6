/** Who is signed in to the console. A browser cannot be made to forget a password, so it gets a cookie in its place. */
import { randomBytes } from "node:crypto";
import type { FastifyReply, FastifyRequest } from "fastify";
import { LRUCache } from "lru-cache";
import type { Passwords } from "./passwords.ts";

const LIFETIME_MS = 24 * 3_600_000;
const MAX_SIGN_INS = 10_000;

interface SignIn {
  readonly user: string;
  readonly passwordHash: string | undefined;
}

/** A browser shares a host's cookies among its ports, and each may be another server. */
const cookieName = ({ port }: FastifyRequest): string => `skein-${port || "console"}`;

function tokenOf(request: FastifyRequest): string {
  const prefix = `${cookieName(request)}=`;
  const cookie = request.headers.cookie?.split(/;\s*/).find((each) => each.startsWith(prefix));
  return cookie?.slice(prefix.length) ?? "";
}

function setCookie(reply: FastifyReply, value: string, ...more: string[]): void {
  const { request } = reply;
  const attributes = ["Path=/", "HttpOnly", "SameSite=Strict", ...(request.protocol === "https" ? ["Secure"] : [])];
  reply.header("set-cookie", [`${cookieName(request)}=${value}`, ...attributes, ...more].join("; "));
}

export class SignIns {
  private readonly passwords: Passwords;
  private readonly byToken = new LRUCache<string, SignIn>({ max: MAX_SIGN_INS, ttl: LIFETIME_MS });

  constructor(passwords: Passwords) {
    this.passwords = passwords;
  }

  start(reply: FastifyReply, user: string): void {
    const token = randomBytes(32).toString("base64url");
    this.byToken.delete(tokenOf(reply.request));
    this.byToken.set(token, { user, passwordHash: this.passwords.hashOf(user) });
    setCookie(reply, token);
  }

  end(reply: FastifyReply): void {
    this.byToken.delete(tokenOf(reply.request));
    setCookie(reply, "", "Max-Age=0");
  }

  /** A sign-in ends when its user's password is changed or removed. */
  userOf(request: FastifyRequest): string | undefined {
    const signIn = this.byToken.get(tokenOf(request));
    return signIn?.passwordHash && signIn.passwordHash === this.passwords.hashOf(signIn.user) ? signIn.user : undefined;
  }
}
