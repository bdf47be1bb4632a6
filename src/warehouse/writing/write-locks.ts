import type { StatementContext } from "../../spi/connector.ts";
import type { TableName } from "../../spi/writes.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { CommitLog } from "../catalog/commit-log.ts";
import { displayName } from "../catalog/names.ts";
import { nameKey } from "../model.ts";
import { lockWait, TableLocks } from "./table-locks.ts";

/** How long a transaction waits for a lock that it takes out of order. */
const DEADLOCK_TIMEOUT_MS = 3000;

/** The holder of a table's lock takes this one too, for other coordinators to see that inserts must wait. */
const insertsKey = (name: TableName): string => `${nameKey(name)} inserts`;

/** The locks that statements and transactions hold on tables' names, among all coordinators. */
export class WriteLocks {
  private readonly commitLog: CommitLog;
  private readonly locks = new TableLocks();
  /** By transaction and by table, what releases each lock. */
  private readonly held = new Map<string, Map<string, () => void>>();
  /** Tables whose plain inserts wait too, or else the holder could conflict with them forever. Each has what ends that. */
  private readonly closed = new Map<string, () => void>();

  constructor(commitLog: CommitLog) {
    this.commitLog = commitLog;
  }

  isLocked(name: TableName): boolean {
    return this.locks.isLocked(nameKey(name));
  }

  stopsInserts(name: TableName): boolean {
    return this.closed.has(nameKey(name));
  }

  /** Whether another coordinator does. */
  peerStopsInserts(name: TableName): Promise<boolean> {
    return this.commitLog.isLockedByPeer(insertsKey(name));
  }

  /** Resolves with the function that releases it. A transaction's write takes none, since its snapshot is fixed anyway. */
  async forStatement(context: StatementContext, name: TableName, stopsInserts: boolean): Promise<() => void> {
    if (context.transactionId !== undefined) return () => {};
    const release = await this.acquire(context, name);
    try {
      if (stopsInserts) await this.stopInserts(context, name);
      return release;
    } catch (error) {
      release();
      throw error;
    }
  }

  /** They are held until `endTransaction`. */
  async forTransaction(context: StatementContext, names: readonly TableName[], stopsInserts: boolean): Promise<void> {
    const id = present(context.transactionId);
    const held = this.held.get(id) ?? new Map<string, () => void>();
    this.held.set(id, held);
    for (const name of names.toSorted((a, b) => (nameKey(a) < nameKey(b) ? -1 : 1))) {
      const key = nameKey(name);
      if (!held.has(key)) {
        const isInOrder = [...held.keys()].every((other) => other < key);
        held.set(key, await (isInOrder ? this.acquire(context, name) : this.acquireSoon(context, name)));
      }
      if (stopsInserts) await this.stopInserts(context, name);
    }
  }

  endTransaction(id: string): void {
    for (const release of this.held.get(id)?.values() ?? []) release();
    this.held.delete(id);
  }

  private async stopInserts({ signal }: StatementContext, name: TableName): Promise<void> {
    const key = nameKey(name);
    if (!this.closed.has(key)) this.closed.set(key, await this.commitLog.acquirePeerLock(insertsKey(name), signal));
    await this.commitLog.waitForCommits();
  }

  /** Every deadlock has a waiter that is out of the names' order, so it ends with that one's time. */
  private async acquireSoon(context: StatementContext, name: TableName): Promise<() => void> {
    const timeout = new AbortController();
    const reason = `Deadlock is possible: table ${displayName(name)} stays locked, and this transaction holds other locks`;
    const timer = setTimeout(() => timeout.abort(new SkeinError("TRANSACTION_CONFLICT", reason)), DEADLOCK_TIMEOUT_MS);
    try {
      return await this.acquire({ ...context, signal: AbortSignal.any([context.signal, timeout.signal]) }, name);
    } finally {
      clearTimeout(timer);
    }
  }

  private async acquire(context: StatementContext, name: TableName): Promise<() => void> {
    const key = nameKey(name);
    const { signal, stop } = lockWait(context, name);
    let releaseLocal: (() => void) | undefined;
    try {
      releaseLocal = await this.locks.acquire(key, signal);
      const releasePeers = await this.commitLog.acquirePeerLock(key, signal);
      return () => {
        this.closed.get(key)?.();
        this.closed.delete(key);
        releasePeers();
        releaseLocal?.();
      };
    } catch (error) {
      releaseLocal?.();
      throw error;
    } finally {
      stop();
    }
  }
}
