import { setTimeout as sleep } from "node:timers/promises";

/** Tells background work when a kernel has nothing else to do. */
export class Activity {
  private running = 0;
  private lastEnded = performance.now();
  private idlePeriod: AbortController | undefined;

  /** Counts a statement as running, until the returned function is called. */
  begin(): () => void {
    this.running++;
    this.idlePeriod?.abort();
    this.idlePeriod = undefined;
    return () => {
      this.running--;
      this.lastEnded = performance.now();
    };
  }

  /** Waits until nothing has run for that long, and gives a signal that aborts as soon as something does. */
  async waitUntilIdle(milliseconds: number, signal: AbortSignal): Promise<AbortSignal> {
    while (this.running > 0 || performance.now() - this.lastEnded < milliseconds) {
      await sleep(milliseconds / 4, undefined, { signal, ref: false });
    }
    this.idlePeriod ??= new AbortController();
    return this.idlePeriod.signal;
  }
}
