import { randomUUID } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Mutex } from "async-mutex";
import { reportFailure } from "../../config/background-failures.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { WarehouseFiles } from "../files/warehouse-files.ts";
import { type DataFile, fileKey, fileKeysOf, NEW_WAREHOUSE, type WarehouseSnapshot } from "../model.ts";
import { type Change, withRelations } from "./changes.ts";
import { CommitGroup } from "./commit-group.ts";
import { type Claim, GarbageCollector } from "./garbage-collector.ts";
import type { CommittedSnapshot, Inspection, MetadataStore, OpenMetadataStore, Refill } from "./metadata-store.ts";
import { isTemporary } from "./names.ts";
import { withoutHistory } from "./notes.ts";
import { Quarantine } from "./quarantine.ts";
import { readDroppedObjects } from "./stored-history.ts";
import { Upkeep } from "./upkeep.ts";

const RENEWAL_INTERVAL_MS = 1000;
const LOCK_POLL_MS = 20;

export interface PinnedSnapshot {
  readonly snapshot: WarehouseSnapshot;
  readonly release: () => void;
}

export interface CommitLogOptions {
  /** It does no maintenance, and leaves every file where it is. */
  readonly isPassive: boolean;
  readonly quarantineMs: number;
  /** How long a snapshot stays after the next has superseded it. */
  readonly retentionMs: number;
}

/** Holds the latest snapshot in memory, and makes each commit durable in the metadata store. */
export class CommitLog {
  readonly garbage: GarbageCollector;
  readonly quarantine: Quarantine;
  readonly retentionMs: number;
  /** Absent if it is passive. */
  private readonly upkeep: Upkeep | undefined;
  private readonly files: WarehouseFiles;
  private readonly openStore: OpenMetadataStore;
  /** The metadata store takes one call at a time. */
  private readonly storeMutex = new Mutex();
  private readonly followMutex = new Mutex();
  /** Absent until there is a warehouse, and after a commit to an embedded one whose outcome is unknown. */
  private store: MetadataStore | undefined;
  private stored: CommittedSnapshot | undefined;
  /** The stored snapshot with this coordinator's TEMP tables. */
  private head = NEW_WAREHOUSE;
  /** The commit that waits for the store, and that more inserts may join. */
  private gathering: CommitGroup | undefined;
  private followTimer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(
    files: WarehouseFiles,
    openStore: OpenMetadataStore,
    { isPassive, quarantineMs, retentionMs }: CommitLogOptions,
  ) {
    this.quarantine = new Quarantine(files, quarantineMs);
    this.garbage = new GarbageCollector(files, this.quarantine);
    this.retentionMs = retentionMs;
    this.upkeep = isPassive ? undefined : new Upkeep(this, files);
    this.files = files;
    this.openStore = openStore;
  }

  /** For reading definitions only: nothing keeps its files. */
  get latest(): WarehouseSnapshot {
    return this.head;
  }

  /** Whether the schema has TEMP tables, which are known without opening anything. */
  hasTempTables(schema: string): boolean {
    return [...this.head.relations.values()].some((relation) => relation.schema === schema);
  }

  async pin(): Promise<PinnedSnapshot> {
    if (!this.store || this.store.peers)
      await this.storeMutex.runExclusive(() => this.open(false).then(() => this.catchUp()));
    return { snapshot: this.head, release: this.garbage.pin() };
  }

  /** Ids sort by time, so a table's files are listed in the order they were written. Call it after `pin`. */
  newWriteId(): string {
    return Date.now().toString(36).padStart(9, "0") + randomUUID().slice(-12) + (this.store?.peers?.id ?? "");
  }

  /** Waits for the other coordinators that asked earlier, and resolves with the function that releases the lock. */
  async acquirePeerLock(name: string, signal: AbortSignal): Promise<() => void> {
    const peers = this.store?.peers;
    if (!peers) return () => {};
    const ticket = await this.storeMutex.runExclusive(() => peers.enqueue(name));
    const release = (): void =>
      void this.storeMutex
        .runExclusive(async () => this.store && peers.dequeue(ticket))
        .catch(reportFailure("releasing a table lock"));
    try {
      while (!(await this.storeMutex.runExclusive(() => peers.isFirst(name, ticket)))) {
        await sleep(LOCK_POLL_MS);
        signal.throwIfAborted();
      }
      return release;
    } catch (error) {
      release();
      throw error;
    }
  }

