import type { FileStore } from "../../../storage/file-store.ts";
import { present, SkeinError } from "../../../types/errors.ts";
import { type DataFile, NEW_WAREHOUSE, type Snapshot, tableFolder } from "../model.ts";
import { type Change, edited } from "./changes.ts";
import { type Claim, Garbage } from "./garbage.ts";
import type { MetadataStore, OpenMetadataStore } from "./metadata-store.ts";
import { isTemporary } from "./names.ts";
import { Turns } from "./turns.ts";

const SWEEP_INTERVAL_MS = 10 * 60_000;

export interface PinnedSnapshot {
  readonly snapshot: Snapshot;
  readonly release: () => void;
}

/** The line of commits: it holds the latest snapshot in memory, and makes the next one durable. */
export class History {
  readonly garbage: Garbage;
  private readonly files: FileStore;
  private readonly openStore: OpenMetadataStore;
  private readonly turns = new Turns();
  /** Absent until there is a warehouse, and after a commit whose outcome is unknown. */
  private store: MetadataStore | undefined;
  private head = NEW_WAREHOUSE;
  private sweeping: Promise<unknown> = Promise.resolve();
  private sweepTimer: NodeJS.Timeout | undefined;
  private closed = false;

  constructor(files: FileStore, openStore: OpenMetadataStore) {
    this.garbage = new Garbage(files);
    this.files = files;
    this.openStore = openStore;
  }

  /** Whether the schema has TEMP tables, which are known without opening anything. */
  hasTempTables(schema: string): boolean {
    return [...this.head.relations.values()].some((relation) => relation.schema === schema);
  }

  async pin(): Promise<PinnedSnapshot> {
    if (!this.store) await this.exclusively(() => this.open(false));
    return { snapshot: this.head, release: this.garbage.pin() };
  }

  /** Makes the warehouse if need be, so that no file is ever written outside the hold on its store. */
  async claim(claim: Claim): Promise<void> {
    if (!this.store) await this.exclusively(() => this.open(true));
    this.garbage.claim(claim);
  }

  /** A worker with a folder of its own at the warehouse's path would write rows that nobody else can read. */
  async requireVisible(tableId: number, written: readonly DataFile[]): Promise<void> {
    if (written.length === 0) return;
    const listed = new Set(await this.files.list(tableFolder(tableId)));
    if (written.every(({ name }) => listed.has(name))) return;
    throw new SkeinError(
      "CONFIGURATION_INVALID",
      "A worker wrote files that the coordinator cannot see. warehouse.location must be a folder that all nodes share",
    );
  }

  /** Waits for the commits that have begun. */
  settled(): Promise<void> {
    return this.exclusively(async () => {});
  }

  /** Applies the changes to the latest snapshot, all or none. `claims` cover the files that they add. */
  commit(changes: readonly Change[], claims: readonly Claim[] = []): Promise<Snapshot> {
    return this.exclusively(async () => {
      await this.open(true);
      const [store, previous] = [present(this.store), this.head];
      const next = changes.reduce((snapshot, change) => change(snapshot), previous);
      try {
        await store.write(previous, next);
      } catch (error) {
        // The commit may have reached the disk. Only opening the store again can tell.
        for (const claim of claims) this.garbage.abandon(claim);
        this.store = undefined;
        await Promise.allSettled([store.close().then(() => this.open(false))]);
        await this.sweeping;
        throw error;
      }
      this.advance(next);
      return next;
    });
  }

  close(): Promise<void> {
    return this.exclusively(async () => {
      this.closed = true;
      clearInterval(this.sweepTimer);
      await this.sweeping;
      this.advance(edited(this.head, [], [...this.head.relations.values()].filter(isTemporary)));
      await this.garbage.settled();
      await this.store?.close();
      this.store = undefined;
    });
  }

  private exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.turns.run("store", work);
  }

  private advance(next: Snapshot): void {
    const previous = this.head;
    this.head = next;
    this.garbage.committed(previous, next);
  }

  private async open(create: boolean): Promise<void> {
    if (this.closed) throw new SkeinError("SERVER_SHUTTING_DOWN", "The warehouse is closed");
    if (this.store) return;
    const store = await this.openStore(create);
    if (!store) return;
    const stored = await store.read().catch(async (error) => {
      await store.close();
      throw error;
    });
    this.advance(edited(stored, [...this.head.relations.values()].filter(isTemporary)));
    this.store = store;
    this.sweep();
    this.sweepTimer ??= setInterval(() => this.sweep(), SWEEP_INTERVAL_MS).unref();
  }

  private sweep(): void {
    const latest = (): Snapshot | undefined => this.store && this.head;
    this.sweeping = Promise.allSettled([this.sweeping.then(() => this.garbage.sweep(latest))]);
  }
}
