import { randomUUID } from "node:crypto";
import type { StatementContext } from "../../spi/connector.ts";
import { COMPACTION } from "../../spi/history.ts";
import { present, SkeinError } from "../../types/errors.ts";
import { TransactionGate } from "../compaction/transaction-gate.ts";
import { countingRemovals } from "../materialized-views/freshness.ts";
import type { StoredRelation, StoredTable, WarehouseSnapshot } from "../model.ts";
import type { Change } from "./changes.ts";
import type { CommitLog } from "./commit-log.ts";
import { Committer } from "./committer.ts";
import { dropRelations } from "./dependencies.ts";
import type { Claim } from "./garbage-collector.ts";
import { isTemporary } from "./names.ts";
import { asOperation } from "./notes.ts";
import { replay } from "./undecided.ts";

/** What the warehouse remembers of a running statement. */
export interface StatementState {
  snapshot?: Promise<WarehouseSnapshot>;
  /** The versions of tables that its handles stand for. */
  readonly tables: StoredTable[];
  /** Its commit conflicted, so its retry takes the table's lock. */
  conflicted: boolean;
  /** Each releases a snapshot that it has taken. */
  readonly releases: (() => void)[];
}

interface Transaction {
  start: WarehouseSnapshot;
  /** Where it began, with its own changes applied. */
  snapshot: WarehouseSnapshot;
  readonly changes: Change[];
  readonly claims: Claim[];
  /** The changes that a rollback to a savepoint keeps, each with its test of whether it still applies. */
  readonly lasting: Map<Change, (snapshot: WarehouseSnapshot) => boolean>;
  release: () => void;
  leave(): void;
}

/** Gives each statement and each transaction one snapshot, and takes their changes. */
export class Sessions {
  readonly commitLog: CommitLog;
  readonly gate = new TransactionGate();
  private readonly committer: Committer;
  private readonly statements = new Map<string, StatementState>();
  private readonly transactions = new Map<string, Promise<Transaction>>();
  /** The transactions that must keep their snapshot: they have read a lasting table's rows, or set a savepoint. */
  private readonly fixed = new Set<string>();

  constructor(commitLog: CommitLog) {
    this.commitLog = commitLog;
    this.committer = new Committer(commitLog);
  }

  get hasOpenTransactions(): boolean {
    return this.transactions.size > 0;
  }

  statement({ queryId, signal }: StatementContext): StatementState {
    signal.throwIfAborted();
    let statement = this.statements.get(queryId);
    if (!statement) {
      statement = { tables: [], conflicted: false, releases: [] };
      this.statements.set(queryId, statement);
      signal.addEventListener("abort", () => this.statements.delete(queryId), { once: true });
    }
    return statement;
  }

  /** A number that stands for this version of a table until the statement ends. */
  registerTable(context: StatementContext, table: StoredTable): number {
    const { tables } = this.statement(context);
    const known = tables.indexOf(table);
    return known >= 0 ? known : tables.push(table) - 1;
  }

  tableOfHandle(context: StatementContext, version: number): StoredTable {
    const table = present(this.statement(context).tables[version], "the table of a handle");
    if (!isTemporary(table)) this.fix(context.transactionId);
    return table;
  }

  snapshot(context: StatementContext): Promise<WarehouseSnapshot> {
    const statement = this.statement(context);
    statement.snapshot ??= this.takeSnapshot(context, statement);
    return statement.snapshot;
  }

  /** The statement's next read takes a new snapshot. */
  refresh({ queryId }: StatementContext): void {
    const statement = this.statements.get(queryId);
    if (statement) statement.snapshot = undefined;
  }

  latestSnapshot(context: StatementContext): Promise<WarehouseSnapshot> {
    this.refresh(context);
    return this.snapshot(context);
  }

  /** Commits the change, or adds it to the statement's transaction. On success, the caller must not release the claim. */
  apply(context: StatementContext, change: Change, claim?: Claim): Promise<void> {
    const counted = context.operation === COMPACTION ? change : countingRemovals(change, context.operation);
    return this.add(context, asOperation(counted, context.operation), claim);
  }

  /** For a statement that has done reading: its snapshots no longer keep any file. */
  unpin(context: StatementContext): void {
    this.refresh(context);
    for (const release of this.statement(context).releases.splice(0)) release();
  }

  private async add(context: StatementContext, change: Change, claim?: Claim): Promise<void> {
    context.signal.throwIfAborted();
    this.refresh(context);
    const claims = claim ? [claim] : [];
    if (context.transactionId === undefined)
      return this.releaseAll(claims, await this.committer.commit([change], claims, context.operation === "INSERT"));
    const transaction = await this.transactionOf(context);
    transaction.snapshot = change(transaction.snapshot);
    transaction.changes.push(change);
    transaction.claims.push(...claims);
  }