  /** Whether another coordinator holds the lock, or waits for it. */
  async isLockedByPeer(name: string): Promise<boolean> {
    const peers = this.store?.peers;
    return (
      peers !== undefined && !(await this.storeMutex.runExclusive(() => peers.isFirst(name, Number.MAX_SAFE_INTEGER)))
    );
  }

  /** Creates the warehouse if need be, so that files are only written while its metadata store is open. */
  async create(): Promise<void> {
    if (!this.store) await this.storeMutex.runExclusive(() => this.open(true));
  }

  async claim(claim: Claim): Promise<void> {
    await this.create();
    this.garbage.claim(claim);
  }

  /** A worker with a folder of its own at the warehouse's path would write rows that nobody else can read. */
  async requireVisible(tableId: number, written: readonly DataFile[]): Promise<void> {
    // The files of one attempt of a task lie together.
    const ofEachAttempt = new Map(written.map(({ name }) => [name.slice(0, name.lastIndexOf("-")), name]));
    const found = await Promise.all([...ofEachAttempt.values()].map((name) => this.files.has(fileKey(tableId, name))));
    if (found.every(Boolean)) return;
    throw new SkeinError(
      "CONFIGURATION_INVALID",
      "A worker wrote files that the coordinator cannot see. warehouse.location must be in S3, or a folder that all nodes share",
    );
  }

  /** Waits for the commits that have begun. */
  waitForCommits(): Promise<void> {
    return this.storeMutex.runExclusive(async () => {});
  }

  /**
   * Applies the changes to the latest snapshot, all or none. `claims` cover the files that they add. Requests that
   * `mayShare` a commit do so if they wait for the store together.
   */
  commit(changes: readonly Change[], claims: readonly Claim[] = [], mayShare = false): Promise<WarehouseSnapshot> {
    const group = (mayShare && this.gathering) || new CommitGroup((joined) => this.commitGroup(joined));
    if (mayShare) this.gathering = group;
    return group.join(changes, claims);
  }

  /** Replaces all of the metadata, in a commit whose number is above `after`. Call it after `create`. */
  replace(after: number, refill: Refill): Promise<void> {
    return this.storeMutex.runExclusive(async () => {
      const store = present(this.store);
      const stored = await store.replace(after, refill);
      this.adopt(stored);
      await store.witness.record(stored.commits);
    });
  }

  /** Undefined if the store is not open. */
  withStore<T>(work: (store: MetadataStore) => Promise<T>): Promise<T | undefined> {
    return this.storeMutex.runExclusive(async () => this.store && work(this.store));
  }

  /** Reads the history, as of the latest commit. Undefined if there is none. Call it after `pin`. */
  inspect<T>(read: Inspection<T>): Promise<T | undefined> {
    return this.withStore(async (store) => (store.hasHistory ? this.inspectStore(store, read) : undefined));
  }

  /** The same, within `withStore`. */
  inspectStore<T>(store: MetadataStore, read: Inspection<T>): Promise<T> {
    return store.inspect((database, latest) => {
      this.adopt(latest);
      return read(database, latest);
    });
  }

  /** The keys of the objects that the latest snapshot has, or an earlier one that has not been cleared away. */
  async namedKeys(): Promise<Set<string>> {
    const dropped = (await this.inspect(readDroppedObjects)) ?? [];
    const keys = fileKeysOf(this.head);
    for (const { key } of dropped) keys.add(key);
    return keys;
  }

  /** Waits for the sweep, and for the checksums that are being added. */
  async waitForMaintenance(): Promise<void> {
    await this.upkeep?.waitUntilDone();
    await this.storeMutex.runExclusive(() => this.renew());
    await this.garbage.waitForRemovals();
  }

