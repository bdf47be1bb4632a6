import { setMaxListeners } from "node:events";
import type { Session, SessionChanges } from "../config/session.ts";
import { dialectOf, schemasToSearch } from "../config/session.ts";
import { formatDuration } from "../config/units.ts";
import { OutputBuffer } from "../exchange/output-buffer.ts";
import { type RowBatch, rowsIn } from "../exchange/row-batches.ts";
import { withoutCredentials } from "../sql/credentials.ts";
import type { Dialect } from "../types/dialect.ts";
import { asSkeinError, SkeinError } from "../types/errors.ts";
import {
  EDITOR_SOURCE,
  LOOKUP_SOURCE,
  type Notice,
  type QueryRecord,
  type QueryState,
  type ResultColumn,
  type StageRecord,
  type TaskRecord,
} from "../types/query-records.ts";

const userCanceledError = (): SkeinError => new SkeinError("USER_CANCELED", "Query was canceled");

const ENDED = new SkeinError("USER_CANCELED", "The query has ended");

export const abandonedError = (milliseconds: number): SkeinError =>
  new SkeinError(
    "ABANDONED_QUERY",
    `Query was abandoned by its client, which did not ask for results for ${formatDuration(milliseconds)}`,
  );

/** One statement's life, from its arrival until its last row is taken. */
export class Query implements QueryRecord {
  readonly id: string;
  /** For showing, not for running. */
  readonly sql: string;
  readonly session: Session;
  /** Of its text, which a client may have had parsed before its session changed. */
  readonly dialect: Dialect;
  readonly createdAt = Date.now();
  readonly tasks: TaskRecord[] = [];
  readonly stages: StageRecord[] = [];
  readonly notices: Notice[] = [];
  state: QueryState = "QUEUED";
  /** Known before the first row, and in any case by the time the statement has finished. */
  columns: readonly ResultColumn[] | undefined;
  /** Set for a statement that changes something: `INSERT`, `SET SESSION`. */
  updateType: string | undefined;
  updateCount: number | undefined;
  /** Set in place of `updateType` for a write that returns rows. */
  returnedBy: string | undefined;
  /** Complete once the statement has ended, whether or not it failed. */
  changes: SessionChanges = {};
  error: SkeinError | undefined;
  startedAt: number | undefined;
  endedAt: number | undefined;
  /** What a statement that has long phases of its own is doing, in words. */
  activity: string | undefined;
  planningMs = 0;
  queuedMs = 0;
  exchangedBytes = 0;
  /** It reads a table that is open to its user only through a view. Its stages' sizes would tell what the view hides. */
  hidesSizes = false;
  /** Its failure does not fail its transaction. */
  isCursor = false;
  /** Called whenever its client asks for rows. */
  onTake: (() => void) | undefined;
  readonly output = new OutputBuffer();
  private readonly controller = new AbortController();

  constructor(id: string, sql: string, session: Session, dialect = dialectOf(session)) {
    this.dialect = dialect;
    this.id = id;
    this.sql = withoutCredentials(sql);
    this.session = session;
    setMaxListeners(0, this.controller.signal);
  }

  /** Aborts when the statement is cancelled, and when it ends. */
  get signal(): AbortSignal {
    return this.controller.signal;
  }

  /** It has ended, and has no rows left to take. */
  get done(): boolean {
    return this.output.drained;
  }

  /** It still holds memory or disk, beyond a buffer of rows. */
  get isActive(): boolean {
    return this.endedAt === undefined || this.output.hasSpooled;
  }

  get searchPath(): readonly string[] | undefined {
    return schemasToSearch(this.session, this.dialect);
  }

  /** It has changed a table, the catalog or its session. */
  get isUpdate(): boolean {
    return this.updateType !== undefined || this.returnedBy !== undefined;
  }

  /** Any client can claim the console's source, so a change never passes for a lookup. */
  get isLookup(): boolean {
    return this.session.source === LOOKUP_SOURCE && !this.isUpdate;
  }

  get isWatched(): boolean {
    return this.session.source === EDITOR_SOURCE;
  }

  /** The size of the texts that it holds and that a client can make long. */
  get characters(): number {
    const { user, source, catalog, schema, properties, prepared } = this.session;
    const settings = [...Object.entries(properties), ...prepared].flat();
    const texts = [this.sql, this.error?.message, user, source, catalog, schema, ...settings];
    return texts.reduce((sum, text = "") => sum + text.length, 0);
  }

  /** Rows in the encoding that it was submitted with. There may be none yet when `waitMs` is over. */
  async take(waitMs: number): Promise<string[]> {
    return (await this.takeBatches(waitMs)).flatMap(rowsIn);
  }

  async takeBatches(waitMs: number): Promise<RowBatch[]> {
    this.onTake?.();
    try {
      return await this.output.take(waitMs);
    } catch (error) {
      this.abandon(asSkeinError(error));
      return [];
    }
  }

  /** Nobody will take its rows. */
  dropRows(): void {
    this.output.drop();
  }

  /** Asks the statement to stop. It ends, as failed, once its work has; a write that has committed still finishes. */
  cancel(reason?: SkeinError): void {
    if (!this.signal.aborted) this.controller.abort(reason ?? userCanceledError());
    this.output.drop();
  }

  /** Cancels, and fails even a statement that has finished, so that the rows read so far do not pass for all. */
  abandon(reason = userCanceledError()): void {
    if (this.state === "FINISHED" && !this.done) {
      this.state = "FAILED";
      this.error = reason;
    }
    this.cancel(reason);
  }

  end(error?: unknown): void {
    if (error === undefined && this.output.isHeld && this.signal.aborted) {
      const { errorName, reason } = asSkeinError(this.signal.reason);
      this.error = new SkeinError(errorName, `${reason}. The write had been made by then, but its rows are lost`);
    } else if (error !== undefined) {
      this.error = asSkeinError(this.signal.aborted ? this.signal.reason : error);
      this.output.drop();
    }
    this.state = this.error ? "FAILED" : "FINISHED";
    this.columns ??= this.error ? undefined : [];
    this.endedAt = Date.now();
    this.controller.abort(this.error ?? ENDED);
    this.output.close();
  }
}
