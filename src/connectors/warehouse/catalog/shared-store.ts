/** The metadata store in PostgreSQL, which any number of coordinators hold at once. See docs/shared-warehouse.md. */
import type { FileStore } from "../../../storage/file-store.ts";
import type { Address } from "../../remote/address.ts";
import { NEW_WAREHOUSE, type Snapshot } from "../model.ts";
import { createIdentity, requirePaired } from "./identity.ts";
import { LEASE_TABLES, Lease } from "./leases.ts";
import {
  createTables,
  isInitialized,
  type MetadataStore,
  type OpenMetadataStore,
  readSnapshot,
  requireKnownFormat,
  type Stored,
  writeDifference,
} from "./metadata-store.ts";
import { isTemporary } from "./names.ts";
import { PostgresLink } from "./postgres-link.ts";

const SHARED_TABLES = [
  "CREATE TABLE skein_commits (latest bigint NOT NULL)",
  "INSERT INTO skein_commits VALUES (0)",
  "CREATE TABLE skein_relation_commits (id integer PRIMARY KEY, latest bigint NOT NULL)",
  "CREATE INDEX ON skein_relations (id)",
  "CREATE INDEX ON skein_files (name)",
  "CREATE INDEX ON skein_files (table_id)",
  ...LEASE_TABLES,
];

/** "skein" in ASCII. Coordinators that start together make the tables under this lock. */
const SETUP_LOCK = 0x73_6b_65_69_6e;

/** The stored relations of `snapshot` that `other` lacks or has otherwise. */
const differingIds = (snapshot: Snapshot, other: Snapshot): number[] =>
  [...snapshot.relations.values()]
    .filter((relation) => relation !== other.relations.get(relation.id) && !isTemporary(relation))
    .map(({ id }) => id);

class SharedStore implements MetadataStore {
  readonly peers: Lease;
  private readonly link: PostgresLink;
  private known = { snapshot: NEW_WAREHOUSE, commits: -1 };

  constructor(link: PostgresLink, lease: Lease) {
    this.link = link;
    this.peers = lease;
  }

  async read(): Promise<Stored> {
    if ((await this.latestCommit()) === this.known.commits) return this.known;
    return this.link.transaction("REPEATABLE READ", async () => this.catchUp(await this.latestCommit()));
  }

  async commit(writeIds: readonly string[], change: (latest: Stored) => Snapshot): Promise<Stored> {
    const { link } = this;
    this.known = await link.transaction("READ COMMITTED", async () => {
      const latest = await this.catchUp(await this.latestCommit("FOR UPDATE"));
      await this.peers.require(writeIds);
      const [snapshot, commits] = [change(latest), latest.commits + 1];
      await writeDifference(link, latest.snapshot, snapshot);
      const dropped = differingIds(latest.snapshot, snapshot).filter((id) => !snapshot.relations.has(id));
      await link.query(
        `WITH counted AS (UPDATE skein_commits SET latest = $1),
           dropped AS (DELETE FROM skein_relation_commits WHERE id = ANY ($2))
         INSERT INTO skein_relation_commits SELECT unnest($3::integer[]), $1
         ON CONFLICT (id) DO UPDATE SET latest = $1`,
        [commits, dropped, differingIds(snapshot, latest.snapshot)],
      );
      return { snapshot, commits };
    });
    return this.known;
  }

  /** A lease that cannot be ended runs out. */
  async close(): Promise<void> {
    await Promise.allSettled([this.peers.end()]);
    await this.link.close();
  }

  private async latestCommit(lock = ""): Promise<number> {
    const [row] = await this.link.query(`SELECT latest FROM skein_commits ${lock}`);
    return Number(row?.latest);
  }

  /** Reads only the relations that others have changed. */
  private async catchUp(commits: number): Promise<SharedStore["known"]> {
    const { known, link } = this;
    if (commits === known.commits) return known;
    const rows = await link.query("SELECT id FROM skein_relation_commits WHERE latest <= $1", [known.commits]);
    const unchanged = commits < known.commits ? [] : rows.map(({ id }) => Number(id));
    const kept = unchanged.flatMap((id) => known.snapshot.relations.get(id) ?? []);
    this.known = { snapshot: await readSnapshot(link, kept), commits };
    return this.known;
  }
}

export function sharedStore(address: Address, files: FileStore): OpenMetadataStore {
  return async () => {
    const link = new PostgresLink(address);
    try {
      await link.transaction("READ COMMITTED", async () => {
        await link.query("SELECT pg_advisory_xact_lock($1)", [SETUP_LOCK]);
        if (await isInitialized(link)) return;
        await createTables(link);
        await createIdentity(link);
        await link.query(SHARED_TABLES.join("; "));
      });
      await requireKnownFormat(link);
      await requirePaired(link, files);
      const lease = new Lease(link);
      await lease.take();
      return new SharedStore(link, lease);
    } catch (error) {
      await link.close();
      throw error;
    }
  };
}