  async close(): Promise<void> {
    clearInterval(this.followTimer);
    await this.upkeep?.stop();
    await this.storeMutex.runExclusive(async () => {
      this.closed = true;
      await this.store?.checkpoint?.();
      await this.renew();
      this.advance(
        withRelations(this.head, [], [...this.head.relations.values()].filter(isTemporary)),
        this.stored?.commits,
      );
      await this.garbage.waitForRemovals();
      await this.store?.witness.flush().catch(reportFailure("witnessing a commit"));
      await this.store?.close();
      this.store = undefined;
      await this.files.close?.();
    });
  }

  private async commitGroup(group: CommitGroup): Promise<WarehouseSnapshot> {
    const { snapshot, witnessed } = await this.storeMutex.runExclusive(async () => {
      if (this.gathering === group) this.gathering = undefined;
      await this.open(true);
      const store = present(this.store);
      let isWriting = false;
      const applyAll = (latest: CommittedSnapshot): WarehouseSnapshot => {
        this.adopt(latest);
        const next = group.apply(this.head);
        isWriting = true;
        return this.retentionMs > 0 ? next : withoutHistory(this.head, next);
      };
      const writeIds = group.claims.map(({ id }) => id);
      const stored = await store.commit(writeIds, applyAll).catch(async (error) => {
        if (isWriting && error.errorName !== "TRANSACTION_CONFLICT") await this.recover(store, group.claims);
        throw error;
      });
      this.stored = stored;
      if (stored.checkpointed) this.garbage.keepUntilCheckpoint(stored.commits, stored.checkpointed);
      this.advance(stored.snapshot, stored.commits);
      this.garbage.expire(stored.expired ?? []);
      // The commit has taken effect, so it must not be reported as failed. The next witness covers it too.
      const witnessed = store.witness.record(stored.commits).catch(reportFailure("witnessing a commit"));
      await this.renew();
      return { snapshot: stored.snapshot, witnessed };
    });
    await witnessed;
    return snapshot;
  }

  private advance(next: WarehouseSnapshot, commits: number | undefined): void {
    const previous = this.head;
    this.head = next;
    this.garbage.recordCommit(previous, next, commits);
  }

  private adopt(stored: CommittedSnapshot): void {
    if (stored === this.stored) return;
    this.stored = stored;
    this.advance(withRelations(stored.snapshot, [...this.head.relations.values()].filter(isTemporary)), stored.commits);
  }

  private async catchUp(): Promise<void> {
    if (this.store) this.adopt(await this.store.read());
  }

  /** After a commit that may have reached the disk. Only reading the store anew can tell whether its files are needed. */
  private async recover(store: MetadataStore, claims: readonly Claim[]): Promise<void> {
    for (const claim of claims) this.garbage.abandon(claim);
    if (store.peers) return this.upkeep?.sweep();
    this.store = undefined;
    await store.witness.flush().catch(reportFailure("witnessing a commit"));
    await store
      .close()
      .then(() => this.open(false))
      .catch(reportFailure("reopening the warehouse"));
  }

  private async open(create: boolean): Promise<void> {
    if (this.closed) throw new SkeinError("SERVER_SHUTTING_DOWN", "The warehouse is closed");
    if (this.store) return;
    const store = await this.openStore(create);
    if (!store) return;
    if (store.peers) this.garbage.setOldestPeerCommit(0);
    const stored = await store.read().catch(async (error) => {
      await store.close();
      throw error;
    });
    this.adopt(stored);
    this.store = store;
    this.upkeep?.start(store.file?.folder);
    if (store.peers) this.followTimer ??= setInterval(() => this.followPeers(), RENEWAL_INTERVAL_MS).unref();
  }

  /** An idle coordinator follows the others' commits, or it would keep their old files from being removed. */
  private followPeers(): void {
    if (this.followMutex.isLocked()) return;
    const follow = (): Promise<void> => this.storeMutex.runExclusive(() => this.catchUp().then(() => this.renew()));
    this.followMutex.runExclusive(follow).catch(reportFailure("following commits"));
  }

  /** A renewal that fails only keeps files for longer. */
  private async renew(): Promise<void> {
    const oldest = await this.store?.peers?.renew(this.garbage.oldest).catch(reportFailure("renewing a lease"));
    // A passive log keeps the garbage collector from deleting anything.
    if (typeof oldest === "number" && this.upkeep) this.garbage.setOldestPeerCommit(oldest);
  }
}
