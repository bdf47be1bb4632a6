import { batch, signal } from "@preact/signals";
import { fetchAll } from "../../client/client.ts";
import { dialectOf } from "../../config/session.ts";
import { pluralize } from "../../config/units.ts";
import type { ScriptStatement } from "../../sql/script.ts";
import { SkeinError } from "../../types/errors.ts";
import { LOOKUP_SOURCE } from "../../types/query-records.ts";
import { type BrowserClient, lookupClient } from "../browser-client.ts";
import { refreshCatalogs } from "../catalog/listings.ts";
import { MAX_KEPT_CHARACTERS, type Statement, StatementResult } from "../results/statement-result.ts";
import type { Snapshot, SqlEditor } from "./sql-editor.ts";
import { isQuery, offsetAt, type Range, statementAt, statementsIn } from "./statements.ts";

/** A quick statement has ended before the second click of two, or before a held key repeats. */
const REPEAT_MS = 750;
const MAX_KEPT_RESULTS = 500;

/** Where a script stopped. */
interface Stop {
  readonly result: StatementResult;
  readonly snapshot: Snapshot;
  /** From the statement that failed to the end of what was to run. */
  readonly range: Range;
  /** From the statement after it. Absent if it was the last. */
  readonly rest: Range | undefined;
}

/** Runs a draft's statements in turn, up to the first that fails. */
export class ScriptRunner {
  readonly results = signal<readonly StatementResult[]>([]);
  /** The result that the user picked. */
  readonly chosen = signal<StatementResult | undefined>(undefined);
  readonly isRunning = signal(false);
  /** Absent unless it is safe to go on from there. */
  readonly stop = signal<Stop | undefined>(undefined);
  /** Why the open transaction can only be rolled back. */
  readonly transactionFault = signal<SkeinError | undefined>(undefined);
  /** Why the last request to run did nothing, or less than all. */
  readonly hint = signal("");
  private readonly client: BrowserClient;
  private readonly editor: SqlEditor;
  private cancellation = new AbortController();
  private lastRequest = { text: "", at: 0 };
  private isClosed = false;

  constructor(client: BrowserClient, editor: SqlEditor) {
    this.client = client;
    this.editor = editor;
  }

  get isInTransaction(): boolean {
    return this.client.session.transactionId !== undefined;
  }

  get hasOpenWork(): boolean {
    return !this.isClosed && (this.isRunning.value || this.isInTransaction);
  }

  /** The selection, or else everything. */
  runAll(): void {
    const { doc, selection } = this.editor.state;
    void this.run(this.split(selection.main.empty ? { from: 0, to: doc.length } : selection.main));
  }

  runAtCursor(): void {
    const { doc, selection } = this.editor.state;
    const statement = statementAt(doc, selection.main.head, dialectOf(this.client.session));
    if (statement) void this.run([statement]);
    else this.hint.value = "There is no statement on the cursor's line.";
  }

  /** Goes on from the statement that failed, as it reads now, or from the one after it. */
  resume(from: "failed" | "next"): void {
    const stop = this.stop.value;
    const wanted = from === "failed" ? stop?.range : stop?.rest;
    const range = wanted && stop?.snapshot.locate(wanted);
    if (range) void this.run(this.split(range), this.results.value);
    else this.hint.value = "That statement is no longer in the draft. Select what you want to run.";
  }

  endTransaction(text: "COMMIT" | "ROLLBACK"): void {
    void this.run([{ text }], this.results.value);
  }

  cancel(): void {
    this.cancellation.abort(new SkeinError("USER_CANCELED", "Query was canceled"));
  }

  async close(): Promise<void> {
    this.isClosed = true;
    const queryId = this.isRunning.value ? this.results.value.at(-1)?.page.value?.queryId : undefined;
    this.cancel();
    // A sign-out waits for both. If they do not arrive, the coordinator's timeouts do the same.
    await Promise.all([queryId && this.client.cancel(queryId), this.client.close()]).catch(() => undefined);
  }

