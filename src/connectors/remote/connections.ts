import pLimit, { type LimitFunction } from "p-limit";
import { reportFailure } from "../../config/background-failures.ts";
import type { Address } from "./address.ts";
import { connectionError, serverError } from "./errors.ts";

export interface Connection {
  /** False once the server or the network has ended it. */
  readonly isOpen: boolean;
  /** Asks the server to stop what it is running: it may not notice for long that the connection has gone. */
  cancel(): Promise<void>;
  /** Rejects whatever waits on it. The server rolls back. */
  close(): void;
}

const IDLE_MS = 60_000;

/** A connection pool for one server. At most `limit` are in use at a time, and idle ones are kept for a while. */
export class Connections<C extends Connection> {
  private readonly idle = new Map<C, NodeJS.Timeout>();
  private readonly working = new Set<Promise<unknown>>();
  private readonly address: Address;
  private readonly connect: (address: Address) => Promise<C>;
  private readonly limit: LimitFunction;

  constructor(address: Address, limit: number, connect: (address: Address) => Promise<C>) {
    this.address = address;
    this.limit = pLimit(limit);
    this.connect = connect;
  }

  /** An abort cancels the work on the server, until the work calls `shield`, as it must before it commits. */
  use<T>(signal: AbortSignal, work: (connection: C, shield: () => void) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      // A caller that is aborted in the queue fails at once. Its queued work then does nothing.
      const giveUp = (): void => reject(signal.reason);
      signal.throwIfAborted();
      signal.addEventListener("abort", giveUp, { once: true });
      const lent = this.limit(() => {
        signal.removeEventListener("abort", giveUp);
        signal.throwIfAborted();
        return this.lend(signal, work);
      });
      this.track(lent).then(resolve, reject);
    });
  }

  async close(): Promise<void> {
    // Whoever started the work gets its failure.
    while (this.working.size > 0) await Promise.allSettled(this.working);
    for (const connection of this.idle.keys()) this.removeIdle(connection).close();
  }

  private async lend<T>(signal: AbortSignal, work: (connection: C, shield: () => void) => Promise<T>): Promise<T> {
    let connection: C | undefined;
    const stop = (): void => {
      if (!connection) return;
      this.track(connection.cancel()).catch(
        reportFailure("cancelling a remote query", { catalog: this.address.catalog }),
      );
      connection.close();
    };
    const shield = (): void => {
      signal.throwIfAborted();
      signal.removeEventListener("abort", stop);
    };
    try {
      connection = await this.take();
      signal.throwIfAborted();
      signal.addEventListener("abort", stop, { once: true });
      const result = await work(connection, shield);
      this.addIdle(connection);
      return result;
    } catch (error) {
      connection?.close();
      throw signal.aborted ? signal.reason : serverError(this.address, error);
    } finally {
      signal.removeEventListener("abort", stop);
    }
  }

  private async take(): Promise<C> {
    for (const connection of this.idle.keys()) {
      if (this.removeIdle(connection).isOpen) return connection;
      connection.close();
    }
    return this.connect(this.address).catch((error) => Promise.reject(connectionError(this.address, error)));
  }

  private addIdle(connection: C): void {
    this.idle.set(connection, setTimeout(() => this.removeIdle(connection).close(), IDLE_MS).unref());
  }

  private removeIdle(connection: C): C {
    clearTimeout(this.idle.get(connection));
    this.idle.delete(connection);
    return connection;
  }

  private track<T>(work: Promise<T>): Promise<T> {
    this.working.add(work);
    return work.finally(() => this.working.delete(work));
  }
}

/** Metadata queries have a pool of their own, so that planning never waits behind long reads. */
export const QUESTION_CONNECTIONS = 4;
export const TRANSFER_CONNECTIONS = 8;
