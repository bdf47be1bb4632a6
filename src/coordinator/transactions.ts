import { randomUUID } from "node:crypto";
import type { TableName } from "../analyzer/names.ts";
import { reportFailure } from "../config/background-failures.ts";
import type { Session } from "../config/session.ts";
import { formatDuration } from "../config/units.ts";
import type { Catalogs } from "../spi/catalog.ts";
import type { TableManager } from "../spi/table-manager.ts";
import { present, SkeinError } from "../types/errors.ts";
import type { Query } from "./query.ts";
import { isReadOnly, timeoutOf } from "./stored-settings.ts";

/** As in Trino. An open transaction keeps its snapshot's files from being removed. */
const DEFAULT_IDLE_MS = 5 * 60_000;

interface Savepoint {
  readonly name: string;
  readonly catalog: string | undefined;
  /** The statements that were under way, such as cursors. They have seen nothing that came later. */
  readonly running: ReadonlySet<Query>;
  readonly undos: readonly (() => Promise<void>)[];
}

interface Transaction {
  readonly id: string;
  readonly owner: Session;
  /** Milliseconds since 1970. */
  readonly startedAt: number;
  readonly readOnly: boolean;
  /** Its statements that are under way, and when each will have stopped. */
  readonly running: Map<Query, Promise<unknown>>;
  readonly writers: WeakSet<Query>;
  /** The one catalog that it writes to. */
  catalog?: string;
  /** The tables that may be due for compaction once it has committed. */
  readonly written: Map<string, TableName>;
  readonly savepoints: Savepoint[];
  failed: boolean;
  idleMs: number;
  idleTimer?: NodeJS.Timeout;
}

function positionOf(savepoints: readonly Savepoint[], name: string): number {
  const position = savepoints.findLastIndex((savepoint) => savepoint.name === name);
  if (position < 0) throw new SkeinError("NOT_FOUND", `Savepoint '${name}' does not exist`);
  return position;
}

/** The transactions that clients have open. What each has read and written is kept by its connector. */
export class Transactions {
  private readonly catalogs: Catalogs;
  private readonly idleMs: number;
  private readonly open = new Map<string, Transaction>();

  constructor(catalogs: Catalogs, idleMs = DEFAULT_IDLE_MS) {
    this.idleMs = idleMs;
    this.catalogs = catalogs;
  }

  start(owner: Session, readOnly: boolean): string {
    const transaction: Transaction = {
      id: randomUUID(),
      owner,
      startedAt: Date.now(),
      readOnly,
      running: new Map(),
      writers: new WeakSet(),
      written: new Map(),
      savepoints: [],
      failed: false,
      idleMs: this.idleLimitOf(owner),
    };
    this.open.set(transaction.id, transaction);
    this.expireWhenIdle(transaction);
    return transaction.id;
  }

  /** Runs a statement. If it fails, its transaction can only be rolled back. */
  runInTransaction(query: Query, work: () => Promise<void>): Promise<void> {
    const transaction = this.find(query.session);
    if (!transaction) return work();
    clearTimeout(transaction.idleTimer);
    transaction.idleTimer = undefined;
    // Its rows may be read long after it has ended.
    query.onTake = () => this.keepAlive(query.session);
    const outcome = work().catch((error) => {
      // A client may stop reading a result that it has seen enough of.
      const wasClosed = query.signal.reason?.errorName === "USER_CANCELED" && !transaction.writers.has(query);
      // A cursor runs ahead of its client, who hears of a failure only by fetching that far.
      transaction.failed ||= !wasClosed && !query.isCursor;
      throw error;
    });
    transaction.running.set(query, Promise.allSettled([outcome]));
    return outcome.finally(() => {
      transaction.running.delete(query);
      this.expireWhenIdle(transaction);
    });
  }

  startTimeOf(session: Session): number | undefined {
    return this.find(session)?.startedAt;
  }

  keepAlive(session: Session): void {
    const transaction = this.find(session);
    if (!transaction) return;
    clearTimeout(transaction.idleTimer);
    transaction.idleMs = this.idleLimitOf(session);
    this.expireWhenIdle(transaction);
  }

  /** For every statement that does not end its transaction. */
  requireUsable(session: Session): void {
    if (session.transactionId === undefined) return;
    if (this.require(session).failed) {
      throw new SkeinError("TRANSACTION_ALREADY_ABORTED", "The transaction has failed. End it with ROLLBACK");
    }
  }

  /** Refuses a write that the query's transaction could not commit or undo as one with its others. */
  admitWrite(query: Query, catalog: string, isTemporary = false): void {
    const transaction = this.find(query.session);
    if (!isTemporary && (transaction?.readOnly || isReadOnly(query.session))) {
      throw new SkeinError("READ_ONLY_VIOLATION", "The transaction is read-only");
    }
    if (!transaction) return;
    if (!this.catalogs.get(catalog)?.manager) {
      throw new SkeinError("NOT_SUPPORTED", `Catalog '${catalog}' cannot be written to within a transaction`);
    }
    transaction.catalog ??= catalog;
    if (transaction.catalog !== catalog) {
      throw new SkeinError("NOT_SUPPORTED", `This transaction can write only to catalog '${transaction.catalog}'`);
    }
    transaction.writers.add(query);
  }

