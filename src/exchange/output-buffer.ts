import type { ResultSpool, SpooledRows } from "./result-spool.ts";
import { type RowBatch, sizeOf } from "./row-batches.ts";

/** The buffer is full once this many characters are unread in memory. */
const CAPACITY = 2 * 2 ** 20;

/** Holds the rows between the last stage and the client. */
export class OutputBuffer {
  /** These come before the rows in memory. */
  private readonly spooled: SpooledRows[] = [];
  private batches: RowBatch[] = [];
  private size = 0;
  private closed = false;
  private dropping = false;
  private held = false;
  private readonly waiters = new Set<() => void>();

  /** No more rows will be added, and all have been taken. */
  get drained(): boolean {
    return this.closed && this.batches.length === 0 && !this.hasSpooled;
  }

  get isFull(): boolean {
    return this.size >= CAPACITY;
  }

  get hasSpooled(): boolean {
    return this.spooled.length > 0;
  }

  /** Nothing can be taken until it is closed. */
  get isHeld(): boolean {
    return this.held && !this.closed;
  }

  /** Starts again without rows, and holds those that follow. */
  hold(): void {
    this.held = true;
    this.clear();
  }

  add(rows: RowBatch): void {
    if (this.dropping || (Array.isArray(rows) && rows.length === 0)) return;
    this.batches.push(rows);
    this.size += sizeOf(rows);
    this.wake();
  }

  async waitForRoom(waitMs?: number): Promise<void> {
    if (waitMs === undefined) while (this.isFull) await this.change();
    else if (this.isFull) await this.change(waitMs);
  }

  /** Makes room by moving the rows in memory to disk. */
  moveTo(spool: ResultSpool): Promise<void> {
    const rows = spool.add(this.takeFromMemory());
    this.spooled.push(rows);
    return rows.written;
  }

  /** The next rows, after waiting for the first for at most `waitMs`. */
  async take(waitMs: number): Promise<RowBatch[]> {
    const isEmpty = this.batches.length === 0 && !this.hasSpooled && !this.closed;
    if ((isEmpty || this.isHeld) && waitMs > 0) await this.change(waitMs);
    if (this.isHeld) return [];
    const [oldest] = this.spooled;
    if (!oldest) return this.takeFromMemory();
    try {
      const rows = await oldest.read();
      if (this.dropping) return [];
      this.spooled.shift()?.remove();
      return rows;
    } catch (error) {
      if (this.dropping) return [];
      throw error;
    }
  }

  close(): void {
    this.closed = true;
    this.wake();
  }

  /** Throws away the rows that are here, and any that are still to come. */
  drop(): void {
    this.dropping = true;
    this.clear();
  }

  private clear(): void {
    for (const rows of this.spooled.splice(0)) rows.remove();
    this.takeFromMemory();
  }

  private takeFromMemory(): RowBatch[] {
    const rows = this.batches;
    this.batches = [];
    this.size = 0;
    if (rows.length > 0) this.wake();
    return rows;
  }

  private change(waitMs?: number): Promise<void> {
    return new Promise((resolve) => {
      const waiter = (): void => {
        clearTimeout(timer);
        this.waiters.delete(waiter);
        resolve();
      };
      const timer = waitMs === undefined ? undefined : setTimeout(waiter, waitMs);
      this.waiters.add(waiter);
    });
  }

  private wake(): void {
    for (const waiter of [...this.waiters]) waiter();
  }
}