  private split(range: Range): ScriptStatement[] {
    return statementsIn(this.editor.state.doc, range, dialectOf(this.client.session));
  }

  private isRepeat(statements: readonly Statement[]): boolean {
    const last = this.lastRequest;
    this.lastRequest = { text: statements.map(({ text }) => text).join(";"), at: Date.now() };
    return this.lastRequest.text === last.text && this.lastRequest.at - last.at < REPEAT_MS;
  }

  private async run(statements: readonly Statement[], earlier: readonly StatementResult[] = []): Promise<void> {
    const isRepeat = this.isRepeat(statements);
    if (this.isRunning.value) return;
    if (isRepeat && !statements.every(({ text }) => isQuery(text))) {
      this.hint.value = "That looked like a double click, so it ran only once. To repeat it, wait a second.";
      return;
    }
    this.hint.value = statements.length === 0 ? "There is nothing to run." : "";
    if (statements.length === 0) return;
    const snapshot = this.editor.snapshot();
    this.cancellation = new AbortController();
    this.isClosed = false;
    batch(() => {
      this.isRunning.value = true;
      this.results.value = earlier;
      this.chosen.value = undefined;
      this.stop.value = undefined;
    });
    for (const [index, statement] of statements.entries()) {
      const result = this.addResult(statement, snapshot);
      await result.run(this.client, this.cancellation.signal);
      if (result.state.value !== "finished") {
        await this.noteFailure(result, snapshot, statements.slice(index + 1));
        break;
      }
      this.transactionFault.value = undefined;
    }
    this.isRunning.value = false;
    if (this.results.value.some(({ updateType }) => updateType !== undefined)) refreshCatalogs();
  }

  /** The oldest rows make room, so that a long script needs little more memory than one statement. */
  private addResult(statement: Statement, { doc }: Snapshot): StatementResult {
    const kept = this.results.value.slice(1 - MAX_KEPT_RESULTS);
    let characters = 0;
    for (const earlier of kept.toReversed()) {
      characters += earlier.characters;
      if (characters > MAX_KEPT_CHARACTERS) earlier.dropRows();
    }
    const result = new StatementResult((kept.at(-1)?.number ?? 0) + 1, statement, doc);
    this.results.value = [...kept, result];
    return result;
  }

  private async noteFailure(result: StatementResult, snapshot: Snapshot, rest: readonly Statement[]): Promise<void> {
    const { statement, error, state } = result;
    if (rest.length > 0) this.hint.value = `${pluralize(rest.length, "later statement")} did not run.`;
    if (state.value === "unknown") return;
    const last = rest.at(-1) ?? statement;
    if (statement.at && last.at) {
      const from = offsetAt(snapshot.doc, statement.at);
      const place = error instanceof SkeinError && error.position;
      if (state.value === "failed")
        snapshot.markError(place ? offsetAt(snapshot.doc, place) : { from, to: from + statement.text.length });
      // After a ROLLBACK, the rest of a transaction would commit without its start.
      if (!result.wasInTransaction) {
        const to = offsetAt(snapshot.doc, last.at) + last.text.length;
        const next = rest[0]?.at;
        this.stop.value = {
          result,
          snapshot,
          range: { from, to },
          rest: next && { from: offsetAt(snapshot.doc, next), to },
        };
      }
    }
    this.transactionFault.value = this.isInTransaction ? await this.probeTransaction() : undefined;
  }

  /** Only the coordinator knows whether a cancel or a failed COMMIT has left the transaction usable. */
  private async probeTransaction(): Promise<SkeinError | undefined> {
    const probe = lookupClient(this.client.session.user);
    probe.session = { ...this.client.session, source: LOOKUP_SOURCE };
    return fetchAll(probe, "SELECT 1").then(
      () => undefined,
      (error) => (error instanceof SkeinError ? error : undefined),
    );
  }
}
