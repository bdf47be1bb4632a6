/** The console's client. It runs statements through Trino's protocol, like any other. */
import { type Signal, signal } from "@preact/signals";
import { type Client, cellsOf, type ExecuteOptions, fetchAll, type ResultPage } from "../client/client.ts";
import { REQUEST_ID_HEADER, readChanges, sessionHeaders } from "../client/headers.ts";
import { errorOf, pageOf, parseStatementResponse, type StatementResponse } from "../client/protocol.ts";
import { applyChanges, newSession, type Session } from "../config/session.ts";
import { LOOKUP_SOURCE } from "../types/query-records.ts";
import { type Answer, RequestError, request } from "./requests.ts";

const RETRY_MS = 500;
/** By default the coordinator gives up on a silent client after this long. */
const MAX_OUTAGE_MS = 5 * 60_000;

/** The statement may have reached the coordinator, but how it ended did not come back. */
export class UnknownOutcome extends Error {}

const isTransient = (error: unknown): boolean =>
  error instanceof RequestError && (error.status === undefined || error.status === 503);

const isRefusal = (error: unknown): boolean => error instanceof RequestError && (error.status ?? 500) < 500;

function unknownOutcome(error: unknown): never {
  throw new UnknownOutcome(error instanceof Error ? error.message : String(error));
}

export class BrowserClient implements Pick<Client, "session" | "execute"> {
  private readonly current: Signal<Session>;

  constructor(user: string, source: string) {
    this.current = signal(newSession({ user, source, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone }));
  }

  /** A component that reads it is drawn again when it changes. */
  get session(): Session {
    return this.current.value;
  }

  set session(session: Session) {
    this.current.value = session;
  }

  /** The statement is sent once. Only its pages are asked for again. */
  async *execute(sql: string, { origin, signal }: ExecuteOptions = {}): AsyncGenerator<ResultPage> {
    signal?.throwIfAborted();
    let reply = await this.submit(sql);
    // If a cancel does not arrive, the coordinator ends the query as abandoned.
    const cancel = (): void => void this.cancel(reply.id).catch(() => undefined);
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    try {
      for (;;) {
        if (reply.error) throw errorOf(reply.error, origin);
        yield pageOf(reply);
        if (reply.nextUri === undefined) return;
        reply = await this.fetchPage(reply.nextUri, signal).catch(unknownOutcome);
      }
    } finally {
      signal?.removeEventListener("abort", cancel);
      if (reply.nextUri !== undefined) await this.send("DELETE", reply.nextUri).catch(() => undefined);
    }
  }

  async cancel(queryId: string): Promise<void> {
    await this.send("DELETE", `/v1/query/${encodeURIComponent(queryId)}`);
  }

  /** Rolls back an open transaction, even while the page is being closed. */
  async close(): Promise<void> {
    if (this.session.transactionId === undefined) return;
    await request("POST", "/v1/statement", {
      headers: sessionHeaders(this.session),
      body: "ROLLBACK",
      keepalive: true,
    });
  }

  /** One of the console's own routes. */
  async get<T>(path: string): Promise<T> {
    return JSON.parse((await this.send("GET", `/ui/api/${path}`)).text);
  }

  /** Rows by column name, with every value as text. */
  async lookUp<Name extends string>(sql: string, signal: AbortSignal): Promise<Record<Name, string>[]> {
    const { columns, rows } = await fetchAll(this, sql, { signal });
    return rows.map((row) => Object.fromEntries(cellsOf(row).map((cell, index) => [columns[index]?.name, cell ?? ""])));
  }

  private send(method: "GET" | "DELETE", uri: string): Promise<Answer> {
    return request(method, uri, { headers: sessionHeaders(this.session), keepalive: method === "DELETE" });
  }

  private async submit(sql: string): Promise<StatementResponse> {
    const headers = { ...sessionHeaders(this.session), [REQUEST_ID_HEADER]: crypto.randomUUID() };
    try {
      return this.readResponse(await request("POST", "/v1/statement", { headers, body: sql }));
    } catch (error) {
      if (isRefusal(error)) throw error;
      return unknownOutcome(error);
    }
  }

  private async fetchPage(uri: string, signal: AbortSignal | undefined): Promise<StatementResponse> {
    // A lookup is simply made again by its view.
    const deadline = performance.now() + (this.session.source === LOOKUP_SOURCE ? 0 : MAX_OUTAGE_MS);
    for (;;) {
      try {
        return this.readResponse(await this.send("GET", uri));
      } catch (error) {
        if (!isTransient(error) || signal?.aborted || performance.now() >= deadline) throw error;
        await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      }
    }
  }

  private readResponse({ headers, text }: Answer): StatementResponse {
    const reply = parseStatementResponse(text);
    if (!reply) throw new Error("The answer is not from a Skein coordinator");
    this.session = applyChanges(this.session, readChanges(Object.fromEntries(headers)));
    return reply;
  }
}

export const lookupClient = (user: string): BrowserClient => new BrowserClient(user, LOOKUP_SOURCE);
