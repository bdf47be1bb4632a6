/** Passwords, checked against a file of `user:bcrypt-hash` lines as `htpasswd -B` writes them. */
import { createHmac, randomBytes } from "node:crypto";
import { Mutex } from "async-mutex";
import bcrypt from "bcrypt";
import { configurationError } from "../../config/properties.ts";
import type { SettingsFile } from "../../config/security-settings.ts";
import { parseKeyValueLines, type ReloadErrorHandler, reloadableFile } from "./reloadable-file.ts";

export type LoginResult = "accepted" | "refused" | "busy";

const BCRYPT_HASH = /^\$2[aby]\$([0-2]\d|3[01])\$[./A-Za-z\d]{53}$/;
/** As in Trino. */
const MIN_COST = 8;
/** A check keeps a core busy, so one runs at a time, and at most this many wait. */
const MAX_WAITING_CHECKS = 100;

function parseHashes(text: string, file: string): Map<string, string> {
  const hashes = new Map<string, string>();
  for (const { name, value, place } of parseKeyValueLines(text, file)) {
    const [, cost] = BCRYPT_HASH.exec(value) ?? [];
    if (name === "" || cost === undefined || Number(cost) < MIN_COST) {
      const reason = `Expected user:hash, with a bcrypt hash of cost ${MIN_COST} or more. htpasswd -B -C 10 makes one`;
      throw configurationError(place, reason);
    }
    if (hashes.has(name)) throw configurationError(place, `The user ${name} is listed twice`);
    // The same algorithm, under the only one of its two names that the library knows.
    hashes.set(name, value.replace(/^\$2y/, "$2b"));
  }
  return hashes;
}

export class Passwords {
  private readonly hashes: () => ReadonlyMap<string, string>;
  /** Clients send the password with each request, so a digest of the one that passed is kept for each user. */
  private readonly accepted = new Map<string, string>();
  private readonly digestKey = randomBytes(32);
  private readonly waiting = new Map<string, Promise<boolean>>();
  private readonly mutex = new Mutex();

  constructor(file: SettingsFile, onReloadError: ReloadErrorHandler) {
    this.hashes = reloadableFile(file, parseHashes, onReloadError);
  }

  hasUser(user: string): boolean {
    return this.hashes().has(user);
  }

  /** Changes with the user's password. */
  hashOf(user: string): string | undefined {
    return this.hashes().get(user);
  }

  async check(user: string, password: string): Promise<LoginResult> {
    const hashes = this.hashes();
    // An unknown user costs as much time as a known one.
    const [someHash] = hashes.values();
    const hash = hashes.get(user) ?? someHash;
    if (hash === undefined) return "refused";
    const digest = createHmac("sha256", this.digestKey)
      .update(JSON.stringify([user, password, hash]))
      .digest("hex");
    if (hashes.has(user) && this.accepted.get(user) === digest) return "accepted";
    if (!this.waiting.has(digest) && this.waiting.size >= MAX_WAITING_CHECKS) return "busy";
    const matches = await (this.waiting.get(digest) ?? this.compare(digest, password, hash));
    if (!matches || !hashes.has(user)) return "refused";
    this.accepted.set(user, digest);
    return "accepted";
  }

  private compare(digest: string, password: string, hash: string): Promise<boolean> {
    const outcome = this.mutex
      .runExclusive(() => bcrypt.compare(password, hash))
      .finally(() => this.waiting.delete(digest));
    this.waiting.set(digest, outcome);
    return outcome;
  }
}
