import type { Text } from "@codemirror/state";
import { signal } from "@preact/signals";
import type { ClientColumn, ResultPage } from "../../client/client.ts";
import { describeError } from "../../client/error-text.ts";
import type { Position } from "../../types/errors.ts";
import { SkeinError } from "../../types/errors.ts";
import { type BrowserClient, UnknownOutcome } from "../browser-client.ts";
import type { Sort } from "./sorting.ts";

/** The rows are held in the browser's memory. */
export const MAX_KEPT_CHARACTERS = 100_000_000;

export interface Statement {
  readonly text: string;
  /** Absent if it is not from the draft, as the ROLLBACK of a button is not. */
  readonly at?: Position;
}

export type ResultState = "running" | "finished" | "failed" | "canceled" | "unknown";

function stateAfter(error: unknown): ResultState {
  if (error instanceof UnknownOutcome) return "unknown";
  return error instanceof SkeinError && error.errorName === "USER_CANCELED" ? "canceled" : "failed";
}

/** What one statement of a script gave, and how the user has chosen to see it. */
export class StatementResult {
  readonly number: number;
  readonly statement: Statement;
  readonly state = signal<ResultState>("running");
  /** The latest, without its rows. */
  readonly page = signal<Omit<ResultPage, "rows"> | undefined>(undefined);
  readonly sort = signal<Sort | undefined>(undefined);
  readonly display = signal<"table" | "bar" | "line">("table");
  /** Undefined once they have made room for a later result's. */
  rows: string[] | undefined = [];
  rowCount = 0;
  characters = 0;
  error: unknown;
  wasInTransaction = false;
  private readonly script: Text;
  private readonly startedAt = performance.now();
  private endedAt: number | undefined;

  constructor(number: number, statement: Statement, script: Text) {
    this.number = number;
    this.statement = statement;
    this.script = script;
  }

  get milliseconds(): number {
    return (this.endedAt ?? performance.now()) - this.startedAt;
  }

  get columns(): readonly ClientColumn[] {
    return this.page.value?.columns ?? [];
  }

  get updateType(): string | undefined {
    return this.page.value?.updateType;
  }

  /** A write's count is no table, but the rows of its RETURNING are. */
  get isTable(): boolean {
    const isCount = this.updateType !== undefined && this.columns.length === 1 && this.columns[0]?.name === "rows";
    return this.state.value === "finished" && this.columns.length > 0 && !isCount;
  }

  /** It was stopped for its size. */
  get isPartial(): boolean {
    return this.state.value === "finished" && this.page.value?.progress.state !== "FINISHED";
  }

  /** With the line of the script that it points at. */
  get errorText(): string {
    const source = this.statement.at && { text: this.script.toString() };
    return describeError(this.error, source)
      .replace(/^Error: /, "")
      .trimEnd();
  }

  async run(client: BrowserClient, signal: AbortSignal): Promise<void> {
    this.wasInTransaction = client.session.transactionId !== undefined;
    try {
      for await (const { rows, ...page } of client.execute(this.statement.text, {
        origin: this.statement.at,
        signal,
      })) {
        for (const row of rows) {
          this.rows?.push(row);
          this.characters += row.length;
        }
        this.rowCount += rows.length;
        this.page.value = page;
        if (this.characters >= MAX_KEPT_CHARACTERS) break;
      }
    } catch (error) {
      this.error = error;
      this.dropRows();
    }
    this.endedAt = performance.now();
    this.state.value = this.error === undefined ? "finished" : stateAfter(this.error);
  }

  dropRows(): void {
    this.rows = undefined;
    this.characters = 0;
  }
}
