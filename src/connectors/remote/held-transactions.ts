import { once } from "node:events";
import { Mutex } from "async-mutex";
import { reportFailure } from "../../config/background-failures.ts";
import type { Address } from "./address.ts";
import { type Connection, Connections } from "./connections.ts";
import { serverError } from "./errors.ts";

type SqlConnection = Connection & { query(sql: string): Promise<unknown> };

export interface TransactionPlan<C> {
  /** Identifies the transaction, and ends it. */
  readonly lifetime: AbortSignal;
  /** It ends sooner, after this many calls, so that its locks do not wait for a slow client. */
  readonly calls?: number;
  begin(connection: C): Promise<unknown>;
}

interface HeldTransaction<C> {
  readonly mutex: Mutex;
  readonly finished: AbortController;
  /** Rejects once anything has failed, since the transaction is then gone. */
  connection: Promise<C>;
  calls: number;
}

/** Read-only transactions that outlast a call. */
export class HeldTransactions<C extends SqlConnection> {
  private readonly held = new WeakMap<AbortSignal, HeldTransaction<C>>();
  private readonly connections: Connections<C>;
  private readonly address: Address;

  constructor(address: Address, connect: (address: Address) => Promise<C>) {
    this.address = address;
    // Admission bounds their number. With a limit here, queries of two catalogs could each hold what the other awaits.
    this.connections = new Connections(address, Infinity, connect);
  }

  /** Calls run one at a time. The first starts the transaction. */
  async use<T>(plan: TransactionPlan<C>, work: (connection: C) => Promise<T>): Promise<T> {
    const { lifetime } = plan;
    lifetime.throwIfAborted();
    const held = this.held.get(lifetime) ?? this.hold(plan);
    this.held.set(lifetime, held);
    return held.mutex.runExclusive(async () => {
      const connection = await held.connection;
      lifetime.throwIfAborted();
      held.finished.signal.throwIfAborted();
      try {
        const result = await work(connection);
        if (++held.calls === plan.calls) held.finished.abort(new Error("The transaction has had all of its calls"));
        return result;
      } catch (error) {
        // A result may be half read.
        connection.close();
        held.connection = Promise.reject(lifetime.aborted ? lifetime.reason : serverError(this.address, error));
        return held.connection as Promise<never>;
      }
    });
  }

  close(): Promise<void> {
    return this.connections.close();
  }

  private hold({ lifetime, begin }: TransactionPlan<C>): HeldTransaction<C> {
    const mutex = new Mutex();
    const finished = new AbortController();
    // Every lifetime ends in an abort. Only if that interrupts a call is there anything to cancel.
    const interruption = new AbortController();
    const ended = Promise.race([
      once(lifetime, "abort").then(() => mutex.isLocked() && interruption.abort(lifetime.reason)),
      once(finished.signal, "abort"),
    ]);
    const keepOpen = async (connection: C, give: (connection: C) => void): Promise<void> => {
      await begin(connection);
      give(connection);
      await ended;
      if (!connection.isOpen) return;
      await connection.query("ROLLBACK").catch((error) => {
        connection.close();
        return reportFailure("ending a remote transaction", { catalog: this.address.catalog })(error);
      });
    };
    const connection = new Promise<C>((resolve, reject) => {
      this.connections.use(interruption.signal, (open) => keepOpen(open, resolve)).catch(reject);
    });
    return { mutex, finished, connection, calls: 0 };
  }
}
