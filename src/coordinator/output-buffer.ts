/** The producer waits once this many characters are unread. */
const CAPACITY = 2 * 2 ** 20;

/** Holds the rows between the last stage and the client, so that a slow client slows the query and nothing piles up. */
export class OutputBuffer {
  private batches: (readonly string[])[] = [];
  private size = 0;
  private closed = false;
  private dropping = false;
  private readonly waiters = new Set<() => void>();

  /** No more rows will be added, and all have been taken. */
  get drained(): boolean {
    return this.closed && this.batches.length === 0;
  }

  /** Resolves when there is room for more. */
  async add(rows: readonly string[]): Promise<void> {
    if (this.dropping || rows.length === 0) return;
    this.batches.push(rows);
    for (const row of rows) this.size += row.length;
    this.wake();
    while (this.size >= CAPACITY) await this.change();
  }

  /** All the rows that are there, after waiting for the first for at most `waitMs`. */
  async take(waitMs: number): Promise<string[]> {
    if (this.batches.length === 0 && !this.closed && waitMs > 0) await this.change(waitMs);
    const rows = this.batches.flat();
    [this.batches, this.size] = [[], 0];
    if (rows.length > 0) this.wake();
    return rows;
  }

  close(): void {
    this.closed = true;
    this.wake();
  }

  /** Throws away the rows that are here, and any that are still to come. */
  drop(): void {
    [this.batches, this.size, this.dropping] = [[], 0, true];
    this.wake();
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
