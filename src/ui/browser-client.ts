/** The console's client. It runs statements through Trino's protocol, like any other. */
import { type Client, cellsOf, type ExecuteOptions, fetchAll, type ResultPage } from "../client/client.ts";
import { LOOKUP_SOURCE } from "../client/console-messages.ts";
import { readChanges, sessionHeaders } from "../client/headers.ts";
import { errorOf, pageOf, parseStatementResponse, type StatementResponse } from "../client/protocol.ts";
import { applyChanges, newSession, type Session } from "../config/session.ts";

async function request(method: string, uri: string, session: Session, body?: string): Promise<Response> {
  // Only the path is taken: behind a proxy, the coordinator may not know the origin that the browser sees.
  const { pathname, search } = new URL(uri, location.origin);
  const url = location.origin + pathname + search;
  const options = { method, headers: sessionHeaders(session), body, keepalive: method === "DELETE" };
  const response = await fetch(url, options).catch(() => {
    throw new Error("The coordinator cannot be reached");
  });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

export class BrowserClient implements Pick<Client, "session" | "execute"> {
  session: Session;

  constructor(user: string, source: string) {
    this.session = newSession({ user, source, timeZone: Intl.DateTimeFormat().resolvedOptions().timeZone });
  }

  async *execute(sql: string, { origin, signal }: ExecuteOptions = {}): AsyncGenerator<ResultPage> {
    signal?.throwIfAborted();
    let reply = await this.fetchResponse("POST", "/v1/statement", sql);
    // If a cancel does not arrive, the coordinator ends the query as abandoned.
    const cancel = (): void => void this.cancel(reply.id).catch(() => undefined);
    if (signal?.aborted) cancel();
    signal?.addEventListener("abort", cancel);
    try {
      for (;;) {
        if (reply.error) throw errorOf(reply.error, origin);
        yield pageOf(reply);
        if (reply.nextUri === undefined) return;
        reply = await this.fetchResponse("GET", reply.nextUri);
      }
    } finally {
      signal?.removeEventListener("abort", cancel);
      if (reply.nextUri !== undefined) await request("DELETE", reply.nextUri, this.session).catch(() => undefined);
    }
  }

  async cancel(queryId: string): Promise<void> {
    await request("DELETE", `/v1/query/${encodeURIComponent(queryId)}`, this.session);
  }

  /** One of the console's own routes. */
  async get<T>(path: string): Promise<T> {
    return (await request("GET", `/ui/api/${path}`, this.session)).json();
  }

  /** Rows by column name, with every value as text. */
  async lookUp<Name extends string>(sql: string, signal: AbortSignal): Promise<Record<Name, string>[]> {
    const { columns, rows } = await fetchAll(this, sql, { signal });
    return rows.map((row) => Object.fromEntries(cellsOf(row).map((cell, index) => [columns[index]?.name, cell ?? ""])));
  }

  private async fetchResponse(method: string, uri: string, sql?: string): Promise<StatementResponse> {
    const response = await request(method, uri, this.session, sql);
    const reply = parseStatementResponse(await response.text());
    if (!reply) throw new Error("The answer is not from a Skein coordinator");
    this.session = applyChanges(this.session, readChanges(Object.fromEntries(response.headers)));
    return reply;
  }
}

export const lookupClient = (user: string): BrowserClient => new BrowserClient(user, LOOKUP_SOURCE);