  /** As `apply` in a transaction. A rollback to a savepoint keeps the change if `applies` holds after it. */
  async applyLasting(
    context: StatementContext,
    change: Change,
    applies: (snapshot: WarehouseSnapshot) => boolean,
  ): Promise<void> {
    await this.add(context, change);
    (await this.transactionOf(context)).lasting.set(change, applies);
  }

  /**
   * Adds the checks of locks that the transaction has just taken. If it has read no rows yet, it first moves to the latest
   * snapshot, and so sees what it has waited for. Otherwise it fails now if it could not commit.
   */
  async guard(context: StatementContext, checksFor: (seen: WarehouseSnapshot) => Change[]): Promise<void> {
    await this.snapshot(context);
    const transaction = await this.transactionOf(context);
    const latest = await this.commitLog.pin();
    let { release } = latest;
    try {
      if (!this.fixed.has(present(context.transactionId))) {
        transaction.snapshot = await replay(transaction.changes, latest.snapshot);
        transaction.start = latest.snapshot;
        release = transaction.release;
        transaction.release = latest.release;
      }
      for (const check of checksFor(transaction.snapshot)) await this.apply(context, check);
      if (transaction.start !== latest.snapshot) await replay(transaction.changes, latest.snapshot);
    } finally {
      release();
    }
  }

  async savepoint(id: string): Promise<() => Promise<void>> {
    // A transaction is opened by its first read, which may come after the savepoint.
    this.fix(id);
    const { snapshot, changes = [], claims = [] } = (await this.transactions.get(id)) ?? {};
    const changeCount = changes.length;
    const claimCount = claims.length;
    return async () => {
      const transaction = await this.transactions.get(id);
      if (!transaction) return;
      transaction.snapshot = snapshot ?? transaction.start;
      for (const change of transaction.changes.splice(changeCount)) {
        if (!transaction.lasting.get(change)?.(transaction.snapshot)) continue;
        transaction.snapshot = change(transaction.snapshot);
        transaction.changes.push(change);
      }
      await this.releaseAll(transaction.claims.splice(claimCount), undefined);
    };
  }

  /** Runs a statement's steps in a transaction that no client sees. */
  async inOwnTransaction<T>(context: StatementContext, work: (context: StatementContext) => Promise<T>): Promise<T> {
    const inner = { ...context, transactionId: randomUUID() };
    this.refresh(context);
    try {
      await this.snapshot(inner);
      const result = await work(inner);
      await this.endTransaction(inner.transactionId, "commit");
      return result;
    } finally {
      await this.endTransaction(inner.transactionId, "rollback");
      this.refresh(context);
    }
  }

  async endTransaction(id: string, outcome: "commit" | "rollback"): Promise<void> {
    const opening = this.transactions.get(id);
    this.transactions.delete(id);
    this.fixed.delete(id);
    // One that could not open the warehouse has nothing to end.
    const transaction = await opening?.catch(() => undefined);
    if (!transaction) return;
    const { changes, claims, release } = transaction;
    const isEnding = (relation: StoredRelation): boolean => relation.kind === "table" && relation.endsWith === id;
    if (changes.length > 0 && [...transaction.snapshot.relations.values()].some(isEnding)) {
      changes.push((snapshot) => dropRelations(snapshot, [...snapshot.relations.values()].filter(isEnding)));
    }
    let committed: WarehouseSnapshot | undefined;
    try {
      if (outcome === "commit" && changes.length > 0) committed = await this.committer.commit(changes, claims);
    } finally {
      transaction.leave();
      await this.releaseAll(claims, committed);
      release();
    }
  }

  async close(): Promise<void> {
    for (const id of this.transactions.keys()) await this.endTransaction(id, "rollback");
    await this.commitLog.close();
  }

  private async releaseAll(claims: readonly Claim[], committed: WarehouseSnapshot | undefined): Promise<void> {
    for (const claim of claims) await this.commitLog.garbage.release(claim, committed);
  }

  private fix(id: string | undefined): void {
    if (id !== undefined && this.transactions.has(id)) this.fixed.add(id);
  }

  private async transactionOf({ transactionId = "" }: StatementContext): Promise<Transaction> {
    const transaction = await this.transactions.get(transactionId);
    if (transaction && this.transactions.has(transactionId)) return transaction;
    throw new SkeinError("UNKNOWN_TRANSACTION", "The transaction ended while this statement was running");
  }

  private async takeSnapshot(
    { transactionId, signal }: StatementContext,
    { releases }: StatementState,
  ): Promise<WarehouseSnapshot> {
    if (transactionId !== undefined) {
      const opening: Promise<Transaction> =
        this.transactions.get(transactionId) ??
        this.gate.enter(async () => {
          const pin = await this.commitLog.pin();
          return { ...pin, start: pin.snapshot, changes: [], claims: [], lasting: new Map() };
        });
      this.transactions.set(transactionId, opening);
      return (await opening).snapshot;
    }
    const { snapshot, release } = await this.commitLog.pin();
    releases.push(release);
    if (signal.aborted) release();
    else signal.addEventListener("abort", release, { once: true });
    return snapshot;
  }
}
