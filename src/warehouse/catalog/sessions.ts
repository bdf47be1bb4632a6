import type { StatementContext } from "../../spi/connector.ts";
import { present, SkeinError } from "../../types/errors.ts";
import type { Snapshot, Table } from "../model.ts";
import type { Change } from "./changes.ts";
import type { Claim } from "./garbage.ts";
import type { History } from "./history.ts";

/** What the warehouse remembers of a running statement. */
export interface Statement {
  snapshot?: Promise<Snapshot>;
  /** The versions of tables that its handles stand for. */
  readonly tables: Table[];
  /** It has lost a race, and will wait its turn when it starts over. */
  conflicted: boolean;
}

interface Transaction {
  /** Where it began, with its own changes applied. */
  snapshot: Snapshot;
  readonly changes: Change[];
  readonly claims: Claim[];
  readonly release: () => void;
}

/** Gives each statement and each transaction one snapshot, and takes their changes. */
export class Sessions {
  readonly history: History;
  private readonly statements = new Map<string, Statement>();
  private readonly transactions = new Map<string, Promise<Transaction>>();

  constructor(history: History) {
    this.history = history;
  }

  get hasOpenTransactions(): boolean {
    return this.transactions.size > 0;
  }

  statement({ queryId, signal }: StatementContext): Statement {
    signal.throwIfAborted();
    let statement = this.statements.get(queryId);
    if (!statement) {
      statement = { tables: [], conflicted: false };
      this.statements.set(queryId, statement);
      signal.addEventListener("abort", () => this.statements.delete(queryId), { once: true });
    }
    return statement;
  }

  /** A number that stands for this version of a table until the statement ends. */
  remember(context: StatementContext, table: Table): number {
    const { tables } = this.statement(context);
    const known = tables.indexOf(table);
    return known >= 0 ? known : tables.push(table) - 1;
  }

  recall(context: StatementContext, version: number): Table {
    return present(this.statement(context).tables[version], "the table of a handle");
  }

  snapshot(context: StatementContext): Promise<Snapshot> {
    const statement = this.statement(context);
    statement.snapshot ??= this.takeSnapshot(context);
    return statement.snapshot;
  }

  /** The statement's next read takes a new snapshot. */
  refresh({ queryId }: StatementContext): void {
    const statement = this.statements.get(queryId);
    if (statement) statement.snapshot = undefined;
  }

  /** Commits the change, or adds it to the statement's transaction. If it succeeds, it sees to the claim. */
  async apply(context: StatementContext, change: Change, claim?: Claim): Promise<void> {
    context.signal.throwIfAborted();
    this.refresh(context);
    const claims = claim ? [claim] : [];
    if (context.transactionId === undefined)
      return this.releaseAll(claims, await this.history.commit([change], claims));
    const transaction = await this.transactions.get(context.transactionId);
    if (!transaction || !this.transactions.has(context.transactionId)) {
      throw new SkeinError("UNKNOWN_TRANSACTION", "The transaction ended while this statement was running");
    }
    transaction.snapshot = change(transaction.snapshot);
    transaction.changes.push(change);
    transaction.claims.push(...claims);
  }

  async endTransaction(id: string, outcome: "commit" | "rollback"): Promise<void> {
    const opening = this.transactions.get(id);
    this.transactions.delete(id);
    // One that could not open the warehouse has nothing to end.
    const transaction = await opening?.catch(() => undefined);
    if (!transaction) return;
    const { changes, claims, release } = transaction;
    let committed: Snapshot | undefined;
    try {
      if (outcome === "commit" && changes.length > 0) committed = await this.history.commit(changes, claims);
    } finally {
      await this.releaseAll(claims, committed);
      release();
    }
  }

  async close(): Promise<void> {
    for (const id of this.transactions.keys()) await this.endTransaction(id, "rollback");
    await this.history.close();
  }

  private async releaseAll(claims: readonly Claim[], committed: Snapshot | undefined): Promise<void> {
    for (const claim of claims) await this.history.garbage.release(claim, committed);
  }

  private async takeSnapshot({ transactionId, signal }: StatementContext): Promise<Snapshot> {
    if (transactionId !== undefined) {
      const transaction =
        this.transactions.get(transactionId) ?? this.history.pin().then((pin) => ({ ...pin, changes: [], claims: [] }));
      this.transactions.set(transactionId, transaction);
      return (await transaction).snapshot;
    }
    const { snapshot, release } = await this.history.pin();
    if (signal.aborted) release();
    else signal.addEventListener("abort", release, { once: true });
    return snapshot;
  }
}
