import { randomBytes } from "node:crypto";
import { SkeinError } from "../../types/errors.ts";
import type { Peers } from "./metadata-store.ts";
import type { PostgresDatabase } from "./postgres-database.ts";

export const LEASE_TABLES = [
  "CREATE TABLE skein_leases (id text PRIMARY KEY, oldest_commit bigint NOT NULL, renewed timestamptz NOT NULL)",
  "CREATE TABLE skein_turns (ticket bigserial PRIMARY KEY, lease text NOT NULL REFERENCES skein_leases ON DELETE CASCADE, name text NOT NULL)",
];

/** All times are the database's, so the coordinators' clocks need not agree. */
const EXPIRED = "renewed < now() - interval '5 minutes'";
/** Table locks (`skein_turns`) only save retries, so a silent coordinator loses them much sooner than its files. */
const RESPONSIVE = "renewed > now() - interval '10 seconds'";

/** A coordinator's row among those who share the warehouse. While it lasts, others do not delete the files that it uses. */
export class Lease implements Peers {
  id = "";
  private readonly database: PostgresDatabase;
  private readonly tickets = new Set<number>();

  constructor(database: PostgresDatabase) {
    this.database = database;
  }

  /** An id is never taken twice: what was written under a lease that ended may have been swept away. */
  async take(): Promise<void> {
    const id = randomBytes(6).toString("hex");
    await this.database.query("INSERT INTO skein_leases VALUES ($1, 0, now())", [id]);
    this.id = id;
  }

  /** Within a commit: keeps the lease from ending until the commit has. */
  async require(writeIds: readonly string[]): Promise<void> {
    if (writeIds.length === 0) return;
    const held = await this.database.query("SELECT 1 FROM skein_leases WHERE id = $1 FOR SHARE", [this.id]);
    if (held.length > 0 && writeIds.every((writeId) => writeId.endsWith(this.id))) return;
    throw new SkeinError(
      "TRANSACTION_CONFLICT",
      "The coordinator was cut off from the warehouse's metadata for so long that the write's files may be gone",
    );
  }

  async renew(oldestCommit: number): Promise<number> {
    const renewed = await this.database.query(
      `WITH ended AS (DELETE FROM skein_turns WHERE lease = $1 AND ticket <> ALL ($3))
       UPDATE skein_leases SET oldest_commit = $2, renewed = now() WHERE id = $1 RETURNING 1`,
      [this.id, oldestCommit, [...this.tickets]],
    );
    if (renewed.length === 0) await this.take();
    // A coordinator whose lease this statement does not see will read no commit before the latest that it does.
    const [row] = await this.database.query(
      `SELECT least(latest, (SELECT min(oldest_commit) FROM skein_leases WHERE id <> $1 AND NOT ${EXPIRED})) AS oldest
       FROM skein_commits`,
      [this.id],
    );
    return Number(row?.oldest);
  }

  async otherLeases(): Promise<string[]> {
    await this.database.query(`DELETE FROM skein_leases WHERE id <> $1 AND ${EXPIRED}`, [this.id]);
    // Waits for a commit of our own whose answer was lost.
    await this.database.query("SELECT 1 FROM skein_commits FOR SHARE");
    const others = await this.database.query("SELECT id FROM skein_leases WHERE id <> $1", [this.id]);
    return others.map(({ id }) => String(id));
  }

  async enqueue(name: string): Promise<number> {
    const [row] = await this.database.query(
      "INSERT INTO skein_turns (lease, name) SELECT id, $2 FROM skein_leases WHERE id = $1 RETURNING ticket",
      [this.id, name],
    );
    const ticket = Number(row?.ticket ?? 0);
    this.tickets.add(ticket);
    return ticket;
  }

  async isFirst(name: string, ticket: number): Promise<boolean> {
    const earlier = await this.database.query(
      `SELECT 1 FROM skein_turns JOIN skein_leases ON lease = id
       WHERE name = $1 AND ticket < $2 AND id <> $3 AND ${RESPONSIVE}`,
      [name, ticket, this.id],
    );
    return earlier.length === 0;
  }

  /** If this fails, the next renewal does it. */
  async dequeue(ticket: number): Promise<void> {
    this.tickets.delete(ticket);
    await this.database.query("DELETE FROM skein_turns WHERE ticket = $1", [ticket]);
  }

  async end(): Promise<void> {
    await this.database.query("DELETE FROM skein_leases WHERE id = $1", [this.id]);
  }
}
