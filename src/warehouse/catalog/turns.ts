/** Lets callers with the same key go one at a time, in the order they came. */
export class Turns {
  private readonly lastInLine = new Map<string, Promise<unknown>>();

  isTaken(key: string): boolean {
    return this.lastInLine.has(key);
  }

  /** Resolves with the function that ends the turn. */
  async take(key: string, signal?: AbortSignal): Promise<() => void> {
    signal?.throwIfAborted();
    const earlier = this.lastInLine.get(key);
    let finish = (): void => {};
    const mine = Promise.all([earlier, new Promise<void>((resolve) => (finish = resolve))]);
    this.lastInLine.set(key, mine);
    void mine.then(() => this.lastInLine.get(key) === mine && this.lastInLine.delete(key));
    signal?.addEventListener("abort", finish, { once: true });
    await Promise.race([earlier, new Promise((resolve) => signal?.addEventListener("abort", resolve, { once: true }))]);
    signal?.removeEventListener("abort", finish);
    signal?.throwIfAborted();
    return finish;
  }

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const finish = await this.take(key);
    return work().finally(finish);
  }
}
