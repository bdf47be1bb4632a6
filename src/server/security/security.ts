/** A node's certificates, passwords and rules, and the conditions on which it may face a network. */
import { isLoopback } from "../../config/addresses.ts";
import { reportFailure } from "../../config/background-failures.ts";
import { log } from "../../config/log.ts";
import { AUTHENTICATION, HTTPS, KEYSTORE, PROXY, type SecuritySettings } from "../../config/security-settings.ts";
import { type Access, FULL_ACCESS } from "../../spi/access.ts";
import { SkeinError } from "../../types/errors.ts";
import type { Transport } from "../../wire/cluster-client.ts";
import type { Passwords } from "./passwords.ts";
import { reloadableFile } from "./reloadable-file.ts";
import { type Groups, NO_RULES, ruleAccess } from "./rule-access.ts";
import { parseGroups, parseRules } from "./rules-file.ts";
import { SignIns } from "./sign-ins.ts";
import { loadTls, type Tls } from "./tls.ts";

export interface Security {
  /** Whether other machines can reach the node. */
  readonly isExposed: boolean;
  readonly behindProxy: boolean;
  readonly tls?: Tls;
  readonly passwords?: Passwords;
  /** Present if `passwords` is. */
  readonly signIns?: SignIns;
  /** Absent with neither passwords nor rules: a user's name is then only a claim, and restricts nothing. */
  readonly accessOf?: (user: string) => Access;
  readonly transport: Transport;
}

export interface NodeIdentity {
  readonly role: "coordinator" | "worker";
  readonly host: string;
  readonly secret: string;
}

/** Guesses at the cluster's secret are not rate-limited. */
const MIN_SECRET_LENGTH = 16;
const NEEDS_SECRET = `a SKEIN_CLUSTER_SECRET of at least ${MIN_SECRET_LENGTH} characters`;

export const NEEDS_TLS = `TLS: set ${HTTPS}=true and ${KEYSTORE}`;

export const cannotListen = (host: string, needs: readonly string[]): SkeinError =>
  new SkeinError(
    "CONFIGURATION_INVALID",
    [`Cannot listen on '${host}'. An address other than loopback needs (see docs/security.md):`, ...needs].join("\n  "),
  );

function requireProtection({ role, host, secret }: NodeIdentity, settings: SecuritySettings): void {
  const { tls, behindProxy, passwords } = settings;
  const needs = [
    !tls && !behindProxy && `${NEEDS_TLS} in ETC/config.properties; or ${PROXY}=true, if a proxy does it`,
    !passwords &&
      role === "coordinator" &&
      `passwords: set ${AUTHENTICATION}=PASSWORD in ETC/config.properties, and write ETC/password-authenticator.properties`,
    secret.length < MIN_SECRET_LENGTH && NEEDS_SECRET,
  ].filter((need) => need !== false);
  if (needs.length > 0) throw cannotListen(host, needs);
}

const reportReloadError = (message: string): void => void reportFailure("reloading a security file")(message);

function policyOf(settings: SecuritySettings): Security["accessOf"] {
  const isRestricted = settings.rules || settings.passwords;
  if (!isRestricted && !settings.groups) return undefined;
  const rules = settings.rules ? reloadableFile(settings.rules, parseRules, reportReloadError) : () => NO_RULES;
  const groups = settings.groups
    ? reloadableFile(settings.groups, parseGroups, reportReloadError)
    : (): Groups => new Map();
  if (!isRestricted) return (user) => ({ ...FULL_ACCESS, groups: groups().get(user) });
  return (user) => ruleAccess(rules(), groups(), user);
}

export async function openSecurity(node: NodeIdentity, settings: SecuritySettings = {}): Promise<Security> {
  const isExposed = !isLoopback(node.host);
  const behindProxy = settings.behindProxy ?? false;
  if (isExposed) requireProtection(node, settings);
  if (behindProxy && node.secret.length < MIN_SECRET_LENGTH) {
    throw new SkeinError(
      "CONFIGURATION_INVALID",
      `A proxy lets others reach the node, so ${PROXY} needs ${NEEDS_SECRET}`,
    );
  }
  const tls = settings.tls && loadTls(settings.tls);
  const passwords =
    settings.passwords && new (await import("./passwords.ts")).Passwords(settings.passwords, reportReloadError);
  const transport = { tls: tls?.toOtherNodes, behindProxy };
  const signIns = passwords && new SignIns(passwords);
  return { isExposed, behindProxy, tls, passwords, signIns, accessOf: policyOf(settings), transport };
}

/** One login attempt, on any protocol. An unknown user name is not logged, since it may be a mistyped password. */
export async function logIn(
  passwords: Passwords,
  { user, password, address }: { readonly user: string; readonly password: string; readonly address?: string },
): ReturnType<Passwords["check"]> {
  const verdict = await passwords.check(user, password);
  if (verdict === "refused") log.warn({ user: passwords.hasUser(user) ? user : undefined, address }, "login failed");
  return verdict;
}
