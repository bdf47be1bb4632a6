import { Mutex } from "async-mutex";
import { reportFailure } from "../config/background-failures.ts";

const DELAY_MS = 1000;

/** Saves a history in batches, one at a time, so that no statement waits for the disk. */
export class DelayedSave {
  private readonly write: () => Promise<void>;
  private readonly mutex = new Mutex();
  private timer: NodeJS.Timeout | undefined;

  constructor(write: () => Promise<void>) {
    this.write = write;
  }

  schedule(): void {
    this.timer ??= setTimeout(() => this.flush(), DELAY_MS).unref();
  }

  /** Never rejects: a failure is logged, and fails no statement. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    this.timer = undefined;
    return this.mutex.runExclusive(this.write).catch(reportFailure("saving the query history"));
  }
}
