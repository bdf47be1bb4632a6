import { extname } from "node:path";
import pLimit from "p-limit";
import { reportFailure } from "../../config/background-failures.ts";
import { objectChanges, partChangesOf } from "../file-list/objects.ts";
import { STAGING, type WarehouseFiles } from "../files/warehouse-files.ts";
import {
  fileKey,
  OUR_FILE,
  OUR_FOLDER,
  objectNamesOf,
  TABLES_FOLDER,
  tableFolder,
  type WarehouseSnapshot,
} from "../model.ts";
import { isTemporary } from "./names.ts";
import { changedIds } from "./notes.ts";
import type { Quarantine } from "./quarantine.ts";
import type { DroppedObject } from "./stored-history.ts";

/** A running write's claim on the files whose names start with its id. */
export interface Claim {
  readonly id: string;
  readonly tableId: number;
  /** Whether no commit has the table yet, so that its whole folder is the write's own. */
  readonly isNewTable: boolean;
}

const REMOVALS_AT_ONCE = 16;

/** What to do with a key once no snapshot in use is older than `commit`. */
interface Disposal {
  readonly commit: number;
  readonly action: "delete" | "quarantine" | "removeIfEmpty";
  /** No metadata has ever named it. */
  readonly isTemporary: boolean;
}

interface ClaimState {
  /** Its objects that a commit has named. */
  readonly committed: Set<string>;
  /** All that it has written, if that is known. */
  written?: readonly string[];
}

/** What was in the store a moment ago. */
export interface FileListing {
  readonly staged: readonly string[];
  /** The names in each table's folder, by its id. */
  readonly tables: ReadonlyMap<number, readonly string[]>;
}

/**
 * Disposes of each file once no snapshot that is retained or in use, and no running write, covers it. Only a file that
 * has expired, or that a write of this process left over, is deleted. Any other goes to quarantine.
 */
export class GarbageCollector {
  private readonly files: WarehouseFiles;
  private readonly quarantine: Quarantine;
  private readonly limit = pLimit(REMOVALS_AT_ONCE);
  private readonly claims = new Map<Claim, ClaimState>();
  /** For each snapshot in use, how many commits came before it. */
  private readonly pins = new Set<{ readonly commits: number }>();
  /** By key, in the order of their commits. */
  private readonly dead = new Map<string, Disposal>();
  /** Keys that are being deleted or moved, which a sweep must not take for strays. */
  private readonly beingRemoved = new Set<string>();
  private readonly removals = new Set<Promise<unknown>>();
  /** The commits that are only in a log. What they dropped stays, so that tables are whole if the log is lost. */
  private readonly logged = new Set<number>();
  private commits = 0;
  /** The oldest commit that another coordinator may be reading. */
  private oldestPeerCommit = Infinity;