  noteWritten(session: Session, { catalog, schema, name }: TableName): void {
    this.find(session)?.written.set(JSON.stringify([schema, name]), { catalog, schema, name });
  }

  /** Resolves with the tables that it wrote to. Whether or not it succeeds, the transaction is over. */
  async commit(query: Query): Promise<TableName[]> {
    const transaction = this.require(query.session);
    await this.end(transaction, "commit", query);
    if (!transaction.failed) return [...transaction.written.values()];
    throw new SkeinError("TRANSACTION_ALREADY_ABORTED", "The transaction had failed, and has been rolled back");
  }

  async rollBack(query: Query): Promise<void> {
    const transaction = this.find(query.session);
    if (transaction) await this.end(transaction, "rollback", query);
  }

  async savepoint(query: Query, name: string): Promise<void> {
    const transaction = this.require(query.session);
    const undos = await Promise.all(this.managers().map((manager) => manager.savepoint(transaction.id)));
    transaction.savepoints.push({
      name,
      catalog: transaction.catalog,
      running: new Set(transaction.running.keys()),
      undos,
    });
  }

  release(query: Query, name: string): void {
    const { savepoints } = this.require(query.session);
    savepoints.length = positionOf(savepoints, name);
  }

  async rollBackTo(query: Query, name: string): Promise<void> {
    const transaction = this.require(query.session);
    const { savepoints } = transaction;
    savepoints.length = positionOf(savepoints, name) + 1;
    const { catalog, running, undos } = present(savepoints.at(-1));
    const later = [...transaction.running].filter(([other]) => other !== query && !running.has(other));
    for (const [other] of later) other.cancel(new SkeinError("USER_CANCELED", "The query's savepoint was rolled back"));
    await Promise.all(later.map(([, stopped]) => stopped));
    await Promise.all(undos.map((undo) => undo()));
    transaction.catalog = catalog;
    transaction.failed = false;
  }

  /** Rolls back what the connection left open, and drops its TEMP tables. */
  async endConnection(connectionId: string): Promise<void> {
    for (const transaction of this.open.values()) {
      if (transaction.owner.connectionId === connectionId) await this.end(transaction, "rollback");
    }
    for (const manager of this.managers()) await manager.endConnection(connectionId);
  }

  private find({ transactionId, user }: Session): Transaction | undefined {
    const transaction = transactionId === undefined ? undefined : this.open.get(transactionId);
    return transaction?.owner.user === user ? transaction : undefined;
  }

  private require(session: Session): Transaction {
    const transaction = this.find(session);
    if (!transaction) throw this.notOpen(session);
    return transaction;
  }

  private managers(): TableManager[] {
    return [...this.catalogs.values()].flatMap(({ manager }) => manager ?? []);
  }

  /** Its statements still read its snapshot, so all but `asker` are stopped first. */
  private async end(transaction: Transaction, outcome: "commit" | "rollback", asker?: Query): Promise<void> {
    this.open.delete(transaction.id);
    clearTimeout(transaction.idleTimer);
    if (asker) transaction.running.delete(asker);
    for (const query of transaction.running.keys()) {
      query.cancel(new SkeinError("USER_CANCELED", "The query's transaction has ended"));
    }
    await Promise.all(transaction.running.values());
    const decided = transaction.failed ? "rollback" : outcome;
    await Promise.all(this.managers().map((manager) => manager.endTransaction(transaction.id, decided)));
  }

  private idleLimitOf(session: Session): number {
    return Math.min(this.idleMs, timeoutOf(session, "idle_in_transaction_session_timeout") ?? Infinity);
  }

  private expireWhenIdle(transaction: Transaction): void {
    if (transaction.running.size > 0 || !this.open.has(transaction.id)) return;
    const expire = (): unknown => this.end(transaction, "rollback").catch(reportFailure("ending an idle transaction"));
    transaction.idleTimer = setTimeout(expire, transaction.idleMs).unref();
  }

  /** A connection does not outlast the server, so its transaction can only have been idle. */
  private notOpen(session: Session): SkeinError {
    const limit = this.idleLimitOf(session);
    const setting = limit < this.idleMs ? "idle_in_transaction_session_timeout" : "transaction.idle-timeout";
    const idle = `idle for ${formatDuration(limit)} (${setting})`;
    const reason =
      session.connectionId === undefined
        ? `The transaction is not open. One is rolled back when the server restarts, and when it has been ${idle}`
        : `The transaction was rolled back, because it had been ${idle}`;
    return new SkeinError("UNKNOWN_TRANSACTION", reason);
  }
}
