import { Mutex } from "async-mutex";
import { unlessAborted } from "../../config/abort.ts";

/** A mutex for each table name, kept only while it is held or awaited. */
export class TableLocks {
  private readonly mutexes = new Map<string, Mutex>();

  isLocked(key: string): boolean {
    return this.mutexes.has(key);
  }

  /** Resolves with the function that releases the lock. Waiters get it in the order they came. */
  async acquire(key: string, signal: AbortSignal): Promise<() => void> {
    signal.throwIfAborted();
    const mutex = this.mutexes.get(key) ?? new Mutex();
    this.mutexes.set(key, mutex);
    const acquired = mutex.acquire().then((release) => (): void => {
      release();
      if (!mutex.isLocked() && this.mutexes.get(key) === mutex) this.mutexes.delete(key);
    });
    try {
      return await unlessAborted(acquired, signal);
    } catch (error) {
      // A waiter cannot leave the mutex's queue, so it passes the lock on as soon as it gets it.
      void acquired.then((release) => release());
      throw error;
    }
  }
}
