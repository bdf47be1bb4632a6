import { type FileStore, STAGING } from "../../../storage/file-store.ts";
import { fileKey, filesNotIn, filesOf, type Snapshot, TABLES_FOLDER, tableFolder } from "../model.ts";

/** A running write's claim on the files whose names start with its id. */
export interface Claim {
  readonly id: string;
  readonly tableId: number;
  /** Whether no commit has the table yet, so that its whole folder is the write's own. */
  readonly isNewTable: boolean;
}

/** Only what the warehouse itself could have named is ever swept. */
const OUR_FOLDER = /^[1-9]\d*$/;
const OUR_FILE = /^\w+-\w+-\d+\.parquet$/;

/** What was in the store a moment ago. */
export interface Listing {
  readonly staged: readonly string[];
  /** The names in each table's folder, by its id. */
  readonly tables: ReadonlyMap<number, readonly string[]>;
}

/** Deletes each file once no snapshot in use and no running write covers it. */
export class Garbage {
  private readonly files: FileStore;
  private readonly claims = new Set<Claim>();
  /** For each snapshot in use, how many commits came before it. */
  private readonly pins = new Set<{ readonly commits: number }>();
  /** Keys that a commit removed, by its number. */
  private readonly dead = new Map<string, number>();
  private readonly removals = new Set<Promise<unknown>>();
  private commits = 0;
  /** The oldest commit that another coordinator may be reading. */
  private oldestElsewhere = Infinity;

  constructor(files: FileStore) {
    this.files = files;
  }

  /** Keeps the files of the latest snapshot until the returned function is called. */
  pin(): () => void {
    const pin = { commits: this.commits };
    this.pins.add(pin);
    return () => {
      this.pins.delete(pin);
      this.collect();
    };
  }

  /** The oldest commit whose files are in use here, or can come to be. */
  get oldest(): number {
    return [...this.pins].reduce((least, { commits }) => Math.min(least, commits), this.commits);
  }

  heardFromPeers(oldest: number): void {
    this.oldestElsewhere = oldest;
    this.collect();
  }

  committed(previous: Snapshot, next: Snapshot, commits = this.commits + 1): void {
    this.commits = commits;
    for (const [id, before] of previous.relations) {
      const after = next.relations.get(id);
      if (before === after || before.kind === "view") continue;
      const keys = after
        ? filesNotIn(before.files, filesOf(after)).map(({ name }) => fileKey(id, name))
        : [tableFolder(id)];
      for (const key of keys) this.dead.set(key, this.commits);
    }
    this.collect();
  }

  claim(claim: Claim): void {
    this.claims.add(claim);
  }

  /** Removes the write's files, but for those in the snapshot that its commit made. */
  async release(claim: Claim, committed: Snapshot | undefined): Promise<void> {
    if (!this.claims.has(claim)) return;
    const table = committed?.relations.get(claim.tableId);
    const kept = new Set(filesOf(table).map(({ name }) => name));
    const isLeftOver = (name: string): boolean => name.startsWith(claim.id) && !kept.has(name);
    await Promise.allSettled([
      this.removeFrom(STAGING, isLeftOver),
      claim.isNewTable && !table
        ? this.remove(tableFolder(claim.tableId))
        : this.removeFrom(tableFolder(claim.tableId), isLeftOver),
    ]);
    this.claims.delete(claim);
  }

  /** Ends a claim and leaves its files for a sweep to judge. */
  abandon(claim: Claim): void {
    this.claims.delete(claim);
  }

  async list(): Promise<Listing> {
    const tables = new Map<number, readonly string[]>();
    for (const folder of await this.files.list(TABLES_FOLDER)) {
      if (OUR_FOLDER.test(folder)) tables.set(Number(folder), await this.files.list(tableFolder(Number(folder))));
    }
    return { staged: await this.files.list(STAGING), tables };
  }

  /** Removes what killed processes left behind. `leases` are read after the listing, and `latest` after those. */
  sweep({ staged, tables }: Listing, leases: readonly string[], latest: Snapshot): void {
    const isLeased = (name: string): boolean => leases.some((lease) => name.includes(`${lease}-`));
    const isUnclaimed = (name: string): boolean =>
      !isLeased(name) && ![...this.claims].some(({ id }) => name.startsWith(id));
    for (const name of staged.filter(isUnclaimed)) void this.remove(`${STAGING}/${name}`);
    for (const [id, names] of tables) {
      if (this.dead.has(tableFolder(id))) continue;
      const table = latest.relations.get(id);
      const live = new Set(filesOf(table).map(({ name }) => name));
      const isStray = (name: string): boolean =>
        OUR_FILE.test(name) && !live.has(name) && isUnclaimed(name) && !this.dead.has(fileKey(id, name));
      const mayBeTheirs = names.length === 0 ? leases.length > 0 : names.some(isLeased);
      const inUse = table || mayBeTheirs || [...this.claims].some(({ tableId }) => tableId === id);
      for (const key of inUse ? names.filter(isStray).map((name) => fileKey(id, name)) : [tableFolder(id)]) {
        // Another coordinator may still read it, in a snapshot that this one never saw.
        if (this.oldestElsewhere < Infinity) this.dead.set(key, this.commits);
        else void this.remove(key);
      }
    }
  }

  /** Waits for the removals under way. */
  async settled(): Promise<void> {
    await Promise.all(this.removals);
  }

  private collect(): void {
    if (this.dead.size === 0) return;
    const oldest = Math.min(this.oldest, this.oldestElsewhere);
    for (const [key, commit] of this.dead) {
      if (commit > oldest) break;
      this.dead.delete(key);
      void this.remove(key);
    }
  }

  private async removeFrom(folder: string, test: (name: string) => boolean): Promise<void> {
    const names = (await this.files.list(folder)).filter(test);
    await Promise.all(names.map((name) => this.remove(`${folder}/${name}`)));
  }

  /** A file that cannot be removed now fails no statement: the next sweep tries again. */
  private async remove(key: string): Promise<void> {
    const removal = Promise.allSettled([this.files.remove(key)]);
    this.removals.add(removal);
    await removal;
    this.removals.delete(removal);
  }
}