  constructor(files: WarehouseFiles, quarantine: Quarantine) {
    this.quarantine = quarantine;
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

  /** The oldest commit that a snapshot of this process has pinned, or else the latest. */
  get oldest(): number {
    return [...this.pins].reduce((least, { commits }) => Math.min(least, commits), this.commits);
  }

  setOldestPeerCommit(oldest: number): void {
    this.oldestPeerCommit = oldest;
    this.collect();
  }

  keepUntilCheckpoint(commit: number, checkpointed: Promise<void>): void {
    this.logged.add(commit);
    void checkpointed.then(() => {
      this.logged.delete(commit);
      this.collect();
    });
  }

  recordCommit(previous: WarehouseSnapshot, next: WarehouseSnapshot, commits = this.commits + 1): void {
    this.commits = commits;
    for (const id of changedIds(previous, next)) {
      const before = previous.relations.get(id);
      const after = next.relations.get(id);
      const claims = [...this.claims].filter(([{ tableId }]) => tableId === id);
      const keepsNoHistory = before?.kind === "table" && isTemporary(before);
      if (claims.length === 0 && !keepsNoHistory) continue;
      const changes = partChangesOf(before, after).map(([, parts]) => objectChanges(parts));
      const added = changes.flatMap((each) => each.added);
      const removed = changes.flatMap((each) => each.removed);
      for (const [claim, { committed }] of claims) {
        for (const name of added) if (name.startsWith(claim.id)) committed.add(name);
      }
      if (!keepsNoHistory) continue;
      for (const name of removed) this.schedule(fileKey(id, name), "delete", true);
      if (!after) this.schedule(tableFolder(id), "removeIfEmpty", true);
    }
    this.collect();
  }

  /** Takes the keys of objects and folders that no snapshot has since the latest commit. */
  expire(keys: readonly string[]): void {
    for (const key of keys) this.schedule(key, extname(key) ? "delete" : "removeIfEmpty");
    this.collect();
  }

  /** Whether an object of the table is due to be deleted, but may still be read. */
  holdsBack(tableId: number): boolean {
    return [...this.dead].some(([key, { action }]) => action === "delete" && key.startsWith(fileKey(tableId, "")));
  }

  claim(claim: Claim): void {
    if (!this.claims.has(claim)) this.claims.set(claim, { committed: new Set() });
  }

  /** Says that the write has left only these objects, which saves listing its table's folder. */
  account(claim: Claim, written: readonly string[]): void {
    const state = this.claims.get(claim);
    if (state) state.written = written;
  }

  /** Removes the write's files, but for those that its commit named. `snapshot` is what that commit made. */
  async release(claim: Claim, snapshot: WarehouseSnapshot | undefined): Promise<void> {
    const state = this.claims.get(claim);
    if (!state) return;
    const { tableId, isNewTable } = claim;
    const isLeftOver = (name: string): boolean => name.startsWith(claim.id) && !state.committed.has(name);
    if (!state.written) await this.removeFrom(STAGING, isLeftOver);
    if (isNewTable && !snapshot?.relations.has(tableId)) await this.remove(tableFolder(tableId));
    else await this.removeFrom(tableFolder(tableId), isLeftOver, state.written);
    this.claims.delete(claim);
  }

  /** Ends a claim without removing its files. A later sweep quarantines them if no commit names them. */
  abandon(claim: Claim): void {
    this.claims.delete(claim);
  }

  async list(): Promise<FileListing> {
    const tables = new Map<number, readonly string[]>();
    for (const folder of await this.files.list(TABLES_FOLDER)) {
      if (OUR_FOLDER.test(folder)) tables.set(Number(folder), await this.files.list(tableFolder(Number(folder))));
    }
    return { staged: await this.files.list(STAGING), tables };
  }

  /** Clears away what killed processes left behind. `leases` are read after the listing, and the rest after those. */
  sweep(
    { staged, tables }: FileListing,
    leases: readonly string[],
    latest: WarehouseSnapshot,
    dropped: readonly DroppedObject[],
  ): void {
    const isExpired = new Map(dropped.map((object) => [object.key, object.isExpired]));
    const isLeased = (name: string): boolean => leases.some((lease) => name.includes(`${lease}-`));
    const isUnclaimed = (name: string): boolean =>
      !isLeased(name) && ![...this.claims.keys()].some(({ id }) => name.startsWith(id));
    // A restore fills an empty warehouse with files that keep their names.
    const mayBeRestoring = leases.length > 0 && latest.relations.size === 0;
    for (const name of staged.filter(isUnclaimed)) void this.remove(`${STAGING}/${name}`);
    for (const [id, names] of tables) {
      const table = latest.relations.get(id);
      const live = new Set(objectNamesOf(table));
      for (const name of names.filter((each) => !live.has(each) && OUR_FILE.test(each) && isUnclaimed(each))) {
        const key = fileKey(id, name);
        if (isExpired.get(key)) this.schedule(key, "delete");
        else if (!isExpired.has(key) && !mayBeRestoring) this.schedule(key, "quarantine");
      }
      const mayBeTheirs = names.length === 0 ? leases.length > 0 : names.some(isLeased);
      const inUse = table || mayBeTheirs || [...this.claims.keys()].some(({ tableId }) => tableId === id);
      if (!inUse) this.schedule(tableFolder(id), "removeIfEmpty");
    }
    this.collect();
  }

  /** Waits for the removals under way. */
  async waitForRemovals(): Promise<void> {
    await Promise.all(this.removals);
  }

  private schedule(key: string, action: Disposal["action"], isTemporary = false): void {
    if (this.dead.has(key) || this.beingRemoved.has(key)) return;
    this.dead.set(key, { commit: this.commits, action, isTemporary });
  }

  private collect(): void {
    if (this.dead.size === 0) return;
    const oldest = Math.min(this.oldest, this.oldestPeerCommit);
    const due: Record<Disposal["action"], string[]> = { delete: [], quarantine: [], removeIfEmpty: [] };
    for (const [key, { commit, action, isTemporary }] of this.dead) {
      if (commit > oldest) break;
      if (this.logged.has(commit) && !isTemporary) continue;
      this.dead.delete(key);
      due[action].push(key);
    }
    for (const key of due.delete) void this.remove(key);
    if (due.quarantine.length > 0) void this.track(due.quarantine, this.quarantine.add(due.quarantine));
    if (due.removeIfEmpty.length === 0) return;
    const emptied = this.waitForRemovals();
    for (const key of due.removeIfEmpty) {
      const removal = emptied.then(() => this.files.removeIfEmpty(key));
      void this.track([key], removal);
    }
  }

  private async removeFrom(folder: string, test: (name: string) => boolean, known?: readonly string[]): Promise<void> {
    const names = known ?? (await this.files.list(folder).catch(reportFailure("clean-up")));
    await Promise.all((names ?? []).filter(test).map((name) => this.remove(`${folder}/${name}`)));
  }

  private remove(key: string): Promise<void> {
    const removal = this.limit(() => this.files.remove(key));
    return this.track([key], removal);
  }

  /** A file that cannot be cleared away now fails no statement: the next sweep tries again. */
  private async track(keys: readonly string[], work: Promise<void>): Promise<void> {
    const removal = work.catch(reportFailure("clean-up"));
    this.removals.add(removal);
    for (const key of keys) this.beingRemoved.add(key);
    await removal;
    this.removals.delete(removal);
    for (const key of keys) this.beingRemoved.delete(key);
  }
}
