import { ProtocolError } from "../../client/headers.ts";
import { abandonedError } from "../../coordinator/query.ts";
import type { PageResponse, ResultPages } from "./result-pages.ts";

interface Entry {
  readonly pages: ResultPages;
  readonly timer: NodeJS.Timeout;
  waitingRequests: number;
}

/** Ended results are kept so that their last page can be asked for again, until together they weigh this much. */
const ENDED_BUDGET = 32 * 2 ** 20;
/** A guess at what an ended result holds besides its text. */
const ENTRY_WEIGHT = 8 * 2 ** 10;

/** The results that clients may still ask for, by their secret key. A query whose client goes quiet is cancelled. */
export class OpenResults {
  private readonly entries = new Map<string, Entry>();
  /** Weights by key, oldest first. */
  private readonly ended = new Map<string, number>();
  private endedWeight = 0;
  private readonly timeoutMs: number;

  constructor(timeoutMs: number) {
    this.timeoutMs = timeoutMs;
  }

  add(key: string, pages: ResultPages): ResultPages {
    const timer = setTimeout(() => this.expire(key), this.timeoutMs).unref();
    this.entries.set(key, { pages, timer, waitingRequests: 0 });
    return pages;
  }

  find(key: string): ResultPages | undefined {
    return this.entries.get(key)?.pages;
  }

  /** Notes that the client is still there. */
  touch(key: string): Entry {
    const entry = this.entries.get(key);
    if (!entry) throw new ProtocolError(404, "No such result: the query is unknown, or its client was away too long");
    entry.timer.refresh();
    return entry;
  }

  async page(key: string, number: number): Promise<PageResponse> {
    const entry = this.touch(key);
    entry.waitingRequests++;
    try {
      const page = await entry.pages.page(number);
      if (page.last) this.markEnded(key, page.body.length + entry.pages.query.characters);
      return page;
    } finally {
      entry.waitingRequests--;
      entry.timer.refresh();
    }
  }

  cancel(key: string): void {
    const query = this.entries.get(key)?.pages.query;
    if (!query || this.ended.has(key)) return;
    // Cancelling drops the unread rows, and what is left of a finished query's result must not pass for the whole.
    if (query.state === "FINISHED") this.remove(key);
    query.cancel();
  }

  close(): void {
    for (const key of this.entries.keys()) this.remove(key);
  }

  private expire(key: string): void {
    const entry = this.entries.get(key);
    if (!entry || entry.waitingRequests > 0) return;
    entry.pages.query.cancel(abandonedError(this.timeoutMs));
    this.remove(key);
  }

  private markEnded(key: string, characters: number): void {
    if (this.ended.has(key)) return;
    for (const oldest of this.ended.keys()) {
      if (this.endedWeight <= ENDED_BUDGET) break;
      this.remove(oldest);
    }
    this.ended.set(key, characters + ENTRY_WEIGHT);
    this.endedWeight += characters + ENTRY_WEIGHT;
  }

  private remove(key: string): void {
    clearTimeout(this.entries.get(key)?.timer);
    this.entries.delete(key);
    this.endedWeight -= this.ended.get(key) ?? 0;
    this.ended.delete(key);
  }
}
